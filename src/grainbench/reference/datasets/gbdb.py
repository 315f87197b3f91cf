"""Read the reference set, as the importer wrote it."""

import csv
import gzip
import io
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grainbench.core.boundary import INDEX_COLUMNS, Boundary, Parent
from grainbench.core.errors import InputError
from grainbench.core.files import check_format
from grainbench.core.paths import ROOT

if TYPE_CHECKING:
    from ase import Atoms

SHIPPED = ROOT / "resources" / "gbdb"
TABLE = "boundaries.csv"
CELLS = "structures.extxyz.gz"
TILTS = "tilts"  # the folder, in the shipped set's, of the tilts that were added to it later


def open_reference(folder: Path | None) -> tuple[Boundary, ...]:
    """The reference set in a folder of the user's, or else the shipped set."""
    if folder is None:
        return reference_boundaries()
    advice = "`grainbench fetch-reference` writes such a folder"
    for name in (TABLE, CELLS):
        if not (folder / name).is_file():
            raise InputError(f"reference: {folder / name} does not exist; {advice}")
    try:
        return reference_boundaries(folder.resolve())
    except InputError:
        raise
    except (KeyError, ValueError, TypeError, AttributeError):
        raise InputError(f"reference: {folder / TABLE} is damaged or was edited; {advice}") from None


def stored_rows(folder: Path = SHIPPED) -> list[dict[str, Any]]:
    with (folder / TABLE).open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


@cache
def reference_boundaries(folder: Path = SHIPPED) -> tuple[Boundary, ...]:
    return tuple(_boundary(row, folder) for row in stored_rows(folder))


@cache
def further_tilts() -> tuple[Boundary, ...]:
    """They take the reference set's parents, which differ by under 0.5 %, so that a metal has one crystal."""
    parents = {boundary.element: boundary.parent for boundary in reference_boundaries()}
    return tuple(
        replace(one, parent=parents[one.element], scored_from_dft=True)
        for one in reference_boundaries(SHIPPED / TILTS)
    )


def _boundary(row: dict[str, Any], folder: Path) -> Boundary:
    check_format(int(row["format_version"]), folder / TABLE)

    def number(column: str) -> float | None:
        return float(row[column]) if row[column] else None

    axis, plane, join_plane = (tuple(map(int, row[column].split())) for column in INDEX_COLUMNS)
    return Boundary(
        gb_id=row["gb_id"],
        parent=Parent(row["element"], row["prototype"], float(row["dft_a0"]), number("dft_c0")),
        sigma=int(row["sigma"]),
        type=row["type"],
        rotation_axis=axis,
        rotation_angle=float(row["rotation_angle"]),
        gb_plane=plane,
        join_plane=join_plane,
        area=float(row["initial_area"]),
        material_id=row["material_id"],
        dft_gb_energy=number("dft_gb_energy"),
        dft_wsep_jm2=number("dft_wsep_jm2"),
        dft_excess_volume=number("dft_excess_volume"),
        ev_quality=row["ev_quality"],
        # Stored results outlive an installation, so they do not name its folder.
        cells_file=str((folder.relative_to(SHIPPED) if folder.is_relative_to(SHIPPED) else folder) / CELLS),
        cells_hash=row["cells_hash"],
        dft_n_atoms=int(row["n_atoms"]),
    )


@cache
def _frames(path: str) -> dict[tuple[str, str], str]:
    """Each frame as text. A job needs a few, and parsing them all would take longer than its work."""
    text = gzip.decompress((SHIPPED / path).read_bytes()).decode()
    frames = re.finditer(r"^\d+\n.*\bgb_id=(\S+) state=(\w+).*\n(?:[A-Z].*\n)+", text, re.M)
    return {(frame[1], frame[2]): frame[0] for frame in frames}


def dft_cell(boundary: Boundary, state: str) -> "Atoms":
    """DFT's `initial` or `relaxed` cell, in the frame in which it was published."""
    if boundary.cells_file is None:
        raise KeyError(f"{boundary.gb_id} has no DFT cells")
    from ase.io.extxyz import read_xyz

    atoms: Atoms = next(read_xyz(io.StringIO(_frames(boundary.cells_file)[boundary.gb_id, state]), 0))
    return atoms
