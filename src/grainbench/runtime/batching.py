"""Evaluate many small cells together, since one alone leaves a GPU idle."""

import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from ase import Atoms

from grainbench.core.engine import SAME_ENERGY, Answer
from grainbench.runtime.model import Model, voigt

T = TypeVar("T", float, Answer)
Elements = frozenset[int]
_ATOMS_PER_GPU_BATCH = 4096


class BatchedModel(Model):
    """Subclasses evaluate one batch. Batches are sized by atoms, and halved when memory runs out."""

    atoms_per_cpu_batch = 64  # a CPU gains nothing from batches that outgrow its cache

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        on_gpu, chosen = self.device.startswith("cuda"), os.environ.get("GRAINBENCH_ATOMS_PER_BATCH")
        default = _ATOMS_PER_GPU_BATCH if on_gpu else self.atoms_per_cpu_batch
        self.atoms_per_batch = int(chosen) if chosen else default
        self._tried_together: set[frozenset[Elements]] = set()
        self.shares_calls = (on_gpu or bool(chosen)) and self.atoms_per_batch > 1

    def batch_energies(self, structures: Sequence[Atoms]) -> list[float]:
        raise NotImplementedError

    def batch_derivatives(self, structures: Sequence[Atoms]) -> list[Answer]:
        raise NotImplementedError

    def energies(self, structures: Sequence[Atoms]) -> list[float]:
        return self._in_batches(self.batch_energies, structures)

    def derivatives(self, structures: Sequence[Atoms], with_stress: bool = True) -> list[Answer]:
        return self._in_batches(self.batch_derivatives, structures)

    def batch_size(self, waiting: Sequence[Atoms]) -> int:
        return max(int((np.cumsum([len(atoms) for atoms in waiting]) <= self.atoms_per_batch).sum()), 1)

    def _in_batches(
        self, evaluate: Callable[[Sequence[Atoms]], list[T]], structures: Sequence[Atoms]
    ) -> list[T]:
        found: list[T] = []
        while waiting := structures[len(found) :]:
            batch = waiting[: self.batch_size(waiting)]
            try:
                answers = evaluate(batch)
                if self._matches_unbatched(batch, answers, evaluate):
                    found += answers
                else:
                    print("This model gives a cell another energy in a batch, so it is not batched.")
                    self.atoms_per_batch = 1
            except (RuntimeError, MemoryError) as error:
                if len(batch) == 1 or not _is_out_of_memory(error):
                    raise
                self.atoms_per_batch = sum(map(len, batch)) // 2
        return found

    def _matches_unbatched(
        self, batch: Sequence[Atoms], answers: list[T], evaluate: Callable[[Sequence[Atoms]], list[T]]
    ) -> bool:
        """Whether batching leaves each cell's energy unchanged. Each pair of compositions is tested once."""
        if len(batch) == 1:
            return True
        places = {frozenset(atoms.numbers.tolist()): place for place, atoms in enumerate(batch)}
        untried = {frozenset((one, other)) for one in places for other in places} - self._tried_together
        for place in {places[elements] for pair in untried for elements in pair}:
            atoms = batch[place]
            together, alone = _energy(answers[place]), _energy(evaluate([atoms])[0])
            # A collapsed cell's energy is large, and so is its rounding.
            if not np.isclose(together, alone, 1e-6, SAME_ENERGY * len(atoms), equal_nan=True):
                return False
        self._tried_together |= untried
        return True


def _energy(answer: float | Answer) -> float:
    return answer.energy if isinstance(answer, Answer) else answer


def totals(structures: Sequence[Atoms], atom_energies: Any) -> Any:
    """Each cell's energy, summed in float64. A network's own sum in float32 loses 0.1 eV in 1,000 atoms."""
    energies = atom_energies.detach().cpu().double().ravel()
    by_cell = energies.split([len(atoms) for atoms in structures])
    return energies.new_tensor([float(part.sum()) for part in by_cell])


def split_answers(structures: Sequence[Atoms], energies: Any, forces: Any, stresses: Any) -> list[Answer]:
    """Split a batch's tensors into an answer per cell. The cells' forces are concatenated."""
    energies, forces, stresses = (
        tensor.detach().cpu().numpy().astype(float) for tensor in (energies, forces, stresses)
    )
    by_cell = np.split(forces, np.cumsum([len(atoms) for atoms in structures])[:-1])
    return [
        Answer(float(e), f, voigt(s)) for e, f, s in zip(energies.ravel(), by_cell, stresses, strict=True)
    ]


def _is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or any(
        words in str(error).lower() for words in ("out of memory", "can't allocate memory")
    )
