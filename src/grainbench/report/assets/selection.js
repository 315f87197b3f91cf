// The campaign's data, and the part of it that the toggles choose.

const QUANTITIES = {
  gamma: { toggle: "γ", name: "boundary energy", unit: "J/m²", score: "MAE", dft: "dft_gb_energy" },
  excess_volume: { toggle: "excess volume", name: "excess volume", unit: "Å", score: "MAE", dft: "dft_excess_volume" },
  wsep: { toggle: "W_sep", name: "work of separation", unit: "J/m²", score: "RMSE" },
};
const VIEW_KEYS = ["quantity", "protocol", "family", "basis", "partition"];

let data;
// `a` and `b` are the two potentials in focus, by number. `picked` keeps the reader's own choice.
const state = { partition: ALL, picked: {} };

const quantity = () => QUANTITIES[state.quantity];
const labelOf = (potential) => data.potentials[potential].label;
const inFocus = () => [state.a, state.b].filter((potential) => potential != null);
const currentView = () => data.views.find((view) => VIEW_KEYS.every((key) => !(key in view) || view[key] === state[key]));
const choicesFor = (key) => distinct(data.views.filter((view) => key in view).map((view) => view[key]));

function scoresOf(view) {
  return records(view.scores)
    .map((scores, potential) => ({ ...scores, ...data.potentials[potential], potential }))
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

/** The campaign's own come before shipped ones, and wide coverage before a low error on a few boundaries. */
function chooseFocus(view) {
  const rows = scoresOf(view);
  function best(candidates) {
    const own = candidates.filter((row) => !row.shipped), pool = own.length ? own : candidates;
    const wide = pool.filter((row) => (row.n ?? 0) >= 0.8 * largest(pool.map((other) => other.n ?? 0)));
    return wide.toSorted((x, y) => (x.error ?? 1e99) - (y.error ?? 1e99))[0]?.potential;
  }
  const picked = (side) => rows.find((row) => row.potential === state.picked[side])?.potential;
  state.a = picked("a") ?? best(rows.filter((row) => row.potential !== state.picked.b)) ?? best(rows);
  const rivals = rows.filter((row) => comparison(view, state.a, row.potential));
  const isTwin = (row) => row.shipped && row.fingerprint === data.potentials[state.a].fingerprint;
  state.b = picked("b") !== state.a && picked("b") != null ? picked("b") : best(rivals.filter((row) => !isTwin(row)));
}

const typeOf = (boundary) => `${boundary.family} Σ${boundary.sigma} (${boundary.gb_plane}) ${boundary.type}`;
const nameOf = (boundary) => `${boundary.element} ${typeOf(boundary)}`;

/** The scored boundaries of one potential, in every family. */
function boundaryPoints(potential, measured, protocol = state.protocol) {
  const { values, counted } = data.results[protocol][measured];
  const bit = 1 << data.bases.indexOf(state.basis);
  return data.boundaries.flatMap((boundary, index) => {
    if (!(counted[potential][index] & bit)) return [];
    const [model, dft] = [values[potential][index], boundary[QUANTITIES[measured].dft]];
    const detail = `${boundary.rotation_angle.toFixed(2)}° about [${boundary.rotation_axis}], ${boundary.gb_id}`;
    const { element, family } = boundary;
    return { boundary: index, element, family, name: nameOf(boundary), detail, model, dft, error: model - dft };
  });
}

function pairPoints(potential) {
  return records(data.pairs.labels).flatMap((pair, index) => {
    const model = data.pairs.values[potential][index], dft = pair.dft_wsep_jm2;
    if (model == null || dft == null || ![ALL, pair.partition].includes(state.partition)) return [];
    const name = pair.boundary == null ? `${pair.host} ${pair.gb} ${pair.solute}`.trim() : nameOf(data.boundaries[pair.boundary]);
    return { boundary: pair.boundary, element: pair.host, name, detail: `${pair.job_name}, ${pair.partition}`, model, dft, error: model - dft };
  });
}

function pointsOf(potential) {
  if (state.quantity === "wsep") return pairPoints(potential);
  return boundaryPoints(potential, state.quantity).filter((point) => data.families[state.family].includes(point.family));
}

/** The γ MAE under each protocol that a potential has, on the boundaries that count under them all. */
function errorsByProtocol(potential) {
  const inFamily = (point) => data.families[state.family].includes(point.family);
  const scored = data.protocols
    .map((protocol) => [protocol, boundaryPoints(potential, "gamma", protocol).filter(inFamily)])
    .filter(([, points]) => points.length);
  const byBoundary = grouped(scored.flatMap(([, points]) => points), (point) => point.boundary);
  const shared = [...byBoundary.values()].filter((points) => points.length === scored.length);
  const errors = scored.map(([protocol], k) => [protocol, mean(shared.map((points) => Math.abs(points[k].error)))]);
  return { n: shared.length, ...Object.fromEntries(errors) };
}

/** A potential's W_sep errors by bucket, host, solute or host_solute, the worst first. */
function wsepGroups(breakdown, potential) {
  const everyBucket = breakdown === "bucket" && state.partition === ALL;
  return records(data.breakdowns[breakdown].rows)
    .filter((row) => row.potential === potential && (everyBucket || row.partition === state.partition))
    .sort((x, y) => y.error - x.error);
}

const diagnosisRows = () =>
  records(data.diagnosis)
    .filter((row) => row.protocol === state.protocol && row.basis === state.basis)
    .map((row) => ({ ...row, label: labelOf(row.potential), chosen: inFocus().includes(row.potential) }));
