"""Read setfl (eam/alloy, eam/fs) and funcfl files exactly as LAMMPS does."""

import re
from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from ase.data import chemical_symbols

_HARTREE_BOHR = 27.2 * 0.529  # eV·Å, rounded as the funcfl format has it
_KCAL_PER_MOL = 1 / 23.060549  # eV, as in LAMMPS
_FOREIGN_UNITS = ("lj", "si", "cgs", "electron", "micro", "nano")
# Pasted text may hold these. LAMMPS reads a typographic minus as "-", and invisible characters as spaces.
_PLAIN = str.maketrans("−\u200b\u2060\ufeff", "-   ")
_USE_LAMMPS = "which the lammps adapter reads"


@dataclass(frozen=True)
class Tables:
    """In eV and Å. Each table starts at zero, and its first indices follow `symbols`."""

    symbols: list[str]
    density_step: float
    distance_step: float
    cutoff: float
    highest_density: float  # of the file's embedding table
    embedding: np.ndarray
    density: np.ndarray  # for eam/fs, by the atom that gives the density and then the one that feels it
    pair: np.ndarray  # r·φ(r)


class _OtherStyleError(ValueError):
    """The file parses as plain EAM, but is in another style, so the potential would be wrong."""


def read_tables(path: Path) -> Tables:
    text = path.read_text(encoding="utf-8", errors="replace").translate(_PLAIN)
    # A file does not state its kind. The suffix says which kind to try first, and whose error to show.
    named = {".eam": "eam", ".fs": "eam/fs"}.get(path.suffix.lower(), "eam/alloy")
    errors = []
    for layout in (_Lines, _Stream):
        for kind in dict.fromkeys([named, "eam/alloy", "eam/fs", "eam"]):
            try:
                tables = _funcfl(layout(text, 1)) if kind == "eam" else _setfl(layout(text, 3), kind)
            except ValueError as error:
                errors.append(error)
            else:
                return _in_ev(tables, text)
    raise next((error for error in errors if isinstance(error, _OtherStyleError)), errors[0])


class _Lines:
    """LAMMPS's layout: each record starts a line, and the rest of its last line is not read."""

    def __init__(self, text: str, comment_lines: int) -> None:
        lines = text.split("\n")[comment_lines:]
        self.lines = deque(filter(None, (line.partition("#")[0].split() for line in lines)))

    def words(self, count: int, what: str) -> list[str]:
        """The words of whole lines, until there are at least `count`."""
        words: list[str] = []
        while self.lines:
            words += self.lines.popleft()
            if len(words) >= count:
                return words
        raise ValueError(f"it ends early, in {what}, with {len(words)} of {count} values")

    def record(self, count: int, what: str) -> list[str]:
        return self.words(count, what)[:count]

    def table(self, count: int, what: str) -> np.ndarray:
        return np.array([_number(word) for word in self.record(count, what)])

    def atomic_number(self) -> int:
        number, mass = self.record(2, "an element's line")
        # This distinguishes an element's line from a table's zeros, when the wrong kind is being tried.
        if not (re.fullmatch(r"[-+]?\d+", number) and max(_number(mass), int(number)) > 0):
            raise ValueError(f"'{number} {mass}' stands where an atomic number and a mass should")
        return int(number)

    def finish(self, table_length: int) -> None:
        """Refuse data after the last table. LAMMPS ignores them, even if they belong to the potential."""
        rest = [line for line in self.lines if all(map(_is_number, line))]
        values = [_number(word) for line in rest for word in line]
        if len(values) >= table_length and any(values):
            raise ValueError(f"it has more tables than its header says, as does an ADP file, {_USE_LAMMPS}")
        if rest and len(rest[-1]) > 2 and rest[-1][0] == str(len(rest[-1]) - 2):
            raise _OtherStyleError(f"it ends in a polynomial of the eam/cd form, {_USE_LAMMPS}")


class _Stream(_Lines):
    """Other codes' layout: a table may start within a line. The count of values must then be exact."""

    def record(self, count: int, what: str) -> list[str]:
        words = self.words(count, what)
        if words[count:]:
            self.lines.appendleft(words[count:])
        return words[:count]

    def atomic_number(self) -> int:
        return int(self.record(4, "an element's line")[0])

    def finish(self, table_length: int) -> None:
        if self.lines:
            raise ValueError("it has more values than its header says")


@dataclass(frozen=True)
class _Grids:
    n_densities: int
    density_step: float
    n_distances: int
    distance_step: float
    cutoff: float

    @property
    def highest_density(self) -> float:
        return (self.n_densities - 1) * self.density_step


def _grids(source: _Lines) -> tuple[_Grids, list[str]]:
    """The grids, and any further words on their line."""
    words = source.words(5, "the line of grids")
    grids = _Grids(int(words[0]), _number(words[1]), int(words[2]), *map(_number, words[3:5]))
    lengths = (grids.density_step, grids.distance_step, grids.cutoff)
    if min(grids.n_densities, grids.n_distances) < 3 or not all(0 < length < np.inf for length in lengths):
        raise ValueError(f"its line of grids, {' '.join(words[:5])!r}, describes no table")
    return grids, words[5:]


def _funcfl(source: _Lines) -> Tables:
    number = source.atomic_number()
    grids, _ = _grids(source)
    embedding = source.table(grids.n_densities, "the embedding energy")
    charge = source.table(grids.n_distances, "the effective charge")
    density = source.table(grids.n_distances, "the density")
    source.finish(grids.n_distances)
    if not 0 < number < len(chemical_symbols):
        raise ValueError(f"its atomic number, {number}, names no element")
    pair = charge**2 * _HARTREE_BOHR
    steps = (grids.density_step, grids.distance_step, grids.cutoff, grids.highest_density)
    # LAMMPS moves a funcfl file's tables to a grid of its own, with the same step and one point fewer.
    tables = (embedding[None, :-1], density[None, :-1], pair[None, None, :-1])
    return Tables([chemical_symbols[number]], *steps, *tables)


def _setfl(source: _Lines, kind: str) -> Tables:
    # Real files give wrong atomic numbers. Their line of symbols is right.
    count, *labels = source.words(1, "the line of symbols")
    if not count.lstrip("+").isdecimal() or not 0 < int(count) == len(labels):
        line = " ".join([count, *labels])
        raise ValueError(f"its line of symbols, {line!r:.60}, is not a count and as many symbols")
    grids, further = _grids(source)
    # eam/he adds the table's highest density, which moves its lowest below zero.
    span = grids.highest_density
    if further and _is_number(further[0]) and 0 < _number(further[0]) < span - grids.density_step / 2:
        raise _OtherStyleError(f"it is in the eam/he form, {_USE_LAMMPS}")

    embedding, density = [], []
    for label in labels:
        source.atomic_number()
        embedding.append(source.table(grids.n_densities, f"{label}'s embedding energy"))
        partners = labels if kind == "eam/fs" else [label]
        tables = [source.table(grids.n_distances, f"{label}'s density") for _ in partners]
        density.append(tables if kind == "eam/fs" else tables[0])
    pairs = {
        (i, j): source.table(grids.n_distances, f"the pair {labels[i]}-{labels[j]}")
        for i in range(len(labels))
        for j in range(i + 1)
    }
    source.finish(grids.n_distances)
    pair = [[pairs[max(i, j), min(i, j)] for j in range(len(labels))] for i in range(len(labels))]
    steps = (grids.density_step, grids.distance_step, grids.cutoff, grids.highest_density)
    symbols = [label.capitalize() for label in labels]
    return Tables(symbols, *steps, np.array(embedding), np.array(density), np.array(pair))


def _in_ev(tables: Tables, text: str) -> Tables:
    """Convert the tables to eV. The first line that has any words may name LAMMPS's `UNITS:`."""
    tag = re.search(r"(?<!\S)UNITS:\s+(\S+)", text.lstrip().partition("\n")[0])
    units = tag[1] if tag else "metal"
    if units in _FOREIGN_UNITS:
        raise ValueError(f"it is in LAMMPS's {units} units; only metal and real are read")
    if units == "real":
        embedding, pair = tables.embedding * _KCAL_PER_MOL, tables.pair * _KCAL_PER_MOL
        return replace(tables, embedding=embedding, pair=pair)
    return tables


def _number(word: str) -> float:
    """Parse a number as C does, including `nan(ind)` and hexadecimals."""
    plain = re.sub(r"(?<=nan)\(\w*\)$", "", word.lower()) if word.endswith(")") else word.lower()
    try:
        return float.fromhex(plain) if "0x" in plain else float(plain)
    except ValueError:
        raise ValueError(f"{word!r:.40} stands where a number should") from None


def _is_number(word: str) -> bool:
    try:
        _number(word)
    except ValueError:
        return False
    return True
