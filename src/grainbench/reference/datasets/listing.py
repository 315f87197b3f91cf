"""Sets of boundaries, as a table that `boundaries:` reads."""

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.csv
from pydantic import ValidationError

from grainbench.core.boundary import Boundary, Indices, Parent, in_id, parents_of
from grainbench.core.config import Selection, explain
from grainbench.core.errors import InputError
from grainbench.core.tables import escape_formulas
from grainbench.core.text import spaced
from grainbench.geometry.coincidence import (
    BASAL,
    Coincidence,
    check_sigma,
    reduced,
    rotation_angles,
    signed_angles,
    symmetric_tilt_planes,
)
from grainbench.reference.datasets.selection import select
from grainbench.reference.structures.parents import element_symbol, find_parent
from grainbench.reference.tables.identify import as_boundary, distinct
from grainbench.reference.tables.notation import index_readings

_COLUMNS = [
    *("gb_id", "element", "family", "sigma", "type", "rotation_axis", "rotation_angle", "gb_plane"),
    *("dft_gb_energy", "dft_wsep_jm2", "dft_excess_volume", "misorientation_deg"),
]
USUAL_MAX_SIGMA = 25


def matching(
    known: Sequence[Boundary], element: str | None, family: str | None, max_sigma: int | None
) -> list[Boundary]:
    try:
        selection = Selection.model_validate({"elements": element, "family": family})
    except ValidationError as error:
        raise InputError(explain(error, Selection)) from None
    found = [b for b in select(known, selection) if max_sigma is None or (b.sigma or 0) <= max_sigma]
    if not found:
        raise InputError(f"no boundary has a Σ up to {max_sigma}")
    return found


def parent_to_enumerate(known: Sequence[Boundary], element: str | None, family: str | None) -> Parent:
    if element is None:
        raise InputError("--axis needs --element")
    symbol = element_symbol(element)
    parents = parents_of(boundary for boundary in known if boundary.element == symbol)
    if family is None and len(parents) != 1:
        raise InputError(f"the reference set does not settle {symbol}'s crystal; give its family (--family)")
    return parents[0] if family is None else find_parent(symbol, family, parents)


def symmetric_boundaries(parent: Parent, axis_text: str, max_sigma: int) -> list[Boundary]:
    """Every distinct twist and symmetric tilt about an axis."""
    check_sigma(parent.prototype, max_sigma)
    axis = _axis(parent, axis_text)
    boundaries = [
        as_boundary(parent, found)
        for sigma in rotation_angles(axis)
        if sigma <= max_sigma
        for found in distinct(_descriptions(parent.prototype, sigma, axis))
    ]
    if not boundaries:
        raise InputError(f"no rotation about [{spaced(axis)}] gives a Σ up to {max_sigma}")
    uses = Counter(boundary.gb_id for boundary in boundaries)
    return [
        replace(b, gb_id=f"{b.gb_id}_{b.rotation_angle:.2f}".replace("-", "m")) if uses[b.gb_id] > 1 else b
        for b in boundaries
    ]


def sweep(parent: Parent, axis_text: str, max_sigma: int) -> list[Boundary]:
    """The symmetric tilts about an axis, by rising misorientation, which their ids end in."""
    tilts = {
        b.misorientation: b for b in symmetric_boundaries(parent, axis_text, max_sigma) if b.misorientation
    }
    if not tilts:
        raise InputError(
            f"there is no symmetric tilt about {axis_text!r} up to Σ{max_sigma}; sweep a cubic metal about "
            "an axis that lies in a mirror plane, such as 100, 110 or 111"
        )
    return [
        replace(one, gb_id=f"{parent.item}_S{one.sigma}_tilt_{in_id(one.rotation_axis)}_{angle:.2f}deg")
        for angle, one in sorted(tilts.items())
    ]


def _axis(parent: Parent, text: str) -> Indices:
    readings, run_together = index_readings("the axis", text, (3, 4) if parent.hexagonal else (3,))
    if parent.hexagonal and any(readings[0][:-1]):
        raise InputError(f"of {parent.prototype} boundaries only (0001) twists are built; use the axis 0001")
    if run_together:
        raise InputError(f"the axis {text!r} is ambiguous; put spaces between the indices")
    return BASAL if parent.hexagonal else reduced(readings[0])


def _descriptions(prototype: str, sigma: int, axis: Indices) -> list[Coincidence]:
    angles = signed_angles(sigma, axis)
    tilts = [
        Coincidence(prototype, sigma, axis, angle, plane)
        for angle in (angles if axis != BASAL else ())
        for plane in sorted(symmetric_tilt_planes(sigma, axis, angle), key=lambda p: (min(p) < 0, p))
    ]
    return tilts + [Coincidence(prototype, sigma, axis, angle, axis) for angle in angles]


def as_csv(boundaries: Iterable[Boundary]) -> bytes:
    rows = [
        boundary.row()
        | {"family": boundary.prototype, "rotation_angle": round(boundary.rotation_angle or 0, 4)}
        | {"misorientation_deg": boundary.misorientation}
        # Read back, any excess volume counts as `reference`, so the unreliable ones are left out.
        | ({} if boundary.ev_quality == "reference" else {"dft_excess_volume": None})
        for boundary in boundaries
    ]
    stream = io.BytesIO()
    pyarrow.csv.write_csv(escape_formulas(pa.Table.from_pylist(rows).select(_COLUMNS)), stream)
    return stream.getvalue()
