"""The cells that a boundary's relaxations start from, at the potential's own lattice."""

from ase import Atoms

from grainbench.errors import InputError
from grainbench.geometry.basal import basal_cell
from grainbench.geometry.bicrystal import Bicrystal
from grainbench.geometry.cells import stretched, upright, with_plane_of
from grainbench.geometry.cleave import LAYER_GAP, boundary_planes
from grainbench.geometry.crystals import Crystal
from grainbench.reference.boundary import Boundary
from grainbench.reference.gbdb import dft_cell
from grainbench.simulate.method import Method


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
    atoms = bicrystal.shifted()
    # The layers of a high-index plane can lie closer together than the usual threshold.
    return atoms, boundary_planes(atoms, min(LAYER_GAP, bicrystal.layer_spacing / 4))


def _at_lattice(cell: Atoms, boundary: Boundary, crystal: Crystal) -> Atoms:
    in_plane = crystal.a / boundary.parent.a
    hexagonal = crystal.c / boundary.parent.c if crystal.c and boundary.parent.c else None
    return stretched(cell, in_plane, hexagonal or in_plane)


def approximate_atoms(boundary: Boundary, thickness: float) -> int:
    """The least that a build can hold, found without building it."""
    parent = boundary.parent
    volume = Crystal(parent.element, parent.prototype, parent.a, parent.c).volume_per_atom
    # A grain is a whole number of periods, and a cubic period holds Σ atoms or more.
    return max(round(2 * thickness * boundary.area / volume), 2 * boundary.sigma)


def check_size(boundary: Boundary, method: Method) -> None:
    atoms = approximate_atoms(boundary, method.grain_thickness)
    if atoms > method.max_atoms:
        raise InputError(
            f"{boundary.gb_id} would hold {atoms:,} atoms or more, "
            f"above method.max_atoms = {method.max_atoms:,}"
        )
