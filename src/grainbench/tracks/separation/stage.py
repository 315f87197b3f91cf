"""The stage that relaxes the structures of a user's corpus, or cleaves them rigidly."""

from collections.abc import Sequence
from dataclasses import replace

from ase import Atoms

from grainbench.core.engine import Relaxation
from grainbench.core.method import Method
from grainbench.core.results import Excluded, Failure
from grainbench.core.stage import AnyTask, Cost, Task, TaskRunner
from grainbench.stages.cleave import Separating, Side, side_cost
from grainbench.stages.relaxation import as_configured
from grainbench.tracks.separation.corpus import Structure

CorpusTask = Task[Structure, Side]


class CorpusCell(Separating[Structure]):
    name = "corpus"
    version = 1

    def task(self, subject: Structure, kind: str = "") -> CorpusTask:
        return super().task(subject, "rigid" if subject.planes else "structure")

    def needs(self, task: CorpusTask) -> Sequence[AnyTask]:
        return [self.task(replace(task.subject, planes=()))] if task.kind == "rigid" else []

    def identity(self, task: CorpusTask, method: Method) -> tuple[object, ...]:
        return 1, task.kind, task.item, method.fmax  # stored keys have the 1

    def cost(self, task: CorpusTask, method: Method) -> Cost:
        return side_cost(task.kind, len(task.subject.atoms), method)

    def compute(self, task: CorpusTask, runner: TaskRunner) -> Side | Failure | Excluded:
        if task.kind == "rigid":
            return self.cleave_rigidly(task, runner, lambda: (task.subject.atoms, task.subject.planes))
        return super().compute(task, runner)

    def start(self, task: CorpusTask, runner: TaskRunner) -> Atoms:
        return task.subject.atoms.copy()

    def how(self, task: CorpusTask, method: Method) -> Relaxation:
        return as_configured("normal" if task.subject.relax_normal else "fixed", method)


CORPUS = CorpusCell()
