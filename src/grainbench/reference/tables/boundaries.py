"""Read a user's table of boundaries."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import isnan
from pathlib import Path

import pandas as pd

from grainbench.core.boundary import Boundary, Parent, parents_of
from grainbench.core.errors import InputError
from grainbench.core.method import Method
from grainbench.core.units import FACTORS
from grainbench.core.values import ALL
from grainbench.reference.structures.parents import find_parent
from grainbench.reference.tables.identify import as_boundary, identify
from grainbench.reference.tables.sheet import Sheet, read_sheet, split_header, squeezed
from grainbench.reference.tables.structure_rows import COLUMNS as _STRUCTURE_COLUMNS
from grainbench.reference.tables.structure_rows import path_of, structure_row
from grainbench.reference.tables.twins import named_twin

MAX_ROWS = 10_000
MAX_ID_LENGTH = 200
REQUIRED = ("element", "family", "sigma", "rotation_axis", "gb_plane")
_OPTIONAL_TEXT = ("gb_id", "type", "join_plane", "prototype", "twin", *_STRUCTURE_COLUMNS)
# Each numeric column, and the factors that convert the units which a table may name into ours.
_UNITS = {
    "rotation_angle": FACTORS["degrees"],
    "dft_gb_energy": FACTORS["J/m²"],
    "dft_wsep_jm2": FACTORS["J/m²"],
    "dft_excess_volume": FACTORS["Å"],
}
_UNIT = re.compile(
    r"(?:[\s_,/]+in)?(?:\s*[(\[].*[)\]]"
    r"|[\s_,/]*(?:m?j|erg|m?ev)(?:[\W_]|per)*(?:c?m|nm|å|a|ang|angstrom)[\W_]*2"
    r"|[\s_,/]+(?:å|a|ang|angstrom|nm|pm|deg|degrees?|rad))$"
)
_SYNONYMS = {
    "σ": "sigma",
    "axis": "rotationaxis",
    "plane": "gbplane",
    "angle": "rotationangle",
    "dftwsepjm2": "dftwsep",
}
# No metal's γ or W_sep comes near this, and nearly every one in mJ/m² passes it.
_MAX_ENERGY = 20.0
_MAX_EXCESS_VOLUME = 5.0  # Å
# Headers that may mean one of our columns, or may be the user's own.
_LOOKALIKES = {
    "rotation_angle": r"(misorientation|(rotation|tilt|twist)?angle)",
    "dft_gb_energy": r"(dft|pbe)?(gbenergy|(grain)?boundaryenergy|gamma|γ)",
    "dft_wsep_jm2": r"(dft|pbe)?(wsep|workofsep)",
    "dft_excess_volume": r"(dft|pbe)?excessvol",
}


def read_boundaries(
    path: Path, reference: Iterable[Boundary], method: Method | None = None
) -> dict[Boundary, str]:
    """Each boundary, and the file and row that it came from."""
    optional, max_atoms = (*_OPTIONAL_TEXT, *_UNITS), (method or Method()).max_atoms
    sheet = read_sheet(path, REQUIRED, optional, MAX_ROWS, _column_name, _UNITS, ("structure", "twin"))
    _refuse_lookalikes(sheet)
    numbers = _numbers(sheet)
    parents = parents_of(reference)
    places: dict[Boundary, str] = {}
    rows_by_id: dict[str, int] = {}
    for row, cells in pd.concat([sheet.cells.drop(columns=list(_UNITS)), numbers], axis=1).iterrows():
        try:
            boundary = _with_values(_boundary(cells, path.parent, parents, max_atoms), cells)
        except InputError as error:
            sheet.refuse(row, str(error))
        if (first := rows_by_id.setdefault(boundary.gb_id, row)) != row:
            sheet.refuse(row, f"the id {boundary.gb_id!r} repeats row {first}; give each its own gb_id")
        places[boundary] = f"{sheet.name}, row {row}"
    return places


def _column_name(header: str) -> str:
    name = split_header(header, _UNIT)[0]
    return _SYNONYMS.get(name, name)


def _refuse_lookalikes(sheet: Sheet) -> None:
    for column, pattern in _LOOKALIKES.items():
        for header in sheet.ignored if column not in sheet.headers else ():
            if re.match(pattern, squeezed(header)):
                raise InputError(
                    f"{sheet.name}: unknown column {header!r}; did you mean {column!r}? "
                    f"If it is something else, add an empty column {column!r}"
                )


def _check_millijoules(sheet: Sheet, column: str, values: pd.Series) -> None:
    """Refuse a value such as 2.204 mJ/m², which is far more likely to be 2204, or to be in J/m²."""
    small = (values.abs() < _MAX_ENERGY) & (values != 0)
    suspect = sheet.cells[column].str.contains(r"[.,]\d{3}$") | (values.abs().max() < _MAX_ENERGY / 4)
    sheet.require(
        ~(small & suspect),
        lambda row: (
            f"{column} is {sheet.cells[column][row]!r} mJ/m², which may be in J/m² or hold a thousands "
            "separator; remove the separator, or give the column in J/m²"
        ),
    )


def _unit(sheet: Sheet, column: str) -> str:
    header, factors = sheet.headers[column], _UNITS[column]
    # The ending of `dft_wsep_jm2` is a part of its name, which a stated unit overrides.
    above = "" if header.strip().lower() == column else split_header(header, _UNIT)[1]
    if above and above not in factors:
        raise InputError(
            f"{sheet.name}: the unit in {header!r} is not understood; use J/m² or mJ/m², Å, and degrees"
        )
    return sheet.unit(column, above, factors)


def _numbers(sheet: Sheet) -> pd.DataFrame:
    sheet.cells["rotation_angle"] = sheet.cells["rotation_angle"].str.rstrip(" °º")
    numbers = sheet.numbers(list(_UNITS))
    for column in _UNITS.keys() & sheet.headers.keys():
        factor = _UNITS[column].get(_unit(sheet, column), 1.0)
        if _UNITS[column] is FACTORS["J/m²"] and factor == FACTORS["J/m²"]["mjm2"]:
            _check_millijoules(sheet, column, numbers[column])
        numbers[column] *= factor
    for column in ("dft_gb_energy", "dft_wsep_jm2"):
        sheet.require(
            ~(numbers[column].abs() > _MAX_ENERGY),
            lambda row, column=column: (  # type: ignore[misc]
                f"{column} is {numbers[column][row]:g} J/m², which no metal has; "
                f"if it is in mJ/m², head the column '{column.removesuffix('_jm2')} (mJ/m²)'"
            ),
        )
    volumes, works = numbers["dft_excess_volume"], numbers["dft_wsep_jm2"]
    sheet.require(
        ~(volumes.abs() > _MAX_EXCESS_VOLUME),
        lambda row: (
            f"dft_excess_volume is {volumes[row]:g} Å, which no metal has; it is Å³ per Å² of boundary"
        ),
    )
    sheet.require(
        ~(works < 0),
        lambda row: f"dft_wsep_jm2 is {works[row]:g}; it is positive when separating costs energy",
    )
    return numbers


def _boundary(cells: pd.Series, folder: Path, parents: Sequence[Parent], max_atoms: int) -> Boundary:
    """A row's boundary. If it gives Σ, axis and plane, `structure` and `twin` may be the user's remarks."""
    can_be_built, name = all(cells[column] for column in REQUIRED), cells["structure"]
    if name and (not can_be_built or (folder / path_of(name)).is_file()):
        return structure_row(cells, folder, parents, max_atoms)
    twin = cells["twin"] or (cells["type"].lower() == "twin" and cells["gb_plane"])
    if twin and not can_be_built:
        if cells["family"].lower() not in ("", "hcp"):
            raise InputError(f"only hcp twins are built by name; give a {cells['family']} twin by its Σ")
        return named_twin(cells["element"], twin, parents)
    built = _built(cells, parents)
    passed_over = name and f"{name} is no file, so the row is built from its Σ"
    return replace(built, note=". ".join(filter(None, (built.note, passed_over))) or None)


def _built(cells: pd.Series, parents: Sequence[Parent]) -> Boundary:
    for column in REQUIRED:
        if not cells[column]:
            raise InputError(f"{column} is empty")
    # Our own result tables say `hcp` for both stackings, and tell them apart by `prototype`.
    is_dhcp = (cells["family"].lower(), cells["prototype"].lower()) == ("hcp", "dhcp")
    parent = find_parent(cells["element"], "dhcp" if is_dhcp else cells["family"], parents)
    found = identify(
        parent.prototype,
        cells["sigma"],
        cells["rotation_axis"],
        cells["gb_plane"],
        _number(cells, "rotation_angle"),
        cells["type"],
        cells["join_plane"],
    )
    return as_boundary(parent, found)


def _with_values(boundary: Boundary, cells: pd.Series) -> Boundary:
    volume = _number(cells, "dft_excess_volume")
    return replace(
        boundary,
        gb_id=_checked_id(cells["gb_id"] or boundary.gb_id),
        dft_gb_energy=_number(cells, "dft_gb_energy"),
        dft_wsep_jm2=_number(cells, "dft_wsep_jm2"),
        dft_excess_volume=volume,
        ev_quality=None if volume is None else "reference",
    )


def _number(cells: pd.Series, column: str) -> float | None:
    return None if isnan(cells[column]) else float(cells[column])


def _checked_id(text: str) -> str:
    gb_id = " ".join(text.split())
    if len(gb_id) > MAX_ID_LENGTH or re.search(r"[\x00-\x1f\x7f-\x9f]", gb_id) or gb_id == ALL:
        raise InputError(
            f"gb_id {text!r:.40} must be printable, at most {MAX_ID_LENGTH} characters, and not {ALL}"
        )
    return gb_id
