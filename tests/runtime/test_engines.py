"""A model gives the same in the job's process and in its own, and as plain ASE does, within constraints."""

from dataclasses import replace
from multiprocessing import Pipe

import numpy as np
import pytest
from ase.build import bulk
from ase.calculators.emt import EMT
from ase.constraints import FixAtoms, FixBondLengths, FixCartesian, FixCom, FixedLine, FixedPlane
from ase.filters import FrechetCellFilter
from ase.optimize import BFGS

from grainbench.core.engine import Relaxation
from grainbench.core.results import decode
from grainbench.potentials.process import ModelProcess
from grainbench.runtime.engine import LocalEngine
from grainbench.runtime.model import Model
from grainbench.runtime.requests import GetDerivatives, GetEnergies, Relax
from grainbench.runtime.server import wire

from support.folder import Folder

CONSTRAINTS = {
    "none": lambda: [],
    "atoms": lambda: [FixAtoms([0, 5, 6])],
    "axes": lambda: [FixCartesian([1, 2], [True, False, True])],
    "line": lambda: [FixedLine([3], [1, 1, 0])],
    "plane and atom": lambda: [FixedPlane([3, 4], [1, 0, 1]), FixAtoms([0])],
    "bond": lambda: [FixBondLengths([(0, 1)])],
    "centre": lambda: [FixCom()],
}
WAYS = [("bfgs", "plain"), ("bfgs", "preconditioned"), ("fire", "plain")]


def rattled(constraints="none"):
    atoms = bulk("Cu", a=3.65, cubic=True) * (1, 1, 3)
    atoms.symbols[2] = "Au"
    atoms.rattle(0.1, seed=2)
    atoms.set_constraint(CONSTRAINTS[constraints]())
    return atoms


def untimed(outcome):
    return replace(outcome, model_seconds=0)


@pytest.fixture(scope="module")
def child(tmp_path_factory):
    (emt,) = Folder(tmp_path_factory.mktemp("child")).plan({"potentials": ["emt"]}).potentials
    with ModelProcess(emt) as process:
        yield process


@pytest.mark.parametrize(("algo", "optimiser"), WAYS)
@pytest.mark.parametrize(
    ("constraints", "cell"), [*((name, "fixed") for name in CONSTRAINTS), ("atoms", "normal")]
)
def test_a_constrained_relaxation_is_ases_in_either_process(child, constraints, cell, algo, optimiser):
    start, how = rattled(constraints), Relaxation(algo, cell, 2e-3, 600, optimiser)
    here = LocalEngine(Model(EMT())).relax(start, how)
    there = child.relax(start, how)
    assert (there.steps, there.energy) == (here.steps, pytest.approx(here.energy, abs=1e-10))
    assert decode(there.structure).positions == pytest.approx(decode(here.structure).positions, abs=1e-8)

    start.calc = EMT()
    target = FrechetCellFilter(start, mask=[0, 0, 1, 0, 0, 0]) if cell == "normal" else start
    BFGS(target, logfile=None).run(1e-4)
    assert here.energy == pytest.approx(start.get_potential_energy(), abs=1e-4)
    relaxed = decode(here.structure)
    if constraints == "atoms":
        held, before = (atoms.get_scaled_positions(wrap=False)[[0, 5, 6]] for atoms in (relaxed, rattled()))
        assert held == pytest.approx(before, abs=1e-12)


def test_requests_of_every_kind_share_one_pool(child):
    how = Relaxation("bfgs", "normal", 0.01, 600, "preconditioned")
    requests = [
        Relax([rattled("atoms")], how),
        GetEnergies([rattled(), bulk("Ni")]),
        GetDerivatives([rattled()]),
    ]
    ended = child.advance(dict(enumerate(requests)))
    while len(ended) < len(requests):
        ended |= child.advance({})
    for number, request in enumerate(requests):
        assert untimed(ended[number]) == untimed(LocalEngine(Model(EMT())).ask(request))


def test_a_cell_travels_with_its_momenta_masses_and_constraints():
    atoms = rattled("plane and atom")
    atoms.set_masses(np.arange(1.0, len(atoms) + 1))
    atoms.set_momenta(np.random.default_rng(0).normal(size=(len(atoms), 3)))
    one_end, other_end = Pipe()
    wire.send(GetDerivatives([atoms]), one_end)
    (arrived,) = other_end.recv().cells
    assert arrived == atoms and np.array_equal(arrived.get_velocities(), atoms.get_velocities())
    for one in (arrived, atoms):
        one.set_positions(one.positions + 1)
    assert arrived.positions == pytest.approx(atoms.positions, abs=1e-12)


@pytest.mark.parametrize("wrong", [{"cell": "shear"}, {"algo": "cg"}, {"optimiser": "fast"}])
def test_an_unknown_way_to_relax_is_refused(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong.values()))):
        Relaxation(**{"algo": "bfgs", "cell": "fixed", "fmax": 0.01, "max_steps": 1} | wrong)
