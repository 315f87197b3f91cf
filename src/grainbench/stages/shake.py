"""Shake a relaxed cell until it falls no further. A cell that falls was on a saddle."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from ase import Atoms

from grainbench.core.boundary import Boundary
from grainbench.core.engine import Relaxation
from grainbench.core.errors import STEP_CAP
from grainbench.core.method import Method
from grainbench.core.results import Failed, Failure, Relaxed, decode, encode
from grainbench.core.stage import AnyTask, Cost, Stage, Task, TaskRunner
from grainbench.core.units import JM2_PER_EV_A2
from grainbench.geometry.merge import LOWER, UPPER
from grainbench.stages.build import approximate_atoms
from grainbench.stages.counting_engine import CountingEngine
from grainbench.stages.excess import excess_of
from grainbench.stages.relax import RELAX, RelaxedBoundary, measured
from grainbench.stages.relaxation import as_configured, expected_steps, made_with

SHAKE = 0.03  # Å, the standard deviation of each coordinate's move
FALL = 0.001  # J/m²; the least that counts
MOST_SHAKES = 8
SADDLE = 0.005  # J/m²; a fall that is worth telling the user of
_CLOSE_STEPS = 100
_DEFORMED = 0.5  # Å; the elastic shear beside a Cu Σ3 (112) that falls is up to 0.35
_STEPS_PER_ROOT_ATOM = 12.0


@dataclass(frozen=True, kw_only=True)
class Shaken(RelaxedBoundary):
    gave_way: bool = False  # as in `Settled`


ShakeTask = Task[Boundary, Shaken]


class Settled(NamedTuple):
    cell: Relaxed
    gave_way: bool = False  # whether a further fall was refused, since it deformed a grain


def settled(engine: CountingEngine, cell: Relaxed, how: Relaxation, seed: int) -> Settled:
    """The cell after as many shakes as lower it. Each is relaxed with no symmetry."""
    random, first = np.random.default_rng(seed), decode(cell.structure)
    for _ in range(MOST_SHAKES):
        atoms = decode(cell.structure)
        atoms.positions += random.normal(0, SHAKE, (len(atoms), 3))
        after = closely_relaxed(engine, atoms, how)
        if (cell.energy - after.energy) / cell.area * JM2_PER_EV_A2 < FALL:
            break
        if _has_deformed_grain(first, decode(after.structure)):
            return Settled(cell, gave_way=True)
        cell = after
    return Settled(cell)


def _has_deformed_grain(before: Atoms, after: Atoms) -> bool:
    """Whether the middle third of a grain has not moved as one body.

    A thin grain may shear right through, or be swept by its boundary. What is left is another boundary.
    """
    moves, grains = (
        after.positions - before.positions,
        before.arrays.get("grain", np.full(len(before), LOWER)),
    )
    for members in (np.flatnonzero(grains == grain) for grain in {LOWER, UPPER} & set(grains)):
        heights = before.positions[members, 2]
        middle = members[np.argsort(np.abs(heights - np.median(heights)))[: len(members) // 3 + 1]]
        if np.linalg.norm(moves[middle] - moves[middle].mean(axis=0), axis=1).max() > _DEFORMED:
            return True
    return False


def closely(how: Relaxation) -> Relaxation:
    """At the usual `fmax`, a quarter of shaken saddles return to the saddle before they begin to fall."""
    return replace(how, fmax=how.fmax / 5, max_steps=min(how.max_steps, _CLOSE_STEPS))


def closely_relaxed(engine: CountingEngine, atoms: Atoms, how: Relaxation) -> Relaxed:
    """A model whose forces are too noisy to converge so closely has still had its chance to fall."""
    outcome = engine.attempt(atoms, closely(how))
    if isinstance(outcome, Failure) and outcome.error != STEP_CAP:
        raise Failed(outcome)
    return engine.relax(decode(outcome.structure), how)


class Shake(Stage[Boundary, Shaken]):
    """A task's kind is `shaken-` and the start of the relaxation that is shaken."""

    name = "shake"
    result = Shaken

    def of(self, boundary: Boundary, start: str) -> ShakeTask:
        return self.task(boundary, f"shaken-{start}")

    def needs(self, task: ShakeTask) -> Sequence[AnyTask]:
        return [RELAX.task(task.subject, task.kind.removeprefix("shaken-"))]

    def identity(self, task: ShakeTask, method: Method) -> tuple[object, ...]:
        return self.name, self.needs(task)[0].key(method), *shake_settings(method)

    def cost(self, task: ShakeTask, method: Method) -> Cost:
        atoms = approximate_atoms(task.subject, method.grain_thickness)
        return Cost(atoms, expected_steps(_STEPS_PER_ROOT_ATOM, atoms, method))

    def compute(self, task: ShakeTask, runner: TaskRunner) -> Shaken | Failure:
        (earlier,), method = self.needs(task), runner.method

        def shake() -> Shaken:
            engine, excess = CountingEngine(runner.engine), excess_of(task.subject, runner)
            settle = partial(settled, engine, seed=method.seed)
            # A slab's free surfaces may fall too, and that energy is not the boundary's.
            surfaces = [settle(surface, as_configured("fixed", method)).cell for surface in excess.surfaces]
            start = runner.need(earlier)
            start = replace(start, structure=encode(RELAX.for_export(earlier, decode(start.structure))))
            cell, gave_way = settle(start, RELAX.how(earlier, method))
            found = measured(cell, replace(excess, surfaces=surfaces))
            return engine.with_cost(Shaken(**vars(found), gave_way=gave_way))

        return runner.once(task, shake, RELAX.variant(earlier, runner))


SHAKEN = Shake()


def shake_settings(method: Method) -> tuple[object, ...]:
    """For the key of a result that comes from seeded relaxations."""
    return method.fmax, method.max_steps, made_with(method.optimiser), method.seed
