"""One quantity's items and values, as the page's charts need them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import isfinite

import numpy as np
import pandas as pd

from grainbench.core.grid import Grid
from grainbench.core.results import Json
from grainbench.core.tables import PAGE_DECIMALS, as_columns
from grainbench.core.track import Track
from grainbench.core.values import ALL, COMPUTED, Quantity, View
from grainbench.report.evidence import Evidence
from grainbench.stats.predictions import stacked_points

# These limits keep a large corpus from outgrowing the page. They cap the values and items of the parity
# plot, and the values of each breakdown. The scores always use every item.
MAX_VALUES = 200_000
MAX_ITEMS = 10_000
MAX_GROUP_VALUES = 30_000
_MIN_GROUPS = 50
# Curves and predictions keep significant figures, not decimals: a concentration or a rate can be tiny.
_FIGURES = 10


@dataclass(frozen=True)
class Items:
    track: Track
    quantity: Quantity
    labels: pd.DataFrame  # by item. `boundary` is a number in the plan, where the item has one.
    grids: dict[str, Grid]  # by `series_key`, each with the items of `labels`

    @property
    def shown(self) -> np.ndarray:
        """The page's items: all that belong to boundaries, and a seeded sample of a large corpus."""
        potentials = len(next(iter(self.grids.values())).values)
        optional = self.labels["boundary"].isna().to_numpy()
        room = max(min(MAX_ITEMS, MAX_VALUES // potentials), int((~optional).sum()))
        return np.sort(np.argsort(np.random.default_rng(0).random(len(optional)) + optional)[:room])


def series_key(view: View) -> str:
    """The key of a view's values in the page. Views that differ only in their subsets share a key."""
    return f"{view.protocol} {view.basis} {view.common}"


def items_of(evidence: Evidence, track: Track) -> Iterator[Items]:
    numbers = {boundary.gb_id: number for number, boundary in enumerate(evidence.plan.boundaries)}
    given = pd.DataFrame(track.labels())
    for quantity in track.quantities:
        views = {series_key(view): view for view in track.views() if view.quantity.key == quantity.key}
        grids = {key: evidence.values.grid(replace(view, subsets=None)) for key, view in views.items()}
        if grids:
            items = pd.concat(grid.items for grid in grids.values())
            items = items[~items.index.duplicated()]
            names = items.index.to_series()
            labels = items.assign(name=names, detail="", gb_id=names).assign(**given.reindex(items.index))
            labels["boundary"] = labels.pop("gb_id").map(numbers).astype(float)
            yield Items(track, quantity, labels, {key: grid.reindexed(items) for key, grid in grids.items()})


def items_payload(items: Items) -> Json:
    """The items for the page. Series that differ only in which items count share a matrix of values."""
    shown, columns = items.shown, ["name", "detail", "element", "subset", "boundary", "reference"]
    matrices: dict[bytes, np.ndarray] = {}
    series: dict[str, Json] = {}
    for key, grid in items.grids.items():
        values = grid.values[:, shown]
        matrices.setdefault(values.tobytes(), values)
        states = [(row + ord("a")).astype(np.uint8).tobytes().decode() for row in grid.states[:, shown]]
        series[key] = {"matrix": list(matrices).index(values.tobytes()), "states": states}
        series[key]["curves"] = _curves(grid.of_items(shown), MAX_VALUES // len(items.grids))
    labels = items.labels.iloc[shown]
    return {
        "total": len(items.labels),
        "labels": as_columns(labels[columns].assign(item=labels.index)),
        "groups": as_columns(labels[list(items.quantity.groupings)]),
        "matrices": [_matrix(values, items.quantity) for values in matrices.values()],
        "series": series,
    }


def _matrix(values: np.ndarray, quantity: Quantity) -> list[list[float | None]]:
    if quantity.predicted:
        return [_significant(row) for row in values]
    return list(np.where(np.isfinite(values), values.round(PAGE_DECIMALS), np.array(None)).tolist())


def _significant(values: Iterable[float]) -> list[float | None]:
    return [float(f"{value:.{_FIGURES}g}") if isfinite(value) else None for value in values]


def _curves(grid: Grid, room: int) -> list[dict[int, Json]]:
    """Each potential's curves, by the item's place. Items are taken in order until `room` points are used."""
    if not grid.curves:
        return []
    points = stacked_points(grid, len(grid.curves)).dropna(subset="x")
    points = points.assign(value=np.where(points["state"].isin(COMPUTED), points["value"], np.nan))
    n_items = (np.bincount(points["place"]).cumsum() <= room).sum()
    curves: list[dict[int, Json]] = [{} for _ in grid.curves]
    for (potential, place), curve in points[points["place"] < n_items].groupby(["potential", "place"]):
        if curve["value"].notna().any():
            curves[potential][int(place)] = {
                key: _significant(curve[key]) for key in ("x", "value", "reference")
            }
    return curves


def breakdowns(items: Items, view: View, grid: Grid) -> Json | None:
    """Errors by group, if the page holds only a sample of the items and so cannot compute them."""
    if len(items.shown) == len(items.labels):
        return None
    labels = items.labels.loc[grid.items.index]
    limit = max(MAX_GROUP_VALUES // (len(grid.values) * len(items.track.views())), _MIN_GROUPS)
    found = {}
    for grouping in ("element", *view.quantity.groupings):
        named = (labels[grouping].fillna("") != "").to_numpy()
        groups = pd.DataFrame({"name": labels[grouping], "element": labels["element"]})[named]
        tables = [
            table
            for variant in (groups, groups.assign(element=ALL))
            for table in _pooled(variant, grid.errors[:, named], view.quantity, limit)
        ]
        found[grouping] = {
            "rows": as_columns(pd.concat([table.head(limit) for table in tables])),
            "cut": any(len(table) > limit for table in tables),
        }
    return found


def _pooled(
    groups: pd.DataFrame, errors: np.ndarray, quantity: Quantity, limit: int
) -> Iterator[pd.DataFrame]:
    """Each potential's worst groups. One more than `limit` is kept, to show whether the list was cut."""
    grouped = groups.groupby(list(groups))
    group, names = grouped.ngroup().to_numpy(int), grouped.size().index.to_frame(index=False)
    power = 1 if quantity.score == "MAE" else 2
    for potential, row in enumerate(errors):
        known = ~np.isnan(row)
        n, total, sizes = (
            np.bincount(group[known], weights, len(names))
            for weights in (None, row[known], abs(row[known]) ** power)
        )
        present = np.flatnonzero(n)
        worst = present[np.argsort(-sizes[present] / n[present], kind="stable")[: limit + 1]]
        error, bias = (sizes[worst] / n[worst]) ** (1 / power), total[worst] / n[worst]
        yield names.iloc[worst].assign(potential=potential, n=n[worst], error=error, bias=bias)
