"""Narrow a set of boundaries by the config's `select`."""

from collections.abc import Callable, Sequence

from grainbench.core.boundary import Boundary
from grainbench.core.config import Selection
from grainbench.core.errors import InputError, unknown

_VALUES: dict[str, Callable[[Boundary], set[object]]] = {
    "elements": lambda boundary: set(boundary.elements),
    "sigma": lambda boundary: {boundary.sigma},
    "type": lambda boundary: {boundary.type},
    "ids": lambda boundary: {boundary.gb_id},
    "family": lambda boundary: {
        "all",
        boundary.family,
        boundary.prototype,
        {"hcp": "hex", "other": "other"}.get(boundary.family, "cubic"),
    },
}


def select(boundaries: Sequence[Boundary], selection: Selection) -> tuple[Boundary, ...]:
    """A boundary must match every key, and any one of a key's values."""
    wanted = selection.model_dump(exclude_none=True)
    chosen = tuple(boundaries)
    for key, values in wanted.items():
        present = set().union(*map(_VALUES[key], boundaries))
        for value in values:
            if value not in present and key == "ids":
                raise InputError(f"in select: {unknown('id', value, present)}")
            if value not in present:
                there = ", ".join(sorted(map(str, present - {None})))
                raise InputError(f"in select {key}: no boundary matches {value!r}; there are {there}")
        chosen = tuple(boundary for boundary in chosen if not _VALUES[key](boundary).isdisjoint(values))
    if not chosen:
        together = "; ".join(f"{key}: [{', '.join(map(str, values))}]" for key, values in wanted.items())
        raise InputError(f"select matches no boundary: none has all of {together}")
    return chosen
