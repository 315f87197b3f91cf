"""ASE's BFGS and its cell filter, taking the same steps at a cost that is linear in the atoms."""

from typing import Any

import numpy as np
from ase import Atoms
from ase.filters import FrechetCellFilter
from ase.optimize import BFGS


class SubspaceBFGS(BFGS):
    """BFGS never leaves the span of the forces that it has seen, and its Hessian is a constant outside it.

    Keeping the Hessian in that span replaces ASE's (3N)² matrix with one of (steps)².
    """

    def initialize(self) -> None:
        self._basis: np.ndarray | None = None
        self._hessian = np.zeros((0, 0))
        self._last: tuple[np.ndarray, np.ndarray] | None = None  # the step and the forces, in the basis

    def step(self, *unused: Any) -> None:
        target: Any = self.atoms
        forces = self._in_basis(target.get_forces().ravel())
        if self._last is not None:
            moved, before = (np.pad(old, (0, len(forces) - len(old))) for old in self._last)
            if np.abs(moved @ self._basis).max() >= 1e-7:
                change, predicted = forces - before, self._hessian @ moved
                self._hessian -= np.outer(change, change) / (moved @ change)
                self._hessian -= np.outer(predicted, predicted) / (moved @ predicted)
        curvatures, modes = np.linalg.eigh(self._hessian)
        step = modes @ (forces @ modes / np.abs(curvatures))
        displacements = (step @ self._basis).reshape(-1, 3)
        scale = min(1.0, self.maxstep / np.linalg.norm(displacements, axis=1).max())
        target.set_positions(target.get_positions() + scale * displacements)
        self._last = (scale * step, forces)

    def _in_basis(self, forces: np.ndarray) -> np.ndarray:
        """The forces' coordinates, in a basis that has grown to hold them."""
        basis = np.zeros((0, len(forces))) if self._basis is None else self._basis
        new = forces
        for _ in range(2):  # one projection leaves rounding errors that add up over hundreds of steps
            new = new - basis @ new @ basis
        if np.linalg.norm(new) > 1e-12 * np.linalg.norm(forces):
            basis = np.vstack([basis, new / np.linalg.norm(new)])
            self._hessian = np.pad(self._hessian, (0, 1))
            self._hessian[-1, -1] = self.alpha
        self._basis = basis
        return np.asarray(basis @ forces)


class NormalFilter(FrechetCellFilter):
    """`FrechetCellFilter` with only zz free, where its matrix logarithms are those of one number."""

    def __init__(self, atoms: Atoms) -> None:
        super().__init__(atoms, mask=[0, 0, 1, 0, 0, 0])
        self._stretch = np.ones(3)

    def get_positions(self) -> np.ndarray:
        cell = np.diag(np.log(self._stretch)) * self.exp_cell_factor
        return np.vstack([self.atoms.positions / self._stretch, cell])

    def set_positions(self, new: np.ndarray, **unused: Any) -> None:  # type: ignore[override]
        self._stretch[2] = np.exp(new[-1, 2] / self.exp_cell_factor)
        self.atoms.set_cell(
            np.asarray(self.orig_cell) * self._stretch, scale_atoms=bool(self.atoms.constraints)
        )
        self.atoms.set_positions(new[:-3] * self._stretch)

    def get_forces(self, **unused: Any) -> np.ndarray:
        virial = -self.atoms.get_stress()[2] * self.atoms.get_volume()
        return np.vstack(
            [self.atoms.get_forces() * self._stretch, np.diag([0, 0, virial / self.exp_cell_factor])]
        )
