"""Surface energies from the separation track's cleaved cells, at no further cost."""

from collections.abc import Iterable
from typing import NamedTuple

from grainbench.core.boundary import Boundary, Parent
from grainbench.core.potential_results import PotentialResults
from grainbench.core.results import Excluded, Failure, Result
from grainbench.core.units import JM2_PER_EV_A2
from grainbench.core.values import OUTLIER
from grainbench.stages.bulk import BULK
from grainbench.stages.cleave import CLEAVAGE, is_outlier, outlier_message
from grainbench.tracks.crystal.quantities import surface_measure
from grainbench.tracks.crystal.stage import Measured

_FACES = {"uncleaved": 1, "cleaved": 2}  # interfaces in the cell, per boundary


class Parts(NamedTuple):
    """W_sep is twice the surface's energy less the boundary's, so its error is the sum of these two."""

    surface: float
    boundary: float


def surface_of(boundary: Boundary) -> str | None:
    """The cleaved surface's name. None for an asymmetric boundary, which gives a mean of two surfaces."""
    first, second = (
        surface_measure(plane, boundary.elemental) for plane in (boundary.gb_plane, boundary.join_plane)
    )
    return first if first == second else None


def surfaces_of(cleaved: Iterable[Boundary]) -> dict[tuple[Parent, str], Boundary]:
    """The boundary chosen for each surface: the thickest, preferring those with a DFT value."""
    ranked = sorted(cleaved, key=lambda b: (dft_surface(b) is None, -(b.dft_n_atoms or 0) / b.area, b.gb_id))
    chosen: dict[tuple[Parent, str], Boundary] = {}
    for boundary in ranked:
        if measure := surface_of(boundary):
            chosen.setdefault((boundary.elemental, measure), boundary)
    return chosen


def dft_surface(boundary: Boundary) -> float | None:
    if boundary.dft_wsep_jm2 is None or boundary.dft_gb_energy is None:
        return None
    return (boundary.dft_wsep_jm2 + boundary.dft_gb_energy) / 2


def face_energy(boundary: Boundary, side: str, results: PotentialResults) -> float | Result | None:
    """The cleaved cell's surface energy or the uncleaved cell's γ, in J/m², or why there is none."""
    cell, bulk = results.outcome(CLEAVAGE.task(boundary, side)), results.result(BULK.task(boundary.parent))
    if cell is None or isinstance(cell, Failure | Excluded):
        return cell
    if is_outlier(cell.energy, limit := results.potential.energy_limit_ev):
        return Measured(lack=OUTLIER, reason=outlier_message(side, limit))
    assert bulk and cell.n_atoms and cell.area
    return (
        (cell.energy - cell.n_atoms * bulk.e0)
        / (_FACES[side] * boundary.per_cell * cell.area)
        * JM2_PER_EV_A2
    )


def parts_of_error(boundary: Boundary, results: PotentialResults) -> Parts | None:
    gamma, surface = (face_energy(boundary, side, results) for side in _FACES)
    dft, dft_gamma = dft_surface(boundary), boundary.dft_gb_energy
    if isinstance(gamma, float) and isinstance(surface, float) and dft is not None and dft_gamma is not None:
        return Parts(2 * (surface - dft), dft_gamma - gamma)
    return None
