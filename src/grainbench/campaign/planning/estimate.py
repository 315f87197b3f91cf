"""Estimate how long a plan's remaining work will take on this device, from a few timed calls."""

import os
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from ase import Atoms

from grainbench.campaign.computed import ComputedResults
from grainbench.campaign.jobs import Job
from grainbench.core.boundary import Parent
from grainbench.core.engine import Relaxation
from grainbench.core.results import sound
from grainbench.geometry.crystals import Crystal
from grainbench.potentials.environments import make_environment
from grainbench.potentials.process import ModelProcess, is_forkable
from grainbench.stages.relaxation import Relaxing

_TIMED_CRYSTALS = 3
_TIMED_STEPS = 3
_SYMMETRIC_COPIES = 4  # a scored cell has about a quarter of its atoms distinct
# The time to start a job, and for the driver and the scoring together.
_JOB_SECONDS, _CAMPAIGN_SECONDS = 0.4, 8.0

Seconds = Callable[[Crystal, int], float]  # for a cell of this crystal with so many atoms


@dataclass(frozen=True)
class Estimate:
    device: str
    seconds: dict[str, float]  # by stage, with one job running at a time


def estimate(results: ComputedResults) -> Estimate:
    plan, potential = results.plan, results.potential
    work = [(job, results.remaining(job)) for job in results.jobs if not job.shard.exists()]
    known = {parent.element: Crystal.of(parent) for parent in plan.parents if isinstance(parent, Parent)}
    elements = {task.subject.elements[0] for _, tasks in work for task in tasks}
    crystals = {element: known.get(element, Crystal(element, "fcc", 4.0)) for element in elements}
    if not crystals:
        return Estimate("", {})
    if potential.environment:
        make_environment(potential.environment)
    with Path(os.devnull).open("w") as log, ModelProcess(potential, log=log) as model:
        device = sound(model.load()).device
        by_density = sorted(crystals.values(), key=lambda one: one.volume_per_atom)
        timings = {
            copies: _time_calls(model, by_density, copies) for copies in {_copies(job) for job, _ in work}
        }

    planned = set(plan.tasks)
    seconds: dict[str, float] = defaultdict(float, {"start-up": _CAMPAIGN_SECONDS / len(plan.potentials)})
    is_forked = is_forkable(potential)  # its libraries are then imported only once
    seconds["start-up"] += model.load_seconds * is_forked
    for job, tasks in work:
        loads, (step, point) = job.stage.uses_model and bool(tasks), timings[_copies(job)]
        seconds["start-up"] += _JOB_SECONDS + model.load_seconds * (loads and not is_forked)
        for task in tasks if loads else ():
            cost, crystal = job.stage.exact_cost(task, plan.method), crystals[task.subject.elements[0]]
            share = 1 - cost.chance_of_reuse * (not planned.isdisjoint(job.stage.reuses(task)))
            calls = cost.steps * step(crystal, cost.atoms) + cost.points * point(crystal, cost.atoms)
            seconds[job.stage.name] += share * calls
    return Estimate(device, dict(seconds))


def _copies(job: Job) -> int:
    """Some models are quicker on a symmetric cell, so such a stage is timed on copies of a smaller one."""
    stage = job.stage
    return (
        _SYMMETRIC_COPIES if stage.uses_symmetry or (isinstance(stage, Relaxing) and stage.is_scored) else 1
    )


def _time_calls(model: ModelProcess, crystals: list[Crystal], copies: int) -> tuple[Seconds, Seconds]:
    """The cost of a relaxation step and of a scan point, from two sizes of a few crystals.

    A model's cost follows its number of neighbours, so other crystals are interpolated by density.
    """
    picks = np.unique(np.linspace(0, len(crystals) - 1, _TIMED_CRYSTALS).round().astype(int))
    timed = [crystals[index] for index in picks]
    how = Relaxation("bfgs", "normal", 1e-9, _TIMED_STEPS - 1)
    fits = []
    for crystal in timed:
        samples = []
        for size in (96, 48):
            cells = [
                _rattled(crystal, size // copies, seed) * (1, 1, copies) for seed in range(_TIMED_STEPS + 1)
            ]
            sound(model.derivatives(cells[0]))
            model.relax(cells[0], replace(how, max_steps=1))  # the first pays for imports and compilation
            started = time.perf_counter()
            model.relax(cells[1], how)
            relaxed = time.perf_counter()
            sound(model.energies(cells[1:]))
            samples.append(
                (size, (relaxed - started) / _TIMED_STEPS, (time.perf_counter() - relaxed) / _TIMED_STEPS)
            )
        sizes, *times = np.transpose(samples)
        fits.append([np.polyfit(sizes, measured, 1).clip(0) for measured in times])
    volumes = np.log([crystal.volume_per_atom for crystal in timed])

    def cost(which: int, crystal: Crystal, atoms: int) -> float:
        at_timed = [np.polyval(fit[which], atoms) for fit in fits]
        return float(np.exp(np.interp(np.log(crystal.volume_per_atom), volumes, np.log(at_timed))))

    return partial(cost, 0), partial(cost, 1)


def _rattled(crystal: Crystal, size: int, seed: int) -> Atoms:
    unit = crystal.atoms() * (1, 3, 1)
    atoms: Atoms = unit * (1, 1, size // len(unit))
    atoms.rattle(0.05, seed=seed)
    return atoms
