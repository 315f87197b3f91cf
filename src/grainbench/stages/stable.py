"""The stage that finds a boundary's stable structure, on which everything that is predicted rests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from grainbench.core.boundary import Boundary
from grainbench.core.errors import DIVERGED
from grainbench.core.method import Method
from grainbench.core.results import Excluded, Failure, Json, decode
from grainbench.core.stage import AnyTask, Cost, Stage, Task, TaskRunner
from grainbench.geometry.merge import NoMergeError
from grainbench.stages.build import BUILD, approximate_atoms, bicrystal_of
from grainbench.stages.bulk import BULK
from grainbench.stages.chain import Chain
from grainbench.stages.counting_engine import CountingEngine
from grainbench.stages.excess import excess_of
from grainbench.stages.relax import RELAX, measured
from grainbench.stages.relaxation import as_configured
from grainbench.stages.search.results import Batch
from grainbench.stages.shake import FALL, SHAKEN, Shaken, settled, shake_settings

SEARCHED, SHIFTS, AS_GIVEN = "searched", "shaken_shifts", "shaken"  # the ways to a stable structure
_SHIFTS = 8
_SHAKE_LEFT = 0.06  # Å
_USUAL_CALLS = 600


@dataclass(frozen=True, kw_only=True)
class StableBoundary(Shaken):
    found_by: str
    copies: int = 1  # of the smallest cell
    collapsed: int = 0  # trials that diverged


StableTask = Task[Boundary, StableBoundary]


class _Trials(Chain[Boundary, Batch]):
    name = "shorttrials"
    result = Batch

    def needs(self, task: Task[Boundary, Batch]) -> Sequence[AnyTask]:
        return [BULK.task(task.subject.parent), BUILD.task(task.subject)]

    def reuses(self, task: Task[Boundary, Batch]) -> Sequence[AnyTask]:
        return [RELAX.task(task.subject, "zero")]

    def identity(self, task: Task[Boundary, Batch], method: Method) -> tuple[object, ...]:
        (zero,), is_twin = self.reuses(task), task.subject.type == "twin"
        return self.name, zero.key(method), is_twin, method.max_atoms, *shake_settings(method)


_TRIALS = _Trials()


class Stable(Stage[Boundary, StableBoundary]):
    """A built boundary is searched. A user's own cell is only shaken, since its atoms are the question."""

    name = "stable"
    result = StableBoundary
    pictured = ("stable",)

    def needs(self, task: StableTask) -> Sequence[AnyTask]:
        boundary = task.subject
        return [SHAKEN.of(boundary, "zero")] if boundary.user_cell else _TRIALS.needs(_TRIALS.task(boundary))

    def reuses(self, task: StableTask) -> Sequence[AnyTask]:
        return [RELAX.task(task.subject, "zero")]

    def identity(self, task: StableTask, method: Method) -> tuple[object, ...]:
        earlier = self.needs(task)[0] if task.subject.user_cell else _TRIALS.task(task.subject)
        return self.name, earlier.key(method)

    def cost(self, task: StableTask, method: Method) -> Cost:
        atoms = approximate_atoms(task.subject, method.grain_thickness)
        return Cost(atoms, 0 if task.subject.user_cell else _USUAL_CALLS)

    def compute(self, task: StableTask, runner: TaskRunner) -> StableBoundary | Failure:
        if task.subject.user_cell:
            shaken = replace(runner.need(self.needs(task)[0]), seconds=0, model_seconds=0, atom_calls=0)
            return StableBoundary(**vars(shaken), found_by=AS_GIVEN)
        return runner.once(task, partial(_lowest, task.subject, runner))

    def picture(self, outcome: StableBoundary | Failure) -> Json | None:
        return RELAX.picture(outcome)


STABLE = Stable()


def _lowest(boundary: Boundary, runner: TaskRunner) -> StableBoundary | Failure:
    # These load SciPy.
    from grainbench.geometry.symmetrise import symmetrised
    from grainbench.stages.search.searcher import BatchCost
    from grainbench.stages.search.setup import known_halves, searcher_for
    from grainbench.stages.search.short import ShortSearcher

    searcher = searcher_for(ShortSearcher, boundary, runner, 2, runner.method.seed)
    if isinstance(searcher, Excluded):
        return _lowest_shift(boundary, runner)
    known, cost = known_halves(boundary, runner, searcher, ["zero"]), BatchCost(runner.engine)
    batches = _TRIALS.steps(
        _TRIALS.task(boundary),
        runner,
        lambda: searcher.next_batch(runner.engine, () if searcher.batches else known),
    )
    while not searcher.is_finished:
        searcher.take_in(batch := next(batches))
        cost.charge(batch.calls, batch)
    lowest, collapses = searcher.lowest(cost), searcher.collapses + cost.collapses
    if lowest is None and collapses:
        return Failure(error=DIVERGED, message=f"in the search for its stable structure: {collapses[0]}")
    if lowest is None:
        return _lowest_shift(boundary, runner)
    # A shake leaves a little disorder, which would hide the symmetry that makes solutes' sites equivalent.
    start, symmetry = symmetrised(decode(lowest.structure), True, _SHAKE_LEFT)
    tidy = cost.relax(start, replace(as_configured("normal", runner.method), symmetry=symmetry))
    found = measured(lowest, searcher.excess)
    if tidy and (exact := measured(tidy, searcher.excess)).gamma < found.gamma + FALL:
        found = exact
    found = replace(found, atom_calls=cost.atom_calls, model_seconds=cost.model_seconds)
    copies = lowest.supercell[0] * lowest.supercell[2]
    return StableBoundary(**vars(found), found_by=SEARCHED, copies=copies, collapsed=len(collapses))


def _lowest_shift(boundary: Boundary, runner: TaskRunner) -> StableBoundary | Failure:
    """Where the search cannot go: the lowest of the unshifted build and a few shifts, each shaken."""
    engine, excess, seed = CountingEngine(runner.engine), excess_of(boundary, runner), runner.method.seed
    bicrystal, how = bicrystal_of(boundary, runner), as_configured("normal", runner.method)
    found = []
    for shift in [(0, 0), *np.random.default_rng(seed).random((_SHIFTS - 1, 2))]:
        try:
            start = bicrystal.shifted(*shift)
        except NoMergeError as error:
            return Failure(error=DIVERGED, message=f"{error}; lower merge_ratio")
        found.append(measured(settled(engine, engine.relax(start, how), how, seed).cell, excess))
    return StableBoundary(**vars(engine.with_cost(min(found, key=lambda one: one.gamma))), found_by=SHIFTS)
