"""A potential and its finished results, whether this campaign computed them or they were shipped."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from grainbench.core.errors import UNSUPPORTED_ELEMENT
from grainbench.core.potential import Potential
from grainbench.core.results import Excluded, Failure, Json, R, from_json
from grainbench.core.stage import AnyTask, Stage, Task

if TYPE_CHECKING:
    import pyarrow as pa

LACKS = "the potential does not declare "


class PotentialResults(ABC):
    def __init__(self, potential: Potential, shipped: Json | None = None) -> None:
        self.potential = potential
        self.shipped = shipped  # how shipped results were made, with each track's `facts`
        self._rows: dict[str, dict[tuple[str, str], Json]] = {}

    @property
    def label(self) -> str:
        """The name in tables. A shipped label cannot clash with a user's name, which holds no space."""
        return self.potential.name + (" (shipped)" if self.shipped else "")

    @abstractmethod
    def table(self, stage: Stage[Any, Any]) -> pa.Table:
        """A row per finished task of the plan: `item`, `kind`, and the fields of its outcome."""

    @abstractmethod
    def pictures(self) -> Callable[[AnyTask], Json | None]:
        """A function that gives a task's picture. Keeping the function may hold much memory."""

    def outcome(self, task: Task[Any, R]) -> R | Failure | Excluded | None:
        """The task's outcome, or None if the task is pending or not in the plan."""
        if lacking := self.potential.lacks(task.subject.elements):
            return Failure(error=UNSUPPORTED_ELEMENT, message=LACKS + lacking)
        stage = task.stage
        if stage.name not in self._rows:
            self._rows[stage.name] = {
                (row["kind"], row["item"]): row for row in self.table(stage).to_pylist()
            }
        row = self._rows[stage.name].get((task.kind, task.item))
        return from_json(stage.result, row) if row else None

    def result(self, task: Task[Any, R]) -> R | None:
        """The task's result, or None unless the task has succeeded."""
        outcome = self.outcome(task)
        return None if isinstance(outcome, Failure | Excluded) else outcome
