// Where the potentials in focus err.

const WORST_LISTED = 10;
// Light to dark, so that the order needs no colour vision.
const SHADES = ["#f1f6fb", "#cfe1f2", "#93c4de", "#2b7bba", "#08306b"];

function showWhere(view) {
  const series = inFocus().map((potential) => pointsOf(view, potential)), { unit, noun, items } = quantity();
  const worst = series[0].toSorted((x, y) => Math.abs(y.error) - Math.abs(x.error)).slice(0, WORST_LISTED);
  const columns = [itemColumn(noun[0]), numberColumn("reference", "DFT"), numberColumn("model", "A"), numberColumn("error", "error", signed)];
  fill(
    document.getElementById("where"),
    html("h2", {}, "Where they err"),
    note("Click a point, an element or a boundary for its detail."),
    view.breakdowns && note(`The parity plot and the list of the worst draw on a sample of ${count(items.labels.item.length, ...noun)}; scores and bars use all ${items.total.toLocaleString("en")}.`),
    sideBySide(parityFigure("parity", state.quantity, series), groupFigures(view, "by")),
    html("div", { style: "display: flex; flex-wrap: wrap; gap: 0 28px" },
      periodicTable(view),
      worst.length > 0 && html("div", { style: "flex: 1 1 400px" }, html("h3", {}, `A's worst (${unit})`), table("worst", columns, worst))),
  );
}

const itemColumn = (heading) =>
  textColumn("name", heading, (row) => (row.boundary == null ? row.name + (row.detail && ` (${row.detail})`) : link(row.name, () => openBoundary(row.boundary))));

/** Column and row, with the lanthanides and actinides below. */
function placeOf(z) {
  for (const [row, first] of [[7.3, 57], [8.3, 89]]) if (z >= first && z < first + 15) return [z - first + 2, row];
  const ends = [2, 10, 18, 36, 54, 86, 118], row = ends.findIndex((end) => z <= end), fromLeft = z - (ends[row - 1] ?? 0) - 1;
  return [fromLeft < (row ? 2 : 1) ? fromLeft : 17 - (ends[row] - z), row];
}

function periodicTable(view) {
  const { name, unit, score, floor } = quantity(), size = 44, rows = groupsOf(view, "element", state.a);
  const studied = new Set(Object.values(data.quantities).flatMap(({ items }) => items.labels.element).concat(rows.map((row) => row.name)));
  const lightest = floor || largest([0, ...rows.map((row) => row.error)]) / 16;
  const steps = [1, 2, 4, 8].map((factor) => factor * lightest);
  const cells = data.symbols.map((symbol, at) => {
    const [column, row] = placeOf(at + 1), found = rows.find((one) => one.name === symbol);
    const shade = found ? steps.filter((step) => found.error >= step).length : -1, open = () => openElement(symbol);
    const button = { role: "button", tabindex: 0, click: open, keyup: (event) => event.key === "Enter" && open() };
    return svg("g",
      { transform: `translate(${column * size + 2} ${row * size + 2})`, "data-element": symbol, "text-anchor": "middle",
        fill: shade > 2 ? "#fff" : studied.has(symbol) ? INK : "#a3abb5", ...(studied.has(symbol) && button) },
      found && svg("title", {}, `${symbol}: ${score} ${fixed(found.error)}, bias ${signed(found.bias)} ${unit}, n = ${found.n}`),
      svg("rect", { width: size - 3, height: size - 3, fill: SHADES[shade] ?? "#fff", stroke: studied.has(symbol) ? "#55606e" : BAND }),
      svg("text", { x: 20, y: 17, "font-weight": "bold" }, symbol + (studied.has(symbol) && data.magnetic.includes(symbol) ? "*" : "")),
      found && svg("text", { x: 20, y: 33, "font-size": 11 }, fixed(found.error)));
  });
  const key = SHADES.map((fill, at) =>
    svg("g", { transform: `translate(${120 + 78 * at} 34)` },
      svg("rect", { width: 78, height: 14, fill, stroke: "#55606e" }),
      svg("text", { y: 29, "text-anchor": "middle" }, fixed([0, ...steps][at], 2))));
  const drawing = canvas(18 * size + 2, 9.3 * size + 2, cells, key,
    svg("text", { x: 120, y: 26 }, `${shortened(labelOf(state.a))}: ${score} (${unit})`),
    svg("text", { x: 120, y: 88 }, "* magnetic: DFT has spins that most potentials lack"));
  return drawnFigure("periodic-table", `A's ${name} by element`, drawing);
}
