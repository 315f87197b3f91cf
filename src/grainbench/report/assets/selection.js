// The campaign's data, and the part of it that the toggles choose.

let data;
// `a` and `b` are the two potentials in focus, by number. `picked` keeps the reader's own choice.
// `keys` has each track's toggles.
const state = { keys: {}, picked: {} };

// A track's own script may add an entry, with any of:
//   explanations        by a toggle's value, its tooltip
//   cells               by a task's kind, the title of its picture
//   inWords(), why()    its parts of "Why": the sentences that lead it, and what follows them
//   element(symbol)     what leads an element's detail
//   boundary(index, potential, letter)   in place of the plain list of a boundary's values
const TRACKS = {};
const scriptOf = (track) => TRACKS[track] ?? {};

const quantity = (key = state.quantity) => data.quantities[key];
const quantitiesOf = (track) => Object.values(data.quantities).filter((one) => one.track === track);
const labelOf = (potential) => data.potentials[potential].label;
const inFocus = () => [state.a, state.b].filter((potential) => potential != null);

/** A quantity's view under its track's toggles, with any of them changed. */
function viewOf(key = state.quantity, changed = {}) {
  const keys = { ...state.keys[quantity(key)?.track], ...changed }, own = data.views.filter((view) => view.quantity === key);
  return own.find((view) => Object.entries(view.keys).every(([name, value]) => keys[name] === value)) ?? own[0];
}

const choicesFor = (toggle, key = state.quantity) =>
  distinct(data.views.filter((view) => view.quantity === key).map((view) => view.keys[toggle]));

function scoresOf(view) {
  return records(view.scores)
    .map((scores, potential) => ({ ...scores, ...data.potentials[potential], potential, elements: scores.elements.split(" ").filter(Boolean) }))
    .filter((row) => !row.shipped || row.n > 0);
}

/** `first` against `second` on what both have: a negative difference favours `first`. */
function comparison(view, first, second) {
  const { a, b } = view.comparisons;
  const at = a.findIndex((_, row) => a[row] === Math.min(first, second) && b[row] === Math.max(first, second));
  if (at < 0) return null;
  const found = Object.fromEntries(Object.entries(view.comparisons).map(([name, column]) => [name, column[at]]));
  if (first < second) return found;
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

/** The campaign's own come before shipped ones, and each in the leaderboard's order. */
function chooseFocus(view) {
  const rows = scoresOf(view);
  function best(candidates) {
    return candidates.toSorted((x, y) => x.shipped - y.shipped || x.place - y.place)[0]?.potential;
  }
  const picked = (side) => rows.find((row) => row.potential === state.picked[side])?.potential;
  state.a = picked("a") ?? best(rows.filter((row) => row.potential !== state.picked.b)) ?? best(rows);
  const rivals = rows.filter((row) => comparison(view, state.a, row.potential));
  const isTwin = (row) => row.shipped && row.fingerprint === data.potentials[state.a].fingerprint;
  state.b = picked("b") !== state.a && picked("b") != null ? picked("b") : best(rivals.filter((row) => !isTwin(row)));
}

/** One potential's row for each item of a view's series, scored or not. */
function itemsOf(view, potential) {
  const { labels, groups, matrices, series } = quantity(view.quantity).items, { matrix, states } = series[view.series];
  const inGroups = records(groups);
  return records(labels).map((label, at) => {
    const model = matrices[matrix][potential][at], outcome = data.states[states[potential].charCodeAt(at) - "a".charCodeAt(0)];
    return { ...label, groups: { element: label.element, ...inGroups[at] }, model, outcome, error: model - label.reference };
  });
}

const pointsOf = (view, potential) =>
  itemsOf(view, potential).filter((row) => row.outcome === "scored" && (view.subsets?.includes(row.subset) ?? true));

/** A potential's errors by `grouping`, the worst first, as rows of name, n, error and bias: over all elements, or in one. */
function groupsOf(view, grouping, potential, element = ALL) {
  if (view.breakdowns) return records(view.breakdowns[grouping].rows).filter((row) => row.potential === potential && row.element === element);
  const points = pointsOf(view, potential).filter((point) => point.groups[grouping] && [ALL, point.element].includes(element));
  const power = quantity(view.quantity).score === "RMSE" ? 2 : 1;
  return [...grouped(points, (point) => point.groups[grouping])].map(([name, members]) => ({
    name,
    n: members.length,
    error: mean(members.map((point) => Math.abs(point.error) ** power)) ** (1 / power),
    bias: mean(members.map((point) => point.error)),
  })).sort((x, y) => y.error - x.error);
}
