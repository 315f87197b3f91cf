"""γ and the excess volume of the boundaries that have no DFT value, and what `stable` says of the others."""

from collections.abc import Callable, Iterator, Sequence

import pandas as pd

from grainbench.core.boundary import Boundary
from grainbench.core.model_warnings import ModelWarning
from grainbench.core.results import Json
from grainbench.core.track import Prediction, Scope
from grainbench.quantities.gamma import EXCESS_VOLUME, GAMMA, SEARCH, STABLE
from grainbench.stages.shake import SADDLE
from grainbench.stages.stable import AS_GIVEN, SHIFTS
from grainbench.tracks.energy.model_warnings import GAVE_WAY
from grainbench.tracks.energy.protocols import SUFFIX
from grainbench.tracks.energy.rows import states_of

_NOT_LOWEST = 0.02  # J/m²; thinner grains alone can lower γ by less
_UNSEARCHED = (
    "It is from one start, and may lie well above the stable structure; add stable to the protocols."
)
_SHIFTS_ONLY = "It cannot be searched, so this is the lowest of a few shifts, and the mean of two boundaries."


def predictions_in(
    rows: pd.DataFrame, scope: Scope, protocol_of: Callable[[Boundary], str | None]
) -> Iterator[Prediction]:
    for place, boundary in enumerate(scope.boundaries):
        if not (protocol := protocol_of(boundary)):
            continue
        own = rows.iloc[[place]]
        (state,), (row,) = states_of(own, protocol, scope.method), own.to_dict("records")
        gamma, volume = (row[f"{name}_{SUFFIX[protocol]}"] for name in ("g", "ev"))
        yield Prediction(boundary.gb_id, GAMMA.key, gamma, state, protocol, _remark(row, protocol))
        yield Prediction(boundary.gb_id, EXCESS_VOLUME.key, volume, state, protocol)


def _remark(row: Json, protocol: str) -> str:
    remarks = [_UNSEARCHED] * (protocol not in (STABLE, SEARCH))
    if row[f"g_{SUFFIX[protocol]}"] < 0:
        remarks.append(
            "A negative γ means that the potential prefers another crystal, so it is not the boundary's own."
        )
    elif protocol == STABLE and row["stable_found_by"] == SHIFTS:
        remarks.append(_SHIFTS_ONLY)
    if row["stable_found_by"] == AS_GIVEN and row["g_zero"] - row["g_stable"] > SADDLE:
        remarks.append(
            f"As given, it relaxes to γ = {row['g_zero']:.3f} J/m². That is a saddle, which falls to "
            f"{row['g_stable']:.3f} when it is shaken."
        )
    if protocol == STABLE and row["_gave_way"] == 1:
        remarks.append(GAVE_WAY)
    if row["rich"] == "middle":
        remarks.append(
            f"It is off its crystal's composition, so γ runs from {row['g_low']:.3f} to {row['g_high']:.3f} "
            "J/m² with the chemical potentials, and this is the middle."
        )
    return " ".join(remarks)


def saddles_in(rows: pd.DataFrame) -> list[Json]:
    """The scored cells that fall when they are shaken, the furthest first."""
    falls = (rows["g_hybrid"] - rows["g_shaken"]).loc[lambda fall: fall > SADDLE].sort_values(ascending=False)
    found = rows.loc[falls.index, ["gb_id", "g_hybrid", "g_shaken", "g_stable"]].round(4)
    return list(found.astype(object).where(found.notna(), None).to_dict("records"))


def saddles_in_words(label: str, saddles: Sequence[Json]) -> Iterator[str]:
    for first in saddles[:1]:
        more = f" So {'are' if len(saddles) > 2 else 'is'} {len(saddles) - 1} more." * (len(saddles) > 1)
        yield (
            f"{label}: the scored cell of {first['gb_id']} is a saddle. It keeps its symmetry, as DFT's did, "
            f"at γ = {first['g_hybrid']:.3f} J/m², and falls to {first['g_shaken']:.3f} when shaken.{more}"
        )


def stable_warnings(rows: pd.DataFrame) -> Iterator[ModelWarning]:
    for row in rows[rows["_stable_collapsed"] > 0].drop_duplicates("element").to_dict("records"):
        message = f"Trials of {row['gb_id']} diverged in the search for its stable structure."
        yield ModelWarning(row["element"], "search_collapsed", f"{message} The potential may have a hole.")
    lowest = rows.filter(["g_zero", "g_shift", "g_dft_start", "g_shaken"]).min(axis=1)
    missed = (rows["g_stable"] - lowest > _NOT_LOWEST) & rows["stable_found_by"].ne(AS_GIVEN)
    for place in rows.index[missed]:
        yield ModelWarning(
            rows["element"][place],
            "stable_not_lowest",
            f"Another start of {rows['gb_id'][place]} reaches γ = {lowest[place]:.3f} J/m², below the "
            f"{rows['g_stable'][place]:.3f} of `stable`. Try the protocol `search` on it.",
        )
