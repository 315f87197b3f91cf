"""The parent crystal at the potential's own lattice, from which every boundary starts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ase import Atoms

from grainbench.core.boundary import AnyCrystal, Parent
from grainbench.core.engine import Relaxation
from grainbench.core.errors import NONE
from grainbench.core.method import Method
from grainbench.core.model_warnings import ModelWarning
from grainbench.core.potential_results import PotentialResults
from grainbench.core.results import Failure, Relaxed, Result, decode
from grainbench.core.stage import Cost, Task, TaskRunner
from grainbench.geometry.crystals import Crystal, starting_cell
from grainbench.stages.cell_size import PerfectCrystals
from grainbench.stages.relaxation import Relaxing

if TYPE_CHECKING:
    import pandas as pd

_FMAX, _MAX_STEPS = 1e-4, 300
_FAR_FROM_DFT = 0.05  # relative error in a or c; every shipped potential is nearer


@dataclass(frozen=True, kw_only=True)
class Lattice(Relaxed):
    a0: float
    c0: float | None = None
    e0: float  # eV per atom
    v0: float  # Å³ per atom


BulkTask = Task[AnyCrystal, Lattice]


class Bulk(Relaxing[AnyCrystal, Lattice]):
    name = "bulk"
    version = 1
    result = Lattice

    def identity(self, task: BulkTask, method: Method) -> tuple[object, ...]:
        parent = task.subject
        if not isinstance(parent, Parent):
            return task.kind, parent.cell
        return 1, task.kind, parent.element, parent.prototype, parent.a, parent.c  # stored keys have the 1

    def cost(self, task: BulkTask, method: Method) -> Cost:
        return Cost(2, steps=10) if isinstance(task.subject, Parent) else Cost(task.subject.n_atoms, steps=30)

    def start(self, task: BulkTask, runner: TaskRunner) -> Atoms:
        return starting_cell(task.subject)

    def how(self, task: BulkTask, method: Method) -> Relaxation:
        if isinstance(task.subject, Parent):
            return within_symmetry(Crystal.of(task.subject))
        return Relaxation("bfgs", "free", _FMAX, _MAX_STEPS)

    def measure(self, task: BulkTask, relaxed: Relaxed, runner: TaskRunner) -> Lattice:
        atoms, e0 = decode(relaxed.structure), relaxed.energy / relaxed.n_atoms
        if not runner.is_extensive:
            e0 = PerfectCrystals(runner.engine, atoms).energy_per_atom
        if isinstance(task.subject, Parent):
            crystal = Crystal.of(task.subject).with_cell_of(atoms)
            return Lattice(**vars(relaxed), a0=crystal.a, c0=crystal.c, e0=e0, v0=crystal.volume_per_atom)
        a, _, c = atoms.cell.lengths().tolist()
        return Lattice(**vars(relaxed), a0=a, c0=c, e0=e0, v0=float(atoms.get_volume()) / len(atoms))


BULK = Bulk()


def within_symmetry(crystal: Crystal) -> Relaxation:
    return Relaxation("bfgs", "cubic" if crystal.c is None else "hexagonal", _FMAX, _MAX_STEPS)


def crystal_of(parent: Parent, runner: TaskRunner) -> Crystal:
    lattice = runner.need(BULK.task(parent))
    return Crystal(parent.element, parent.prototype, lattice.a0, lattice.c0)


def bond_length(parent: AnyCrystal, runner: TaskRunner) -> float:
    """The shortest bond, at the potential's own lattice."""
    if isinstance(parent, Parent):
        return crystal_of(parent, runner).bond_length
    from grainbench.geometry.periodic import shortest_distance  # loads SciPy

    return shortest_distance(decode(runner.need(BULK.task(parent)).structure))


def _lengths(parent: AnyCrystal) -> tuple[str, float, float | None]:
    """The origin of the starting lattice, and the a and c that the relaxed lattice is compared with."""
    if not isinstance(parent, Parent):
        a, _, c = starting_cell(parent).cell.lengths()
        return "its starting cell", a, c
    return ("DFT", parent.a, parent.c) if parent.from_dft else ("the measured volume", parent.a, None)


def lattice_warnings(parent: AnyCrystal, found: Result | None) -> Iterator[ModelWarning]:
    """Warn of a lattice far from its start. The usual cause is a wrong set-up, not a poor fit."""
    origin, a, c = _lengths(parent)
    far = isinstance(found, Lattice) and [
        f"{parent.element} {name} is {own:.3f} Å, {100 * (own / known - 1):+.0f} % from "
        f"{origin}'s {known:.3f}"
        for name, own, known in (("a₀", found.a0, a), ("c₀", found.c0, c))
        if own and known and abs(own / known - 1) > _FAR_FROM_DFT
    ]
    if far:
        message = f"{'; '.join(far)}. Check that each element has its own parameters."
        yield ModelWarning(parent.element, "far_lattice", message)


def bulk_warnings(results: PotentialResults, parents: Iterable[AnyCrystal]) -> list[ModelWarning]:
    return [
        warning
        for parent in parents
        for warning in lattice_warnings(parent, results.result(BULK.task(parent)))
    ]


def bulk_rows(results: PotentialResults, parents: Iterable[AnyCrystal]) -> pd.DataFrame:
    import pandas as pd

    measured = ["a0", "c0", "e0", "v0"]
    rows = []
    for parent in parents:
        if not results.potential.lacks(parent.elements) and (outcome := results.outcome(BULK.task(parent))):
            identity = (results.label, parent.element, parent.family, parent.prototype)
            dft = _lengths(parent)[1:] if parent.from_dft else (None, None)
            error = outcome.error if isinstance(outcome, Failure) else NONE
            rows.append((*identity, *map(vars(outcome).get, measured), *dft, error))
    numbers = [*measured, "dft_a0", "dft_c0"]
    table = pd.DataFrame(rows, columns=["potential", "element", "family", "prototype", *numbers, "error"])
    return table.astype(dict.fromkeys(table, str) | dict.fromkeys(numbers, float))
