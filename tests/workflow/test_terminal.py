"""What a run shows."""

import logging
import os
import pty
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from grainbench.campaign.jobs import jobs_of
from grainbench.runtime.server.heartbeat import Heartbeat
from grainbench.workflow.log_handler import LogHandler
from grainbench.workflow.progress import TaskCounter, time_left

CONFIG = {
    "potentials": ["emt"],
    "select": {"ids": "Cu_fcc_S3_twist_111_111"},
    "tracks": "energy",
    "protocols": "zero",
}


def in_a_terminal(command):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        command, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    ) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError), os.fdopen(ours, "rb", 0) as terminal:
            while more := terminal.read(4096):
                shown += more
    return process.returncode, shown.decode()


def test_a_terminal_gets_one_bar_then_the_leaderboard_a_failed_job_and_the_report(campaign):
    (job,) = (job for job in jobs_of(campaign.plan(CONFIG)) if job.stage.name == "relax")
    journal = job.shard.parents[1] / "journals" / "relax-Cu.jsonl"
    journal.parent.mkdir(parents=True)
    journal.symlink_to("no such folder/journal")  # it reads as empty, and cannot be written
    status, shown = in_a_terminal(campaign.command("run", "--config", campaign.config, "--cores", 1))
    bars, _, rest = shown.rpartition("\x1b[?25h")  # where the cursor comes back
    assert status == 1 and "of 3 tasks, " in bars and bars.count("\n") <= 1
    lines = re.sub(r"\x1b\[[\d;]*\w", "", rest).strip().splitlines()
    assert lines[0].startswith("PARTIAL") and lines[-1].startswith("Open results/report.html")
    assert lines[-3].startswith("Failed: relax_boundaries: Error: ") and str(job.log) in lines[-3]
    (log,) = Path(".snakemake/log").absolute().iterdir()
    assert str(log) in lines[-2] and "Error in rule relax_boundaries" in log.read_text()
    # Snakemake's own words for the failure, before and after, stay in its log.
    assert "rule " not in shown and "Error" not in bars and "Exiting" not in shown


def test_an_error_that_no_failed_job_explains_is_shown(capsys):
    handler = LogHandler(None, None)
    for message, exception in [("a bad rule", "RuleException"), ("no sbatch", "WorkflowError")]:
        handler.emit(
            logging.makeLogRecord({"msg": message, "levelno": logging.ERROR, "exception": exception})
        )
    handler.close()
    assert capsys.readouterr().err.splitlines() == ["no sbatch", "a bad rule"]


def test_the_time_left_goes_by_this_runs_pace_and_by_work_not_tasks(campaign):
    plan = campaign.plan(CONFIG | {"potentials": ["emt", {"name": "same", "adapter": "emt"}]})
    jobs = {job.stage.name: job for job in jobs_of(plan)}
    counter = TaskCounter(plan, jobs_of(plan))
    start = counter.read()
    assert (start.done, start.total) == (0, 3)
    saved = {}
    for stage in ("bulk", "relax"):
        jobs[stage].log.parent.mkdir(parents=True, exist_ok=True)
        jobs[stage].log.write_text("started it\nfinished it\n")
        assert (counter.read().done, counter.read().busy) == (1, ("emt",))
        saved[stage] = start.work_left - counter.read().work_left
        jobs[stage].log.unlink()
    assert saved["relax"] > saved["bulk"] > 0


@pytest.mark.parametrize(
    ("elapsed", "left", "words"),
    [
        (60, 99, "time left not yet known"),
        (600, 75, "about 30 min left"),
        (7200, 50, "about 2.0 h left"),
        (60, 10, "under a minute left"),
    ],
)
def test_the_time_left_in_words(elapsed, left, words):
    assert time_left(elapsed, 100, left) == words


def test_a_long_item_is_named_with_the_models_calls_so_far(campaign, capfd, monkeypatch):
    plan = campaign.plan(CONFIG)
    (job,) = (job for job in jobs_of(plan) if job.stage.name == "relax")
    job.log.parent.mkdir(parents=True)
    counter, beat, seen = TaskCounter(plan, [job]), Heartbeat(), []
    for seconds in [time.monotonic() + later for later in (1, 10, 11, 20)]:
        monkeypatch.setattr(time, "monotonic", lambda now=seconds: now)
        beat(700)
        with job.log.open("a") as log:
            log.write(f"started zero my twin at {time.strftime('%F %T')}\n{capfd.readouterr().out}")
        seen += counter.read().busy
    assert seen == [
        f"emt at relax my twin{calls}"
        for calls in ("", *[" (1,400 model calls)"] * 2, " (2,800 model calls)")
    ]
