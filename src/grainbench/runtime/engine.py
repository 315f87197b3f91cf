"""The engine that answers with a model in the same process."""

from __future__ import annotations

import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from ase import Atoms

from grainbench.core.engine import Derivatives, Energies, Relaxation
from grainbench.core.errors import DIVERGED
from grainbench.core.results import Failure, R, Relaxed
from grainbench.runtime.faults import as_failure
from grainbench.runtime.model import Model
from grainbench.runtime.relax import relax, voigt


class LocalEngine:
    def __init__(self, model: Model) -> None:
        self.model = model

    def relax(self, atoms: Atoms, how: Relaxation) -> Relaxed | Failure:
        return relax(atoms, self.model.calculator, how)

    def energies(self, structures: Sequence[Atoms]) -> Energies | Failure:
        return _evaluated(
            Energies, lambda: {"energies": self.model.energies(structures)}, sum(map(len, structures))
        )

    def derivatives(self, atoms: Atoms) -> Derivatives | Failure:
        """Stress, forces and energy, by the route that a relaxation takes."""
        calculator = self.model.calculator
        return _evaluated(
            Derivatives,
            lambda: {
                "stress": voigt(calculator.get_stress(atoms)),
                "forces": calculator.get_forces(atoms),
                "energy": calculator.get_potential_energy(atoms),
            },
            len(atoms),
        )


def _evaluated(kind: type[R], call: Callable[[], dict[str, Any]], n_atoms: int) -> R | Failure:
    started = time.perf_counter()
    try:
        values = {name: np.array(value, dtype=float) for name, value in call().items()}
    except Exception as exception:
        traceback.print_exc()
        return as_failure(exception)
    for name, value in values.items():
        if not np.isfinite(value).all():
            return Failure(error=DIVERGED, message=f"non-finite {name}")
    plain = {name: value.tolist() for name, value in values.items()}
    return kind(atom_calls=n_atoms, model_seconds=time.perf_counter() - started, **plain)
