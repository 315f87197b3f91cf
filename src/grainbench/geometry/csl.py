"""Coincidence-site-lattice bicrystals from pymatgen's generator."""

import warnings
from functools import cache, lru_cache
from math import ceil, gcd
from typing import Any

import numpy as np
from ase import Atoms
from ase.geometry import minkowski_reduce
from pymatgen.core.interface import GrainBoundaryGenerator
from pymatgen.io.ase import AseAtomsAdaptor
from pymatgen.symmetry.analyzer import SpacegroupAnalyzer

from grainbench.core.boundary import Indices
from grainbench.geometry.cells import height, stretched, upright
from grainbench.geometry.coincidence import reduced, sigma_of, whole_rotation
from grainbench.geometry.crystals import Crystal
from grainbench.geometry.merge import LOWER, UPPER

# Above this, pymatgen's search for the cell can take minutes.
_MAX_SEARCHED_SIGMA = 51
# Every element is built at these lattice constants and then scaled. Ties between equally short
# vectors then fall the same way for every potential, and so do the labels of the shifts.
_TEMPLATES = {
    "fcc": Crystal("Cu", "fcc", 4.0),
    "bcc": Crystal("Cu", "bcc", 4.0),
    "hcp": Crystal("Cu", "hcp", 3.0, 5.0),
    "dhcp": Crystal("Cu", "dhcp", 3.0, 10.0),
}


def csl_cell(crystal: Crystal, axis: Indices, angle: float, plane: Indices, thickness: float) -> Atoms:
    """The smallest coincidence cell whose grains are `thickness` Å or more along the normal."""
    template = _TEMPLATES[crystal.prototype]
    in_plane = crystal.a / template.a
    along_normal = crystal.c / template.c if crystal.c and template.c else in_plane
    period = height(_template_cell(crystal.prototype, axis, angle, plane, 1)) / 2 * along_normal
    repeats = max(1, ceil(thickness / period - 1e-9))
    atoms = stretched(_template_cell(crystal.prototype, axis, angle, plane, repeats), in_plane, along_normal)
    atoms.symbols[:] = crystal.element
    return atoms


class _Generator(GrainBoundaryGenerator):
    """pymatgen's generator, with an exact cubic cell wherever pymatgen's search is wrong or slow.

    That search has a bounded range, beyond which it silently returns a cell on another plane.
    """

    def get_trans_mat(self, **given: Any) -> tuple[np.ndarray, np.ndarray]:
        if given["lat_type"] != "c":
            return super().get_trans_mat(**given)
        basis, axis, angle = given["trans_cry"], given["r_axis"], given["angle"]
        miller = reduced(2 * basis @ given["surface"])
        sigma = sigma_of(axis, angle)
        if sigma <= _MAX_SEARCHED_SIGMA:
            upper, lower = super().get_trans_mat(**given)
            if round(abs(np.linalg.det(upper))) == sigma and not (upper[:2] @ miller).any():
                return upper, lower
        rotation = np.rint(basis @ whole_rotation(sigma, axis, angle) @ np.linalg.inv(basis)).astype(int)
        upper = _shared_cell(sigma, rotation, miller, basis)
        return upper, upper @ rotation // sigma

    @staticmethod
    def vec_to_surface(vec: np.ndarray) -> Indices:
        """Replaces pymatgen's method, which gives up on high indices. The answer only labels the cell."""
        return reduced(np.rint(4 * np.array(vec)))


def _shared_cell(sigma: int, rotation: np.ndarray, miller: Indices, basis: np.ndarray) -> np.ndarray:
    """Short, right-handed vectors that both lattices share, in terms of `basis`; two lie in the plane."""
    cell = np.eye(3, dtype=int)
    # A vector is shared if `rotation`, which is Σ times the true one, makes it a multiple of Σ.
    for column in rotation.T:
        cell = _flattened(cell, column)
        cell[2] *= sigma // gcd(sigma, int(cell[2] @ column))
        cell = minkowski_reduce(cell @ basis)[1] @ cell
    cell = _flattened(cell, np.array(miller))
    cell = minkowski_reduce(cell @ basis, pbc=[True, True, False])[1] @ cell
    cell[2] -= np.rint(np.linalg.lstsq((cell[:2] @ basis).T, cell[2] @ basis)[0]).astype(int) @ cell[:2]
    return cell if np.linalg.det(cell @ basis) > 0 else -cell


def _flattened(cell: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """The same lattice, with its first two vectors at right angles to `normal`, by Euclid's algorithm."""
    while True:
        cell = cell[np.argsort(np.abs(cell @ normal), kind="stable")]
        if not cell[1] @ normal:
            return cell
        cell[2] -= (cell[2] @ normal) // (cell[1] @ normal) * cell[1]


@cache
def _generator(prototype: str) -> _Generator:
    # The conventional parent would give up to four times the smallest area.
    parent = AseAtomsAdaptor.get_structure(_TEMPLATES[prototype].atoms())
    return _Generator(SpacegroupAnalyzer(parent).get_primitive_standard_structure())


@lru_cache(maxsize=256)
def _template_cell(prototype: str, axis: Indices, angle: float, plane: Indices, repeats: int) -> Atoms:
    with warnings.catch_warnings(action="ignore"):
        # pymatgen's own merge misses close pairs in oblique cells, so it is off.
        built = _generator(prototype).gb_from_parameters(
            axis, angle, expand_times=repeats, plane=plane, rm_ratio=0
        )
    atoms = Atoms(["Cu"] * len(built), cell=built.lattice.matrix, pbc=True)
    # pymatgen rounds to seven digits. The exact coordinates are multiples of this fraction, and
    # restoring them makes symmetry, and distances at the merge threshold, exact.
    divisions = 6 * len(built)
    fractions = np.round(built.frac_coords * divisions) / divisions
    atoms.set_scaled_positions(fractions % 1)
    labels = built.site_properties["grain_label"]
    atoms.new_array("grain", np.array([UPPER if label.startswith("top") else LOWER for label in labels]))
    atoms = upright(atoms)
    atoms.wrap(pbc=[True, True, False])
    return atoms
