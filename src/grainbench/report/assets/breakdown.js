// The section "Where does it fail?": the errors of A and B by item, element and group.

import { openElement } from "grainbench/address";
import { drawnFigure, groupFigures, parityFigure, placeOf, shortened } from "grainbench/charts";
import { BAND, INK, byId, canvas, count, distinct, fill, fixed, html, largest, link, listed, note, sideBySide, signed, svg, warning }
  from "grainbench/common";
import { aboutFocus } from "grainbench/focus";
import { about } from "grainbench/saving";
import { data, describe, groupScore, groupsOf, inFocus, itemsOf, labelOf, labelsIn, pointsOf, quantity, state, studiedElements, worstFirst }
  from "grainbench/selection";
import { errorColumn, itemColumn, itemLink, numberColumn, table } from "grainbench/table";
import { valuesOf } from "grainbench/values";

const WORST_LISTED = 10;
// Light to dark, so that the order needs no colour vision.
const SHADES = ["#f1f6fb", "#cfe1f2", "#93c4de", "#2b7bba", "#08306b"];

export function showWhere(/** @type {View} */ view) {
  const series = inFocus().map((potential) => pointsOf(view, potential)), { unit, noun, items, x } = quantity();
  const worst = worstFirst(series[0]).slice(0, WORST_LISTED), byElement = groupsOf(view, "element", state.a);
  const columns = [itemColumn(noun[0]), x ? numberColumn("error", "MAE") : [errorColumn("error", "error"), numberColumn("model", "A"), numberColumn("reference", "DFT")]];
  const failed = itemsOf(view, state.a, labelsIn(view)).filter((row) => data.failedStates.includes(row.outcome));
  const failures = failed.length > 0 && warning(`${labelOf(state.a)} failed on `, listed(failed.map(failureLink), WORST_LISTED), ".");
  const values = about(describe(view), about(aboutFocus(), valuesOf(view, "values")));
  if (view.is_prediction) return fill(byId("where"), html("h2", {}, "What does it predict?"), failures, values);
  fill(
    byId("where"),
    html("h2", {}, "Where does it fail?"),
    failures,
    series.flat().length ? note(x ? "Click an element for its detail. A curve's error is the mean absolute error of its points."
      : "Click a point, an element or a name for its detail. An error is the potential's value less DFT's.")
      : html("p", {}, `There is no error to show, since ${labelOf(state.a)} is scored on none of these ${noun[1]}.`),
    view.breakdowns && note(`The parity plot and the list of the worst draw on a sample of ${count(items.labels.item.length, ...noun)}; scores and bars use all ${items.total.toLocaleString("en")}.`),
    about(describe(view), about(aboutFocus(), sideBySide(
      worst.length > 0 && html("div", {}, html("h3", {}, `A's worst (${unit})`), table("worst", columns, worst)),
      html("div", {}, periodicTable(groupScore(view), byElement), elementLinks(byElement)),
      parityFigure("parity", state.quantity, series),
      groupFigures(view, "by")))),
    values,
  );
}

const failureLink = (/** @type {Label} */ row) => (row.boundary == null ? link(itemLink(row), () => openElement(row.element)) : itemLink(row));

/** Links to A's worst elements, and to the compounds, which have no place in the periodic table. */
function elementLinks(/** @type {Group[]} */ rows) {
  const names = distinct([...rows.slice(0, WORST_LISTED).map((row) => row.name), ...studiedElements().filter((name) => name && !data.symbols.includes(name))]);
  const entry = (name) => [link(name, () => openElement(name)), rows.filter((row) => row.name === name).map((row) => ` ${fixed(row.error)}`)];
  return names.length > 0 && html("p", { id: "elements", class: "note" }, "The worst first: ", listed(names.map(entry)), ".");
}

function periodicTable(score, /** @type {Group[]} */ rows) {
  const { name, unit, floor } = quantity(), size = 36;
  const studied = new Set(studiedElements());
  const lightest = floor || Number((largest([0, ...rows.map((row) => row.error)]) / 16).toPrecision(2));
  const steps = [1, 2, 4, 8].map((factor) => factor * lightest);
  const cells = data.symbols.map((symbol, at) => {
    const [column, row] = placeOf(at + 1), found = rows.find((one) => one.name === symbol);
    const shade = found ? steps.filter((step) => found.error >= step).length : -1, open = () => openElement(symbol);
    function keydown(event) {
      if (!["Enter", " "].includes(event.key)) return;
      // Otherwise the same keystroke would also press the dialog's Close button.
      event.preventDefault();
      open();
    }
    const button = { role: "button", tabindex: 0, click: open, keydown };
    return svg("g",
      { transform: `translate(${column * size + 2} ${row * size + 2})`, "data-element": symbol, "text-anchor": "middle",
        fill: shade > 2 ? "#fff" : studied.has(symbol) ? INK : "#a3abb5", ...(studied.has(symbol) && button) },
      found && svg("title", {}, `${symbol}: ${score} ${fixed(found.error)}, bias ${signed(found.bias)} ${unit}, n = ${found.n}`),
      svg("rect", { width: size - 3, height: size - 3, fill: SHADES[shade] ?? "#fff", stroke: studied.has(symbol) ? "#55606e" : BAND }),
      svg("text", { x: 16.5, y: 14, "font-weight": "bold" }, symbol + (studied.has(symbol) && data.magnetic.includes(symbol) ? "*" : "")),
      found && svg("text", { x: 16.5, y: 28, "font-size": 10 }, fixed(found.error, found.error < 10 ? 3 : 1)));
  });
  const key = SHADES.map((fill, at) =>
    svg("g", { transform: `translate(${96 + 64 * at} 28)` },
      svg("rect", { width: 64, height: 14, fill, stroke: "#55606e" }),
      svg("text", { y: 29, "text-anchor": "middle" }, Number([0, ...steps][at].toPrecision(3)))));
  const drawing = canvas(18 * size + 2, 9.3 * size + 2, cells, rows.length > 0 && key,
    svg("text", { x: 96, y: 20 }, `${shortened(labelOf(state.a), 36)}: ${score} (${unit})`),
    svg("text", { x: 96, y: 80 }, "* magnetic: DFT has spins that most potentials lack"));
  return drawnFigure("periodic-table", `A's ${name} by element`, drawing);
}
