"""The points that a periodic cell's symmetry makes equivalent."""

from dataclasses import dataclass, replace

import numpy as np
import spglib
from ase import Atoms

_SAME_HEIGHT = 1.0  # Å


@dataclass(frozen=True)
class Orbits:
    """A cell and its operations, which act on fractional coordinates."""

    cell: np.ndarray
    rotations: np.ndarray
    translations: np.ndarray

    @classmethod
    def of(cls, atoms: Atoms, within: float) -> "Orbits":
        described = (atoms.cell.array.tolist(), atoms.get_scaled_positions().tolist(), atoms.numbers.tolist())
        found = spglib.get_symmetry_dataset(described, within)
        if found is None:
            return cls.of_copies(atoms, (1, 1, 1))
        return cls(atoms.cell.array, found.rotations, found.translations)

    @classmethod
    def of_copies(cls, atoms: Atoms, repeats: tuple[int, ...]) -> "Orbits":
        """Only the translations from one copy of a repeated cell to another."""
        translations = np.indices(repeats).reshape(3, -1).T / repeats
        return cls(atoms.cell.array, np.tile(np.eye(3), (len(translations), 1, 1)), translations)

    def keeping(self, plane: float) -> "Orbits":
        """The operations that leave the plane at this fractional height of an upright cell where it is."""
        moved = (self.heights_of(plane) - plane + 0.5) % 1 - 0.5
        kept = (np.abs(moved) * self.cell[2, 2] < _SAME_HEIGHT) & ~self.rotations[:, 2, :2].any(axis=1)
        return replace(self, rotations=self.rotations[kept], translations=self.translations[kept])

    def heights_of(self, plane: float) -> np.ndarray:
        """Where each operation takes the plane at a fractional height."""
        return np.asarray((self.rotations[:, 2, 2] * plane + self.translations[:, 2]) % 1)

    def images(self, point: np.ndarray, apart: float) -> np.ndarray:
        """The point's images in the cell, itself first. Those that are not `apart` Å apart are one."""
        own = np.linalg.solve(self.cell.T, point)
        fractions = np.vstack([own, (self.rotations @ own + self.translations) % 1])
        kept, is_new = [], np.ones(len(fractions), bool)
        while is_new.any():
            kept.append(fractions[is_new.argmax()])
            is_new &= self._lengths(fractions - kept[-1]) >= apart
        return np.asarray(np.array(kept) @ self.cell)

    def distances(self, points: np.ndarray, point: np.ndarray) -> np.ndarray:
        """From each point to the nearest periodic image of `point`. Only short ones are exact."""
        return self._lengths((points - point) @ np.linalg.inv(self.cell))

    def _lengths(self, steps: np.ndarray) -> np.ndarray:
        return np.asarray(np.linalg.norm((steps - np.rint(steps)) @ self.cell, axis=1))
