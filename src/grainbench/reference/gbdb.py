"""Read the reference set, as the importer wrote it."""

import csv
import gzip
import io
import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grainbench.paths import ROOT
from grainbench.reference.boundary import INDEX_COLUMNS, Boundary, Parent

if TYPE_CHECKING:
    from ase import Atoms

SHIPPED = ROOT / "resources" / "gbdb"
TABLE = "boundaries.csv"
CELLS = "structures.extxyz.gz"


@cache
def reference_boundaries(folder: Path = SHIPPED) -> tuple[Boundary, ...]:
    with (folder / TABLE).open(encoding="utf-8", newline="") as stream:
        return tuple(_boundary(row, folder) for row in csv.DictReader(stream))


def _boundary(row: dict[str, Any], folder: Path) -> Boundary:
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
        cells_file=str(folder / CELLS),
        cells_hash=row["cells_hash"],
        dft_n_atoms=int(row["n_atoms"]),
    )


@cache
def _frames(path: str) -> dict[tuple[str, str], str]:
    """Each frame as text. A job needs a few, and parsing them all would take longer than its work."""
    text = gzip.decompress(Path(path).read_bytes()).decode()
    frames = re.finditer(r"^\d+\n.*\bgb_id=(\S+) state=(\w+).*\n(?:[A-Z].*\n)+", text, re.M)
    return {(frame[1], frame[2]): frame[0] for frame in frames}


def dft_cell(boundary: Boundary, state: str) -> "Atoms":
    """DFT's `initial` or `relaxed` cell, in the frame in which it was published."""
    if boundary.cells_file is None:
        raise KeyError(f"{boundary.gb_id} has no DFT cells")
    from ase.io.extxyz import read_xyz

    atoms: Atoms = next(read_xyz(io.StringIO(_frames(boundary.cells_file)[boundary.gb_id, state]), 0))
    return atoms
