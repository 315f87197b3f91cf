"""The ideal crystal behind a cell that is slightly strained, and how it lies in that cell."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import spglib
from ase import Atoms

from grainbench.core.boundary import Indices, Prototype
from grainbench.core.errors import InputError

# By space group and Wyckoff sites of the conventional cell. The sites c and d differ by the origin.
_PROTOTYPES = {(225, "aaaa"): "fcc", (229, "aa"): "bcc", (194, "cc"): "hcp", (194, "aacc"): "dhcp"}
_HEXAGONAL = range(143, 195)
_ALIKE = 0.1  # relative difference in the cells' lengths and angles


@dataclass(frozen=True)
class IdealCrystal:
    atoms: Atoms  # the conventional cell, with its full symmetry
    axes: np.ndarray  # that cell's vectors, in terms of those of the cell that was given
    space_group: int
    symbol: str
    prototype: Prototype | None
    rotations: np.ndarray  # on row vectors, in terms of the given cell's
    inversion: np.ndarray | None  # an inversion centre, in fractions of the given cell

    @property
    def name(self) -> str:
        return f"{self.prototype or self.symbol} {formula_of(self.atoms)}"

    def is_like(self, other: "IdealCrystal") -> bool:
        own, theirs = (one.atoms.cell.cellpar() for one in (self, other))
        return self.kind == other.kind and bool(np.abs(own / theirs - 1).max() < _ALIKE)

    @property
    def kind(self) -> tuple[int, list[int]]:
        return self.space_group, sorted(self.atoms.numbers.tolist())

    def conventional(self, vectors: np.ndarray) -> np.ndarray:
        """Convert vectors from the given cell's coordinates to the conventional cell's."""
        return np.asarray(vectors @ np.linalg.inv(self.axes))

    def miller(self, plane: np.ndarray) -> Indices:
        """The Miller indices of the plane that two lattice vectors span; in a standard order for a metal."""
        indices = np.rint(np.cross(*(6 * self.conventional(plane)))).astype(int)
        h, k, last = (indices // np.gcd.reduce(indices)).tolist()
        if self.prototype in ("fcc", "bcc"):
            return tuple(sorted(map(abs, (h, k, last))))
        if self.prototype:
            small, middle, large = sorted(map(abs, (h, k, h + k)))
            return middle, small, -large, abs(last)
        return (h, k, -h - k, last) if self.space_group in _HEXAGONAL else (h, k, last)


def ideal_crystal(atoms: Atoms, within: float) -> IdealCrystal:
    """The crystal of the highest symmetry that moves no atom by over `within` Å."""
    cell = (atoms.cell.array.tolist(), atoms.get_scaled_positions().tolist(), atoms.numbers.tolist())
    found = spglib.get_symmetry_dataset(cell, within)
    if found is None:
        raise InputError("its crystal's symmetry cannot be found")
    ideal = Atoms(found.std_types, scaled_positions=found.std_positions, cell=found.std_lattice, pbc=True)
    letters = dict(zip(found.mapping_to_primitive.tolist(), found.wyckoffs, strict=True))
    sites = "".join(sorted(letters[site] for site in found.std_mapping_to_primitive.tolist()))
    sites = sites.replace("d", "c").replace("b", "a" if found.number == 225 else "b")
    prototype = _PROTOTYPES.get((found.number, sites)) if len(set(atoms.numbers)) == 1 else None
    inverting = (found.rotations == -np.eye(3)).all(axis=(1, 2))
    return IdealCrystal(
        atoms=ideal,
        axes=np.linalg.inv(found.transformation_matrix).T,
        space_group=found.number,
        symbol=found.international,
        prototype=cast("Prototype | None", prototype),
        rotations=np.unique(found.rotations, axis=0).transpose(0, 2, 1),
        inversion=((found.translations[inverting][0] + 0.5) % 1 - 0.5) / 2 if inverting.any() else None,
    )


def formula_of(atoms: Atoms) -> str:
    return str(atoms.get_chemical_formula("metal", empirical=True))
