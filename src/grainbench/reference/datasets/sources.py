"""The entries of a config's `boundaries:`: sets that ship, by name; a user's tables; and sweeps."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from grainbench.core.boundary import Boundary
from grainbench.core.config import SourceEntry
from grainbench.core.errors import InputError, errors_prefixed
from grainbench.core.files import existing_file
from grainbench.core.method import Method
from grainbench.core.paths import ROOT
from grainbench.reference.datasets.gbdb import further_tilts

REFERENCE, TILTS, SWEEP = "gbdb", "gbdb-tilts", "sweep"
ZR, FE = ROOT / "resources" / "zr", ROOT / "resources" / "fe"
_TABLES = {"zr": ZR / "boundaries.csv", "fe": FE / "boundaries.csv"}
SHIPPED_SOURCES = (REFERENCE, TILTS, *_TABLES)

Places = dict[Boundary, str]  # the file and row where the user gave each boundary


def read_sources(
    entries: Sequence[SourceEntry], directory: Path, reference: Sequence[Boundary], method: Method
) -> Places:
    places: Places = {}
    by_id: dict[str, str] = {}
    for source, found in _sources(entries, directory, reference, method):
        for boundary, place in found.items():
            if (first := by_id.setdefault(boundary.gb_id, source)) != source:
                raise InputError(
                    f"boundaries: the id {boundary.gb_id!r} is in both {first} and {source}; "
                    "give your row its own gb_id"
                )
            places[replace(boundary, source=source)] = place
    return places


def _sources(
    entries: Sequence[SourceEntry], directory: Path, reference: Sequence[Boundary], method: Method
) -> Iterator[tuple[str, Places]]:
    """Each entry's source and boundaries. A table goes by its stem, or by its path if two share a stem."""
    tables = {entry.table for entry in entries if entry.table}
    stems = Counter([*SHIPPED_SOURCES, *(table.stem for table in tables)])
    stems.update({SWEEP for entry in entries if entry.axis})
    for entry in dict.fromkeys(entries):
        if entry.table is None:
            yield SWEEP if entry.axis else REFERENCE, dict.fromkeys(_of_element(entry, reference), "")
        elif (name := str(entry.table).strip().lower()) not in SHIPPED_SOURCES or (
            directory / entry.table
        ).is_file():
            name = entry.table.stem if stems[entry.table.stem] == 1 else str(entry.table)
            yield name, _read(existing_file(directory, entry.table, "boundaries"), reference, method)
        elif name in _TABLES:
            yield name, _read(_TABLES[name], reference, method)
        else:
            yield name, dict.fromkeys(further_tilts() if name == TILTS else reference, "")


def _read(table: Path, reference: Sequence[Boundary], method: Method) -> Places:
    from grainbench.reference.tables.boundaries import read_boundaries  # loads pymatgen

    return read_boundaries(table, reference, method)


def _of_element(entry: SourceEntry, reference: Sequence[Boundary]) -> list[Boundary]:
    from grainbench.reference.datasets import listing  # loads pymatgen

    with errors_prefixed(f"boundaries: {entry.element}"):
        if entry.axis is None:
            return listing.matching(reference, entry.element, entry.family, entry.max_sigma)
        parent = listing.parent_to_enumerate(reference, entry.element, entry.family)
        return listing.sweep(parent, entry.axis, entry.max_sigma or listing.USUAL_MAX_SIGMA)
