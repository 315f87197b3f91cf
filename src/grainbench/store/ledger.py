"""One potential's journals, as the ledger that a study consults before it computes."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from grainbench.core.errors import ENV_FLAKE
from grainbench.core.results import Failure, R, from_json, to_json
from grainbench.core.stage import AnyTask, Task
from grainbench.store.journal import Journal


class Pending(Exception):
    """The result is not known, and is not to be computed now."""


class ReadingLedger:
    """Answers from the journals alone."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._journals: dict[str, Journal] = {}

    def once(
        self, task: Task[Any, R], key: str, compute: Callable[[], R | Failure], accept: Callable[[Any], bool]
    ) -> R | Failure:
        outcome = self._latest(task, key, accept)
        if outcome is None:
            raise Pending
        return outcome

    def _latest(self, task: Task[Any, R], key: str, accept: Callable[[Any], bool]) -> R | Failure | None:
        # Some stages once kept all their parts in one journal, which is still read.
        journals = (self._journal(task), self._named(task.stage.name))
        entries = (entry for journal in journals for entry in reversed(journal.records.get(key, [])))
        outcomes: Any = (from_json(task.stage.result, entry) for entry in entries)
        return next(filter(accept, outcomes), None)

    def _journal(self, task: AnyTask) -> Journal:
        return self._named(f"{task.stage.name}-{task.subject.part}")

    def _named(self, name: str) -> Journal:
        if name not in self._journals:
            self._journals[name] = Journal(self.folder / "journals" / f"{name}.jsonl")
        return self._journals[name]


class WritingLedger(ReadingLedger):
    """Computes what the journals lack. A flake is tried again, unless an `upstream` task had it."""

    def __init__(self, folder: Path, upstream: Collection[AnyTask]) -> None:
        super().__init__(folder)
        self.upstream = upstream
        self.flaked: set[str] = set()
        self.tolerated_interruptions = 0

    def once(
        self, task: Task[Any, R], key: str, compute: Callable[[], R | Failure], accept: Callable[[Any], bool]
    ) -> R | Failure:
        def settled() -> R | Failure | None:
            outcome = self._latest(task, key, accept)
            stands = key in self.flaked or task in self.upstream
            return None if is_flake(outcome) and not stands else outcome

        if outcome := settled():
            return outcome
        journal = self._journal(task)
        with journal.locked():
            if outcome := settled():
                return outcome
            if journal.interruptions[key] > self.tolerated_interruptions:
                raise Pending
            journal.note_start(key)
            computed = compute()
            journal.add(key, {"item": task.item, "kind": task.kind} | to_json(computed))
        if is_flake(computed):
            self.flaked.add(key)
        return computed


def is_flake(outcome: object) -> bool:
    return isinstance(outcome, Failure) and outcome.error == ENV_FLAKE
