"""What a job asks of a scheduler. The figures are generous, and double at each retry."""

from math import ceil

from grainbench.campaign.jobs import Job
from grainbench.campaign.plan import Plan
from grainbench.core.boundary import Boundary
from grainbench.simulate.starts import approximate_atoms

_CALLS_PER_RELAXATION = 150
_SECONDS_PER_ATOM_CALL = {"gpu": 2e-3, "cpu": 3e-2, "classical": 5e-4}
_START_MINUTES = 10


def uses_gpu(plan: Plan, job: Job) -> bool:
    return plan.slurm.use_gpus and job.potential.wants_gpu and job.stage != "build"


def memory_mb(plan: Plan, job: Job, attempt: int) -> int:
    atoms = max([part.largest for part in job.parts] + _atoms(plan, job), default=0)
    model = 3000 + 20 * atoms if _may_be_neural(job) else 1000 + atoms
    return min(model * 2 ** (attempt - 1), plan.slurm.max_mem_mb)


def runtime_minutes(plan: Plan, job: Job, attempt: int) -> int:
    atoms = sum(_atoms(plan, job))
    atoms += sum(
        count for part in job.parts for elements, count in part.atoms.items() if job.supports(elements)
    )
    calls = {"build": 1, "scan": plan.method.grid**2 // 3}.get(job.stage, _CALLS_PER_RELAXATION)
    device = "gpu" if uses_gpu(plan, job) else "cpu" if _may_be_neural(job) else "classical"
    minutes = _START_MINUTES + atoms * calls * _SECONDS_PER_ATOM_CALL[device] / 60
    return min(ceil(minutes) * 2 ** (attempt - 1), plan.slurm.max_minutes)


def _may_be_neural(job: Job) -> bool:
    return job.stage != "build" and (job.potential.neural or job.potential.spec.adapter == "ase")


def _atoms(plan: Plan, job: Job) -> list[int]:
    # Whole periods and the reference's own cells run to about a third more than the least.
    return [
        approximate_atoms(task.subject, plan.method.grain_thickness) * 4 // 3
        if isinstance(task.subject, Boundary)
        else 4
        for task in job.listed_tasks
        if task.kind != "rigid"
    ]
