"""One potential's row for each site, its part of the long table, and what it could not be scored on."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from grainbench.core.potential_results import PotentialResults
from grainbench.core.results import Excluded, Failure, Relaxed, Result
from grainbench.core.track import Problem
from grainbench.core.values import EXCLUDED, PENDING, SCORED, state_of
from grainbench.stages.frames import FRAME, HostFrame
from grainbench.tracks.segregation.entries import Entry, segregation_energy
from grainbench.tracks.segregation.placements import Placement
from grainbench.tracks.segregation.sites import NO_CRYSTAL, SITES, Sites
from grainbench.tracks.segregation.spectrum import SPECTRUM, Spectrum
from grainbench.tracks.segregation.views import E_SEG, PREDICTED

_TYPES: dict[str, object] = {
    **dict.fromkeys(("gb_id", "solute", "site"), str),
    "multiplicity": "Int64",
    **dict.fromkeys(("distance_a", "e_seg_ev", "dft_e_seg_ev", "potency_ev", "dft_potency_ev"), float),
    **dict.fromkeys(("collapsed", "collapsed_on_surface"), "boolean"),
    "atom": "Int64",
    **dict.fromkeys(("host", "corpus", "interface", "state", "_item", "_subset", "_message"), str),
}
_SITE = ["corpus", "gb_id", "solute", "site"]


def segregation_rows(
    entries: Sequence[Entry],
    frames: Mapping[str, HostFrame],
    solutes: Sequence[Placement],
    results: PotentialResults,
) -> pd.DataFrame:
    known = pd.DataFrame([_of_corpus(entry, frames, results) for entry in entries], columns=list(_TYPES))
    known = known.astype(_TYPES)
    on_surface = known[known["interface"] == "surface"].set_index(_SITE).reindex(known.set_index(_SITE).index)
    for prefix in ("", "dft_"):
        potency = known[f"{prefix}e_seg_ev"] - on_surface[f"{prefix}e_seg_ev"].to_numpy()
        known[f"{prefix}potency_ev"] = potency.where(known["interface"] == "boundary")
    predicted = [row for solute in solutes for row in _predicted(solute, results)]
    return pd.concat([known, pd.DataFrame(predicted, columns=list(_TYPES)).astype(_TYPES)], ignore_index=True)


def _of_corpus(entry: Entry, frames: Mapping[str, HostFrame], results: PotentialResults) -> dict[str, object]:
    outcomes = [results.outcome(FRAME.task(frames[item])) for item in entry.frames]
    energies = [outcome.energy for outcome in outcomes if isinstance(outcome, Relaxed)]
    failure = next((outcome for outcome in outcomes if isinstance(outcome, Failure)), None)
    is_done = len(energies) == len(outcomes)
    return {name: getattr(entry, name) for name in (*_SITE, "interface")} | {
        "e_seg_ev": segregation_energy(*energies) if is_done else None,
        "dft_e_seg_ev": entry.dft_e_seg,
        "host": frames[entry.frames[0]].host.element,
        "_item": entry.item,
        "_subset": entry.subset,
        **_state_columns(outcomes[0] if is_done else failure),
    }


def site_rows(sites: Sites, spectrum: Spectrum) -> list[dict[str, object]]:
    nothing = [None] * len(sites.atoms)
    columns: dict[str, Sequence[object]] = {
        "site": range(1, len(sites.atoms) + 1),
        "multiplicity": sites.multiplicities,
        "distance_a": sites.distances,
        "e_seg_ev": spectrum.e_seg,
        "potency_ev": spectrum.potency or nothing,
        "collapsed": spectrum.collapsed,
        "collapsed_on_surface": spectrum.collapsed_on_surface or nothing,
        "atom": sites.atoms,
        "host": sites.replaced,
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _predicted(solute: Placement, results: PotentialResults) -> list[dict[str, object]]:
    boundary, outcome = solute.host.boundary, results.outcome(SPECTRUM.task(solute))
    shared = {
        "gb_id": boundary.gb_id,
        "solute": solute.solute,
        "host": boundary.element,
        "interface": "boundary",
    }
    labels = shared | {"_item": solute.item, "_subset": PREDICTED} | _state_columns(outcome)
    sites = results.result(SITES.task(solute.host))
    found = site_rows(sites, outcome) if sites and isinstance(outcome, Spectrum) else []
    return [labels | row | {"site": str(row["site"])} for row in found] or [labels]


def _state_columns(outcome: Result | None) -> dict[str, object]:
    state, why = state_of(outcome), ""
    if isinstance(outcome, Failure):
        why = outcome.message
    elif isinstance(outcome, Excluded):
        why = outcome.exclusion
    return {"state": "done" if state == SCORED else state, "_message": why}


def segregation_values(rows: pd.DataFrame) -> pd.DataFrame:
    """The long table's rows. A prediction gives only its strongest site, as sites differ by potential."""
    items = rows.sort_values(["collapsed", "e_seg_ev"], kind="stable").drop_duplicates("_item").sort_index()
    names = {
        "_item": "item",
        "host": "element",
        "_subset": "subset",
        "e_seg_ev": "value",
        "dft_e_seg_ev": "reference",
    }
    # The errors of one solute's sites at one interface are correlated, so they form one sample.
    sample = items["_subset"] + " " + items["gb_id"] + " " + items["solute"]
    state = np.where(items["state"] == "done", SCORED, items["state"])
    return items[list(names)].rename(columns=names).assign(quantity=E_SEG.key, sample=sample, state=state)


def segregation_problems(rows: pd.DataFrame) -> Iterator[Problem]:
    for row in rows[~rows["state"].isin(["done", PENDING])].to_dict("records"):
        if row["state"] == EXCLUDED:
            yield Problem(row["_item"], exclusion=row["_message"], message=NO_CRYSTAL)
        else:
            yield Problem(row["_item"], error_class=row["state"], message=row["_message"])
