"""Two grains in a periodic cell, before any shift or merge."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from ase import Atoms

from grainbench.geometry.cells import height
from grainbench.geometry.merge import UPPER, NoMergeError, merge_close_atoms

# Thinner grains let the cell's two boundaries interact.
CONVERGED_THICKNESS = 15.0
UNDERCONVERGED = "small_cell_underconverged"
AS_GIVEN = "as_given"


@dataclass(frozen=True)
class Bicrystal:
    """`atoms` is upright and unmerged, and carries the per-atom array `grain`."""

    atoms: Atoms
    merge_distance: float
    as_given: bool = False  # a user's own cell, for which no least thickness is required
    is_slab: bool = False

    @property
    def grain_thickness(self) -> float:
        """The thickness of the thinner grain in Å, from its share of the atoms."""
        share = float((self.atoms.arrays["grain"] == UPPER).mean())
        extent = float(np.ptp(self.atoms.positions[:, 2])) if self.is_slab else height(self.atoms)
        return extent * min(share, 1 - share)

    @property
    def planes(self) -> tuple[float, float]:
        """The fractional heights midway between the grains' facing layers."""
        heights = self.atoms.get_scaled_positions(wrap=False)[:, 2]
        in_upper = self.atoms.arrays["grain"] == UPPER
        lower, upper = heights[~in_upper], heights[in_upper]
        return float(upper.max() - 1 + lower.min()) / 2, float(lower.max() + upper.min()) / 2

    @property
    def build_variant(self) -> str:
        converged = self.grain_thickness >= CONVERGED_THICKNESS - 1e-6
        return AS_GIVEN if self.as_given else "standard" if converged else UNDERCONVERGED

    @cached_property
    def scan_vectors(self) -> np.ndarray:
        """The two in-plane vectors that the shifts divide: a rectangle where the cell is 60° or 120°."""
        a, b = self.atoms.cell.array[:2]
        cosine = a @ b / (np.linalg.norm(a) * np.linalg.norm(b))
        return np.array([a, 2 * b - np.sign(cosine) * a if abs(abs(cosine) - 0.5) < 1e-4 else b])

    def shifted(self, along_a: float = 0.0, along_b: float = 0.0, break_chains: bool = True) -> Atoms:
        """Move the upper grain by these fractions of the scan vectors, and merge."""
        merged = self.unwrapped(along_a, along_b, break_chains)
        merged.wrap(pbc=[True, True, False])
        return merged

    def unwrapped(self, along_a: float, along_b: float, break_chains: bool) -> Atoms:
        """The same as `shifted`, but quicker, since atoms are left outside the cell."""
        atoms = self.atoms.copy()
        atoms.positions[atoms.arrays["grain"] == UPPER] += np.array([along_a, along_b]) @ self.scan_vectors
        merged = merge_close_atoms(atoms, self.merge_distance, break_chains)
        if len(merged) < len(atoms) and len(set(atoms.numbers)) > 1:
            raise NoMergeError("a merge would change the composition")
        return merged
