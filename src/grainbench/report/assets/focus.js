// Which two potentials are in focus. One that has nothing to show gives way to one that has.

/** The campaign's own come before shipped ones, and each in the leaderboard's order. */
const byPreference = (view) => everyScoreOf(view).toSorted((x, y) => x.shipped - y.shipped || x.place - y.place).map((row) => row.potential);
const covers = ({ shipped, n, n_attempted, n_pending }) => (shipped ? n : n_attempted + n_pending) > 0;

/** Sets A and B to those `wanted`, where they are `able`, and else to the first that are. It returns who gave way. */
function setFocus(wanted, able, isRival = () => true) {
  const [a, b] = wanted.map((potential) => able.find((other) => other === potential));
  const first = a ?? able.find((other) => other !== b) ?? b;
  state.a = first ?? wanted[0] ?? 0;
  const rivals = able.filter((other) => other !== first && isRival(other));
  state.b = b != null && b !== first ? b : rivals.find((other) => !areDuplicates(first, other)) ?? rivals[0];
  return distinct(wanted).filter((potential) => potential != null && !inFocus().includes(potential));
}

function focusOnView(view) {
  const able = byPreference(view).filter((potential) => covers(everyScoreOf(view)[potential]));
  return setFocus([state.picked.a, state.picked.b], able, (rival) => !everyScoreOf(view)[state.a].n || comparison(view, state.a, rival));
}

/** For a dialog on the items that `concerns` picks. It returns sentences on who is left out. */
function focusOnItems(concerns, subject) {
  const parts = Object.values(data.quantities).map((one) => [viewOf(one.key), labelsOf(one).filter(concerns)]);
  const outcomes = (potential) => parts.flatMap(([view, labels]) => itemsOf(view, potential, labels).map((row) => row.outcome));
  const lacks = (potential) => outcomes(potential).every((outcome) => outcome === UNSUPPORTED);
  const hasResult = (potential) => outcomes(potential).some((outcome) => ![UNSUPPORTED, "pending"].includes(outcome));
  const able = byPreference(viewOf()).filter((potential) => potential === state.failure || hasResult(potential));
  const wanted = distinct([state.failure, ...inFocus()].filter((potential) => potential != null)).slice(0, 2);
  const left = setFocus(wanted, able), reason = (potential) => `${labelOf(potential)} ${lacks(potential) ? "does not cover" : "has no result yet for"} ${subject}. `;
  if (!able.length) return warning(wanted.map(reason), "No other potential here has a result for it.");
  return left.length > 0 && warning(left.map(reason), focusInWords());
}

const focusInWords = () => inFocus().map((potential, side) => `${SIDES[side].letter} is ${labelOf(potential)}`).join(", and ") + ".";
const aboutFocus = () => inFocus().map((potential, side) => `${SIDES[side].letter}: ${labelOf(potential)}`).join(", ");

/** Those in focus, held there for the next view. One that gave way here comes back where it can. */
const heldFocus = () => ({ a: state.picked.a ?? state.a, b: state.picked.b ?? state.b });

function pick(side, potential) {
  const other = side === "a" ? "b" : "a";
  go({ picked: { [side]: potential, [other]: state[other] === potential ? state[side] : state[other] } });
}
