"""The study that campaigns use. It checks the model on each task's crystal, and applies the findings."""

from grainbench.core.boundary import AnyCrystal
from grainbench.core.engine import Engine
from grainbench.core.errors import DIVERGED
from grainbench.core.method import Method
from grainbench.core.results import Failed, Failure, decode
from grainbench.core.stage import AnyTask, with_needs
from grainbench.core.study import Ledger, Study, StudyRunner
from grainbench.potentials.properties import WRONG, Properties
from grainbench.stages.bulk import BULK
from grainbench.stages.cell_size import ExtensiveEngine
from grainbench.stages.checks import CHECKS, ChecksTask, derivative_fault, stand_in_crystal


def needed_crystal(task: AnyTask) -> AnyCrystal | None:
    """The first crystal that the task needs. A corpus's frames need none."""
    if task.stage is BULK:
        crystal: AnyCrystal = task.subject
        return crystal
    return next(filter(None, map(needed_crystal, task.stage.needs(task))), None)


def checks_for(task: AnyTask) -> ChecksTask:
    return CHECKS.of(needed_crystal(task) or stand_in_crystal(task.subject.elements[0]))


class CheckedStudy(Study):
    def __init__(self, engine: Engine, ledger: Ledger, method: Method) -> None:
        super().__init__(engine, ledger, method)
        self._extensive: dict[AnyCrystal, Engine] = {}

    def properties(self, checks: ChecksTask) -> Properties:
        return self.need(checks)

    def runner_for(self, task: AnyTask) -> StudyRunner:
        runner = super().runner_for(task)
        if task.stage is CHECKS:
            return runner
        checks = checks_for(task)
        found = self.properties(checks)
        if fault := derivative_fault(checks.subject.crystal, found, WRONG):
            raise Failed(Failure(error=DIVERGED, message=f"its relaxations would mean nothing: {fault}"))
        crystal = needed_crystal(task)
        # Without a crystal, a task can only compare cells of one size, and their offsets cancel.
        if not found.is_extensive and crystal:
            runner.is_extensive = False
            runner.engine = self.engine if task.stage is BULK else self._extensive_engine(crystal)
        if not found.is_invariant and any(one.stage.uses_symmetry for one in with_needs([task])):
            runner.is_invariant = False
        return runner

    def _extensive_engine(self, crystal: AnyCrystal) -> Engine:
        if crystal not in self._extensive:
            primitive = decode(self.need(BULK.task(crystal)).structure)
            self._extensive[crystal] = ExtensiveEngine(self.engine, primitive)
        return self._extensive[crystal]
