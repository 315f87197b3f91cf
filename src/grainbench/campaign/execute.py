"""Run one job."""

import itertools
from collections.abc import Iterable
from contextlib import suppress

from grainbench.campaign.jobs import Job
from grainbench.campaign.plan import Plan, store_of
from grainbench.campaign.together import AnswersAhead
from grainbench.core.engine import BatchEngine
from grainbench.core.results import Failure, Result
from grainbench.core.stage import AnyTask, with_needs
from grainbench.runtime.evidence import FairEngine
from grainbench.store.ledger import Pending, WritingLedger, is_flake
from grainbench.store.shards import shard_table, write_shard
from grainbench.tracks.checked_study import CheckedStudy, checks_for

RETRIES = 2
FINISHED = "finished"  # starts a log's line for each task; the progress display counts them


def run_job(plan: Plan, job: Job, siblings: Iterable[Job], engine: BatchEngine, attempt: int) -> bool:
    """False if a flake should be tried again in a fresh job, which may get more memory or another node."""
    upstream = with_needs(task for other in job.upstream(siblings) for task in other.tasks())
    ledger = WritingLedger(store_of(job.potential), {*upstream, *map(checks_for, upstream)})
    ahead = AnswersAhead(engine)
    study, tasks = CheckedStudy(FairEngine(ahead), ledger, plan.method), job.tasks()
    outcomes: dict[AnyTask, Result] = {}

    def settle(some: Iterable[AnyTask]) -> None:
        for task in some:
            with suppress(Pending):
                outcomes[task] = outcome = study.result(task)
                failure = f": {outcome.error}: {outcome.message}" if isinstance(outcome, Failure) else ""
                print(f"{FINISHED} {task.kind} {task.item}{failure}", flush=True)

    # A batch may be what an earlier attempt died of.
    if attempt == 1 and job.stage.uses_model:
        for checks in dict.fromkeys(map(checks_for, tasks)):
            with suppress(Pending):
                study.result(checks)
        settle(ahead.answered(tasks, ledger, plan.method))
    # So may an item that was in flight, which therefore goes last.
    for ledger.tolerated_interruptions in itertools.count():
        settle([task for task in tasks if task not in outcomes])
        if len(outcomes) == len(tasks):
            break
    if ledger.flaked and attempt <= RETRIES:
        return False
    if any(map(is_flake, outcomes.values())):
        job.mark_for_retry()
    write_shard(shard_table(job.stage, ((task, outcomes[task]) for task in tasks)), job.shard)
    return True
