"""Find a cell's space group, make the cell exactly symmetric, and tell whether a relaxation kept it so."""

import numpy as np
import spglib
from ase import Atoms
from scipy.spatial import KDTree

from grainbench.core.symmetry import Symmetry

_TOLERANCE = 0.01  # Å
_TIPPED = 0.01  # an operation whose z·z is further than this from ±1 moves the normal


def symmetrised(start: Atoms, keep_normal: bool, within: float = _TOLERANCE) -> tuple[Atoms, Symmetry]:
    """The nearest cell with exactly the space group that `start` has to `within` Å, and that group.

    `keep_normal` leaves out the operations that a stretch along z would break.
    """
    fractions = start.get_scaled_positions(wrap=False)
    rotations, translations = _operations(start, keep_normal, within)
    atoms = start.copy()
    atoms.set_cell(_symmetric_cell(start.cell.array, rotations), scale_atoms=True)
    cell = atoms.cell.array
    cartesian = cell.T @ rotations @ np.linalg.inv(cell.T)
    lookup = KDTree(fractions % 1 % 1 * atoms.cell.lengths(), boxsize=atoms.cell.lengths())

    first, maps = np.full(len(atoms), -1), np.zeros((len(atoms), 3, 3))
    for atom in range(len(atoms)):
        if first[atom] >= 0:
            continue
        images = rotations @ fractions[atom] + translations
        reached = _nearest(images, fractions, cell, lookup)
        images -= np.rint(images - fractions[reached])
        stays = reached == atom
        move = (images[stays].mean(axis=0) - fractions[atom]) @ cell
        atoms.positions[reached] = images @ cell + cartesian @ move
        first[reached], maps[reached] = atom, cartesian @ cartesian[stays].mean(axis=0)
    return atoms, Symmetry(first, maps)


def keeps_symmetry(start: Atoms, relaxed: Atoms, keep_normal: bool) -> bool:
    """Whether a relaxation from `start` ended with all of its symmetry."""
    exact, symmetry = symmetrised(start, keep_normal)
    moves = relaxed.get_scaled_positions(wrap=False) @ exact.cell.array - exact.positions
    moves -= moves.mean(axis=0)
    return bool(np.linalg.norm(moves - symmetry.project(moves), axis=1).max() < _TOLERANCE / 2)


def _operations(atoms: Atoms, keep_normal: bool, within: float) -> tuple[np.ndarray, np.ndarray]:
    cell = atoms.cell.array
    described = (cell.tolist(), atoms.get_scaled_positions().tolist(), atoms.numbers.tolist())
    found = spglib.get_symmetry_dataset(described, within)
    if found is None:  # as when two atoms overlap
        return np.eye(3)[None], np.zeros((1, 3))
    upright = 1 - np.abs((cell.T @ found.rotations @ np.linalg.inv(cell.T))[:, 2, 2]) < _TIPPED
    kept = upright | (not keep_normal)
    return found.rotations[kept], found.translations[kept]


def _symmetric_cell(cell: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    """The cell with its metric averaged over the group. The plane of its first two vectors stays."""
    metric = cell @ cell.T
    mean = (rotations.transpose(0, 2, 1) @ metric @ rotations).mean(axis=0)
    return np.asarray(np.linalg.cholesky(mean) @ np.linalg.solve(np.linalg.cholesky(metric), cell))


def _nearest(points: np.ndarray, fractions: np.ndarray, cell: np.ndarray, lookup: KDTree) -> np.ndarray:
    """The atom at each point. The tree takes the cell as square, so it only names the candidates."""
    count = min(len(fractions), 4)
    near = lookup.query(points % 1 % 1 * np.linalg.norm(cell, axis=1), [*range(1, count + 1)])[1]
    apart = (fractions[near] - points[:, None] + 0.5) % 1 - 0.5
    return np.asarray(near[np.arange(len(near)), np.linalg.norm(apart @ cell, axis=2).argmin(axis=1)])
