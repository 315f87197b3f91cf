"""The order of a fit's checkpoints, from the numbers in their names."""

import re
from collections.abc import Iterable
from decimal import Decimal

_SCALES = {"": 1, "k": 10**3, "m": 10**6}
# 9k and 1.5M; 2.5e5, though not s2e5, which is a seed and an epoch; 0.25; 12.
_SCALED = r"\d+(?:\.\d+)?[km](?![a-z])"
_SCIENTIFIC = r"(?<!^[a-z])(?<![^a-z][a-z])\d(?:\.\d+)?e[-+]?\d\d?(?![a-z\d])"
_FRACTION = r"(?<![.v])\d+\.\d+(?!\.?\d)"
_PLACES = {"best": -1, "init": -1, "initial": -1, "final": 1, "last": 1, "latest": 1}


def in_order(names: Iterable[str]) -> list[str]:
    """Epoch 2 comes before epoch 10, step 9k before step 1M, and all of them before `final`."""
    names = list(names)
    together = "\n".join(names)
    # Only the whole series can tell 12_500 from two numbers, and 1.10 from a fraction that is below 1.9.
    groups = re.findall(r"(?<=\d)[_,](\d+)", together)
    has_thousands = "000" in groups and all(len(group) == 3 for group in groups)
    has_fractions = not re.search(r"\d\.\d+0(?!\d)", together)
    number = "|".join([_SCALED, _SCIENTIFIC, *[_FRACTION] * has_fractions, r"\d+"])

    def key(name: str) -> tuple[int, list[str | Decimal], str]:
        plain = re.sub(r"(?<=\d)[_,](?=\d)", "", name.lower()) if has_thousands else name.lower()
        pieces = re.split(f"({number})", plain)
        place = sum(_PLACES.get(word, 0) for word in re.findall("[a-z]+", plain))
        return place, [_value(piece) if odd % 2 else piece for odd, piece in enumerate(pieces)], name

    return sorted(names, key=key)


def _value(number: str) -> Decimal:
    digits = number.rstrip("km")
    return Decimal(digits) * _SCALES[number[len(digits) :]]
