"""One view's ranking: the scores in their order, and every two potentials compared."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from grainbench.core.errors import UNSUPPORTED_ELEMENT
from grainbench.core.grid import Grid
from grainbench.core.values import View
from grainbench.report.evidence import Evidence
from grainbench.stats.scores import compare, score


@dataclass(frozen=True)
class Standings:
    view: View
    # A row per entrant, by its number. One that `differs` is scored on other items than those that rank.
    scores: pd.DataFrame
    comparisons: pd.DataFrame


def standings_of(evidence: Evidence, view: View) -> Standings:
    grid = evidence.values.grid(view)
    shipped = np.array([bool(entrant.shipped) for entrant in evidence.entrants])
    scores = score(grid, view.quantity).assign(shipped=shipped)
    differs = (scores["n"] > 0) & (scores["coverage_id"] != _ranked_coverage(grid, scores))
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


def _ranked_coverage(grid: Grid, scores: pd.DataFrame) -> str:
    """The most that anyone scores of what the campaign's widest potential can attempt.

    So one that fails on hard items is marked, even when its only rivals are shipped.
    """
    supported = ~grid.has_state(UNSUPPORTED_ELEMENT)
    own = np.flatnonzero(~scores["shipped"])
    widest = supported[own[supported[own].sum(axis=1).argmax()]]
    within = scores[(~np.isnan(grid.errors) <= widest).all(axis=1)]
    return str(within.loc[within["n"] == within["n"].max(), "coverage_id"].value_counts().index[0])
