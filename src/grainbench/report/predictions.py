"""`predictions.csv`: the answers for boundaries with no DFT value, beside the potential's known error."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from grainbench.baselines.shipped import ShippedResults, all_baselines, baseline_of
from grainbench.campaign.plan import decisions_of
from grainbench.core.boundary import AnyCrystal, Boundary
from grainbench.core.errors import UNSUPPORTED_ELEMENT
from grainbench.core.grid import Values, long_table
from grainbench.core.potential import Potential
from grainbench.core.track import Scope, Track
from grainbench.core.values import SCORED, UNSCORED
from grainbench.reference.datasets.gbdb import reference_boundaries
from grainbench.reference.datasets.sources import REFERENCE
from grainbench.report.evidence import Evidence
from grainbench.tracks.catalogue import source_of

COLUMNS = [
    *("potential", "gb_id", "name", "element", "quantity", "symbol", "unit", "protocol", "value", "state"),
    *("known_error", "known_n", "known_on", "can_be_measured", "remark"),
]


def predictions_table(evidence: Evidence) -> pd.DataFrame:
    boundaries = {one.gb_id: one for one in evidence.plan.boundaries}
    tracks = evidence.plan.tracks if not all(one.has_dft_value for one in boundaries.values()) else ()
    own = [(number, one) for number, one in enumerate(evidence.all_results) if not one.shipped]
    rows = []
    for number, results in own:
        for track in tracks:
            known = cache(
                lambda *about, track=track, number=number: _known_error(evidence, track, number, *about)
            )
            quantities = {quantity.key: quantity for quantity in track.quantities}
            for found in track.predictions(track.rows(results)):
                boundary, quantity = boundaries[found.gb_id], quantities[found.quantity]
                if found.state != UNSUPPORTED_ELEMENT:
                    rows.append(
                        found._asdict()
                        | {"potential": results.label, "name": boundary.name, "element": boundary.element}
                        | {"symbol": quantity.symbol, "unit": quantity.unit}
                        | {"state": UNSCORED if found.state == SCORED else found.state}
                        | {"value": found.value if found.state == SCORED else np.nan}
                        | {"can_be_measured": bool(_reference_of(boundary.parent))}
                        | known(boundary.parent, quantity.key)
                    )
    return pd.DataFrame(rows, columns=COLUMNS).astype(
        {"known_n": "Int64", "known_error": float, "value": float}
    )


def _known_error(
    evidence: Evidence, track: Track, number: int, crystal: AnyCrystal, quantity: str
) -> dict[str, object]:
    """The MAE on one source's boundaries of this crystal, from this run or shipped: whichever has most."""
    alike = [one for one in evidence.plan.boundaries if one.parent == crystal]
    found = [
        (_errors(track, evidence.values, number, quantity, [b for b in alike if b.source == source]), source)
        for source in track.scope.sources
    ]
    found += _shipped_errors(evidence, track, evidence.all_results[number].potential, crystal, quantity)
    errors, source = max(found, key=lambda one: len(one[0]))
    if not len(errors):
        return {}
    return {"known_error": np.abs(errors).mean(), "known_n": len(errors), "known_on": source}


def _errors(
    track: Track, values: Values, number: int, quantity: str, boundaries: Sequence[Boundary]
) -> np.ndarray:
    view = next(view for view in track.headlines() if view.quantity.key == quantity)
    grid, labels = values.grid(replace(view, subsets=None)), pd.DataFrame(track.labels())
    chosen = labels["gb_id"].reindex(grid.items.index).isin([one.gb_id for one in boundaries]).to_numpy()
    return np.asarray(grid.errors[number, chosen & ~np.isnan(grid.errors[number])])


def _shipped_errors(
    evidence: Evidence, track: Track, potential: Potential, crystal: AnyCrystal, quantity: str
) -> Iterator[tuple[np.ndarray, str]]:
    baseline, boundaries = baseline_of(potential, all_baselines()), _reference_of(crystal)
    if baseline and boundaries:
        usual = type(track).planned(Scope(boundaries, baseline.method), track.settings(), Path(), boundaries)
        decisions = {source_of(type(track)): decisions_of(usual)}
        shipped = ShippedResults(baseline, replace(evidence.plan, boundaries=boundaries, decisions=decisions))
        values = Values([""], [long_table(usual.values(usual.rows(shipped)), "", track.name)])
        yield _errors(usual, values, 0, quantity, boundaries), REFERENCE


def _reference_of(crystal: AnyCrystal) -> tuple[Boundary, ...]:
    return tuple(one for one in reference_boundaries() if one.parent == crystal)
