"""Users' boundaries, against measurements on the built atoms and against independent slabs."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest
from ase.build import bulk, surface
from ase.neighborlist import neighbor_list
from ase.optimize import BFGS
from scipy.spatial.transform import Rotation

import grainbench
from grainbench.core.method import Method
from grainbench.core.potential import ModelSpec
from grainbench.geometry.bicrystal import Bicrystal
from grainbench.geometry.cells import height, plane_area
from grainbench.geometry.coincidence import reduced, rotation_angles, signed_angles, symmetric_tilt_planes
from grainbench.geometry.crystals import Crystal
from grainbench.reference.datasets.gbdb import reference_boundaries
from grainbench.reference.datasets.listing import as_csv, symmetric_boundaries
from grainbench.reference.tables.boundaries import read_boundaries
from grainbench.runtime.model import load_model
from grainbench.stages.build import approximate_atoms, unmerged_cell
from grainbench.stages.bulk import crystal_of
from grainbench.stages.relax import RELAX

CUBIC = Rotation.create_group("O")


@pytest.fixture(scope="module")
def eam(eam_file):
    return lambda name: load_model(ModelSpec("eam", path=str(eam_file(name)))).calculator


def surface_energy(calculator, crystal, plane):
    """Of a slab from ASE's builder, which shares no code with ours."""
    atoms = crystal.atoms()
    if crystal.c:
        slab = atoms.repeat((1, 1, 6))
    else:
        miller = reduced(np.rint(2 * atoms.cell.array @ plane / crystal.a))
        slab = surface(atoms, miller, int(18 * np.linalg.norm(miller @ atoms.cell.reciprocal())) + 1)
    slab.center(vacuum=8, axis=2)
    slab.pbc, slab.calc = True, calculator
    BFGS(slab, logfile=None).run(fmax=0.005)
    excess = slab.get_potential_energy() - len(slab) * calculator.get_potential_energy(atoms) / len(atoms)
    return excess / (2 * plane_area(slab)) * 16.02176565


@pytest.mark.parametrize(
    ("sigma", "axis", "plane", "gamma"),
    [(11, "[110]", "(1 -1 3)", 0.310), (13, "[100]", "(0 1 5)", 0.991), (17, "[100]", "(0 1 4)", 0.915)],
)
def test_mishin_copper_with_no_angle_given(eam, sigma, axis, plane, gamma):
    boundary = grainbench.make_boundary("Cu", "fcc", sigma, axis, plane)
    result = grainbench.evaluate(boundary, eam("Cu_mishin1.eam.alloy"), protocol="zero")
    assert result.gamma == pytest.approx(gamma, abs=0.005)


@pytest.mark.parametrize(
    ("potential", "definition"),
    [
        ("Cu_mishin1.eam.alloy", ("Cu", "fcc", 5, "100", "013")),
        # Opening the merged cell of either of the next two would bury atoms under a surface.
        ("Cu_mishin1.eam.alloy", ("Cu", "fcc", 7, "111", "1 4 -5")),
        ("Cu_mishin1.eam.alloy", ("Cu", "fcc", 3, "110", "1 -1 5", 70.5)),
        ("W_zhou.eam.alloy", ("W", "bcc", 3, "110", "110")),
        ("Zr_mm.eam.fs", ("Zr", "hcp", 7, "0001", "0001")),
        ("Zr_mm.eam.fs", ("Zr", "dhcp", 7, "0001", "0001")),
    ],
)
def test_wsep_is_the_two_surface_energies_less_gamma(eam, potential, definition):
    calculator, boundary = eam(potential), grainbench.make_boundary(*definition)
    result = grainbench.evaluate(boundary, calculator, protocol="zero")
    crystal = crystal_of(boundary.parent, result._study)
    faces = sum(surface_energy(calculator, crystal, p) for p in (boundary.gb_plane, boundary.join_plane))
    assert result.wsep == pytest.approx(faces - result.gamma, abs=0.003)


def test_a_build_with_no_whole_layers_or_thin_grains_has_no_wsep(eam):
    copper = eam("Cu_mishin1.eam.alloy")
    merged_in_part = grainbench.make_boundary("Cu", "fcc", 3, "110", "110")
    assert grainbench.evaluate(merged_in_part, copper, protocol="zero").wsep is None
    twin = grainbench.make_boundary("Cu", "fcc", 3, "111", "111")
    thin = grainbench.evaluate(twin, copper, protocol="zero", method={"grain_thickness": 10})
    assert (thin.build_variant, thin.wsep) == ("small_cell_underconverged", None)


@pytest.mark.parametrize("stacking", ["hcp", "dhcp"])
def test_a_basal_twist_has_the_energy_of_the_one_restacked_from_dft(eam, stacking):
    own = grainbench.make_boundary("Zr", stacking, 7, "0001", "0001")
    stored = next(b for b in reference_boundaries() if b.prototype == stacking)
    first, second = (
        grainbench.evaluate(boundary, eam("Zr_mm.eam.fs"), protocol="zero").gamma
        for boundary in (own, replace(stored, parent=own.parent))
    )
    assert first == pytest.approx(second, abs=1e-3)


@pytest.mark.parametrize(
    ("stacking", "sigma", "c_over_a"), [("hcp", 13, 1.58), ("hcp", 19, 1.86), ("dhcp", 7, 3.2)]
)
def test_a_basal_twist_has_its_stacking_and_angle_at_any_c_over_a(stacking, sigma, c_over_a):
    boundary = grainbench.make_boundary("Zn", stacking, sigma, "0001", "0001")
    crystal = Crystal("Zn", stacking, 3.0, 3.0 * c_over_a)
    atoms = unmerged_cell(boundary, crystal, 15)
    assert plane_area(atoms) == pytest.approx(sigma * 3.0**2 * 3**0.5 / 2)
    layers = atoms[np.argsort(atoms.positions[:, 2])].positions.reshape(-1, sigma, 3)
    assert np.diff(layers[:, :, 2], axis=0) == pytest.approx(crystal.layer_spacing)

    ideal = np.sort(neighbor_list("d", crystal.atoms(), 5.7))
    first, distances, bonds = neighbor_list("idD", atoms, 5.7)
    bearings = []
    for middle in (0.25, 0.75):
        # One repeat of the stacking, in the grain's middle, has the crystal's own neighbours.
        start = int(middle * len(layers)) - len(crystal.atoms()) // 2
        repeat = np.argsort(atoms.positions[:, 2])[sigma * start :: sigma][: len(crystal.atoms())]
        assert np.sort(distances[np.isin(first, repeat)]) == pytest.approx(ideal)
        x, y, _ = bonds[(first == repeat[0]) & (np.abs(bonds[:, 2]) < 0.1) & (distances < 3.1)][0]
        bearings.append(np.degrees(np.arctan2(y, x)))
    assert abs((bearings[0] - bearings[1] + 30) % 60 - 30) == pytest.approx(boundary.rotation_angle)


def random_boundary(seed):
    """A twist, a symmetric tilt or any tilt, about any axis with indices up to 3."""
    chance = random.Random(seed)
    while True:
        axis, other = ([chance.randint(-3, 3) for _ in range(3)] for _ in range(2))
        axis = chance.choice([(1, 0, 0), (1, 1, 0), (1, 1, 1), axis, axis, axis])
        if not np.cross(axis, other).any():
            continue
        sigma = chance.choice([sigma for sigma in rotation_angles(reduced(axis)) if sigma <= 51])
        angle = chance.choice(signed_angles(sigma, reduced(axis)))
        symmetric = sorted(symmetric_tilt_planes(sigma, reduced(axis), angle))
        if planes := ([axis], symmetric, [np.cross(axis, other)])[seed % 3]:
            element, family = chance.choice([("Cu", "fcc"), ("W", "bcc")])
            plane = chance.choice(planes)
            boundary = grainbench.make_boundary(element, family, sigma, axis, plane, round(angle, 1))
            if approximate_atoms(boundary, 15) < 1000:
                return boundary, angle


def cube_axes(atoms, centre, a):
    """A grain's orientation, from an atom's six neighbours at one lattice constant."""
    images = np.array(list(itertools.product(range(-2, 3), range(-2, 3), [0]))) @ atoms.cell.array
    bonds = (atoms.positions[None] + images[:, None] - atoms.positions[centre]).reshape(-1, 3)
    bonds = bonds[np.abs(np.linalg.norm(bonds, axis=1) - a) < 1e-4] / a
    assert len(bonds) == 6
    second = next(bond for bond in bonds if abs(bond @ bonds[0]) < 1e-4)
    return np.array([bonds[0], second, np.cross(bonds[0], second)])


def check_build(boundary, angle):
    crystal = Crystal.of(boundary.parent)
    bicrystal = Bicrystal(unmerged_cell(boundary, crystal, 15), 0.7 * crystal.bond_length)
    assert len(bicrystal.atoms) == approximate_atoms(boundary, 15)
    assert plane_area(bicrystal.atoms) == pytest.approx(boundary.area, rel=1e-6)
    atoms = bicrystal.shifted()
    assert height(atoms) >= 30 - 1e-6

    heights = atoms.positions[:, 2]
    lower, upper = (
        cube_axes(atoms, np.argmin(np.abs(heights - middle * height(atoms))), crystal.a)
        for middle in (0.25, 0.75)
    )
    axis = np.array(boundary.rotation_axis)
    stated = Rotation.from_rotvec(angle * axis / np.linalg.norm(axis), degrees=True)
    measured = Rotation.from_matrix(upper @ lower.T)
    # Either grain's cube axes may be labelled in 24 ways, and either sense is the same misorientation.
    misfits = [
        (turn * measured * CUBIC * sense).magnitude() for turn in CUBIC for sense in (stated, stated.inv())
    ]
    assert np.min(misfits) < 1e-4
    for axes, plane in ((upper, boundary.gb_plane), (lower, boundary.join_plane)):
        expected = np.sort(np.abs(plane)) / np.linalg.norm(plane)
        assert np.sort(np.abs(axes[:, 2])) == pytest.approx(expected, abs=1e-5)

    # Every atom 6 Å or more from a boundary has the crystal's own neighbours, and so its density.
    ideal = np.sort(
        neighbor_list("d", bulk(crystal.element, crystal.prototype, a=crystal.a), 1.05 * crystal.a)
    )
    first, distances = neighbor_list("id", atoms, 1.05 * crystal.a)
    inside = np.abs(heights % (height(atoms) / 2) - height(atoms) / 4) < height(atoms) / 4 - 6
    assert inside.any()
    for atom in np.flatnonzero(inside):
        assert np.allclose(np.sort(distances[first == atom]), ideal)
    assert distances.min() > 0.7 * crystal.bond_length - 1e-6


@pytest.mark.parametrize("seed", range(24))
def test_a_random_build_has_its_misorientation_plane_and_density(seed):
    check_build(*random_boundary(seed))


@pytest.mark.parametrize(
    "definition", [("W", "bcc", 43, "110", "-1 1 -3", -80.6), ("Cu", "fcc", 205, "310", "1 -3 20")]
)
def test_a_cell_beyond_pymatgens_own_search_is_still_right(definition):
    boundary = grainbench.make_boundary(*definition)
    check_build(boundary, boundary.rotation_angle)


@pytest.mark.parametrize("with_angles", [True, False])
def test_the_built_in_set_reads_back_from_its_listing(tmp_path, with_angles):
    built_in = reference_boundaries()
    listed = as_csv(built_in).decode()
    (tmp_path / "all.csv").write_text(
        listed
        if with_angles
        else listed.replace("rotation_angle", "note").replace("misorientation_deg", "other")
    )
    for own, stored in zip(read_boundaries(tmp_path / "all.csv", built_in), built_in, strict=True):
        assert (own.gb_id, own.parent, own.type) == (stored.gb_id, stored.parent, stored.type)
        assert (own.dft_gb_energy, own.dft_wsep_jm2) == (stored.dft_gb_energy, stored.dft_wsep_jm2)
        assert (own.ev_quality == "reference") == (stored.ev_quality == "reference")
        # A wrong cell is a whole multiple. Some of DFT's parents are slightly off their ideal shape.
        assert own.area == pytest.approx(stored.area, rel=0.01)
        if with_angles and not stored.parent.hexagonal:
            # One key means one result: the same cell, at the same lattice, relaxed in the same way.
            for start in ("zero", "shifted"):
                assert RELAX.task(own, start).key(Method()) == RELAX.task(stored, start).key(Method())


def test_the_enumeration_finds_the_known_boundaries_once_each(tmp_path):
    parent = grainbench.make_boundary("Cu", "fcc", 5, "100", "100").parent
    found = symmetric_boundaries(parent, "110", 33)
    tilts = {(b.sigma, *sorted(map(abs, b.gb_plane))) for b in found if b.type == "tilt"}
    # A mirror in (h h l) gives a Σ of 2h² + l², halved if even.
    mirrors = {
        (total if total % 2 else total // 2, *sorted((h, h, k)))
        for h, k in itertools.product(range(1, 10), repeat=2)
        if np.gcd(h, k) == 1 and (total := 2 * h * h + k * k)
    }
    assert tilts == {mirror for mirror in mirrors if mirror[0] <= 33}
    assert len(tilts) == sum(b.type == "tilt" for b in found)
    twists = [round(b.rotation_angle, 2) for b in found if b.type == "twist"]
    assert twists == [70.53, 38.94, 50.48, 86.63, 26.53, 31.59, 20.05, 58.99]

    found += symmetric_boundaries(parent, "111", 51) + symmetric_boundaries(parent, "2 -1 0", 51)
    (tmp_path / "found.csv").write_bytes(as_csv(found))
    assert list(read_boundaries(tmp_path / "found.csv", reference_boundaries())) == found
