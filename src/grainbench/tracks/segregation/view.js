// The segregation track's parts of the report: parity by solute, and each prediction's sites, spectrum and coverage.

import { BAND, INK, SIDES, canvas, data, directionOfView, drawnFigure, grouped, html, inFocus, labelOf, largest, link, note, openBoundary,
  plain, plottedFigure, pointsOf, proseColumn, reaching, records, sideBySide, signed, smallest, svg, table, textColumn, textLines, viewOf }
  from "grainbench";

// The series differ in lightness and in shape, so that they can be told apart without colour vision.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#1b2430", "#e69f00"];
const SHAPES = ["circle", "diamond", "square", "triangle-up", "cross", "star"];
const PREDICTION = "These are the potential's own predictions: no DFT value stands behind them.";
const LEAST_RANGE = 0.05; // eV
/**
 * @typedef {{ potential: number, gb_id: string, solute: string, words: string, strongest: number,
 *   sites: Columns<{ multiplicity: number, e_seg_ev: number, potency_ev: Figure, collapsed: number }>,
 *   coverage: Columns<{ temperature_k: number, concentration: number, excess_per_nm2: number, dilute: number }>,
 *   cell: { normal: number[], across: number[], site_of: number[], period: number } }} Spectrum
 * @type {() => { spectra: Spectrum[], total: number }}
 */
const page = () => data.tracks.segregation.page;
const spectraOf = (potential) => page().spectra.filter((spectrum) => spectrum.potential === potential);
const styled = (solute, at) => ({ name: plain(solute), marker: { color: COLOURS[at % 6], symbol: SHAPES[at % 6], size: 9 } });
/** A series whose markers are open where `isOpen` says so. */
function withOpen(solute, at, isOpen) {
  const { name, marker } = styled(solute, at);
  return { name, marker: { ...marker, symbol: isOpen.map((open) => marker.symbol + (open ? "-open" : "")) } };
}
const axes = (x, y) => ({ height: 340, xaxis: { title: { text: x } }, yaxis: { title: { text: y } } });
function fromZero(layout, ...sides) {
  for (const side of sides) Object.assign(layout[side], reaching(0, LEAST_RANGE));
  return layout;
}
const strongest = (/** @type {Spectrum} */ spectrum) => records(spectrum.sites)[spectrum.strongest] ?? {};

function parity(potential, side) {
  const view = viewOf("e_seg"), points = pointsOf(view, potential);
  if (!points.length) return null;
  const ends = [smallest, largest].map((end) => end(points.flatMap((point) => [point.model, point.reference])));
  const traces = [...grouped(points, (point) => point.groups.solute)].map(([solute, own], at) => ({
    ...styled(solute, at), mode: "markers", x: own.map((point) => point.reference), y: own.map((point) => point.model), text: own.map((point) => plain(point.name)),
  }));
  const diagonal = { x: ends, y: ends, mode: "lines", line: { color: "#55606e", width: 1 }, showlegend: false, hoverinfo: "skip" };
  return plottedFigure(`solute-parity-${SIDES[side].letter}`, `${labelOf(potential)}: segregation energy by solute, ${view.keys.source}`,
    [diagonal, ...traces], axes("DFT (eV)", "potential (eV)"));
}

/** Each solute at each boundary, by its strongest site. */
function map(potential, side) {
  const spectra = spectraOf(potential).filter((spectrum) => strongest(spectrum).potency_ev != null);
  const traces = [...grouped(spectra, (spectrum) => spectrum.solute)].map(([solute, own], at) => ({
    ...styled(solute, at), mode: "markers", x: own.map((one) => strongest(one).e_seg_ev), y: own.map((one) => strongest(one).potency_ev),
    text: own.map((one) => plain(one.gb_id)), customdata: own.map((one) => indexOf(one.gb_id)),
  }));
  const layout = fromZero(axes("e_seg of the strongest site (eV): left segregates", "potency (eV): above 0 weakens"), "xaxis", "yaxis");
  return traces.length > 0 && plottedFigure(`solute-map-${SIDES[side].letter}`, `${labelOf(potential)}: predicted segregation against potency`, traces, layout, openBoundary);
}

const indexOf = (gb_id) => data.boundaries.findIndex((boundary) => boundary.gb_id === gb_id);

export function why() {
  const rows = inFocus().flatMap(spectraOf).map((spectrum) => ({ ...spectrum, label: labelOf(spectrum.potential) }));
  const columns = [textColumn("label", "potential"), textColumn("gb_id", "boundary", (row) => link(row.gb_id, () => openBoundary(indexOf(row.gb_id)))),
    textColumn("solute", "solute"), proseColumn("words", "prediction")];
  return [
    sideBySide(inFocus().map(parity)),
    rows.length > 0 && html("div", { id: "predictions" },
      html("h3", {}, "Which solute goes to the boundary, and does it weaken it?"),
      note(PREDICTION, " Click a boundary for its sites.", page().total > page().spectra.length && " This page has room for only some; segregation.csv has all."),
      table("solutes", columns, rows),
      sideBySide(inFocus().map(map))),
  ];
}

/** A site's colour: blue binds, red repels, and white is the same as the crystal. */
function colourOf(energy, limit) {
  const share = Math.abs(energy) / limit, full = energy < 0 ? [8, 81, 156] : [179, 48, 0];
  return `rgb(${full.map((part) => Math.round(255 + (part - 255) * share))})`;
}

function sitesFigure(id, /** @type {Spectrum} */ { gb_id, solute, sites, cell }) {
  // The figures of potentials A and B stand side by side, so they share one colour scale.
  const alike = inFocus().flatMap(spectraOf).filter((other) => other.gb_id === gb_id && other.solute === solute);
  const limit = largest(alike.flatMap((other) => other.sites.e_seg_ev.map(Math.abs)).concat(LEAST_RANGE)), scale = 22, left = smallest(cell.normal);
  const repeats = Math.ceil(9 / cell.period), height = repeats * cell.period * scale + 24;
  const atoms = cell.normal.flatMap((z, atom) => Array.from({ length: repeats }, (_, repeat) => {
    const site = cell.site_of[atom], energy = sites.e_seg_ev[site];
    return svg("circle", { cx: 14 + (z - left) * scale, cy: 12 + (cell.across[atom] + repeat * cell.period) * scale, r: site < 0 ? 4 : 9,
      fill: site < 0 ? BAND : colourOf(energy, limit), stroke: site < 0 ? "none" : INK, ...(sites.collapsed[site] ? { "stroke-dasharray": "4 3", "stroke-width": 3 } : {}) },
      site >= 0 && svg("title", {}, `site ${site + 1}: ${signed(energy)} eV`));
  }));
  const key = [-1, -0.5, 0, 0.5, 1].map((share, at) => svg("g", { transform: `translate(${14 + 72 * at} ${height + 14})` },
    svg("circle", { r: 7, fill: colourOf(share * limit, limit), stroke: INK }), svg("text", { x: 11, y: 4 }, signed(share * limit, 2))));
  const width = Math.max(560, (largest(cell.normal) - left) * scale + 28);
  return drawnFigure(id, `${solute}: predicted e_seg (eV) at each site; dashed ones collapse`,
    canvas(width, height + 66, atoms, key, textLines(directionOfView(indexOf(gb_id), cell.period), 7, height + 42)));
}

export function boundary(index, potential, letter) {
  const spectra = spectraOf(potential).filter((spectrum) => spectrum.gb_id === data.boundaries[index].gb_id);
  if (!spectra.length) return [];
  const stems = spectra.map(({ solute, sites }, at) => ({
    ...withOpen(solute, at, sites.collapsed), mode: "markers", x: sites.e_seg_ev, y: sites.multiplicity,
    error_y: { type: "data", symmetric: false, array: sites.multiplicity.map(() => 0), arrayminus: sites.multiplicity, width: 0, thickness: 1, color: COLOURS[at % 6] },
  }));
  const curves = spectra.map(({ solute, coverage }, at) => ({
    ...withOpen(solute, at, coverage.dilute.map((dilute) => !dilute)), mode: "lines+markers", x: coverage.temperature_k, y: coverage.excess_per_nm2,
  }));
  const [concentration] = spectra[0].coverage.concentration;
  return [
    html("h3", {}, "Solutes"),
    note(PREDICTION),
    spectra.map((spectrum) => [html("p", {}, html("b", {}, `${spectrum.solute}: `), spectrum.words), sitesFigure(`sites-${spectrum.solute}-${letter}`, spectrum)]),
    plottedFigure(`spectrum-${letter}`, "Predicted spectrum; open sites collapse", stems, fromZero(axes("e_seg (eV)", "sites in the smallest cell"), "xaxis")),
    concentration != null && [
      plottedFigure(`coverage-${letter}`, `Predicted coverage at ${Number((100 * concentration).toPrecision(6))} at.%`, curves, axes("temperature (K)", "excess solute (per nm²)")),
      note("Sites fill independently, which holds only while the boundary is dilute. At an open marker it is not."),
    ],
  ];
}

export const explanations = {
  e_seg: "the energy of moving a solute from the crystal to a site; below 0 it segregates",
  predicted: "each solute's strongest site on each boundary, with no DFT value to score it by; Why, below, has them",
};

export const settings = {
  solutes: ["", "each is tried at every site of every boundary"],
  "segregation.spacing": ["Å", "the least distance between a solute's images"],
  "segregation.reach": ["Å", "how far from the boundary sites are tried"],
  "segregation.symmetry": ["", "whether one of each set of equivalent sites stands for the rest"],
  "segregation.temperature": ["K", "of the coverage that the sentences give"],
  "segregation.concentration": ["", "the solute's share of the crystal's sites"],
  segregation_corpora: ["", "the DFT segregation energies that are scored"],
};

export const sample = ["solute–interface pair", "solute–interface pairs"];
