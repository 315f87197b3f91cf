"""A bar per potential while a campaign runs."""

import atexit
import threading
import time
from contextlib import suppress

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from grainbench.campaign.execute import FINISHED
from grainbench.campaign.jobs import Job
from grainbench.campaign.model_notes import ModelNotes
from grainbench.core.potential import Potential


class ProgressDisplay:
    """Counts the lines that jobs log, so it works the same for jobs on other machines."""

    def __init__(self, campaign: list[tuple[Potential, list[Job]]]) -> None:
        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("tasks"),
            TimeElapsedColumn(),
            console=Console(stderr=True),
            refresh_per_second=1,
        )
        self._bars = {
            self._progress.add_task(potential.name, total=sum(job.n_tasks for job in jobs)): jobs
            for potential, jobs in campaign
            if jobs
        }
        self._unwarned = [
            ModelNotes(potential)
            for potential, jobs in campaign
            if not all(job.shard.exists() for job in jobs)
        ]
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def start(self) -> None:
        self._progress.start()
        # The bars hide the cursor, which an interrupted run must give back.
        atexit.register(self._progress.stop)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()
        self._update()
        self._progress.stop()

    def _follow(self) -> None:
        # A shared file system should not be asked about thousands of files every second.
        interval = max(1.0, sum(map(len, self._bars.values())) / 100)
        self._update()
        shown, last_line = -1.0, 0.0
        while not self._stopped.wait(interval):
            self._update()
            self._warn()
            done, total = (
                sum(getattr(bar, name) for bar in self._progress.tasks) for name in ("completed", "total")
            )
            # Bars cannot move in a log file, so it gets a line now and then.
            if not self._progress.console.is_terminal and done != shown and time.monotonic() - last_line > 20:
                self._progress.console.print(f"{time.strftime('%X')}  {done:,.0f} of {total:,.0f} tasks")
                shown, last_line = done, time.monotonic()

    def _warn(self) -> None:
        """A model that has fallen back to the CPU should not be found out only when the run ends."""
        for notes in [notes for notes in self._unwarned if notes.warning]:
            self._progress.console.print(
                f"WARNING: {notes.warning}", style="bold yellow", markup=False, soft_wrap=True
            )
            self._unwarned.remove(notes)

    def _update(self) -> None:
        for bar, jobs in self._bars.items():
            self._progress.update(bar, completed=sum(map(_finished_tasks, jobs)))


def _finished_tasks(job: Job) -> int:
    if job.shard.exists():
        return job.n_tasks
    with suppress(OSError):
        return sum(line.startswith(FINISHED.encode()) for line in job.log.read_bytes().splitlines())
    return 0
