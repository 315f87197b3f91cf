"""Mark failed tasks as machine faults, so that the next run computes them again."""

from grainbench.campaign.computed import ComputedResults, computed_results, stored_outcome, stored_study
from grainbench.campaign.jobs import Job
from grainbench.campaign.plan import Plan, store_of
from grainbench.core.errors import DIVERGED, ENV_FLAKE, STEP_CAP
from grainbench.core.results import Failure
from grainbench.core.stage import AnyTask
from grainbench.store.ledger import RecordingLedger, WritingLedger

Attempts = dict[str, tuple[AnyTask, Failure]]  # by key


def retry_failed(plan: Plan, dry_run: bool = False) -> int:
    """Return the number of failed tasks. Their attempts stay in the journals, superseded by new entries."""
    count = 0
    for results in computed_results(plan):
        failed, attempts = _failures(results)
        count += len(failed)
        if dry_run:
            continue
        for job, _ in failed:
            job.mark_for_retry()
        ledger = WritingLedger(store_of(results.potential), ())
        for key, (task, failure) in attempts.items():
            message = f"to be tried again, after {failure.error}: {failure.message}"
            ledger.supersede(task, key, Failure(error=ENV_FLAKE, message=message))
    return count


def _failures(results: ComputedResults) -> tuple[list[tuple[Job, AnyTask]], Attempts]:
    study = stored_study(results.plan, results.potential)
    study.ledger = watched = RecordingLedger(study.ledger)
    failed: list[tuple[Job, AnyTask]] = []
    attempts: Attempts = {}
    for job in results.jobs:
        for task in job.tasks():
            watched.answers.clear()
            outcome = stored_outcome(study, task)
            if isinstance(outcome, Failure) and outcome.error in (DIVERGED, STEP_CAP):
                failed.append((job, task))
                attempts |= watched.last_failures()
    return failed, attempts
