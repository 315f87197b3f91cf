// Helpers for DOM nodes, numbers and lists. Strings always become text nodes, never markup.

export const ALL = "__all__";

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

export const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);
export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
export const note = (...children) => html("p", { class: "note" }, children);
export const warning = (...children) => html("p", { class: "warning" }, children);
export const link = (text, click) => html("button", { class: "link", type: "button", click }, text);
export const sideBySide = (...children) => html("div", { class: "pair" }, children);

export function fill(node, ...children) {
  node.querySelectorAll(".js-plotly-plot").forEach((plot) => Plotly.purge(plot));
  node.replaceChildren(...present(children));
}

/** A closed <details>, whose `contents` are drawn when it is first opened. */
export function fold(summary, contents) {
  const node = html("details", {}, html("summary", {}, summary));
  node.addEventListener("toggle", () => node.append(...present([contents()])), { once: true });
  return node;
}

export function fixed(value, digits = 3) {
  if (value == null) return "–";
  const text = Math.abs(value) < 1e6 ? Math.abs(value).toFixed(digits) : Math.abs(value).toExponential(1);
  return (value < 0 && Number(text) ? "−" : "") + text;
}

const showsAsZero = (value, digits) => !Number(value.toFixed(digits));
export const whole = (value) => fixed(value, 0);
export const signed = (value, digits = 3) => (value > 0 && !showsAsZero(value, digits) ? "+" : "") + fixed(value, digits);

/** An interval as text. An end that is not zero never reads as zero. */
export function span(low, high, digits = 3) {
  const end = (value) => (value && showsAsZero(value, digits) ? value.toPrecision(2).replaceAll("-", "−") : fixed(value, digits));
  return low == null ? "–" : `${end(low)} to ${end(high)}`;
}

export const count = (n, one, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
export const largest = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
export const smallest = (values) => values.reduce((least, value) => Math.min(least, value), Infinity);
/** @type {<T>(values: Iterable<T>) => T[]} */
export const distinct = (values) => [...new Set(values)];

/** Turns a list per column into an object per row. @type {<Row>(columns: Columns<Row>) => Row[]} */
export const records = (columns) => [...rowsOf(columns)];
const rowsOf = cached((columns) => {
  const names = Object.keys(columns);
  return (columns[names[0]] ?? []).map((_, at) => {
    const row = {};
    for (const name of names) row[name] = columns[name][at];
    return row;
  });
});

/** @type {<Row, Key>(rows: Row[], keyOf: (row: Row) => Key) => Map<Key, Row[]>} */
export function grouped(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) (groups.get(keyOf(row)) ?? groups.set(keyOf(row), []).get(keyOf(row))).push(row);
  return groups;
}

/** Memoises `compute` by its argument. @type {<Key extends object, T>(compute: (key: Key) => T) => (key: Key) => T} */
export function cached(compute) {
  const known = new WeakMap();
  return (object) => known.get(object) ?? known.set(object, compute(object)).get(object);
}

/** Joins texts or nodes as "a, b and c". Past `most`, the rest are counted. */
export function listed(parts, most = Infinity) {
  const shown = parts.length > most ? [...parts.slice(0, most - 1), `${parts.length - most + 1} more`] : parts;
  return shown.flatMap((part, at) => (at ? [at < shown.length - 1 ? ", " : " and ", part] : [part]));
}

/** A comparator that puts the rows which pass `test` last. @type {<Row>(test: (row: Row) => unknown) => (x: Row, y: Row) => number} */
export const lastIf = (test) => (x, y) => Number(Boolean(test(x))) - Number(Boolean(test(y)));

/** Calls `draw` unless `node` already shows these `inputs`. */
export function redrawIfChanged(node, inputs, draw) {
  const wanted = JSON.stringify(inputs);
  if (node.shows === wanted) return;
  node.shows = wanted;
  draw();
}

export const INK = "#1b2430", BAND = "#e1e5ea";
export function canvas(width, height, ...children) {
  const attributes = { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": "sans-serif", "font-size": 12, fill: INK };
  return svg("svg", attributes, children);
}

/** The contents of an element that holds gzip in base 64. */
export function unpacked(id) {
  const holder = byId(id), text = atob(holder.textContent), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  holder.remove();
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}
