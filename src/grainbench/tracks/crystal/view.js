// The crystal track's parts of the report: why each potential errs, in words, and the numbers behind them.

import { count, data, distinct, fixed, grouped, html, inFocus, labelOf, note, numberColumn, openElement, records, sideBySide, signed, state,
  table, textColumn, viewOf, viewOfElement } from "grainbench";

const OPEN_AT_FIRST = 3;
/**
 * @typedef {{ potential: number, element: string, prototype: string }} OfCrystal
 * @typedef {OfCrystal & { rule: string, sentence: string, quantities: string, mae: number, views: number[] }} Sentence
 * @typedef {OfCrystal & { quantity: string, unit: string, value: Figure, reference: Figure, reason: string }} Property
 * @type {() => { rules: Keys, views: Keys[], sentences: Columns<Sentence>, crystals: Columns<Property> }}
 */
const page = () => data.tracks.crystal.page;
const ofFocus = (symbol) => (/** @type {OfCrystal} */ row) => inFocus().includes(row.potential) && (!symbol || row.element === symbol);
const crystalOf = (row) => `${row.prototype} ${row.element}`;
let cited = [];

/** The sentences on the potentials in focus, under the source, protocol and basis of a view of γ. */
function sentencesUnder(/** @type {View} */ view, symbol = "") {
  const fits = page().views.map((one) => Object.entries(one).every(([key, value]) => value === (view?.keys[key] ?? value)));
  return records(page().sentences).filter(ofFocus(symbol)).filter((row) => row.views.some((at) => fits[at]));
}

const viewInWords = (/** @type {View} */ view) => view && note("γ here is that of ",
  Object.entries(view.keys).filter(([key]) => key !== "family").map(([key, value]) => `${key} ${value}`).join(", "), ".");

function openNumbers(/** @type {Sentence} */ row) {
  cited = row.quantities.split(" ").map((measure) => `${crystalOf(row)} ${measure}`);
  openElement(row.element);
  cited = [];
  const numbers = row.quantities ? "#element-crystal" : "#element-diagnosis";
  document.querySelector(numbers)?.scrollIntoView({ block: "center" });
}

const sentence = (/** @type {Sentence} */ row) => html("li", { "data-rule": row.rule }, row.sentence, " ",
  html("button", { class: "link", type: "button", title: page().rules[row.rule], click: () => openNumbers(row) }, "numbers"));

/** A potential's crystals, from the largest error of γ down. */
function casesOf(potential, /** @type {Sentence[]} */ rows) {
  const own = rows.filter((row) => row.potential === potential).toSorted((x, y) => y.mae - x.mae);
  const cases = [...grouped(own, crystalOf)].map(([crystal, found]) =>
    html("div", { "data-crystal": crystal }, html("b", {}, crystal), html("ul", {}, found.map(sentence))));
  const rest = cases.slice(OPEN_AT_FIRST);
  return html("div", {},
    html("h3", {}, labelOf(potential)),
    cases.length ? cases.slice(0, OPEN_AT_FIRST) : note("It has no scored boundary to explain."),
    rest.length > 0 && html("details", {}, html("summary", {}, count(rest.length, "more crystal")), rest));
}

export function inWords() {
  const view = viewOf("gamma"), rows = sentencesUnder(view), rules = Object.entries(page().rules);
  return html("div", { id: "in-words" },
    viewInWords(view),
    sideBySide(inFocus().map((potential) => casesOf(potential, rows))),
    html("details", {}, html("summary", {}, "The rules behind these sentences"),
      rules.map(([name, rule]) => note(html("b", {}, `${name}: `), rule))));
}

export function element(symbol) {
  const view = viewOfElement("gamma", symbol), sentences = sentencesUnder(view, symbol), measured = records(page().crystals).filter(ofFocus(symbol));
  const rows = [...grouped(measured, (row) => `${crystalOf(row)} ${row.quantity}`)].map(([name, found]) => {
    const [a, b] = inFocus().map((potential) => found.find((row) => row.potential === potential));
    const reason = distinct([a?.reason, b?.reason].filter(Boolean)).join("; ");
    const error = (row) => (row?.value == null || row.reference == null ? null : row.value - row.reference);
    return { ...found[0], a: a?.value, b: b?.value, error: error(a), reason, chosen: cited.includes(name) };
  });
  const inUnit = (format) => (value, _, row) => format(value, { GPa: 1, "eV/atom": 4 }[row.unit] ?? 3), figure = inUnit(fixed);
  const columns = [textColumn("prototype", "crystal"), textColumn("quantity", "quantity"), textColumn("unit", "unit"),
    numberColumn("reference", "DFT", figure), numberColumn("a", "A", figure), state.b != null && numberColumn("b", "B", figure),
    numberColumn("error", "A's error", inUnit(signed)), textColumn("reason", "note")];
  return rows.length > 0 && [
    viewInWords(view),
    sideBySide(inFocus().map((potential) => casesOf(potential, sentences))),
    html("h3", {}, "The crystal"),
    table("element-crystal", columns, rows),
  ];
}

export const settings = { crystal_references: ["", "the quantities whose DFT value is from your own table"] };
export const failures = {
  unstable_crystal: "the crystal is unstable, so this property has no value",
  no_equation_of_state: "the crystal's energy has no smooth minimum in its volume",
  crystal_rearranged: "the crystal rearranges around a vacancy",
};
