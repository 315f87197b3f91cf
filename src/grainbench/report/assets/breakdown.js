// Where the potentials in focus err, and why.

const WORST_LISTED = 10;
// Light to dark, so that the order needs no colour vision.
const SHADES = ["#f1f6fb", "#cfe1f2", "#93c4de", "#2b7bba", "#08306b"];

function showWhere() {
  const series = inFocus().map(pointsOf), { unit } = quantity();
  const groups = state.quantity === "wsep"
    ? [
        wsepFigure("by-bucket", "By bucket", "bucket", bucketName),
        wsepFigure("by-host", "By host", "host", (row) => row.host),
        wsepFigure("by-solute", "By solute", "solute", (row) => row.solute),
      ]
    : [groupFigure("by-type", "By boundary type", `MAE (${unit})`, data.floors[state.quantity], series.map(byType))];
  const worst = series[0].toSorted((x, y) => Math.abs(y.error) - Math.abs(x.error)).slice(0, WORST_LISTED);
  const sampled = state.quantity === "wsep" && data.pairs.labels.host.length < data.pairs.total;
  const columns = [boundaryColumn(), numberColumn("dft", "DFT"), numberColumn("model", "A"), numberColumn("error", "error", signed)];
  fill(
    document.getElementById("where"),
    html("h2", {}, "Where they err"),
    note("Click a point, an element or a boundary for its detail."),
    sampled && note(`The parity plot and the list of the worst draw on a sample of ${count(data.pairs.labels.host.length, "pair")}; scores and bars use all ${data.pairs.total.toLocaleString("en")}.`),
    sideBySide(parityFigure("parity", state.quantity, series), groups),
    html("div", { style: "display: flex; flex-wrap: wrap; gap: 0 28px" },
      periodicTable(series[0]),
      worst.length > 0 && html("div", { style: "flex: 1 1 400px" }, html("h3", {}, `A's worst (${unit})`), table("worst", columns, worst))),
  );
}

const boundaryColumn = () =>
  textColumn("name", "boundary", (row) => (row.boundary == null ? `${row.name} (${row.detail})` : link(row.name, () => openBoundary(row.boundary))));

function meanErrors(points, keyOf) {
  return [...grouped(points, keyOf)].map(([name, members]) => ({
    name,
    n: members.length,
    error: mean(members.map((point) => Math.abs(point.error))),
    bias: mean(members.map((point) => point.error)),
  }));
}

const byType = (points) => meanErrors(points, (point) => typeOf(data.boundaries[point.boundary]));

/** Column and row, with the lanthanides and actinides below. */
function placeOf(z) {
  for (const [row, first] of [[7.3, 57], [8.3, 89]]) if (z >= first && z < first + 15) return [z - first + 2, row];
  const ends = [2, 10, 18, 36, 54, 86, 118], row = ends.findIndex((end) => z <= end), fromLeft = z - (ends[row - 1] ?? 0) - 1;
  return [fromLeft < (row ? 2 : 1) ? fromLeft : 17 - (ends[row] - z), row];
}

function periodicTable(points) {
  const { name, unit, score } = quantity(), size = 44;
  const rows = state.quantity === "wsep"
    ? wsepGroups("host", state.a).map((row) => ({ ...row, name: row.host }))
    : meanErrors(points, (point) => point.element);
  const studied = new Set([...data.boundaries.map((boundary) => boundary.element), ...data.pairs.labels.host]);
  const steps = [1, 2, 4, 8].map((factor) => factor * data.floors[state.quantity]);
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

const DIAGNOSIS_COLUMNS = [
  numberColumn("n", "boundaries", whole),
  numberColumn("mae_jm2", "γ MAE"),
  numberColumn("scale", "scale", (scale) => fixed(scale, 2)),
  numberColumn("scale_share", "its share", (share) => (share == null ? "–" : `${whole(100 * share)} %`)),
  numberColumn("residual_mae_jm2", "MAE that remains"),
  numberColumn("spearman", "rank agreement ρ", (rho) => fixed(rho, 2)),
];

function showWhy() {
  const rows = diagnosisRows().filter((row) => row.element === ALL && row.family === state.family);
  const columns = [textColumn("label", "potential"), DIAGNOSIS_COLUMNS, numberColumn("a0_error_percent", "mean |a₀ error|, %", (error) => fixed(error, 2))];
  const protocols = data.protocols.map((protocol) => numberColumn(protocol, protocol));
  const byProtocol = rows.map((row) => ({ ...row, ...errorsByProtocol(row.potential) }));
  fill(
    document.getElementById("why"),
    html("h2", {}, "Why"),
    rows.length === 0 ? note("No boundary energy is scored here.") : [
      html("h3", {}, `Is it softening? γ in J/m²: ${state.protocol}, ${state.family}, ${state.basis} basis`),
      note("Each crystal with three or more boundaries is fitted as γ = scale × DFT's γ. A scale under 1 is softening, and its share is of the squared error. ",
        "The table has the median scale and the mean ρ; an element's detail has its own."),
      table("diagnosis", columns, rows),
      html("h3", {}, "Is it the search? γ MAE by protocol"),
      note("Each row is over the boundaries that count under all of its protocols. ",
        "dft_start relaxes from DFT's own structure, so an error that stays there is the potential's. ",
        !data.protocols.includes("dft_start") && "Add it to protocols in the config to see that."),
      table("by-protocol", [textColumn("label", "potential"), numberColumn("n", "boundaries", whole), protocols], byProtocol),
    ],
  );
}
