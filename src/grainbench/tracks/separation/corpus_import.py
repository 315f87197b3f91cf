"""Check a user's table against their structures, and store the corpus."""

import json
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from ase.data import chemical_symbols

from grainbench.core.files import FORMAT_VERSION, replacing
from grainbench.core.hashing import digest
from grainbench.geometry.cells import upright
from grainbench.reference.structures.frames import Frame, atoms_hashes, read_frames
from grainbench.reference.tables.sheet import Sheet
from grainbench.tracks.separation.corpus import PAIR_TYPES, PAIRS, STRUCTURES, SUMMARY, Part, Structure
from grainbench.tracks.separation.pairing import pair_rows, read_corpus_table

_VACUUM = 6.0  # Å; no crystal's layers are this far apart
STRUCTURE_SCHEMA = pa.schema(
    [
        ("atoms_hash", pa.string()),
        ("relax_normal", pa.bool_()),
        ("planes", pa.list_(pa.float64())),
        ("numbers", pa.list_(pa.int16())),
        ("cell", pa.list_(pa.float64())),
        ("positions", pa.list_(pa.float64())),
    ]
)


def import_corpus(table: Path, structures: Path, relax_normal: bool, max_atoms: int, folder: Path) -> None:
    """Check and store a corpus. Nothing is written unless all of it is valid."""
    sheet = read_corpus_table(table)
    frames = _frames_by_row(sheet, read_frames(structures, max_atoms), structures.name)
    described = pd.DataFrame(map(_describe, frames), index=sheet.cells.index)
    described["atoms_hash"] = atoms_hashes(frames)
    pairs = pair_rows(sheet, described)
    pairs, needed = with_items(pairs, described["atoms_hash"], relax_normal)
    first_frames = dict(zip(described["atoms_hash"][::-1], frames[::-1], strict=True))

    by_prefix = defaultdict(list)
    for structure in sorted(needed, key=lambda structure: structure.item):
        by_prefix[structure.part].append((structure, first_frames[structure.atoms_hash]))
    stamp = {"format_version": str(FORMAT_VERSION)}
    with (
        replacing(folder / STRUCTURES) as scratch,
        pq.ParquetWriter(scratch, STRUCTURE_SCHEMA.with_metadata(stamp)) as writer,
    ):
        for members in by_prefix.values():  # one row group each
            writer.write_table(
                pa.Table.from_pylist([_stored(*member) for member in members], STRUCTURE_SCHEMA)
            )
    with replacing(folder / PAIRS) as scratch:
        pq.write_table(
            pa.Table.from_pandas(pairs, preserve_index=False).replace_schema_metadata(stamp), scratch
        )
    summary = {
        "format_version": FORMAT_VERSION,
        "parts": {prefix: asdict(_part(members)) for prefix, members in by_prefix.items()},
        "hosts": sorted(set(pairs["main_element"])),
    }
    with replacing(folder / SUMMARY) as scratch:
        scratch.write_text(json.dumps(summary))


def with_items(
    pairs: pd.DataFrame, hashes: pd.Series, relax_normal: bool
) -> tuple[pd.DataFrame, set[Structure]]:
    """Name the results that each pair needs, and collect the structures that give them."""
    needed: set[Structure] = set()
    items = []
    hash_of = hashes.to_dict()
    paired = pairs[pairs["exclusion"] == ""]
    for row, precursor, first, count in paired[["precursor", "cleave_z_frac", "n_planes"]].itertuples():
        # Relaxing the cell along the normal would close the cleaved cell's gap again.
        sides = [Structure(hash_of[row], False), Structure(hash_of[precursor], relax_normal)]
        if not np.isnan(first):
            planes = tuple(sorted(round((first + index / count) % 1, 8) for index in range(int(count))))
            sides.append(Structure(hash_of[precursor], relax_normal, planes))
        needed.update(sides)
        items.append([*(side.item for side in sides), ""][:3])
    named = pd.DataFrame(items, index=paired.index, columns=["cleaved", "uncleaved", "rigid"])
    return pairs.join(named.reindex(pairs.index, fill_value=""))[list(PAIR_TYPES)], needed


def _frames_by_row(sheet: Sheet, frames: list[Frame], source: str) -> list[Frame]:
    by_name, by_id = defaultdict(list), defaultdict(list)
    for frame in frames:
        by_name[frame.job_name].append(frame)
        by_id[frame.job_name, frame.structure_id].append(frame)
    rows_named = Counter(sheet.cells["job_name"])
    seen: Counter[str] = Counter()
    matched = []
    for row, name, structure_id in sheet.cells[["job_name", "structure_id"]].itertuples():
        found = by_name.get(name, [])
        if found and structure_id and (len(found) > 1 or rows_named[name] > 1):
            found = by_id.get((name, structure_id), [])
        elif len(found) == rows_named[name] > 1 and all((f.structure_id or "").isdigit() for f in found):
            # The table has no ids, so its rows are in the order of the frames' ids.
            found = [sorted(found, key=lambda frame: int(frame.structure_id or 0))[seen[name]]]
        elif found and rows_named[name] > 1:
            sheet.refuse(row, f"{name!r} repeats; give its rows and frames a structure_id")
        if len(found) != 1:
            wanted = f"job_name={name}" + (f" and structure_id={structure_id}" if structure_id else "")
            sheet.refuse(row, f"{source} has {len(found) or 'no'} frame{'s' * bool(found)} with {wanted}")
        seen[name] += 1
        matched.append(found[0])
    return matched


def _describe(frame: Frame) -> dict[str, object]:
    counts = {chemical_symbols[z]: count for z, count in sorted(Counter(frame.numbers.tolist()).items())}
    area = float(np.linalg.norm(np.cross(frame.cell[0], frame.cell[1])))
    heights = np.sort(np.linalg.solve(frame.cell.T, frame.positions.T)[2] % 1)
    spacings = np.diff(heights, append=heights[0] + 1) * abs(np.linalg.det(frame.cell)) / area
    return {
        "formula": "".join(f"{symbol}{count}" for symbol, count in counts.items()),
        "elements": " ".join(counts),
        "main_element": max(counts, key=counts.__getitem__),
        "n_atoms": len(frame.numbers),
        "area": area,
        "gaps": int((spacings > _VACUUM).sum()),
    }


def _stored(structure: Structure, frame: Frame) -> dict[str, object]:
    atoms = upright(frame.atoms())
    return {
        "atoms_hash": structure.atoms_hash,
        "relax_normal": structure.relax_normal,
        "planes": structure.planes,
        "numbers": atoms.numbers.tolist(),
        "cell": atoms.cell.array.ravel(),
        "positions": atoms.positions.ravel(),
    }


def _part(members: list[tuple[Structure, Frame]]) -> Part:
    tasks: Counter[str] = Counter()
    atoms: Counter[str] = Counter()
    for structure, frame in members:
        elements = " ".join(chemical_symbols[z] for z in np.unique(frame.numbers))
        tasks[elements] += 1
        atoms[elements] += 0 if structure.planes else len(frame.numbers)
    largest = max(len(frame.numbers) for _, frame in members)
    return Part(digest([structure.item for structure, _ in members]), dict(tasks), dict(atoms), largest)
