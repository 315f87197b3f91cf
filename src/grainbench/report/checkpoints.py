"""Each series of checkpoints, as the page, the terminal and `series.csv` give it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from grainbench.core.grid import Grid
from grainbench.core.potential import series_of
from grainbench.core.results import Json
from grainbench.core.tables import as_columns
from grainbench.core.values import View
from grainbench.report.evidence import Evidence
from grainbench.report.terminal import Line
from grainbench.stats.scores import score
from grainbench.stats.series import Duel, last_against_best, off_the_common_items, series_verdict


@dataclass(frozen=True)
class Curve:
    """One headline along one series."""

    series: str
    names: list[str]
    view: View
    grid: Grid

    @property
    def verdict(self) -> str:
        if len(self.names) == 1:
            return f"{self.names[0]} is the only checkpoint so far."
        return series_verdict(self.grid, self.view.quantity, self.names)


def curves_of(evidence: Evidence) -> list[Curve]:
    values, curves = evidence.values, []
    for series, names in series_of(evidence.plan.potentials).items():
        for view in (view for track in evidence.plan.tracks for view in track.headlines()):
            grid = values.grid(view).of_entrants([*map(values.entrants.index, names)])
            if score(grid, view.quantity)[["n", "n_failed"]].any(axis=None):
                curves.append(Curve(series, names, values.named(view), grid))
    return curves


def curves_table(curves: Sequence[Curve]) -> pd.DataFrame:
    rows = []
    for curve in (curve for curve in curves if len(curve.names) > 1):
        quantity, description = curve.view.quantity, curve.view.description
        best, found = last_against_best(curve.grid, quantity)
        rival = curve.names[best] if found.n else None
        rows.append((curve.series, quantity.key, curve.names[-1], rival, *found, quantity.unit, description))
    columns = ["series", "quantity", "last", "best_before", *Duel._fields, "unit", "view"]
    return pd.DataFrame(rows, columns=columns)


def curves_lines(curves: Sequence[Curve]) -> Iterator[Line]:
    """Each series' first score, and those others that have a verdict."""
    seen = set()
    for curve in (curve for curve in curves if len(curve.names) > 1):
        quantity = curve.view.quantity
        if curve.series not in seen or last_against_best(curve.grid, quantity)[1].verdict != "too_few":
            yield Line(f"Series, {quantity.symbol}{curve.view.on_source}: {curve.verdict}")
        seen.add(curve.series)


def curve_payload(curve: Curve) -> Json:
    scores = score(curve.grid, curve.view.quantity)
    shown = scores[["n", "n_with_reference", "n_failed", "error", "error_low", "error_high"]]
    return {
        "series": curve.series,
        "quantity": curve.view.quantity.key,
        "score": curve.view.quantity.score,
        "description": curve.view.description,
        "scores": as_columns(shown.assign(name=curve.names, differs=off_the_common_items(scores)), 6),
        "verdict": curve.verdict,
    }
