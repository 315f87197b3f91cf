"""A cell's space group is found, made exact, and kept by the projection."""

import numpy as np
import pytest
import spglib
from ase.build import bulk
from ase.constraints import FixSymmetry

from grainbench.geometry.cells import upright
from grainbench.geometry.symmetrise import keeps_symmetry, symmetrised
from grainbench.reference.datasets.gbdb import dft_cell, reference_boundaries

BOUNDARIES = [one for one in reference_boundaries() if one.has_relaxed_cell]


def operations(atoms, within):
    return len(
        spglib.get_symmetry((atoms.cell, atoms.get_scaled_positions(), atoms.numbers), within)["rotations"]
    )


@pytest.mark.parametrize("seed", range(12))
def test_the_projection_is_ases_and_a_projected_move_keeps_every_operation(seed):
    random = np.random.default_rng(seed)
    given = upright(dft_cell(BOUNDARIES[random.integers(len(BOUNDARIES))], "relaxed"))
    exact, symmetry = symmetrised(given, keep_normal=True)
    assert operations(exact, 1e-7) == operations(given, 0.01)
    assert np.abs(exact.positions - given.positions).max() < 0.01
    assert np.abs(exact.cell[:2, 2]).max() < 1e-12

    pushes = random.normal(0, 0.05, (len(exact), 3))
    expected = pushes.copy()
    FixSymmetry(exact.copy(), 1e-6).adjust_forces(exact, expected)
    assert symmetry.project(pushes) == pytest.approx(expected, abs=1e-10)

    kept, broken = exact.copy(), exact.copy()
    kept.positions += expected + random.random(3)  # a rigid shift breaks nothing
    broken.positions += pushes
    assert keeps_symmetry(given, kept, keep_normal=True)
    assert keeps_symmetry(given, broken, keep_normal=True) == (operations(exact, 1e-7) == 1)


def test_an_operation_that_tips_a_free_normal_is_not_kept():
    atoms, outwards = bulk("Cu", cubic=True) * 2, np.zeros((31, 3))
    del atoms[0]
    above, beside = (
        np.linalg.norm(atoms.positions - at, axis=1).argmin() for at in ([0, 1.8, 1.8], [1.8, 1.8, 0])
    )
    outwards[above] = 0, 1, 1
    moved = {keep: symmetrised(atoms, keep)[1].project(outwards)[beside].any() for keep in (False, True)}
    assert moved == {False: True, True: False}
