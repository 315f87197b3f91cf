"""One view's ranking: the scores in their order, and every two potentials compared."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from grainbench.core.errors import UNSUPPORTED_ELEMENT
from grainbench.core.grid import Grid
from grainbench.core.values import SCORED, View
from grainbench.report.evidence import Evidence
from grainbench.stats.scores import compare, score
from grainbench.stats.series import off_the_common_items


@dataclass(frozen=True)
class Standings:
    view: View
    # A row per results, by its number. One that `differs` is scored on other items than those that rank.
    scores: pd.DataFrame
    comparisons: pd.DataFrame


def standings_of(evidence: Evidence, view: View) -> Standings:
    view, grid = evidence.values.named(view), evidence.values.grid(view)
    shipped = np.array([bool(results.shipped) for results in evidence.all_results])
    scores = score(grid, view.quantity).assign(shipped=shipped)
    differs = off_the_common_items(scores, _within_reach(grid, scores))
    # The marked rows come in runs of like coverage, the campaign's own first.
    keys = [
        scores["n"] == 0,
        differs,
        differs & shipped,
        -scores["n"],
        scores["coverage_id"],
        scores["error"],
    ]
    order = pd.concat(keys, axis=1, keys=range(len(keys))).sort_values(list(range(len(keys)))).index
    return Standings(
        view, scores.assign(differs=differs, place=np.argsort(order)), compare(grid, view.quantity)
    )


def _within_reach(grid: Grid, scores: pd.DataFrame) -> pd.DataFrame:
    """The rows that are scored only on items which the campaign's widest potential can attempt.

    A potential that fails on hard items is thus marked, even when its only rivals are shipped. An item
    on which no potential has a score, such as one with no DFT value, does not count as coverage.
    """
    scored = grid.has_state(SCORED)
    supported = ~grid.has_state(UNSUPPORTED_ELEMENT) & scored.any(axis=0)
    own = np.flatnonzero(~scores["shipped"])
    widest = supported[own[supported[own].sum(axis=1).argmax()]]
    return scores[(scored <= widest).all(axis=1)]
