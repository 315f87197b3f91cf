"""Relax many of a job's cells at once, for a model that gains by it.

Stages ask for one relaxation at a time. So each task is first run only as far as its request. The answers
then come in any order, and as each does, its task runs again, finds the answer ready, and stores it.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ase import Atoms

from grainbench.core.engine import BatchEngine, Derivatives, Energies, Relaxation
from grainbench.core.errors import STEP_CAP
from grainbench.core.hashing import digest
from grainbench.core.method import Method
from grainbench.core.results import Failure, R, Relaxed, encode
from grainbench.core.stage import AnyTask, Task
from grainbench.core.study import Study
from grainbench.store.ledger import Pending, ReadingLedger, WritingLedger, is_flake
from grainbench.tracks.checked_study import CheckedStudy

_MOST_HANDED_OVER = 256  # enough to keep a batch full, without a large corpus in memory


class _Request(Exception):
    def __init__(self, atoms: Atoms, how: Relaxation) -> None:
        self.atoms, self.how = atoms, how


def _name(atoms: Atoms, how: Relaxation) -> str:
    return digest(encode(atoms), repr(how))


def _stands(outcome: Relaxed | Failure) -> bool:
    return not isinstance(outcome, Failure) or outcome.error == STEP_CAP


class _Asker:
    """An engine that only passes on what it was asked."""

    def relax(self, atoms: Atoms, how: Relaxation) -> Relaxed | Failure:
        raise _Request(atoms, how)

    def expect(self, requests: Sequence[tuple[Atoms, Relaxation]]) -> None:
        raise Pending  # such a task makes its own batches

    def energies(self, structures: Sequence[Atoms]) -> Energies | Failure:
        raise Pending

    def derivatives(self, atoms: Atoms) -> Derivatives | Failure:
        raise Pending


class _Prying(ReadingLedger):
    """Starts each computation that the journals lack, and keeps nothing."""

    def once(
        self, task: Task[Any, R], key: str, compute: Callable[[], R | Failure], accept: Callable[[Any], bool]
    ) -> R | Failure:
        outcome = self._latest(task, key, accept)
        if outcome is None or is_flake(outcome):
            compute()
            raise Pending
        return outcome


class AnswersAhead:
    """An engine that may already have a relaxation's answer."""

    def __init__(self, engine: BatchEngine) -> None:
        self.engine = engine
        self.energies, self.derivatives = engine.energies, engine.derivatives
        self._ready: dict[str, Relaxed | Failure] = {}

    def relax(self, atoms: Atoms, how: Relaxation) -> Relaxed | Failure:
        ready = self._ready.pop(_name(atoms, how), None) if self._ready else None
        return ready or self.engine.relax(atoms, how)

    def expect(self, requests: Sequence[tuple[Atoms, Relaxation]]) -> None:
        if len(requests) < 2 or not self.engine.relaxes_together():
            return
        new = {_name(*request): request for request in requests}
        waiting = len(new)
        while waiting and (ended := self.engine.relax_some(new)):
            new, waiting = {}, waiting - len(ended)
            self._ready |= {name: outcome for name, outcome in ended.items() if _stands(outcome)}

    def answered(self, tasks: Iterable[AnyTask], ledger: WritingLedger, method: Method) -> Iterator[AnyTask]:
        """Each task whose answer is now ready. Any other is left to be computed alone.

        That includes all that diverge or raise, so a bad cell is judged apart from its batch.
        """
        # A scan would build all its cells before it showed that it relaxes none.
        relaxing = (task for task in tasks if task.stage.cost(task, method).steps)
        requests = _requests(relaxing, CheckedStudy(_Asker(), _Prying(ledger.folder), method))
        first = list(itertools.islice(requests, 2))
        if len(first) < 2 or not self.engine.relaxes_together():
            return
        requests = itertools.chain(first, requests)
        handed_over: dict[str, AnyTask] = {}
        while True:
            new = list(itertools.islice(requests, _MOST_HANDED_OVER - len(handed_over)))
            handed_over |= {name: task for name, task, _ in new}
            if not handed_over:
                return
            with ledger.busy(next(iter(handed_over.values())), f"{len(handed_over)} relaxations together"):
                ended = self.engine.relax_some({name: (one.atoms, one.how) for name, _, one in new})
            if not ended:  # the model's process was lost, and they with it
                return
            for name, outcome in ended.items():
                task = handed_over.pop(name)
                if _stands(outcome):
                    self._ready[name] = outcome
                    yield task


def _requests(tasks: Iterable[AnyTask], study: Study) -> Iterator[tuple[str, AnyTask, _Request]]:
    seen = set()
    for task in tasks:
        try:
            study.result(task)
        except Pending:
            continue
        except _Request as request:
            if request.how.is_preconditioned and (name := _name(request.atoms, request.how)) not in seen:
                seen.add(name)
                yield name, task, request
