"""Σ and Miller indices, as people type them and as spreadsheets alter them."""

import re
from collections.abc import Iterator

from grainbench.core.boundary import Indices
from grainbench.core.errors import InputError
from grainbench.core.text import plain

_BRACKETED = re.compile(r"\[(.*)\]|\((.*)\)|\{(.*)\}|[<⟨〈](.*)[>⟩〉]")
_OVERBAR = re.compile(r"(\d)[\u0304\u0305]")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d/\d|\d\.\d+\.|\d[-. ]+[^\W\d]{3}|[^\W\d]{3}[-. ]\d")
_INDEX = r"-?(?:0|[1-9]\d{0,2})"
_MAX_PACKED_LENGTH = 12


def read_sigma(text: str) -> int:
    # Excel writes Σ as ? in a Western code page. A letter, as in Σ13a, says no more than the axis does.
    found = re.fullmatch(r"(?:[σ∑s?]|sigma)?[\s=]*(\d{1,30})(?:[.,]0+|[a-h])?", plain(text).strip().lower())
    if not found:
        raise InputError(f"sigma is {text!r:.40}, not a whole number such as 5 or Σ5")
    return int(found[1])


def names_family(text: str) -> bool:
    """Whether the text names a family: {310} and <001> stand for any order and signs of their indices."""
    bracketed = _BRACKETED.fullmatch(plain(text).strip().lstrip("'"))
    return bracketed is not None and bracketed[0][0] not in "[("


def index_readings(column: str, text: str, lengths: tuple[int, ...]) -> tuple[list[Indices], bool]:
    """Every set of indices that `text` can stand for, and whether it runs indices of two digits together."""
    bare = re.sub(r"^(-?\d+)[.,]0$", r"\1", plain(text).strip().lstrip("'"))
    bracketed = _BRACKETED.fullmatch(bare)
    inner = _OVERBAR.sub(r"-\1", "".join(bracketed.groups("")) if bracketed else bare).strip()
    parts = [part for word in re.split(r"[\s,;]+", inner) for part in re.split(r"(?<=\d)(?=-)", word)]
    readings: list[Indices] = []
    if re.search(r"[\s,;]", inner):
        if len(parts) in lengths and all(re.fullmatch(_INDEX, part) for part in parts):
            readings = [tuple(map(int, parts))]
    elif re.fullmatch(r"(-?\d)+", inner) and len(inner) <= _MAX_PACKED_LENGTH:
        spellings = [inner] if bracketed else _before_spreadsheet(inner, min(lengths))
        readings = [found for typed in spellings for length in lengths for found in _splits(typed, length)]
    readings = [found for found in dict.fromkeys(readings) if any(found)]
    if not readings:
        if _DATE.search(text) or re.fullmatch(r"-\d\d?", bare):
            cause = "which a spreadsheet seems to have taken for a date or a sum; write it as [1 -1 0]"
        else:
            cause = f"not {' or '.join(map(str, lengths))} indices from -999 to 999, such as 1 -1 0"
        raise InputError(f"{column} is {text!r:.40}, {cause}")
    single_digits = [found for found in readings if max(map(abs, found)) < 10]
    return single_digits or readings, not single_digits and len(readings) > 1


def _before_spreadsheet(packed: str, length: int) -> list[str]:
    """What may have been typed: a spreadsheet drops leading zeros, and turns (110) into -110."""
    if re.fullmatch(r"[1-9]\d*", packed):
        return [packed.zfill(length), *(["0" + packed] if len(packed) > length else [])]
    # A shorter negative number is not restored: -13 may have been (013), or the sum -1-12.
    return [packed, packed[1:]] if re.fullmatch(r"-[1-9]\d*", packed) else [packed]


def _splits(packed: str, count: int) -> Iterator[Indices]:
    if count == 0 and not packed:
        yield ()
    for end in range(1, len(packed) + 1) if count else ():
        if re.fullmatch(_INDEX, packed[:end]):
            yield from ((int(packed[:end]), *rest) for rest in _splits(packed[end:], count - 1))
