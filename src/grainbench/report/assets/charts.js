// Charts. A and B differ in shape and fill as well as in colour.

import { openBoundary } from "grainbench/address";
import { ALL, BAND, INK, distinct, fixed, grouped, html, largest, note, signed, smallest } from "grainbench/common";
import { caption } from "grainbench/saving";
import { explanationOf, groupScore, groupsOf, inFocus, labelOf, quantity, worstFirst } from "grainbench/selection";

export const SIDES = [
  { letter: "A", colour: "#0072b2", symbol: "circle", hatch: "" },
  { letter: "B", colour: "#d55e00", symbol: "diamond-open", hatch: "/" },
];
const MAX_BARS = 25, SAVED_WIDTH = 640;

/** Escapes text for Plotly, which reads some HTML tags in its labels. */
export const plain = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
export const shortened = (text, length = 44) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
export const legendOf = (side) => plain(`${SIDES[side].letter}: ${shortened(labelOf(inFocus()[side]))}`);

export const drawnFigure = (id, title, drawing) => html("figure", { id }, caption(id, title, () => drawing), html("div", { class: "scroll drawing" }, drawing));

// Plotly takes the width of its box, so plots wait until their section is on the page, and Plotly has loaded.
const waitingPlots = [];

export function drawPlots() {
  if (typeof Plotly === "undefined") return;
  const plots = waitingPlots.splice(0).filter(({ box }) => box.isConnected);
  // Maps of one kind stand side by side to be compared, so they have one colour scale.
  for (const alike of grouped(plots, ({ title }) => title).values()) {
    const maps = alike.flatMap(({ traces }) => traces.filter((trace) => trace.type === "heatmap"));
    const values = maps.flatMap((map) => map.z.flat()).filter((value) => value != null);
    // On a scale that fitted a flat map exactly, its rounding would look like relief.
    const zmin = smallest(values), zmax = Math.max(largest(values), zmin + 0.05 * Math.abs(zmin));
    // With no gap at all, a map is saved as a pixel a point, which converters blur.
    if (values.length) maps.forEach((map) => Object.assign(map, { zmin, zmax, xgap: 0.001 }));
  }
  // Plots are the slowest part of the page, so those that are out of sight are drawn later.
  const inSight = plots.filter(({ box }) => box.closest("dialog") || box.getBoundingClientRect().top < innerHeight);
  inSight.forEach(drawPlot);
  requestAnimationFrame(() => plots.forEach((plot) => setTimeout(drawPlot, 0, plot)));
}

function drawPlot({ box, traces, layout, onClick }) {
  if (!box.isConnected || !box.hasAttribute("aria-busy")) return;
  box.removeAttribute("aria-busy");
  Plotly.newPlot(box, traces, layout, { displayModeBar: false, responsive: true });
  if (onClick) box.on("plotly_click", (event) => onClick(event.points[0].customdata));
}

export function plottedFigure(id, title, traces, layout, onClick) {
  const box = html("div", { style: `height: ${layout.height}px`, "aria-busy": "true" });
  const defaults = {
    font: { family: "sans-serif", size: 12, color: INK },
    margin: { l: 56, r: 12, t: 28, b: 52 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hovermode: "closest",
    showlegend: true,
    // A finger that lands on a plot must still scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  };
  const plot = { box, title, traces, layout: { ...defaults, ...layout }, onClick };
  if (waitingPlots.push(plot) === 1) queueMicrotask(drawPlots);
  async function makeDrawing() {
    drawPlot(plot);
    const url = await Plotly.toImage(box, { format: "svg", width: SAVED_WIDTH, height: layout.height });
    return new DOMParser().parseFromString(decodeURIComponent(url.slice(url.indexOf(",") + 1)), "image/svg+xml").documentElement;
  }
  return html("figure", { id }, caption(id, title, makeDrawing), box);
}

/** Makes an axis reach `margin` to each side of `middle`, so that a negligible difference does not fill the chart. */
export const reaching = (middle, margin) => ({ autorangeoptions: { include: [middle - margin, middle + margin] } });

/** The parity plot of `series`: the points of A, and of B if there is one. A curve has no parity plot. */
export function parityFigure(id, measured, /** @type {ScoredItem[][]} */ series) {
  const { name, unit, floor, x } = quantity(measured);
  const values = series.flat().flatMap((point) => [point.model, point.reference]);
  if (!values.length || x) return null;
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
  const axis = (source) => ({ title: { text: plain(`${source} (${unit})`) }, range: [low, high], zeroline: false });
  const annotations = worstFirst(series[0]).slice(0, 1).map(({ name, reference, model }) => {
    const onTheLeft = reference < (low + high) / 2;
    return { text: `A's worst: ${plain(shortened(name, 32))}`, x: reference, y: model, xanchor: onTheLeft ? "left" : "right", ax: onTheLeft ? 14 : -14,
      ay: model > high - 0.1 * (high - low) ? 26 : -26, arrowwidth: 1, arrowhead: 0, standoff: 4, bgcolor: "rgba(255, 255, 255, 0.8)", font: { size: 11 } };
  });
  const layout = { height: 460, xaxis: axis("DFT"), yaxis: axis("potential"), annotations };
  const onClick = (boundary) => boundary != null && openBoundary(boundary);
  return plottedFigure(id, `Parity of ${name}`, [...guides, ...traces], layout, onClick);
}

/** Bars for A's worst groups. Each list in `series` has rows of name, n, error and bias. */
function groupFigure(id, title, axisTitle, floor, /** @type {Group[][]} */ series) {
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
    xaxis: { title: { text: plain(axisTitle) }, rangemode: "tozero" },
    yaxis: { tickvals: names.map((_, at) => at), ticktext: names.map((name) => plain(shortened(name, innerWidth < 600 ? 24 : 44))), automargin: true,
      range: [names.length - 0.5, -0.5], ticklabelstandoff: 4 },
    shapes: [{ type: "rect", x0: 0, x1: floor, yref: "paper", y0: 0, y1: 1, fillcolor: BAND, line: { width: 0 }, layer: "below" }],
  });
}

/** A figure for each of the quantity's groupings: over all elements, or in one. */
export function groupFigures(/** @type {View} */ view, prefix, element = ALL) {
  const { track, groupings, symbol, unit, floor } = quantity(view.quantity), score = groupScore(view);
  return Object.entries(groupings).map(([grouping, title]) => {
    const series = inFocus().map((potential) => groupsOf(view, grouping, potential, element));
    const measure = series.flat().every((row) => row.n === 1) ? "absolute error" : `${score} of each group`;
    const figure = groupFigure(`${prefix}-${grouping}`, title, `${symbol}: ${measure} (${unit})`, floor, series);
    const meaning = explanationOf(track, grouping);
    const cut = view.breakdowns?.[grouping].cut && note("This page holds only each potential's worst groups; values.parquet has every value.");
    return figure && html("div", {}, figure, meaning && note(html("b", {}, grouping), `: ${meaning}.`), cut);
  });
}

/** An element's column and row in the periodic table, with the lanthanides and actinides below. */
export function placeOf(z) {
  for (const [row, first] of [[7.3, 57], [8.3, 89]]) if (z >= first && z < first + 15) return [z - first + 2, row];
  const ends = [2, 10, 18, 36, 54, 86, 118], row = ends.findIndex((end) => z <= end), fromLeft = z - (ends[row - 1] ?? 0) - 1;
  return [fromLeft < (row ? 2 : 1) ? fromLeft : 17 - (ends[row] - z), row];
}
