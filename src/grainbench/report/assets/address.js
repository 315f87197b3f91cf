// Keeps the page's state in its address, so that a view can be reloaded, shared, and left with Back.
// The address uses the names of potentials and boundaries, since their numbers change with the campaign.

import { byId, html } from "grainbench/common";
import { choicesFor, data, quantitiesOf, state, studiedElements } from "grainbench/selection";

const SECTIONS = [...document.querySelectorAll("body > section, main > section")].map((section) => section.id);

/** @returns {State} */
function openingState() {
  const openings = Object.values(data.tracks).map((track) => track.opening);
  return {
    quantity: (openings.find((opening) => opening.tried) ?? openings[0])?.quantity,
    keys: Object.fromEntries(Object.entries(data.tracks).map(([name, track]) => [name, { ...track.opening.keys }])),
    picked: {},
    sortings: new Map(),
    unfolded: [],
    at: null,
    element: null,
    boundary: null,
    failure: null,
    moved: [],
    unknown: [],
  };
}

export function addressOf(/** @type {State} */ { quantity, keys, picked, sortings, unfolded, at, element, boundary, failure }) {
  const label = (potential) => data.potentials[potential]?.label;
  const fields = [
    ["quantity", quantity],
    ...Object.entries(keys).flatMap(([track, own]) => Object.entries(own).map(([name, value]) => [`${track}.${name}`, value])),
    ["a", label(picked.a)],
    ["b", label(picked.b)],
    ...[...sortings].map(([id, { key, sign }]) => [`sort-${id}`, (sign < 0 ? "-" : "") + key]),
    ...unfolded.map((id) => ["unfolded", id]),
    ["element", element],
    ["boundary", boundary == null ? null : data.boundaries[boundary].gb_id],
    ["failure", label(failure)],
    ["at", at],
  ];
  return `#${new URLSearchParams(fields.flatMap(([name, value]) => (value == null ? [] : [[`${name}`, value]])))}`;
}

export function stateOf(address) {
  const read = openingState(), fields = address.slice(1);
  if (SECTIONS.includes(fields)) return { ...read, at: fields };
  const labels = data.potentials.map((potential) => potential.label);
  for (const [name, value] of new URLSearchParams(fields)) {
    function among(known, keep) {
      if (known.includes(value)) keep(known.indexOf(value));
      else read.unknown.push(`${name} ${value}`);
    }
    const [track, toggle] = name.split(".");
    if (name === "quantity") among(Object.keys(data.quantities), () => (read.quantity = value));
    else if (name === "a" || name === "b") among(labels, (number) => (read.picked[name] = number));
    else if (name === "failure") among(labels, (number) => (read.failure = number));
    else if (name === "element") among(studiedElements(), () => (read.element = value));
    else if (name === "boundary") among(data.boundaries.map((one) => one.gb_id), (number) => (read.boundary = number));
    else if (name === "at") among(SECTIONS, () => (read.at = value));
    else if (name === "unfolded") read.unfolded.push(value);
    else if (name.startsWith("sort-")) read.sortings.set(name.replace("sort-", ""), { key: value.replace(/^-/, ""), sign: value.startsWith("-") ? -1 : 1 });
    else among(quantitiesOf(track).flatMap(({ key }) => choicesFor(toggle, key)), () => (read.keys[track][toggle] = value));
  }
  return read;
}

/** Applies a choice of the reader's, and records it in the history. The page redraws on `statechange`. */
export function navigate(/** @type {Partial<State>} */ changes) {
  const before = addressOf(state);
  Object.assign(state, { at: null, unknown: [] }, changes);
  if (addressOf(state) !== before) history.pushState({ visited: true }, "", addressOf(state));
  dispatchEvent(new Event("statechange"));
  scrollToSection();
}

export function followAddress() {
  Object.assign(state, stateOf(location.hash));
  dispatchEvent(new Event("statechange"));
  // On Back, the browser restores the scroll position itself.
  if (!history.state?.visited) scrollToSection();
  history.replaceState({ visited: true }, "");
}

export function scrollToSection() {
  const section = state.at ? byId(state.at) : null;
  section?.scrollIntoView();
  section?.focus({ preventScroll: true });
}

export function sectionLink(at, text) {
  function click(event) {
    event.preventDefault();
    navigate({ at, element: null, boundary: null, failure: null });
  }
  return html("a", { href: addressOf({ ...state, at }), "data-at": at, click }, text);
}

export const openElement = (element) => navigate({ element, failure: null });
export const openBoundary = (boundary) => navigate({ boundary });
