"""Check that `pair_coeff` gives each atom type its own element's parameters, without starting LAMMPS.

LAMMPS takes any mapping, and then answers for the wrong element.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ase.data import atomic_masses, chemical_symbols

from grainbench.core.errors import InputError
from grainbench.core.text import as_text
from grainbench.runtime.adapters.lammps_commands import commands_of

Header = tuple[float, float]  # the atomic number and mass that a file states
_SYMBOLS = chemical_symbols[1:104]
_MEAM = ("meam", "meam/c", "meam/ms")
_SETFL = ("eam/alloy", "eam/cd", "eam/cd/old", "adp")
_FINNIS_SINCLAIR = ("eam/fs", "eam/he")  # a density for each pair of elements
_BY_ATOMIC_NUMBER = ("quip", "metatomic")


def check_labels(kwargs: Mapping[str, Any], elements: Sequence[str], folder: Path) -> None:
    style = ""
    for command, *words in _statements(commands_of(kwargs), folder):
        if command == "pair_style" and words:
            style = words[0]
        elif command == "pair_coeff" and len(words) > 2:
            own_style, *arguments = words[2:] if style.startswith("hybrid") else [style, *words[2:]]
            own_style = re.sub(r"/(omp|opt|gpu|intel|kk)$", "", own_style)
            for own, label, meant in _mapping(own_style, words[:2], arguments, elements, folder):
                if meant and own not in meant:
                    raise InputError(
                        f"pair_coeff {' '.join(words)!r} gives {own} the parameters {label!r}, which are for "
                        f"{' or '.join(sorted(meant))}; atom types follow `elements`: {' '.join(elements)}"
                    )


def _statements(lines: Sequence[str], folder: Path, within: tuple[Path, ...] = ()) -> Iterator[list[str]]:
    for line in lines:
        found = re.findall(r"\"(.*?)\"|'(.*?)'|#.*|([^\s#]+)", line)
        words = [word for parts in found if (word := "".join(parts))]
        if len(words) == 2 and words[0] == "include" and (file := _file(folder, words[1])):
            if file not in within:
                text = re.sub(r"&[ \t]*\r?\n", " ", as_text(file.read_bytes()))
                yield from _statements(text.splitlines(), folder, (*within, file))
        elif words:
            yield words


def _file(folder: Path, word: str) -> Path | None:
    return folder / word if len(word) < 250 and (folder / word).is_file() else None


def _mapping(
    style: str, types: list[str], arguments: list[str], elements: Sequence[str], folder: Path
) -> Iterator[tuple[str, str, set[str]]]:
    """Each atom type's element, the label of its parameters, and the elements those may be for, if known."""
    file = next(filter(None, (_file(folder, word) for word in arguments)), None)
    if style == "eam":  # a funcfl file has no labels, and is for the types that both ranges cover
        for number, own in enumerate(elements, 1):
            if file and all(_covers(span, number) for span in types):
                yield own, file.name, _by_header(_headers(style, file).get(""))
    elif len(arguments) >= len(elements) and not style.startswith("table"):  # a table's keyword is no label
        labels = arguments[-len(elements) :]
        if list(elements) == labels or any(_file(folder, label) for label in labels):
            return
        headers = _headers(style, file) if file else {}
        for own, label in zip(elements, labels, strict=True):
            if style in _BY_ATOMIC_NUMBER and label.isdecimal():
                yield own, label, set(chemical_symbols[int(label) : int(label) + 1])
            elif label != "NULL":
                yield own, label, _possible_elements(label, headers.get(label), elements)


def _covers(span: str, number: int) -> bool:
    found = re.fullmatch(r"(\d*)(\*?)(\d*)", span)
    if not found:
        return False
    low, star, high = found.groups()
    return int(low or 1) <= number <= int((high if star else low) or number)


def _possible_elements(label: str, header: Header | None, elements: Sequence[str]) -> set[str]:
    """The elements that a label may mean. Published files have wrong numbers and masses, so either counts."""
    certain = _by_number(header) & _by_mass(header)
    if label in _SYMBOLS:
        return {label} | (certain if len(label) == 1 else set())  # as in "A B C"
    return certain or _by_header(header) | _by_spelling(label, elements)


def _by_header(header: Header | None) -> set[str]:
    return _by_number(header) | _by_mass(header)


def _by_number(header: Header | None) -> set[str]:
    # Many files say 1, whatever the element.
    return {symbol for number, symbol in enumerate(_SYMBOLS, 1) if header and header[0] == number > 1}


def _by_mass(header: Header | None) -> set[str]:
    if header is None or header[1] <= 1:
        return set()
    tolerance = 1.0 if header[1].is_integer() else 0.15  # old tables differ from today's by under 0.15
    masses = zip(_SYMBOLS, atomic_masses[1:], strict=False)
    return {symbol for symbol, mass in masses if abs(mass - header[1]) < tolerance}


def _by_spelling(label: str, elements: Sequence[str]) -> set[str]:
    """The elements in a label such as AlS, Ni4, Si(B) or CU. A word such as Copper names none."""
    if same := {symbol for symbol in elements if symbol.lower() == label.lower()}:
        return same
    return {
        part
        for part in re.findall(r"[A-Z][a-z]*", label)
        # A lone capital is too common to count in a word of capitals, or for an element that is absent.
        if (part in elements and not re.search("[A-Z]{3}", label)) or (len(part) == 2 and part in _SYMBOLS)
    }


def _headers(style: str, file: Path) -> dict[str, Header]:
    """The file's headers by label, or none if it cannot be parsed: LAMMPS will give the better message."""
    with suppress(ValueError, IndexError, StopIteration, OSError):
        if style in _MEAM:
            return _library_headers(file)
        if style == "eam":
            number, mass, *_ = next(_rows(file, skip=1))
            return {"": (float(number), float(mass))}
        if style in _SETFL + _FINNIS_SINCLAIR:
            return _setfl_headers(file, style in _FINNIS_SINCLAIR)
    return {}


def _rows(file: Path, skip: int = 0) -> Iterator[list[str]]:
    lines = as_text(file.read_bytes()).split("\n")[skip:]
    return filter(None, (line.split("#")[0].split() for line in lines))


def _library_headers(file: Path) -> dict[str, Header]:
    headers: dict[str, Header] = {}
    words = [word.strip("'\"") for row in _rows(file) for word in row]
    # An entry is its label, lattice, coordination, number and mass, then numbers. Only a lattice is
    # a word that a number follows. Of two entries with one label, LAMMPS takes the first.
    for at in range(len(words) - 4):
        if words[at + 1][:1].isalpha() and not words[at + 2][:1].isalpha():
            headers.setdefault(words[at], (float(words[at + 3]), float(words[at + 4])))
    return headers


def _setfl_headers(file: Path, density_per_pair: bool) -> dict[str, Header]:
    rows = _rows(file, skip=3)
    labels, sizes = next(rows)[1:], next(rows)
    headers: dict[str, Header] = {}
    for label in labels:
        number, mass, *_ = next(rows)
        headers.setdefault(label, (float(number), float(mass)))
        for left in [int(sizes[0]), *[int(sizes[2])] * (len(labels) if density_per_pair else 1)]:
            while left > 0:
                left -= len(next(rows))
    return headers
