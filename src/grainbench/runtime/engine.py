"""The engine that answers with a model in the same process."""

from __future__ import annotations

import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from ase import Atoms

from grainbench.core.engine import Derivatives, Energies, Relaxation
from grainbench.core.errors import DIVERGED
from grainbench.core.results import Failure, R, Relaxed
from grainbench.runtime.descent import Pool, descend
from grainbench.runtime.faults import as_failure
from grainbench.runtime.model import Model


class LocalEngine:
    def __init__(self, model: Model) -> None:
        self.model, self._pool = model, Pool(model)

    def relax(self, atoms: Atoms, how: Relaxation) -> Relaxed | Failure:
        if how.is_preconditioned:
            return descend(atoms, self.model, how)
        from grainbench.runtime.relax import relax  # ASE's optimisers take half a second to import

        return relax(atoms, self.model, how)

    def relaxes_together(self) -> bool:
        return self.model.relaxes_together

    def relax_some(self, new: Mapping[str, tuple[Atoms, Relaxation]]) -> dict[str, Relaxed | Failure]:
        for name, (atoms, how) in new.items():
            self._pool.add(name, atoms, how)
        return self._pool.advance()

    def energies(self, structures: Sequence[Atoms]) -> Energies | Failure:
        return _evaluated(
            Energies, lambda: {"energies": self.model.energies(structures)}, sum(map(len, structures))
        )

    def derivatives(self, atoms: Atoms) -> Derivatives | Failure:
        """Stress, forces and energy, by the route that a relaxation takes."""
        return _evaluated(Derivatives, lambda: self.model.derivatives([atoms])[0]._asdict(), len(atoms))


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
