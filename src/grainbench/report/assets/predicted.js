// The section "Predictions": the answers for boundaries that have no DFT value, with their structures.

import { openBoundary } from "grainbench/address";
import { byId, count, fill, fold, html, link, note, present, sideBySide, warning } from "grainbench/common";
import { cellFigure, directionOfView } from "grainbench/details";
import { data, labelOf, scriptOf } from "grainbench/selection";
import { table, textColumn } from "grainbench/table";

const DRAWN_AT_FIRST = 6;

function valuesTable() {
  const { headings, rows } = data.predictions;
  const columns = headings.map((heading, at) => {
    const column = textColumn(`column${at}`, heading, (row) => (at ? row.cells[at].replace(/^-/, at > 1 ? "−" : "-") : link(row.cells[0], () => openBoundary(row.boundary))));
    return { ...column, numeric: at > 1, sortBy: (row) => (at > 1 ? Number(row.cells[at]) : row.cells[at]) };
  });
  return table("predicted-values", columns, rows);
}

function structureFigure(/** @type {PredictedRow} */ { boundary, potential, cells, protocol }) {
  const picture = data.pictures[potential][boundary]?.[protocol];
  return picture?.normal && cellFigure(`structure-${boundary}-${potential}`, `${cells[0]}, by ${labelOf(potential)}`, picture, directionOfView(boundary, picture.period));
}

function structures() {
  const { rows } = data.predictions, rest = rows.slice(DRAWN_AT_FIRST);
  return [
    sideBySide(rows.slice(0, DRAWN_AT_FIRST).map(structureFigure)),
    rest.length > 0 && fold(count(rest.length, "more structure"), () => sideBySide(rest.map(structureFigure))),
  ];
}

export function showPredictions() {
  const { rows, sentences } = data.predictions, curves = present(Object.keys(data.tracks).map((track) => scriptOf(track).lead?.()));
  const warnings = data.potentials.filter((_, potential) => rows.some((row) => row.potential === potential)).flatMap((one) => one.warnings);
  const section = byId(rows.length ? "predicted" : "curves");
  section.hidden = !rows.length && !curves.length;
  if (section.hidden) return;
  if (!rows.length) return fill(section, html("h2", {}, "How does γ change with the angle?"), curves);
  fill(section, html("h2", {}, "What does it predict?"),
    data.campaign.partial && warning("PARTIAL: some values are still to come."),
    html("p", {}, "These boundaries have no DFT value. Click one for its detail."),
    valuesTable(), sentences.map((sentence) => note(sentence)), warnings.map((text) => warning(`! ${text}`)), curves, structures());
}
