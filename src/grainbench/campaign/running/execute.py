"""Run one job."""

import itertools
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from grainbench.campaign.earlier_results import CarriedOver
from grainbench.campaign.jobs import Job
from grainbench.campaign.plan import Plan, store_of
from grainbench.campaign.running.sharing import SharingEngine
from grainbench.core.results import Failure, Result
from grainbench.core.stage import AnyTask, with_needs
from grainbench.runtime.engine import PoolEngine
from grainbench.stages.checked_study import CheckedStudy, checks_for
from grainbench.store.ledger import Pending, WritingLedger, is_machine_fault
from grainbench.store.shards import shard_table, write_shard

RETRIES = 2
FINISHED = "finished"  # starts a log's line for each task; the progress display counts them


def run_job(plan: Plan, job: Job, siblings: Iterable[Job], model: PoolEngine, attempt: int) -> bool:
    """Run a job's tasks, and write its shard.

    Returns False if a machine fault calls for a fresh job, which may get more memory or another node.
    """
    upstream = with_needs(task for other in job.upstream(siblings) for task in other.tasks())
    engine = SharingEngine(model, may_share=attempt == 1)  # a batch may have killed an earlier attempt
    ledger = WritingLedger(
        store_of(job.potential), {*upstream, *map(checks_for, upstream)}, engine.wait_until
    )
    study, tasks = CheckedStudy(engine, ledger, plan.method), job.tasks()
    study.ledger = CarriedOver(ledger, study)
    outcomes: dict[AnyTask, Result] = {}

    def run_task(task: AnyTask) -> None:
        with suppress(Pending):
            outcomes[task] = outcome = study.result(task)
            failure = f": {outcome.error}: {outcome.message}" if isinstance(outcome, Failure) else ""
            print(f"{FINISHED} {task.kind} {task.item}{failure}", flush=True)

    # A task that was running when a job died may have killed that job, and therefore goes last.
    for ledger.tolerated_interruptions in itertools.count():
        engine.side_by_side([partial(run_task, task) for task in tasks if task not in outcomes])
        if len(outcomes) == len(tasks):
            break
    if ledger.machine_faults and attempt <= RETRIES:
        return False
    if any(map(is_machine_fault, outcomes.values())):
        job.mark_for_retry()
    write_shard(shard_table(job.stage, ((task, outcomes[task]) for task in tasks)), job.shard)
    return True
