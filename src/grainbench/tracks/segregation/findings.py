"""The predictions as `coverage.csv`, as sentences, and as the report's charts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from ase.units import kB

from grainbench.core.potential_results import PotentialResults
from grainbench.core.results import Json
from grainbench.core.tables import as_columns
from grainbench.core.track import Findings
from grainbench.tracks.segregation.coverage import Coverage, coverage, why_no_coverage
from grainbench.tracks.segregation.placements import Placement
from grainbench.tracks.segregation.rows import site_rows
from grainbench.tracks.segregation.settings import SiteSettings
from grainbench.tracks.segregation.sites import SITES, Sites
from grainbench.tracks.segregation.spectrum import SPECTRUM, Spectrum

_TEMPERATURES = range(200, 1501, 100)  # K
_MAX_DRAWN = 1000  # spectra in the page
_MAX_PRINTED = 10  # sentences in the terminal
_SEGREGATES = 2  # the least Boltzmann factor of the strongest site
_NOTICEABLE = 0.001  # J/m²


def findings_of(
    solutes: Sequence[Placement], settings: SiteSettings, all_results: Sequence[PotentialResults]
) -> Findings:
    temperatures = sorted({*map(float, _TEMPERATURES), settings.temperature})
    own = {number: results for number, results in enumerate(all_results) if not results.shipped}
    rows: list[tuple[object, ...]] = []
    drawn: list[Json] = []
    lines = []
    for number, results in own.items():
        spectra = []
        for solute in solutes:
            sites, spectrum = results.result(SITES.task(solute.host)), results.result(SPECTRUM.task(solute))
            if not (sites and spectrum and spectrum.e_seg):
                continue
            has_coverage = not why_no_coverage(solute.host, spectrum)
            curve = [
                coverage(sites, spectrum, t, settings.concentration) for t in temperatures if has_coverage
            ]
            rows += [(results.label, solute.host.item, solute.solute, *point) for point in curve]
            words = in_words(spectrum, curve[temperatures.index(settings.temperature)] if curve else None)
            lines.append(f"{results.label} predicts for {solute.solute} at {solute.host.item}: {words}")
            spectra.append({"potential": number, "words": words} | _drawing(solute, sites, spectrum, curve))
        drawn += spectra[: _MAX_DRAWN // len(own)]
    return Findings(
        {"coverage.csv": pd.DataFrame(rows, columns=["potential", "gb_id", "solute", *Coverage._fields])},
        {"spectra": drawn, "total": len(lines)},
        lines[:_MAX_PRINTED]
        + [f"segregation.csv has {len(lines) - _MAX_PRINTED:,} more."] * (len(lines) > _MAX_PRINTED),
    )


def in_words(spectrum: Spectrum, held: Coverage | None) -> str:
    if (site := spectrum.strongest) is None:
        return "Every site collapses: the boundary itself is not stable. Start from a lower structure."
    potency = f", with a potency of {spectrum.potency[site]:+.2f} eV" if spectrum.potency else ""
    sentences = [f"Its strongest site has e_seg {spectrum.e_seg[site]:+.2f} eV{potency}."]
    if held:
        binds = spectrum.e_seg[site] < -kB * held.temperature_k * np.log(_SEGREGATES)
        verb = "segregates" if binds else "does not segregate"
        change = held.wsep_change_jm2
        effect = (
            ""
            if change is None
            else f", and {'weakens' if change < 0 else 'strengthens'} it: W_sep {change:+.3f} J/m²"
        )
        effect = ", and leaves W_sep as it is" if change is not None and abs(change) < _NOTICEABLE else effect
        sentences.append(
            f"At {held.temperature_k:g} K and {100 * held.concentration:g} at.% it {verb}, "
            f"{held.excess_per_nm2:.2f} per nm²{effect}."
        )
        if not held.dilute:
            sentences.append(
                f"That site is then {100 * held.peak_occupancy:.0f} % full, "
                "beyond the dilute limit that this assumes."
            )
    if count := sum(spectrum.collapsed):
        sentences.append(f"{count} of its {len(spectrum.e_seg)} sites collapse, and are left out.")
    if count := sum(spectrum.collapsed_on_surface or ()):
        sentences.append(
            f"{count} rebuild the new surface once it is cleaved, which counts into their potency."
        )
    return " ".join(sentences)


def _drawing(solute: Placement, sites: Sites, spectrum: Spectrum, curve: Sequence[Coverage]) -> Json:
    shown = ["multiplicity", "distance_a", "e_seg_ev", "potency_ev", "collapsed"]
    return {
        "gb_id": solute.host.item,
        "solute": solute.solute,
        "strongest": spectrum.strongest,
        "sites": as_columns(pd.DataFrame(site_rows(sites, spectrum))[shown].astype(float)),
        "coverage": as_columns(pd.DataFrame(curve, columns=Coverage._fields).astype(float), 6),
        "cell": {name: getattr(sites, name) for name in ("normal", "across", "site_of", "period")},
    }
