// The campaign's data, and the part of it that the toggles choose.

let data;
// All that the reader has chosen, which the address holds: the `quantity`, each track's toggles in `keys`,
// the `picked` potentials, each table's `sortings`, the `unfolded` tables, the section `at`, and the open
// `element` and `boundary`, with the potential whose `failure` led there. From these follow `a` and `b`,
// the two potentials in focus, by number, and the toggles that `moved` because no view had them.
const state = {};

// A track's own script may add an entry, with any of:
//   explanations        by a toggle's value, a quantity's key or a grouping's name, what it means
//   cells               by a task's kind, the title of its picture
//   supercells          the kinds of task whose cells may be larger than the boundary's smallest
//   settings            by a key of the config, its unit and its meaning
//   failures            by an exclusion that counts as a failure, what it means
//   sample              the singular and the plural for its items that err together, and count as one
//   unscored(row, quantity)   why an item that was computed has nothing to be compared with
//   inWords(), why()    its parts of "Why": the sentences that lead it, and what follows them
//   element(symbol)     what leads its part of an element's detail
//   boundary(index, potential, letter)   in place of the plain list of a boundary's values
const TRACKS = {};
const scriptOf = (track) => TRACKS[track] ?? {};

function explanationOf(track, term) {
  const { explanations = {} } = scriptOf(track);
  return Object.hasOwn(explanations, term) ? explanations[term] : null;
}

const quantity = (key = state.quantity) => data.quantities[key];
const quantitiesOf = (track) => Object.values(data.quantities).filter((one) => one.track === track);
const labelOf = (potential) => data.potentials[potential].label;
const inFocus = () => [state.a, state.b].filter((potential) => potential != null);
const viewsOf = (key) => data.views.filter((view) => view.quantity === key);
const choicesFor = (toggle, key = state.quantity) => distinct(viewsOf(key).map((view) => view.keys[toggle]));

/** A quantity's view under its track's toggles, with any of them changed. Not every combination has one; then it is the nearest. */
function viewOf(key = state.quantity, changed = {}, views = viewsOf(key)) {
  for (const [name, value] of [...Object.entries(changed), ...Object.entries(state.keys[quantity(key)?.track] ?? {})]) {
    const alike = views.filter((view) => view.keys[name] === value);
    if (alike.length) views = alike;
  }
  return views[0];
}

/** The view nearest to the toggles that holds any of an element's items, if one does. */
function viewOfElement(key, symbol) {
  const holding = viewsOf(key).filter((view) => labelsIn(view).some((label) => label.element === symbol) || view.breakdowns?.element.rows.name.includes(symbol));
  return viewOf(key, {}, holding);
}

/** The toggles that going to `view` would change. */
const movedBy = (view) => Object.entries(view.keys)
  .map(([name, to]) => ({ name, from: state.keys[quantity(view.quantity).track][name], to })).filter(({ from, to }) => from !== to);

/** A group's errors are pooled, whatever the headline does with its buckets. */
const groupScore = (view) => (view.score === "MAE" ? "MAE" : "RMSE");

function describe(view) {
  const { name, unit } = quantity(view.quantity);
  return [`${name} (${unit})`, view.description].filter(Boolean).join(": ");
}

const everyScoreOf = cached((view) => records(view.scores).map((scores, potential) =>
  ({ ...scores, ...data.potentials[potential], potential, elements: scores.elements.split(" ").filter(Boolean) })));
const scoresOf = (view) => everyScoreOf(view).filter((row) => !row.shipped || row.n > 0);

const pairNumber = (first, second) => Math.min(first, second) * data.potentials.length + Math.max(first, second);
const comparisonsOf = cached((view) => new Map(records(JSON.parse(view.comparisons)).map((row) => [pairNumber(row.a, row.b), row])));

const areDuplicates = (first, second) => data.potentials[first].duplicate === second || data.potentials[second].duplicate === first;

/** `first` against `second` on what both have: a negative difference favours `first`. No potential beats itself. */
function comparison(view, first, second) {
  const stored = comparisonsOf(view).get(pairNumber(first, second));
  const found = stored && areDuplicates(first, second) ? { ...stored, verdict: "same" } : stored;
  if (!found || first < second) return found;
  const negated = (value) => (value == null ? null : -value);
  return {
    ...found,
    error_a: found.error_b,
    error_b: found.error_a,
    difference: negated(found.difference),
    difference_low: negated(found.difference_high),
    difference_high: negated(found.difference_low),
    verdict: { better: "worse", worse: "better" }[found.verdict] ?? found.verdict,
  };
}

const labelsOf = cached(({ items }) => {
  const inGroups = records(items.groups);
  return records(items.labels).map((label, at) => ({ ...label, at, groups: { element: label.element, ...inGroups[at] } }));
});
const holds = (view, label) => view.subsets?.includes(label.subset) ?? true;

/** One potential's row for each item of a view's series, scored or not, or for those of `labels`. */
function itemsOf(view, potential, labels = labelsOf(quantity(view.quantity))) {
  const { matrices, series } = quantity(view.quantity).items, { matrix, states } = series[view.series];
  return labels.map(({ at, item, name, detail, element, subset, boundary, reference, groups }) => {
    const model = matrices[matrix][potential][at], outcome = data.states[states[potential].charCodeAt(at) - "a".charCodeAt(0)];
    const error = model == null || reference == null ? null : model - reference;
    return { item, name, detail, element, subset, boundary, reference, groups, model, outcome, error };
  });
}

const labelsIn = cached((view) => labelsOf(quantity(view.quantity)).filter((label) => holds(view, label)));
const pointsOf = (view, potential) => itemsOf(view, potential, labelsIn(view)).filter((row) => row.outcome === "scored");
const worstFirst = (points) => points.toSorted((x, y) => Math.abs(y.error) - Math.abs(x.error));

/** A potential's errors by `grouping`, the worst first, as rows of name, n, error and bias: over all elements, or in one. */
function groupsOf(view, grouping, potential, element = ALL) {
  if (view.breakdowns) return records(view.breakdowns[grouping].rows).filter((row) => row.potential === potential && row.element === element);
  const points = pointsOf(view, potential).filter((point) => point.groups[grouping] && [ALL, point.element].includes(element));
  const power = groupScore(view) === "RMSE" ? 2 : 1;
  return [...grouped(points, (point) => point.groups[grouping])].map(([name, members]) => ({
    name,
    n: members.length,
    error: mean(members.map((point) => Math.abs(point.error) ** power)) ** (1 / power),
    bias: mean(members.map((point) => point.error)),
  })).sort((x, y) => y.error - x.error);
}
