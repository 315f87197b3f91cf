// The toggles, the parts that they do not change, and the start.

const EXPLANATIONS = {
  zero: "Relaxed from the unshifted build",
  shifted: "Relaxed from the lowest point of the γ-surface",
  hybrid: "shifted for twists, zero for tilts",
  dft_start: "Relaxed from DFT's own structure",
  best: "The lowest γ of all starts",
  paired: "Boundaries where both zero and shifted count",
  own: "Boundaries where this protocol counts",
  common: "Boundaries that count for each of this run's potentials that has the element",
};

function show() {
  const view = currentView(), focused = document.activeElement?.id;
  if (view) {
    chooseFocus(view);
    fill(document.getElementById("toggles"), VIEW_KEYS.filter((key) => key in view).map(toggle));
    showRanking(view);
    showWhere();
    showWhy();
  } else {
    fill(document.getElementById("ranking"), html("h2", {}, "This campaign has nothing to score."));
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function toggle(key) {
  const buttons = choicesFor(key).map((value, at) => {
    function click() {
      state[key] = value;
      show();
    }
    const text = key === "quantity" ? QUANTITIES[value].toggle : value === ALL ? "all" : value;
    const title = key !== "partition" && EXPLANATIONS[value];
    return html("button", { id: `${key}-${at}`, type: "button", value, title, "aria-pressed": String(state[key] === value), click }, text);
  });
  return html("fieldset", { name: key }, html("legend", {}, key), buttons);
}

function showFailures() {
  const examples = (row) => html("details", {},
    html("summary", {}, row.examples[0][2]),
    row.examples.map(([item, protocol, message]) => {
      const index = data.boundaries.findIndex((boundary) => boundary.gb_id === item.replace(/:cleaved$/, ""));
      return html("p", {}, index < 0 || !currentView() ? item : link(item, () => openBoundary(index)), ` ${protocol}: ${message}`);
    }));
  const columns = [textColumn("potential", "potential"), textColumn("track", "track"), textColumn("cause", "class or exclusion"),
    numberColumn("n", "items", whole), { label: "examples", show: examples }];
  fill(
    document.getElementById("not-scored"),
    html("h2", {}, "Failures and exclusions"),
    data.failures.length ? [note("errors.parquet lists every one."), table("failures", columns, data.failures)] : note("None."),
  );
}

function showSettings() {
  const listed = (values) => Object.entries(values).map(([name, value]) => `${name} ${value}`).join(", ");
  const provenance = (row) => html("details", {},
    html("summary", {}, html("code", {}, row.fingerprint)),
    [listed(row.settings), listed(row.files), row.command].map((text) => text && html("p", {}, html("code", {}, text))));
  const columns = [
    textColumn("label", "potential"),
    textColumn("theory", "trained on", (row) => row.theory ?? "not stated"),
    textColumn("citation", "citation"),
    { label: "versions", show: (row) => listed(row.versions) },
    { label: "fingerprint", show: provenance },
  ];
  const { grainbench_version, method_version, method, warnings } = data.campaign;
  fill(
    document.getElementById("about"),
    html("h2", {}, "Settings, versions and citations"),
    html("p", {}, `grainbench ${grainbench_version}, method version ${method_version}: ${listed(method)}.`),
    warnings.map((warning) => html("p", { class: "warning" }, warning)),
    table("potentials", columns, data.potentials),
  );
}

async function start() {
  const bytes = Uint8Array.from(atob(document.getElementById("data").textContent), (letter) => letter.charCodeAt(0));
  data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const families = choicesFor("family"), own = data.potentials.filter((potential) => !potential.shipped);
  // Cubic and hexagonal errors differ in scale, so the page opens on one family.
  const first = { protocol: data.headline, basis: data.bases[0], family: families.includes("cubic") ? "cubic" : "hex" };
  const hasScores = (view) => own.some((_, potential) => view.scores.n[potential] > 0);
  const openings = data.views.filter((view) => view.partition === ALL || (view.protocol === first.protocol && view.basis === first.basis && ["cubic", "hex"].includes(view.family)));
  const opening = openings.find(hasScores) ?? openings[0];
  Object.assign(state, first, { quantity: opening?.quantity }, opening?.family && { family: opening.family });
  document.getElementById("summary").textContent = present([
    count(own.length, "potential"),
    data.protocols.length > 0 && count(data.boundaries.length, "boundary", "boundaries"),
    data.pairs.total > 0 && count(data.pairs.total, "cleavage pair"),
  ]).join(" · ");
  show();
  showFailures();
  showSettings();
}

start();
