"""The long table as matrices of entrants × items, on which every score and comparison is taken."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from grainbench.core.errors import UNSUPPORTED_ELEMENT
from grainbench.core.values import (
    EXCLUDED,
    OUTLIER,
    PENDING,
    SCORED,
    STATES,
    UNSCORED,
    VALUE_COLUMNS,
    VALUE_LABELS,
    View,
)

_VARIANT = ["quantity", "protocol", "basis"]
_BUCKET = ["element", "sample", "subset"]
_OF_ITEM = [*_BUCKET, "reference"]


def long_table(values: pd.DataFrame, potential: str, track: str) -> pd.DataFrame:
    """What a track gave for one potential, with every column."""
    table = values.assign(potential=potential, track=track, sample=values.get("sample", values.get("item")))
    table = table.reindex(columns=VALUE_COLUMNS, fill_value="").reset_index(drop=True)
    table = table.astype(
        dict.fromkeys([*VALUE_LABELS, "state"], str) | dict.fromkeys(["value", "reference"], float)
    )
    if table.duplicated([*_VARIANT, "item"]).any() or not table["state"].isin(STATES).all():
        raise ValueError(f"the {track} track repeats an item, or gives one a state that is not in {STATES}")
    state = table["state"].mask(table["state"].eq(SCORED) & ~np.isfinite(table["value"]), OUTLIER)
    return table.assign(state=state.mask(state.eq(SCORED) & table["reference"].isna(), UNSCORED))


@dataclass(frozen=True)
class Grid:
    items: pd.DataFrame  # by item: element, sample, subset and reference
    values: np.ndarray
    states: np.ndarray  # places in STATES

    def has_state(self, *states: str) -> np.ndarray:
        return np.isin(np.arange(len(STATES)), [STATES.index(state) for state in states])[self.states]

    @cached_property
    def errors(self) -> np.ndarray:
        """Value less reference, and NaN for all that is not scored."""
        return np.where(self.has_state(SCORED), self.values - self.items["reference"].to_numpy(float), np.nan)

    @cached_property
    def has_reference(self) -> np.ndarray:
        return ~np.isnan(self.items["reference"].to_numpy(float))

    def of_items(self, chosen: np.ndarray) -> "Grid":
        return Grid(self.items.iloc[chosen], self.values[:, chosen], self.states[:, chosen])

    def reindexed(self, items: pd.DataFrame) -> "Grid":
        """With these items, of which those that it lacks are pending."""
        places, one_more = self.items.index.get_indexer(items.index), ((0, 0), (0, 1))
        values = np.pad(self.values, one_more, constant_values=np.nan)
        states = np.pad(self.states, one_more, constant_values=STATES.index(PENDING))
        return Grid(items, values[:, places], states[:, places])

    def of_entrants(self, chosen: Sequence[int]) -> "Grid":
        return Grid(self.items, self.values[chosen], self.states[chosen])


class Values:
    """Takes the table in chunks, since a large corpus times a fleet has millions of rows."""

    def __init__(
        self, entrants: Sequence[str], chunks: Iterable[pd.DataFrame], shipped: Collection[str] = ()
    ) -> None:
        self.entrants = list(entrants)
        self._own = [entrant not in shipped for entrant in entrants]
        self._grids: dict[tuple[str, ...], Grid] = {}
        for chunk in chunks:
            for variant, rows in chunk.groupby(_VARIANT, sort=False):
                self._grids[variant] = self._with(self._of_variant(variant), rows)

    def grid(self, view: View) -> Grid:
        """An item that an entrant has no row for is pending."""
        grid = self._of_variant((view.quantity.key, view.protocol, view.basis))
        if view.common:
            missing = ~grid.has_state(SCORED, UNSCORED, UNSUPPORTED_ELEMENT)[self._own].all(axis=0)
            states = np.where(grid.has_state(SCORED) & missing, STATES.index(EXCLUDED), grid.states)
            grid = replace(grid, states=states)
        if view.subsets is None:
            return grid
        return grid.of_items(np.flatnonzero(grid.items["subset"].isin(view.subsets)))

    def named(self, view: View) -> View:
        """The view with its score called what it is. The mean RMSE of buckets of one item is an MAE."""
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
        none = np.empty((len(self.entrants), 0), np.int8)
        return Grid(pd.DataFrame(columns=_OF_ITEM), none.astype(float), none)

    def _with(self, grid: Grid, rows: pd.DataFrame) -> Grid:
        new = rows[grid.items.index.get_indexer(rows["item"]) < 0].drop_duplicates("item").set_index("item")
        if len(new):
            grid = grid.reindexed(
                pd.concat([grid.items, new[_OF_ITEM]]) if len(grid.items) else new[_OF_ITEM]
            )
        entrants = pd.Index(self.entrants).get_indexer(rows["potential"])
        assert (entrants >= 0).all(), "the table is another campaign's"
        places = entrants, grid.items.index.get_indexer(rows["item"])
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
