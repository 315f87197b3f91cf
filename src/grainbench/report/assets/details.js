// The dialogs that show one element and one boundary.

import { navigate } from "grainbench/address";
import { SIDES, drawnFigure, groupFigures, parityFigure } from "grainbench/charts";
import { INK, byId, canvas, count, fill, fixed, html, largest, lastIf, note, redrawIfChanged, sideBySide, smallest, svg, warning }
  from "grainbench/common";
import { problemList } from "grainbench/failures";
import { aboutFocus, focusInWords, focusOnItems } from "grainbench/focus";
import { LINE_HEIGHT, about } from "grainbench/saving";
import { data, describe, inFocus, isScored, itemsOf, labelOf, labelsIn, labelsOf, quantitiesOf, quantity, scriptOf, state, tracksInTurn,
  viewOf, viewOfElement, worstFirst } from "grainbench/selection";
import { errorColumn, itemColumn, numberColumn, table, textColumn } from "grainbench/table";
import { precise, valuesOf } from "grainbench/values";

const MOST_ITEMS_LISTED = 200;

/** A boundary's dialog lies over an element's. Each narrows the focus to the potentials that have a result there. */
export function showDialogs() {
  const { element, boundary } = state;
  const onElement = element != null && focusOnItems((label) => label.element === element, element);
  showDialog("element", element, (element) => [element, onElement || note(focusInWords()), elementDetail(element)]);
  const onBoundary = boundary != null && focusOnItems((label) => label.boundary === boundary, "this boundary");
  showDialog("boundary", boundary, (boundary) => [data.boundaries[boundary].name, onBoundary, boundaryDetail(boundary)]);
}

/** `contents` gives the dialog's title, followed by its body. */
function showDialog(id, subject, contents) {
  const dialog = /** @type {HTMLDialogElement} */ (byId(id)), under = id === "boundary" ? state.element : null;
  const close = () => navigate({ [id]: null, failure: under == null ? null : state.failure });
  dialog.oncancel = close;
  // A browser may close a dialog without the cancel event.
  dialog.onclose = () => !dialog.open && state[id] != null && close();
  redrawIfChanged(dialog, subject == null ? null : [subject, inFocus(), state.quantity, state.keys], () => {
    if (subject == null) {
      dialog.close();
      return fill(dialog);
    }
    const [title, ...rest] = contents(subject);
    dialog.dataset.about = title;
    fill(dialog, html("header", {}, html("h2", { id: `${id}-title` }, title), html("button", { class: "small", click: close }, "Close")), rest);
    if (!dialog.open) dialog.showModal();
    dialog.scrollTop = 0;
  });
}

function elementDetail(symbol) {
  const parts = tracksInTurn().map((track, at) => {
    const [own, items] = [scriptOf(track).element?.(symbol), elementPart(at ? data.tracks[track].opening.quantity : state.quantity, symbol)];
    return at ? [own, items] : [items, own];
  });
  return about(aboutFocus(),
    data.magnetic.includes(symbol) && warning(`${symbol} is magnetic. DFT's values depend on its spins, which most potentials lack.`),
    inFocus().map((potential) => problemList(potential, (problem) => problem.element === symbol && problem.boundary == null)),
    parts);
}

/** The element's items from A's worst down, in the view nearest to the toggles that holds any. */
function elementPart(key, symbol) {
  const { name, unit, noun, x } = quantity(key), id = `element-${key}`;
  const view = viewOfElement(key, symbol);
  if (!view) return null;
  const labels = labelsIn(view).filter((label) => label.element === symbol);
  const values = about(describe(view), valuesOf(view, `${id}-values`, labels));
  if (view.is_prediction) return values;
  const [a, b] = inFocus().map((potential) => itemsOf(view, potential, labels));
  const series = [a, b].filter(Boolean).map((rows) => rows.filter(isScored));
  const scored = (row, figure) => (row?.outcome === "scored" ? row[figure] : null);
  const unscored = (row, side) => row && row.outcome !== "scored" && `${SIDES[side].letter}: ${row.outcome === "pending" ? "no result" : row.outcome}`;
  const rows = a.map((row, at) => ({
    ...row,
    a: scored(row, "model"),
    error: scored(row, "error"),
    b: scored(b?.[at], "model"),
    error_b: scored(b?.[at], "error"),
    note: [row, b?.[at]].map(unscored).filter(Boolean).join(", "),
  }));
  // A curve's error has no sign.
  const errorsOf = x ? numberColumn : errorColumn;
  const columns = [itemColumn(noun[0]), errorsOf("error", "A's error"), b && errorsOf("error_b", "B's error"),
    !x && [numberColumn("reference", "DFT"), numberColumn("a", "A"), b && numberColumn("b", "B")], rows.some((row) => row.note) && textColumn("note", "not scored")];
  // A failure is worse than any error.
  const failedFirst = worstFirst(rows).sort(lastIf((row) => !data.failedStates.includes(row.outcome)));
  return [about(describe(view), sideBySide(
    html("div", {}, html("h3", {}, `The worst first: ${name} (${unit})`), note(view.description), table(`${id}-items`, columns, failedFirst.slice(0, MOST_ITEMS_LISTED)),
      (view.breakdowns || rows.length > MOST_ITEMS_LISTED) && note(`These are only some of its ${noun[1]}; values.parquet has all.`)),
    parityFigure(`${id}-parity`, key, series),
    groupFigures(view, id, symbol))), values];
}

function boundaryDetail(index) {
  const boundary = data.boundaries[index];
  const curves = Object.values(data.quantities).filter(({ x }) => x).map((one) =>
    valuesOf(viewOf(one.key), `boundary-${one.key}`, labelsOf(one).filter((label) => label.boundary === index)));
  const references = Object.values(data.quantities).filter(({ x }) => !x).flatMap(({ key, symbol, unit }) => boundaryItems(viewOf(key), state.a, index)
    .filter((row) => row.reference != null).map((row) => `${symbol} ${fixed(row.reference)} ${unit}`));
  return [
    html("p", {}, `${boundary.gb_id}: ${boundary.origin}. DFT: ${references.join(", ") || "no value"}.`),
    boundary.remarks.map((remark) => note(remark)),
    sideBySide(inFocus().map((potential, side) => boundaryPanel(index, potential, SIDES[side].letter))),
    about(aboutFocus(), curves),
  ];
}

export const outcomeOf = (/** @type {Item} */ row) => ({ scored: "done", unscored: "done", pending: "no result" })[row.outcome] ?? row.outcome;
export const boundaryItems = (/** @type {View} */ view, potential, index) =>
  itemsOf(view, potential, labelsOf(quantity(view.quantity)).filter((label) => label.boundary === index));

/** A failed item can still have a value, such as an outlier's, so the failure is named beside it. */
function valueInWords(/** @type {Quantity} */ { symbol, unit, predicted }, /** @type {Item} */ row) {
  if (row.model == null) return `${symbol}: ${outcomeOf(row)}`;
  const failure = data.failedStates.includes(row.outcome) ? ` (failed: ${row.outcome})` : "";
  return `${symbol} ${predicted ? precise(row.model) : fixed(row.model)} ${unit}${failure}`;
}

function boundaryPanel(index, potential, letter) {
  const tracks = Object.keys(data.tracks), pictures = data.pictures[potential][index];
  const titles = Object.assign({}, ...tracks.map((track) => scriptOf(track).cells)), supercells = tracks.flatMap((track) => scriptOf(track).supercells ?? []);
  const computed = Object.keys(data.quantities).some((key) => boundaryItems(viewOf(key), potential, index).some((row) => row.model != null));
  const plainValues = (track) => quantitiesOf(track).filter(({ x }) => !x).map((one) => boundaryItems(viewOf(one.key), potential, index)
    .map((row) => html("p", {}, valueInWords(one, row))));
  return about(labelOf(potential),
    html("h3", {}, `${letter}: ${labelOf(potential)}`),
    problemList(potential, (problem) => problem.boundary === index),
    tracks.map((track) => scriptOf(track).boundary?.(index, potential, letter) ?? plainValues(track)),
    !pictures && computed && note("This page had room only for the pictures of this potential's worst boundaries. grainbench export writes any cell of your own runs."),
    Object.entries(pictures ?? {}).map(([kind, picture]) => picture.normal && cellFigure(`${kind}-${letter}`, titles[kind] ?? kind, picture,
      directionOfView(supercells.includes(kind) ? null : index, picture.period))),
  );
}

/** A picture's caption, in two lines. Miller indices are given only if `period` is that of the boundary's smallest cell. */
export function directionOfView(index, period) {
  const seen = data.boundaries[index]?.seen, [first, second] = seen && Math.abs(period / seen.period - 1) < 0.1 ? seen.along : [];
  const along = "Seen along the shortest cell vector in the boundary plane", normal = "The boundary's normal points right.";
  return second ? [`${along}: ${first} in one grain,`, `and ${second} in the other. ${normal}`] : [`${along}${first ? `: ${first}` : ""}.`, normal];
}

export const textLines = (lines, x, y) => lines.map((line, at) => svg("text", { x, y: y + LINE_HEIGHT * at }, line));

export function cellFigure(id, title, /** @type {CellPicture} */ { normal, across, period, grain, error }, direction) {
  const width = 560, start = smallest(normal), scale = Math.min(14, (width - 20) / (largest(normal) - start || 1));
  const repeats = Math.ceil(9 / period), height = repeats * period * scale + 16, radius = Math.max(1.5, 0.42 * scale);
  const fills = [{ fill: INK }, { fill: SIDES[0].colour }, { fill: "#fff", stroke: SIDES[1].colour, "stroke-width": 1.5 }];
  const atoms = normal.flatMap((z, atom) => Array.from({ length: repeats }, (_, repeat) => {
    const [x, y, kind] = [10 + (z - start) * scale, 8 + (across[atom] + repeat * period) * scale, grain?.[atom] ?? 1];
    if (kind === 0) return svg("rect", { x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius, ...fills[0] });
    return svg("circle", { cx: x, cy: y, r: radius, ...fills[kind] });
  }));
  const key = `5 Å    ${count(normal.length, "atom")}` + (grain ? "    ● ○ the two grains" : "") + (grain?.includes(0) ? "    ■ merged" : "");
  const drawing = canvas(width, height + 56, atoms, textLines(direction, 10, height + 33),
    svg("rect", { x: 10, y: height + 8, width: 5 * scale, height: 2 }),
    svg("text", { x: 16 + 5 * scale, y: height + 14, style: "white-space: pre" }, key));
  return drawnFigure(id, error === "none" ? title : `${title}: ${error}, at its last step`, drawing);
}
