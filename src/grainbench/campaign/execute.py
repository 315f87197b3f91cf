"""Run one job, or read back what it has finished so far."""

import itertools
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from grainbench.campaign.jobs import STAGES, Job, jobs_of
from grainbench.campaign.plan import Plan, store_of
from grainbench.core.errors import ENV_FLAKE, NONE
from grainbench.core.potential import Potential
from grainbench.core.results import Record
from grainbench.potentials.process import ModelProcess
from grainbench.simulate.study import Study
from grainbench.simulate.tasks import Task
from grainbench.store.ledger import Pending, ReadingLedger, WritingLedger
from grainbench.store.shards import flake_marker, read_shard, shard_table, write_shard

RETRIES = 2
FINISHED = "finished"  # starts a log's line for each task; the progress display counts them


def run_job(plan: Plan, shard: Path, attempt: int, threads: int) -> bool:
    """False if a flake should be tried again in a fresh job, which may get more memory or another node."""
    started = time.perf_counter()
    owners = [potential for potential in plan.potentials if store_of(potential) == shard.parents[1]]
    job = next(job for job in jobs_of(plan, owners) if job.shard == shard)
    ledger = WritingLedger(store_of(job.potential), upstream=STAGES[: min(STAGES.index(job.stage), 3)])
    tasks = job.tasks()
    results: dict[Task, Record] = {}
    with ModelProcess(job.potential, threads) as engine:
        study = Study(engine, ledger, plan.method)
        # An item that was in flight when a job died may be what killed it, so it goes last.
        for ledger.tolerated_interruptions in itertools.count():
            for task in [task for task in tasks if task not in results]:
                with suppress(Pending):
                    results[task] = record = study.result(task)
                    outcome = "" if record["error"] == NONE else f": {record['error']}: {record['message']}"
                    print(f"{FINISHED} {task.kind} {task.item}{outcome}", flush=True)
            if len(results) == len(tasks):
                break
    if ledger.flaked and attempt <= RETRIES:
        return False
    if any(record["error"] == ENV_FLAKE for record in results.values()):
        shard.parent.mkdir(parents=True, exist_ok=True)
        flake_marker(shard).touch()
    write_shard(shard_table((task, results[task]) for task in tasks), shard)
    print(
        f"{time.perf_counter() - started:.2f} s in all: {engine.load_seconds:.2f} s to load the model, "
        f"{engine.model_seconds:.2f} s inside it"
    )
    return True


def stored_study(plan: Plan, potential: Potential) -> Study:
    """A study that computes nothing: what the journals lack raises `Pending`."""
    return Study(ModelProcess(potential), ReadingLedger(store_of(potential)), plan.method)


def finished_results(plan: Plan, potential: Potential, jobs: Sequence[Job]) -> tuple[pa.Table, int]:
    """All that these jobs of one potential have finished, and the number of tasks that remain."""
    study = stored_study(plan, potential)
    tables, from_journals, remaining = [], [], 0
    for job in jobs:
        if job.shard.exists():
            tables.append(read_shard(job.shard))
            continue
        for task in job.tasks():
            try:
                from_journals.append((task, study.result(task)))
            except Pending:
                remaining += 1
    return pa.concat_tables([*tables, shard_table(from_journals)]), remaining
