"""Turn records of the Materials Project grain-boundary database into the reference set."""

import gzip
import hashlib
import io
import itertools
import json
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import ase.io
import numpy as np
import pandas as pd
from ase import Atoms
from ase.geometry import get_distances
from scipy.spatial import ConvexHull, Voronoi

from grainbench.core.boundary import Boundary, Indices, Parent, standard_id
from grainbench.core.errors import InputError
from grainbench.core.files import FORMAT_VERSION
from grainbench.core.hashing import digest
from grainbench.geometry.cells import plane_area, upright
from grainbench.geometry.space_groups import ideal_crystal
from grainbench.reference.datasets.gbdb import CELLS, TABLE, TILTS

SOURCE_MEMBER = "maml/apps/gbe/data/gb_data.json"
SOURCE_SHA256 = "6d5c90b3dc230bca8e66c21382639767ca221a23195fdf7a9e256ffd7e002015"
MAX_INTERIOR_STRAIN = 0.01

Record = dict[str, Any]
Imported = tuple[dict[str, object], list[Atoms]]


def import_reference(source: Path, folder: Path) -> int:
    """Import the maml 2023.9.9 wheel, or the JSON file inside it. Returns the number of boundaries."""
    if not source.is_file():
        raise InputError(f"{source} does not exist")
    packed = zipfile.Path(source, SOURCE_MEMBER) if zipfile.is_zipfile(source) else source
    content = packed.read_bytes() if packed.exists() else b""
    if hashlib.sha256(content).hexdigest() != SOURCE_SHA256:
        raise InputError(f"{source} does not hold gb_data.json of maml 2023.9.9 (SHA-256 {SOURCE_SHA256})")
    # The records without a work of separation were added to the file later, and are not the database's.
    records = json.loads(content)
    write_reference((import_record(_as_tilt(r)) for r in records if "w_sep" not in r), folder / TILTS)
    return write_reference((import_record(r) for r in records if "w_sep" in r), folder)


def _as_tilt(record: Record) -> Record:
    """Some added records have no relaxed cell, and the (1 -1 8) ones say Σ66, where a cubic Σ is odd."""
    sigma = record["sigma"] if record["sigma"] % 2 else record["sigma"] // 2
    fixed = {"sigma": sigma, "type": "tilt", "w_sep": None}
    return {"final_structure": record["initial_structure"]} | record | fixed


def write_reference(imported: Iterable[Imported], folder: Path) -> int:
    ordered = sorted(imported, key=lambda entry: (entry[0]["family"], entry[0]["gb_id"]))
    folder.mkdir(parents=True, exist_ok=True)
    text = io.StringIO()
    ase.io.write(text, [frame for _, frames in ordered for frame in frames], format="extxyz")
    (folder / CELLS).write_bytes(gzip.compress(text.getvalue().encode(), mtime=0))
    pd.DataFrame([row for row, _ in ordered]).to_csv(folder / TABLE, index=False)
    return len(ordered)


def import_record(record: Record) -> Imported:
    """A record's table row, and its initial and relaxed cells."""
    stored = record["initial_structure"]
    initial, final, crystal = map(_atoms, (stored, record["final_structure"], stored["init_cell"]))
    parent = _parent(crystal)
    omega0 = crystal.get_volume() / len(crystal)
    axis, plane = (_indices(record[key], parent) for key in ("rotation_axis", "gb_plane"))
    frames = {"initial": initial}
    excess_volume = strain = None
    quality = "no_relaxed_structure"
    if not _same_structure(initial, final):
        frames["relaxed"] = final
        excess_volume = round((final.get_volume() - len(final) * omega0) / (2 * plane_area(final)), 6)
        strain = round(_interior_volume(final) / omega0 - 1, 6)
        quality = "reference" if abs(strain) <= MAX_INTERIOR_STRAIN else "unreliable_residual_strain"
    boundary = Boundary(
        gb_id=standard_id(parent, record["sigma"], record["type"], axis, plane),
        parent=parent,
        sigma=record["sigma"],
        type=record["type"],
        rotation_axis=axis,
        rotation_angle=record["rotation_angle"],
        gb_plane=plane,
        join_plane=tuple(stored["join_plane"]),
        area=round(plane_area(initial), 6),
        material_id=record["material_id"],
        dft_gb_energy=record["gb_energy"],
        dft_wsep_jm2=record["w_sep"],
        dft_excess_volume=excess_volume,
        ev_quality=quality,
    )
    for state, frame in frames.items():
        frame.info = {"gb_id": boundary.gb_id, "state": state}
    row = boundary.row() | {
        "n_atoms": len(initial),
        "initial_area": boundary.area,
        "dft_a0": parent.a,
        "dft_c0": parent.c,
        "omega0": round(omega0, 6),
        "interior_strain": strain,
        "cells_hash": digest(*(np.vstack([f.cell, f.positions]).round(5).tolist() for f in frames.values())),
        "format_version": FORMAT_VERSION,
    }
    return row, list(frames.values())


def _atoms(structure: Record) -> Atoms:
    sites = structure["sites"]
    return Atoms(
        [site["species"][0]["element"] for site in sites],
        scaled_positions=[site["abc"] for site in sites],
        cell=structure["lattice"]["matrix"],
        pbc=True,
    )


def _parent(crystal: Atoms) -> Parent:
    ideal, element = ideal_crystal(crystal, 1e-2), crystal.get_chemical_symbols()[0]
    if ideal.prototype is None:
        raise InputError(f"the parent of {element} is not fcc, bcc, hcp or dhcp")
    a, _, c = (round(float(length), 6) for length in ideal.atoms.cell.lengths())
    return Parent(element, ideal.prototype, a, c if ideal.space_group == 194 else None)


def _indices(values: list[int], parent: Parent) -> Indices:
    """Hexagonal indices come with three or four numbers; all of these are basal."""
    if parent.hexagonal and len(values) == 3:
        return (values[0], values[1], -values[0] - values[1], values[2])
    return tuple(values)


def _same_structure(first: Atoms, second: Atoms) -> bool:
    """True if `second` is `first` with its atoms reordered, in whatever Cartesian frame."""
    if len(first) != len(second) or not np.allclose(first.cell.cellpar(), second.cell.cellpar(), atol=1e-3):
        return False
    moved = second.get_scaled_positions() @ first.cell.array
    return bool(get_distances(first.positions, moved, first.cell, pbc=True)[1].min(axis=1).max() < 1e-3)


def _interior_volume(atoms: Atoms) -> float:
    """The mean Voronoi volume of the fifth of the atoms that lie nearest to the grains' middles."""
    cell = upright(atoms)
    cell.wrap()
    from_middle = np.abs(cell.get_scaled_positions()[:, 2] % 0.5 - 0.25)
    interior = np.argsort(from_middle, kind="stable")[: len(cell) // 5]
    # The interior is far from the cell's top and bottom, so in-plane images are enough. (0, 0) is first.
    steps = np.array(list(itertools.product((0, -1, 1, -2, 2), repeat=2)))
    voronoi = Voronoi(np.concatenate([cell.positions + step for step in steps @ cell.cell.array[:2]]))
    corners = (voronoi.vertices[voronoi.regions[voronoi.point_region[atom]]] for atom in interior)
    return float(np.mean([ConvexHull(points).volume for points in corners]))
