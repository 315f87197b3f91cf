"""Find a results folder that the user names, and write a new folder atomically."""

from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from grainbench.campaign.plan import LATEST_PLAN
from grainbench.campaign.result_files import SUMMARY
from grainbench.core.errors import InputError
from grainbench.core.paths import RESULTS


def results_in(given: Path) -> Path:
    """The results folder that `given` is or holds. The default may also mean the working folder."""
    candidates = [given, given / RESULTS, *[Path()] * (given == RESULTS and not given.exists())]
    marks = (SUMMARY.relative_to(RESULTS), LATEST_PLAN.relative_to(RESULTS))
    return next((one for one in candidates if any((one / mark).is_file() for mark in marks)), given)


@contextmanager
def as_results_folder(folder: Path) -> Iterator[None]:
    """Within the block, the relative path `results` leads to this folder."""
    if folder == RESULTS:
        yield
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is no results folder")
    with TemporaryDirectory() as scratch:
        (Path(scratch) / RESULTS).symlink_to(folder.resolve())
        with chdir(scratch):
            yield


def require_new(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists; name a new or empty folder")


@contextmanager
def writing_folder(folder: Path) -> Iterator[Path]:
    """A scratch folder that becomes `folder` if the block ends without an error."""
    require_new(folder)
    place = folder.resolve()
    if place == Path.cwd():
        raise InputError(f"{folder} is the working folder; name a new one")
    place.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=place.parent, prefix=f".{place.name}") as scratch:
        (draft := Path(scratch) / place.name).mkdir()
        yield draft
        draft.replace(place)
