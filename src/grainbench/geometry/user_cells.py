"""A user's own cell at another lattice, and the single-crystal slabs that have its free surfaces."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from ase import Atoms

from grainbench.core.boundary import UserCell
from grainbench.core.results import unpacked
from grainbench.geometry.cells import plane_area
from grainbench.geometry.cleave import OPENING
from grainbench.geometry.merge import LOWER, merge_close_atoms

_OVERLAP = 0.3  # bonds


def wanted_plane(user_cell: UserCell, crystal: Atoms) -> tuple[np.ndarray, float]:
    """The mean of the two grains' in-plane cells in `crystal`, and the misfit strain that remains."""
    vectors = np.reshape(user_cell.planes, (2, 2, 3)) @ crystal.cell.array
    cells = np.linalg.cholesky(vectors @ vectors.transpose(0, 2, 1))
    mean = cells.mean(axis=0)
    return mean, float(np.abs(np.linalg.svd(np.linalg.solve(cells, mean), compute_uv=False) - 1).max())


def fitted(user_cell: UserCell, crystal: Atoms) -> Atoms:
    """The user's cell, strained to the in-plane lattice of `crystal` and to its volume per atom."""
    atoms, plane = unpacked(user_cell.cell), wanted_plane(user_cell, crystal)[0]
    swelling = crystal.get_volume() / len(crystal) / user_cell.volume
    strain = np.diag([1, 1, swelling * plane_area(atoms) / np.linalg.det(plane)])
    strain[:2, :2] = np.linalg.solve(atoms.cell.array[:2, :2], plane)
    atoms.set_cell(atoms.cell.array @ strain, scale_atoms=True)
    return atoms


def surface_slab(slab: Atoms, centre: tuple[float, ...], grain: int, bond: float) -> Atoms:
    """The outer half of one grain and its image, so that both faces end just as that grain does.

    `centre` is an inversion centre of the grain's crystal, in fractions of the cell.
    """
    point = centre @ slab.cell.array
    outward = (slab.positions[:, 2] - point[2]) * (-1 if grain == LOWER else 1)
    half = slab[outward > -_OVERLAP * bond]
    image = half.copy()
    image.positions = 2 * point - half.positions
    whole = half + image
    whole.center(OPENING / 2, axis=2)
    whole = merge_close_atoms(whole, bond / 2)
    del whole.arrays["grain"]
    whole.wrap()
    return whole


def net_composition(atoms: Atoms, surface_slabs: Sequence[Atoms]) -> Counter[str]:
    """Twice the number of atoms of each element that remain after subtracting half of each surface slab."""
    counts = Counter({symbol: 2 * count for symbol, count in atoms.symbols.formula.count().items()})
    for slab in surface_slabs:
        counts.subtract(slab.symbols.formula.count())
    return counts
