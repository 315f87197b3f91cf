// Charts and tables of the values that a score does not convey: curves, and predictions with no reference.

import { SIDES, legendOf, plain, plottedFigure, shortened } from "grainbench/charts";
import { INK, count, fold, html, note, present, records, sideBySide } from "grainbench/common";
import { data, inFocus, isComputed, itemsOf, labelOf, labelsIn, quantity, state, worstFirst } from "grainbench/selection";
import { itemColumn, numberColumn, table } from "grainbench/table";

const CURVES_AT_FIRST = 6, MOST_VALUES_DRAWN = 40, GREY = "#b4bcc7";

const computedValue = (/** @type {Item | undefined} */ row) => (row && isComputed(row) ? row.model : null);
export const precise = (value) => (value == null ? "–" : value.toPrecision(4).replaceAll("-", "−"));
const axisOf = ({ name, unit }) => ({ title: { text: plain(unit ? `${name} (${unit})` : name) }, zeroline: false });

/** A trace for each potential that `traceOf` has one for: A and B in their colours, over the others in grey. */
function tracesByPotential(traceOf) {
  const others = data.potentials.flatMap((_, potential) => (inFocus().includes(potential) ? [] : traceOf(potential) ?? []));
  const grey = { name: "other potentials", legendgroup: "others", legendrank: 2000, marker: { color: GREY, size: 4 }, line: { color: GREY, width: 1 } };
  return [
    ...others.map((trace, at) => ({ ...trace, ...grey, showlegend: at === 0 })),
    ...inFocus().flatMap((potential, side) => {
      const trace = traceOf(potential), { colour, symbol } = SIDES[side];
      return trace ? { ...trace, name: legendOf(side), marker: { color: colour, symbol, size: 7 }, line: { color: colour } } : [];
    }),
  ];
}

function curveFigure(/** @type {View} */ view, id, /** @type {PlacedLabel} */ label) {
  const { name, unit, x, items } = quantity(view.quantity), curves = items.series[view.series].curves.map((own) => own[label.at]);
  if (!x || !curves.some(Boolean)) return note(`This page had no room for the curves of ${label.name}; values.parquet has them.`);
  const traces = tracesByPotential((potential) => curves[potential] &&
    { mode: "lines+markers", x: curves[potential].x, y: curves[potential].value, hoverinfo: "x+y+text", text: plain(labelOf(potential)) });
  const known = new Map(curves.flatMap((curve) => (curve ? records(curve) : [])).filter((point) => point.reference != null)
    .sort((first, second) => first.x - second.x).map((point) => [point.x, point.reference]));
  const reference = known.size > 0 &&
    { name: "DFT", mode: "lines+markers", x: [...known.keys()], y: [...known.values()], line: { color: INK, dash: "dash", width: 1.2 }, marker: { symbol: "x", size: 6 } };
  return plottedFigure(`${id}-${label.at}`, `${label.name}: ${name}`, present([traces, reference]), { height: 320, xaxis: axisOf(x), yaxis: axisOf({ name, unit }) });
}

/** A chart for each curve in `labels` that any potential has computed, from A's worst down. All but the first few are folded. */
function curveFigures(/** @type {View} */ view, id, /** @type {PlacedLabel[]} */ labels) {
  const { noun, items } = quantity(view.quantity), { curves } = items.series[view.series];
  const rows = data.potentials.map((_, potential) => itemsOf(view, potential, labels));
  const drawn = worstFirst(labels.map((label, at) => ({ ...label, error: rows[state.a][at].error }))
    .filter((label, at) => rows.some((own, potential) => isComputed(own[at]) || curves[potential]?.[label.at])));
  const rest = drawn.slice(CURVES_AT_FIRST);
  return [
    sideBySide(drawn.slice(0, CURVES_AT_FIRST).map((label) => curveFigure(view, id, label))),
    rest.length > 0 && fold(count(rest.length, `more ${noun[0]}`, `more ${noun[1]}`), () => rest.map((label) => fold(label.name, () => curveFigure(view, id, label)))),
  ];
}

/** A table and a chart of the items in `labels` that have no reference. */
function predictions(/** @type {View} */ view, id, /** @type {PlacedLabel[]} */ labels) {
  const { name, unit, noun, items } = quantity(view.quantity), unknown = labels.filter((label) => label.reference == null);
  const every = data.potentials.map((_, potential) => itemsOf(view, potential, unknown));
  const places = unknown.map((_, at) => at).filter((at) => every.some((own) => isComputed(own[at])));
  if (!places.length) return null;
  const [a, b] = inFocus().map((potential) => every[potential]), drawn = places.slice(0, MOST_VALUES_DRAWN);
  const rows = places.map((at) => ({ ...unknown[at], a: computedValue(a[at]), b: computedValue(b?.[at]), outcomes: [a[at].outcome, b?.[at].outcome] }));
  const column = (key, side) => numberColumn(key, SIDES[side].letter, (value, _, row) => (value == null ? row.outcomes[side] : precise(value)));
  const traces = tracesByPotential((potential) => (drawn.some((at) => isComputed(every[potential][at]))
    ? { mode: "markers", x: drawn.map((at) => computedValue(every[potential][at])), y: drawn.map((_, k) => k), hoverinfo: "x+text", text: plain(labelOf(potential)) } : null));
  const yaxis = { tickvals: drawn.map((_, k) => k), ticktext: drawn.map((at) => plain(shortened(unknown[at].name, 28))), range: [drawn.length - 0.5, -0.5], automargin: true, zeroline: false };
  return sideBySide(
    html("div", {}, html("h3", {}, `Predicted ${name} (${unit})`), table(id, [itemColumn(noun[0]), column("a", 0), b && column("b", 1)], rows),
      items.total > items.labels.item.length && note(`These are a sample of the ${noun[1]}; values.parquet has all.`)),
    plottedFigure(`${id}-chart`, `Predicted ${name}${places.length > drawn.length ? ` (the first ${drawn.length})` : ""}`, traces,
      { height: 130 + 22 * drawn.length, xaxis: axisOf({ name, unit }), yaxis }));
}

/** A view's curves or predictions. Nothing, unless the quantity is a curve or is `predicted`. */
export function valuesOf(/** @type {View} */ view, id, labels = labelsIn(view)) {
  const { x, predicted } = quantity(view.quantity);
  return x ? curveFigures(view, id, labels) : predicted && predictions(view, id, labels);
}
