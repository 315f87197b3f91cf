"""Compare a boundary's run with a bulk run: their cells, k-points and magnetic moments."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np
from ase import Atoms

from grainbench.dft.run import Run

_SAME_PLANE = 0.01  # relative difference of each length, and difference in the cosine of their angle
_SAME_HEIGHT = 0.1  # relative; a boundary's cell is taller by its excess volume
# A boundary moves the mean moment of iron or nickel by under a tenth, and that of chromium by more.
_MOMENT_SHARE, _MOMENT_FLOOR = 0.25, 0.1  # of the larger moment; μB per atom


class _Face(NamedTuple):
    """Two of a cell's vectors, with the k-points along them and along the third."""

    lengths: np.ndarray
    cosine: float
    area: float
    height: float
    mesh: list[int] | None


def cell_likeness(run: Run, area: float, bulk: Run) -> int:
    """2 if the bulk run has the boundary's cell and k-points, 1 if only in its plane of `area`, or else 0.

    The error from the k-points then cancels in γ.
    """
    likeness = 0
    for own in (face for face in _faces(run) if np.isclose(face.area, area, rtol=1e-3)):
        for other in _faces(bulk):
            meshes = np.equal(own.mesh, other.mesh) if own.mesh and other.mesh else np.ones(3, bool)
            is_like = np.allclose(own.lengths, other.lengths, rtol=_SAME_PLANE)
            if is_like and abs(own.cosine - other.cosine) < _SAME_PLANE and meshes[:2].all():
                is_whole = meshes[2] and abs(own.height / other.height - 1) < _SAME_HEIGHT
                likeness = max(likeness, 2 if is_whole else 1)
    return likeness


def _faces(run: Run) -> Iterator[_Face]:
    cell = run.final.cell
    for order in permutations(range(3)) if cell.rank == 3 else ():
        first, second = cell[order[0]], cell[order[1]]
        lengths, area = cell.lengths()[list(order[:2])], float(np.linalg.norm(np.cross(first, second)))
        mesh = [run.mesh[axis] for axis in order] if run.mesh else None
        yield _Face(lengths, abs(first @ second) / lengths.prod(), area, cell.volume / area, mesh)


def k_spacings(run: Run, bulk: Run) -> tuple[float, float] | None:
    """The k-point spacings of the boundary's run and the bulk's, in Å⁻¹, if both state a mesh."""
    if not (run.mesh and bulk.mesh):
        return None
    return _k_spacing(run.final, run.mesh, 2), _k_spacing(bulk.final, bulk.mesh, 3)


def _k_spacing(atoms: Atoms, mesh: Sequence[int], axes: int) -> float:
    """The widest spacing along the cell's shortest vectors. Along a long vector, one point is enough."""
    spacings = 2 * np.pi * atoms.cell.reciprocal().lengths() / mesh
    return float(spacings[atoms.cell.lengths().argsort()[:axes]].max())


def moment_difference(run: Run, bulk: Run) -> str:
    """A message if the mean moments differ by more than a boundary explains, or else ""."""
    pairs = {
        kind: (own / len(run.final), other / len(bulk.final))
        for kind, own, other in zip(run.moment._fields, run.moment, bulk.moment, strict=True)
        if own is not None and other is not None
    }
    allowed = _MOMENT_FLOOR + _MOMENT_SHARE * max(map(max, pairs.values()), default=0)
    for kind, (own, other) in pairs.items():
        if abs(own - other) > allowed:
            return f"the {kind} moment is {own:.2f} μB per atom, and the bulk's {other:.2f}"
    return ""


def unchecked_note(run: Run, partner: Run, is_bulk: bool) -> str:
    """A message listing what `run` does not state, and so could not be compared with `partner`."""
    settings = {name.lower(): value for name, value in run.settings.items()}
    has_spin = (
        settings.get("ispin", settings.get("nspin", "1")) != "1" or settings.get("lnoncollinear") == "T"
    )
    net, absolute = run.moment
    lacking = {
        "stress": is_bulk and run.result("stress") is None,
        "k-point mesh": not run.mesh and (is_bulk or bool(partner.mesh)),
        "settings": is_bulk and len(run.settings) == 1,
        "magnetic moment": net is None and (has_spin or partner.moment.net is not None),
        # An antiferromagnet has no net moment either.
        "moments of its atoms": net is not None and absolute is None and net / len(run.final) < _MOMENT_FLOOR,
    }
    unknown = " or ".join(name for name, lacks in lacking.items() if lacks)
    return unknown and f"it states no {unknown}, so that was not checked"
