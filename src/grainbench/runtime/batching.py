"""Evaluate many small cells together, since one alone leaves a GPU idle."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ase import Atoms

from grainbench.runtime.model import Model

# A CPU gains nothing from batches that outgrow its cache.
_ATOMS_PER_BATCH = {"cpu": 64, "cuda": 4096}


class BatchedModel(Model):
    """Subclasses give `batch_energies`. Batches are sized by atoms, and halved when memory runs out."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.atoms_per_batch = _ATOMS_PER_BATCH["cuda" if self.device.startswith("cuda") else "cpu"]

    def batch_energies(self, structures: Sequence[Atoms]) -> list[float]:
        raise NotImplementedError

    def energies(self, structures: Sequence[Atoms]) -> list[float]:
        energies: list[float] = []
        while len(energies) < len(structures):
            batch = self._next_batch(structures[len(energies) :])
            try:
                energies += self.batch_energies(batch)
            except (RuntimeError, MemoryError) as error:
                if len(batch) == 1 or not _is_out_of_memory(error):
                    raise
                self.atoms_per_batch = sum(map(len, batch)) // 2
        return energies

    def _next_batch(self, waiting: Sequence[Atoms]) -> Sequence[Atoms]:
        count, atoms = 1, len(waiting[0])
        while count < len(waiting) and atoms + len(waiting[count]) <= self.atoms_per_batch:
            atoms += len(waiting[count])
            count += 1
        return waiting[:count]


def _is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or any(
        words in str(error).lower() for words in ("out of memory", "can't allocate memory")
    )
