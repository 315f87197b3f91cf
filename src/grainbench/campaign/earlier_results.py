"""Read the relaxations that plans of formats 1 to 3 stored. They kept no symmetry, and no key named their
optimiser."""

import re
from collections.abc import Callable
from typing import Any

from grainbench.core.results import PRECONDITIONED, Failure, R, Static, decode
from grainbench.core.stage import AnyTask, Task
from grainbench.core.study import Study
from grainbench.stages.relaxation import MADE_WITH, Relaxing
from grainbench.store.ledger import Pending, ReadingLedger


def _earlier_key(key: str) -> str:
    return re.sub(f"{MADE_WITH}[a-z]+", "", key)


def is_by_other_optimiser(outcome: Any, optimiser: str | None) -> bool:
    """FIRE and a rigid cleave follow either kind of BFGS."""
    return bool(outcome.algo == "bfgs" and outcome.optimiser != (optimiser or PRECONDITIONED))


class AsStored:
    """The ledger of such a plan. It gives what that release gave: with no optimiser set, either one's."""

    def __init__(self, ledger: ReadingLedger, optimiser: str | None) -> None:
        self._ledger, self._optimiser = ledger, optimiser

    def once(
        self, task: Task[Any, R], key: str, compute: Callable[[], R | Failure], accept: Callable[[Any], bool]
    ) -> R | Failure:
        def suits(outcome: R | Failure) -> bool:
            is_bound = self._optimiser and MADE_WITH in key
            return accept(outcome) and not (is_bound and is_by_other_optimiser(outcome, self._optimiser))

        # A merged folder may hold later results too.
        return self._ledger.latest(task, key, accept) or self._ledger.once(
            task, _earlier_key(key), compute, suits
        )


class CarriedOver:
    """The ledger of any later plan. It keeps an earlier result only if that is what it would compute."""

    def __init__(self, ledger: ReadingLedger, study: Study) -> None:
        self._ledger, self._study = ledger, study
        self._replaced: set[AnyTask] = set()  # the tasks whose result is not the earlier one

    def once(
        self, task: Task[Any, R], key: str, compute: Callable[[], R | Failure], accept: Callable[[Any], bool]
    ) -> R | Failure:
        if MADE_WITH not in key:
            return self._ledger.once(task, key, compute, accept)
        optimiser = self._study.method.optimiser
        earlier = self._ledger.latest(
            task, _earlier_key(key), lambda one: accept(one) and not is_by_other_optimiser(one, optimiser)
        )

        def kept() -> R | Failure | None:
            return earlier if isinstance(earlier, Static) and self._still_holds(task, earlier) else None

        try:
            outcome = self._ledger.once(task, key, lambda: kept() or compute(), accept)
        except Pending:
            if not (found := kept()):
                raise
            outcome = found
        if isinstance(outcome, Static) and outcome != earlier:
            self._replaced.add(task)
        return outcome

    def _still_holds(self, task: AnyTask, earlier: Any) -> bool:
        from grainbench.geometry.symmetrise import keeps_symmetry  # loads SciPy

        stage = task.stage
        assert isinstance(stage, Relaxing)
        if any(self._replaced & {needed, *needed.stage.reuses(needed)} for needed in stage.needs(task)):
            return False
        if not (stage.is_scored and earlier.algo):
            return True
        has_free_normal = stage.how(task, self._study.method).cell == "normal"
        return keeps_symmetry(stage.start(task, self._study), decode(earlier.structure), has_free_normal)
