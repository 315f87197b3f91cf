"""The track's part of the report: each potential's crystals, W_sep's two parts, and the sentences."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isnan
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from grainbench.core.boundary import AnyCrystal, Boundary
from grainbench.core.errors import UNSUPPORTED_ELEMENT
from grainbench.core.grid import Grid, Values
from grainbench.core.potential_results import PotentialResults
from grainbench.core.tables import as_columns
from grainbench.core.track import Findings
from grainbench.core.values import FAILED, PENDING, View
from grainbench.quantities.diagnosis import diagnose_potentials
from grainbench.quantities.gamma import GAMMA, bases_for, source_keys, view_of
from grainbench.quantities.wsep import WSEP
from grainbench.stages.bulk import BULK
from grainbench.stages.cleave import pair_name
from grainbench.tracks.crystal.explanations import RULES, Case, explain
from grainbench.tracks.crystal.surfaces import parts_of_error

if TYPE_CHECKING:
    from grainbench.tracks.crystal.track import CrystalTrack

_CRYSTAL = ["element", "family", "prototype"]
_PARTS = ["potential", "gb_id", "element", "wsep_error_jm2", "surface_part_jm2", "boundary_part_jm2"]


class GammaView(NamedTuple):
    """Which γ a sentence describes. Two sources of DFT values are never mixed."""

    source: str
    protocol: str
    basis: str


# By view, potential, element and prototype: the scale of γ, and its share of the squared error.
Scales = dict[tuple[GammaView, str, str, str], tuple[float, float]]


def findings_of(track: CrystalTrack, all_results: Sequence[PotentialResults], values: Values) -> Findings:
    boundaries = {boundary.gb_id: boundary for boundary in track.scope.boundaries}
    cleaved = {pair_name(boundaries[gb_id]): boundaries[gb_id] for gb_id in track.cleaved}
    protocols = values.protocols(GAMMA.key) if track.protocol else []
    wsep_grid, grids = values.grid(View(WSEP)), _gamma_grids(track, protocols or [""], values)
    scales = _scales(track, protocols, all_results, values)
    places = {
        view: _by_parent([boundaries[gb_id] for gb_id in grid.items.index]) for view, grid in grids.items()
    }
    failed = {view: grid.has_state(*FAILED) for view, grid in grids.items()}
    parents = {
        source: {b.parent for b in boundaries.values() if b.source == source}
        for source in track.scope.sources
    }
    tables, splits, sentences = [], [], []
    for number, results in enumerate(all_results):
        rows = track.rows(results)
        tables.append(rows[~rows["state"].isin([UNSUPPORTED_ELEMENT, PENDING])].assign(potential=number))
        errors = zip(wsep_grid.items.index, wsep_grid.errors[number].tolist(), strict=True)
        scored = {cleaved[item]: error for item, error in errors if item in cleaved and not isnan(error)}
        parts = {boundary: found for boundary in scored if (found := parts_of_error(boundary, results))}
        splits += [(number, b.gb_id, b.element, scored[b], *found) for b, found in parts.items()]
        for crystal in _crystals(track, results, rows):
            parent = crystal.parent
            own_parts = [(b.source, found) for b, found in parts.items() if b.parent == parent]
            # Most views hold the same boundaries and values, so the page stores each sentence once.
            said: dict[tuple[object, ...], tuple[Case, list[int]]] = {}
            for at, (view, grid) in enumerate(grids.items()):
                if parent not in parents[view.source]:
                    continue
                own, columns = places[view].get(parent, ([], []))
                gammas = np.where(
                    np.isnan(grid.errors[number, columns]), np.nan, grid.values[number, columns]
                )
                n_failed = int(failed[view][number, columns].sum())
                if (key := (view.source, gammas.tobytes(), n_failed)) not in said:
                    scale, share = scales.get(
                        (view, results.label, parent.element, parent.prototype), (None, None)
                    )
                    case = replace(
                        crystal,
                        gammas={
                            b: gamma
                            for b, gamma in zip(own, gammas.tolist(), strict=True)
                            if not isnan(gamma)
                        },
                        scale=scale,
                        scale_share=share,
                        parts=[found for source, found in own_parts if source == view.source],
                        n_failed=n_failed,
                    )
                    said[key] = case, []
                said[key][1].append(at)
            for case, views in said.values():
                about = (number, parent.element, parent.family, parent.prototype, case.mae, views)
                sentences += [(*about, one.rule, one.text, " ".join(one.measures)) for one in explain(case)]

    why = pd.DataFrame(
        sentences, columns=["potential", *_CRYSTAL, "mae", "views", "rule", "sentence", "quantities"]
    )
    shown = ["potential", "element", "prototype", "quantity", "value", "unit", "reference", "reason"]
    return Findings(
        {
            "why.csv": _without_shipped(_of_the_headline(why, list(grids), track.protocol), all_results),
            "wsep_parts.csv": _without_shipped(pd.DataFrame(splits, columns=_PARTS), all_results),
        },
        {
            "rules": RULES,
            "views": [view._asdict() for view in grids],
            "sentences": as_columns(why.drop(columns="family").astype({"mae": float}), 3),
            "crystals": as_columns(pd.concat(tables)[shown]),
        },
    )


def _gamma_grids(track: CrystalTrack, protocols: Sequence[str], values: Values) -> dict[GammaView, Grid]:
    """The grid of γ under each view. If γ is not computed, each source has one empty view."""
    return {
        GammaView(source, protocol, basis): values.grid(view_of(GAMMA, protocol, "all", basis, key))
        for source, key in source_keys(track.scope.boundaries).items()
        for protocol in protocols
        for basis in bases_for(protocols)
    }


def _by_parent(boundaries: Sequence[Boundary]) -> dict[AnyCrystal, tuple[list[Boundary], list[int]]]:
    """Each crystal's boundaries, and their indices in `boundaries`."""
    found: dict[AnyCrystal, tuple[list[Boundary], list[int]]] = {}
    for place, boundary in enumerate(boundaries):
        own, places = found.setdefault(boundary.parent, ([], []))
        own.append(boundary)
        places.append(place)
    return found


def _crystals(track: CrystalTrack, results: PotentialResults, rows: pd.DataFrame) -> Iterator[Case]:
    """A case for each crystal whose bulk has relaxed, as yet without its boundaries."""
    measured: defaultdict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for row in rows.dropna(subset="value").to_dict("records"):
        measured[row["element"], row["prototype"]][row["quantity"]] = row["value"]
    for parent, references in track.references.items():
        if bulk := results.result(BULK.task(parent)):
            yield Case(
                parent,
                bulk.a0,
                gammas={},
                scale=None,
                scale_share=None,
                values=measured[parent.element, parent.prototype],
                references=references,
                parts=[],
                warnings=track.warnings_of(parent, results.outcome),
            )


def _scales(
    track: CrystalTrack, protocols: Sequence[str], all_results: Sequence[PotentialResults], values: Values
) -> Scales:
    table = diagnose_potentials(track.scope.boundaries, protocols, all_results, values)
    scales = {}
    for row in table.dropna(subset="scale").itertuples():
        view = GammaView(row.source, row.protocol, row.basis)
        scales[view, row.potential, row.element, row.prototype] = row.scale, row.scale_share
    return scales


def _of_the_headline(why: pd.DataFrame, views: Sequence[GammaView], protocol: str) -> pd.DataFrame:
    """For each source, the sentences on γ under the headline protocol and the `own` basis."""
    chosen = {
        at: view.source for at, view in enumerate(views) if (view.protocol, view.basis) == (protocol, "own")
    }
    sources = [next((chosen[at] for at in own if at in chosen), None) for own in why["views"]]
    table = why.drop(columns=["mae", "views"]).assign(source=sources, protocol=protocol)
    return table.dropna(subset="source")


def _without_shipped(table: pd.DataFrame, all_results: Sequence[PotentialResults]) -> pd.DataFrame:
    labels = {number: results.label for number, results in enumerate(all_results) if not results.shipped}
    return table.assign(potential=table["potential"].map(labels)).dropna(subset="potential")
