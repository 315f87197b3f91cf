"""Batch the requests of a job's tasks, for a model that is faster on batches.

A stage is plain code that waits for each answer. So each task runs as a coroutine, which is set aside while
its request is in the pool. Only one runs at a time, and only a wait passes control to another.
"""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from time import sleep
from typing import Any, cast

from greenlet import getcurrent, greenlet

from grainbench.core.engine import Request, T
from grainbench.core.errors import STEP_CAP
from grainbench.core.results import Failure, R, Result
from grainbench.runtime.engine import BaseEngine, PoolEngine
from grainbench.runtime.evidence import ConfirmingEngine

_MOST_ATOMS_IN_POOL = 20_000  # enough to keep a batch full, without a large corpus in memory
_POLL_SECONDS = 0.1


class SharingEngine(BaseEngine):
    def __init__(self, engine: PoolEngine, may_share: bool = True) -> None:
        self._engine, self._alone, self._may_share = engine, ConfirmingEngine(engine), may_share
        self._main, self._numbers = getcurrent(), count(1)
        self._unstarted: deque[Callable[[], None]] = deque()
        self._waiting: dict[greenlet, Callable[[], bool]] = {}
        self._unsent: dict[int, Request[Any]] = {}
        self._atoms_in_pool: dict[int, int] = {}  # by request, sent or not
        self._ended: dict[int, Result] = {}
        self._awaiting_empty_pool = 0

    def ask(self, request: Request[R]) -> R | Failure:
        has_other_tasks = self._unstarted or self._atoms_in_pool or self._ended
        if has_other_tasks and self._may_share and self._engine.shares_calls():
            outcome = self._in_pool(request)
            if not isinstance(outcome, Failure) or outcome.error == STEP_CAP:
                return outcome
            # A cell that fails is computed again alone, in case the batch was the cause.
            self._awaiting_empty_pool += 1
            self.wait_until(lambda: not self._atoms_in_pool)
            self._awaiting_empty_pool -= 1
        return self._alone.ask(request)

    def side_by_side(self, functions: Sequence[Callable[[], T]]) -> list[T]:
        returned: dict[int, T] = {}
        raised: dict[int, Exception] = {}

        def run(place: int) -> None:
            try:
                returned[place] = functions[place]()
            except Exception as exception:
                raised[place] = exception

        # These go to the front of the queue, so that a started task ends before more are started.
        self._unstarted.extendleft(partial(run, place) for place in reversed(range(len(functions))))
        self.wait_until(lambda: len(returned) + len(raised) == len(functions))
        if raised:
            raise raised[min(raised)]
        return [returned[place] for place in range(len(functions))]

    def wait_until(self, is_ready: Callable[[], bool]) -> None:
        """Run the other tasks until `is_ready` returns True."""
        if is_ready():
            return
        if getcurrent() is not self._main:
            self._waiting[getcurrent()] = is_ready
            self._main.switch()
            return
        try:
            while not is_ready():
                self._take_turn()
        finally:
            while self._waiting:  # after an interruption, so that waiting tasks release their journals
                self._waiting.popitem()[0].throw()

    def _in_pool(self, request: Request[R]) -> R | Failure:
        number = next(self._numbers)
        self._unsent[number], self._atoms_in_pool[number] = request, sum(map(len, request.cells))
        self.wait_until(lambda: number in self._ended)
        return cast("R | Failure", self._ended.pop(number))

    def _take_turn(self) -> None:
        ready = next((task for task, is_ready in self._waiting.items() if is_ready()), None)
        has_room = sum(self._atoms_in_pool.values()) < _MOST_ATOMS_IN_POOL and not self._awaiting_empty_pool
        if ready is not None:
            del self._waiting[ready]
            ready.switch()
        elif self._unstarted and has_room:
            greenlet(self._unstarted.popleft()).switch()
        elif self._atoms_in_pool:
            new, self._unsent = self._unsent, {}
            for number, outcome in self._engine.advance(new).items():
                self._ended[number] = outcome
                del self._atoms_in_pool[number]
        else:  # another job holds a journal
            sleep(_POLL_SECONDS)
