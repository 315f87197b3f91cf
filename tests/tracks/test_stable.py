"""A score keeps its start's symmetry, and a prediction has a stable structure.

The lowest energies are from random starts in LAMMPS; `benchmarks/stable.py` has many more.
"""

from functools import cache

import numpy as np
import pytest
from ase.build import bulk, surface
from ase.constraints import FixSymmetry
from ase.filters import FrechetCellFilter
from ase.optimize import LBFGS

import grainbench
from grainbench.core.method import Method
from grainbench.core.potential import ModelSpec
from grainbench.core.results import decode
from grainbench.core.study import MemoryLedger, Study
from grainbench.geometry.grains import find_grains
from grainbench.geometry.regions import Survey
from grainbench.reference.datasets.gbdb import further_tilts, reference_boundaries
from grainbench.runtime.engine import LocalEngine
from grainbench.runtime.model import Model, load_model
from grainbench.stages.bulk import BULK
from grainbench.stages.cleave import CLEAVAGE, SIDES, work_of_separation
from grainbench.stages.relax import RELAX
from grainbench.stages.shake import SHAKEN
from grainbench.stages.stable import STABLE

from support.cells import JM2, area, as_slab, relaxed

BY_ID = {boundary.gb_id: boundary for boundary in (*reference_boundaries(), *further_tilts())}
FILES = {"Cu": "Cu_mishin1.eam.alloy", "W": "W_zhou.eam.alloy", "Fe": "Fe_mm.eam.fs"}


@pytest.fixture(scope="module")
def model_of(eam_file):
    return cache(lambda element: load_model(ModelSpec("eam", path=str(eam_file(FILES[element])))))


def study_of(model, **method):
    return Study(LocalEngine(model), MemoryLedger(), Method(**method))


class Noisy(Model):
    def __init__(self, model):
        super().__init__(model.calculator)
        self.random = np.random.default_rng(0)

    def derivatives(self, structures, with_stress=True):
        answers = super().derivatives(structures, with_stress)
        return [one._replace(forces=self.random.normal(one.forces, 3e-4)) for one in answers]


@pytest.mark.parametrize(("optimiser", "is_noisy"), [("plain", False), ("plain", True), (None, True)])
def test_a_saddle_is_kept_whatever_the_optimiser_and_the_noise(model_of, optimiser, is_noisy):
    """Rounding alone takes ASE's BFGS off this saddle, to a W_sep of 3.820."""
    study = study_of(Noisy(model_of("W")) if is_noisy else model_of("W"), optimiser=optimiser)
    whole, cleaved = (study.need(CLEAVAGE.task(BY_ID["W_bcc_S7_twist_111_111"], side)) for side in SIDES)
    assert work_of_separation(whole.energy, cleaved.energy, 2, whole.area) == pytest.approx(3.458, abs=0.002)


def test_a_scored_saddle_is_ases_and_falls_when_it_is_shaken(model_of):
    study, boundary = study_of(model_of("Cu")), BY_ID["Cu_fcc_S3_tilt_111_1m10"]
    scored = study.need(task := RELAX.task(boundary, "zero"))
    atoms = RELAX.start(task, study)
    atoms.calc, atoms.constraints = model_of("Cu").calculator, [FixSymmetry(atoms)]
    assert LBFGS(FrechetCellFilter(atoms, [0, 0, 1, 0, 0, 0]), logfile=None).run(0.005, 300)
    assert (scored.energy - atoms.get_potential_energy()) / (2 * scored.area) * JM2 == pytest.approx(
        0, abs=0.001
    )
    assert [scored.gamma, study.need(SHAKEN.of(boundary, "zero")).gamma] == pytest.approx(
        [0.799, 0.720], abs=0.003
    )


@pytest.mark.parametrize(
    ("description", "lowest", "copies"),
    [
        (("Cu", "fcc", 19, "1 -1 0", "3 3 1"), 0.808, 2),
        (("Cu", "fcc", 5, "1 0 0", "0 1 2"), 0.951, 1),
        (("Fe", "bcc", 3, "1 -1 0", "1 1 2"), 0.262, 1),
        (("Fe", "bcc", 3, "1 1 2", "1 1 2", 180), 0.262, 1),  # the same boundary, as a twist
    ],
)
def test_stable_is_the_lowest_of_many_random_starts(model_of, description, lowest, copies):
    boundary, model = grainbench.make_boundary(*description), model_of(description[0])
    found = (study := study_of(model)).need(STABLE.task(boundary))
    assert (found.gamma, found.copies) == (pytest.approx(lowest, abs=0.005), copies)
    assert found.atom_calls < 60_000
    # ASE finds the cell at that γ, and no lower after a shake of its own.
    atoms = decode(found.structure)
    atoms.rattle(0.03)
    energy = relaxed(atoms, model.calculator, fmax=0.01).get_potential_energy()
    gamma = (energy - len(atoms) * study.need(BULK.task(boundary.parent)).e0) / (2 * area(atoms)) * JM2
    assert gamma == pytest.approx(found.gamma, abs=0.003)


def test_evaluate_predicts_from_the_stable_structure_and_its_wsep_is_two_surfaces_less_gamma(model_of):
    calculator, boundary = (
        model_of("Cu").calculator,
        grainbench.make_boundary("Cu", "fcc", 3, "1 -1 0", "1 1 2"),
    )
    found, unshifted = (grainbench.evaluate(boundary, calculator, protocol=name) for name in (None, "hybrid"))
    assert (found.start, found.gamma_as_given) == ("stable", None)
    assert [found.gamma, unshifted.gamma] == pytest.approx([0.591, 0.644], abs=0.005)
    crystal = bulk("Cu", a=3.615, cubic=True)
    slab = surface(crystal, (1, 1, 2), 12, vacuum=8, periodic=True)
    crystal.calc = calculator
    excess = (
        relaxed(slab, calculator, [0] * 6).get_potential_energy()
        - len(slab) * crystal.get_potential_energy() / 4
    )
    assert found.wsep == pytest.approx(excess / area(slab) * JM2 - found.gamma, abs=0.005)


@pytest.mark.parametrize("is_slab", [False, True])
def test_a_users_cell_is_shaken_and_not_searched(model_of, is_slab):
    calculator = model_of("Cu").calculator
    saddle = grainbench.evaluate("Cu_fcc_S3_tilt_111_1m10", calculator).atoms.copy()
    if is_slab:
        saddle = as_slab(saddle, 0.1, 0.9)
    found = grainbench.evaluate(saddle, calculator)
    assert len(found.atoms) == len(saddle) and "fell from" in repr(found)
    assert [found.gamma_as_given, found.gamma] == pytest.approx(
        [0.799, 0.720], abs=0.015 if is_slab else 0.005
    )


def test_a_shake_that_shears_a_thin_slabs_grain_is_refused_and_said(model_of):
    calculator, boundary = (
        model_of("Cu").calculator,
        grainbench.make_boundary("Cu", "fcc", 3, "1 -1 0", "1 1 2"),
    )
    slab = as_slab(grainbench.evaluate(boundary, calculator, protocol="zero").atoms.copy(), 0.03, 0.97)
    found = grainbench.evaluate(slab, calculator)
    assert found.gamma > 0.58  # its lowest is 0.591, and the sheared slab has 0.38
    assert "thin_grain" in [warning.kind for warning in found.warnings]


def test_a_boundary_that_cannot_be_searched_takes_the_lowest_shaken_shift(model_of):
    boundary, study = grainbench.make_boundary("Cu", "dhcp", 7, "0001", "0001"), study_of(model_of("Cu"))
    found = study.need(STABLE.task(boundary))
    assert found.found_by == "shaken_shifts"
    assert 0.1 < found.gamma < study.need(RELAX.task(boundary, "zero")).gamma + 0.001


def test_the_further_tilts_are_scored_from_dfts_own_cell(model_of):
    tilts = further_tilts()
    assert (len(tilts), sum(one.has_relaxed_cell for one in tilts), max(one.sigma for one in tilts)) == (
        45,
        36,
        57,
    )
    found = grainbench.evaluate("Cu_fcc_S9_tilt_110_1m14", model_of("Cu").calculator)
    assert (found.start, len(found.atoms), found.wsep) == ("dft_start", 88, None)
    assert found.gamma > 0.619 + 0.1  # far above the lowest structure, as DFT's 0.923 is


def test_a_coherent_twin_that_the_search_has_moved_is_given_between_equal_grains(eam_file):
    model = load_model(ModelSpec("eam", path=str(eam_file("CuZr_mm.eam.fs"))))
    atoms = decode(study_of(model).need(STABLE.task(BY_ID["Cu_fcc_S3_twist_111_111"])).structure)
    assert np.ptp(find_grains(Survey(atoms), 2).boundaries) == pytest.approx(0.5, abs=0.08)
