"""One relaxation with one optimiser."""

from __future__ import annotations

import itertools
import time
import traceback
from dataclasses import replace
from typing import Any

import numpy as np
from ase import Atoms
from ase.calculators.calculator import Calculator, all_changes
from ase.filters import FrechetCellFilter
from ase.optimize import FIRE
from scipy.spatial import KDTree

from grainbench.core.engine import Relaxation
from grainbench.core.errors import DIVERGED, STEP_CAP
from grainbench.core.results import Failed, Failure, Relaxed, encode
from grainbench.geometry.cells import plane_area
from grainbench.runtime.faults import as_failure
from grainbench.runtime.optimisers import NormalFilter, SubspaceBFGS

OPTIMISERS: dict[str, Any] = {"bfgs": SubspaceBFGS, "fire": FIRE}
CLOSEST_PAIR = 0.5  # Å
# A float32 model may stall above a bulk crystal's tolerance. Its best step is then taken, if
# that is within this residual (eV per atom and unit strain; 0.04 % in a₀ for caesium, the softest).
_STALLED_RESIDUAL = 2e-3
_STALLED_STEPS = 30
_IMAGES = np.array(list(itertools.product((0, -1, 1), repeat=3)))


def relax(start: Atoms, calculator: Any, how: Relaxation) -> Relaxed | Failure:
    """A failure keeps the structure at which it happened."""
    atoms = start.copy()
    atoms.calc = guard = _Guard(calculator, how, start.get_volume())
    outcome: Relaxed | Failure
    try:
        atoms, energy = _optimise(atoms, how)
        outcome = Relaxed(energy=energy, algo=how.algo, steps=0, n_atoms=len(atoms), area=plane_area(atoms))
    except Failed as failed:
        outcome = failed.failure
    except Exception as exception:
        traceback.print_exc()
        outcome = as_failure(exception)
    return replace(
        outcome,
        steps=max(guard.calls - 1, 0),
        atom_calls=guard.calls * len(atoms),
        model_seconds=guard.seconds,
        structure=encode(atoms),
    )


def _failed(error: str, message: str) -> Failed:
    return Failed(Failure(error=error, message=message))


def _optimise(atoms: Atoms, how: Relaxation) -> tuple[Atoms, float]:
    target: Any = atoms
    if how.cell != "fixed":
        target = NormalFilter(atoms) if how.cell == "normal" else FrechetCellFilter(atoms)
    best = (np.inf, 0, atoms, 0.0)
    steps = OPTIMISERS[how.algo](target, logfile=None).irun(fmax=how.fmax, steps=how.max_steps)
    for step, converged in enumerate(steps):
        if converged:
            return atoms, atoms.get_potential_energy()
        if how.keeps_symmetry:
            residual = np.abs(target.get_forces()).max()
            if residual < best[0]:
                best = (residual, step, atoms.copy(), atoms.get_potential_energy())
            if best[0] < _STALLED_RESIDUAL and step - best[1] >= _STALLED_STEPS:
                break
    if best[0] < _STALLED_RESIDUAL:
        return best[2], best[3]
    force = np.linalg.norm(target.get_forces(), axis=1).max()
    raise _failed(STEP_CAP, f"the largest force was {force:.3g} eV/Å after {how.max_steps} steps")


class _Guard(Calculator):
    """Stands between the optimiser and the model, since FIRE would keep stepping on NaN."""

    implemented_properties = ["energy", "free_energy", "forces", "stress"]  # noqa: RUF012

    def __init__(self, model: Any, how: Relaxation, start_volume: float) -> None:
        super().__init__()
        self.model, self.how, self.start_volume = model, how, start_volume
        self.calls, self.seconds = 0, 0.0

    def calculate(self, atoms: Any = None, properties: Any = None, system_changes: Any = all_changes) -> None:
        super().calculate(atoms, properties, system_changes)
        if not 0.5 < atoms.get_volume() / self.start_volume < 2:
            raise _failed(DIVERGED, f"the cell halved or doubled at step {self.calls}")
        if _has_close_pair(atoms):
            raise _failed(DIVERGED, f"two atoms came within {CLOSEST_PAIR} Å at step {self.calls}")
        started = time.perf_counter()
        # Stress first: a calculator that computes on demand then runs once.
        stress = np.zeros(6) if self.how.cell == "fixed" else voigt(self.model.get_stress(atoms))
        forces = np.array(self.model.get_forces(atoms), dtype=float)
        energy = float(self.model.get_potential_energy(atoms))
        self.seconds += time.perf_counter() - started
        self.calls += 1
        for name, value in (("energy", energy), ("force", forces), ("stress", stress)):
            if not np.isfinite(value).all():
                raise _failed(DIVERGED, f"non-finite {name} at step {self.calls - 1}")
        if self.how.keeps_symmetry:
            # No atom of the four parent crystals has a free coordinate.
            alike = 3 if self.how.cell == "cubic" else 2
            forces[:], stress[3:], stress[:alike] = 0, 0, stress[:alike].mean()
        self.results = {"energy": energy, "free_energy": energy, "forces": forces, "stress": stress}


def voigt(stress: Any) -> np.ndarray:
    values = np.array(stress, dtype=float)
    return values.ravel()[[0, 4, 8, 5, 2, 1]] if values.shape == (3, 3) else values


def _has_close_pair(atoms: Atoms) -> bool:
    fractions = atoms.get_scaled_positions()
    margin = CLOSEST_PAIR * np.linalg.norm(atoms.cell.reciprocal(), axis=1)
    images = (fractions + _IMAGES[:, None]).reshape(-1, 3)
    near = images[((images > -margin) & (images < 1 + margin)).all(axis=1)]
    return len(KDTree(near @ atoms.cell.array).query_pairs(CLOSEST_PAIR)) > 0
