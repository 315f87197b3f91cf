"""Coincidence-site-lattice bicrystals from pymatgen's generator."""

import warnings
from functools import lru_cache
from math import ceil

import numpy as np
from ase import Atoms
from pymatgen.core.interface import GrainBoundaryGenerator
from pymatgen.io.ase import AseAtomsAdaptor
from pymatgen.symmetry.analyzer import SpacegroupAnalyzer

from grainbench.geometry.cells import height, stretched, upright
from grainbench.geometry.crystals import Crystal
from grainbench.geometry.merge import LOWER, UPPER

Indices = tuple[int, ...]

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


@lru_cache(maxsize=256)
def _template_cell(prototype: str, axis: Indices, angle: float, plane: Indices, repeats: int) -> Atoms:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # The conventional parent would give up to four times the smallest area.
        parent = SpacegroupAnalyzer(
            AseAtomsAdaptor.get_structure(_TEMPLATES[prototype].atoms())
        ).get_primitive_standard_structure()
        # pymatgen's own merge misses close pairs in oblique cells, so it is off.
        built = GrainBoundaryGenerator(parent).gb_from_parameters(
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
