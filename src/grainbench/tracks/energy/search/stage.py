"""The stage that searches one boundary, and the stage that stores the search's batches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from grainbench.core.boundary import Boundary
from grainbench.core.errors import DIVERGED
from grainbench.core.method import Method
from grainbench.core.results import Excluded, Failure, Json, from_json, to_json
from grainbench.core.stage import AnyTask, Cost, Stage, Task, TaskRunner
from grainbench.quantities.gamma import SEARCH
from grainbench.stages.build import BUILD, approximate_atoms
from grainbench.stages.bulk import BULK
from grainbench.stages.chain import Chain
from grainbench.stages.relax import RELAX
from grainbench.stages.search.results import Batch, Confirmed, Searched
from grainbench.tracks.energy.search.settings import SearchSettings

if TYPE_CHECKING:
    from grainbench.stages.search.searcher import Searcher

RANKS = tuple(f"{SEARCH}-{rank}" for rank in range(1, 6))  # the task kinds of the five lowest, for `export`
EXCLUSIONS = {
    "search_compound": "taking atoms out of a cell of several elements would change its composition",
    "search_strained": "its grains are strained to share one plane, so γ would depend on their thickness",
    "search_no_centres": "no cell with two like boundaries can be made of it: that takes two perfect grains, "
    "each with an inversion centre between its layers",
    "search_too_large": "its smallest cell, between the search's thicker grains, is above method.max_atoms",
    "search_unsettled": "no trial converged with both grains whole; raise calls or grain_thickness",
}
_KNOWN_STARTS = ("zero", "shifted")  # DFT's own cell has its grains in another frame
_MOST_COLLAPSES = 50  # a model that crashes is loaded again each time
_MOST_IDLE_BATCHES = 20
_PLOTTED = 300

SearchTask = Task[Boundary, Searched]


@dataclass(frozen=True)
class Trials(Chain[Boundary, Batch]):
    """The search's stored steps, each a batch of trials."""

    seed: int
    max_repeat: int

    name = "trials"
    version = 1
    result = Batch

    def needs(self, task: Task[Boundary, Batch]) -> Sequence[AnyTask]:
        return [BULK.task(task.subject.parent), BUILD.task(task.subject)]

    def reuses(self, task: Task[Boundary, Batch]) -> Sequence[AnyTask]:
        return [RELAX.task(task.subject, start) for start in _KNOWN_STARTS]

    def identity(self, task: Task[Boundary, Batch], method: Method) -> tuple[object, ...]:
        starts = [start.key(method) for start in self.reuses(task)]
        settings = method.grain_thickness, method.max_steps, method.optimiser, method.max_atoms
        return (
            self.name,
            self.version,
            starts,
            settings,
            task.subject.type == "twin",
            self.seed,
            self.max_repeat,
        )


@dataclass(frozen=True)
class Search(Stage[Boundary, Searched]):
    """Finds a boundary's lowest structure. The result of `best` may still be lower."""

    settings: SearchSettings

    name = SEARCH
    version = 1
    result = Searched
    pictured = (SEARCH,)

    def needs(self, task: SearchTask) -> Sequence[AnyTask]:
        return self._chain.needs(self._trials(task))

    def reuses(self, task: SearchTask) -> Sequence[AnyTask]:
        """The known starts. They are not `needs`, so the search goes on if one fails to converge."""
        return self._chain.reuses(self._trials(task))

    def identity(self, task: SearchTask, method: Method) -> tuple[object, ...]:
        return self.name, self._trials(task).key(method), self.settings.calls, method.gamma_window

    def cost(self, task: SearchTask, method: Method) -> Cost:
        atoms = approximate_atoms(task.subject, method.grain_thickness) * (1 + self.settings.max_repeat) // 2
        return Cost(min(atoms, method.max_atoms), self.settings.calls * (len(task.subject.elements) == 1))

    def compute(self, task: SearchTask, runner: TaskRunner) -> Searched | Failure | Excluded:
        if task.kind in RANKS:
            return self._ranked(task, runner)
        return runner.once(task, partial(self._searched, task, runner))  # type: ignore[arg-type]

    def picture(self, outcome: Searched | Failure) -> Json | None:
        if isinstance(outcome, Failure):
            return None
        return (RELAX.picture(outcome) or {}) | {
            "records": [outcome.record_calls, np.round(outcome.record_gammas, 4).tolist()],
            "removed": np.round(outcome.pool_removed, 4).tolist(),
            "gammas": np.round(outcome.pool_gammas, 4).tolist(),
            "copies": outcome.pool_copies,
        }

    @property
    def _chain(self) -> Trials:
        return Trials(self.settings.seed, self.settings.max_repeat)

    def _trials(self, task: SearchTask) -> Task[Boundary, Batch]:
        return self._chain.task(task.subject)

    def _ranked(self, task: SearchTask, runner: TaskRunner) -> Searched | Failure | Excluded:
        searched, rank = runner.result(self.task(task.subject)), RANKS.index(task.kind)
        if not (isinstance(searched, Searched) and rank):
            return searched
        runners_up = searched.runners_up or []
        if rank > len(runners_up):
            return Excluded(exclusion="no_such_structure")
        return replace(searched, **vars(from_json(Confirmed, runners_up[rank - 1])))

    def _searched(self, task: SearchTask, runner: TaskRunner) -> Searched | Failure | Excluded:
        # These load SciPy.
        from grainbench.stages.search.searcher import Searcher
        from grainbench.stages.search.setup import known_halves, searcher_for

        searcher = searcher_for(Searcher, task.subject, runner, self.settings.max_repeat, self.settings.seed)
        if isinstance(searcher, Excluded):
            return searcher
        known = known_halves(task.subject, runner, searcher, _KNOWN_STARTS)
        low = runner.method.gamma_window[0]
        idle, atom_calls, model_seconds = 0, 0, 0.0
        batches = self._chain.steps(
            self._trials(task),
            runner,
            lambda: searcher.next_batch(runner.engine, () if searcher.batches else known),
        )
        while searcher.calls < self.settings.calls and idle < _MOST_IDLE_BATCHES:
            batch = next(batches)
            searcher.take_in(batch)
            idle = 0 if batch.calls else idle + 1
            atom_calls, model_seconds = atom_calls + batch.atom_calls, model_seconds + batch.model_seconds
            if len(searcher.collapses) >= _MOST_COLLAPSES or (
                searcher.records and searcher.records[-1][1] < low
            ):
                break
        return replace(_outcome(searcher), atom_calls=atom_calls, model_seconds=model_seconds)


@cache
def search_stage(settings: SearchSettings) -> Search:
    """The one stage object for these settings, since jobs compare stages with `is`."""
    return Search(settings)


def _outcome(searcher: Searcher) -> Searched | Failure | Excluded:
    from grainbench.stages.search.pool import SAME_GAMMA

    if not searcher.confirmed:
        if searcher.collapses:
            return Failure(error=DIVERGED, message=f"in the search: {searcher.collapses[0]}")
        return Excluded(exclusion="search_unsettled")
    distinct = searcher.confirmed[:1]
    for one in searcher.confirmed:
        if not any(abs(one.gamma - x.gamma) < SAME_GAMMA and one.removed == x.removed for x in distinct):
            distinct.append(one)
    members = searcher.pool.members[:_PLOTTED]
    return Searched(
        **vars(distinct[0]),
        calls=searcher.calls,
        trials=searcher.trials,
        collapsed=len(searcher.collapses),
        collapse=next(iter(searcher.collapses), None),
        record_calls=[calls for calls, _ in searcher.records],
        record_gammas=[gamma for _, gamma in searcher.records],
        pool_removed=[one.fraction for one in members],
        pool_gammas=[one.gamma for one in members],
        pool_copies=[one.half.copies for one in members],
        runners_up=list(map(to_json, distinct[1 : len(RANKS)])),
    )
