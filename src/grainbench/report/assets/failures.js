// What was not scored: the potentials' own failures first, then the method's exclusions.

import { navigate } from "grainbench/address";
import { byId, count, distinct, fill, fold, grouped, html, lastIf, link, listed, note, whole } from "grainbench/common";
import { UNSUPPORTED, causesIn, data, isFailure, labelOf, problemsIn, problemsOf } from "grainbench/selection";
import { numberColumn, proseColumn, table, textColumn } from "grainbench/table";

/** A potential's failures and then its exclusions, for a dialog. `concerns` picks which to list. */
export function problemList(potential, concerns) {
  const found = problemsOf(potential).filter(concerns).sort(lastIf((problem) => !problem.failed));
  const alike = grouped(found, ({ track, cause, message }) => `${cause} in the ${track} track${message && `: ${message}`}`);
  return [...alike].map(([text, members]) => {
    const which = distinct(members.map((one) => (one.boundary == null ? one.name : one.protocol)).filter(Boolean));
    return html("p", { class: `problem ${members[0].failed ? "warning" : "note"}` }, labelOf(potential), which.length > 0 && [", ", listed(which, 8)], `: ${text}`);
  });
}

export function showFailures() {
  const unsupported = data.failures.filter((row) => row.cause === UNSUPPORTED), rest = data.failures.filter((row) => row.cause !== UNSUPPORTED);
  const [failures, exclusions] = [true, false].map((failed) => rest.filter((row) => isFailure(row) === failed));
  const columns = (heading) => [textColumn("potential", "potential"), textColumn("track", "track"), textColumn("cause", heading),
    numberColumn("n", "items", whole), proseColumn(undefined, "which, and why", examplesOf)];
  const lacking = [...grouped(unsupported, (row) => row.potential)].map(([name, rows]) => `${name} (${count(rows.reduce((sum, row) => sum + row.n, 0), "item")})`);
  fill(
    byId("not-scored"),
    html("h2", {}, "Failures and exclusions"),
    failures.length ? table("failures", columns("failure"), failures) : html("p", {}, "Nothing failed."),
    failures.length > 0 && note([...grouped(failures, (row) => row.cause)].map(([cause, [{ track }]]) => [html("b", {}, cause), `: ${causesIn(track)[cause]}. `]),
      "Each start of a relaxation is an item."),
    exclusions.length > 0 && [html("h3", {}, "Left out by the method"), table("exclusions", columns("exclusion"), exclusions)],
    lacking.length > 0 && html("p", { id: "unsupported", class: "note" }, "Not attempted, for lack of an element: ", listed(lacking, 6), "."),
  );
}

function examplesOf(/** @type {Failures} */ row) {
  const failure = data.potentials.findIndex((potential) => potential.label === row.potential), more = row.n - row.examples.length;
  function example({ item, protocol, message, boundary, element }) {
    const where = boundary != null ? { boundary } : element != null && { element };
    return html("p", {}, where ? link(item, () => navigate({ ...where, failure })) : item, protocol && ` ${protocol}`, message && `: ${message}`);
  }
  const [item, , message] = row.examples[0];
  return fold(message || item, () => [problemsIn(row).map(example), more > 0 && note(`errors.parquet lists ${count(more, "more", "more")}.`)]);
}
