"""A potential's finished results, read from its shards, or from the journals while a shard is missing."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import pyarrow as pa

from grainbench.campaign.earlier_results import AsStored, CarriedOver
from grainbench.campaign.jobs import Job, jobs_by_potential
from grainbench.campaign.plan import Plan, store_of
from grainbench.core.files import DamagedFileError
from grainbench.core.model_warnings import ModelWarning
from grainbench.core.potential import Potential
from grainbench.core.potential_results import PotentialResults
from grainbench.core.results import Excluded, Json, Result
from grainbench.core.stage import AnyTask, Stage
from grainbench.core.study import Study
from grainbench.potentials.process import ModelProcess
from grainbench.potentials.properties import Properties
from grainbench.stages.checked_study import CheckedStudy
from grainbench.stages.checks import ChecksTask, check_warnings
from grainbench.store.ledger import Pending, ReadingLedger
from grainbench.store.shards import read_shard, shard_table, write_shard


class ComputedResults(PotentialResults):
    def __init__(self, plan: Plan, potential: Potential, jobs: Sequence[Job]) -> None:
        super().__init__(potential)
        self.plan, self.jobs = plan, jobs

    def table(self, stage: Stage[Any, Any]) -> pa.Table:
        tables = [self._finished(job) for job in self.jobs if job.stage is stage]
        return pa.concat_tables([shard_table(stage, ()), *tables])

    def pictures(self) -> Callable[[AnyTask], Json | None]:
        study = stored_study(self.plan, self.potential)

        def picture(task: AnyTask) -> Json | None:
            outcome = stored_outcome(study, task)
            return None if outcome is None or isinstance(outcome, Excluded) else task.stage.picture(outcome)

        return picture

    def remaining(self, job: Job) -> list[AnyTask]:
        if job.shard.exists():
            return []
        return [task for task in job.tasks() if stored_outcome(self._study, task) is None]

    def check_warnings(self) -> Iterator[ModelWarning]:
        for checks in self.plan.checks:
            yield from check_warnings(checks.subject.crystal, stored_outcome(self._study, checks))

    @cached_property
    def _study(self) -> Study:
        return stored_study(self.plan, self.potential)

    def _finished(self, job: Job) -> pa.Table:
        if not job.shard.exists():
            return self._from_journals(job)
        try:
            return read_shard(job.shard)
        except DamagedFileError:
            table = self._from_journals(job)
            if table.num_rows < len(job.tasks()):
                raise
        write_shard(table, job.shard)
        print(f"Warning: {job.shard} was damaged, and is rebuilt from its journal", file=sys.stderr)
        return table

    def _from_journals(self, job: Job) -> pa.Table:
        outcomes = ((task, stored_outcome(self._study, task)) for task in job.tasks())
        return shard_table(job.stage, ((task, outcome) for task, outcome in outcomes if outcome))


def computed_results(plan: Plan) -> Iterator[ComputedResults]:
    """Each potential's results, one at a time, since each keeps in memory all that it has read."""
    return (ComputedResults(plan, potential, jobs) for potential, jobs in jobs_by_potential(plan))


class _StoredStudy(CheckedStudy):
    def properties(self, checks: ChecksTask) -> Properties:
        try:
            return super().properties(checks)
        except Pending:  # results that were stored with no checks are read as they are
            return Properties()


def stored_study(plan: Plan, potential: Potential) -> Study:
    """A study that computes nothing. Asking it for a result that the journals lack raises `Pending`."""
    ledger = ReadingLedger(store_of(potential))
    study = _StoredStudy(ModelProcess(potential), ledger, plan.method)
    study.ledger = AsStored(ledger, plan.method.optimiser) if plan.as_stored else CarriedOver(ledger, study)
    return study


def stored_outcome(study: Study, task: AnyTask) -> Result | None:
    with suppress(Pending):
        outcome: Result = study.result(task)
        return outcome
    return None
