"""Shake a relaxed cell until it falls no further. A cell that falls was on a saddle."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from ase import Atoms

from grainbench.core.boundary import Boundary
from grainbench.core.engine import Relaxation
from grainbench.core.errors import STEP_CAP
from grainbench.core.method import Method
from grainbench.core.results import Failed, Failure, Relaxed, decode
from grainbench.core.stage import AnyTask, Cost, Stage, Task, TaskRunner
from grainbench.core.units import JM2_PER_EV_A2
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
_STEPS_PER_ROOT_ATOM = 12.0

ShakeTask = Task[Boundary, RelaxedBoundary]


def settled(engine: CountingEngine, cell: Relaxed, how: Relaxation, seed: int) -> Relaxed:
    """The cell after as many shakes as lower it. Each is relaxed with no symmetry."""
    random = np.random.default_rng(seed)
    for _ in range(MOST_SHAKES):
        atoms = decode(cell.structure)
        atoms.positions += random.normal(0, SHAKE, (len(atoms), 3))
        after = engine.relax(_after_close_relaxation(engine, atoms, how), how)
        if (cell.energy - after.energy) / cell.area * JM2_PER_EV_A2 < FALL:
            break
        cell = after
    return cell


def closely(how: Relaxation) -> Relaxation:
    """At the usual `fmax`, a quarter of shaken saddles return to the saddle before they begin to fall."""
    return replace(how, fmax=how.fmax / 5, max_steps=min(how.max_steps, _CLOSE_STEPS))


def _after_close_relaxation(engine: CountingEngine, atoms: Atoms, how: Relaxation) -> Atoms:
    """A model whose forces are too noisy to converge so closely has still had its chance to fall."""
    outcome = engine.attempt(atoms, closely(how))
    if isinstance(outcome, Failure) and outcome.error != STEP_CAP:
        raise Failed(outcome)
    return decode(outcome.structure)


class Shake(Stage[Boundary, RelaxedBoundary]):
    """A task's kind is `shaken-` and the start of the relaxation that is shaken."""

    name = "shake"
    result = RelaxedBoundary

    def of(self, boundary: Boundary, start: str) -> ShakeTask:
        return self.task(boundary, f"shaken-{start}")

    def needs(self, task: ShakeTask) -> Sequence[AnyTask]:
        return [RELAX.task(task.subject, task.kind.removeprefix("shaken-"))]

    def identity(self, task: ShakeTask, method: Method) -> tuple[object, ...]:
        return self.name, self.needs(task)[0].key(method), *shake_settings(method)

    def cost(self, task: ShakeTask, method: Method) -> Cost:
        atoms = approximate_atoms(task.subject, method.grain_thickness)
        return Cost(atoms, expected_steps(_STEPS_PER_ROOT_ATOM, atoms, method))

    def compute(self, task: ShakeTask, runner: TaskRunner) -> RelaxedBoundary | Failure:
        (earlier,), method = self.needs(task), runner.method

        def shake() -> RelaxedBoundary:
            engine, excess = CountingEngine(runner.engine), excess_of(task.subject, runner)
            settle = partial(settled, engine, seed=method.seed)
            # A slab's free surfaces may fall too, and that energy is not the boundary's.
            surfaces = [settle(surface, as_configured("fixed", method)) for surface in excess.surfaces]
            cell = settle(runner.need(earlier), RELAX.how(earlier, method))
            return engine.with_cost(measured(cell, replace(excess, surfaces=surfaces)))

        return runner.once(task, shake)


SHAKEN = Shake()


def shake_settings(method: Method) -> tuple[object, ...]:
    """For the key of a result that comes from seeded relaxations."""
    return method.fmax, method.max_steps, made_with(method.optimiser), method.seed
