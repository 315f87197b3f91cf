"""Values that have no reference, as rows of text for the terminal and for a paper's table."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from grainbench.core.errors import UNSUPPORTED_ELEMENT
from grainbench.core.grid import Grid
from grainbench.core.values import COMPUTED, Quantity

_POTENTIALS_PER_TABLE = 5
_FIGURES = 4  # significant figures of the largest value; the others get the same decimals


def is_prediction(grid: Grid, quantity: Quantity) -> bool:
    """Whether no item has a reference, so that values are shown in place of scores."""
    return quantity.shows_values and not grid.has_reference.any()


def stacked_points(grid: Grid, n_potentials: int) -> pd.DataFrame:
    """The first potentials' points in one table. `potential` and `place` number the potential and item."""
    points = pd.concat(grid.points(k).assign(potential=k) for k in range(n_potentials))
    return points.assign(place=grid.items.index.get_indexer(points.index))


def prediction_tables(grid: Grid, quantity: Quantity, names: Sequence[str]) -> Iterator[list[list[str]]]:
    """Tables with a row of headings, a row per item or point of a curve, and a column per potential.

    `names` belong to the grid's first potentials. A cell with no value gives its state, such as `diverged`.
    """
    if not quantity.shows_values:
        return
    grid = grid.of_items(np.flatnonzero(~grid.has_reference))
    points = stacked_points(grid, len(names))
    points = points[points["state"] != UNSUPPORTED_ELEMENT]
    computed = points["state"].isin(COMPUTED)
    largest = points["value"][computed].abs().max()
    decimals = int(np.clip(_FIGURES - 1 - np.floor(np.log10(largest)), 0, 8)) if largest > 0 else 0
    texts = [_as_text(value, decimals) for value in points["value"]]
    points = points.assign(text=np.where(computed, texts, points["state"]))
    potentials = list(points["potential"].unique())
    for start in range(0, len(potentials), _POTENTIALS_PER_TABLE):
        chosen = potentials[start : start + _POTENTIALS_PER_TABLE]
        rows = [[quantity.noun[0], *([quantity.x.title] if quantity.x else []), *(names[k] for k in chosen)]]
        shown = points[points["potential"].isin(chosen)]
        for (place, x), found in shown.groupby(["place", "x"], dropna=False):
            cells = dict(zip(found["potential"], found["text"], strict=True))
            along = ["–" if np.isnan(x) else f"{x:g}"] * bool(quantity.x)
            rows.append([grid.items.index[place], *along, *(cells.get(k, "–") for k in chosen)])
        yield rows


def _as_text(value: float, decimals: int) -> str:
    """A value that would keep under two figures at the table's decimals gets three figures of its own."""
    return f"{value:#.3g}" if 0 < abs(value) < 10.0 ** (1 - decimals) else f"{value:z.{decimals}f}"
