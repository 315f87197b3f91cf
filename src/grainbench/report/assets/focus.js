// Chooses A and B, the two potentials in focus. A potential with nothing to show is replaced by another.

import { navigate } from "grainbench/address";
import { SIDES } from "grainbench/charts";
import { distinct, warning } from "grainbench/common";
import { UNSUPPORTED, areDuplicates, comparison, data, everyScoreOf, inFocus, itemsOf, labelOf, labelsOf, togglesChangedBy, quantity, state, viewOf }
  from "grainbench/selection";

/** The campaign's own potentials, then the shipped ones, each in the leaderboard's order. */
const byPreference = (/** @type {View} */ view) => everyScoreOf(view).toSorted((x, y) => Number(x.shipped) - Number(y.shipped) || x.place - y.place).map((row) => row.potential);
export const covers = (/** @type {Standing} */ { shipped, n, n_attempted, n_pending }) => (shipped ? n : n_attempted + n_pending) > 0;

/** Sets A and B to the `wanted` potentials if they are among the `able`, and otherwise to the first able ones. Returns the potentials replaced. */
function setFocus(wanted, able, isRival = (_rival) => true) {
  const [a, b] = wanted.map((potential) => able.find((other) => other === potential));
  const first = a ?? able.find((other) => other !== b) ?? b;
  state.a = first ?? wanted[0] ?? 0;
  const rivals = able.filter((other) => other !== first && isRival(other));
  state.b = b != null && b !== first ? b : rivals.find((other) => !areDuplicates(first, other)) ?? rivals[0];
  return distinct(wanted).filter((potential) => potential != null && !inFocus().includes(potential));
}

export function focusOnView(/** @type {View} */ view) {
  const able = byPreference(view).filter((potential) => covers(everyScoreOf(view)[potential]));
  return setFocus([state.picked.a, state.picked.b], able, (rival) => !everyScoreOf(view)[state.a].n || comparison(view, state.a, rival) != null);
}

/** Sets the focus for a dialog on the items that `concerns` picks. Returns a warning that names any potential left out. */
export function focusOnItems(concerns, subject) {
  const parts = Object.values(data.quantities).map((one) => ({ view: viewOf(one.key), labels: labelsOf(one).filter(concerns) }));
  const outcomes = (potential) => parts.flatMap(({ view, labels }) => itemsOf(view, potential, labels).map((row) => row.outcome));
  const lacks = (potential) => outcomes(potential).every((outcome) => outcome === UNSUPPORTED);
  const hasResult = (potential) => outcomes(potential).some((outcome) => ![UNSUPPORTED, "pending"].includes(outcome));
  const able = byPreference(viewOf()).filter((potential) => potential === state.failure || hasResult(potential));
  const wanted = distinct([state.failure, ...inFocus()].filter((potential) => potential != null)).slice(0, 2);
  const left = setFocus(wanted, able), reason = (potential) => `${labelOf(potential)} ${lacks(potential) ? "does not cover" : "has no result yet for"} ${subject}. `;
  if (!able.length) return warning(wanted.map(reason), "No other potential here has a result for it.");
  return left.length > 0 && warning(left.map(reason), focusInWords());
}

export const focusInWords = () => inFocus().map((potential, side) => `${SIDES[side].letter} is ${labelOf(potential)}`).join(", and ") + ".";
export const aboutFocus = () => inFocus().map((potential, side) => `${SIDES[side].letter}: ${labelOf(potential)}`).join(", ");

/** The potentials to keep in focus in the next view. One that was replaced here returns if it covers that view. */
const heldFocus = () => ({ a: state.picked.a ?? state.a, b: state.picked.b ?? state.b });

export function pick(side, potential) {
  const other = side === "a" ? "b" : "a";
  navigate({ picked: { [side]: potential, [other]: state[other] === potential ? state[side] : state[other] } });
}

/** Goes to a view. `asked` is the toggle that the reader pressed. */
export function showView(/** @type {View} */ view, asked, picked = heldFocus()) {
  const { track } = quantity(view.quantity), moved = togglesChangedBy(view).filter(({ name }) => name !== asked);
  navigate({ quantity: view.quantity, keys: { ...state.keys, [track]: { ...state.keys[track], ...view.keys } }, picked, moved });
}
