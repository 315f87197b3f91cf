"""An append-only file of results, one JSON line each. Each is durable as soon as it is written."""

import fcntl
import json
import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from grainbench.core.files import FORMAT_VERSION, check_format
from grainbench.core.results import Json

_LONGEST_START = 4096  # bytes
Waiting = Callable[[Callable[[], bool]], None]  # polls its argument until that returns True


def poll(is_ready: Callable[[], bool]) -> None:
    while not is_ready():
        time.sleep(0.1)


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.records: defaultdict[str, list[Json]] = defaultdict(list)
        self.interruptions: Counter[str] = Counter()  # starts with no result after them
        self._read_to = self._holders = 0
        self._writer: BinaryIO | None = None
        if path.exists():
            with path.open("rb") as stream:
                self._catch_up(stream)

    @contextmanager
    def locked(self, wait_until: Waiting = poll) -> Iterator[None]:
        """Lock the journal, after any other job, even one that outlived its driver. Tasks share the lock."""
        wait_until(self._try_to_lock)
        self._holders += 1
        try:
            yield
        finally:
            self._holders -= 1
            if self._writer and not self._holders:
                writer, self._writer = self._writer, None
                writer.close()

    def _try_to_lock(self) -> bool:
        if self._writer is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with ExitStack() as on_failure, suppress(BlockingIOError):
                stream = on_failure.enter_context(self.path.open("a+b"))
                fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._catch_up(stream)
                # Whatever follows the last whole line was torn by a kill or a full disk.
                stream.truncate(self._read_to)
                on_failure.pop_all()
                self._writer = stream
        return self._writer is not None

    def note_start(self, key: str, task: str) -> None:
        self._append({"started": key, "task": task, "time": time.time()})

    def add(self, key: str, record: Json) -> None:
        self._append({"key": key} | record)
        assert self._writer is not None
        os.fsync(self._writer.fileno())

    def _append(self, entry: Json) -> None:
        assert self._writer is not None, "the journal must be locked"
        self._writer.write(json.dumps({"format_version": FORMAT_VERSION} | entry).encode() + b"\n")
        self._writer.flush()
        self._catch_up(self._writer)

    def _catch_up(self, stream: BinaryIO) -> None:
        stream.seek(self._read_to)
        for line in stream:
            if not line.endswith(b"\n"):
                break
            self._read_to += len(line)
            if not (entry := _parsed(line)):  # a power loss can leave a hole; that item is recomputed
                continue
            check_format(entry["format_version"], self.path)
            if isinstance(entry.get("started"), str):
                self.interruptions[entry["started"]] += 1
            elif isinstance(entry.get("key"), str):
                self.records[entry["key"]].append(entry)
                del self.interruptions[entry["key"]]


def in_flight(path: Path) -> tuple[str, float] | None:
    """The task that a running job is computing in this journal, and the seconds since it started."""
    with path.open("rb") as stream:
        with suppress(BlockingIOError):
            fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return None
        stream.seek(max(path.stat().st_size - _LONGEST_START, 0))
        last = _parsed(stream.read().removesuffix(b"\n").rpartition(b"\n")[2])
    return (last["task"], time.time() - last["time"]) if last and "task" in last else None


def _parsed(line: bytes) -> Json | None:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return entry if isinstance(entry, dict) and isinstance(entry.get("format_version"), int) else None
