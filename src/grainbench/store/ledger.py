"""One potential's journals, as the ledger that a study consults before it computes."""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from grainbench.core.errors import ENV_FLAKE
from grainbench.core.results import Failure, R, Result, from_json, to_json
from grainbench.core.stage import AnyTask, Task
from grainbench.core.study import Ledger
from grainbench.store.journal import Journal, Waiting, poll


class Pending(Exception):
    """The result is not known, and is not to be computed now."""


class ReadingLedger:
    """A ledger that only reads the journals, and raises `Pending` for a missing result."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._journals: dict[str, Journal] = {}

    def once(
        self, task: Task[Any, R], key: str, compute: Callable[[], R | Failure], accept: Callable[[Any], bool]
    ) -> R | Failure:
        outcome = self.latest(task, key, accept)
        if outcome is None:
            raise Pending
        return outcome

    def latest(self, task: Task[Any, R], key: str, accept: Callable[[Any], bool]) -> R | Failure | None:
        # Older stores keep all of a stage's parts in one journal.
        journals = (self._journal(task), self._named(task.stage.name))
        entries = (entry for journal in journals for entry in reversed(journal.records.get(key, [])))
        for entry in entries:
            with suppress(KeyError, TypeError):  # an entry that lacks a field is no result
                outcome: Any = from_json(task.stage.result, entry)
                if accept(outcome):
                    return cast("R | Failure", outcome)
        return None

    def _journal(self, task: AnyTask) -> Journal:
        return self._named(f"{task.stage.name}-{task.subject.part}")

    def _named(self, name: str) -> Journal:
        if name not in self._journals:
            self._journals[name] = Journal(self.folder / "journals" / f"{name}.jsonl")
        return self._journals[name]


class WritingLedger(ReadingLedger):
    """Computes what the journals lack. A machine fault is retried, unless an `upstream` task had it."""

    def __init__(self, folder: Path, upstream: Collection[AnyTask], wait_until: Waiting = poll) -> None:
        super().__init__(folder)
        self.upstream, self._wait_until = upstream, wait_until
        self._in_flight: dict[str, Journal] = {}  # by key: what this job's tasks are computing
        self.machine_faults: set[str] = set()
        # An item is `Pending` if jobs have died more often than this while computing it.
        self.tolerated_interruptions = 0

    def once(
        self, task: Task[Any, R], key: str, compute: Callable[[], R | Failure], accept: Callable[[Any], bool]
    ) -> R | Failure:
        def settled() -> R | Failure | None:
            outcome = self.latest(task, key, accept)
            is_final = key in self.machine_faults or task in self.upstream
            return None if is_machine_fault(outcome) and not is_final else outcome

        if outcome := settled():
            return outcome
        journal = self._journal(task)
        with journal.locked(self._wait_until):
            self._wait_until(lambda: key not in self._in_flight)
            if outcome := settled():
                return outcome
            if journal.interruptions[key] > self.tolerated_interruptions:
                raise Pending
            journal.note_start(key, f"{task.kind} {task.item}")
            print(f"started {task.kind} {task.item} at {time.strftime('%F %T')}", flush=True)
            self._in_flight[key] = journal
            try:
                computed = compute()
            finally:
                del self._in_flight[key]
            _add(journal, task, key, computed)
            if others := sum(one is journal for one in self._in_flight.values()):
                journal.note_start("", f"{others} more of {task.stage.name}")  # `status` reads the last line
        if is_machine_fault(computed):
            self.machine_faults.add(key)
        return computed

    def supersede(self, task: AnyTask, key: str, outcome: Result) -> None:
        journal = self._journal(task)
        with journal.locked():
            _add(journal, task, key, outcome)


class RecordingLedger:
    """Records another ledger's answers, since a study returns only the last optimiser's attempt."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.answers: dict[str, tuple[AnyTask, Result]] = {}

    def once(
        self, task: Task[Any, R], key: str, compute: Callable[[], R | Failure], accept: Callable[[Any], bool]
    ) -> R | Failure:
        outcome = self.ledger.once(task, key, compute, accept)
        self.answers[key] = task, outcome
        return outcome

    def last_failures(self) -> dict[str, tuple[AnyTask, Failure]]:
        """The failed attempts at the last task asked for, which may be one that the failed task needs."""
        last = next((task for task, _ in reversed(self.answers.values())), None)
        return {
            key: (task, outcome)
            for key, (task, outcome) in self.answers.items()
            if task == last and isinstance(outcome, Failure)
        }


def _add(journal: Journal, task: AnyTask, key: str, outcome: Result) -> None:
    journal.add(key, {"item": task.item, "kind": task.kind} | to_json(outcome))


def is_machine_fault(outcome: object) -> bool:
    return isinstance(outcome, Failure) and outcome.error == ENV_FLAKE
