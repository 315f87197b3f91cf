"""Distinguish the files that a model writes from those that define it, where `kwargs` name both.

A file is an output if its key says so, or if the model has been seen to write the file and never to read
its earlier content. This is noted in the user's cache, for `check`, `run` and the Python interface alike.
"""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from grainbench.core.hashing import digest, sha256_of
from grainbench.core.potential import ModelSpec

# Compiled code, such as LAMMPS, writes its log unseen by Python, so these keys mark outputs.
_OUTPUT_KEY = re.compile(r"(.*_)?(logs?|scratch|te?mp)_?(file(name)?|dir(ectory)?|folder|path)?", re.I)
_READ, _WRITTEN, _WRITTEN_AT_START = "read", "written", "written-at-start"


def texts_in(given: Any) -> Iterator[str]:
    """The strings in `kwargs`, at any depth, except those whose key marks an output."""
    if isinstance(given, dict):
        given = [value for key, value in given.items() if not _OUTPUT_KEY.fullmatch(str(key))]
    if isinstance(given, (list, tuple)):
        for part in given:
            yield from texts_in(part)
    elif isinstance(given, str) and given.strip() and "\0" not in given:
        yield given


def names_in(text: str) -> set[str]:
    """The text and each of its words, since a command such as `pair_coeff` names files among other words."""
    words = ("".join(word) for word in re.findall(r"\"(.*?)\"|'(.*?)'|(\S+)", text))
    return {text, *words} - {"", "/"}


def path_named(text: str, directory: str) -> Path:
    """The path that the model would open for this text. Most texts name nothing that exists."""
    return Path(os.path.realpath(Path(directory, os.path.expanduser(os.path.expandvars(text)))))  # noqa: PTH111


class Outputs:
    """The files that one model is known to write."""

    def __init__(self, notes: Path) -> None:
        self.notes = notes

    def __contains__(self, path: Path) -> bool:
        written = self.has(path, _WRITTEN) or self.has(path, _WRITTEN_AT_START)
        return written and not self.has(path, _READ)

    def has(self, path: Path, use: str) -> bool:
        return (self.notes / f"{digest(str(path))}.{use}").exists()

    def add(self, path: Path, use: str) -> None:
        with suppress(OSError):  # without the note, the file counts as a part of the model
            self.notes.mkdir(parents=True, exist_ok=True)
            (self.notes / f"{digest(str(path))}.{use}").touch()


class OutputWatch:
    """Records how the Python code in this process opens the files that `kwargs` name."""

    def __init__(self, outputs: Outputs, spec: ModelSpec) -> None:
        self._outputs = outputs
        names = (name for text in texts_in(spec.kwargs) for name in names_in(text))
        self._named = {path_named(name, spec.directory) for name in names}
        self._opened: set[Path] = set()  # only a file's first use counts
        self._writing: str | None = _WRITTEN_AT_START  # None while grainbench itself reads
        if self._named:
            sys.addaudithook(self._on_audit_event)

    def check_after_loading(self, hashes: Mapping[str, str]) -> None:
        """Raise if one of the model's files has changed since the run was planned."""
        # A file written at an earlier start but not at this one is a download or a conversion: an input.
        for path in self._named - self._opened:
            if self._outputs.has(path, _WRITTEN_AT_START):
                self._outputs.add(path, _READ)
        self._writing = None
        for name, sha256 in hashes.items():
            if (path := Path(name)) not in self._outputs and sha256_of(path) != sha256:
                hint = "; if the model itself writes it, pass it as `log_file` or name it in the factory"
                raise OSError(f"{path} has changed since the run was planned{hint * self._covers(path)}")
        self._writing = _WRITTEN

    def _covers(self, path: Path) -> bool:
        return not self._named.isdisjoint((path, *path.parents))

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or self._writing is None or isinstance(arguments[0], int):
            return
        path, flags = Path(os.path.realpath(os.fsdecode(arguments[0]))), arguments[2]
        if path in self._opened or not self._covers(path) or path.is_relative_to(self._outputs.notes):
            return
        if flags & (os.O_WRONLY | os.O_TRUNC):
            self._opened.add(path)
            self._outputs.add(path, self._writing)
        elif path.is_file():
            self._opened.add(path)
            if path in self._outputs:
                self._outputs.add(path, _READ)
