"""L-BFGS preconditioned by a spring model of the cell. The caller evaluates each step, and can batch."""

from typing import NamedTuple

import numpy as np
from ase import Atoms

from grainbench.runtime.bonds import atomic_radii
from grainbench.runtime.optimisers.constraints import constrained
from grainbench.runtime.optimisers.springs import Springs, longest

# These three are strains, as `Springs.strain` measures them.
_LONGEST_STEP = 0.115
_REBUILD_AFTER = 0.08
_FORGET_AFTER = 0.15  # curvatures measured further back than this describe other bonds

_MEMORY = 30
_SOFTNESS_RANGE = (0.01, 10.0)
_SOFTNESS_UPDATE = 0.7  # the weight of the newest step
_LEAST_CURVATURE = 0.2  # of the predicted one
_ALLOWED_RISE = 1e-3  # eV
_FLOAT32_NOISE = 4 * float(np.finfo(np.float32).eps)
_MOST_RETREATS = 3


class _Point(NamedTuple):
    coordinates: np.ndarray
    energy: float
    gradient: np.ndarray


class _Secant(NamedTuple):
    step: np.ndarray
    change: np.ndarray  # in the gradient
    curvature: float


class PreconditionedBFGS:
    """One cell's relaxation: evaluate `atoms` and `tell` the answer, until that returns True.

    `atoms` is then the relaxed cell. The caller caps the steps, and decides when a cell has diverged.
    Convergence is ASE's: on the forces of `NormalFilter` with `free_normal`, or else on the atoms' forces.
    """

    def __init__(self, start: Atoms, fmax: float, free_normal: bool) -> None:
        self.atoms, self.energy, self.largest_force = start.copy(), np.nan, np.inf
        self._start, self._fmax, self._free_normal = start.copy(), fmax, free_normal
        # As in `NormalFilter`: positions in the unstretched cell, and then the logarithm of the stretch.
        self._trial = np.append(start.positions, 0.0)
        self._accepted: _Point | None = None
        self._springs: Springs | None = None
        self._springs_built_at = self._trial
        self._radii = np.zeros(0)
        self._softness: float | None = None  # of the model, relative to the springs
        self._history: list[_Secant] = []
        self._predicted_change = np.zeros_like(self._trial)
        self._retreats = 0

    def tell(self, energy: float, forces: np.ndarray, stress: np.ndarray) -> bool:
        """True if `atoms` has converged; if not, `atoms` is replaced by the next cell to evaluate.

        `stress` is in ASE's Voigt form, and is read only if the normal is free.
        """
        self.energy = energy
        if self.atoms.constraints:
            energy, forces, stress = constrained(self.atoms, energy, forces, stress)
        forces = np.asarray(forces, dtype=float) * _stretch(self._trial)
        virial = 0.0
        if self._free_normal:
            if np.shape(stress) != (6,):
                raise ValueError("a free normal needs the stress, as six numbers")
            virial = float(stress[2]) * self.atoms.get_volume()
        if not (np.isfinite(forces).all() and np.isfinite([energy, virial]).all()):
            raise ValueError("the energy, forces or stress are not finite")
        self.largest_force = max(longest(forces), abs(virial) / len(forces))
        if self.largest_force < self._fmax:
            return True

        # Without constraints no move can cancel a net force, and the optimiser would waste steps trying.
        net = 0 if self.atoms.constraints else forces.mean(axis=0)
        point = _Point(self._trial, float(energy), np.append(net - forces, virial))
        if self._accepted is not None and self._overshot(self._accepted, point):
            self._propose(self._retreat(self._accepted, point))
        else:
            self._propose(self._advance(point))
        return False

    def _overshot(self, before: _Point, point: _Point) -> bool:
        """Whether the step went uphill, by the forces too: an energy may be rounded, or not match them."""
        risen = point.energy - before.energy > _ALLOWED_RISE + _FLOAT32_NOISE * abs(before.energy)
        uphill = point.gradient @ (point.coordinates - before.coordinates) > 0
        return bool(risen and uphill and self._retreats < _MOST_RETREATS)

    def _retreat(self, before: _Point, point: _Point) -> np.ndarray:
        """Step back to the minimum of the parabola through both energies and the first slope."""
        step = point.coordinates - before.coordinates
        fall = abs(before.gradient @ step)
        fraction = max(0.1, fall / (2 * (point.energy - before.energy + fall)))
        self._predicted_change *= fraction
        self._retreats += 1
        return np.asarray(before.coordinates + fraction * step)

    def _advance(self, point: _Point) -> np.ndarray:
        springs = self._springs_at(point.coordinates)
        if self._accepted is not None:
            step = point.coordinates - self._accepted.coordinates
            self._learn(step, point.gradient - self._accepted.gradient, springs)
        self._accepted, self._retreats = point, 0
        step = -self._inverse_hessian_times(point.gradient, springs)
        fraction = _LONGEST_STEP / max(springs.strain(step), _LONGEST_STEP)
        self._predicted_change = -fraction * point.gradient
        return np.asarray(point.coordinates + fraction * step)

    def _springs_at(self, coordinates: np.ndarray) -> Springs:
        if self._springs is None:
            self._radii = atomic_radii(self.atoms.numbers, self.atoms.positions, self.atoms.cell.array)
        elif self._springs.strain(coordinates - self._springs_built_at) < _REBUILD_AFTER:
            return self._springs
        self._springs = Springs(self.atoms, self._radii, self._free_normal)
        self._springs_built_at = coordinates
        return self._springs

    def _learn(self, step: np.ndarray, change: np.ndarray, springs: Springs) -> None:
        curvature, predicted = step @ change, step @ self._predicted_change
        if predicted <= 0:  # nothing moved
            self._history = []
            return
        if curvature < _LEAST_CURVATURE * predicted:
            # Powell's damping: a flat or concave region lengthens the next step, which still goes downhill.
            weight = (1 - _LEAST_CURVATURE) * predicted / (predicted - curvature)
            change = weight * change + (1 - weight) * self._predicted_change
        else:
            seen = curvature / (change @ springs.response(change))
            known = self._softness or seen
            self._softness = float(np.clip(known * (seen / known) ** _SOFTNESS_UPDATE, *_SOFTNESS_RANGE))
        history = [*self._history, _Secant(step, change, step @ change)][-_MEMORY:]
        while len(history) > 1 and springs.strain(np.sum([s.step for s in history[1:]], 0)) > _FORGET_AFTER:
            del history[0]
        self._history = history

    def _inverse_hessian_times(self, gradient: np.ndarray, springs: Springs) -> np.ndarray:
        """The two loops of L-BFGS (Nocedal, Math. Comp. 35 (1980) 773)."""
        rest, weights = gradient.copy(), []
        for secant in reversed(self._history):
            weights.append(secant.step @ rest / secant.curvature)
            rest -= weights[-1] * secant.change
        move = (self._softness or 1.0) * springs.response(rest)
        for secant in self._history:
            move += (weights.pop() - secant.change @ move / secant.curvature) * secant.step
        return move

    def _propose(self, coordinates: np.ndarray) -> None:
        self._trial, stretch = coordinates, _stretch(coordinates)
        self.atoms = self._start.copy()
        self.atoms.cell.array[:] *= stretch
        self.atoms.positions *= stretch  # a fixed atom follows the cell, as in ASE
        self.atoms.set_positions(coordinates[:-1].reshape(-1, 3) * stretch)
        if self.atoms.constraints:
            self._trial = np.append(self.atoms.positions / stretch, coordinates[-1])


def _stretch(coordinates: np.ndarray) -> np.ndarray:
    return np.array([1, 1, np.exp(coordinates[-1])])
