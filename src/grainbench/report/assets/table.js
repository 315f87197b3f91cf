// The sortable table that every section uses. A row may be `chosen`, name its `potential` by number, and have a `tier`: a number
// that the rows which are scored on the same items share. A row with no tier uses its count `n`.

import { navigate, openBoundary } from "grainbench/address";
import { count, fill, fixed, grouped, html, lastIf, link, present, redrawIfChanged, signed, whole } from "grainbench/common";
import { data, state } from "grainbench/selection";

const ROWS_AT_FIRST = 12;

// A column sorts by its row's `key`, or by `sortBy`, and `show` makes its cell. A column that `ranks` sorts only within each tier.
export const textColumn = (key, label, show = (row) => row[key]) => ({ key, label, show });
export const proseColumn = (...column) => ({ ...textColumn(...column), prose: true });
/** @param {(value: any, digits: undefined, row: any) => string} format */
export const numberColumn = (key, label, format = fixed) =>
  ({ key, label, numeric: true, ranks: format !== whole, show: (row) => format(row[key], undefined, row) });
export const errorColumn = (key, label) => ({ ...numberColumn(key, label, signed), sortBy: (row) => row[key] && Math.abs(row[key]), hint: "Sorts by size" });

const NATURALLY = new Intl.Collator("en", { numeric: true });
const isEmpty = (value) => value == null || value === "" || Number.isNaN(value);
const tierOf = (row) => row.tier ?? -(row.n ?? 0);
const signOf = (id) => state.sortings.get(id)?.sign ?? 0;
const sortedColumn = (id, columns) => present(columns).find(({ key }) => key && key === state.sortings.get(id)?.key);

export function sortedRows(id, columns, rows) {
  const column = sortedColumn(id, columns);
  if (!column) return rows;
  const sign = signOf(id), { key, ranks, sortBy = (row) => row[key] } = column;
  return rows.toSorted((first, second) => {
    const [x, y] = [sortBy(first), sortBy(second)];
    if (isEmpty(x) || isEmpty(y)) return lastIf(isEmpty)(x, y);
    return (ranks && tierOf(first) - tierOf(second)) || sign * (typeof x === "string" ? NATURALLY.compare(x, y) : x - y);
  });
}

/** Until it is unfolded, a long table shows its first rows, the chosen ones, and a row for each of the campaign's own potentials. */
export function table(id, columns, rows) {
  const shown = present(columns), box = html("div", { class: "table", id });
  const cell = ({ key, numeric, prose }) => ({ class: numeric ? "number" : prose && "prose", "data-column": key });

  function heading(column) {
    const { key, label, hint } = column, sign = column === sortedColumn(id, shown) ? signOf(id) : 0;
    const click = () => navigate({ sortings: new Map(state.sortings).set(id, { key, sign: -sign || 1 }) });
    const order = ["descending", null, "ascending"][sign + 1];
    return html("th", { ...cell(column), scope: "col", "aria-sort": order }, key ? html("button", { title: hint, click }, label) : label);
  }

  function draw() {
    const sorted = sortedRows(id, shown, rows), ofPotential = grouped(sorted, (row) => row.potential);
    const leadsOwn = (row) => data.potentials[row.potential]?.shipped === false && ofPotential.get(row.potential)?.[0] === row;
    const folds = (row, at) => at >= ROWS_AT_FIRST && !row.chosen && !leadsOwn(row);
    const unfolded = state.unfolded.includes(id), folded = sorted.filter(folds).length;
    const apart = sortedColumn(id, shown)?.ranks ?? (!sortedColumn(id, shown) && rows[0]?.tier != null);
    let above;
    const body = sorted.map((row, at) => {
      const hidden = !unfolded && folds(row, at), parted = apart && above && tierOf(above) !== tierOf(row);
      if (!hidden) above = row;
      return html("tr", { class: present([row.chosen && "chosen", parted && "parted"]).join(" "), hidden },
        shown.map((column) => html("td", cell(column), column.show(row))));
    });
    const click = () => navigate({ unfolded: unfolded ? state.unfolded.filter((other) => other !== id) : [...state.unfolded, id] });
    const scrolled = box.firstChild?.scrollLeft;
    fill(box,
      html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, shown.map(heading))), html("tbody", {}, body))),
      folded > 0 && html("button", { id: `${id}-fold`, class: "link", click }, unfolded ? "Show fewer" : `Show ${count(folded, "more row")}`));
    if (scrolled) box.firstChild.scrollLeft = scrolled;
  }

  const refresh = () => redrawIfChanged(box, [state.sortings.get(id), state.unfolded.includes(id)], draw);
  box.addEventListener("refresh", refresh);
  refresh();
  return box;
}

export const itemLink = (/** @type {Label} */ row) => (row.boundary == null ? row.name + (row.detail && ` (${row.detail})`) : link(row.name, () => openBoundary(row.boundary)));
export const itemColumn = (heading) => textColumn("name", heading, itemLink);
