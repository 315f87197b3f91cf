"""The cells that a boundary's relaxations start from, at the potential's own lattice."""

from math import ceil

import numpy as np
from ase import Atoms

from grainbench.core.boundary import Boundary
from grainbench.core.errors import InputError
from grainbench.core.method import Method
from grainbench.geometry.basal import basal_cell
from grainbench.geometry.bicrystal import Bicrystal
from grainbench.geometry.cells import stretched, upright, with_plane_of
from grainbench.geometry.cleave import boundary_planes, opened
from grainbench.geometry.crystals import BASAL_STACKING, Crystal
from grainbench.geometry.merge import LOWER, UPPER
from grainbench.reference.gbdb import dft_cell


def unmerged_cell(boundary: Boundary, crystal: Crystal, thickness: float) -> Atoms:
    if boundary.parent.hexagonal and boundary.cells_file:
        return basal_cell(dft_cell(boundary, "initial"), crystal, thickness)
    # Only the jobs that build pay for importing pymatgen.
    from grainbench.geometry.csl import csl_cell

    return csl_cell(crystal, boundary.rotation_axis, boundary.rotation_angle, boundary.gb_plane, thickness)


def dft_start_cell(boundary: Boundary, crystal: Crystal, ideal: Atoms) -> Atoms:
    """DFT's relaxed cell, mapped into the in-plane cell of the `ideal` build."""
    return with_plane_of(_at_lattice(upright(dft_cell(boundary, "relaxed")), boundary, crystal), ideal)


def reference_precursor(boundary: Boundary, crystal: Crystal) -> tuple[Atoms, tuple[float, ...]]:
    """DFT's initial cell, gap and all, and the planes at which it cleaves."""
    stored = upright(dft_cell(boundary, "initial"))
    return _at_lattice(stored, boundary, crystal), boundary_planes(stored)


def built_precursor(bicrystal: Bicrystal) -> tuple[Atoms, tuple[float, ...]]:
    """The unshifted build, and the planes at which it cleaves."""
    return bicrystal.shifted(), bicrystal.planes


def built_slabs(bicrystal: Bicrystal) -> Atoms | None:
    """A build's two grains pulled apart, less as many atoms as its merge takes, in whole layers.

    Opening the merged cell instead can leave a merged atom buried under a surface, which overstates
    W_sep by up to 0.2 J/m². None if whole layers cannot make up the number.
    """
    atoms = bicrystal.atoms
    surplus = len(atoms) - len(bicrystal.shifted())
    heights = atoms.positions[:, 2]
    grains = [np.flatnonzero(atoms.arrays["grain"] == grain) for grain in (LOWER, UPPER)]
    lower, upper = (grain[np.argsort(heights[grain])] for grain in grains)
    in_lower_layer, in_upper_layer = (int((heights[g] - heights[g[0]] < 1e-4).sum()) for g in (lower, upper))
    shares = [n for n in range(0, surplus + 1, in_lower_layer) if (surplus - n) % in_upper_layer == 0]
    if not shares:
        return None
    from_lower = min(shares, key=lambda share: abs(2 * share - surplus))
    kept = np.sort(np.concatenate([lower[from_lower:], upper[surplus - from_lower :]]))
    return opened(atoms[kept], bicrystal.planes)


def _at_lattice(cell: Atoms, boundary: Boundary, crystal: Crystal) -> Atoms:
    in_plane = crystal.a / boundary.parent.a
    hexagonal = crystal.c / boundary.parent.c if crystal.c and boundary.parent.c else None
    return stretched(cell, in_plane, hexagonal or in_plane)


def approximate_atoms(boundary: Boundary, thickness: float) -> int:
    """What a build holds before merging, at the parent's starting lattice, found without building it."""
    parent = boundary.parent
    crystal = Crystal(parent.element, parent.prototype, parent.a, parent.c)
    # A grain is a whole number of periods, and a period is Σ primitive cells.
    per_period = boundary.sigma * (len(BASAL_STACKING[parent.prototype]) if parent.hexagonal else 1)
    period = per_period * crystal.volume_per_atom / boundary.area
    return 2 * per_period * ceil(thickness / period)


def check_size(boundary: Boundary, method: Method, place: str = "") -> None:
    """`place` says where the user gave the boundary."""
    atoms = approximate_atoms(boundary, method.grain_thickness)
    if atoms > method.max_atoms:
        raise InputError(
            f"{place and f'{place}: '}{boundary.gb_id} would hold about {atoms:,} atoms, "
            f"above method.max_atoms = {method.max_atoms:,}"
        )
