"""Measure what the method assumes of a model, on a few small cells of one crystal."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from ase import Atoms
from ase.stress import voigt_6_to_full_3x3_stress

from grainbench.core.engine import SAME_ENERGY, Engine
from grainbench.core.results import Result, sound
from grainbench.geometry.cells import supercells

INEXACT, WRONG = 0.03, 0.5  # a derivative's error, relative to the largest finite difference
_SAME_FORCE = 1e-3  # eV/Å
_NOTABLE_ENERGY, _NOTABLE_FORCE = 2e-4, 0.01  # eV per atom, about 0.005 J/m² in γ; eV/Å, the usual fmax
_ATOMS = 8
_STEP = 0.01  # Å: large enough for float32 energies, small enough for third derivatives
_STRAIN = 0.002
# Factors on both steps. A short step misses the jump at the cutoff of a table that ends above zero.
# A long step rises above the rounding of a soft crystal's energy. Neither hides a wrong force.
_STEP_FACTORS = (0.0001, 0.001, 0.01, 0.1, 1, 3, 10)


@dataclass(frozen=True, kw_only=True)
class Properties(Result):
    """A model's measured faults. The defaults are those of a model with none."""

    energy_by_size: float = 0.0  # eV per atom: the range over the primitive cell and its supercells
    energy_by_orientation: float = 0.0  # eV per atom: the change when a cell is rotated or inverted
    force_by_orientation: float = 0.0  # eV/Å
    force_error: float = 0.0  # relative to finite differences of the energy
    stress_error: float = 0.0

    @property
    def is_extensive(self) -> bool:
        return self.energy_by_size <= SAME_ENERGY

    @property
    def is_invariant(self) -> bool:
        return self.energy_by_orientation <= SAME_ENERGY and self.force_by_orientation <= _SAME_FORCE

    @property
    def orientation_matters(self) -> bool:
        """Whether orientation can move a score. A smaller effect only rules out shortcuts from symmetry."""
        return self.energy_by_orientation > _NOTABLE_ENERGY or self.force_by_orientation > _NOTABLE_FORCE

    @property
    def derivative_errors(self) -> dict[str, float]:
        return {"forces": self.force_error, "stress": self.stress_error}


def measure_properties(engine: Engine, primitive: Atoms) -> Properties:
    """Measure the model on this crystal. Raises `Failed` if the model fails on any of the cells."""
    cells: list[Atoms] = []
    for cell in supercells(primitive):
        cells.append(cell)
        if len(cells) > 1 and len(cell) >= _ATOMS:
            break
    per_atom = np.divide(sound(engine.energies(cells)).energies, [len(cell) for cell in cells])
    atoms = _rattled(next(cell for cell in cells if len(cell) >= _ATOMS))
    analytic = sound(engine.derivatives(atoms))
    turned = [(sound(engine.derivatives(image)), turn) for image, turn in _images(atoms)]
    force_error, stress_error = _derivative_errors(engine, atoms, analytic.forces, analytic.stress)
    return Properties(
        energy_by_size=float(np.ptp(per_atom)),
        energy_by_orientation=max(abs(answer.energy - analytic.energy) for answer, _ in turned) / len(atoms),
        force_by_orientation=max(
            float(np.abs(answer.forces - analytic.forces @ turn).max()) for answer, turn in turned
        ),
        force_error=force_error,
        stress_error=stress_error,
    )


def _rattled(cell: Atoms) -> Atoms:
    """A strained and rattled copy: at equilibrium, zero forces would hide a wrong scale or sign."""
    atoms = cell.copy()
    atoms.rattle(0.045 * (atoms.get_volume() / len(atoms)) ** (1 / 3), seed=1)
    strain = voigt_6_to_full_3x3_stress([-0.03, -0.02, -0.04, 0.01, -0.02, 0.03])
    atoms.set_cell(atoms.cell.array @ (np.eye(3) + strain), scale_atoms=True)
    return atoms


def _images(atoms: Atoms) -> Iterator[tuple[Atoms, np.ndarray]]:
    """The rotated cell and the inverted cell, each with the matrix that acts so on a row vector."""
    turned, inverted = atoms.copy(), atoms.copy()
    turned.rotate(73, (1, 2, 4), rotate_cell=True)
    yield turned, np.linalg.solve(atoms.cell.array, turned.cell.array)
    inverted.set_scaled_positions(1 - atoms.get_scaled_positions())
    yield inverted, -np.eye(3)


def _derivative_errors(
    engine: Engine, atoms: Atoms, forces: list[list[float]], stress: list[float]
) -> tuple[float, float]:
    analytic = np.array([np.ravel(forces)[:6], stress])
    errors = _relative_error(analytic, usual := _finite_differences(engine, atoms, 1))
    if errors.max() >= INEXACT:
        found = np.array(
            [usual if one == 1 else _finite_differences(engine, atoms, one) for one in _STEP_FACTORS]
        )
        # The step that agrees best with its neighbour is taken. The one nearest to the model could be luck.
        settled = _relative_error(found[:-1], found[1:]).argmin(axis=0)
        errors = _relative_error(analytic, found[settled + 1, [0, 1]])
    return float(errors[0]), float(errors[1])


def _relative_error(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """For each row, the largest difference as a share of the reference's largest entry."""
    difference, scale = np.abs(values - reference).max(axis=-1), np.abs(reference).max(axis=-1)
    # Rounding can leave the energy unchanged, which confirms nothing.
    return np.asarray(np.divide(difference, scale, out=np.ones_like(scale), where=scale > 0))


def _finite_differences(engine: Engine, atoms: Atoms, factor: float) -> np.ndarray:
    """A row with the forces on the first two atoms, and a row with the stress."""
    probes = []
    for sign in (factor, -factor):
        for move in np.eye(6).reshape(6, 2, 3):
            probes.append(atoms.copy())
            probes[-1].positions[:2] += sign * _STEP * move
        for component in np.eye(6):
            strain = voigt_6_to_full_3x3_stress(component * [1, 1, 1, 0.5, 0.5, 0.5])
            probes.append(atoms.copy())
            probes[-1].set_cell(atoms.cell.array @ (np.eye(3) + sign * _STRAIN * strain), scale_atoms=True)
    forward, backward = np.reshape(sound(engine.energies(probes)).energies, (2, 2, 6))
    return np.array((forward - backward) / (2 * factor) / [[-_STEP], [_STRAIN * atoms.get_volume()]])
