"""Find the files and folders that a potential's `kwargs` name, which count as a part of its model."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from grainbench.core.errors import InputError
from grainbench.core.hashing import digest
from grainbench.core.paths import RESULTS, user_cache
from grainbench.core.potential import ModelSpec
from grainbench.runtime.server.outputs import Outputs, names_in, path_named, texts_in

MOST_FILES = 2000  # in one folder; every start of the model reads them all


def outputs_of(spec: ModelSpec) -> Outputs:
    return Outputs(user_cache() / "outputs" / digest(spec.adapter, spec.factory, spec.kwargs, spec.directory))


def named_files(spec: ModelSpec, lists_files: bool) -> set[Path]:
    """The named files, less any that the model writes. `lists_files` is whether the entry has `files`."""
    outputs, found = outputs_of(spec), set()
    for text in texts_in(spec.kwargs):
        for name in names_in(text):
            if (path := _existing(name, spec)) is None:
                continue
            files = list(islice((file for file in _files_in(path) if file not in outputs), MOST_FILES + 1))
            if not (reason := _why_unusable(path, len(files))):
                found.update(files)
            elif name == text and not lists_files:  # one word of a sentence may be such a name by chance
                raise InputError(
                    f"{text!r} in kwargs names the folder {path}, so all in it would count as the model, but "
                    f"{reason}; name a folder of the model's own, or list what defines the model in `files`"
                )
    return found


def _existing(name: str, spec: ModelSpec) -> Path | None:
    if os.path.exists(path := path_named(name, spec.directory)):  # noqa: PTH110, as a text may be too long
        return path
    in_library = path_named(f"{os.environ.get('LAMMPS_POTENTIALS', '.')}/{path.name}", spec.directory)
    return in_library if spec.adapter == "lammps" and os.path.isfile(in_library) else None  # noqa: PTH113


def _why_unusable(folder: Path, n_files: int) -> str | None:
    if RESULTS.resolve().is_relative_to(folder):
        return "it holds the results, which every run changes"
    return f"it holds over {MOST_FILES:,} files" if n_files > MOST_FILES else None


def _files_in(path: Path) -> Iterator[Path]:
    """The file itself, or all the files in a folder. Links are followed, but no folder is visited twice."""
    if path.is_file():
        yield path
    seen = set()
    for parent, folders, names in os.walk(path, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = (
            one for one in folders if one != "__pycache__" and Path(parent, one).resolve() not in seen
        )
        yield from (Path(parent, name).resolve() for name in names if Path(parent, name).is_file())
