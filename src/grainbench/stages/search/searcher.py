"""One boundary's search, a batch at a time. Its whole state comes from the batches passed to `take_in`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from ase import Atoms

from grainbench.core.engine import Engine, Relaxation
from grainbench.core.errors import DIVERGED, ENV_FLAKE
from grainbench.core.hashing import digest
from grainbench.core.method import Method
from grainbench.core.results import (
    PRECONDITIONED,
    Failed,
    Failure,
    Json,
    Relaxed,
    Result,
    decode,
    encode,
    from_json,
    sound,
    to_json,
)
from grainbench.core.units import JM2_PER_EV_A2
from grainbench.geometry.cells import plane_area
from grainbench.geometry.halves import Half, Joint, NoHalvesError, Supercell
from grainbench.stages.excess import Excess
from grainbench.stages.relaxation import as_configured, attempt
from grainbench.stages.search.moves import Mover, Start
from grainbench.stages.search.pool import Candidate, Niche, Pool
from grainbench.stages.search.results import Batch, Confirmed

_DRAWS_PER_TRIAL = _DRAWS_PER_ANNEAL = 10
_FRESH_AT_FIRST, _FRESH_AT_LAST, _FRESH_FADES_OVER = 0.8, 0.2, 25  # shares of the trials; batches
_SIZES_GROW_OVER = 5  # batches; small cells are cheap, and soon exhausted
ANNEALED = 0.12  # the share of non-fresh trials that anneal; these take about half of all calls
_LOOSER = 3  # a trial's fmax, over the method's
_TRIAL_STEPS = 120
_MELTING_VIBRATION = 0.045  # bonds, along one axis: about Lindemann's
_PROBE, _PROBE_CELL = 0.05, 3  # bonds
_OFF_CENTRE, _UNLIKE = 0.4, 0.02  # bonds


@dataclass
class BatchCost:
    """The engine, and what one batch has cost so far."""

    engine: Engine
    calls: int = 0
    atom_calls: int = 0
    model_seconds: float = 0.0
    collapses: list[str] = field(default_factory=list)

    def charge(self, calls: int, outcome: Result) -> None:
        self.calls += calls
        self.atom_calls += outcome.atom_calls
        self.model_seconds += outcome.model_seconds

    def relax(self, atoms: Atoms, how: Relaxation) -> Relaxed | None:
        return self.counted(attempt(self.engine, atoms, how), how)

    def counted(self, outcome: Relaxed | Failure, how: Relaxation) -> Relaxed | None:
        if isinstance(outcome, Failure) and outcome.error == ENV_FLAKE:
            raise Failed(outcome)
        if isinstance(outcome, Failure) and outcome.error == DIVERGED:
            self.collapses.append(outcome.message)
        # A crash loses its count of steps, so it is charged the most that it could have taken.
        self.charge(outcome.steps + 1 if outcome.atom_calls else how.max_steps, outcome)
        return None if isinstance(outcome, Failure) else outcome


class Searcher:
    trials_per_batch = 8
    checked_ranks = 3  # how many of the pool's lowest are confirmed between thicker grains, along the way

    def __init__(
        self, joint: Joint, excess: Excess, cells: list[Supercell], depth: float, method: Method, seed: int
    ) -> None:
        """`depth` is half the thickness of a trial's grain, in Å."""
        self.joint, self.excess, self.cells, self.depth = joint, excess, cells, depth
        self.method, self.seed = method, seed
        self.pool = Pool()
        self.batches = self.calls = self.trials = 0
        self.confirmed: list[Confirmed] = []  # the lowest first
        self.records: list[tuple[int, float]] = []
        self.collapses: list[str] = []
        self._checked: set[int] = set()
        self._stiffness = 0.0

    def take_in(self, batch: Batch) -> None:
        self.batches, self.calls = self.batches + 1, self.calls + batch.calls
        self.trials += len(batch.starts)
        self._stiffness = batch.stiffness
        self.pool.seen.update(batch.starts)
        self.pool.tries.update(batch.parents)
        self.pool.anneals.update(((m, k, n), removed) for m, k, n, removed in batch.annealed)
        for entry in batch.kept:
            self.pool.add(self._candidate(entry))
        self._checked.update(batch.checked)
        self.collapses += batch.collapses
        for entry in batch.confirmed:
            new = from_json(Confirmed, entry)
            assert isinstance(new, Confirmed)
            if not self.confirmed or new.gamma < self.confirmed[0].gamma:
                self.records.append((self.calls, new.gamma))
            self.confirmed = sorted([*self.confirmed, new], key=lambda one: one.gamma)

    def next_batch(self, engine: Engine, known: Sequence[Half] = ()) -> Batch:
        """Relax the `known` structures, or else new trials. The state changes only in `take_in`."""
        cost, random = BatchCost(engine), np.random.default_rng([self.seed, self.batches])
        stiffness = self._stiffness or self._measured_stiffness(cost)
        starts, parents = self._unseen(random, known)
        trials = [(self.joint.paired(one.half), self._how(one, stiffness, random)) for one in starts.values()]
        outcomes = engine.side_by_side([partial(attempt, engine, *trial) for trial in trials])
        pool, kept = copy(self.pool), []
        for place, start in enumerate(starts.values()):
            number, relaxed = self.trials + place, cost.counted(outcomes[place], trials[place][1])
            entry = relaxed and self._entry(number, start, relaxed, pool)
            if entry and pool.add(self._candidate(entry)):
                kept.append(entry)
        due = [one for one in pool.members[: self.checked_ranks] if one.number not in self._checked][:1]
        confirmed = [to_json(result) for one in due if (result := self._confirmed(one, cost))]
        annealed = (self._niche(start.half) for start in starts.values() if start.anneal_steps)
        return Batch(
            calls=cost.calls,
            atom_calls=cost.atom_calls,
            model_seconds=cost.model_seconds,
            stiffness=stiffness,
            starts=list(starts),
            parents=parents,
            annealed=[[*cell, removed] for cell, removed in annealed],
            kept=kept,
            checked=[one.number for one in due],
            confirmed=confirmed,
            collapses=cost.collapses,
        )

    def proposals(self, mover: Mover) -> Iterator[tuple[Start | None, Candidate | None]]:
        """An endless stream of starts, each with the structure that it varies, if any."""
        members, random = self.pool.members, mover.random
        fading = np.exp(-self.batches / _FRESH_FADES_OVER)
        fresh = _FRESH_AT_LAST + (_FRESH_AT_FIRST - _FRESH_AT_LAST) * fading if members else 1
        while True:
            if random.random() < fresh:
                yield mover.fresh((1 + self.batches / _SIZES_GROW_OVER) ** 0.5), None
            elif random.random() < ANNEALED:
                yield self._anneal(mover), None
            else:
                parent = members[random.choice(len(members), p=self.pool.weights(to_anneal=False))]
                yield mover.varied(parent.half), parent

    def hopeless_above(self, half: Half) -> float | None:
        """The γ above which a trial from this start is of no use."""
        return self.pool.threshold(self._niche(half))

    def _niche(self, half: Half) -> Niche:
        return half.supercell, self.joint.removed(half)

    def _anneal(self, mover: Mover) -> Start | None:
        members, weights = self.pool.members, self.pool.weights(to_anneal=True)
        for parent in mover.random.choice(len(members), _DRAWS_PER_ANNEAL, p=weights):
            start = mover.annealed(members[parent].half)
            if start and mover.random.random() < self.pool.chance_to_anneal(self._niche(start.half)):
                return start
        return None

    def _unseen(
        self, random: np.random.Generator, known: Sequence[Half]
    ) -> tuple[dict[str, Start], list[int]]:
        proposals = self.proposals(Mover(self.joint, self.cells, self.depth, random))
        if known:
            proposals = iter([(Start(half, "known"), None) for half in known])
        starts, parents = {}, []
        for _, (start, parent) in zip(
            range(_DRAWS_PER_TRIAL * self.trials_per_batch), proposals, strict=False
        ):
            parents += [parent.number] if parent else []
            if start and (name := self._digest(start)) not in self.pool.seen:
                starts[name] = start
            if len(starts) == self.trials_per_batch:
                break
        return starts, parents

    def _digest(self, start: Start) -> str:
        """A digest shared by starts that differ only by symmetry, or by the order of their atoms."""
        spacings = np.sort(self.joint.neighbour_distances(start.half).sum(axis=1))
        moments = [
            round(float((spacings * np.linspace(0, 1, len(spacings)) ** n).sum()), 2) for n in (0, 1, 8)
        ]
        return digest(start.half.supercell, len(spacings), moments, start.temperature)

    def _how(self, start: Start, stiffness: float, random: np.random.Generator) -> Relaxation:
        atoms, limit = self.joint.paired(start.half), self.hopeless_above(start.half)
        per_gamma = self.excess.per_cell * plane_area(atoms) / JM2_PER_EV_A2
        return Relaxation(
            "bfgs",
            "paired",
            _LOOSER * self.method.fmax,
            start.anneal_steps + min(_TRIAL_STEPS, self.method.max_steps),
            PRECONDITIONED,
            hopeless_above=None if limit is None else (limit - self.excess.gamma(0, atoms)) * per_gamma,
            anneal_steps=start.anneal_steps,
            thermal_energy=start.temperature * stiffness * (_MELTING_VIBRATION * self.joint.bond) ** 2,
            stiffness=stiffness,
            seed=int(random.integers(2**31)),
        )

    def _entry(self, number: int, start: Start, relaxed: Relaxed, pool: Pool) -> Json | None:
        """A trial as a batch stores it. None if its γ is too high, or it is no longer this boundary."""
        joint, atoms = self.joint, decode(relaxed.structure)
        half, gamma = joint.unpaired(atoms, start.half), self.excess.gamma(relaxed.energy, atoms)
        threshold = pool.threshold(self._niche(half))
        if (threshold is not None and gamma >= threshold) or not joint.keeps_grains(half):
            return None
        if abs(joint.height_of_boundary(half) - half.top[2] / 2) > _OFF_CENTRE * joint.bond:
            try:
                half = joint.centred(half, self.depth)
            except NoHalvesError:
                return None
        return {
            "number": number,
            "move": start.move,
            "gamma": gamma,
            "supercell": list(half.supercell),
            "positions": half.positions.round(4).tolist(),
            "top": half.top.tolist(),
        }

    def _candidate(self, entry: Json) -> Candidate:
        half = Half(tuple(entry["supercell"]), np.array(entry["positions"]), np.array(entry["top"]))
        removed = self.joint.removed(half)
        fraction = removed / self.joint.per_plane(half.supercell)
        return Candidate(entry["number"], half, removed, fraction, entry["gamma"])

    def _confirmed(self, found: Candidate, cost: BatchCost) -> Confirmed | None:
        """Relax a candidate between grains twice as thick, and check that it keeps its structure.

        Between thin grains, a search would also exploit the two boundaries' attraction.
        """
        confirmed = self._relaxed_whole(self.joint.thickened(found.half, self.depth), cost)
        return confirmed and confirmed[0]

    def _relaxed_whole(
        self, thick: Half, cost: BatchCost, how: Relaxation | None = None
    ) -> tuple[Confirmed, Half] | None:
        """The last relaxation is the usual one, without the constraint that pairs the atoms."""
        joint, usual = self.joint, as_configured("normal", self.method)
        paired = cost.relax(
            joint.paired(thick), replace(how or usual, cell="paired", optimiser=PRECONDITIONED)
        )
        if not (relaxed := paired and cost.relax(decode(paired.structure), usual)):
            return None
        atoms = decode(relaxed.structure)
        half, doubled_centres = joint.unpaired(atoms, thick), np.add(*np.split(atoms.positions, 2))
        if np.ptp(doubled_centres, axis=0).max() > _UNLIKE * joint.bond or not joint.keeps_grains(half):
            return None
        atoms = joint.finished(half, atoms)
        confirmed = Confirmed(
            **vars(replace(relaxed, structure=encode(atoms))),
            gamma=self.excess.gamma(relaxed.energy, atoms),
            excess_volume=self.excess.volume(atoms),
            supercell=list(half.supercell),
            removed=joint.removed(half) / joint.per_plane(half.supercell),
        )
        return confirmed, half

    def _measured_stiffness(self, cost: BatchCost) -> float:
        """An atom's spring constant in the crystal, which sets the anneal's temperature and time step."""
        from ase.geometry import minkowski_reduce

        crystal, probe = self.joint.lower.layer.copy(), _PROBE * self.joint.bond
        crystal.cell = minkowski_reduce(crystal.cell)[0]
        crystal *= np.ceil(_PROBE_CELL * self.joint.bond / crystal.cell.lengths()).astype(int)
        crystal.positions[0, 2] += probe
        answer = sound(cost.engine.derivatives(crystal))
        cost.charge(1, answer)
        if answer.forces[0][2] >= 0:
            raise Failed(Failure(error=DIVERGED, message="an atom of the perfect crystal leaves its site"))
        return -answer.forces[0][2] / probe
