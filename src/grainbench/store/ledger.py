"""One potential's journals, as the ledger that a study consults before it computes."""

from collections.abc import Callable, Collection
from pathlib import Path

from grainbench.core.boundary import Boundary
from grainbench.core.errors import ENV_FLAKE
from grainbench.core.results import Record
from grainbench.simulate.tasks import CLEAVAGE_KINDS, STARTS, Structure, Task
from grainbench.store.journal import Journal


class Pending(Exception):
    """The result is not known, and is not to be computed now."""


def group_of(boundary: Boundary) -> str:
    return "hex" if boundary.parent.hexagonal else boundary.element


def stage_of(task: Task) -> str:
    if task.kind in STARTS:
        return "relax"
    return "cleavage" if task.kind in CLEAVAGE_KINDS or isinstance(task.subject, Structure) else task.kind


class ReadingLedger:
    """Answers from the journals alone."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._journals: dict[str, Journal] = {}

    def once(
        self, task: Task, key: str, compute: Callable[[], Record], accept: Callable[[Record], bool]
    ) -> Record:
        record = self._latest(task, key, accept)
        if record is None:
            raise Pending
        return record

    def _latest(self, task: Task, key: str, accept: Callable[[Record], bool]) -> Record | None:
        return next(filter(accept, reversed(self._journal(task).records.get(key, []))), None)

    def _journal(self, task: Task) -> Journal:
        name = stage_of(task)
        if isinstance(task.subject, Structure):
            name = f"corpus-{task.subject.atoms_hash[:2]}"
        elif isinstance(task.subject, Boundary) and name != "build":
            name = f"{name}-{group_of(task.subject)}"
        if name not in self._journals:
            self._journals[name] = Journal(self.folder / "journals" / f"{name}.jsonl")
        return self._journals[name]


class WritingLedger(ReadingLedger):
    """Computes what the journals lack. A flake is tried again, unless an `upstream` stage had it."""

    def __init__(self, folder: Path, upstream: Collection[str]) -> None:
        super().__init__(folder)
        self.upstream = upstream
        self.flaked: set[str] = set()
        self.tolerated_interruptions = 0

    def once(
        self, task: Task, key: str, compute: Callable[[], Record], accept: Callable[[Record], bool]
    ) -> Record:
        def settled() -> Record | None:
            record = self._latest(task, key, accept)
            stands = key in self.flaked or stage_of(task) in self.upstream
            return record if record and (record["error"] != ENV_FLAKE or stands) else None

        if record := settled():
            return record
        journal = self._journal(task)
        with journal.locked():
            if record := settled():
                return record
            if journal.interruptions[key] > self.tolerated_interruptions:
                raise Pending
            journal.note_start(key)
            record = journal.add(key, {"item": task.item, "kind": task.kind} | compute())
        if record["error"] == ENV_FLAKE:
            self.flaked.add(key)
        return record
