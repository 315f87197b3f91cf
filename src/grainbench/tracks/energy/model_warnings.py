"""Warnings about a potential's γ, and about the cell and compound of a user's boundary."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from grainbench.core.boundary import Boundary
from grainbench.core.model_warnings import ModelWarning
from grainbench.core.results import Result
from grainbench.core.stage import AnyTask
from grainbench.geometry.crystals import starting_cell
from grainbench.quantities.gamma import is_wrongly_negative
from grainbench.stages.build import BUILD, Built
from grainbench.stages.bulk import BULK, Lattice

if TYPE_CHECKING:
    import pandas as pd

_SAME_GAMMA = 0.005  # J/m²
_STRAINED = 0.005  # in two 20 Å grains of copper, this stores about 0.004 J/m²


def negative_warnings(gammas: Iterable[tuple[Boundary, float]]) -> Iterator[ModelWarning]:
    by_element: dict[str, list[tuple[float, str, float | None]]] = {}
    for boundary, gamma in gammas:
        if is_wrongly_negative(gamma, boundary.dft_gb_energy) and not boundary.lacks_chemical_potential:
            by_element.setdefault(boundary.element, []).append(
                (gamma, boundary.gb_id, boundary.dft_gb_energy)
            )
    for element, found in by_element.items():
        gamma, gb_id, dft = min(found)
        more = f" So it is for {len(found) - 1} more of {element}." * (len(found) > 1)
        message = f"{gb_id} has a negative γ, {gamma:.3f} J/m², where DFT has {dft:.3f}.{more}"
        yield ModelWarning(element, "negative_boundary", message)


GAVE_WAY = (
    "When it is shaken, a grain gives way, so its values are from before that, and γ may be too high. "
    "Give thicker grains, or a periodic cell in place of a slab."
)


def gave_way_warning(element: str, gb_id: str) -> ModelWarning:
    return ModelWarning(element, "thin_grain", f"{gb_id}: {GAVE_WAY}")


def description_warnings(rows: pd.DataFrame) -> Iterator[ModelWarning]:
    """Warn if a boundary is both a tilt and a twist, and the start that `hybrid` skips ends lower."""
    gaps = rows["g_hybrid"] - rows["g_lower"]
    for _, apart in gaps[gaps > _SAME_GAMMA].groupby(rows["element"]):
        row = rows.loc[apart.idxmax()]
        more = f" So it is for {len(apart) - 1} more; see g_lower in boundaries.csv." * (len(apart) > 1)
        yield ModelWarning(
            row["element"],
            "lower_description",
            f"{row['gb_id']} is also a {row['also_described_as']}. As a {row['type']} its hybrid γ "
            f"is {row['g_hybrid']:.3f} J/m², and the other start reaches {row['g_lower']:.3f}.{more}",
        )


def user_cell_warnings(
    boundary: Boundary, outcome_of: Callable[[AnyTask], Result | None]
) -> Iterator[ModelWarning]:
    if not boundary.user_cell:
        return
    built, own = outcome_of(BUILD.task(boundary)), outcome_of(BULK.task(boundary.parent))
    if isinstance(built, Built) and built.strain and built.strain > _STRAINED:
        yield ModelWarning(
            boundary.element,
            "strained_grains",
            f"The grains of {boundary.gb_id} are strained by {100 * built.strain:.1f} % to share one plane. "
            "That energy counts into γ, and grows with their thickness.",
        )
    pure = {one.element: outcome_of(BULK.task(one)) for end in boundary.user_cell.ends for one in end}
    energies = {symbol: found.e0 for symbol, found in pure.items() if isinstance(found, Lattice)}
    symbols = list(starting_cell(boundary.parent).symbols)
    if isinstance(own, Lattice) and energies.keys() >= set(symbols):
        formation = own.e0 - sum(energies[symbol] for symbol in symbols) / len(symbols)
        if formation > 0:
            yield ModelWarning(
                boundary.element,
                "unstable_compound",
                f"{boundary.element} lies {formation:.3f} eV per atom above its pure elements, so they allow "
                "no range of chemical potentials, and the two ends of γ are swapped.",
            )
