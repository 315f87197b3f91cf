"""The crystallography of a coincidence boundary, in integer arithmetic and without building a cell."""

import itertools
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from math import gcd, sqrt

import numpy as np
from pymatgen.core.interface import GrainBoundaryGenerator
from scipy.spatial.transform import Rotation

from grainbench.core.boundary import Indices
from grainbench.core.errors import InputError

MAX_SIGMA = 2500  # a cell holds 2Σ atoms or more
MAX_BASAL_SIGMA = 1000  # pymatgen builds none higher
BASAL = (0, 0, 0, 1)
# Rows are lattice vectors, in units of a.
PRIMITIVE = {
    "fcc": np.array([[0, 1, 1], [1, 0, 1], [1, 1, 0]]) / 2,
    "bcc": np.array([[-1, 1, 1], [1, -1, 1], [1, 1, -1]]) / 2,
}
_CUBIC_GROUP = np.array(
    [
        np.diag(signs)[list(order)]
        for order in itertools.permutations(range(3))
        for signs in itertools.product((1, -1), repeat=3)
    ]
)


def reduced(indices: Indices | np.ndarray) -> Indices:
    divisor = gcd(*map(int, indices))
    return tuple(int(index) // divisor for index in indices)


def plane_family(indices: Indices) -> Indices:
    return tuple(sorted(map(abs, indices)))


def family_members(indices: Indices) -> list[Indices]:
    """One of each opposite pair in a cubic family, those with the fewest minus signs first."""
    members = {max(reduced(member), reduced(-member)) for member in _CUBIC_GROUP @ indices}
    return sorted(sorted(members, reverse=True), key=lambda member: sum(index < 0 for index in member))


@lru_cache(maxsize=1024)
def rotation_angles(axis: Indices) -> dict[int, list[float]]:
    """For each Σ that this axis can give, its angles in degrees, above 0 and up to 180."""
    if axis == BASAL:
        found = GrainBoundaryGenerator.enum_sigma_hex(MAX_BASAL_SIGMA, (0, 0, 1), None)
    else:
        found = GrainBoundaryGenerator.enum_sigma_cubic(MAX_SIGMA, axis)
    return {int(sigma): sorted(map(float, found[sigma])) for sigma in sorted(found)}


def check_sigma(prototype: str, sigma: int) -> None:
    limit = MAX_SIGMA if prototype in PRIMITIVE else MAX_BASAL_SIGMA
    if sigma > limit:
        raise InputError(f"Σ{sigma} would hold too many atoms; the limit for {prototype} is Σ{limit}")


def sigma_of(axis: Indices, angle: float) -> int:
    found = rotation_angles(axis).items()
    return next(sigma for sigma, angles in found if min(abs(abs(angle) - exact) for exact in angles) < 1e-6)


def signed_angles(sigma: int, axis: Indices) -> list[float]:
    """Both senses of rotation, the positive one first."""
    angles = rotation_angles(axis).get(sigma, [])
    return angles + [-angle for angle in angles if angle < 180 - 1e-6]


def whole_rotation(sigma: int, axis: Indices, angle: float) -> np.ndarray:
    """Σ times a cubic coincidence rotation, which is an integer matrix."""
    turn = Rotation.from_rotvec(np.array(axis) / np.linalg.norm(axis) * angle, degrees=True)
    return np.rint(sigma * turn.as_matrix()).astype(int)


@dataclass(frozen=True)
class Coincidence:
    """A CSL boundary. `plane` is indexed in the upper grain, and the sense of `angle` is pymatgen's."""

    prototype: str
    sigma: int
    axis: Indices
    angle: float
    plane: Indices
    note: str | None = field(default=None, compare=False)  # which member of a family a user's text became

    @cached_property
    def rotation(self) -> np.ndarray:
        return whole_rotation(self.sigma, self.axis, self.angle)

    @cached_property
    def join_plane(self) -> Indices:
        """The same plane, indexed in the lower grain."""
        return BASAL if self.plane == BASAL else reduced(self.plane @ self.rotation)

    @property
    def symmetric(self) -> bool:
        return plane_family(self.plane) == plane_family(self.join_plane)

    @cached_property
    def area(self) -> float:
        """The area of the smallest cell that both grains share, in units of a²."""
        if self.plane == BASAL:
            return self.sigma * sqrt(3) / 2
        basis = PRIMITIVE[self.prototype]
        miller = reduced(2 * basis @ self.plane)
        in_plane = np.cross(miller, np.eye(3, dtype=int))
        turned = in_plane @ np.rint(basis @ self.rotation @ np.linalg.inv(basis)).astype(int)
        # A vector is shared if its image is a multiple of Σ. The Smith normal form of the images
        # says what share of the plane's lattice that is.
        first = gcd(*turned.ravel().tolist())
        second = gcd(*np.cross(turned, np.roll(turned, 1, axis=0)).ravel().tolist()) // first
        sites = (self.sigma // gcd(first, self.sigma)) * (self.sigma // gcd(second, self.sigma))
        return float(sites * abs(np.linalg.det(basis)) * np.linalg.norm(np.linalg.solve(basis, miller)))

    @cached_property
    def signature(self) -> object:
        """A key shared by all descriptions of one boundary, such as Σ5 twists of 36.87° and 53.13°."""
        if self.plane == BASAL:
            return self.sigma, round(abs((self.angle + 30) % 60 - 30), 6)
        views = ((self.plane, self.rotation), (self.join_plane, self.rotation.T))
        return min(
            # The columns are the other grain's cube axes, whose order and signs are arbitrary.
            (plane_family(plane), tuple(sorted(tuple(max(c.tolist(), (-c).tolist())) for c in turned.T)))
            for plane, rotation in views
            for turned in _CUBIC_GROUP[(_CUBIC_GROUP @ plane == plane_family(plane)).all(axis=1)] @ rotation
        )


@lru_cache(maxsize=4096)
def other_description(given: Coincidence) -> Coincidence | None:
    """The twist that makes the same bicrystal as this tilt, or the reverse, by the smallest angle.

    Every mirror tilt is a half turn about its normal. A twist on a plane such as (hk0) or (hhl) is a
    half turn about a line in that plane. An asymmetric tilt is never a twist.
    """
    plane = given.plane
    if plane == BASAL:  # no hexagonal tilt is built
        return None
    turns = _equivalent_descriptions(given)
    if np.dot(given.axis, plane):
        others = [turn for turn in turns if np.dot(turn.axis, plane) == 0]
    else:
        others = [
            turn if turn.axis == plane else replace(turn, axis=plane, angle=180 - (180 + turn.angle) % 360)
            for turn in turns
            if turn.axis in (plane, reduced(-np.array(plane)))
        ]
    return max(others, key=lambda turn: (-round(abs(turn.angle), 6), turn.angle > 0, turn.axis), default=None)


def _equivalent_descriptions(given: Coincidence) -> list[Coincidence]:
    """The 24 rotations that give this cubic bicrystal: one for each way to index its lower grain."""
    turns = Rotation.from_matrix(given.rotation @ _CUBIC_GROUP[np.linalg.det(_CUBIC_GROUP) > 0] / given.sigma)
    found = []
    for quaternion, angle in zip(turns.as_quat(canonical=True), np.degrees(turns.magnitude()), strict=True):
        # The quaternion is four integers over a common length, whose square divides 4Σ.
        vector = quaternion[:3]
        axis = reduced(np.rint(4 * given.sigma * vector * np.abs(vector).max()))
        if angle > 180 - 1e-6:
            axis, angle = max(axis, reduced(-np.array(axis))), 180.0
        found.append(Coincidence(given.prototype, given.sigma, axis, float(angle), given.plane))
    return found


def symmetric_tilt_planes(sigma: int, axis: Indices, angle: float) -> set[Indices]:
    """The planes that hold the axis, and that this rotation turns into planes of their own family."""
    mismatches = whole_rotation(sigma, axis, angle).T - sigma * _CUBIC_GROUP
    # Such a plane's normal is at right angles to the axis and to every row of one mismatch.
    normals = np.cross(axis, mismatches)
    fits = ~np.einsum("sij,skj->ski", mismatches, normals).any(axis=2) & normals.any(axis=2)
    return {max(reduced(normal), reduced(-normal)) for normal in normals[fits]}
