"""The hours that a plan's remaining work will take on this device, from a few timed calls."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
from ase import Atoms

from grainbench.campaign.execute import stored_study
from grainbench.campaign.jobs import Job
from grainbench.campaign.plan import Plan
from grainbench.core.boundary import Boundary, Parent
from grainbench.core.errors import NONE, InputError
from grainbench.core.potential import Potential
from grainbench.core.results import Record, Relaxation
from grainbench.geometry.bicrystal import Bicrystal
from grainbench.geometry.crystals import Crystal
from grainbench.geometry.symmetry import equivalent_shifts
from grainbench.potentials.environments import make_environment
from grainbench.potentials.process import ModelProcess
from grainbench.simulate.starts import unmerged_cell
from grainbench.simulate.tasks import Structure, Task
from grainbench.store.ledger import Pending

# Mean steps to 0.01 eV/Å over Cu, W and Zr boundaries. They rise with the size of the cell.
_STEPS_PER_ROOT_ATOM = {
    "zero": 4.6,
    "shifted": 6.0,
    "dft_start": 3.5,
    "uncleaved": 4.8,
    "structure": 4.2,
    "cleaved": 2.5,
}
# When zero is relaxed too, the scans that pick (0, 0) need no second relaxation.
_SHARE_OF_SCANS_THAT_MOVE = 0.6
_TIMED_CRYSTALS = 3
_TIMED_STEPS = 3
# Starting Python for a job, and for the driver and the scoring together.
_JOB_SECONDS, _CAMPAIGN_SECONDS = 1.5, 5.0

Cost = Callable[[Crystal, int], float]  # seconds for a cell of this crystal with so many atoms


@dataclass(frozen=True)
class Estimate:
    device: str
    seconds: dict[str, float]  # by stage, of one job at a time


def estimate(plan: Plan, potential: Potential, jobs: Sequence[Job]) -> Estimate:
    waiting = [job for job in jobs if not job.shard.exists()]
    work = {job.name: (job, list(_remaining(plan, potential, job))) for job in waiting}
    crystals = {_crystal(plan, task) for _, tasks in work.values() for task in tasks}
    if not crystals:
        return Estimate("", {})
    if potential.environment:
        make_environment(potential.environment)
    with Path(os.devnull).open("w") as log, ModelProcess(potential, log=log) as model:
        device = _sound(model.load())["device"]
        step, point = _time_calls(model, sorted(crystals, key=lambda crystal: crystal.volume_per_atom))

    seconds: dict[str, float] = defaultdict(float, {"start-up": _CAMPAIGN_SECONDS / len(plan.potentials)})
    for job, tasks in work.values():
        seconds["start-up"] += _JOB_SECONDS + model.load_seconds * bool(tasks)
        for task in tasks:
            crystal, subject = _crystal(plan, task), task.subject
            if isinstance(subject, Parent):
                seconds["start-up"] += 10 * step(crystal, 2)
            elif isinstance(subject, Boundary) and task.kind == "scan":
                atoms, points = _built(subject, plan)
                seconds["scan"] += points * point(crystal, atoms)
            elif task.kind in _STEPS_PER_ROOT_ATOM:
                atoms = _atom_count(plan, task)
                twice = task.kind == "shifted" and Task("zero", subject) in job.listed_tasks
                steps = min(_STEPS_PER_ROOT_ATOM[task.kind] * atoms**0.5, plan.method.max_steps)
                seconds[job.stage] += (
                    steps * step(crystal, atoms) * (_SHARE_OF_SCANS_THAT_MOVE if twice else 1)
                )
    return Estimate(device, dict(seconds))


def _remaining(plan: Plan, potential: Potential, job: Job) -> Iterator[Task]:
    study = stored_study(plan, potential)
    for task in job.tasks():
        try:
            study.result(task)
        except Pending:
            yield task


def _crystal(plan: Plan, task: Task) -> Crystal:
    subject = task.subject
    if isinstance(subject, Structure):
        assert subject.atoms is not None
        element = max(subject.atoms.symbols.species(), key=subject.atoms.symbols.count)
        parent = next(
            (p for p in plan.corpus_parents if p.element == element), Parent(element, "fcc", 4.0, None)
        )
    else:
        parent = subject if isinstance(subject, Parent) else subject.parent
    return Crystal(parent.element, parent.prototype, parent.a, parent.c)


def _atom_count(plan: Plan, task: Task) -> int:
    if isinstance(task.subject, Structure):
        return len(task.subject.atoms or ())
    assert isinstance(task.subject, Boundary)
    from_reference = task.subject.dft_n_atoms if task.kind not in ("zero", "shifted") else None
    return from_reference or _built(task.subject, plan)[0]


def _built(boundary: Boundary, plan: Plan) -> tuple[int, int]:
    method = plan.method
    return _atoms_and_points(boundary, method.grain_thickness, method.grid, method.scan_symmetry)


@cache
def _atoms_and_points(boundary: Boundary, thickness: float, grid: int, use_symmetry: bool) -> tuple[int, int]:
    parent = boundary.parent
    atoms = unmerged_cell(boundary, Crystal(parent.element, parent.prototype, parent.a, parent.c), thickness)
    return len(atoms), len(set(equivalent_shifts(Bicrystal(atoms, 0), grid))) if use_symmetry else grid**2


def _time_calls(model: ModelProcess, crystals: list[Crystal]) -> tuple[Cost, Cost]:
    """The cost of a relaxation step and of a scan point, from two sizes of a few crystals.

    A model's cost follows its number of neighbours, so other crystals are placed by their density.
    """
    picks = np.unique(np.linspace(0, len(crystals) - 1, _TIMED_CRYSTALS).round().astype(int))
    timed = [crystals[index] for index in picks]
    how = Relaxation("bfgs", "normal", 1e-9, _TIMED_STEPS - 1)
    fits = []
    for crystal in timed:
        samples = []
        for size in (96, 24):
            cells = [_rattled(crystal, size, seed) for seed in range(_TIMED_STEPS + 1)]
            _sound(model.derivatives(cells[0]))  # the first call of a size pays for memory and compilation
            started = time.perf_counter()
            model.relax(cells[1], how)
            relaxed = time.perf_counter()
            _sound(model.energies(cells[1:]))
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
    unit = crystal.atoms() * (2, 3, 1)
    atoms: Atoms = unit * (1, 1, size // len(unit))
    atoms.rattle(0.05, seed=seed)
    return atoms


def _sound(answer: Record) -> Record:
    if answer["error"] != NONE:
        raise InputError(answer["message"])
    return answer
