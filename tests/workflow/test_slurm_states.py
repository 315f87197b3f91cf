"""What the Slurm plugin makes of the answers of sacct and squeue. The tests' cluster has no sacct."""

import asyncio
import os
from unittest.mock import MagicMock

import pytest
import snakemake_executor_plugin_slurm as plugin

from grainbench.workflow.slurm import notice_ended_jobs

DOWN = None


@pytest.mark.parametrize(
    ("asked", "sacct", "squeue", "verdict"),
    [
        ("sacct", "7|CANCELLED by 1000", "", "failed"),
        ("sacct", "7|PREEMPTED", "7|PREEMPTED", "failed"),
        ("sacct", "7|PREEMPTED", "", "failed"),
        ("sacct", "7|PREEMPTED", "7|PENDING", "waits"),
        ("sacct", "7|PREEMPTED", DOWN, "waits"),
        ("sacct", "7|COMPLETED", "", "ended"),
        ("sacct", "", "", "waits"),
        ("sacct", DOWN, "", "waits"),
        ("squeue", DOWN, "7|PREEMPTED", "failed"),
        ("squeue", DOWN, "7|SUSPENDED", "waits"),
        ("squeue", DOWN, "", "ended"),
        ("squeue", DOWN, DOWN, "waits"),
    ],
)
def test_a_job_is_waited_for_only_while_it_may_run(tmp_path, monkeypatch, asked, sacct, squeue, verdict):
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(plugin, "query_job_status", plugin.query_job_status)
    notice_ended_jobs()
    executor = MagicMock(run_uuid="run", next_seconds_between_status_checks=1, _status_query_calls=0)
    executor.configure_mock(_status_query_min_seconds=0, _status_query_max_seconds=0)
    executor.workflow.executor_settings.configure_mock(status_attempts=1, init_seconds_before_status_checks=1)
    executor.get_status_command.return_value = asked

    async def waits(**answers):
        for program, answer in (answers | {"scontrol": "MinJobAge = 300 sec"}).items():
            (tmp_path / program).write_text(
                "#!/bin/sh\n" + ("false" if answer is DOWN else f"echo '{answer}'")
            )
            (tmp_path / program).chmod(0o755)
        active = plugin.Executor.check_active_jobs(executor, [MagicMock(external_jobid="7")])
        return bool([job async for job in active])

    assert asyncio.run(waits(sacct="7|RUNNING", squeue="7|RUNNING"))
    still_active = asyncio.run(waits(sacct=sacct, squeue=squeue))
    assert executor.report_job_error.called == (verdict == "failed")
    assert executor.report_job_success.called == (verdict == "ended")
    assert still_active == (verdict == "waits")
