"""Compare two potentials, or the last checkpoint of a series with the best earlier one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from grainbench.core.grid import Grid
from grainbench.core.values import FAILED, PENDING, Quantity
from grainbench.stats.precision import gap_as_text
from grainbench.stats.scores import compare
from grainbench.stats.uncertainty import MIN_BOUNDARIES


class Comparison(NamedTuple):
    """Two potentials compared on the items that both have. A negative `difference` favours the first."""

    n: int = 0
    difference: float = np.nan
    difference_low: float = np.nan
    difference_high: float = np.nan
    verdict: str = "too_few"

    def in_words(self, quantity: Quantity) -> str:
        shared = f"the {self.n} {quantity.noun[self.n != 1]} that both have"
        if self.verdict == "too_few":
            return f"a verdict needs a sample of {MIN_BOUNDARIES}, and {shared} cannot give one"
        gap, low, high = gap_as_text(self.difference, self.difference_low, self.difference_high)
        words = f"{gap} {quantity.unit} in {quantity.score} (95 % interval {low} to {high}) on {shared}"
        is_unresolved = self.verdict == "tied" and self.difference_low * self.difference_high > 0
        return words + ", which is less than a relaxation resolves" * is_unresolved


def compare_pair(grid: Grid, quantity: Quantity, potential: int, rival: int) -> Comparison:
    pair = grid.of_potentials([potential, rival])
    found = compare(pair, quantity)[list(Comparison._fields)].to_dict("records") if len(pair.items) else []
    return Comparison(**found[0]) if found else Comparison()


def last_against_best(grid: Grid, quantity: Quantity) -> tuple[int, Comparison]:
    """Compare the last checkpoint with each earlier one, and return the least favourable result.

    If all are scored on the same items, that is the earlier checkpoint with the lowest error. Each pair is
    compared on its shared items, so no checkpoint gains by failing on hard ones.
    """
    last = len(grid.values) - 1
    comparisons = {earlier: compare_pair(grid, quantity, last, earlier) for earlier in reversed(range(last))}
    return max(
        comparisons.items(),
        key=lambda pair: (pair[1].verdict != "too_few", np.nan_to_num(pair[1].difference, nan=-np.inf)),
    )


def series_verdict(grid: Grid, quantity: Quantity, names: Sequence[str]) -> str:
    best, found = last_against_best(grid, quantity)
    if not found.n:
        sentence = f"{names[-1]} is scored on no {quantity.noun[0]} that an earlier checkpoint has."
        return sentence + _shortfalls(grid, names, [len(names) - 1], "")
    relation = {
        "better": "is better than",
        "worse": "is worse than",
        "tied": "is within noise of",
        "too_few": "cannot be judged against",
    }[found.verdict]
    sentence = f"{names[-1]} {relation} {names[best]}, the best before it: {found.in_words(quantity)}."
    if found.verdict in ("better", "worse") and abs(found.difference) < quantity.floor:
        sentence += f" The gap is smaller than DFT's own uncertainty, {quantity.floor:g} {quantity.unit}."
    return sentence + _shortfalls(grid, names, [len(names) - 1, best], " more")


def _shortfalls(grid: Grid, names: Sequence[str], places: Sequence[int], ending: str) -> str:
    """Sentences that count these checkpoints' failed and unfinished items."""
    return "".join(
        f" {names[place]} {verb} {count}{ending}."
        for place in places
        for states, verb in ((FAILED, "failed on"), ([PENDING], "has yet to finish"))
        if (count := grid.has_state(*states)[place].sum())
    )


def differs_in_coverage(scores: pd.DataFrame, among: pd.DataFrame | None = None) -> pd.Series:
    """Mark the rows that are scored on fewer or other items than the fullest row: their errors do not rank.

    The fullest row is taken from `among`, if any row there has a score.
    """
    rows = among if among is not None and among["n"].any() else scores
    widest = rows.loc[rows["n"] == rows["n"].max(), "coverage_id"]
    return (scores["n"] > 0) & (scores["coverage_id"] != widest.value_counts(dropna=False).index[0])
