"""The γ-surface: the static boundary energy at each in-plane shift."""

from collections.abc import Iterator

import numpy as np
from ase import Atoms

from grainbench.core.errors import DIVERGED, NONE
from grainbench.core.results import Engine, Record
from grainbench.core.units import JM2_PER_EV_A2
from grainbench.geometry.bicrystal import Bicrystal
from grainbench.geometry.cells import plane_area
from grainbench.geometry.merge import EndlessChainError

TIE = 1e-4  # J/m²
_ATOMS_PER_REQUEST = 50_000


def boundary_energy(energy: float, n_atoms: int, e0: float, area: float) -> float:
    """γ in J/m², the mean of the cell's two boundaries."""
    return (energy - n_atoms * e0) / (2 * area) * JM2_PER_EV_A2


def scan(engine: Engine, bicrystal: Bicrystal, e0: float, grid: int, use_symmetry: bool) -> Record:
    """`surface` holds γ at point i·grid + j, or None where the merge has no answer."""
    from grainbench.geometry.symmetry import equivalent_shifts  # loads SciPy

    stands_for = equivalent_shifts(bicrystal, grid) if use_symmetry else np.arange(grid * grid)
    area = plane_area(bicrystal.atoms)
    gammas = np.full(grid * grid, np.nan)
    cost = {"atom_calls": 0, "model_seconds": 0.0}
    for cells in _requests(bicrystal, np.unique(stands_for).tolist(), grid):
        answer = engine.energies(list(cells.values()))
        if answer["error"] != NONE:
            return answer | {"message": f"in the scan: {answer['message']}"}
        for (point, atoms), energy in zip(cells.items(), answer["energies"], strict=True):
            gammas[point] = boundary_energy(energy, len(atoms), e0, area)
        cost = {name: total + answer[name] for name, total in cost.items()}
    surface = gammas[stands_for]
    if np.isnan(surface).all():
        return {"error": DIVERGED, "message": "every shift merges into an endless chain; lower merge_ratio"}
    i, j = divmod(int(np.flatnonzero(surface <= np.nanmin(surface) + TIE)[0]), grid)
    return cost | {
        "error": NONE,
        "shift_a": i / grid,
        "shift_b": j / grid,
        "surface": [None if np.isnan(gamma) else gamma for gamma in surface.tolist()],
    }


def _requests(bicrystal: Bicrystal, points: list[int], grid: int) -> Iterator[dict[int, Atoms]]:
    cells: dict[int, Atoms] = {}
    for point in points:
        try:
            cells[point] = bicrystal.shifted(point // grid / grid, point % grid / grid, break_chains=False)
        except EndlessChainError:
            continue
        if len(cells) * len(bicrystal.atoms) >= _ATOMS_PER_REQUEST:
            yield cells
            cells = {}
    if cells:
        yield cells
