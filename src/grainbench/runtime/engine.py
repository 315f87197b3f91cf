"""The engine that answers with a model in the same process."""

from __future__ import annotations

import time
import traceback
from collections.abc import Callable, Sequence

import numpy as np
from ase import Atoms

from grainbench.core.errors import DIVERGED, NONE
from grainbench.core.results import Record, Relaxation, as_failure
from grainbench.runtime.model import Model
from grainbench.runtime.relax import relax, voigt


class LocalEngine:
    def __init__(self, model: Model) -> None:
        self.model = model

    def relax(self, atoms: Atoms, how: Relaxation) -> Record:
        return relax(atoms, self.model.calculator, how)

    def energies(self, structures: Sequence[Atoms]) -> Record:
        return _evaluated(lambda: {"energies": self.model.energies(structures)}, sum(map(len, structures)))

    def derivatives(self, atoms: Atoms) -> Record:
        """Stress, forces and energy, by the route that a relaxation takes."""
        calculator = self.model.calculator
        return _evaluated(
            lambda: {
                "stress": voigt(calculator.get_stress(atoms)),
                "forces": calculator.get_forces(atoms),
                "energy": calculator.get_potential_energy(atoms),
            },
            len(atoms),
        )


def _evaluated(call: Callable[[], Record], n_atoms: int) -> Record:
    started = time.perf_counter()
    try:
        values = {name: np.array(value, dtype=float) for name, value in call().items()}
    except Exception as exception:
        traceback.print_exc()
        return as_failure(exception).record() | {"raised": True}
    for name, value in values.items():
        if not np.isfinite(value).all():
            return {"error": DIVERGED, "message": f"non-finite {name}"}
    cost = {"atom_calls": n_atoms, "model_seconds": time.perf_counter() - started}
    return {"error": NONE} | cost | {name: value.tolist() for name, value in values.items()}
