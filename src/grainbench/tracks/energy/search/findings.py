"""A finished search's columns, warnings and rows in the report."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from grainbench.core.boundary import Boundary
from grainbench.core.model_warnings import ModelWarning
from grainbench.core.results import Excluded, Json, Result
from grainbench.quantities.gamma import GAMMA
from grainbench.stages.relax import RelaxedBoundary
from grainbench.stages.search.results import Searched

if TYPE_CHECKING:
    import pandas as pd

SEARCH_COLUMNS: dict[str, object] = {
    "search_start": str,
    "g_search_own": float,
    "search_gap": float,
    "search_removed": float,
    "search_cell": str,
    "search_calls": "Int64",
    "search_levelled": "boolean",
    "search_collapsed": "Int64",
    "search_check_dft": "boolean",
    "search_exclusion": str,
}
_FAR_BELOW = 0.05  # as a fraction of `best`; the gap must also exceed DFT's uncertainty
_LEVEL = 0.005  # J/m²
_LEAST_TRIALS = 200  # with fewer, a flat curve shows nothing


def is_far_below(gamma: float, best: float) -> bool:
    return bool(best - gamma > max(GAMMA.floor, _FAR_BELOW * abs(best)))


def has_levelled(found: Searched) -> bool:
    """Whether the second half of the search's calls barely lowered γ."""
    records = zip(found.record_calls, found.record_gammas, strict=True)
    halfway = min((gamma for calls, gamma in records if calls <= found.calls / 2), default=float("inf"))
    return found.trials >= _LEAST_TRIALS and halfway - found.gamma < _LEVEL


def search_columns(found: Result | None, start: str, best: Result | None) -> dict[str, object]:
    """The search's columns of `boundaries.csv`. `start` names the result that `g_search` reports."""
    if not isinstance(found, Searched):
        return {"search_exclusion": found.exclusion} if isinstance(found, Excluded) else {}
    rival = best.gamma if isinstance(best, RelaxedBoundary) else float("nan")
    return {
        "search_start": start,
        "g_search_own": found.gamma,
        "search_gap": max(rival - found.gamma, 0),
        "search_removed": found.removed,
        "search_cell": cell_name(*found.supercell),
        "search_calls": found.calls,
        "search_levelled": has_levelled(found),
        "search_collapsed": found.collapsed,
        "search_check_dft": is_far_below(found.gamma, rival),
    }


def cell_name(m: int, k: int, n: int) -> str:
    return f"{m}x{n}" + f"+{k}" * bool(k)


def search_warnings(boundary: Boundary, found: Result | None, best: float) -> Iterator[ModelWarning]:
    if isinstance(found, Searched) and is_far_below(found.gamma, best):
        yield ModelWarning(
            boundary.element,
            "far_below_best",
            f"The search took {boundary.gb_id} from {best:.3f} to {found.gamma:.3f} J/m². That is a new "
            "structure or a hole in the potential: check the cell of `export --protocol search` with DFT.",
        )
    if isinstance(found, Searched) and found.collapsed:
        yield ModelWarning(
            boundary.element,
            "search_collapsed",
            f"{found.collapsed} of {found.trials} trials of {boundary.gb_id} diverged, so the potential may "
            f"have a hole there. The first: {found.collapse}.",
        )


def searches_in(rows: pd.DataFrame) -> list[Json]:
    """The report's row for each boundary whose search has a result."""
    rows = rows[rows["g_search_own"].notna()]
    # A start that lies under `best` is one that does not count.
    shifts = rows[["g_zero", "g_shift"]].where(lambda both: both.ge(rows["g_best"], axis=0)).min(axis=1)
    gain = shifts - rows["g_search_own"]
    shown = rows[["gb_id", "g_best", "g_search", *SEARCH_COLUMNS]].assign(
        g_shifts=shifts, gain=gain, beat_shifts=gain > GAMMA.resolution
    )
    return list(json.loads(shown.to_json(orient="records")))


def searches_in_words(label: str, searches: Sequence[Json]) -> Iterator[str]:
    """The terminal's sentence on how often the search beat the rigid shifts."""
    if compared := [row for row in searches if row["gain"] is not None]:
        gains = [row["gain"] for row in compared if row["beat_shifts"]]
        size = f", by up to {max(gains):.3f} J/m²" if gains else ""
        of = f"{len(compared)} {GAMMA.noun[len(compared) > 1]}"
        yield f"{label}: the search beat the shifts on {len(gains)} of {of}{size}."
