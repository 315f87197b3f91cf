"""The neighbour list of a periodic cell, in time linear in the number of atoms."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from ase.data import covalent_radii
from scipy.spatial import KDTree

# In a metal the nearest few neighbours all lie at about one bond length, even beside a surface.
_NEAREST = 3
_SEARCHED_RADII = 3.6  # a metallic bond is up to 2.5 covalent radii long


@dataclass(frozen=True)
class Bonds:
    """Pairs, each listed once. An atom may pair with its own image, or with several images of another."""

    first: np.ndarray
    second: np.ndarray
    vectors: np.ndarray  # from the first atom to the second

    @property
    def lengths(self) -> np.ndarray:
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", self.vectors, self.vectors)))

    def where(self, kept: np.ndarray) -> Bonds:
        return Bonds(self.first[kept], self.second[kept], self.vectors.compress(kept, axis=0))


def bonds_within(cutoff: float, positions: np.ndarray, cell: np.ndarray) -> Bonds:
    inverse = np.linalg.inv(cell)
    fractions = positions @ inverse % 1
    margin = cutoff * np.linalg.norm(inverse, axis=0)
    reach = np.ceil(margin).astype(int)
    shifts = np.indices(2 * reach + 1).reshape(3, -1).T - reach
    # The second half of the shifts starts at zero, and holds one of each opposite pair.
    images = fractions + shifts[len(shifts) // 2 :, None]
    shift, atom = np.nonzero(((images >= -margin) & (images <= 1 + margin)).all(axis=2))
    inside, around = fractions @ cell, images[shift, atom] @ cell
    trees = [KDTree(points, balanced_tree=False) for points in (inside, around)]
    found = trees[0].sparse_distance_matrix(trees[1], cutoff, output_type="ndarray")
    once = (shift[found["j"]] > 0) | (found["i"] < found["j"])
    first, image = found["i"][once], found["j"][once]
    return Bonds(first, atom[image], around.take(image, axis=0) - inside.take(first, axis=0))


def atomic_radii(numbers: np.ndarray, positions: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """Radii in the elements' usual ratios, scaled so that typical neighbours in this cell just touch."""
    radii = covalent_radii[numbers]
    bonds = bonds_within(_SEARCHED_RADII * radii.max(), positions, cell)
    ratios = np.tile(bonds.lengths / (radii[bonds.first] + radii[bonds.second]), 2)
    atoms = np.concatenate([bonds.first, bonds.second])
    order = np.argsort(atoms + ratios / (1 + ratios))  # by atom, and then by ratio
    rank = np.arange(len(order)) - np.searchsorted(atoms[order], atoms[order])
    nearest = ratios[order][rank < _NEAREST]
    return np.asarray(radii * (np.median(nearest) if len(nearest) else 1))


def sums_by_atom(n_atoms: int, atoms: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`np.add.at` into zeros, but several times faster."""
    size = int(np.prod(values.shape[1:]))
    places = size * atoms[:, None] + np.arange(size)
    return np.bincount(places.ravel(), values.ravel(), size * n_atoms).reshape(n_atoms, *values.shape[1:])
