"""95 % intervals on a mean error, and on the difference between two potentials' errors.

The errors of one element's boundaries are correlated, so the elements are the sample: each is left out in
turn, and the jackknife's standard error is scaled by Student's t. With one element, its boundaries are the
sample.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

MIN_BOUNDARIES = 5
COMPARISON_COLUMNS = [
    *("a", "b", "n", "n_boundaries", "n_elements", "error_a", "error_b"),
    *("difference", "difference_low", "difference_high", "verdict"),
]


def error_interval(
    errors: np.ndarray, elements: np.ndarray, weights: np.ndarray | None = None
) -> tuple[float, float]:
    """The interval of the mean of `errors`, taken on a log scale because such a mean is skewed."""
    if len(errors) < MIN_BOUNDARIES:
        return np.nan, np.nan
    weights = np.ones(len(errors)) if weights is None else weights
    clusters = pd.factorize(elements)[0]
    if not clusters.any():
        clusters = np.arange(len(errors))
    mean, margin = _mean_and_margin(
        *(np.bincount(clusters, part)[None] for part in (errors * weights, weights))
    )
    factor = np.exp(margin[0] / mean[0]) if mean[0] else 1.0
    return float(mean[0] / factor), float(mean[0] * factor)


def compare_buckets(
    errors: np.ndarray, buckets: np.ndarray, boundaries: np.ndarray, elements: np.ndarray
) -> pd.DataFrame:
    """Compare each pair of potentials on the items that both have.

    `errors` is potentials × items, with NaN for no result. A potential's error is the mean of its buckets'
    RMSEs, weighted by their items. That is the MAE if each item is its own bucket.
    `a` and `b` are row numbers. A negative `difference` means that `a` is nearer to DFT.
    """
    codes = np.array([pd.factorize(labels)[0] for labels in (buckets, boundaries, elements)])
    order = np.lexsort(codes)
    bucket_starts = _starts(codes[0, order])
    boundary_starts = _starts(codes[1, order][bucket_starts])
    element_starts = _starts(codes[2, order][bucket_starts][boundary_starts])
    known = ~np.isnan(errors[:, order])
    squares = np.nan_to_num(errors[:, order]) ** 2
    parts = []
    for a in np.flatnonzero(known[:-1].any(axis=1)):
        rivals = a + 1 + np.flatnonzero((known[a] & known[a + 1 :]).any(axis=1))
        counts = np.add.reduceat(known[a] & known[rivals], bucket_starts, axis=1, dtype=float)
        own, other = (
            np.sqrt(np.add.reduceat(shared, bucket_starts, axis=1) * counts)
            for shared in (squares[a] * known[rivals], squares[rivals] * known[a])
        )
        own, other, counts = (np.add.reduceat(part, boundary_starts, axis=1) for part in (own, other, counts))
        by_element = [np.add.reduceat(part, element_starts, axis=1) for part in (own - other, counts)]
        n, n_boundaries, n_elements = counts.sum(1), (counts > 0).sum(1), (by_element[1] > 0).sum(1)
        difference, margin = _mean_and_margin(*by_element)
        alone = n_elements == 1
        margin[alone] = _mean_and_margin((own - other)[alone], counts[alone])[1]
        margin[n_boundaries < MIN_BOUNDARIES] = np.nan
        scores = (own.sum(1) / n, other.sum(1) / n, difference, difference - margin, difference + margin)
        parts.append(np.column_stack([np.full(len(rivals), a), rivals, n, n_boundaries, n_elements, *scores]))
    table = pd.DataFrame(np.vstack([np.empty((0, 10)), *parts]), columns=COMPARISON_COLUMNS[:-1])
    low, high = table["difference_low"], table["difference_high"]
    verdict = np.select([low.isna(), high < 0, low > 0], ["too_few", "better", "worse"], "tied")
    return table.astype(dict.fromkeys(COMPARISON_COLUMNS[:5], int)).assign(verdict=verdict)


def _starts(codes: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(codes, prepend=-1))


def _mean_and_margin(sums: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's mean and 95 % margin, from its clusters' sums and counts. Empty clusters are left out."""
    total, n = sums.sum(axis=1, keepdims=True), counts.sum(axis=1, keepdims=True)
    present = counts > 0
    size = present.sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        without = np.where(present, (total - sums) / (n - counts), 0)
        spread = (present * (without - (without.sum(axis=1) / size)[:, None]) ** 2).sum(axis=1)
        return (total / n)[:, 0], stdtrit(size - 1, 0.975) * np.sqrt(spread * (size - 1) / size)
