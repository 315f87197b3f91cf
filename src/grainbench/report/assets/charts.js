// Charts that save as SVG. A and B differ in shape and fill as well as in colour.

const SIDES = [
  { letter: "A", colour: "#0072b2", symbol: "circle", hatch: "" },
  { letter: "B", colour: "#d55e00", symbol: "diamond-open", hatch: "/" },
];
const INK = "#1b2430", BAND = "#e1e5ea";
const MAX_BARS = 25;

// Plotly reads some tags in its labels.
const plain = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const shortened = (text, length = 44) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const legendOf = (side) => plain(`${SIDES[side].letter}: ${shortened(labelOf(inFocus()[side]))}`);

function canvas(width, height, ...children) {
  const attributes = { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": "sans-serif", "font-size": 12, fill: INK };
  return svg("svg", attributes, children);
}

const urlOf = (drawing) => `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(drawing))}`;

function caption(id, title, makeUrl) {
  const click = async () => html("a", { href: await makeUrl(), download: `grainbench-${id}.svg` }).click();
  return html("figcaption", {}, html("h3", {}, title), html("button", { class: "small save", click }, "Save SVG"));
}

const drawnFigure = (id, title, drawing) => html("figure", { id }, caption(id, title, () => urlOf(drawing)), drawing);

function plottedFigure(id, title, traces, layout, onClick) {
  const box = html("div", { style: `height: ${layout.height}px` });
  const defaults = {
    font: { family: "sans-serif", size: 12, color: INK },
    margin: { l: 56, r: 12, t: 28, b: 44 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hovermode: "closest",
    showlegend: true,
  };
  // Plotly takes the width of its box, which is not on the page yet.
  queueMicrotask(() => {
    if (!box.isConnected) return;
    Plotly.newPlot(box, traces, { ...defaults, ...layout }, { displayModeBar: false, responsive: true });
    if (onClick) box.on("plotly_click", (event) => onClick(event.points[0].customdata));
  });
  const makeUrl = () => Plotly.toImage(box, { format: "svg", width: box.clientWidth, height: layout.height });
  return html("figure", { id }, caption(id, title, makeUrl), box);
}

/** `series` has the points of A, and of B if there is one. */
function parityFigure(id, measured, series) {
  const { name, unit, floor } = quantity(measured);
  const values = series.flat().flatMap((point) => [point.model, point.reference]);
  if (!values.length) return null;
  const margin = 0.06 * (largest(values) - smallest(values)) + floor;
  const [low, high] = [smallest(values) - margin, largest(values) + margin];
  const guide = { mode: "lines", hoverinfo: "skip" };
  const guides = [
    { ...guide, name: `DFT ± ${floor}`, showlegend: floor > 0, x: [low, high, high, low], y: [low - floor, high - floor, high + floor, low + floor],
      fill: "toself", fillcolor: BAND, line: { width: 0 }, legendrank: 2000 },
    { ...guide, x: [low, high], y: [low, high], line: { color: "#55606e", width: 1 }, showlegend: false },
  ];
  const traces = series.map((points, side) => ({
    name: legendOf(side),
    mode: "markers",
    marker: { color: SIDES[side].colour, symbol: SIDES[side].symbol, size: 7, opacity: 0.85 },
    x: points.map((point) => point.reference),
    y: points.map((point) => point.model),
    customdata: points.map((point) => point.boundary),
    hoverinfo: "text",
    text: points.map((point) =>
      [point.name, point.detail, `${SIDES[side].letter} ${fixed(point.model)}, DFT ${fixed(point.reference)} ${unit}`].map(plain).join("<br>")),
  }));
  const axis = (source) => ({ title: { text: `${source} (${unit})` }, range: [low, high], zeroline: false });
  const layout = { height: 460, xaxis: axis("DFT"), yaxis: axis("potential") };
  const onClick = (boundary) => boundary != null && openBoundary(boundary);
  return plottedFigure(id, `Parity of ${name}`, [...guides, ...traces], layout, onClick);
}

/** Bars for A's worst groups. Each list in `series` has rows of name, n, error and bias. */
function groupFigure(id, title, axisTitle, floor, series) {
  const every = distinct(series.flatMap((rows) => rows.toSorted((x, y) => y.error - x.error).map((row) => row.name)));
  const names = every.slice(0, MAX_BARS);
  if (!names.length) return null;
  const traces = series.map((rows, side) => {
    const shown = rows.filter((row) => names.includes(row.name));
    return {
      type: "bar",
      orientation: "h",
      name: legendOf(side),
      marker: { color: SIDES[side].colour, pattern: { shape: SIDES[side].hatch, size: 5, solidity: 0.5 } },
      x: shown.map((row) => row.error),
      y: shown.map((row) => names.indexOf(row.name)),
      hoverinfo: "text",
      hovertext: shown.map((row) => `${plain(row.name)}<br>${fixed(row.error)}, bias ${signed(row.bias)}, n = ${row.n}`),
    };
  });
  return plottedFigure(id, title + (every.length > names.length ? ` (the ${MAX_BARS} worst)` : ""), traces, {
    height: Math.min(460, 110 + 36 * names.length),
    xaxis: { title: { text: axisTitle }, rangemode: "tozero" },
    yaxis: { tickvals: names.map((_, at) => at), ticktext: names.map((name) => plain(shortened(name))), automargin: true,
      range: [names.length - 0.5, -0.5], ticklabelstandoff: 4 },
    shapes: [{ type: "rect", x0: 0, x1: floor, yref: "paper", y0: 0, y1: 1, fillcolor: BAND, line: { width: 0 }, layer: "below" }],
  });
}

/** A figure for each of the quantity's groupings: over all elements, or in one. */
function groupFigures(view, prefix, element = ALL) {
  const { groupings, score, symbol, unit, noun, floor } = quantity(view.quantity);
  return Object.entries(groupings).map(([grouping, title]) => {
    const series = inFocus().map((potential) => groupsOf(view, grouping, potential, element));
    const figure = groupFigure(`${prefix}-${grouping}`, title, `${symbol} ${score} over the group's ${noun[1]} (${unit})`, floor, series);
    const cut = view.breakdowns?.[grouping].cut && note("This page holds only each potential's worst groups; values.parquet has every value.");
    return figure && html("div", {}, figure, cut);
  });
}
