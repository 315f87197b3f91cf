// One element, and one boundary.

const CELLS = {
  zero: "Relaxed from zero shift",
  shifted: "Relaxed from the scan's pick",
  dft_start: "Relaxed from DFT's structure",
  uncleaved: "Uncleaved, for W_sep",
  cleaved: "Cleaved",
};

function openDialog(id, title, ...children) {
  const dialog = document.getElementById(id);
  fill(dialog, html("form", { method: "dialog" }, html("h2", {}, title), html("button", { class: "small" }, "Close")), children);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

function openElement(symbol) {
  const measured = state.quantity === "wsep" ? "gamma" : state.quantity, isHost = (row) => row.host === symbol;
  const own = (points) => points.filter((point) => point.element === symbol);
  const series = data.protocols.length ? inFocus().map((potential) => own(boundaryPoints(potential, measured))) : [];
  const boundaries = data.boundaries.flatMap((boundary, index) => {
    const [a, b] = series.map((points) => points.find((point) => point.boundary === index)?.model);
    return boundary.element === symbol ? { boundary: index, name: typeOf(boundary), dft: boundary[QUANTITIES[measured].dft], a, b } : [];
  });
  const crystals = diagnosisRows().filter((row) => row.element === symbol).sort((x, y) => x.mae_jm2 - y.mae_jm2);
  const lattice = [numberColumn("a0", "a₀, Å"), numberColumn("dft_a0", "DFT's"), numberColumn("a0_error_percent", "error, %", (error) => signed(error, 2))];
  const values = [boundaryColumn(), numberColumn("dft", "DFT"), numberColumn("a", "A"), state.b != null && numberColumn("b", "B")];
  openDialog("element", symbol,
    data.magnetic.includes(symbol) && html("p", { class: "warning" }, `${symbol} is magnetic. DFT's values depend on its spins, which most potentials lack.`),
    crystals.length > 0 && [
      html("h3", {}, `γ in J/m²: ${state.protocol}, ${state.basis} basis`),
      table("element-diagnosis", [textColumn("label", "potential"), textColumn("prototype", "crystal"), DIAGNOSIS_COLUMNS, lattice], crystals),
    ],
    sideBySide(
      parityFigure("element-parity", measured, series),
      boundaries.length > 0 && html("div", {},
        html("h3", {}, `Scored ${QUANTITIES[measured].name} (${QUANTITIES[measured].unit})`), table("element-boundaries", values, boundaries)),
      parityFigure("element-wsep", "wsep", inFocus().map((potential) => own(pairPoints(potential)))),
      wsepFigure("element-buckets", "W_sep by bucket", "bucket", bucketName, isHost),
      wsepFigure("element-solutes", "W_sep by solute", "host_solute", (row) => row.solute, isHost),
    ),
  );
}

function openBoundary(index) {
  const boundary = data.boundaries[index];
  const references = [["γ", "dft_gb_energy", "J/m²"], ["excess volume", "dft_excess_volume", "Å"], ["W_sep", "dft_wsep_jm2", "J/m²"]]
    .filter(([, key]) => boundary[key] != null)
    .map(([name, key, unit]) => `${name} ${fixed(boundary[key])} ${unit}`);
  openDialog("boundary", nameOf(boundary),
    html("p", {}, `${boundary.gb_id}: ${boundary.rotation_angle.toFixed(2)}° about [${boundary.rotation_axis}]. DFT: ${references.join(", ") || "no value"}. `,
      boundary.ev_quality === "unreliable_residual_strain" && "DFT's cell is strained, so its excess volume is not scored."),
    sideBySide(inFocus().map((potential, side) => boundaryPanel(index, potential, SIDES[side].letter))),
  );
}

function boundaryPanel(index, potential, letter) {
  const rows = Object.entries(data.results).map(([protocol, { gamma, excess_volume, errors }]) => ({
    protocol,
    gamma: gamma.values[potential][index],
    volume: excess_volume.values[potential][index],
    outcome: { none: "done", "": "no result" }[errors[potential][index]] ?? errors[potential][index],
  }));
  const columns = [textColumn("protocol", "protocol"), numberColumn("gamma", "γ"), numberColumn("volume", "excess volume"), textColumn("outcome", "outcome")];
  const wsep = data.pairs.values[potential][data.pairs.labels.boundary.indexOf(index)];
  const pictures = data.pictures[potential][index], computed = wsep != null || rows.some((row) => row.gamma != null);
  return html("div", {},
    html("h3", {}, `${letter}: ${labelOf(potential)}`),
    rows.length > 0 && table(`values-${letter}`, columns, rows),
    wsep != null && html("p", {}, `W_sep ${fixed(wsep)} J/m²`),
    !pictures && computed && note("This page had room only for the pictures of this potential's worst boundaries. grainbench export writes any cell of your own runs."),
    pictures?.scan && surfaceFigure(`surface-${letter}`, pictures.scan),
    Object.entries(CELLS).map(([kind, title]) => pictures?.[kind] && cellFigure(`${kind}-${letter}`, title, pictures[kind])),
  );
}

function surfaceFigure(id, { surface, shift }) {
  const grid = Math.round(Math.sqrt(surface.length)), steps = Array.from({ length: grid }, (_, at) => at / grid);
  const traces = [
    { type: "heatmap", x: steps, y: steps, z: steps.map((_, j) => steps.map((_, i) => surface[i * grid + j])), colorscale: "Cividis",
      colorbar: { title: { text: "J/m²" }, thickness: 14 }, hoverongaps: false, hovertemplate: "(%{x}, %{y}): %{z} J/m²<extra></extra>" },
    { name: "the pick", mode: "markers", x: [shift[0]], y: [shift[1]], hoverinfo: "skip",
      marker: { symbol: "x", size: 11, color: "#fff", line: { color: INK, width: 1 } } },
  ];
  const axis = (vector) => ({ title: { text: `shift along ${vector}` }, range: [-0.5 / grid, 1 - 0.5 / grid], constrain: "domain", showgrid: false, zeroline: false });
  const layout = { height: 320, xaxis: axis("the first vector"), yaxis: { ...axis("the second"), scaleanchor: "x" } };
  const gaps = surface.includes(null) && note("At a blank point the merge has no answer.");
  return [plottedFigure(id, "γ-surface, before relaxing", traces, layout), gaps];
}

/** Seen along the shortest in-plane vector, with the boundary's normal to the right. */
function cellFigure(id, title, { normal, across, period, grain, error }) {
  const width = 560, start = smallest(normal), scale = Math.min(14, (width - 20) / (largest(normal) - start || 1));
  const repeats = Math.ceil(9 / period), height = repeats * period * scale + 16, radius = Math.max(1.5, 0.42 * scale);
  const fills = [{ fill: INK }, { fill: SIDES[0].colour }, { fill: "#fff", stroke: SIDES[1].colour, "stroke-width": 1.5 }];
  const atoms = normal.flatMap((z, atom) => Array.from({ length: repeats }, (_, repeat) => {
    const [x, y, kind] = [10 + (z - start) * scale, 8 + (across[atom] + repeat * period) * scale, grain?.[atom] ?? 1];
    if (kind === 0) return svg("rect", { x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius, ...fills[0] });
    return svg("circle", { cx: x, cy: y, r: radius, ...fills[kind] });
  }));
  const key = `5 Å    ${count(normal.length, "atom")}` + (grain ? "    ● ○ the two grains" : "") + (grain?.includes(0) ? "    ■ merged" : "");
  const drawing = canvas(width, height + 20, atoms,
    svg("rect", { x: 10, y: height + 8, width: 5 * scale, height: 2 }),
    svg("text", { x: 16 + 5 * scale, y: height + 14, style: "white-space: pre" }, key));
  return drawnFigure(id, error === "none" ? title : `${title}: ${error}, at its last step`, drawing);
}
