"""Read a table's row that names a structure file."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from ase import Atoms

from grainbench.core.boundary import Boundary, Parent
from grainbench.core.errors import InputError, errors_prefixed
from grainbench.core.files import existing_file
from grainbench.reference.structures.parents import element_symbols
from grainbench.reference.structures.structure_file import MAY_BE_OPEN, format_by_name, read_structure
from grainbench.reference.structures.user_cell import Hints, boundary_of
from grainbench.reference.tables.notation import read_sigma

COLUMNS = ("structure", "format", "frame", "elements", "normal", "bulk", "bulk_frame", "rich", "pure", "slab")
_TYPES: dict[str, Literal["tilt", "twist", "twin"] | None] = {
    "": None,
    "tilt": "tilt",
    "twist": "twist",
    "twin": "twin",
    "mixed": None,
}
_ANSWERS = dict.fromkeys(("", "no", "false", "0"), False) | dict.fromkeys(("yes", "true", "1"), True)
_TAKEN_AS_PERIODIC = (
    "A data file does not say whether its box is periodic. If it is not, put yes in the column `slab`"
)


def path_of(cell: str) -> Path:
    """The path in a table's cell, which may have Windows' backslashes."""
    return Path(os.path.expanduser(cell.strip().replace("\\", "/")))  # noqa: PTH111


def stated_type(text: str) -> Literal["tilt", "twist", "twin"] | None:
    if text.lower() not in _TYPES:
        raise InputError(f"type is {text!r:.40}; give tilt, twist or twin, or leave it empty")
    return _TYPES[text.lower()]


def structure_row(
    cells: Mapping[str, str], folder: Path, known: Sequence[Parent], max_atoms: int
) -> Boundary:
    kind = stated_type(cells["type"])
    elements = element_symbols(cells["elements"])
    if (slab := cells["slab"].lower()) not in _ANSWERS:
        raise InputError(f"slab is {cells['slab']!r:.40}, not yes or no")

    def read(column: str, name: str, frame: str = "") -> Atoms:
        path = existing_file(folder, path_of(name), column)
        # `format` is for the structure, and for any other file whose name does not tell.
        told = format_by_name(path) if column != "structure" else ""
        with errors_prefixed(name):
            return read_structure(path, told or cells["format"], frame, elements if column != "pure" else ())

    name, atoms = cells["structure"], read("structure", cells["structure"], cells["frame"])
    hints = Hints(
        normal=cells["normal"],
        bulk=read("bulk", cells["bulk"], cells["bulk_frame"]) if cells["bulk"] else None,
        rich=cells["rich"],
        pure=[read("pure", one) for one in re.split(r"[;+|]", cells["pure"]) if one.strip()],
        slab=_ANSWERS[slab],
    )
    with errors_prefixed(name):
        boundary = boundary_of(atoms, ":".join(filter(None, (name, cells["frame"]))), hints, known, max_atoms)
    _check_labels(cells, boundary)
    return replace(
        boundary,
        type=kind,
        sigma=read_sigma(cells["sigma"]) if cells["sigma"] else None,
        note=_TAKEN_AS_PERIODIC if atoms.info[MAY_BE_OPEN] and not (slab or boundary.is_slab) else None,
    )


def _check_labels(cells: Mapping[str, str], boundary: Boundary) -> None:
    """Refuse a row that describes another crystal than its file holds: the file is most likely wrong."""
    element, family = cells["element"].capitalize(), cells["family"].lower()
    if not isinstance(boundary.parent, Parent):
        return
    if (element and element_symbols(element) != boundary.parent.elements) or (
        family not in ("", boundary.family, boundary.prototype)
    ):
        raise InputError(
            f"{cells['structure']} holds {boundary.prototype} {boundary.element}, "
            f"and the row says {f'{family} {element}'.strip()}"
        )
