"""Scores along each series of checkpoints, for the page, the terminal and `series.csv`."""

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
from grainbench.stats.series import Comparison, differs_in_coverage, last_against_best, series_verdict


@dataclass(frozen=True)
class Trend:
    """One headline score along one series of checkpoints."""

    series: str
    names: list[str]
    view: View
    grid: Grid

    @property
    def verdict(self) -> str:
        if len(self.names) == 1:
            return f"{self.names[0]} is the only checkpoint so far."
        return series_verdict(self.grid, self.view.quantity, self.names)


def trends_of(evidence: Evidence) -> list[Trend]:
    values, trends = evidence.values, []
    for series, names in series_of(evidence.plan.potentials).items():
        for view in (view for track in evidence.plan.tracks for view in track.headlines()):
            grid = values.grid(view).of_potentials([*map(values.potentials.index, names)])
            if score(grid, view.quantity)[["n", "n_failed"]].any(axis=None):
                trends.append(Trend(series, names, values.named(view), grid))
    return trends


def trends_table(trends: Sequence[Trend]) -> pd.DataFrame:
    rows = []
    for trend in (trend for trend in trends if len(trend.names) > 1):
        quantity, description = trend.view.quantity, trend.view.description
        best, found = last_against_best(trend.grid, quantity)
        rival = trend.names[best] if found.n else None
        rows.append((trend.series, quantity.key, trend.names[-1], rival, *found, quantity.unit, description))
    columns = ["series", "quantity", "last", "best_before", *Comparison._fields, "unit", "view"]
    return pd.DataFrame(rows, columns=columns)


def trends_lines(trends: Sequence[Trend]) -> Iterator[Line]:
    """A line for each series' first score, and for each other score that has enough items for a verdict."""
    seen = set()
    for trend in (trend for trend in trends if len(trend.names) > 1):
        quantity = trend.view.quantity
        if trend.series not in seen or last_against_best(trend.grid, quantity)[1].verdict != "too_few":
            yield Line(f"Series, {quantity.symbol}{trend.view.on_source}: {trend.verdict}")
        seen.add(trend.series)


def trend_payload(trend: Trend) -> Json:
    scores = score(trend.grid, trend.view.quantity)
    shown = scores[["n", "n_with_reference", "n_failed", "error", "error_low", "error_high"]]
    return {
        "series": trend.series,
        "quantity": trend.view.quantity.key,
        "score": trend.view.quantity.score,
        "description": trend.view.description,
        "scores": as_columns(shown.assign(name=trend.names, differs=differs_in_coverage(scores)), 6),
        "verdict": trend.verdict,
    }
