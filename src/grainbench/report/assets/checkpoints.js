// A chart of each headline score along each series of checkpoints. The toggles do not change these charts.

import { sectionLink } from "grainbench/address";
import { SIDES, plain, plottedFigure, shortened } from "grainbench/charts";
import { BAND, byId, fill, fixed, grouped, html, largest, note, records, sideBySide, span } from "grainbench/common";
import { about } from "grainbench/saving";
import { data, quantity } from "grainbench/selection";

export function showSeries() {
  const section = byId("series");
  section.hidden = !data.trends.length;
  if (section.hidden) return;
  const numbered = data.trends.map((trend, at) => ({ ...trend, id: `series-${at}` }));
  fill(
    section,
    [...grouped(numbered, (trend) => trend.series)].map(([name, trends]) => [html("h2", {}, `Along the series ${name}`), sideBySide(trends.map(trendFigure))]),
    note(
      "Bars: 95 % intervals. Grey: DFT's own uncertainty. An open mark is scored on fewer or other items than the rest. ",
      "A verdict pairs the two checkpoints item by item, so it can find a gap where their bars overlap.",
    ),
  );
}

function trendFigure(/** @type {Trend & { id: string }} */ trend) {
  const { name, unit, floor } = quantity(trend.quantity), { score } = trend, rows = records(trend.scores), { colour } = SIDES[0];
  const reach = (end) => rows.map((row) => (row[end] == null ? null : Math.abs(row[end] - (row.error ?? 0))));
  const trace = {
    mode: "lines+markers",
    x: rows.map((_, at) => at),
    y: rows.map((row) => row.error),
    error_y: { array: reach("error_high"), arrayminus: reach("error_low"), thickness: 1.2, width: 3, color: colour },
    line: { color: colour, width: 1.2 },
    marker: { size: 8, color: rows.map((row) => (row.differs ? "#fff" : colour)), line: { color: colour, width: 1.5 } },
    hoverinfo: "text",
    text: rows.map((row) => `${plain(row.name)}<br>${fixed(row.error)} (${span(row.error_low, row.error_high)}) ${plain(unit)}<br>scored ${row.n}/${row.n_with_reference}`),
  };
  // Counted from the end, so that the last is always named.
  const ticks = trace.x.filter((at) => (rows.length - 1 - at) % Math.ceil(rows.length / 12) === 0);
  // Two elements give an interval so wide that it would flatten the line.
  const top = 1.08 * largest([floor, ...rows.map((row) => Math.min(row.error_high ?? row.error ?? 0, 3 * (row.error ?? 0)))]) || 1;
  const figure = plottedFigure(trend.id, [`${score} of ${name}`, trend.description].filter(Boolean).join(": "), [trace], {
    height: 300,
    showlegend: false,
    xaxis: { tickvals: ticks, ticktext: ticks.map((at) => `${plain(shortened(rows[at].name, 28))}<br>n = ${rows[at].n}${rows[at].n_failed ? `, ${rows[at].n_failed} failed` : ""}`), range: [-0.5, rows.length - 0.5], automargin: true, zeroline: false },
    yaxis: { title: { text: plain(`${score} (${unit})`) }, range: [0, top] },
    shapes: [{ type: "rect", xref: "paper", x0: 0, x1: 1, y0: 0, y1: floor, fillcolor: BAND, line: { width: 0 }, layer: "below" }],
  });
  return about(`series ${trend.series}`, figure, html("p", { class: "series-verdict" }, trend.verdict),
    rows.some((row) => row.n_failed > 0) && note(sectionLink("not-scored", "See the causes of the failures.")));
}
