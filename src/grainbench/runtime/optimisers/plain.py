"""ASE's BFGS or FIRE, with the same `tell` interface as the preconditioned optimiser."""

from typing import Any

import numpy as np
from ase import Atoms
from ase.calculators.singlepoint import SinglePointCalculator
from ase.filters import FrechetCellFilter
from ase.optimize import FIRE

from grainbench.core.engine import Relaxation
from grainbench.runtime.optimisers.subspace import NormalFilter, SubspaceBFGS

_OPTIMISERS: dict[str, Any] = {"bfgs": SubspaceBFGS, "fire": FIRE}
# A float32 model may stall above a bulk crystal's tolerance. Its best step is then taken, if
# that is within this residual (eV per atom and unit strain; 0.04 % in a₀ for caesium, the softest).
_STALLED_RESIDUAL = 2e-3
_STALLED_STEPS = 30


class AseOptimiser:
    def __init__(self, start: Atoms, how: Relaxation) -> None:
        self.atoms, self.energy, self.largest_force = start.copy(), np.nan, np.inf
        self._how, self._moved = how, start.copy()
        self._target: Any = self._moved
        if how.cell != "fixed":
            self._target = (FrechetCellFilter if how.is_of_crystal else NormalFilter)(self._moved)
        self._optimiser = _OPTIMISERS[how.algo](self._target, logfile=None)
        self._step, self._best = 0, (np.inf, 0, self.atoms, np.nan)

    def tell(self, energy: float, forces: np.ndarray, stress: np.ndarray) -> bool:
        self._moved.calc = SinglePointCalculator(self._moved, energy=energy, forces=forces, stress=stress)
        forces = self._target.get_forces()
        self.energy, self.largest_force = energy, float(np.linalg.norm(forces, axis=1).max())
        if self.largest_force < self._how.fmax or (self._how.is_of_crystal and self._has_stalled(forces)):
            return True
        self._optimiser.step()
        self.atoms, self._step = self._moved.copy(), self._step + 1
        return False

    def _has_stalled(self, forces: np.ndarray) -> bool:
        """Whether the relaxation has stalled. If so, the best step becomes the result."""
        if (residual := np.abs(forces).max()) < self._best[0]:
            self._best = (residual, self._step, self.atoms, self.energy)
        residual, step, atoms, energy = self._best
        last_step = min(step + _STALLED_STEPS, self._how.max_steps)
        stalled = residual < _STALLED_RESIDUAL and self._step >= last_step
        if stalled:
            self.atoms, self.energy = atoms, energy
        return bool(stalled)
