"""Round each score to as many decimals as its 95 % interval supports."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_DECIMALS_WITHOUT_INTERVAL = 3
_MAX_DECIMALS = 6


def with_digits(scores: pd.DataFrame) -> pd.DataFrame:
    """Add `digits`: the decimals that give two figures of the distance to the interval's nearer end."""
    return scores.assign(digits=_digits(scores["error"] - scores["error_low"]))


def rounded_comparisons(comparisons: pd.DataFrame) -> pd.DataFrame:
    """Round comparisons as the page shows them, since more digits would make the page too large."""
    margin = comparisons["difference_high"] - comparisons["difference"]
    # With two elements the margin can exceed the errors, which would then round to zero.
    digits = _digits(np.minimum(margin, np.maximum(comparisons["error_a"], comparisons["error_b"])))
    errors = {name: _rounded(comparisons[name], digits) for name in ("error_a", "error_b")}
    return comparisons.assign(**errors, **_rounded_gaps(comparisons, digits), digits=digits)


def gap_as_text(difference: float, low: float, high: float) -> list[str]:
    """A difference and the ends of its interval, as text with signs."""
    gap = pd.DataFrame({"difference": [difference], "difference_low": low, "difference_high": high})
    digits = _digits(gap["difference_high"] - difference)
    return [
        np.format_float_positional(value.item() + 0.0, min_digits=digits.item(), sign=True).rstrip(".")
        for value in _rounded_gaps(gap, digits).values()
    ]


def _rounded_gaps(comparisons: pd.DataFrame, digits: np.ndarray) -> dict[str, np.ndarray]:
    rounded = {"difference": _rounded(comparisons["difference"], digits)}
    for name in ("difference_low", "difference_high"):
        # An end's sign decides the verdict, so an end must not round to zero.
        end = comparisons[name].to_numpy(float)
        near = _rounded(end, digits)
        rounded[name] = np.where(near != 0, near, _rounded(end, _two_figures(np.abs(end))))
    return rounded


def _digits(margin: ArrayLike) -> np.ndarray:
    return _two_figures(np.asarray(margin, float)).clip(0, _MAX_DECIMALS)


def _two_figures(size: np.ndarray) -> np.ndarray:
    """The decimals that show each size to two significant figures."""
    decimals = 1 - np.floor(np.log10(np.where(size > 0, size, np.nan)))
    return np.nan_to_num(decimals, nan=_DECIMALS_WITHOUT_INTERVAL).astype(int)


def _rounded(values: ArrayLike, digits: np.ndarray) -> np.ndarray:
    return np.asarray((np.asarray(values, float) * 10.0**digits).round() / 10.0**digits)
