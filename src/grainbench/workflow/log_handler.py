"""A logger plugin that keeps Snakemake's routine messages off the terminal. Its log file still gets them."""

import logging
import os
import signal
import sys
from contextlib import suppress
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from grainbench.campaign.running.execute import FINISHED
from grainbench.core.text import as_text
from grainbench.runtime.server.heartbeat import CALLS

_LISTED_CAUSES = 10
_TAIL_BYTES = 2000


class LogHandler(LogHandlerBase):
    """Prints warnings and errors, and keeps each failed job for the end, unless a retry succeeds."""

    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __post_init__(self) -> None:
        self._failed: dict[int, Any] = {}
        self._unexplained: list[str] = []
        self._summed_up = False
        self.log_file = "--verbose"

    def emit(self, record: Any) -> None:
        event, exception = getattr(record, "event", None), getattr(record, "exception", None)
        if exception == "RuleException":  # for a failed command, this comes just before the job's error
            self._unexplained.append(record.getMessage())
        elif event == LogEvent.JOB_ERROR:
            del self._unexplained[-1:]
            self._failed[record.jobid] = record
        elif event == LogEvent.JOB_FINISHED:
            self._failed.pop(record.job_id, None)
        elif record.levelno >= logging.WARNING:
            # After a failed job, the scheduler ends with a bare error, and the run with an exception.
            is_echo = record.levelno > logging.WARNING and (self._summed_up if exception else self._failed)
            if not is_echo:
                _print_lines(record.getMessage())

    def close(self) -> None:
        """Print any failures that were not printed with the leaderboard, as when it could not be written."""
        _print_lines(*self._unexplained, *self.take_failures())
        self._unexplained.clear()
        super().close()

    def take_failures(self) -> list[str]:
        """The run's failed jobs, as a line for each cause."""
        by_cause: dict[str, list[tuple[str, list[str]]]] = {}
        for job in self._failed.values():
            logs = [log for log in job.log if log and os.path.exists(log)]  # noqa: PTH110
            cause = " ".join(" ".join([job.rule_msg or "", *map(_last_log_line, logs)]).split())
            by_cause.setdefault(cause or "it was stopped", []).append((job.rule_name, logs))
        self._failed.clear()
        self._summed_up = True
        lines = [
            f"Failed: {rule}{f' and {len(others)} more' * bool(others)}: {cause}"
            + f" (see {' and '.join(logs)})" * bool(logs)
            for cause, ((rule, logs), *others) in list(by_cause.items())[:_LISTED_CAUSES]
        ]
        if lines:
            more = f"{len(by_cause) - len(lines)} more causes" if len(by_cause) > len(lines) else "more"
            lines.append(f"The same command goes on from here. {self.log_file} has {more}.")
        return lines


def _print_lines(*lines: str) -> None:
    with suppress(OSError):  # the disk may be full
        for line in lines:
            print(line, file=sys.stderr)


def announce_interrupts() -> None:
    """Say why Ctrl-C or `kill` takes a while, and then let Snakemake handle it."""
    news = {
        signal.SIGINT: "Stopping the running jobs.",
        signal.SIGTERM: "Stopping once the running jobs end.",
    }
    usual = {number: handler for number in news if callable(handler := signal.getsignal(number))}

    def announce(number: Any, frame: Any) -> None:
        _print_lines(news[number])
        usual[number](number, frame)

    for number in usual:
        signal.signal(number, announce)


def _last_log_line(log: str) -> str:
    """The last line of a job's log, unless it only marks progress, as in a job that was killed."""
    with suppress(OSError), open(log, "rb") as stream:  # noqa: PTH123
        stream.seek(max(os.fstat(stream.fileno()).st_size - _TAIL_BYTES, 0))
        last = as_text(stream.read().strip().rpartition(b"\n")[2])
        return "" if last.startswith((FINISHED, "started", CALLS)) else f"{last:.300}"
    return ""
