// The first screen: which of two potentials is better, and the leaderboard.

const VERDICTS = { better: "▲ better", worse: "▼ worse", tied: "= tied", too_few: "too few" };

function showRanking(view) {
  const { name, unit, score } = quantity(), rows = leaderboardRows(view), isWsep = state.quantity === "wsep";
  const top = 1.05 * largest([data.floors[state.quantity], ...rows.map((row) => Math.min(row.high ?? row.error ?? 0, 2 * row.error))]);
  const title = `${score} of ${name} against DFT (${unit})`;
  const columns = [
    textColumn("label", "potential", (row) => [link(row.label, () => pick("a", row.potential)), marksOf(row)]),
    textColumn("element_count", "elements", (row) => (row.element_count > 6 ? row.element_count : row.elements.join(" "))),
    numberColumn("n", "scored", (n, _, row) => `${whole(n ?? 0)}/${whole(row.attempted ?? 0)}`),
    numberColumn("error", score),
    numberColumn("low", "95 % interval", (low, _, row) => span(low, row.high)),
    { label: "", show: (row) => canvas(190, 18, intervalMarks(row, top, 190, 18)) },
    isWsep ? numberColumn("bias", "pooled RMSE") : numberColumn("bias", "bias", signed),
    numberColumn("correlation", isWsep ? "pooled ρ" : "r"),
    numberColumn("difference", "minus A, where both count", signed),
    textColumn("verdict", "than A", (row) => (row.potential === state.a ? "is A" : VERDICTS[row.verdict])),
  ];
  const makeUrl = () => urlOf(leaderboardDrawing(`${title}: ${describeView(view)}`, sortedRows("leaderboard", rows), top));
  fill(
    document.getElementById("ranking"),
    data.campaign.partial && html("p", { class: "warning" }, `PARTIAL: ${count(data.campaign.remaining_tasks, "task remains", "tasks remain")}, so these scores will change.`),
    html("div", { id: "verdict" }, SIDES.map((_, side) => chooser(rows, side)), verdictOf(view, rows), theoryWarnings()),
    html("figure", { id: "scores" }, caption("leaderboard", title, makeUrl), table("leaderboard", columns, rows)),
    note(
      `The grey band is how well DFT's own values are known, ${data.floors[state.quantity]} ${unit}. `,
      `An interval needs ${data.minBoundaries} boundaries. Its sample is the elements, or the boundaries where there is one element. `,
      rows.some((row) => row.low != null && row.element_count === 2) && "Two elements are a sample of two, so their interval is very wide. ",
      isWsep && "The RMSE is the mean of the buckets' RMSEs, weighted by pairs. ",
      rows.some((row) => row.differs) && `† Scored on other ${isWsep ? "pairs" : "boundaries"} than A, so its ${score} does not rank it: read the last two columns. `,
      rows.some((row) => row.theory_warning) && "‡ Not trained on PBE, as the reference is. ",
      rows.some((row) => row.shipped) && "Shipped results come with grainbench, and are restricted to this run's boundaries. ",
      data.withheld.length > 0 && `Shipped results are left out, since they differ from this run in ${data.withheld.join(", ")}.`,
    ),
  );
}

function leaderboardRows(view) {
  const rows = scoresOf(view), coverage = view.scores.coverage[state.a];
  return rows
    .map((row) => {
      const { difference, verdict } = comparison(view, row.potential, state.a) ?? {};
      const differs = row.n > 0 && view.scores.n[state.a] > 0 && row.coverage !== coverage;
      return { ...row, difference, verdict, differs, element_count: row.elements.length, chosen: inFocus().includes(row.potential) };
    })
    .sort((x, y) => !x.n - !y.n || x.differs - y.differs || (x.differs && (x.shipped - y.shipped || y.n - x.n)) || x.error - y.error);
}

const marksOf = (row) => (row.differs ? " †" : "") + (row.theory_warning ? " ‡" : "");

const describeView = (view) =>
  view.partition ? `partition ${view.partition === ALL ? "all" : view.partition}` : `${view.protocol}, ${view.family}, ${view.basis} basis`;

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

const theoryWarnings = () => distinct(inFocus().map((potential) => data.potentials[potential].theory_warning))
  .map((warning) => warning && note(`‡ ${warning}`));

function verdictOf(view, rows) {
  const { name, unit, score } = quantity(), floor = data.floors[state.quantity];
  const bold = (potential) => html("b", {}, labelOf(potential));
  const headline = (...children) => html("p", { class: "headline" }, children);
  const found = state.b == null ? null : comparison(view, state.a, state.b);
  if (!found) {
    const row = rows.find((one) => one.potential === state.a);
    if (!row.n) return [headline(bold(state.a), ` has no score for ${name} here.`), note("Failures, below, gives the causes.")];
    return [
      headline(bold(state.a), `: ${score} ${fixed(row.error)} ${unit} in ${name}`, row.low != null && ` (95 % interval ${span(row.low, row.high)})`, "."),
      note(
        state.b == null ? "No other potential is scored on its boundaries. " : "B is scored on none of its boundaries. ",
        row.low == null ? `An interval needs ${data.minBoundaries} boundaries.` : sampleOf(row.element_count),
      ),
    ];
  }
  const ahead = found.difference <= 0;
  const [first, second] = ahead ? [state.a, state.b] : [state.b, state.a];
  const { difference, difference_low: low, difference_high: high, error_a: behind, error_b: leading } = comparison(view, second, first);
  const gap = `${difference ? fixed(difference) : "under 0.001"} ${unit}`, interval = `(95 % interval ${span(low, high)})`;
  const sentence = {
    too_few: ["No verdict on ", bold(first), " and ", bold(second), `: it needs ${data.minBoundaries} boundaries that both have.`],
    tied: [bold(first), " and ", bold(second), ` are tied: the gap of ${gap} is within noise ${interval}.`],
  }[found.verdict] ?? [bold(first), " is better than ", bold(second), ` by ${gap}, which is more than noise ${interval}.`];
  const shared = (found.n > found.n_boundaries ? `${count(found.n, "pair")} of ` : "") + count(found.n_boundaries, "boundary", "boundaries");
  return [
    headline(sentence),
    html("p", {},
      `${score} of ${name}: ${fixed(leading)} against ${fixed(behind)} ${unit}, on the ${shared} that both have. `,
      found.verdict !== "too_few" && sampleOf(found.n_elements),
      ["better", "worse"].includes(found.verdict) && difference < floor && ` The gap is smaller than DFT's own uncertainty, ${floor} ${unit}.`),
  ];
}

const sampleOf = (elements) =>
  elements === 1 ? "With one element the boundaries are the sample, so this says nothing of other elements." : `The sample is ${elements} elements.`;

/** An interval that runs past `top` ends without its cap. */
function intervalMarks(row, top, width, height) {
  const x = (value) => 4 + ((width - 8) * Math.min(value, top)) / top, y = height / 2;
  const line = (x1, y1, x2, y2) => svg("line", { x1, y1, x2, y2, stroke: INK, "stroke-width": 1.3 });
  return [
    svg("rect", { x: x(0), width: x(data.floors[state.quantity]) - x(0), height, fill: BAND }),
    row.low != null && [line(x(row.low), y, x(row.high), y), [row.low, row.high].map((end) => end <= top && line(x(end), y - 4, x(end), y + 4))],
    row.error != null && svg("circle", { cx: x(row.error), cy: y, r: 3.5, stroke: INK, fill: row.shipped ? "#fff" : INK }),
  ];
}

function leaderboardDrawing(title, rows, top) {
  const lines = rows.map((row, at) =>
    svg("g", { transform: `translate(0 ${34 + 20 * at})` },
      svg("text", { x: 8, y: 14 }, shortened(row.label) + marksOf(row)),
      svg("text", { x: 330, y: 14 }, `${fixed(row.error)} (${span(row.low, row.high)}), n = ${row.n ?? 0}`),
      svg("g", { transform: "translate(580 0)" }, intervalMarks(row, top, 300, 20))));
  const key = "Bars: 95 % intervals. Grey: DFT's own uncertainty. † Scored on other boundaries. ‡ Not trained on PBE.";
  return canvas(890, 66 + 20 * rows.length,
    svg("text", { x: 8, y: 20, "font-weight": "bold" }, title), lines, svg("text", { x: 8, y: 54 + 20 * rows.length }, key));
}
