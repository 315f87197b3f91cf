"""Identify exactly one boundary from a user's Σ, axis, plane and perhaps angle, or say why not."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Literal, NamedTuple

import numpy as np

from grainbench.core.boundary import Boundary, Indices, Parent, standard_id
from grainbench.core.errors import InputError
from grainbench.core.text import spaced
from grainbench.geometry.coincidence import (
    BASAL,
    Coincidence,
    check_sigma,
    family_members,
    other_description,
    plane_family,
    reduced,
    rotation_angles,
    signed_angles,
)
from grainbench.geometry.crystals import BASAL_STACKING
from grainbench.reference.tables.notation import index_readings, names_family, read_sigma

ANGLE_TOLERANCE = 1.0  # degrees


class _Given(NamedTuple):
    """What the user gave besides the indices. An empty `kind` allows a tilt or a twist."""

    prototype: str
    sigma: int
    angle: float | None
    kind: str


def as_boundary(parent: Parent, found: Coincidence) -> Boundary:
    kind = _kind(found.axis, found.plane)
    other = other_description(found)
    return Boundary(
        gb_id=standard_id(parent, found.sigma, kind, found.axis, found.plane),
        parent=parent,
        sigma=found.sigma,
        type=kind,
        rotation_axis=found.axis,
        rotation_angle=found.angle,
        gb_plane=found.plane,
        join_plane=found.join_plane,
        area=round(found.area * parent.a**2, 6),
        also_described_as=_rotation_in_words(other) if other else None,
        note=found.note,
    )


def _rotation_in_words(turn: Coincidence) -> str:
    return f"Σ{turn.sigma} {turn.angle:.2f}° {_kind(turn.axis, turn.plane)} about [{spaced(turn.axis)}]"


@lru_cache(maxsize=4096)
def identify(
    prototype: str,
    sigma: str,
    axis: str,
    plane: str,
    angle: float | None = None,
    kind: str = "",
    join_plane: str = "",
) -> Coincidence:
    """Identify a boundary. Ambiguous text is accepted only if a single boundary fits it."""
    value = read_sigma(sigma)
    if value < 2:
        raise InputError(f"Σ{value} is no grain boundary")
    check_sigma(prototype, value)
    if kind.strip().lower() not in ("", "tilt", "twist"):
        raise InputError(f"the type {kind!r:.40} is not built; only tilt and twist are")
    lengths = (3, 4) if prototype in BASAL_STACKING else (3,)
    texts = {"rotation_axis": axis, "gb_plane": plane} | ({"join_plane": join_plane} if join_plane else {})
    readings = {column: index_readings(column, text, lengths) for column, text in texts.items()}

    given = _Given(prototype, value, angle, kind.strip().lower())
    candidates = list(itertools.product(*(found for found, _ in readings.values())))
    fits, refusals = _try_each(partial(_one_reading, given), candidates)
    # A family is searched only if its indices, as written, make no boundary.
    families = {name for name, text in (("axis", axis), ("plane", plane)) if names_family(text)}
    searched = not fits and bool(families) and prototype not in BASAL_STACKING
    if searched:
        fits, refusals = _try_each(partial(_one_member, "plane" in families, given), candidates)
    if len(fits) == 1 or len({fit.signature for fit in fits}) == 1:
        return _with_note(fits[0], f"{plane} about {axis}") if searched or "plane" in families else fits[0]
    for column, (found, run_together) in readings.items():
        if run_together or (fits and len(found) > 1):
            raise InputError(
                f"{column} {texts[column]!r} is ambiguous: it could be {spaced(found[0])} or "
                f"{spaced(found[1])}; put spaces between the indices"
            )
    raise refusals[0]


def _with_note(fit: Coincidence, written: str) -> Coincidence:
    kind = _kind(fit.axis, fit.plane) if fit.symmetric else "asymmetric tilt"
    member = f"the {kind} ({spaced(fit.plane)}) about [{spaced(fit.axis)}]"
    return replace(fit, note=f"Σ{fit.sigma} {' '.join(written.split())} is taken as {member}")


def _try_each(
    read: Callable[..., Coincidence], candidates: Iterable[tuple[Indices, ...]]
) -> tuple[list[Coincidence], list[InputError]]:
    fits, refusals = [], []
    for indices in candidates:
        try:
            fits.append(read(*indices))
        except InputError as refusal:
            refusals.append(refusal)
    return fits, refusals


def _one_member(
    vary_plane: bool, given: _Given, axis: Indices, plane: Indices, join_plane: Indices | None = None
) -> Coincidence:
    """The member of the plane's family, or else of the axis's, that is symmetric or meets `join_plane`."""
    prototype, sigma, angle, kind = given
    axis, plane = reduced(axis), reduced(plane)
    angles = _angles(sigma, axis, angle)
    if vary_plane:
        written = f"{{{spaced(plane)}}} about [{spaced(axis)}]"
        members = [(axis, member) for member in family_members(plane)]
    else:
        written = f"({spaced(plane)}) about <{spaced(axis)}>"
        members = [(member, plane) for member in family_members(axis)]
    members = [pair for pair in members if np.dot(*pair) == 0 or not np.cross(*pair).any()]
    members = [pair for pair in members if kind in ("", _kind(*pair))]
    if not members:
        raise InputError(f"no member of {written} is a {kind or 'tilt or a twist'}")
    turns = [Coincidence(prototype, sigma, a, exact, p) for a, p in members for exact in angles]
    joined = plane_family(reduced(join_plane) if join_plane else plane)
    fitting = dict.fromkeys(
        (turn.axis, turn.plane) for turn in turns if plane_family(turn.join_plane) == joined
    )
    if not fitting:
        wanted = f"joins ({spaced(join_plane)})" if join_plane else "is symmetric"
        raise InputError(
            f"no member of {written} {wanted} at Σ{sigma}. "
            f"For an asymmetric tilt, give one of these as join_plane: {_pairings(turns)}"
        )
    found = distinct([_one_reading(given, *pair, join_plane) for pair in fitting])
    if len(found) > 1:
        choices = (f"({spaced(fit.plane)}) about [{spaced(fit.axis)}] at {fit.angle:.2f}°" for fit in found)
        raise InputError(f"Σ{sigma} {written} stands for different boundaries; write {' or '.join(choices)}")
    return found[0]


def _one_reading(
    given: _Given, axis: Indices, plane: Indices, join_plane: Indices | None = None
) -> Coincidence:
    prototype, sigma, angle, kind = given
    axis, plane = reduced(axis), reduced(plane)
    if prototype in BASAL_STACKING:
        if any(axis[:-1] + plane[:-1] + (join_plane or ())[:-1]):
            raise InputError(
                f"of {prototype} boundaries only (0001) twists are built, "
                f"not ({spaced(plane)}) about [{spaced(axis)}]"
            )
        axis, plane, join_plane = BASAL, BASAL, None
    if kind not in ("", actual := _kind(axis, plane)):
        raise InputError(f"type is {kind}, but ({spaced(plane)}) about [{spaced(axis)}] is a {actual}")

    turns = [Coincidence(prototype, sigma, axis, exact, plane) for exact in _angles(sigma, axis, angle)]
    if join_plane:
        matching = [
            turn for turn in turns if plane_family(turn.join_plane) == plane_family(reduced(join_plane))
        ]
        if not matching:
            raise InputError(f"join_plane is ({spaced(join_plane)}), but {_pairings(turns)}")
    else:
        matching = [turn for turn in turns if turn.symmetric]
    if angle is not None:
        return (matching or turns)[0]
    if not matching:
        raise InputError(
            f"Σ{sigma} about [{spaced(axis)}] has no symmetric tilt on ({spaced(plane)}). "
            f"For an asymmetric one, give rotation_angle: {_pairings(turns)}"
        )
    least = min(turn.area for turn in matching)
    smallest = distinct([turn for turn in matching if turn.area < least * (1 + 1e-9)])
    if len(smallest) > 1:
        raise InputError(
            f"Σ{sigma} about [{spaced(axis)}] gives different boundaries on ({spaced(plane)}); "
            f"give rotation_angle: {' or '.join(f'{turn.angle:.2f}' for turn in smallest)}"
        )
    return smallest[0]


def distinct(descriptions: list[Coincidence]) -> list[Coincidence]:
    """The first description of each boundary."""
    first: dict[object, Coincidence] = {}
    for description in descriptions:
        first.setdefault(description.signature, description)
    return list(first.values())


def _kind(axis: Indices, plane: Indices) -> Literal["tilt", "twist"]:
    if axis == BASAL or not np.cross(axis, plane).any():
        return "twist"
    if np.dot(axis, plane) == 0:
        return "tilt"
    # Papers often mean the plane's family, as in Σ11 (113)[110]. As written, that is another boundary.
    tilt = next((member for member in family_members(plane) if np.dot(axis, member) == 0), None)
    hint = f"; did you mean the tilt ({spaced(tilt)}), or the family {{{spaced(plane)}}}?" if tilt else ""
    raise InputError(
        f"({spaced(plane)}) about [{spaced(axis)}] is neither tilt nor twist, and mixed boundaries are "
        f"not built{hint}"
    )


def _angles(sigma: int, axis: Indices, rounded: float | None) -> list[float]:
    """The exact angles to consider. Papers give no sense of rotation, so a stated angle has both."""
    angles = signed_angles(sigma, axis)
    if not angles:
        nearest = sorted(sorted(rotation_angles(axis), key=lambda other: abs(other - sigma))[:4])
        others = (
            f"the nearest are Σ{', Σ'.join(map(str, nearest))}" if nearest else "its indices are too high"
        )
        raise InputError(f"no rotation about [{spaced(axis)}] gives Σ{sigma}; {others}")
    if rounded is None:
        return angles
    stated = (rounded + 180) % 360 - 180
    size = min(map(abs, angles), key=lambda exact: abs(exact - abs(stated)))
    if abs(size - abs(stated)) > ANGLE_TOLERANCE:
        raise InputError(
            f"rotation_angle is {rounded:g}°, but Σ{sigma} about [{spaced(axis)}] has "
            + ", ".join(f"{exact:.2f}°" for exact in angles if exact > 0)
        )
    return sorted((exact for exact in angles if abs(exact) == size), reverse=stated > 0)


def _pairings(turns: list[Coincidence]) -> str:
    first: dict[Indices, Coincidence] = {}
    for turn in turns:
        first.setdefault(plane_family(turn.join_plane), turn)
    return ", ".join(f"{turn.angle:.2f}° joins it to ({spaced(turn.join_plane)})" for turn in first.values())
