"""DFT's own cells of a reference boundary: upright, with their grains, or at another lattice."""

from ase import Atoms

from grainbench.core.boundary import Boundary
from grainbench.geometry.cells import stretched, upright
from grainbench.geometry.cleave import boundary_planes, slab_indices
from grainbench.geometry.crystals import Crystal
from grainbench.geometry.merge import LOWER, UPPER
from grainbench.reference.datasets.gbdb import dft_cell


def at_lattice(boundary: Boundary, state: str, crystal: Crystal) -> Atoms:
    in_plane = crystal.a / boundary.elemental.a
    hexagonal = crystal.c / boundary.elemental.c if crystal.c and boundary.elemental.c else None
    return stretched(upright(dft_cell(boundary, state)), in_plane, hexagonal or in_plane)


def with_grains(boundary: Boundary, state: str, atoms: Atoms | None = None) -> Atoms:
    """DFT's cell with the array `grain`; or `atoms`, which started from that cell and kept its order."""
    own = upright(dft_cell(boundary, state))
    # A relaxed cell's layers may be blurred, so it is split where the database puts the boundaries.
    planes = boundary_planes(own) if state == "initial" else (0.0, 0.5)
    labelled = own if atoms is None else atoms.copy()
    labelled.new_array("grain", (slab_indices(own, planes) % 2).choose((UPPER, LOWER)))
    return labelled
