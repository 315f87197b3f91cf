"""The long table as matrices of potentials × items, from which every score and comparison is computed."""

import pickle
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b

import numpy as np
import pandas as pd

from grainbench.core.errors import UNSUPPORTED_ELEMENT
from grainbench.core.values import (
    COMPUTED,
    EXCLUDED,
    FAILED,
    OUTLIER,
    PENDING,
    SCORED,
    STATES,
    UNSCORED,
    VALUE_COLUMNS,
    VALUE_LABELS,
    Quantity,
    View,
)

_VARIANT = ["quantity", "protocol", "basis"]
_BUCKET = ["element", "sample", "subset"]
_ITEM_COLUMNS = [*_BUCKET, "reference"]
_NUMBERS = ["value", "reference", "x"]
# A curve takes the first of these states that any of its points has, so failing hard points gains nothing.
_STATES_OF_CURVE = (*FAILED, UNSUPPORTED_ELEMENT, PENDING, SCORED, UNSCORED, EXCLUDED)


def long_table(
    values: pd.DataFrame, potential: str, track: str, quantities: Iterable[Quantity] = ()
) -> pd.DataFrame:
    """One track's values for one potential, checked, and with every column of the long table."""
    table = values.assign(potential=potential, track=track, sample=values.get("sample", values.get("item")))
    table = table.assign(**{name: np.nan for name in _NUMBERS if name not in table})
    table = table.reindex(columns=VALUE_COLUMNS, fill_value="").reset_index(drop=True)
    of_curve = table["quantity"].isin([quantity.key for quantity in quantities if quantity.x])
    table["x"] = table["x"].where(of_curve)
    table = table.astype(dict.fromkeys([*VALUE_LABELS, "state"], str) | dict.fromkeys(_NUMBERS, float))
    if (whole := of_curve & ~np.isfinite(table["x"])).any():
        # One row with no x stands for a curve that has no points, such as one that failed.
        if (table.duplicated([*_VARIANT, "item"], keep=False) | table["state"].isin(COMPUTED))[whole].any():
            raise ValueError(f"the {track} track gives a point of a curve no x")
        table.loc[whole, _NUMBERS] = np.nan
    if table.duplicated([*_VARIANT, "item", "x"]).any() or not table["state"].isin(STATES).all():
        raise ValueError(f"the {track} track repeats an item, or gives one a state that is not in {STATES}")
    state = table["state"].mask(table["state"].eq(SCORED) & ~np.isfinite(table["value"]), OUTLIER)
    return table.assign(state=state.mask(state.eq(SCORED) & table["reference"].isna(), UNSCORED))


@dataclass(frozen=True)
class Grid:
    """One quantity's values and states, with a row per potential and a column per item.

    For an item that is a curve, the value is the curve's error, and the reference is 0 if any point has one.
    """

    items: pd.DataFrame  # by item: element, sample, subset and reference
    values: np.ndarray
    states: np.ndarray  # indices into STATES
    curves: Sequence[pd.DataFrame] = ()  # each potential's points, by item: x, value, reference and state

    def has_state(self, *states: str) -> np.ndarray:
        return np.asarray(np.array([state in states for state in STATES])[self.states])

    @cached_property
    def digest(self) -> bytes:
        """Equal for two grids with the same items, values and states. It leaves out any curves."""
        contents = self.items.index.tolist(), self.items.to_numpy().tolist(), self.values, self.states
        return blake2b(pickle.dumps(contents)).digest()

    @cached_property
    def references(self) -> np.ndarray:
        return np.asarray(self.items["reference"].to_numpy(float))

    @cached_property
    def errors(self) -> np.ndarray:
        """Value minus reference, and NaN wherever the state is not `scored`."""
        return np.where(self.has_state(SCORED), self.values - self.references, np.nan)

    @cached_property
    def has_reference(self) -> np.ndarray:
        return ~np.isnan(self.references)

    def points(self, potential: int) -> pd.DataFrame:
        """One potential's labels, x, value, reference and state: a row per item, or per curve point."""
        items = self.items.assign(state=np.array(STATES)[self.states[potential]])
        if not self.curves:
            return items.assign(x=np.nan, value=self.values[potential])
        rows = items[_BUCKET].assign(of_curve=items["state"]).join(self.curves[potential])
        of_curve = rows.pop("of_curve").to_numpy()
        state = np.where(rows["state"].isna(), of_curve, rows["state"])
        return rows.assign(state=np.where((state == SCORED) & (of_curve != SCORED), UNSCORED, state))

    def of_items(self, chosen: np.ndarray) -> "Grid":
        return Grid(self.items.iloc[chosen], self.values[:, chosen], self.states[:, chosen], self.curves)

    def reindexed(self, items: pd.DataFrame) -> "Grid":
        """The grid over these items. Any that are new to the grid are pending."""
        places, one_more = self.items.index.get_indexer(items.index), ((0, 0), (0, 1))
        values = np.pad(self.values, one_more, constant_values=np.nan)
        states = np.pad(self.states, one_more, constant_values=STATES.index(PENDING))
        return Grid(items, values[:, places], states[:, places], self.curves)

    def of_potentials(self, chosen: Sequence[int]) -> "Grid":
        curves = [self.curves[potential] for potential in chosen] if self.curves else ()
        return Grid(self.items, self.values[chosen], self.states[chosen], curves)


class Values:
    """The long table, read in chunks since a large corpus and many potentials give millions of rows."""

    def __init__(
        self, potentials: Sequence[str], chunks: Iterable[pd.DataFrame], shipped: Collection[str] = ()
    ) -> None:
        self.potentials = list(potentials)
        self._own = [potential not in shipped for potential in potentials]
        self._grids: dict[tuple[str, ...], Grid] = {}
        points: dict[tuple[str, ...], list[pd.DataFrame]] = {}
        for chunk in chunks:
            for variant, rows in chunk.groupby(_VARIANT, sort=False):
                if "x" in rows and (is_point := rows["x"].notna()).any():  # earlier releases wrote no x
                    points.setdefault(variant, []).append(rows[is_point])
                    rows = rows[~is_point]
                self._grids[variant] = self._with_rows(self._of_variant(variant), rows)
        # Curves are added last, since a curve may span two chunks.
        for variant, parts in points.items():
            self._grids[variant] = self._with_curves(
                self._grids[variant], pd.concat(parts, ignore_index=True)
            )

    def grid(self, view: View) -> Grid:
        """The grid of one view. An item is pending for a potential that has no row for it."""
        grid = self._of_variant((view.quantity.key, view.protocol, view.basis))
        if view.common:
            missing = ~grid.has_state(SCORED, UNSCORED, UNSUPPORTED_ELEMENT)[self._own].all(axis=0)
            states = np.where(grid.has_state(SCORED) & missing, STATES.index(EXCLUDED), grid.states)
            grid = replace(grid, states=states)
        if view.subsets is None:
            return grid
        return grid.of_items(np.flatnonzero(grid.items["subset"].isin(view.subsets)))

    def named(self, view: View) -> View:
        """The view, with the right name for its score: with one item per bucket, a mean RMSE is an MAE."""
        if view.quantity.score == "MAE":
            return view
        grid = self.grid(view)
        n_buckets = len(grid.items.loc[grid.has_reference, _BUCKET].drop_duplicates())
        if n_buckets == grid.has_reference.sum():
            return replace(view, quantity=replace(view.quantity, score="MAE"))
        return replace(view, quantity=replace(view.quantity, score="mean RMSE" if n_buckets > 1 else "RMSE"))

    def protocols(self, quantity: str) -> list[str]:
        return list(dict.fromkeys(protocol for key, protocol, _ in self._grids if key == quantity))

    def elements(self, quantity: str) -> dict[str, str]:
        """The element of each of a quantity's items."""
        grids = (grid for (key, *_), grid in self._grids.items() if key == quantity)
        return {item: element for grid in grids for item, element in grid.items["element"].items()}

    def _of_variant(self, variant: tuple[str, ...]) -> Grid:
        if variant in self._grids:
            return self._grids[variant]
        none = np.empty((len(self.potentials), 0), np.int8)
        return Grid(pd.DataFrame(columns=_ITEM_COLUMNS), none.astype(float), none)

    def _with_curves(self, grid: Grid, points: pd.DataFrame) -> Grid:
        if (points.groupby(["item", "x"])["reference"].nunique() > 1).any():
            raise ValueError(f"potentials differ in the reference of a {points['quantity'].iloc[0]}")
        is_scored = points["state"] == SCORED
        rows = points.assign(
            value=(points["value"] - points["reference"]).abs().where(is_scored),
            reference=0 * points["reference"].abs(),
            state=points["state"].map(_STATES_OF_CURVE.index),
        )
        how = dict.fromkeys(["quantity", *_ITEM_COLUMNS], "first") | {"value": "mean", "state": "min"}
        by_curve = rows.groupby(["potential", "item"], sort=False, as_index=False)
        rows = by_curve.agg(how)
        states = np.array(_STATES_OF_CURVE)[rows["state"]]
        # Errors over different points cannot be compared, so a curve needs each that another has scored.
        needed = rows["item"].map(points[is_scored].groupby("item")["x"].nunique())
        is_short = (states == SCORED) & (by_curve["value"].count()["value"] < needed)
        grid = self._with_rows(grid, rows.assign(state=np.where(is_short, EXCLUDED, states)))
        points = points.sort_values("x").set_index("item")
        curves = [points.loc[points["potential"] == name, [*_NUMBERS, "state"]] for name in self.potentials]
        return replace(grid, curves=curves)

    def _with_rows(self, grid: Grid, rows: pd.DataFrame) -> Grid:
        new = rows[grid.items.index.get_indexer(rows["item"]) < 0].drop_duplicates("item").set_index("item")
        if len(new):
            grid = grid.reindexed(
                pd.concat([grid.items, new[_ITEM_COLUMNS]]) if len(grid.items) else new[_ITEM_COLUMNS]
            )
        potentials = pd.Index(self.potentials).get_indexer(rows["potential"])
        assert (potentials >= 0).all(), "the table is another campaign's"
        places = potentials, grid.items.index.get_indexer(rows["item"])
        # A row that is not scored may leave its reference out.
        given, known = rows["reference"].to_numpy(float), grid.items["reference"].to_numpy(float, copy=True)
        stated = ~np.isnan(given)
        missing = stated & np.isnan(known[places[1]])
        known[places[1][missing]] = given[missing]
        if (known[places[1]] != given)[stated].any():
            raise ValueError(f"potentials differ in the reference of a {rows['quantity'].iloc[0]}")
        grid = replace(grid, items=grid.items.assign(reference=known)) if missing.any() else grid
        grid.values[places] = rows["value"].to_numpy(float)
        grid.states[places] = pd.Index(STATES).get_indexer(rows["state"])
        return grid
