"""A cell's space group, in the form that a relaxation needs to keep it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Symmetry:
    """For each atom, the first atom that is equivalent to it, and how that one's moves become its own."""

    first: np.ndarray
    maps: np.ndarray  # atoms × 3 × 3. Each drops the directions that would break the site's own symmetry.

    def project(self, vectors: np.ndarray) -> np.ndarray:
        """The part of a force or a displacement on each atom that keeps the space group."""
        sums = np.zeros((len(self.first), 3))
        np.add.at(sums, self.first, np.einsum("nij,ni->nj", self.maps, vectors))
        means = sums[self.first] / np.bincount(self.first)[self.first, None]
        return np.asarray(np.einsum("nij,nj->ni", self.maps, means))
