"""Score each potential on a view of the long table, and compare each pair of potentials."""

from collections.abc import Callable
from functools import cache, wraps

import numpy as np
import pandas as pd

from grainbench.core.errors import UNSUPPORTED_ELEMENT
from grainbench.core.grid import Grid
from grainbench.core.hashing import digest
from grainbench.core.values import FAILED, PENDING, SCORED, Quantity
from grainbench.stats.uncertainty import compare_buckets, error_interval

_FIGURES = ("error", "error_low", "error_high", "bias", "rmse", "pearson", "spearman")
Scorer = Callable[[Grid, Quantity], pd.DataFrame]
_MOST_KEPT = 64


def _once_per_grid(compute: Scorer) -> Scorer:
    """Many views have the same numbers, as when no boundary fails and every basis is alike."""
    known: dict[tuple[Quantity, bytes], pd.DataFrame] = {}

    @wraps(compute)
    def kept(grid: Grid, quantity: Quantity) -> pd.DataFrame:
        if grid.curves:
            return compute(grid, quantity)
        if (key := (quantity, grid.digest)) not in known:
            if len(known) >= _MOST_KEPT:
                del known[next(iter(known))]
            known[key] = compute(grid, quantity)
        return known[key].copy()

    return kept


@_once_per_grid
def score(grid: Grid, quantity: Quantity) -> pd.DataFrame:
    """Score each potential, a row each. `error` is the quantity's own score; `rmse` pools all items."""
    scored = grid.has_state(SCORED)
    unsupported, pending = (grid.has_state(state).sum(axis=1) for state in (UNSUPPORTED_ELEMENT, PENDING))
    attempted = ~grid.has_state(UNSUPPORTED_ELEMENT, PENDING)
    nesting = _nesting(grid, quantity)
    items, elements = grid.items.index.to_numpy(), grid.items["element"].to_numpy()

    @cache
    def coverage(mask: bytes) -> tuple[str, str]:
        chosen = np.frombuffer(mask, bool)
        identity = f"c{digest(sorted(items[chosen]))[:8]}" if chosen.any() else ""
        return " ".join(sorted(set(elements[chosen]))), identity

    counts = {
        "n": scored.sum(axis=1),
        "n_attempted": attempted.sum(axis=1),
        "n_with_reference": (attempted & grid.has_reference).sum(axis=1),  # of those attempted
        "n_failed": grid.has_state(*FAILED).sum(axis=1),
        "n_unsupported": unsupported,
        "n_pending": pending,
    }
    figures = [
        (
            *_error(grid.errors[potential, chosen], nesting[:, chosen]),
            *_agreement(*_pairs(grid, potential, chosen)),
        )
        if chosen.any()
        else (np.nan,) * len(_FIGURES)
        for potential, chosen in enumerate(scored)
    ]
    tables = (
        pd.DataFrame(counts),
        pd.DataFrame(figures, columns=_FIGURES, dtype=float),
        pd.DataFrame([coverage(row.tobytes()) for row in scored], columns=["elements", "coverage_id"]),
    )
    return pd.concat(tables, axis=1)


@_once_per_grid
def compare(grid: Grid, quantity: Quantity) -> pd.DataFrame:
    """Compare each pair of potentials. A gap below the quantity's resolution is a tie, however consistent."""
    table = compare_buckets(grid.errors, *_nesting(grid, quantity))
    unresolved = (table["difference"].abs() < quantity.resolution) & (table["verdict"] != "too_few")
    return table.assign(verdict=table["verdict"].mask(unresolved, "tied"))


def _nesting(grid: Grid, quantity: Quantity) -> np.ndarray:
    """Number each item's bucket (the items that share one RMSE), sample and element."""
    elements = pd.factorize(grid.items["element"])[0]
    samples = _split(elements, grid.items["sample"])
    buckets = np.arange(len(samples)) if quantity.score == "MAE" else _split(samples, grid.items["subset"])
    return np.array([buckets, samples, elements], dtype=int)


def _split(outer: np.ndarray, labels: pd.Series) -> np.ndarray:
    """Number the groups that result from splitting each `outer` group by `labels`."""
    return np.asarray(pd.factorize(outer * len(labels) + pd.factorize(labels)[0])[0])


def _error(errors: np.ndarray, nesting: np.ndarray) -> tuple[float, ...]:
    """The score, and the ends of its interval."""
    buckets, samples, elements = nesting
    # Each item takes its bucket's RMSE, so that buckets are weighted by their size.
    sizes = np.sqrt(np.bincount(buckets, errors**2)[buckets] / np.bincount(buckets)[buckets])
    _, first, sample, counts = np.unique(samples, return_index=True, return_inverse=True, return_counts=True)
    return sizes.mean(), *error_interval(np.bincount(sample, sizes) / counts, elements[first], counts)


def _pairs(grid: Grid, potential: int, scored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A potential's scored values and their references. A curve gives a pair for each scored point."""
    if not grid.curves:
        return grid.values[potential, scored], grid.references[scored]
    points = grid.points(potential).loc[lambda rows: rows["state"] == SCORED]
    return points["value"].to_numpy(float), points["reference"].to_numpy(float)


def _agreement(values: np.ndarray, reference: np.ndarray) -> tuple[float, ...]:
    """The bias, the RMSE, and Pearson's and Spearman's correlations."""
    errors = values - reference
    return (
        errors.mean(),
        np.sqrt((errors**2).mean()),
        _pearson(values, reference),
        _pearson(_ranks(values), _ranks(reference)),
    )


def _ranks(values: np.ndarray) -> np.ndarray:
    """Ties share their mean rank. scipy.stats would add most of a second to each job's start."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2)[places])


def _pearson(first: np.ndarray, second: np.ndarray) -> float:
    if first.min() == first.max() or second.min() == second.max():
        return np.nan
    first, second = first - first.mean(), second - second.mean()
    return float(np.clip(first @ second / np.sqrt((first @ first) * (second @ second)), -1, 1))
