"""Which shifts of a bicrystal give the same structure.

If one rotation maps each grain onto itself, with translations that differ by d, it turns the
bicrystal at shift s into the one at R·s + d. If it swaps the grains, the new shift is the negative
of that. The identity rotation gives the displacement-shift lattice. Merging treats all atoms
alike, so it keeps these equivalences.
"""

from collections.abc import Iterator

import numpy as np
import spglib
from scipy.spatial import KDTree

from grainbench.geometry.bicrystal import Bicrystal
from grainbench.geometry.merge import LOWER, UPPER

_TOLERANCE = 1e-4  # Å


def equivalent_shifts(bicrystal: Bicrystal, grid: int) -> np.ndarray:
    """For each point i·grid + j of the scan, the lowest point that gives the same structure."""
    cell = bicrystal.atoms.cell
    lengths = cell.lengths()
    points = np.indices((grid, grid)).reshape(2, -1).T / grid
    shifts = cell.scaled_positions(points @ bicrystal.scan_vectors)
    tree = _periodic_tree(shifts, lengths)
    # A rectangular grid holds some shifts twice.
    first = np.array([min(same) for same in tree.query_ball_point(tree.data, _TOLERANCE)])
    lowest = first.copy()
    # Many operations of the two grains move a shift alike.
    moves = {
        (*(sign * rotation[:2, :2]).flat, *((sign * offset[:2]).round(6) % 1).round(6)): (
            rotation,
            offset,
            sign,
        )
        for rotation, offset, sign in _operations(bicrystal)
    }
    for rotation, offset, sign in moves.values():
        images = sign * (shifts @ rotation.T + offset)
        distances, found = tree.query(images * lengths, distance_upper_bound=_TOLERANCE)
        on_grid = np.isfinite(distances)
        lowest[on_grid] = np.minimum(lowest[on_grid], first[found[on_grid]])
    return lowest[lowest]


def _operations(bicrystal: Bicrystal) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
    atoms = bicrystal.atoms
    lengths = atoms.cell.lengths()
    fractions = atoms.get_scaled_positions(wrap=False)
    lower, upper = (fractions[atoms.arrays["grain"] == grain] for grain in (LOWER, UPPER))
    lattice = spglib.get_symmetry((atoms.cell.array.tolist(), [[0.0, 0.0, 0.0]], [1]), _TOLERANCE)
    assert lattice is not None
    for rotation in lattice["rotations"]:
        if rotation[2, :2].any():  # it tips the boundary plane
            continue
        for sign, targets in ((1, (lower, upper)), (-1, (upper, lower))):
            for_lower = _translations(lower @ rotation.T, targets[0], lengths)
            for_upper = _translations(upper @ rotation.T, targets[1], lengths)
            for offset in (for_lower[:, None] - for_upper[None]).reshape(-1, 3):
                if abs(offset[2] - round(offset[2])) * lengths[2] < _TOLERANCE:
                    yield rotation, offset, sign


def _translations(slab: np.ndarray, target: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Every translation that maps `slab` onto `target`. Neither may be split across the cell's top."""
    tree = _periodic_tree(target, lengths)
    bottom = target[(target[:, 2] - target[:, 2].min()) * lengths[2] < _TOLERANCE]
    candidates = bottom - slab[np.argmin(slab[:, 2])]

    def fits(translation: np.ndarray) -> bool:
        distances, _ = tree.query((slab + translation) * lengths, distance_upper_bound=_TOLERANCE)
        return bool(np.isfinite(distances).all())

    return candidates[[len(slab) == len(target) and fits(translation) for translation in candidates]]


def _periodic_tree(fractions: np.ndarray, lengths: np.ndarray) -> KDTree:
    # The second modulo catches a tiny negative number, which the first rounds up to the length.
    return KDTree(fractions * lengths % lengths % lengths, boxsize=lengths)
