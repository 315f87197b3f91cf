// Elements, numbers and tables. Text only ever becomes a text node.

const ALL = "__all__";

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const note = (...children) => html("p", { class: "note" }, children);
const link = (text, click) => html("button", { class: "link", type: "button", click }, text);
const sideBySide = (...children) => html("div", { class: "pair" }, children);

function fill(node, ...children) {
  node.querySelectorAll(".js-plotly-plot").forEach((plot) => Plotly.purge(plot));
  node.replaceChildren(...present(children));
}

function fixed(value, digits = 3) {
  if (value == null) return "–";
  const text = Math.abs(value) < 1e6 ? Math.abs(value).toFixed(digits) : Math.abs(value).toExponential(1);
  return (value < 0 && Number(text) ? "−" : "") + text;
}

const signed = (value, digits = 3) => (value > 0 ? "+" : "") + fixed(value, digits);
const span = (low, high) => (low == null ? "–" : `${fixed(low)} to ${fixed(high)}`);
const count = (n, one, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
const mean = (values) => (values.length ? values.reduce((sum, value) => sum + value, 0) / values.length : null);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
const smallest = (values) => values.reduce((least, value) => Math.min(least, value), Infinity);
const distinct = (values) => [...new Set(values)];

/** From a list per column to an object per row. */
function records(columns) {
  const names = Object.keys(columns);
  return (columns[names[0]] ?? []).map((_, row) => Object.fromEntries(names.map((name) => [name, columns[name][row]])));
}

function grouped(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) (groups.get(keyOf(row)) ?? groups.set(keyOf(row), []).get(keyOf(row))).push(row);
  return groups;
}

// A column sorts by its row's `key`, and `show` makes its cell.
const textColumn = (key, label, show = (row) => row[key]) => ({ key, label, show });
const numberColumn = (key, label, format = fixed) => ({ key, label, numeric: true, show: (row) => format(row[key], undefined, row) });
const whole = (value) => fixed(value, 0);

const sortings = new Map();

function sortedRows(id, rows) {
  if (!sortings.has(id)) return rows;
  const { key, sign } = sortings.get(id);
  const order = (x, y) => (typeof x === "string" ? x.localeCompare(y, "en", { numeric: true }) : x - y);
  return rows.toSorted(({ [key]: x }, { [key]: y }) => (x == null || y == null ? (x == null) - (y == null) : sign * order(x, y)));
}

function table(id, columns, rows) {
  const shown = present(columns), box = html("div", { class: "scroll", id });
  const cell = ({ key, numeric }) => ({ class: numeric && "number", "data-column": key });

  function heading(column) {
    const sign = column.key && sortings.get(id)?.key === column.key ? sortings.get(id).sign : 0;
    function click() {
      sortings.set(id, { key: column.key, sign: -sign || 1 });
      draw();
      box.querySelector("th[aria-sort] button").focus();
    }
    const order = ["descending", null, "ascending"][sign + 1];
    return html("th", { ...cell(column), "aria-sort": order }, column.key ? html("button", { click }, column.label) : column.label);
  }

  function draw() {
    const body = sortedRows(id, rows).map((row) =>
      html("tr", { class: row.chosen && "chosen" }, shown.map((column) => html("td", cell(column), column.show(row)))));
    fill(box, html("table", {}, html("thead", {}, html("tr", {}, shown.map(heading))), html("tbody", {}, body)));
  }

  draw();
  return box;
}
