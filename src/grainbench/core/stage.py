"""A stage is one step of the method, declared once. A task is a stage applied to one subject.

Planning, Snakemake's edges, job sizes, `status` and `estimate` all read this declaration.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from grainbench.core.engine import Engine
from grainbench.core.hashing import contents, digest
from grainbench.core.method import Method
from grainbench.core.results import Excluded, Failure, Json, R


class Subject(Protocol):
    """What a task is about, such as a crystal or a boundary. It is hashable."""

    @property
    def item(self) -> str:
        """Its name, unique in a campaign."""

    @property
    def elements(self) -> tuple[str, ...]:
        """The commonest comes first. A potential that lacks one is not given the task."""

    @property
    def part(self) -> str:
        """Subjects of one part share a journal and a job: an element, `hex`, or any other short word."""


S = TypeVar("S", bound=Subject)


@dataclass(frozen=True)
class Cost:
    """The model calls that a task is expected to take, on cells of about `atoms` atoms."""

    atoms: int
    steps: float = 0  # calls for energy, forces and stress
    points: float = 0  # calls for the energy alone
    chance_of_reuse: float = 0  # that a task which it `reuses` makes them needless


@dataclass(frozen=True)
class Task(Generic[S, R]):
    stage: Stage[S, R]
    subject: S
    kind: str  # tells a stage's tasks on one subject apart

    @property
    def item(self) -> str:
        return self.subject.item

    def key(self, method: Method) -> str:
        """The name of its result in a potential's store."""
        raised = self._raised_versions()
        return digest(*self.stage.identity(self, method), *([raised] if raised else []))

    def _raised_versions(self) -> dict[str, int]:
        versions = {self.stage.name: self.stage.version} if self.stage.version > 1 else {}
        for earlier in (*self.stage.needs(self), *self.stage.reuses(self)):
            versions |= earlier._raised_versions()
        return versions


AnyTask = Task[Any, Any]


class TaskRunner(Protocol):
    """What a stage works with: one potential's model, and its other results."""

    engine: Engine
    method: Method
    is_extensive: bool  # if not, `engine` corrects its energies, but for the bulk crystal's
    is_invariant: bool  # if not, a stage that `uses_symmetry` must do without

    def result(self, task: Task[Any, R]) -> R | Failure | Excluded: ...

    def need(self, task: Task[Any, R]) -> R:
        """Its result. If it failed, so does the task that asked."""

    def once(
        self,
        task: Task[Any, R],
        compute: Callable[[], R | Failure],
        variant: str = ...,
        accept: Callable[[Any], bool] = ...,
    ) -> R | Failure:
        """A stored outcome of this task and `variant` that `accept` takes; failing that, a new one."""


class Stage(ABC, Generic[S, R]):
    name: ClassVar[str]  # lower-case letters
    # Raise it with any change that moves a number. This stage, and what needs it, is then computed again.
    version: ClassVar[int] = 1
    result: type[R]
    # The settings of `method` that `compute` reads. To read one that is not in the key is an error.
    method_settings: ClassVar[tuple[str, ...]] = ()
    # Settings that stay out of the key, because the stage's `accept` judges a stored result by them.
    judged_settings: ClassVar[tuple[str, ...]] = ()
    uses_model: ClassVar[bool] = True
    uses_symmetry: ClassVar[bool] = False  # to take one point or atom for its images
    pictured: ClassVar[tuple[str, ...]] = ()  # the kinds of task that have a `picture`

    def task(self, subject: S, kind: str = "") -> Task[S, R]:
        return Task(self, subject, kind or self.name)

    def needs(self, task: Task[S, R]) -> Sequence[AnyTask]:
        """They are planned with it and come before it. It takes any one's failure or exclusion."""
        return ()

    def reuses(self, task: Task[S, R]) -> Sequence[AnyTask]:
        """Tasks whose result it may take for its own. They are computed only if it does."""
        return ()

    def identity(self, task: Task[S, R], method: Method) -> tuple[object, ...]:
        """As JSON, all that the result depends on but the potential. It is digested into the key.

        A stage gives its own only to share results between subjects, or because stored results have it.
        """
        earlier = [other.key(method) for other in (*self.needs(task), *self.reuses(task))]
        settings = {name: getattr(method, name) for name in self.method_settings}
        own = (
            {one.name: contents(getattr(self, one.name)) for one in fields(self)}
            if is_dataclass(self)
            else {}
        )
        subject = contents(task.subject) if is_dataclass(task.subject) else task.item
        return self.name, own, task.kind, subject, settings, earlier

    @abstractmethod
    def cost(self, task: Task[S, R], method: Method) -> Cost:
        """Quick, since every task is asked while planning."""

    def exact_cost(self, task: Task[S, R], method: Method) -> Cost:
        """For `estimate`, which can afford to build cells."""
        return self.cost(task, method)

    @abstractmethod
    def compute(self, task: Task[S, R], runner: TaskRunner) -> R | Failure | Excluded:
        """The outcome. Whatever is costly goes through `runner.once`, which stores it."""

    def picture(self, outcome: R | Failure) -> Json | None:
        """What the report needs to draw a stored outcome."""
        return None

    def as_shipped(self, task: Task[S, R]) -> Task[S, R]:
        """The task under whose key a shipped result would answer this one."""
        return task


def with_needs(tasks: Iterable[AnyTask]) -> list[AnyTask]:
    """These tasks and all that they need, each once, and each after its needs."""
    ordered: dict[AnyTask, None] = {}

    def add(task: AnyTask) -> None:
        if task not in ordered:
            for needed in task.stage.needs(task):
                add(needed)
            ordered[task] = None

    for task in tasks:
        add(task)
    return list(ordered)


@dataclass(frozen=True)
class Bundle:
    """Tasks of one stage that have the same elements. Jobs are planned from this summary of them."""

    stage: Stage[Any, Any]
    group: str  # the job that they go to
    elements: tuple[str, ...]
    digest: str  # of their items and keys
    count: int
    costs: Sequence[tuple[Cost, float]]  # each with the number of tasks that it stands for
    tasks: Callable[[], Sequence[AnyTask]]
    after: frozenset[tuple[str, str]] = frozenset()  # the stage and group of each job to wait for
