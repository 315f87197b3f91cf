"""Read one structure from a user's file, in any format that ASE reads."""

import io
import re
import warnings
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import ase.io
from ase import Atoms
from ase.io.cif import parse_cif
from ase.io.formats import UnknownFileTypeError, filetype, ioformats
from ase.io.vasp import read_vasp

from grainbench.core.errors import InputError, unknown
from grainbench.reference.structures.frames import parse_comment, text_of
from grainbench.reference.structures.lammps_types import numbers_of_types, read_data_file

MAX_BYTES = 30_000_000
MAY_BE_OPEN = "may_be_open"  # in `info`: the format does not say whether its box is periodic
_LAMMPS = ("lammps-data", "lammps-dump-text", "lammps-dump-binary")
# Names that ASE takes for another format, or for none.
_NAMED = {
    "lammps-data": r"^data\.|\.(data|lmp|lammps)(\.[a-z]z2?)?$",
    "vasp": r"(pos|cont)car|\.vasp",
    # ASE knows a dump only by the exact bytes of its first line.
    "lammps-dump-text": r"^dump\.|\.(dump|lammpstrj)\b",
}
_ALIASES = {"poscar": "vasp", "contcar": "vasp", "lammps": "lammps-data", "dump": "lammps-dump-text"}
_ARGUMENTS: dict[str, dict[str, Any]] = {
    # Otherwise ASE looks for the program CASTEP, to check the file's keywords.
    "castep-cell": {"calculator_args": {"keyword_tolerance": 3}},
    "extxyz": {"properties_parser": parse_comment},
}


def read_structure(path: Path, file_format: str = "", frame: str = "", elements: Sequence[str] = ()) -> Atoms:
    """Read one frame: a number from 1, `last`, or a `job_name`. `elements` name types 1, 2 and so on."""
    stat = path.stat()
    if stat.st_size > MAX_BYTES:
        raise InputError(f"it is over {MAX_BYTES // 10**6} MB; save the one frame that you want")
    kind = _stated_format(file_format.strip().lower()) or format_by_name(path)
    if not kind:
        raise InputError(
            "its name does not tell its format; give the column `format`, such as vasp or lammps-data"
        )
    frames = _frames(path, kind, tuple(elements), (stat.st_mtime_ns, stat.st_ctime_ns))
    atoms = _chosen(frames, frame.strip()).copy()
    atoms.info = {MAY_BE_OPEN: kind == "lammps-data"}
    if kind in _LAMMPS and "type" in atoms.arrays:
        atoms.numbers = numbers_of_types(atoms, elements)
    elif elements and set(atoms.symbols) - set(elements):
        raise InputError(
            f"it holds {' '.join(sorted(set(atoms.symbols)))}, not the row's {' '.join(elements)}"
        )
    return atoms


def _stated_format(text: str) -> str:
    kind = _ALIASES.get(text, text)
    if kind and kind not in ioformats:
        raise InputError(unknown("format", text, [*_ALIASES, *ioformats]))
    return kind


def format_by_name(path: Path) -> str:
    """The file's format, from its name or its first bytes. Empty if neither tells."""
    named = (kind for kind, pattern in _NAMED.items() if re.search(pattern, path.name.lower()))
    try:
        found = filetype(str(path))
    except (UnknownFileTypeError, OSError, EOFError):
        found = ""
    # A file called data.xyz is still an xyz file.
    return found if found in ioformats and found != "runnerdata" else next(named, "")


@lru_cache(maxsize=2)  # several rows may take their frames from one file
def _frames(path: Path, kind: str, elements: tuple[str, ...], stamp: object) -> list[Atoms]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _read(path, kind, elements)
    except InputError:
        raise
    except Exception as error:  # ASE raises many kinds for a damaged file
        cause = " ".join(str(error).split()) or "a line is missing, or is not as that format has it"
        raise InputError(f"ASE cannot read it as a whole {kind} file ({cause:.120})") from None


def _read(path: Path, kind: str, elements: Sequence[str]) -> list[Atoms]:
    if kind != "cif" and (ioformats[kind].isbinary or not ioformats[kind].acceptsfd):
        return list(ase.io.read(path, ":", kind, do_not_split_by_at_sign=True))
    text = text_of(path).replace("\N{NO-BREAK SPACE}", " ")
    if kind == "cif":
        return _cif_frames(text)
    if kind == "vasp":
        return [_poscar(text, elements)]
    if kind == "lammps-data":
        return [read_data_file(text)]
    # Some of ASE's readers ask for their file's name.
    with NamedTemporaryFile("w+", encoding="utf-8") as copy:
        copy.write(text)
        copy.seek(0)
        return list(ase.io.read(copy.file, ":", kind, **_ARGUMENTS.get(kind, {})))


def _poscar(text: str, elements: Sequence[str]) -> Atoms:
    """Read a POSCAR. VASP 4 has no symbols, which ASE would then guess from the words of the title."""
    lines = text.removesuffix("\n").split("\n")
    counts = re.match(r"(\s*\d+)*", lines[5])
    if counts and counts[0]:
        if len(counts[0].split()) != len(elements):
            raise InputError(
                "it counts its atoms without naming them; name each in order in the column `elements`"
            )
        lines.insert(5, " ".join(elements))
    return read_vasp(io.StringIO("\n".join(lines) + "\n"))


def _cif_frames(text: str) -> list[Atoms]:
    # Some programs leave out the line that opens a block, or write a title above it.
    opening = re.search(r"(?im)^[ \t]*data_", text)
    text = text[opening.start() :] if opening else f"data_\n{text}"
    blocks = [block for block in parse_cif(io.StringIO(text)) if block.has_structure()]
    if any(share not in (1, "?", ".") for block in blocks for share in block.get("_atom_site_occupancy", ())):
        raise InputError("some of its sites are partly occupied; give a cell of whole atoms")
    # Applying the one operation of P1 would take ASE a time that is quadratic in the atoms.
    frames = [
        block.get_unsymmetrized_structure() if block.get_spacegroup(True).nsymop == 1 else block.get_atoms()
        for block in blocks
    ]
    for atoms in frames:
        atoms.pbc = True
    return frames


def _chosen(frames: list[Atoms], frame: str) -> Atoms:
    if not frames:
        raise InputError("it holds no structure")
    if not frame and len(frames) > 1:
        raise InputError(
            f"it holds {len(frames):,} frames; "
            "say which in the column `frame`: last, a number from 1, or a job_name"
        )
    if frame.lower() in ("", "last", "-1"):
        return frames[-1]
    named = [atoms for atoms in frames if str(atoms.info.get("job_name")) == frame]
    if len(named) == 1:
        return named[0]
    if not named and frame.isdecimal() and 1 <= int(frame) <= len(frames):
        return frames[int(frame) - 1]
    raise InputError(
        f"frame is {frame!r:.40}, not last, a number from 1 to {len(frames)}, or one frame's job_name"
    )
