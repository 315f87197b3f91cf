// The first screen: which of two potentials is better, and the leaderboard.

const VERDICTS = { better: "▲ better", worse: "▼ worse", tied: "= tied", too_few: "too few" };

// A bucket's items belong to one boundary, and count as one.
const sampled = () => (quantity().score === "RMSE" ? "boundaries" : quantity().noun[1]);

function showRanking(view) {
  const { name, unit, score, floor, beside, noun } = quantity(), rows = leaderboardRows(view);
  const top = 1.05 * largest([floor, ...rows.map((row) => Math.min(row.error_high ?? row.error ?? 0, 2 * row.error))]) || 1;
  const title = `${score} of ${name} against DFT (${unit})`;
  const columns = [
    textColumn("label", "potential", (row) => [link(row.label, () => pick("a", row.potential)), marksOf(row)]),
    textColumn("element_count", "elements", (row) => (row.element_count > 6 ? row.element_count : row.elements.join(" "))),
    numberColumn("n", "scored", (n, _, row) => `${whole(n)}/${whole(row.n_attempted)}`),
    rows.some((row) => row.n_failed > 0) && numberColumn("n_failed", "failed", whole),
    numberColumn("error", score),
    numberColumn("error_low", "95 % interval", (low, _, row) => span(low, row.error_high)),
    { label: "", show: (row) => canvas(190, 18, intervalMarks(row, top, 190, 18)) },
    Object.entries(beside).map(([key, heading]) => numberColumn(key, heading, key === "bias" ? signed : fixed)),
    numberColumn("difference", "minus A, where both count", signed),
    textColumn("verdict", "than A", (row) => (row.potential === state.a ? "is A" : VERDICTS[row.verdict])),
  ];
  const makeUrl = () => urlOf(leaderboardDrawing([title, view.description].filter(Boolean).join(": "), sortedRows("leaderboard", rows), top));
  fill(
    document.getElementById("ranking"),
    data.campaign.partial && html("p", { class: "warning" }, `PARTIAL: ${count(data.campaign.remaining_tasks, "task remains", "tasks remain")}, so these scores will change.`),
    html("div", { id: "verdict" }, SIDES.map((_, side) => chooser(rows, side)), verdictOf(view, rows), failureWarnings(rows), scoreWarnings(rows), theoryWarnings()),
    html("figure", { id: "scores" }, caption("leaderboard", title, makeUrl), table("leaderboard", columns, rows)),
    note(
      floor > 0 && `The grey band is how well DFT's own values are known, ${floor} ${unit}. `,
      `An interval needs ${data.minBoundaries} ${sampled()}. Its sample is the elements, or the ${sampled()} where there is one element. `,
      rows.some((row) => row.error_low != null && row.element_count === 2) && "Two elements are a sample of two, so their interval is very wide. ",
      score === "RMSE" && `The RMSE is the mean of the buckets' RMSEs, weighted by ${noun[1]}. `,
      rows.some((row) => row.differs) && `† Scored on fewer or other ${noun[1]} than the unmarked rows, so its ${score} does not rank it: read the last two columns. `,
      rows.some((row) => row.theory_warning) && "‡ Not trained on PBE, as the reference is. ",
      rows.some((row) => row.warnings.length) && "! Has a warning: click its name. ",
      rows.some((row) => row.shipped) && "Shipped results come with grainbench, and are restricted to this run's boundaries. ",
      data.withheld.length > 0 && `Shipped results are left out, since they differ from this run in ${data.withheld.join(", ")}.`,
    ),
  );
}

function leaderboardRows(view) {
  return scoresOf(view)
    .map((row) => {
      const { difference, verdict } = comparison(view, row.potential, state.a) ?? {};
      return { ...row, difference, verdict, element_count: row.elements.length, chosen: inFocus().includes(row.potential) };
    })
    .sort((x, y) => x.place - y.place);
}

const marksOf = (row) => (row.differs ? " †" : "") + (row.theory_warning ? " ‡" : "") + (row.warnings.length ? " !" : "");

function pick(side, potential) {
  const other = side === "a" ? "b" : "a";
  state.picked = { [side]: potential, [other]: state[other] === potential ? state[side] : state[other] };
  show();
}

function chooser(rows, side) {
  const key = "ab"[side], change = (event) => pick(key, Number(event.target.value));
  const options = rows.map((row) => html("option", { value: row.potential, selected: row.potential === state[key] }, row.label));
  const none = state[key] == null && html("option", { selected: true, disabled: true }, "none");
  return html("label", {}, html("b", {}, `${SIDES[side].letter} `), html("select", { id: `choose-${key}`, change }, none, options));
}

const failureWarnings = (rows) => rows.filter((row) => row.chosen && row.n_failed > 0).map((row) =>
  html("p", { class: "warning" }, `${row.label} failed on ${row.n_failed} of ${count(row.n_attempted, ...quantity().noun)}, which no score here includes.`));

const scoreWarnings = (rows) => rows.filter((row) => row.chosen).flatMap((row) => row.warnings)
  .map((warning) => html("p", { class: "warning" }, `! ${warning}`));

const theoryWarnings = () => distinct(inFocus().map((potential) => data.potentials[potential].theory_warning))
  .map((warning) => warning && note(`‡ ${warning}`));

function verdictOf(view, rows) {
  const { name, unit, score, floor, noun } = quantity();
  const bold = (potential) => html("b", {}, labelOf(potential));
  const headline = (...children) => html("p", { class: "headline" }, children);
  const found = state.b == null ? null : comparison(view, state.a, state.b);
  if (!found) {
    const row = rows.find((one) => one.potential === state.a);
    if (!row.n) return [headline(bold(state.a), ` has no score for ${name} here.`), note("Failures, below, gives the causes.")];
    return [
      headline(bold(state.a), `: ${score} ${fixed(row.error)} ${unit} in ${name}`, row.error_low != null && ` (95 % interval ${span(row.error_low, row.error_high)})`, "."),
      note(
        state.b == null ? `No other potential is scored on its ${noun[1]}. ` : `B is scored on none of its ${noun[1]}. `,
        row.error_low == null ? `An interval needs ${data.minBoundaries} ${sampled()}.` : sampleOf(row.element_count),
      ),
    ];
  }
  const ahead = found.difference <= 0;
  const [first, second] = ahead ? [state.a, state.b] : [state.b, state.a];
  const { difference, difference_low: low, difference_high: high, error_a: behind, error_b: leading } = comparison(view, second, first);
  const gap = `${difference ? fixed(difference) : "under 0.001"} ${unit}`, interval = `(95 % interval ${span(low, high)})`;
  const sentence = {
    too_few: ["No verdict on ", bold(first), " and ", bold(second), `: it needs ${data.minBoundaries} ${sampled()} that both have.`],
    tied: [bold(first), " and ", bold(second), ` are tied: the gap of ${gap} is within noise ${interval}.`],
  }[found.verdict] ?? [bold(first), " is better than ", bold(second), ` by ${gap}, which is more than noise ${interval}.`];
  const shared = count(found.n, ...noun) + (found.n > found.n_boundaries ? ` of ${count(found.n_boundaries, "boundary", "boundaries")}` : "");
  return [
    headline(sentence),
    html("p", {},
      `${score} of ${name}: ${fixed(leading)} against ${fixed(behind)} ${unit}, on the ${shared} that both have. `,
      found.verdict !== "too_few" && sampleOf(found.n_elements),
      ["better", "worse"].includes(found.verdict) && difference < floor && ` The gap is smaller than DFT's own uncertainty, ${floor} ${unit}.`),
  ];
}

const sampleOf = (elements) =>
  elements === 1 ? `With one element the ${sampled()} are the sample, so this says nothing of other elements.` : `The sample is ${elements} elements.`;

/** An interval that runs past `top` ends without its cap. */
function intervalMarks(row, top, width, height) {
  const x = (value) => 4 + ((width - 8) * Math.min(value, top)) / top, y = height / 2;
  const line = (x1, y1, x2, y2) => svg("line", { x1, y1, x2, y2, stroke: INK, "stroke-width": 1.3 });
  return [
    svg("rect", { x: x(0), width: x(quantity().floor) - x(0), height, fill: BAND }),
    row.error_low != null && [line(x(row.error_low), y, x(row.error_high), y), [row.error_low, row.error_high].map((end) => end <= top && line(x(end), y - 4, x(end), y + 4))],
    row.error != null && svg("circle", { cx: x(row.error), cy: y, r: 3.5, stroke: INK, fill: row.shipped ? "#fff" : INK }),
  ];
}

function leaderboardDrawing(title, rows, top) {
  const lines = rows.map((row, at) =>
    svg("g", { transform: `translate(0 ${34 + 20 * at})` },
      svg("text", { x: 8, y: 14 }, shortened(row.label) + marksOf(row)),
      svg("text", { x: 330, y: 14 }, `${fixed(row.error)} (${span(row.error_low, row.error_high)}), n = ${row.n}`, row.n_failed > 0 && `, ${row.n_failed} failed`),
      svg("g", { transform: "translate(640 0)" }, intervalMarks(row, top, 300, 20))));
  const key = "Bars: 95 % intervals. Grey: DFT's own uncertainty. † Scored on fewer or other items. ‡ Not trained on PBE. ! Has a warning.";
  return canvas(950, 66 + 20 * rows.length,
    svg("text", { x: 8, y: 20, "font-weight": "bold" }, title), lines, svg("text", { x: 8, y: 54 + 20 * rows.length }, key));
}
