"""Keep Snakemake's running commentary off the terminal. Its own log file still gets all of it."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from dataclasses import dataclass
from io import StringIO
from typing import Any

from snakemake.logging import get_event, logger
from snakemake_interface_logger_plugins.common import LogEvent

from grainbench.campaign.execute import FINISHED
from grainbench.core.text import as_text

# What Snakemake adds about a failed job, which gets a line of its own at the end.
_ECHOES = (
    "CalledProcessError",
    "Exiting because a job execution failed",
    "At least one job did not complete",
)
_NEWS = ("Will exit after finishing", "Terminating processes")  # why Ctrl-C takes a while
_LISTED_CAUSES = 10
_TAIL_BYTES = 2000


@dataclass(frozen=True)
class _FailedJob:
    rule: str
    cause: str
    logs: tuple[str, ...]


class CalmLog:
    """Lets warnings and errors through, and keeps each failed job for the end, unless a retry succeeds."""

    def __init__(self) -> None:
        self._failed: dict[int, _FailedJob] = {}
        self._log_file = ""
        logger.addFilter(self._watch_handlers)

    def take_failures(self) -> list[str]:
        """A line for each cause."""
        by_cause: dict[str, list[_FailedJob]] = {}
        for job in self._failed.values():
            by_cause.setdefault(job.cause, []).append(job)
        self._failed.clear()
        lines = [
            f"Failed: {first.rule}{f' and {len(others)} more' * bool(others)}: {cause}"
            + f" (see {' and '.join(first.logs)})" * bool(first.logs)
            for cause, (first, *others) in list(by_cause.items())[:_LISTED_CAUSES]
        ]
        if lines:
            more = (
                f"has {len(by_cause) - len(lines)} more causes" if len(by_cause) > len(lines) else "has more"
            )
            lines.append(f"The same command goes on from here. {self._log_file or '--verbose'} {more}.")
        return lines

    def _watch_handlers(self, _: logging.LogRecord) -> bool:
        """Snakemake makes them only once it has started."""
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler" and self._show not in handler.filters:
                handler.filters.insert(0, self._show)
            elif isinstance(handler, logging.FileHandler):
                self._log_file = handler.baseFilename
        return True

    def _show(self, record: Any) -> bool:
        event, text = get_event(record), str(record.msg)
        if event == LogEvent.JOB_ERROR:
            logs = tuple(filter(os.path.exists, record.log))
            cause = " ".join(
                filter(None, (" ".join(str(record.rule_msg or "").split()), *map(_last_words, logs)))
            )
            self._failed[record.jobid] = _FailedJob(record.rule_name, cause or "it was stopped", logs)
        elif event == LogEvent.JOB_FINISHED:
            self._failed.pop(record.job_id, None)
        elif text.startswith(_NEWS) or (
            record.levelno >= logging.WARNING and not any(e in text for e in _ECHOES)
        ):
            # The handler's own stream would write across the progress display.
            with suppress(OSError):
                print(text, file=sys.stderr)
        return False


def _last_words(log: str) -> str:
    """A job that was killed has none."""
    with suppress(OSError), open(log, "rb") as stream:  # noqa: PTH123
        stream.seek(max(os.fstat(stream.fileno()).st_size - _TAIL_BYTES, 0))
        last = as_text(stream.read().strip().rpartition(b"\n")[2])
        return "" if last.startswith((FINISHED, "started")) else f"{last:.300}"
    return ""


@contextmanager
def without_profile_notice() -> Iterator[None]:
    """Snakemake prints it while it reads its arguments, before it has a log."""
    held = StringIO()
    try:
        with redirect_stderr(held):
            yield
    finally:
        lines = held.getvalue().splitlines(keepends=True)
        sys.stderr.writelines(line for line in lines if "for setting default command line" not in line)
