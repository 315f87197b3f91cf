"""Coincidence-site-lattice bicrystals from pymatgen's generator."""

import warnings
from functools import lru_cache
from math import ceil
from typing import Any

import numpy as np
from ase import Atoms
from ase.geometry import minkowski_reduce
from pymatgen.core.interface import GrainBoundaryGenerator
from pymatgen.io.ase import AseAtomsAdaptor
from pymatgen.symmetry.analyzer import SpacegroupAnalyzer

from grainbench.geometry.cells import height, stretched, upright
from grainbench.geometry.coincidence import Indices, reduced, sigma_of
from grainbench.geometry.crystals import Crystal
from grainbench.geometry.merge import LOWER, UPPER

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
    """pymatgen searches a bounded range for the cell, and silently returns a wrong one if that fails."""

    def get_trans_mat(self, **given: Any) -> tuple[np.ndarray, np.ndarray]:
        upper, lower = super().get_trans_mat(**given)
        if given["lat_type"] != "c":
            return upper, lower
        basis, axis = given["trans_cry"], given["r_axis"]
        miller = reduced(2 * basis @ given["surface"])
        sigma = sigma_of(axis, given["angle"])
        if round(abs(np.linalg.det(upper))) == sigma and not (upper[:2] @ miller).any():
            return upper, lower
        # The twist about the same axis has the same coincidence lattice, and is within the range.
        upper, lower = super().get_trans_mat(**given | {"surface": axis})
        change = _onto_plane(upper @ miller, upper @ basis)
        return change @ upper, change @ lower

    @staticmethod
    def vec_to_surface(vec: np.ndarray) -> Indices:
        """pymatgen's own gives up on high indices. Its answer only labels the cell."""
        return reduced(np.rint(4 * np.array(vec)))


def _onto_plane(heights: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """The change to a short, right-handed basis whose first two vectors have no height."""
    change = np.eye(3, dtype=int)
    while np.count_nonzero(change @ heights) > 1:  # Euclid's algorithm
        change = change[np.argsort(np.abs(change @ heights), kind="stable")]
        change[2] -= (change[2] @ heights) // (change[1] @ heights) * change[1]
    change = change[np.argsort(np.abs(change @ heights), kind="stable")]
    change = minkowski_reduce(change @ vectors, pbc=[True, True, False])[1] @ change
    change[2] -= (
        np.rint(np.linalg.lstsq((change[:2] @ vectors).T, change[2] @ vectors)[0]).astype(int) @ change[:2]
    )
    return change if np.linalg.det(change @ vectors) > 0 else -change


@lru_cache(maxsize=256)
def _template_cell(prototype: str, axis: Indices, angle: float, plane: Indices, repeats: int) -> Atoms:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # The conventional parent would give up to four times the smallest area.
        parent = SpacegroupAnalyzer(
            AseAtomsAdaptor.get_structure(_TEMPLATES[prototype].atoms())
        ).get_primitive_standard_structure()
        # pymatgen's own merge misses close pairs in oblique cells, so it is off.
        built = _Generator(parent).gb_from_parameters(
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
