"""Identify the crystal of a user's two grains, and the orientation of each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from ase import Atoms

from grainbench.core.boundary import AnyCrystal, Indices, Parent
from grainbench.core.errors import InputError
from grainbench.geometry.crystals import starting_cell
from grainbench.geometry.grains import Grain, TwoGrains
from grainbench.geometry.space_groups import IdealCrystal, formula_of, ideal_crystal
from grainbench.reference.structures.parents import find_parent, other_crystal

# In bond lengths. DFT cells of soft metals are often strained by 5 %, and a few by twice that.
_TOLERANCES = (0.08, 0.12, 0.16, 0.2)
_EXACT = 0.005  # bonds


@dataclass(frozen=True)
class GrainCrystal:
    parent: AnyCrystal
    name: str
    planes: np.ndarray  # 2 × 2 × 3, in terms of the parent's `starting_cell`
    ideals: Sequence[IdealCrystal]  # of each grain's own unit cell
    millers: Sequence[Indices]
    distortion: float  # of the grains' shape from the ideal crystal's, at equal volume


def crystal_of_grains(found: TwoGrains, known: Sequence[Parent]) -> GrainCrystal:
    ideals = _ideal_crystals(found, [], _TOLERANCES[:2])
    parent, axes = _as_parent(ideals[0], known)
    planes = [
        ideal.conventional(grain.plane) @ axes for ideal, grain in zip(ideals, found.grains, strict=True)
    ]
    return _grain_crystal(parent, ideals[0].name, planes, ideals, found)


def crystal_of_bulk(found: TwoGrains, bulk: Atoms, is_ordered: bool, known: Sequence[Parent]) -> GrainCrystal:
    """Take the crystal from the user's bulk cell, and only its orientations from the grains."""
    if absent := set(bulk.symbols) - set(found.atoms.symbols):
        raise InputError(f"the bulk file holds {' '.join(sorted(absent))}, and the structure does not")
    sites = bulk if is_ordered else unlabelled(bulk)
    *ideals, own = _ideal_crystals(found, [sites], _TOLERANCES)
    planes = [ideal.conventional(grain.plane) for ideal, grain in zip(ideals, found.grains, strict=True)]
    exact = ideal_crystal(bulk, _EXACT * found.bond)
    if exact.kind == own.kind:
        parent, axes = _as_parent(own, known)
        return _grain_crystal(
            parent, f"{own.name}, as in the bulk file", [p @ axes for p in planes], ideals, found
        )
    planes = [
        _least_strained(grain, ideal, own.axes, bulk)
        for grain, ideal in zip(found.grains, ideals, strict=True)
    ]
    name = f"the bulk file's {formula_of(bulk)}"
    return _grain_crystal(other_crystal(bulk, exact.space_group), name, planes, ideals, found)


def unlabelled(atoms: Atoms) -> Atoms:
    """The cell's sites, as if all held one element."""
    return Atoms(np.ones(len(atoms)), atoms.positions, cell=atoms.cell, pbc=True)


def _ideal_crystals(found: TwoGrains, others: list[Atoms], tolerances: Sequence[float]) -> list[IdealCrystal]:
    """The ideal crystals of the grains and then of `others`, at the first tolerance where all agree."""
    cells, tried = [*(grain.unit for grain in found.grains), *others], []
    for tolerance in tolerances:
        tried.append([ideal_crystal(cell, tolerance * found.bond) for cell in cells])
        if all(tried[-1][0].is_like(ideal) for ideal in tried[-1]):
            return tried[-1]
    lower, upper, *bulk = tried[0]
    if bulk and lower.is_like(upper):
        raise InputError(f"its grains are {lower.name}, and the bulk file is another crystal, {bulk[0].name}")
    raise InputError(
        f"its grains are unlike crystals, {lower.name} and {upper.name}; an interface between two phases "
        "is not scored"
    )


def _as_parent(ideal: IdealCrystal, known: Sequence[Parent]) -> tuple[AnyCrystal, np.ndarray]:
    """The parent crystal, and the conventional cell's vectors in terms of its `starting_cell`."""
    if not ideal.prototype:
        return other_crystal(ideal.atoms, ideal.space_group), np.eye(3)
    parent = find_parent(ideal.atoms.symbols[0], ideal.prototype, known)
    return parent, np.eye(3) if parent.hexagonal else parent.a * starting_cell(parent).cell.reciprocal().T


def _least_strained(grain: Grain, ideal: IdealCrystal, axes: np.ndarray, bulk: Atoms) -> np.ndarray:
    """The grain's plane in the bulk cell. A pseudosymmetric crystal fits in several ways; take the best."""
    turns = [ideal.conventional(rotation) @ axes for rotation in ideal.rotations]
    best = min(turns, key=lambda turn: _distortion(grain.unit.cell.array, turn @ bulk.cell.array))
    return np.asarray(grain.plane @ best)


def _distortion(cell: np.ndarray, ideal: np.ndarray) -> float:
    stretches = np.linalg.svd(np.linalg.solve(ideal, cell), compute_uv=False)
    return float(np.abs(stretches / stretches.prod() ** (1 / 3) - 1).max())


def _grain_crystal(
    parent: AnyCrystal, name: str, planes: list[np.ndarray], ideals: list[IdealCrystal], found: TwoGrains
) -> GrainCrystal:
    pairs = list(zip(ideals, found.grains, strict=True))
    distortions = (
        _distortion(ideal.axes @ grain.unit.cell.array, ideal.atoms.cell.array) for ideal, grain in pairs
    )
    millers = [ideal.miller(grain.plane) for ideal, grain in pairs]
    return GrainCrystal(parent, name, np.array(planes), ideals, millers, max(distortions))
