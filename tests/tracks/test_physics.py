"""Real potentials against published check values and against calculations that share no code."""

from functools import cache

import numpy as np
import pytest
from ase.build import bcc110, bulk, fcc111, hcp0001
from ase.calculators.emt import EMT
from ase.filters import FrechetCellFilter
from ase.optimize import BFGS
from scipy.optimize import minimize

from grainbench.core.engine import Relaxation
from grainbench.core.method import Method
from grainbench.core.potential import ModelSpec
from grainbench.core.results import decode
from grainbench.core.study import MemoryLedger, Study
from grainbench.geometry.cells import upright
from grainbench.geometry.cleave import opened
from grainbench.geometry.symmetry import equivalent_shifts
from grainbench.reference.datasets.gbdb import reference_boundaries
from grainbench.runtime.engine import LocalEngine
from grainbench.runtime.model import Model, load_model
from grainbench.stages.build import bicrystal_of
from grainbench.stages.bulk import BULK
from grainbench.stages.cleave import CLEAVAGE
from grainbench.stages.excess import excess_of
from grainbench.stages.relax import RELAX
from grainbench.stages.scan import SCAN, scan
from grainbench.tracks.separation.corpus import Structure
from grainbench.tracks.separation.stage import CORPUS

from support.calculators import Scripted

JM2 = 16.02176565
BY_ID = {boundary.gb_id: boundary for boundary in reference_boundaries()}
FILES = {"Cu": "Cu_mishin1.eam.alloy", "W": "W_zhou.eam.alloy", "Zr": "Zr_mm.eam.fs"}
ZR = "Zr_hcp_S7_twist_0001_0001"


@pytest.fixture(scope="module")
def study_of(eam_file):
    @cache
    def study(element):
        model = load_model(ModelSpec("eam", path=str(eam_file(FILES[element]))))
        return Study(LocalEngine(model), MemoryLedger(), Method())

    return study


def separation(study, boundary, kind="cleaved"):
    cleaved, whole = (study.result(CLEAVAGE.task(boundary, state)) for state in (kind, "uncleaved"))
    return (cleaved.energy - whole.energy) / (2 * whole.area) * JM2


@pytest.mark.parametrize(
    ("gb_id", "zero", "shifted", "excess_volume"),
    [
        ("Cu_fcc_S3_twist_111_111", 0.022, 0.022, 0.00),
        ("Cu_fcc_S3_tilt_111_1m10", 0.800, 0.800, 0.15),
        ("Cu_fcc_S5_tilt_100_0m1m3", 0.905, 0.905, 0.32),
        ("Cu_fcc_S5_tilt_100_0m21", 0.989, 0.952, 0.24),
        ("Cu_fcc_S5_twist_100_100", 0.731, 0.731, 0.29),
        ("Cu_fcc_S7_twist_111_111", 0.329, 0.329, 0.11),
        ("Cu_fcc_S9_tilt_110_2m2m1", 0.868, 0.868, 0.31),
        ("W_bcc_S3_twist_111_111", 2.762, 2.517, 0.21),
        (ZR, 0.327, 0.327, 0.10),
    ],
)
def test_boundary_energy_check_values(study_of, gb_id, zero, shifted, excess_volume):
    boundary = BY_ID[gb_id]
    study = study_of(boundary.element)
    assert study.result(RELAX.task(boundary, "zero")).gamma == pytest.approx(zero, abs=0.005)
    assert study.result(RELAX.task(boundary, "shifted")).gamma == pytest.approx(shifted, abs=0.005)
    assert study.result(RELAX.task(boundary, "zero")).excess_volume == pytest.approx(excess_volume, abs=0.02)


@pytest.mark.parametrize(
    ("gb_id", "expected"),
    [
        ("Cu_fcc_S3_twist_111_111", 2.456),
        ("Cu_fcc_S5_tilt_100_0m1m3", 2.126),
        ("Cu_fcc_S5_tilt_100_0m21", 2.098),
        ("Cu_fcc_S5_twist_100_100", 1.960),
        ("Cu_fcc_S7_twist_111_111", 2.150),
        ("Cu_fcc_S9_tilt_110_2m2m1", 1.955),
        ("W_bcc_S3_tilt_111_1m10", 4.377),
        (ZR, 2.731),
    ],
)
def test_separation_check_values(study_of, gb_id, expected):
    boundary = BY_ID[gb_id]
    study = study_of(boundary.element)
    assert separation(study, boundary) == pytest.approx(expected, abs=0.01)
    assert separation(study, boundary, "rigid") > separation(study, boundary)


def surface_energy(slab, calculator, e0, relaxed=True):
    slab.pbc, slab.calc = True, calculator
    if relaxed:
        BFGS(slab, logfile=None).run(0.002)
    return (slab.get_potential_energy() - len(slab) * e0) / (2 * slab.cell.area(2)) * JM2


@pytest.mark.parametrize(
    ("gb_id", "builder"),
    [("Cu_fcc_S7_twist_111_111", fcc111), ("W_bcc_S3_tilt_111_1m10", bcc110), (ZR, hcp0001)],
)
def test_separation_is_two_surfaces_less_the_boundary(study_of, gb_id, builder):
    boundary = BY_ID[gb_id]
    study = study_of(boundary.element)
    crystal = study.result(BULK.task(boundary.parent))
    lattice = {"a": crystal.a0} | ({"c": crystal.c0} if crystal.c0 else {})
    slab = builder(boundary.element, (1, 1, 12), vacuum=10, **lattice)
    surface = surface_energy(slab, study.engine.model.calculator, crystal.e0)
    gamma = study.result(RELAX.task(boundary, "zero")).gamma
    assert separation(study, boundary) == pytest.approx(2 * surface - gamma, abs=0.005)


def test_cleaving_a_perfect_crystal_gives_twice_its_surface_energy():
    crystal = bulk("Cu", a=3.59)
    crystal.calc = EMT()
    whole = upright(fcc111("Cu", (1, 1, 12), a=3.59, periodic=True))
    study = Study(LocalEngine(Model(EMT())), MemoryLedger(), Method(fmax=0.002))
    energies = [
        study.result(CORPUS.task(Structure(name, False, planes, atoms))).energy
        for name, planes, atoms in [
            ("whole", (), whole),
            ("cut", (), opened(whole, [0.3])),
            ("whole", (0.3,), whole),
        ]
    ]
    for energy, relaxed in zip(energies[1:], (True, False), strict=True):
        slab = fcc111("Cu", (1, 1, 9), a=3.59, vacuum=10)
        expected = 2 * surface_energy(slab, EMT(), crystal.get_potential_energy(), relaxed)
        assert (energy - energies[0]) / whole.cell.area(2) * JM2 == pytest.approx(expected, abs=1e-3)


def test_a_constant_energy_per_atom_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    boundary, values = BY_ID["Cu_fcc_S5_tilt_100_0m21"], []
    for offset in (0, -37.5):
        study = Study(LocalEngine(Model(Scripted(offset=offset))), MemoryLedger(), Method(grid=4))
        gamma = study.result(RELAX.task(boundary, "shifted")).gamma
        values.append([separation(study, boundary), separation(study, boundary, "rigid"), gamma])
    assert values[1] == pytest.approx(values[0], abs=1e-6)


@pytest.mark.parametrize("gb_id", ["Cu_fcc_S3_twist_111_111", ZR])
def test_the_bulk_is_the_minimum_of_the_energy(study_of, gb_id):
    parent = BY_ID[gb_id].parent
    study = study_of(parent.element)

    def energy(lattice):
        atoms = bulk(parent.element, parent.prototype, **dict(zip("ac", lattice, strict=False)))
        return study.engine.model.calculator.get_potential_energy(atoms) / len(atoms)

    start = [parent.a, parent.c] if parent.c else [parent.a]
    lowest = minimize(energy, start, method="Nelder-Mead", options={"xatol": 1e-6, "fatol": 1e-12})
    crystal = study.result(BULK.task(parent))
    assert [crystal.a0, crystal.c0][: len(start)] == pytest.approx(lowest.x, abs=2e-4)
    assert crystal.e0 == pytest.approx(lowest.fun, abs=1e-7)


@pytest.mark.parametrize("gb_id", [gb_id for gb_id, boundary in BY_ID.items() if boundary.element in FILES])
def test_the_reduced_scan_is_the_brute_force_one(study_of, gb_id):
    boundary = BY_ID[gb_id]
    study = study_of(boundary.element)
    reduced, screened = (study.result(SCAN.task(boundary, kind)) for kind in ("surface", "scan"))
    brute = scan(
        study.engine, bicrystal_of(boundary, study), excess_of(boundary, study), 20, use_symmetry=False
    )
    # A skipped point is NaN, and must be so in both.
    np.testing.assert_allclose(*(np.array(one.surface, float) for one in (reduced, brute)), 0, 1e-4)
    assert reduced.shift == screened.shift == brute.shift


def test_a_sigma_5_twist_has_six_distinct_shifts(study_of):
    assert (
        len(set(equivalent_shifts(bicrystal_of(BY_ID["Cu_fcc_S5_twist_100_100"], study_of("Cu")), 20))) == 6
    )


def test_dft_start_reaches_the_zero_value(study_of):
    result = study_of("Cu").result(RELAX.task(BY_ID["Cu_fcc_S5_tilt_100_0m1m3"], "dft_start"))
    assert result.gamma == pytest.approx(0.905, abs=0.01)


@pytest.mark.parametrize(("cell", "repeats"), [("normal", 6), ("fixed", 6), ("normal", 1)])
def test_the_optimiser_takes_the_steps_of_plain_ase(cell, repeats):
    start = bulk("Cu", a=3.7, cubic=True) * (1, 1, repeats)
    start.rattle(0.15, seed=3)
    start.cell[2, 0] += 0.3
    ours = LocalEngine(Model(EMT())).relax(start, Relaxation("bfgs", cell, 1e-3, 600))
    start.calc = EMT()
    plain = BFGS(
        FrechetCellFilter(start, mask=[0, 0, 1, 0, 0, 0]) if cell == "normal" else start, logfile=None
    )
    assert plain.run(1e-3, 600)
    assert ours.steps == plain.nsteps
    assert decode(ours.structure).positions == pytest.approx(start.positions, abs=1e-6)
    assert decode(ours.structure).cell.array == pytest.approx(start.cell.array, abs=1e-6)


@pytest.mark.parametrize(("a", "shift", "cause"), [(3.6, 2.3, "within 0.5 Å"), (2.6, 0, "halved or doubled")])
def test_a_collision_or_a_runaway_cell_is_divergence(a, shift, cause):
    start = bulk("Cu", a=a, cubic=True)
    start.positions[1] += shift * np.array([0, 1, 1]) / 2**0.5  # towards an image of the first atom
    result = LocalEngine(Model(EMT())).relax(start, Relaxation("bfgs", "cubic", 1e-3, 600))
    assert result.error == "diverged"
    assert cause in result.message
