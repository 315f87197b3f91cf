"""The short search behind `stable`. It stays in the smallest cell and its rectangle, and stops by itself."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import count

import numpy as np

from grainbench.core.engine import Relaxation
from grainbench.core.errors import InputError
from grainbench.core.results import PRECONDITIONED, decode
from grainbench.geometry.grains import find_grains
from grainbench.geometry.halves import Half, NoHalvesError, Supercell
from grainbench.geometry.regions import Survey
from grainbench.stages.relaxation import as_configured
from grainbench.stages.search.moves import Mover, Start
from grainbench.stages.search.pool import Candidate
from grainbench.stages.search.results import Batch, Confirmed
from grainbench.stages.search.searcher import BatchCost, Searcher
from grainbench.stages.shake import FALL, MOST_SHAKES, SHAKE, closely

_SMALLEST: Supercell = (1, 0, 1)
_FIRST_TRIALS = 12  # all fresh, and in the smallest cell
_PATIENCE, _MOST_TRIALS = 16, 120
_FRESH = 0.5  # the share of the later trials
_GAPS = (-0.1, 0.4)  # bonds, between the grains of a fresh trial
_EVEN_STEP = np.array([0.7548776662, 0.5698402910])  # its multiples cover a cell evenly (Roberts' sequence)
_REPEATED = 3  # how many of the smallest cell's structures are tried in the rectangle
# In units of `Pool.scale`.
_DISTINCT, _CONTENDING = 0.5, 4.0
_MOST_CONFIRMED = 3
_CONVERGED = 0.0015  # J/m²


def _smaller_first(gamma: float, half: Half) -> float:
    """A rectangle often holds just two copies of a smaller cell's structure, relaxed a little further."""
    return gamma + _CONVERGED * half.copies


class ShortSearcher(Searcher):
    trials_per_batch = 4
    checked_ranks = 0
    _news_at = 0  # the trials so far, when a new structure last came near the lowest

    @property
    def is_finished(self) -> bool:
        """A boundary with many low structures keeps bringing new ones, and so is searched for longer."""
        drawn = self.batches * self.trials_per_batch  # with those that were skipped as already seen
        return self._is_negative or drawn >= min(max(self._news_at, _FIRST_TRIALS) + _PATIENCE, _MOST_TRIALS)

    @property
    def _is_negative(self) -> bool:
        """Such a boundary gains by multiplying, so a search would only measure the room that it has."""
        return any(one.gamma < 0 for one in self.pool.members)

    def take_in(self, batch: Batch) -> None:
        known = [one.gamma for one in self.pool.members]
        super().take_in(batch)
        if any(self._is_apart(one.gamma, known) for one in self._contenders()):
            self._news_at = self.batches * self.trials_per_batch

    def proposals(self, mover: Mover) -> Iterator[tuple[Start | None, Candidate | None]]:
        members, random = self.pool.members, mover.random
        is_early = self.batches * self.trials_per_batch <= _FIRST_TRIALS or not members
        smallest = [one for one in members if one.half.copies == 1][:_REPEATED]
        for parent in () if is_early else smallest:
            if self._rectangle and not self.pool.tries[parent.number]:
                yield mover.repeated(parent.half, self._rectangle), parent
        for number in count(self.batches * self.trials_per_batch):
            if is_early or random.random() < _FRESH:
                yield (
                    self._fresh(mover, _SMALLEST if is_early else self._rectangle or _SMALLEST, number),
                    None,
                )
            else:
                parent = members[random.choice(len(members), p=self.pool.weights(to_anneal=False))]
                yield mover.varied(parent.half, may_retile=False), parent

    def lowest(self, cost: BatchCost) -> Confirmed | None:
        """The lowest structure between thick grains, after as many shakes as lower it.

        It is given between the thinner grains if they have the same γ, since solutes then cost half as much.
        """
        random, found = np.random.default_rng(self.seed), list[tuple[Confirmed, Half]]()

        def shaken(half: Half, how: Relaxation | None = None) -> tuple[Confirmed, Half] | None:
            moves = random.normal(0, SHAKE, half.positions.shape)
            return self._relaxed_whole(replace(half, positions=half.positions + moves), cost, how)

        contenders = self._contenders()[:_MOST_CONFIRMED]
        for one in () if self._is_negative else self.pool.members:
            if (one in contenders or not found) and (
                whole := shaken(self.joint.thickened(one.half, self.depth))
            ):
                found.append(whole)
        if not found:
            return None
        best, half = min(found, key=lambda whole: _smaller_first(whole[0].gamma, whole[1]))
        for _ in range(MOST_SHAKES):
            if (
                not (after := shaken(half, closely(as_configured("normal", self.method))))
                or best.gamma - after[0].gamma < FALL
            ):
                break
            best, half = after
        with suppress(NoHalvesError):
            thin = self._relaxed_whole(self.joint.centred(half, self.depth), cost)
            if thin and abs(thin[0].gamma - best.gamma) < _CONVERGED:
                return thin[0]
        return best

    def _relaxed_whole(
        self, thick: Half, cost: BatchCost, how: Relaxation | None = None
    ) -> tuple[Confirmed, Half] | None:
        """None too if a grain has gained faults, as it may where the potential prefers another stacking."""
        with suppress(InputError):
            if whole := super()._relaxed_whole(thick, cost, how):
                find_grains(Survey(decode(whole[0].structure)), 2)
            return whole
        return None

    def _how(self, start: Start, stiffness: float, random: np.random.Generator) -> Relaxation:
        if start.move == "repeat":  # its copies may lie on a saddle, which they leave only slowly
            return replace(closely(as_configured("paired", self.method)), optimiser=PRECONDITIONED)
        return super()._how(start, stiffness, random)

    def _fresh(self, mover: Mover, cell: Supercell, number: int) -> Start | None:
        joint, random = self.joint, mover.random
        along = (np.random.default_rng(self.seed).random(2) + number * _EVEN_STEP) % 1
        shift = along @ joint.plane + [0, 0, random.uniform(*_GAPS) * joint.bond]
        # Most boundaries are lowest with whole planes.
        removed = int(random.integers(joint.per_plane(cell))) * (number % 2)
        return mover.thinned(joint.ideal(cell, self.depth, shift), removed)

    def _contenders(self) -> list[Candidate]:
        """The distinct structures that may turn out lowest between thicker grains."""
        members, found = self.pool.members, list[Candidate]()
        for one in sorted(members, key=lambda one: _smaller_first(one.gamma, one.half)):
            is_near = one.gamma < members[0].gamma + _CONTENDING * self.pool.scale
            if is_near and self._is_apart(one.gamma, [other.gamma for other in found]):
                found.append(one)
        return found

    def _is_apart(self, gamma: float, others: list[float]) -> bool:
        return all(abs(gamma - other) > _DISTINCT * self.pool.scale for other in others)

    @cached_property
    def _rectangle(self) -> Supercell | None:
        """The rectangle of two copies, if the smallest cell is a centred one. Most studies build that."""
        square = (cell for cell in self.cells if abs(np.dot(*self.joint.vectors(cell))) < 1e-3)
        cell = min(square, key=lambda cell: cell[0] * cell[2], default=_SMALLEST)
        return None if cell == _SMALLEST else cell
