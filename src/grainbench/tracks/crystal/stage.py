"""The crystal track's stage. There is only one, so that a model starts once for all crystals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from grainbench.core.boundary import Parent
from grainbench.core.method import Method
from grainbench.core.results import Failed, Failure, Result
from grainbench.core.stage import AnyTask, Cost, Stage, Task, TaskRunner
from grainbench.geometry.crystals import Crystal
from grainbench.stages.bulk import BULK, crystal_of, within_symmetry
from grainbench.stages.counting_engine import CountingEngine
from grainbench.tracks.crystal.defects import LAYERS, SLIPS, fault_energies, vacancy_energy, vacancy_repeats
from grainbench.tracks.crystal.elastic import (
    UNSTABLE,
    NoValue,
    broken_criterion,
    elastic_constants,
    fitted_modulus,
)
from grainbench.tracks.crystal.quantities import LATTICES, SCORED_AS, measures_of


@dataclass(frozen=True)
class SmallCrystal:
    """A parent crystal as a task's subject. The cells are small, so all crystals share one job."""

    parent: Parent
    part = "all"

    @property
    def item(self) -> str:
        return self.parent.item

    @property
    def elements(self) -> tuple[str, ...]:
        return self.parent.elements


@dataclass(frozen=True, kw_only=True)
class Measured(Result):
    """The measures of one task. If they have no value, `lack` holds a code and `reason` a sentence."""

    e_fcc: float | None = None
    e_bcc: float | None = None
    e_hcp: float | None = None
    bulk_modulus: float | None = None
    c11: float | None = None
    c12: float | None = None
    c13: float | None = None
    c33: float | None = None
    c44: float | None = None
    vacancy: float | None = None
    stacking_fault: float | None = None
    unstable_fault: float | None = None
    lack: str | None = None
    reason: str | None = None

    @property
    def values(self) -> dict[str, float]:
        return {name: value for name in SCORED_AS if (value := getattr(self, name)) is not None}

    @property
    def instability(self) -> str | None:
        """For an `elastic` task, why the crystal is unstable, if it is."""
        return self.reason or broken_criterion(self.values)


CrystalTask = Task[SmallCrystal, Measured]


class CrystalStage(Stage[SmallCrystal, Measured]):
    """Measures a crystal. Like the bulk stage it has its own tolerances, and ignores `method`."""

    name = "crystal"
    version = 1
    result = Measured

    def tasks_of(self, parent: Parent) -> dict[str, CrystalTask]:
        """The crystal's tasks, by kind."""
        return {kind: self.task(SmallCrystal(parent), kind) for kind in measures_of(parent).values()}

    def needs(self, task: CrystalTask) -> Sequence[AnyTask]:
        stiffness = [self.task(task.subject, "elastic")] if task.kind == "vacancy" else []
        return [BULK.task(task.subject.parent), *stiffness]

    def identity(self, task: CrystalTask, method: Method) -> tuple[object, ...]:
        return self.name, task.kind, BULK.task(task.subject.parent).key(method)

    def cost(self, task: CrystalTask, method: Method) -> Cost:
        crystal = Crystal.of(task.subject.parent)
        if task.kind == "vacancy":
            return Cost(crystal.n_atoms * prod(vacancy_repeats(crystal)), steps=7)
        if task.kind == "elastic":
            return Cost(crystal.n_atoms, steps=5 if crystal.c is None else 70)
        return {"eos": Cost(1, points=7), "faults": Cost(LAYERS, steps=10 * SLIPS)}.get(task.kind, Cost(2, 8))

    def compute(self, task: CrystalTask, runner: TaskRunner) -> Measured | Failure:
        def measure() -> Measured | Failure:
            engine = CountingEngine(runner.engine)
            try:
                return engine.with_cost(Measured(**self._values(task, runner, engine)))  # type: ignore[arg-type]
            except NoValue as lack:
                return engine.with_cost(Measured(lack=lack.code, reason=str(lack)))
            except Failed as failed:
                return engine.with_cost(failed.failure)

        return runner.once(task, measure)

    def _values(self, task: CrystalTask, runner: TaskRunner, engine: CountingEngine) -> dict[str, float]:
        parent = task.subject.parent
        crystal, e0 = crystal_of(parent, runner), runner.need(BULK.task(parent)).e0
        if task.kind in LATTICES:
            other = Crystal.at_volume(parent.element, task.kind, crystal.volume_per_atom)
            relaxed = engine.relax(other.atoms(), within_symmetry(other))
            return {f"e_{task.kind}": relaxed.energy / relaxed.n_atoms - e0}
        if task.kind == "elastic":
            return elastic_constants(crystal, engine)
        if task.kind == "eos":
            return {"bulk_modulus": fitted_modulus(crystal, engine)}
        if task.kind == "faults":
            return fault_energies(crystal, e0, engine)
        if instability := runner.need(self.task(task.subject, "elastic")).instability:
            raise NoValue(UNSTABLE, f"a vacancy has no energy in an unstable crystal: {instability}")
        return {"vacancy": vacancy_energy(crystal, e0, engine)}


CRYSTAL = CrystalStage()
