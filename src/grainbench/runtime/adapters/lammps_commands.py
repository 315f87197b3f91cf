"""The LAMMPS commands that a potential's `kwargs` stand for. Planning reads them too, without LAMMPS."""

from collections.abc import Mapping
from typing import Any


def commands_of(kwargs: Mapping[str, Any]) -> list[str]:
    return [
        f"pair_style {kwargs['pair_style']}",
        *(f"pair_coeff {line}" for line in _lines(kwargs["pair_coeff"])),
        *_lines(kwargs.get("commands") or []),
    ]


def _lines(given: Any) -> list[str]:
    text = "\n".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    return [line.strip() for line in text.splitlines() if line.strip()]
