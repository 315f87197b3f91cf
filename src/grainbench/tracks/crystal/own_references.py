"""Read a user's table of references for the crystal track."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from grainbench.core.boundary import Parent
from grainbench.core.errors import InputError, unknown
from grainbench.core.text import plain
from grainbench.core.units import FACTORS
from grainbench.reference.structures.parents import element_symbol
from grainbench.reference.tables.notation import index_readings
from grainbench.reference.tables.sheet import read_sheet, split_header, squeezed, unit_key
from grainbench.tracks.crystal.quantities import SCORED_AS, SURFACE, measures_of, quantity_of, surface_measure

MAX_ROWS = 10_000
_LATTICES = ("fcc", "bcc", "hcp", "dhcp")
_NUMBERS = ("value", "reference")
_CRYSTAL_COLUMNS = ("family", "prototype", "lattice", "structure", "phase")
_HEADER_UNIT = re.compile(r"(?<=\w)(?:\s*[(\[].{1,40}[)\]]|\s+in\s.{1,40})?\s*$")
_POSITIVE = ("bulk_modulus", "c11", "c33", "vacancy", SURFACE)
_LIMITS = {"eV/atom": 3, "eV": 15, "GPa": 1500, "J/m²": 10}  # by unit, a size that no crystal reaches


def read_references(path: Path, parents: Sequence[Parent]) -> dict[str, dict[str, float]]:
    """References by crystal and measure. Rows for crystals outside the campaign are checked, then dropped."""
    any_unit = {key: factor for own in _LIMITS for key, factor in FACTORS[own].items()}
    optional = (*_NUMBERS, *_CRYSTAL_COLUMNS, "unit")
    sheet = read_sheet(
        path, ("element", "quantity"), optional, MAX_ROWS, _column_name, dict.fromkeys(_NUMBERS, any_unit)
    )
    given = [column for column in _NUMBERS if column in sheet.headers]
    if len(given) != 1:
        raise InputError(f"{sheet.name} needs one column of numbers, 'value' or 'reference', and not both")
    unit = sheet.unit(given[0], split_header(sheet.headers[given[0]], _HEADER_UNIT)[1], any_unit)
    found: dict[str, dict[str, float]] = {}
    for row, number in sheet.numbers(given)[given[0]].dropna().items():
        cells = sheet.cells.loc[row]
        try:
            parent = _parent(cells, parents)
            measure = _measure(cells["quantity"], parent)
            value = _converted(number, cells["unit"] or unit, measure)
            if not parent or (measure == f"e_{parent.prototype}" and value == 0):
                continue
            _check_applies(measure, parent)
            if found.setdefault(parent.item, {}).setdefault(measure, value) != value:
                raise InputError(f"an earlier row gives another {measure} of {parent.element}")
        except InputError as error:
            sheet.refuse(row, str(error))
    return found


def _column_name(header: str) -> str:
    name = split_header(header, _HEADER_UNIT)[0]
    return "unit" if re.fullmatch(r"(value|reference)?units?", name) else name


def _measure(text: str, parent: Parent | None) -> str:
    if surface := re.fullmatch(r"surface[\s_]*(\S.*)", plain(text).strip(), re.IGNORECASE):
        return _surface(f"({surface[1].strip('(){}').replace('.', ' ')})", parent) if parent else SURFACE
    known = {squeezed(measure): measure for measure in SCORED_AS}
    if squeezed(text) not in known:
        raise InputError(unknown("quantity", text, [*SCORED_AS, f"{SURFACE}111"]))
    return known[squeezed(text)]


def _surface(indices: str, parent: Parent) -> str:
    readings, _ = index_readings("the surface", indices, (3, 4) if parent.hexagonal else (3,))
    names = {surface_measure(plane, parent) for plane in readings if _is_plane(plane)}
    if not names:
        raise InputError(f"the surface {indices!r:.40} is no plane: in (h k i l), i is -(h + k)")
    if len(names) > 1:
        raise InputError(
            f"the surface {indices!r:.40} can be read in several ways; put spaces between its indices"
        )
    return names.pop()


def _is_plane(indices: Sequence[int]) -> bool:
    """Whether h + k + i = 0 for some choice of signs, since our names of surfaces carry no signs."""
    in_plane = [abs(index) for index in indices[:3]]
    return len(indices) == 3 or 2 * max(in_plane) == sum(in_plane)


def _converted(number: float, unit: str, measure: str) -> float:
    own = quantity_of(measure).unit
    factors, key = FACTORS[own], unit_key(unit) or unit_key(own)
    if key not in factors:
        raise InputError(f"{measure} cannot be read in the unit {unit!r:.40}; give it in {own}")
    if abs(value := number * factors[key]) > _LIMITS[own]:
        raise InputError(
            f"{measure} of {value:g} {own} is too large to be true; name its unit in a column 'unit'"
        )
    if value <= 0 and measure.startswith(_POSITIVE):
        raise InputError(f"{measure} must be above 0")
    return float(value)


def _parent(cells: pd.Series, parents: Sequence[Parent]) -> Parent | None:
    element = element_symbol(cells["element"])
    named = [cells[name] for name in _CRYSTAL_COLUMNS if cells[name]]
    if len(meant := {_crystal(element, family, parents) for family in named or [""]}) > 1:
        raise InputError(f"{' and '.join(named)} are different crystals of {element}")
    return meant.pop()


def _crystal(element: str, family: str, parents: Sequence[Parent]) -> Parent | None:
    lattice = family.strip().lower()
    if lattice and lattice not in _LATTICES:
        raise InputError(unknown("family", family, _LATTICES))
    own = [parent for parent in parents if parent.element == element]
    matches = [p for p in own if p.prototype == lattice] or [p for p in own if lattice in ("", p.family)]
    if len(matches) > 1:
        raise InputError(f"the campaign has several crystals of {element}; say which in a column 'family'")
    return matches[0] if matches else None


def _check_applies(measure: str, parent: Parent) -> None:
    if measure == f"e_{parent.prototype}":
        raise InputError(
            f"{measure} must be 0: a lattice's energy is per atom above {parent.prototype} {parent.element}"
        )
    if not measure.startswith(SURFACE) and measure not in measures_of(parent):
        raise InputError(f"{measure} is not measured in {parent.prototype} {parent.element}")
