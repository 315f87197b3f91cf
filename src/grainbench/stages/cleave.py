"""The stage that relaxes a boundary whole and cleaved, for its work of separation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from ase import Atoms

from grainbench.core.boundary import Boundary
from grainbench.core.engine import Relaxation
from grainbench.core.method import Method
from grainbench.core.results import PLAIN, Excluded, Failure, Relaxed, Static, decode, encode, sound
from grainbench.core.stage import AnyTask, Cost, S, Task, TaskRunner
from grainbench.core.units import JM2_PER_EV_A2
from grainbench.geometry.bicrystal import UNDERCONVERGED, Bicrystal
from grainbench.geometry.cleave import opened
from grainbench.reference.datasets.dft_cells import with_grains
from grainbench.stages.build import BUILD, approximate_atoms, bicrystal_of
from grainbench.stages.bulk import BULK, crystal_of
from grainbench.stages.cleave_cells import built_slabs, reference_precursor
from grainbench.stages.relax import RELAX
from grainbench.stages.relaxation import Relaxing, as_configured, expected_steps, made_with

SIDES = ("uncleaved", "cleaved")
_STEPS_PER_ROOT_ATOM = {"uncleaved": 4.8, "cleaved": 2.5, "structure": 4.2}


def work_of_separation(uncleaved: Any, cleaved: Any, n_planes: Any, area: Any) -> Any:
    """W_sep in J/m², from the two energies. The arguments may be numbers or columns."""
    return (cleaved - uncleaved) * (JM2_PER_EV_A2 / (n_planes * area))


def is_outlier(energy: Any, limit: float) -> Any:
    """Whether an energy, or each of a column, is missing or beyond ±`limit`."""
    return np.logical_not(np.abs(energy) <= limit)


def outlier_message(side: str, limit: float) -> str:
    return f"the {side} cell's energy is not within ±{limit:g} eV; if it is honest, raise energy_limit_ev"


@dataclass(frozen=True, kw_only=True)
class Side(Static):
    """One cell of a pair. A rigid cleave is not relaxed, and has only its energy."""

    algo: str | None = None
    optimiser: str = PLAIN
    steps: int = 0
    max_steps: int | None = None
    n_atoms: int | None = None
    area: float | None = None


class Separating(Relaxing[S, Side]):
    """A stage that also cleaves: a `rigid` task opens the relaxed cell of the last task that it needs."""

    result = Side
    is_scored = True

    def measure(self, task: Task[S, Side], relaxed: Relaxed, runner: TaskRunner) -> Side:
        return Side(**{field.name: getattr(relaxed, field.name) for field in fields(Side)})

    def cleave_rigidly(
        self,
        task: Task[S, Side],
        runner: TaskRunner,
        precursor: Callable[[], tuple[Atoms, tuple[float, ...]]],
    ) -> Side | Failure:
        relaxed: Side = runner.need(self.needs(task)[-1])

        def cleave() -> Side:
            initial, planes = precursor()
            cleaved = opened(decode(relaxed.structure), planes, sides_from=initial)
            answer = sound(runner.engine.energies([cleaved]))
            return Side(
                energy=answer.energies[0],
                optimiser=relaxed.optimiser,
                structure=encode(cleaved),
                atom_calls=answer.atom_calls,
                model_seconds=answer.model_seconds,
            )

        # Each optimiser gives its own relaxed cell, so the key names the optimiser.
        variant = str(relaxed.algo) if relaxed.optimiser == PLAIN else relaxed.optimiser
        return runner.once(task, cleave, variant + made_with(runner.method.optimiser))


def side_cost(kind: str, atoms: int, method: Method) -> Cost:
    if kind == "rigid":
        return Cost(atoms, points=1)
    return Cost(atoms, expected_steps(_STEPS_PER_ROOT_ATOM[kind], atoms, method), chance_of_reuse=1)


CleavageTask = Task[Boundary, Side]


class Cleavage(Separating[Boundary]):
    """A reference boundary cleaves from DFT's initial cell, and any other from its build."""

    name = "cleavage"
    version = 1
    pictured = SIDES

    def needs(self, task: CleavageTask) -> Sequence[AnyTask]:
        boundary = task.subject
        built = [] if boundary.cells_file else [BUILD.task(boundary)]
        uncleaved = [self.task(boundary, "uncleaved")] if task.kind == "rigid" else []
        return [BULK.task(boundary.parent), *built, *uncleaved]

    def reuses(self, task: CleavageTask) -> Sequence[AnyTask]:
        is_zero = task.kind == "uncleaved" and not task.subject.cells_file
        return [RELAX.task(task.subject, "zero")] if is_zero else []

    def identity(self, task: CleavageTask, method: Method) -> tuple[object, ...]:
        boundary = task.subject
        if boundary.cells_hash:
            return task.kind, BULK.task(boundary.parent).key(method), boundary.cells_hash, method.fmax
        return task.kind, BUILD.task(boundary).key(method), method.merge_ratio, method.fmax

    def cost(self, task: CleavageTask, method: Method) -> Cost:
        return side_cost(task.kind, pair_size(task.subject, method), method)

    def compute(self, task: CleavageTask, runner: TaskRunner) -> Side | Failure | Excluded:
        if not task.subject.cells_file:
            bicrystal = bicrystal_of(task.subject, runner)
            if bicrystal.build_variant == UNDERCONVERGED:
                return Excluded(exclusion=UNDERCONVERGED)
            # A slab with part of a layer missing has no clean surface, so its energy gives no W_sep.
            user_cell = task.subject.user_cell
            if _slabs(task.subject, bicrystal) is None or (user_cell and not user_cell.has_whole_layers):
                return Excluded(exclusion="incomplete_layers")
        for zero in self.reuses(task):
            outcome = runner.result(zero)
            return self.measure(task, outcome, runner) if isinstance(outcome, Relaxed) else outcome
        if task.kind == "rigid":
            return self.cleave_rigidly(task, runner, lambda: self._precursor(task.subject, runner))
        return super().compute(task, runner)

    def start(self, task: CleavageTask, runner: TaskRunner) -> Atoms:
        if task.kind == "cleaved" and not task.subject.cells_file:
            slabs = _slabs(task.subject, bicrystal_of(task.subject, runner))
            assert slabs is not None
            return slabs
        atoms, planes = self._precursor(task.subject, runner)
        return opened(atoms, planes) if task.kind == "cleaved" else atoms

    def how(self, task: CleavageTask, method: Method) -> Relaxation:
        return as_configured("normal" if task.kind == "uncleaved" else "fixed", method)

    def for_export(self, task: CleavageTask, atoms: Atoms) -> Atoms:
        atoms = with_grains(task.subject, "initial", atoms) if task.subject.cells_file else atoms.copy()
        if task.kind == "cleaved":
            atoms.center(axis=2)  # so that wrapping splits neither slab
        return atoms

    @staticmethod
    def _precursor(boundary: Boundary, runner: TaskRunner) -> tuple[Atoms, tuple[float, ...]]:
        if boundary.cells_file:
            return reference_precursor(boundary, crystal_of(boundary.elemental, runner))
        bicrystal = bicrystal_of(boundary, runner)
        return bicrystal.shifted(), bicrystal.planes


def _slabs(boundary: Boundary, bicrystal: Bicrystal) -> Atoms | None:
    """A prediction's slabs need not hold as many atoms as its boundary's cell, so whole grains will do."""
    slabs = built_slabs(bicrystal)
    return opened(bicrystal.atoms, bicrystal.planes) if slabs is None and boundary.is_predicted else slabs


def pair_name(boundary: Boundary) -> str:
    return f"{boundary.gb_id}_cleaved"


def pair_size(boundary: Boundary, method: Method) -> int:
    return boundary.dft_n_atoms or approximate_atoms(boundary, method.grain_thickness)


CLEAVAGE = Cleavage()
