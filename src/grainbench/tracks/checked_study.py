"""The study that campaigns use: each task waits for the model's checks on its crystal, and follows them."""

from collections.abc import Callable
from typing import Any

from grainbench.core.boundary import AnyCrystal
from grainbench.core.engine import Engine
from grainbench.core.errors import DIVERGED
from grainbench.core.method import Method
from grainbench.core.results import Excluded, Failed, Failure, R, decode
from grainbench.core.stage import AnyTask, Bench, Task, with_needs
from grainbench.core.study import Ledger, Study
from grainbench.potentials.properties import WRONG, Properties
from grainbench.tracks.bulk import BULK
from grainbench.tracks.cell_size import ExtensiveEngine
from grainbench.tracks.checks import CHECKS, ChecksTask, derivative_fault, stand_in


def own_crystal(task: AnyTask) -> AnyCrystal | None:
    """The first crystal that the task needs. A corpus's frames need none."""
    if task.stage is BULK:
        crystal: AnyCrystal = task.subject
        return crystal
    return next(filter(None, map(own_crystal, task.stage.needs(task))), None)


def checks_for(task: AnyTask) -> ChecksTask:
    return CHECKS.of(own_crystal(task) or stand_in(task.subject.elements[0]))


class CheckedStudy(Study):
    def __init__(self, engine: Engine, ledger: Ledger, method: Method) -> None:
        super().__init__(engine, ledger, method)
        self._extensive: dict[AnyCrystal, Engine] = {}

    def properties(self, checks: ChecksTask) -> Properties:
        return self.need(checks)

    def bench_for(self, task: AnyTask) -> Bench:
        if task.stage is CHECKS:
            return self
        checks = checks_for(task)
        found = self.properties(checks)
        if fault := derivative_fault(checks.subject.crystal, found, WRONG):
            raise Failed(Failure(error=DIVERGED, message=f"its relaxations would mean nothing: {fault}"))
        crystal, bench = own_crystal(task), _AdjustedBench(self)
        # Without a crystal, a task can only compare cells of one size, and their offsets cancel.
        if not found.is_extensive and crystal:
            bench.is_extensive = False
            bench.engine = self.engine if task.stage is BULK else self._extensive_engine(crystal)
        if not found.is_invariant and any(one.stage.uses_symmetry for one in with_needs([task])):
            bench.is_invariant = False
        return bench

    def _extensive_engine(self, crystal: AnyCrystal) -> Engine:
        if crystal not in self._extensive:
            primitive = decode(self.need(BULK.task(crystal)).structure)
            self._extensive[crystal] = ExtensiveEngine(self.engine, primitive)
        return self._extensive[crystal]


class _AdjustedBench:
    """Stores apart whatever the checks have changed, so that no result from before them is taken."""

    is_extensive = is_invariant = True

    def __init__(self, study: Study) -> None:
        self._study, self.engine, self.method = study, study.engine, study.method

    def result(self, task: Task[Any, R]) -> R | Failure | Excluded:
        return self._study.result(task)

    def need(self, task: Task[Any, R]) -> R:
        return self._study.need(task)

    def once(
        self,
        task: Task[Any, R],
        compute: Callable[[], R | Failure],
        variant: str = "",
        accept: Callable[[Any], bool] = lambda outcome: True,
    ) -> R | Failure:
        changes = "+sized" * (not self.is_extensive) + "+oriented" * (not self.is_invariant)
        return self._study.once(task, compute, variant + changes, accept)
