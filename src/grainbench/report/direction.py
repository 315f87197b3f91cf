"""The crystal direction along which a boundary's smallest cell is drawn: its shortest vector in the plane."""

from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from grainbench.core.boundary import Boundary, Indices
from grainbench.core.results import Json
from grainbench.core.text import spaced

_REACH = 12  # lattice constants
_PRIMITIVE = {"fcc": (1 - np.eye(3)) / 2, "bcc": 0.5 - np.eye(3)}


def direction_of_view(boundary: Boundary) -> Json | None:
    """The direction's family in each grain, and the cell's `period` across it in Å. None unless cubic."""
    if boundary.user_cell or boundary.rotation_angle is None or boundary.prototype not in _PRIMITIVE:
        return None
    a = boundary.elemental.a
    shape = boundary.prototype, boundary.rotation_axis, boundary.rotation_angle, boundary.gb_plane
    for sense in (1, -1):
        # The two senses of the rotation can give different boundaries, which their areas tell apart.
        if (found := _shortest(*shape, sense)) and np.isclose(found[2] * a**2, boundary.area, rtol=0.01):
            families, length, area = found
            return {"along": families, "period": float(area / length * a)} if families else None
    return None


@cache
def _shortest(
    prototype: str, axis: Indices, angle: float, plane: Indices, sense: int
) -> tuple[list[str], float, float] | None:
    """Find the shortest lattice vector in the boundary plane that both grains share.

    Returns its families, its length and the area of the shared cell, in units of the lattice constant.
    The list of families is empty if inequivalent vectors tie for the shortest.
    """
    steps = np.arange(-2 * _REACH, 2 * _REACH + 1) / 2
    vectors = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(-1, 3)
    vectors = vectors[(vectors @ plane == 0) & vectors.any(axis=1)]
    turned = Rotation.from_rotvec(sense * np.radians(angle) * np.array(axis) / np.linalg.norm(axis)).apply(
        vectors
    )
    both = np.stack([vectors, turned], axis=1)
    counts = both @ np.linalg.inv(_PRIMITIVE[prototype])
    shared = both[np.abs(counts - counts.round()).max(axis=(1, 2)) < 1e-4]
    if not len(shared):
        return None
    lengths = np.linalg.norm(shared[:, 0], axis=1)
    areas = np.linalg.norm(np.cross(shared[lengths.argmin(), 0], shared[:, 0]), axis=1)
    if not areas.any():
        return None
    named = {frozenset(map(_family, pair)) for pair in shared[np.isclose(lengths, lengths.min())]}
    return sorted(named.pop()) if len(named) == 1 else [], lengths.min(), areas[areas > 0].min()


def _family(vector: np.ndarray) -> str:
    indices = np.rint(2 * np.abs(vector)).astype(int)
    return f"⟨{spaced(sorted(indices // np.gcd.reduce(indices), reverse=True))}⟩"
