"""The memory and time that a job asks of a scheduler. Both are generous, and double at each retry."""

from math import ceil

from grainbench.campaign.jobs import Job
from grainbench.campaign.plan import Plan
from grainbench.core.stage import Cost

_SECONDS_PER_ATOM_STEP = {"gpu": 2e-3, "cpu": 3e-2, "classical": 5e-4}
_POINTS_PER_STEP = 3  # an energy alone is cheaper than one with forces and stress
_MARGIN = 3  # over the calls that a stage expects
_START_MINUTES = 10


def uses_gpu(plan: Plan, job: Job) -> bool:
    return plan.slurm.use_gpus and job.potential.wants_gpu and job.stage.uses_model


def memory_mb(plan: Plan, job: Job, attempt: int) -> int:
    # Rounding up to whole periods gives a cell up to about a third more atoms than a stage expects.
    atoms = max(cost.atoms for cost, _ in _costs(job)) * 4 // 3
    model = 3000 + 20 * atoms if _may_be_neural(job) else 1000 + atoms
    return int(min(model * 2 ** (attempt - 1), plan.slurm.max_mem_mb))


def expected_seconds(plan: Plan, job: Job) -> float:
    steps = sum(n * cost.atoms * (1 + cost.steps + cost.points / _POINTS_PER_STEP) for cost, n in _costs(job))
    device = "gpu" if uses_gpu(plan, job) else "cpu" if _may_be_neural(job) else "classical"
    return steps * _SECONDS_PER_ATOM_STEP[device]


def expected_calls(job: Job) -> float:
    return sum(n * (1 + cost.steps + cost.points) for cost, n in _costs(job))


def runtime_minutes(plan: Plan, job: Job, attempt: int) -> int:
    minutes = _START_MINUTES + _MARGIN * expected_seconds(plan, job) / 60
    return int(min(ceil(minutes) * 2 ** (attempt - 1), plan.slurm.max_minutes))


def _may_be_neural(job: Job) -> bool:
    return job.stage.uses_model and (job.potential.neural or job.potential.spec.adapter == "ase")


def _costs(job: Job) -> list[tuple[Cost, float]]:
    return [entry for bundle in job.bundles for entry in bundle.costs]
