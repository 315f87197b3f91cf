"""The direction that a picture names, against the atoms of the cell that it draws."""

import numpy as np
import pytest
from ase.neighborlist import neighbor_list

from grainbench.geometry.cells import side_view
from grainbench.geometry.crystals import Crystal
from grainbench.geometry.csl import csl_cell
from grainbench.reference.datasets.gbdb import reference_boundaries
from grainbench.report.direction import direction_of_view

BOUNDARIES = [boundary for boundary in reference_boundaries() if boundary.element in ("Cu", "W")]


@pytest.mark.parametrize("boundary", BOUNDARIES, ids=lambda boundary: boundary.gb_id)
def test_the_named_direction_makes_the_right_angles_with_each_grains_cube_axes(boundary):
    a, seen = boundary.parent.a, direction_of_view(boundary)
    crystal = Crystal(boundary.element, boundary.prototype, a)
    atoms = csl_cell(crystal, boundary.rotation_axis, boundary.rotation_angle, boundary.gb_plane, 8)
    assert seen["period"] == pytest.approx(side_view(atoms)[1], rel=1e-4)
    along = min(atoms.cell[:2], key=np.linalg.norm)
    found = set()
    for grain in np.unique(atoms.arrays["grain"]):
        # In both lattices, the neighbours that are one lattice constant away lie along the cube's axes.
        own = atoms[atoms.arrays["grain"] == grain]
        bonds = neighbor_list("D", own, 1.001 * a)
        axes = bonds[np.linalg.norm(bonds, axis=1) > 0.999 * a] / a
        found.add(frozenset(np.abs(axes @ along / np.linalg.norm(along)).round(3)))
    named = [np.array(family.strip("⟨⟩").split(), int) for family in seen["along"]]
    assert found == {frozenset((indices / np.linalg.norm(indices)).round(3)) for indices in named}
