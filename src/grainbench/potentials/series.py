"""A `path` with a glob stands for one potential per file: the checkpoints of a fit, in their order."""

import glob
import re
from collections.abc import Iterator
from pathlib import Path

from grainbench.core.config import STEM, PotentialEntry, safe_name
from grainbench.core.errors import InputError
from grainbench.potentials.order import in_order

_WILDCARD = re.compile(r"[*?]|\[.+?\]")


def series_name(entry: PotentialEntry, directory: Path) -> str | None:
    """The series' name, such as `run7-epoch*`. None for a single file, even one with brackets in its name."""
    if entry.path and _WILDCARD.search(str(entry.path)) and not (directory / entry.path).exists():
        return _template(entry).replace(STEM, _stem(entry.path, entry.path))
    if STEM in entry.name:
        raise InputError(f"{STEM} in a name needs a `path` with a glob, such as checkpoints/*.model")
    return None


def checkpoints(entry: PotentialEntry, directory: Path) -> Iterator[PotentialEntry]:
    assert entry.path
    # Unlike `Path.glob`, this takes an absolute pattern, and skips the hidden file of a copy under way.
    found = glob.glob(str(entry.path), root_dir=directory, recursive=True)  # noqa: PTH207
    if not found:
        raise InputError(f"path: {directory / entry.path} does not exist, and no file matches it")
    for path in map(Path, in_order(found)):
        name = _template(entry).replace(STEM, re.sub(r"[^A-Za-z0-9._+-]", "_", _stem(path, entry.path)))
        try:
            yield entry.model_copy(update={"name": safe_name(name), "path": path})
        except ValueError as error:
            raise InputError(f"for {path}, the name {error}") from None


def _template(entry: PotentialEntry) -> str:
    return entry.name if STEM in entry.name else f"{entry.name}-{STEM}"


def _stem(path: Path, pattern: Path) -> str:
    """The path from the first wildcard on, less its ending. New checkpoints do not change older names."""
    first = next(place for place, part in enumerate(pattern.parts) if _WILDCARD.search(part))
    _, dot, ending = _WILDCARD.split(pattern.name)[-1].partition(".")
    name = path.name.removesuffix(dot + ending) if dot else re.sub(r"\.[A-Za-z]\w*$", "", path.name)
    return "-".join([*path.parts[first:-1], name])
