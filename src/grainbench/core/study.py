"""A study gives one potential's results: from a ledger of known results, or else by computing them."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

from grainbench.core.engine import Engine
from grainbench.core.keyed_settings import keyed_settings
from grainbench.core.method import Method
from grainbench.core.results import Excluded, Failed, Failure, R, sound
from grainbench.core.stage import AnyTask, Task


class Ledger(Protocol):
    def once(
        self, task: Task[Any, R], key: str, compute: Callable[[], R | Failure], accept: Callable[[Any], bool]
    ) -> R | Failure:
        """The known outcome under `key`, if `accept` allows it. Otherwise compute one and keep it."""


class MemoryLedger:
    def __init__(self) -> None:
        self._outcomes: dict[str, Any] = {}

    def once(
        self, task: Task[Any, R], key: str, compute: Callable[[], R | Failure], accept: Callable[[Any], bool]
    ) -> R | Failure:
        if key not in self._outcomes or not accept(self._outcomes[key]):
            self._outcomes[key] = compute()
        return self._outcomes[key]


class Study:
    """Computes each task after those that it needs. The model's checks are not applied."""

    is_extensive = is_invariant = True

    def __init__(self, engine: Engine, ledger: Ledger, method: Method) -> None:
        self.engine, self.ledger, self.method = engine, ledger, method
        self._finished: dict[AnyTask, Any] = {}

    def result(self, task: Task[Any, R]) -> R | Failure | Excluded:
        outcome = self._finished.get(task) or self._compute(task)
        if not isinstance(outcome, Failure):
            self._finished[task] = outcome
        return outcome

    def _compute(self, task: Task[Any, R]) -> R | Failure | Excluded:
        try:
            for needed in task.stage.needs(task):
                outcome = self.result(needed)
                if isinstance(outcome, Excluded):
                    return outcome
                if isinstance(outcome, Failure):
                    where = "" if needed.item == task.item else f"{needed.kind} {needed.item}: "
                    return Failure(error=outcome.error, message=where + outcome.message)
            return task.stage.compute(task, self.runner_for(task))
        except Failed as failed:
            return failed.failure

    def runner_for(self, task: AnyTask) -> "StudyRunner":
        return StudyRunner(self, task)

    def need(self, task: Task[Any, R]) -> R:
        outcome = self.result(task)
        assert not isinstance(outcome, Excluded)
        return sound(outcome)

    def once(
        self,
        task: Task[Any, R],
        compute: Callable[[], R | Failure],
        variant: str = "",
        accept: Callable[[Any], bool] = lambda outcome: True,
    ) -> R | Failure:
        def timed() -> R | Failure:
            started = time.perf_counter()
            outcome: R | Failure
            try:
                outcome = compute()
            except Failed as failed:
                outcome = failed.failure
            return replace(outcome, seconds=max(time.perf_counter() - started, outcome.model_seconds))

        return self.ledger.once(task, task.key(self.method) + (variant and f":{variant}"), timed, accept)


class StudyRunner:
    """The `TaskRunner` of one task. A result that the model's checks changed gets a key of its own."""

    is_extensive = is_invariant = True

    def __init__(self, study: Study, task: AnyTask) -> None:
        self._study, self.engine, self.method = study, study.engine, keyed_settings(task, study.method)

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
