"""The entries of a config's `boundaries:`: sets that ship, by name, and a user's tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from grainbench.core.boundary import Boundary
from grainbench.core.errors import InputError
from grainbench.core.files import existing_file
from grainbench.core.method import Method
from grainbench.core.paths import ROOT

REFERENCE = "gbdb"
ZR = ROOT / "resources" / "zr"
_TABLES = {"zr": ZR / "boundaries.csv"}
SHIPPED_SOURCES = (REFERENCE, *_TABLES)


def read_sources(
    entries: Sequence[Path], directory: Path, reference: Sequence[Boundary], method: Method
) -> dict[Boundary, str]:
    """Each boundary, and the file and row where the user gave it."""
    places: dict[Boundary, str] = {}
    by_id: dict[str, str] = {}
    for source, table in _named(entries, directory).items():
        if table is None:
            found = dict.fromkeys(reference, "")
        else:
            # Only a table pays for importing pymatgen.
            from grainbench.reference.tables.boundaries import read_boundaries

            found = read_boundaries(table, reference, method)
        for boundary, place in found.items():
            if (first := by_id.setdefault(boundary.gb_id, source)) != source:
                raise InputError(
                    f"boundaries: the id {boundary.gb_id!r} is in both {first} and {source}; "
                    "give your row its own gb_id"
                )
            places[replace(boundary, source=source)] = place
    return places


def _named(entries: Sequence[Path], directory: Path) -> dict[str, Path | None]:
    """Each source by name: its file's stem, or the path as typed where two stems are the same."""
    stems = Counter([*SHIPPED_SOURCES, *(entry.stem for entry in set(entries))])
    named: dict[str, Path | None] = {}
    for entry in entries:
        if (name := str(entry).strip().lower()) in SHIPPED_SOURCES and not (directory / entry).is_file():
            named[name] = _TABLES.get(name)
        else:
            named[entry.stem if stems[entry.stem] == 1 else str(entry)] = existing_file(
                directory, entry, "boundaries"
            )
    return named
