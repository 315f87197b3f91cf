"""The preconditioned BFGS, against dense algebra, ASE's neighbours and ASE's optimiser."""

import numpy as np
import pytest
from ase.build import bulk, fcc111
from ase.calculators.emt import EMT
from ase.filters import FrechetCellFilter
from ase.neighborlist import neighbor_list
from ase.optimize import BFGS

from grainbench.core.engine import Relaxation
from grainbench.core.results import decode
from grainbench.runtime.bonds import bonds_within
from grainbench.runtime.engine import LocalEngine
from grainbench.runtime.model import Model
from grainbench.runtime.optimisers.stiffness import solver

from support.calculators import Scripted


def preconditioned(cell, fmax=0.002, max_steps=600):
    return Relaxation("bfgs", cell, fmax, max_steps, "preconditioned")


def oblique(seed):
    random = np.random.default_rng(seed)
    atoms = bulk("Cu") * random.integers(1, 4, 3)
    atoms.cell[2] += 2 * atoms.cell[0]
    atoms.rattle(0.2, seed=seed)
    atoms.positions += random.integers(-2, 3, (len(atoms), 3)) @ atoms.cell.array
    return atoms


@pytest.mark.parametrize("seed", range(6))
def test_the_bonds_are_ases_each_once(seed):
    atoms = oblique(seed)
    bonds = bonds_within(4.2, atoms.positions, atoms.cell.array)
    first, lengths = neighbor_list("id", atoms, 4.2)
    assert np.sort(np.tile(bonds.lengths, 2)) == pytest.approx(np.sort(lengths))
    assert np.bincount(np.concatenate([bonds.first, bonds.second])).tolist() == np.bincount(first).tolist()


@pytest.mark.parametrize(("widest", "tolerance"), [(1000, 1e-9), (-1, 2e-3)], ids=["banded", "iterative"])
@pytest.mark.parametrize("seed", range(3))
def test_the_solvers_balance_the_dense_matrix(monkeypatch, seed, widest, tolerance):
    monkeypatch.setattr("grainbench.runtime.optimisers.stiffness.WIDEST_BAND", widest)
    atoms, random = oblique(seed) * (1, 1, 2), np.random.default_rng(seed)
    bonds, n = bonds_within(3.2, atoms.positions, atoms.cell.array), len(atoms)
    roots = random.normal(size=(len(bonds.first), 3, 3))
    springs, matrix = roots @ roots.transpose(0, 2, 1), 0.1 * np.eye(3 * n)
    for i, j, spring in zip(bonds.first, bonds.second, springs, strict=True):
        ends = np.eye(n)[i] - np.eye(n)[j]
        matrix += np.kron(np.outer(ends, ends), spring)
    forces = random.normal(size=(n, 3))
    moves = solver(n, bonds.first, bonds.second, springs, 0.1 * np.eye(3))(forces)
    assert np.linalg.norm(matrix @ moves.ravel() - forces.ravel()) <= tolerance * np.linalg.norm(forces)


def starts():
    strained, alloy = (bulk("Cu", a=a, cubic=True) * (1, 1, 6) for a in (3.7, 3.8))
    alloy.symbols[::3], alloy.symbols[1] = "Au", "Ni"
    slab = fcc111("Pt", (2, 2, 6), vacuum=8, periodic=True)
    slab.symbols[-1] = "Ag"
    del slab[10]
    for atoms in (strained, alloy, slab):
        atoms.rattle(0.08, seed=1)
    return {"strained": (strained, "normal"), "alloy": (alloy, "normal"), "slab": (slab, "fixed")}


@pytest.mark.parametrize("name", starts())
def test_it_ends_where_ases_bfgs_does_by_ases_rule_in_a_fraction_of_the_steps(name):
    start, cell = starts()[name]
    ours = LocalEngine(Model(EMT())).relax(start, preconditioned(cell))
    optimisers = []
    for atoms in (start, decode(ours.structure)):
        atoms.calc = EMT()
        target = FrechetCellFilter(atoms, mask=[0, 0, 1, 0, 0, 0]) if cell == "normal" else atoms
        optimisers.append(BFGS(target, logfile=None))
        assert optimisers[-1].run(0.002, 600)
        assert ours.energy == pytest.approx(atoms.get_potential_energy(), abs=2e-4)
    assert optimisers[1].nsteps == 0
    assert ours.steps < optimisers[0].nsteps / 2.5
    assert ours.atom_calls == (ours.steps + 1) * len(start)


@pytest.mark.parametrize("scale", [0.05, 20])
def test_a_model_far_softer_or_stiffer_than_the_springs_reaches_the_same_cell(campaign, scale):
    start, cell = starts()["strained"]
    usual = LocalEngine(Model(EMT())).relax(start, preconditioned(cell))
    scaled = LocalEngine(Model(Scripted(scale=scale))).relax(start, preconditioned(cell, 0.002 * scale))
    assert scaled.energy / scale == pytest.approx(usual.energy, abs=2e-4)
    assert scaled.steps < 2 * usual.steps


@pytest.mark.parametrize(
    ("fault", "error", "cause"),
    [("nan", "diverged", "non-finite energy at step 0"), ("restless", "step_cap", "after 20 steps")],
)
def test_a_bad_model_gets_its_class_and_keeps_its_last_cell(campaign, fault, error, cause):
    start, cell = starts()["strained"]
    outcome = LocalEngine(Model(Scripted(fault))).relax(start, preconditioned(cell, max_steps=20))
    assert (outcome.error, len(decode(outcome.structure))) == (error, len(start))
    assert cause in outcome.message


def test_a_collision_or_a_runaway_cell_is_divergence():
    touching = bulk("Cu", cubic=True)
    touching.positions[1] = touching.positions[0] + 0.2
    flat = bulk("Cu", cubic=True)
    flat.set_cell(flat.cell.array * [1, 1, 0.3], scale_atoms=True)
    for start, cause in ((touching, "within 0.5 Å"), (flat, "halved or doubled")):
        outcome = LocalEngine(Model(EMT())).relax(start, preconditioned("normal"))
        assert outcome.error == "diverged" and cause in outcome.message
