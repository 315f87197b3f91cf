"""Which bicrystals are both a tilt and a twist, judged by the atoms of their built cells."""

import itertools

import numpy as np
import pytest
from matscipy.neighbours import neighbour_list

import grainbench
from grainbench.geometry.coincidence import (
    Coincidence,
    other_description,
    reduced,
    rotation_angles,
    signed_angles,
)
from grainbench.geometry.crystals import Crystal
from grainbench.geometry.csl import csl_cell
from grainbench.geometry.merge import LOWER, UPPER
from grainbench.reference.datasets.gbdb import reference_boundaries
from grainbench.reference.tables.identify import as_boundary


def cube_axes(found):
    """The cell's area, and each grain's three cube axes as its atoms show them, whatever its shift."""
    atoms = csl_cell(Crystal("Cu", found.prototype, 4.0), found.axis, found.angle, found.plane, 8.5)
    axes = []
    for grain in (UPPER, LOWER):
        lengths, vectors = neighbour_list("dD", atoms[atoms.arrays["grain"] == grain], 4.01)
        edges = vectors[lengths > 3.99] / 4
        second = edges[np.abs(edges @ edges[0]) < 0.01][0]
        axes.append(np.array([edges[0], second, np.cross(edges[0], second)]))
        assert np.abs(edges @ axes[-1].T).max(axis=1) == pytest.approx(1)
    return atoms.cell.area(2), *axes


# Every order and sign of three axes.
RELABELLINGS = np.array(
    [
        np.diag(signs)[list(order)]
        for order in itertools.permutations(range(3))
        for signs in itertools.product((1, -1), repeat=3)
    ]
)


def turns_between(first, second):
    """Every proper rotation of space that takes one cubic lattice to the other."""
    turns = second.T @ RELABELLINGS @ first
    return turns[np.linalg.det(turns) > 0]


def same_bicrystal(first, second):
    """One turn that keeps the plane brings both grains of a cell onto those of the other."""
    (area, upper, lower), (other_area, other_upper, other_lower) = first, second
    return area == pytest.approx(other_area) and any(
        abs(turn[2, 2]) > 1 - 1e-6 and np.abs(lower @ turn.T @ other_lower.T).max(axis=1).min() > 1 - 1e-6
        for turn in turns_between(upper, other_upper)
    )


def kinds_of(upper, lower):
    """A twist leaves the normal in place. A tilt's axis is in the plane: zz = cos θ = (trace - 1) / 2."""
    turns = turns_between(upper, lower)
    along, cosines = turns[:, 2, 2], (np.trace(turns, axis1=1, axis2=2) - 1) / 2
    return {kind for kind, gaps in (("twist", along - 1), ("tilt", along - cosines)) if min(abs(gaps)) < 1e-6}


def drawn(count):
    random = np.random.default_rng(4)
    axes = [(1, 0, 0), (1, 1, 0), (1, 1, 1), (2, -1, 0), (1, 1, 2), (1, -2, 3), (3, 2, 1)]
    while count:
        axis = axes[random.integers(len(axes))]
        sigma = int(random.choice([sigma for sigma in rotation_angles(axis) if sigma < 16]))
        normal = np.cross(axis, random.integers(-2, 3, 3)) if count % 3 else np.array(axis)
        if normal.any():
            angle = float(random.choice(signed_angles(sigma, axis)))
            found = Coincidence(str(random.choice(["fcc", "bcc"])), sigma, axis, angle, reduced(normal))
            if found.area < 12:
                count -= 1
                yield found


def test_the_other_description_builds_the_same_bicrystal_and_none_is_missed():
    parents = {boundary.prototype: boundary.parent for boundary in reference_boundaries()}
    outcomes = set()
    only_twist = Coincidence("bcc", 9, (1, 2, 3), rotation_angles((1, 2, 3))[9][0], (1, 2, 3))
    for found in (*drawn(12), only_twist):
        boundary = as_boundary(parents[found.prototype], found)
        built, other = cube_axes(found), other_description(found)
        assert kinds_of(*built[1:]) == ({"tilt", "twist"} if other else {boundary.type}), found
        if other:
            assert same_bicrystal(built, cube_axes(other)), found
            assert {boundary.type, as_boundary(boundary.parent, other).type} == {"tilt", "twist"}
        outcomes.add((boundary.type, other is None))
    assert len(outcomes) == 4


def test_the_comparison_tells_two_twists_of_one_area_apart():
    first, second = (
        Coincidence("bcc", 33, (1, 1, 0), a, (1, 1, 0)) for a in rotation_angles((1, 1, 0))[33][:2]
    )
    assert not same_bicrystal(cube_axes(first), cube_axes(second))


@pytest.mark.parametrize(
    ("definition", "text"),
    [
        (("Fe", "bcc", 3, "1 -1 0", "1 1 2"), "Σ3 180.00° twist about [1 1 2]"),
        (("Fe", "bcc", 3, "1 1 2", "1 1 2"), "Σ3 60.00° tilt about [1 1 -1]"),
        (("Cu", "fcc", 3, "1 -1 0", "1 1 1"), "Σ3 60.00° twist about [1 1 1]"),
        (("Cu", "fcc", 5, "1 0 0", "0 0 1", 36.9), None),
        (("Zr", "hcp", 7, "0001", "0001"), None),
    ],
)
def test_a_users_boundary_states_it(definition, text):
    assert grainbench.make_boundary(*definition).also_described_as == text


def test_the_reference_set_states_none():
    assert {boundary.also_described_as for boundary in reference_boundaries()} == {None}
