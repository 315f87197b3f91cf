"""Show a campaign's progress and the time left: as a bar in a terminal, or as occasional lines in a log."""

import atexit
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column

from grainbench.campaign.jobs import Job
from grainbench.campaign.model_notes import ModelNotes
from grainbench.campaign.plan import Plan
from grainbench.campaign.planning.sizing import expected_calls, expected_seconds
from grainbench.campaign.running.execute import FINISHED
from grainbench.core.potential import Potential
from grainbench.core.text import listed
from grainbench.runtime.server.heartbeat import CALLS

_SECONDS_BETWEEN_LINES = 20
_MIN_SHARE_DONE = 0.1  # the share of this run's work that must be done before the time left is shown
_JOB_START_SECONDS = {True: 12, False: 0.5}  # by whether it loads a neural model
_MOST_BY_CALLS = 0.9  # of a task that is still running


@dataclass(frozen=True)
class TaskCount:
    done: int  # tasks
    total: int
    work_left: float  # expected seconds, used only to weigh one job against another
    busy: tuple[str, ...]  # what each running job is computing


class TaskCounter:
    """Counts the lines that jobs log, so it works the same for jobs on other machines."""

    def __init__(self, plan: Plan, jobs: list[Job]) -> None:
        # Potentials that differ only in name share their jobs.
        shared = {job.shard: job for job in reversed(jobs)}.values()
        self._total = sum(job.n_tasks for job in shared)
        self.waiting = [(job, _weight(plan, job)) for job in shared if not job.shard.exists()][::-1]

    def read(self) -> TaskCount:
        self.waiting = [(job, weight) for job, weight in self.waiting if not job.shard.exists()]
        tasks_left, work_left, busy = 0, 0.0, []
        for job, weight in self.waiting:
            left, begun = job.n_tasks, 0.0
            with suppress(OSError):
                lines = job.log.read_text(encoding="utf-8", errors="replace").splitlines()
                left -= sum(line.startswith(FINISHED) for line in lines)
                busy.append(_activity(job, lines))
                # A long task counts by its model calls, or the time left would grow until it ended.
                by_calls = int(_last(rf"{CALLS} (\d+)", lines) or 0) / expected_calls(job) * job.n_tasks
                begun = min(max(by_calls - (job.n_tasks - left), 0), _MOST_BY_CALLS, left)
            tasks_left += left
            work_left += weight * (left - begun) / job.n_tasks
        return TaskCount(self._total - tasks_left, self._total, work_left, tuple(dict.fromkeys(busy)))


def _activity(job: Job, lines: list[str]) -> str:
    """The potential, the item that its job last started, and the model's calls in that job so far."""
    item, calls = _last(r"started \S+ (.*) at [\d :-]+", lines), _last(rf"{CALLS} (\d+)", lines)
    at = f" at {job.stage.name} {item}" if item else ""
    return job.potential.name + at + (f" ({int(calls):,} model calls)" if calls else "")


def _last(pattern: str, lines: list[str]) -> str | None:
    return next((found[1] for line in reversed(lines) if (found := re.fullmatch(pattern, line))), None)


def _weight(plan: Plan, job: Job) -> float:
    return _JOB_START_SECONDS[job.potential.neural and job.stage.uses_model] + expected_seconds(plan, job)


def time_left(elapsed: float, work_at_start: float, work_left: float) -> str:
    """The time left at this run's own pace, which allows for the number of cores and for stored results."""
    if not work_left:
        return "scoring"
    if (done := work_at_start - work_left) < _MIN_SHARE_DONE * work_at_start:
        return "time left not yet known"
    minutes = elapsed * work_left / done / 60
    if minutes < 1:
        return "under a minute left"
    return f"about {minutes:.0f} min left" if minutes < 100 else f"about {minutes / 60:.1f} h left"


class ProgressDisplay:
    def __init__(self, plan: Plan, campaign: list[tuple[Potential, list[Job]]], alone: bool) -> None:
        """A bar needs the terminal to itself: `alone` says that Snakemake prints nothing there."""
        self._counter = TaskCounter(plan, [job for _, jobs in campaign for job in jobs])
        console = Console(stderr=True, markup=False, highlight=False)
        self._shows_bar = alone and console.is_terminal and not console.is_dumb_terminal
        self._progress = Progress(
            BarColumn(20),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1)),
            console=console,
            refresh_per_second=2,
            transient=True,
            expand=True,
            redirect_stdout=False,
        )
        self._bar = self._progress.add_task("", total=None)
        self._unwarned = [
            *map(ModelNotes, {job.potential.name: job.potential for job, _ in self._counter.waiting}.values())
        ]
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def start(self) -> None:
        if self._shows_bar:
            self._progress.start()
            # The bar hides the cursor, which an interrupted run must restore.
            atexit.register(self.stop)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()
        if self._shows_bar:
            self._progress.stop()

    def _follow(self) -> None:
        started, most = time.monotonic(), 0.0
        shown, next_line = (-1, tuple[str, ...]()), 0.0
        while True:
            now, elapsed = self._counter.read(), time.monotonic() - started
            # The work left can rise: a job that is tried again starts its log anew.
            most = max(most, now.work_left)
            text = f"{now.done:,} of {now.total:,} tasks, {time_left(elapsed, most, now.work_left)}"
            text += f": {listed(now.busy, 2)}" if now.busy else ""
            if self._shows_bar:
                self._progress.update(
                    self._bar, description=text, total=most + 1, completed=most - now.work_left
                )
            elif (now.done, now.busy) != shown and elapsed >= next_line:
                with suppress(OSError):
                    self._progress.console.print(f"{time.strftime('%X')}  {text}", soft_wrap=True)
                # A run of days should not fill its log.
                shown, next_line = (now.done, now.busy), elapsed + max(_SECONDS_BETWEEN_LINES, elapsed / 20)
            # A shared file system should not be asked about thousands of files every second.
            if self._stopped.wait(max(1.0, len(self._counter.waiting) / 100)):
                return
            self._warn()

    def _warn(self) -> None:
        """Print each model's warning, such as a fallback to the CPU, without waiting for the run to end."""
        for notes in [notes for notes in self._unwarned if notes.warning]:
            self._progress.console.print(f"WARNING: {notes.warning}", style="bold yellow", soft_wrap=True)
            self._unwarned.remove(notes)
