"""Find the DFT outputs in a folder by their contents, whatever their names, and read each."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from ase.io.formats import get_compression

from grainbench.dft import castep, espresso, extxyz, vasp
from grainbench.dft.run import TRUNCATED, UNREADABLE, Entry, Run, UnusableError
from grainbench.reference.structures.frames import text_of

RUNS_TABLE = "runs.csv"
TRAINING_FRAMES = "train.extxyz"
_HEAD = 20_000  # bytes
_SIGNATURES = {
    "outcar": r"^ vasp\.\d[\s\S]*^ (?:POTCAR|INCAR):",
    "vasprun": r"\A\s*<\?xml.*\s*<modeling>",
    "pw": rf"^ +{espresso.START} v",
    "castep": castep.START,
    "extxyz": r"\A\s*\d+ *\r?\n.*(?:Lattice|Properties) *=",
}
# A file with such a name is listed even if its contents are not recognised.
_OUTPUT_NAMES = r"^OUTCAR|^vasprun.*\.xml$|\.(castep|pwo|extxyz|xyz)$"


def read_runs(folder: Path, prefix: str | None = None) -> Iterator[Run | Entry]:
    """Yield each usable run, and a status for each unusable output. `folder` may be a single file."""
    paths = list(_files(folder)) if folder.is_dir() else [folder]
    root = folder if folder.is_dir() else folder.parent
    vaspruns = {path: _beside(path, "vasprun.xml") for path in paths if path.name.startswith("OUTCAR")}
    paired = set(vaspruns.values())
    for path in (path for path in paths if path not in paired):
        found = _runs_in(root, path, prefix)
        # A VASP run writes both files, and only OUTCAR says outright how the run ended.
        if (vasprun := vaspruns.get(path)) and len(found) == 1 and _is_incomplete(outcar := found[0]):
            for run in (one for one in _runs_in(root, vasprun, prefix) if isinstance(one, Run)):
                found = [vasp.joined(outcar, run)] if isinstance(outcar, Run) else [outcar, run]
        yield from found


def _is_incomplete(outcar: Run | Entry) -> bool:
    """Whether the OUTCAR lacks something that the vasprun.xml beside it may give."""
    if isinstance(outcar, Entry):
        return outcar.status in (TRUNCATED, UNREADABLE)
    return bool(outcar.lost_steps or not outcar.mesh)


def _beside(outcar: Path, name: str) -> Path | None:
    """Another file of the same run, compressed or not: KPOINTS.relax1 goes with OUTCAR.relax1."""
    own = name + get_compression(outcar.name)[0].partition("OUTCAR")[2]
    paths = (outcar.with_name(own + ending) for ending in ("", ".gz", ".bz2", ".xz"))
    return next(filter(Path.is_file, paths), None)


def _pw_inputs(output: Path) -> Iterator[Path]:
    plain = Path(get_compression(str(output))[0])
    return filter(Path.is_file, (plain.with_suffix(ending) for ending in (".in", ".pwi")))


def _runs_in(root: Path, path: Path, prefix: str | None) -> list[Run | Entry]:
    name = path.relative_to(root).as_posix()
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(_read(name, path, prefix))
    except UnusableError as error:
        return [Entry(name, error.status, str(error))]
    except EOFError:
        return [Entry(name, TRUNCATED, "its compression ends early")]
    except Exception as error:  # ASE raises many kinds for a damaged file
        return [Entry(name, UNREADABLE, f"{type(error).__name__}: {' '.join(str(error).split()):.120}")]


def _files(folder: Path) -> Iterator[Path]:
    seen = set()
    for place, folders, names in os.walk(folder, followlinks=True):
        here = Path(place)
        # An earlier import would come back as new runs.
        if here.resolve() in seen or {RUNS_TABLE, TRAINING_FRAMES} <= set(names):
            folders.clear()
            continue
        seen.add(here.resolve())
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if not name.startswith(".") and (here / name).is_file():
                yield here / name


def _read(name: str, path: Path, prefix: str | None) -> Iterable[Run | Entry]:
    head = text_of(path, _HEAD)
    kind = next((kind for kind, mark in _SIGNATURES.items() if re.search(mark, head, re.M)), None)
    if kind is None:
        if not re.search(_OUTPUT_NAMES, get_compression(path.name)[0]):
            return []
        if not head:
            raise UnusableError(TRUNCATED, "it is empty")
        raise UnusableError(UNREADABLE, "it is no DFT output")
    text = text_of(path)
    if kind == "extxyz":
        return extxyz.read_frames(name, text, prefix)
    if kind == "pw":
        return espresso.read_pw(name, text, map(text_of, _pw_inputs(path)))
    if kind == "outcar":
        return vasp.read_outcar(name, text, lambda file: text_of(own) if (own := _beside(path, file)) else "")
    return (vasp.read_vasprun if kind == "vasprun" else castep.read_castep)(name, text)
