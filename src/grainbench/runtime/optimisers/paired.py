"""The search's trials: anneal and relax a cell whose second half of atoms is the inverse of its first.

Only the first half is moved. The two inversion centres follow the atoms beside them, so the grains slide
and separate freely, and the cell's two boundaries keep the same structure.
"""

import numpy as np
from ase import Atoms

from grainbench.core.engine import Relaxation
from grainbench.runtime.optimisers.preconditioned import PreconditionedBFGS

_ANCHOR_DEPTH = 1.0  # Å past the first layer
_VACUUM = 12.0  # Å, between the ends of the half cell in the spring model

# The anneal's lengths are in units of an atom's thermal vibration, √(kT / stiffness).
_TIME_STEP = 0.55  # radians of that vibration
_FRICTION = 0.03  # of the velocity, each step
_FASTEST = 2.5
_COOLED_TO = 0.4  # of the starting temperature
_COLD_DEPTH = 2.5  # Å of each grain that stay crystalline

_STEPS_BEFORE_GIVING_UP, _RECENT_STEPS, _FALL_FACTOR = 6, 3, 3.0


class PairedBFGS:
    """An optimiser of a paired cell. It also stops once the trial cannot reach `hopeless_above`."""

    def __init__(self, start: Atoms, how: Relaxation) -> None:
        if start.constraints:
            raise ValueError("a paired cell is held by its own symmetry, and can have no other constraint")
        self.atoms, self.energy, self.largest_force, self._how = start.copy(), np.nan, np.inf, how
        own, images = np.split(start.positions, 2)
        self._start, self._half = start, own - (own + images).mean(axis=0) / 2
        self._first = self._half.copy()
        heights = self._half[:, 2]
        anchors = np.array([heights < heights.min() + _ANCHOR_DEPTH, heights > heights.max() - _ANCHOR_DEPTH])
        self._anchors = anchors / anchors.sum(axis=1, keepdims=True)
        self._cold = heights < _COLD_DEPTH, heights > start.cell[2, 2] / 2 - _COLD_DEPTH
        self._random, self._velocities = np.random.default_rng(how.seed), np.zeros_like(own)
        self._annealed, self._energies = 0, list[float]()
        self._optimiser: PreconditionedBFGS | None = None

    def tell(self, energy: float, forces: np.ndarray, stress: np.ndarray) -> bool:
        forces = self._on_half(np.asarray(forces, dtype=float), stress)
        if self._annealed < self._how.anneal_steps:
            self._move_to(self._half + self._thermal_step(forces))
            return False
        if self._optimiser is None:
            cell = [*self._start.cell.array[:2], (0, 0, self._start.cell[2, 2] / 2 + _VACUUM)]
            slab = Atoms(self._start.numbers[: len(forces)], self._half, cell=cell, pbc=True)
            self._optimiser = PreconditionedBFGS(slab, self._how.fmax, free_normal=False)
        self.energy = energy
        self._energies.append(energy)
        done = self._optimiser.tell(energy / 2, forces, stress) or self._is_hopeless()
        self.largest_force = self._optimiser.largest_force
        if not done:
            self._move_to(self._optimiser.atoms.positions)
        return done

    def _is_hopeless(self) -> bool:
        """Whether the energy would stay too high even after several times its recent fall."""
        if self._how.hopeless_above is None or len(self._energies) < _STEPS_BEFORE_GIVING_UP:
            return False
        lowest = min(self._energies)
        fall = min(self._energies[:-_RECENT_STEPS]) - lowest
        return fall > 0 and lowest - _FALL_FACTOR * fall > self._how.hopeless_above

    def _on_half(self, forces: np.ndarray, stress: np.ndarray) -> np.ndarray:
        """Minus the gradient of half the cell's energy, with the centres' share given to the anchors."""
        own, images = np.split(forces, 2)
        virial = self.atoms.get_volume() * np.asarray(stress)[[4, 3, 2]]
        along_c = (virial + self.atoms.positions[:, 2] @ forces) / self.atoms.cell[2, 2]
        return np.asarray((own - images) / 2 + self._anchors.T @ [images.sum(axis=0) + along_c, -along_c])

    def _move_to(self, half: np.ndarray) -> None:
        bottom, top = self._anchors @ (half - self._first)
        self._half, self.atoms = half, self._start.copy()
        self.atoms.cell[2] += 2 * (top - bottom)
        self.atoms.positions = np.vstack([half - bottom, bottom - half])

    def _thermal_step(self, forces: np.ndarray) -> np.ndarray:
        """Langevin dynamics that cools as it goes. Each grain's cold end moves as one body."""
        how = self._how
        vibration = (how.thermal_energy / how.stiffness) ** 0.5
        warmth = 1 - (1 - _COOLED_TO) * self._annealed / how.anneal_steps
        kept = 1 - _FRICTION if self._annealed else 0
        kicks = (
            _TIME_STEP * vibration * (warmth * (1 - kept**2)) ** 0.5 * self._random.normal(size=forces.shape)
        )
        velocities = kept * self._velocities + kicks + _TIME_STEP**2 / how.stiffness * forces
        for cold in self._cold:
            velocities[cold] = velocities[cold].mean(axis=0)
        speeds = np.linalg.norm(velocities, axis=1, keepdims=True) / (_FASTEST * vibration)
        self._velocities = velocities / np.maximum(speeds, 1)
        self._annealed += 1
        return np.asarray(self._velocities)
