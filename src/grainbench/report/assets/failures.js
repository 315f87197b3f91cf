// What was not scored: the potentials' own failures first, then the method's exclusions.

const UNSUPPORTED = "unsupported_element";
const CAUSES = {
  diverged: "the model's fault, such as a value that is not finite",
  step_cap: "not converged within max_steps",
  env_flake: "the machine's fault or the set-up's, so the next run tries again",
  outside_window: "converged, to a value outside gamma_window",
  outlier: "converged, to an energy beyond energy_limit_ev",
};

const causesIn = (track) => ({ ...CAUSES, ...scriptOf(track).failures });
const isFailure = (row) => Object.hasOwn(causesIn(row.track), row.cause);

const problemsIn = cached((row) => row.examples.map(([item, protocol, message, name, boundary, element]) =>
  ({ track: row.track, cause: row.cause, failed: isFailure(row), item, protocol, message, name, boundary, element })));

const problemsOf = (potential) => data.failures.filter((row) => row.potential === labelOf(potential) && row.cause !== UNSUPPORTED).flatMap(problemsIn);

/** For a dialog: those of a potential's problems that `concerns` picks, the failures first. */
function problemList(potential, concerns) {
  const found = problemsOf(potential).filter(concerns).sort((x, y) => y.failed - x.failed);
  const alike = grouped(found, ({ track, cause, message }) => `${cause} in the ${track} track${message && `: ${message}`}`);
  return [...alike].map(([text, members]) => {
    const which = distinct(members.map((one) => (one.boundary == null ? one.name : one.protocol)).filter(Boolean));
    return html("p", { class: `problem ${members[0].failed ? "warning" : "note"}` }, labelOf(potential), which.length > 0 && [", ", listed(which, 8)], `: ${text}`);
  });
}

function showFailures() {
  const unsupported = data.failures.filter((row) => row.cause === UNSUPPORTED), rest = data.failures.filter((row) => row.cause !== UNSUPPORTED);
  const [failures, exclusions] = [true, false].map((failed) => rest.filter((row) => isFailure(row) === failed));
  const columns = (heading) => [textColumn("potential", "potential"), textColumn("track", "track"), textColumn("cause", heading),
    numberColumn("n", "items", whole), proseColumn(undefined, "which, and why", examplesOf)];
  const lacking = [...grouped(unsupported, (row) => row.potential)].map(([name, rows]) => `${name} (${count(rows.reduce((sum, row) => sum + row.n, 0), "item")})`);
  fill(
    document.getElementById("not-scored"),
    html("h2", {}, "Failures and exclusions"),
    failures.length ? table("failures", columns("failure"), failures) : html("p", {}, "Nothing failed."),
    failures.length > 0 && note([...grouped(failures, (row) => row.cause)].map(([cause, [{ track }]]) => [html("b", {}, cause), `: ${causesIn(track)[cause]}. `]),
      "Each start of a relaxation is an item."),
    exclusions.length > 0 && [html("h3", {}, "Left out by the method"), table("exclusions", columns("exclusion"), exclusions)],
    lacking.length > 0 && html("p", { id: "unsupported", class: "note" }, "Not attempted, for lack of an element: ", listed(lacking, 6), "."),
  );
}

function examplesOf(row) {
  const failure = data.potentials.findIndex((potential) => potential.label === row.potential), more = row.n - row.examples.length;
  function example({ item, protocol, message, boundary, element }) {
    const where = boundary != null ? { boundary } : element != null && { element };
    return html("p", {}, where ? link(item, () => go({ ...where, failure })) : item, protocol && ` ${protocol}`, message && `: ${message}`);
  }
  const [item, , message] = row.examples[0];
  return fold(message || item, () => [problemsIn(row).map(example), more > 0 && note(`errors.parquet lists ${count(more, "more", "more")}.`)]);
}
