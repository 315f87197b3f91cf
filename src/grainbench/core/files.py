"""Write files atomically, check their format versions, and cache what was read from large ones."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from grainbench.core.errors import InputError
from grainbench.core.hashing import digest, sha256_of
from grainbench.core.paths import user_cache
from grainbench.core.version import VERSION

FORMAT_VERSION = 1
SCORE_AGAIN = "`grainbench score` writes it again"
_WORTH_CACHING = 200_000  # bytes


def check_format(version: int, source: Path, newest: int = FORMAT_VERSION) -> None:
    if version > newest:
        raise InputError(f"{source} has format {version}, from a newer grainbench; upgrade to read it")


class DamagedFileError(InputError):
    """A file that grainbench wrote can no longer be read."""


@contextmanager
def reading(path: Path, remedy: str) -> Iterator[None]:
    """If the block finds the file damaged, name the file and the remedy, which libraries do not."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, OSError) as error:
        if getattr(error, "errno", None):  # an operating-system error, not a damaged file
            raise
        cause = str(error).partition("\n")[0]
        raise DamagedFileError(f"{path} is damaged ({cause:.120}); {remedy}") from None


def read_stamped(path: Path, remedy: str = SCORE_AGAIN) -> dict[str, Any]:
    """Read a JSON file that grainbench wrote, and check its format version."""
    with reading(path, remedy):
        stored = dict(json.loads(path.read_bytes()))
        check_format(stored["format_version"], path)
    return stored


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file that replaces `path` if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid4().hex[:8]}")
    try:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def cached_read(path: Path, read: Callable[[Path], Any]) -> Any:
    """`read(path)`, from the user's cache while the file is unchanged, so that planning stays quick."""
    stat = path.stat()
    if stat.st_size < _WORTH_CACHING:
        return read(path)
    # A copy that preserves size and modification time still changes ctime.
    stamp = [VERSION, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
    note = user_cache() / "files" / f"{digest(str(path.resolve()), read.__module__, read.__name__)}.json"
    with suppress(OSError, ValueError):
        known_stamp, value = json.loads(note.read_text())
        if known_stamp == stamp:
            return value
    value = read(path)
    with suppress(OSError), replacing(note) as scratch:
        scratch.write_text(json.dumps([stamp, value]))
    return value


def file_hash(path: Path) -> str:
    return str(cached_read(path, sha256_of))


def source_hash(folder: Path) -> str:
    endings = (".py", ".js", ".css", ".html", ".csv")
    return digest([sha256_of(path) for path in sorted(folder.rglob("*")) if path.suffix in endings])


def existing_file(directory: Path, given: Path, what: str) -> Path:
    """Resolve a path from a config against the config's folder. Refuse a missing or empty file."""
    path = Path(os.path.normpath(directory / given))
    if not path.is_file():
        raise InputError(f"{what}: {path} {'is a folder, not a file' if path.is_dir() else 'does not exist'}")
    if path.stat().st_size == 0:
        raise InputError(f"{what}: {path} is empty")
    return path
