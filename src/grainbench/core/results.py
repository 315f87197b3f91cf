"""What passes between a study and a model. Results are plain dicts, which travel as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from ase import Atoms

from grainbench.core.errors import DIVERGED, ENV_FLAKE

Record = dict[str, Any]

_DEVICE_FAULTS = (
    "out of memory",
    "outofmemory",
    "can't allocate memory",
    "cannot allocate memory",
    "failed to allocate",
    "bad_alloc",
    "resourceexhausted",
    "resource_exhausted",
    "cuda error",
    "cuda driver",
    "cublas_status",
    "cudnn_status",
)


@dataclass(frozen=True)
class Relaxation:
    """`cell` is `fixed`, `normal` (zz free), or `cubic` or `hexagonal` (a crystal keeps that symmetry)."""

    algo: str
    cell: str
    fmax: float
    max_steps: int

    @property
    def keeps_symmetry(self) -> bool:
        return self.cell in ("cubic", "hexagonal")


class Engine(Protocol):
    """Both calls return a record with an `error` class, whatever the model does."""

    def relax(self, atoms: Atoms, how: Relaxation) -> Record: ...

    def energies(self, structures: Sequence[Atoms]) -> Record: ...


class Failure(Exception):
    """An item could not be computed, for a reason of one of the error classes."""

    def __init__(self, error: str, message: str) -> None:
        super().__init__(message)
        self.error = error

    def record(self) -> Record:
        return {"error": self.error, "message": str(self)}


def as_failure(exception: BaseException) -> Failure:
    """Blame the machine where the exception points at it, and otherwise the model."""
    if isinstance(exception, Failure):
        return exception
    message = f"{type(exception).__name__}: {exception}"
    flake = isinstance(exception, (MemoryError, ImportError, OSError)) or any(
        fault in message.lower() for fault in _DEVICE_FAULTS
    )
    # TorchScript puts the cause after a long traceback of its own.
    shortened = message if len(message) <= 600 else f"{message[:300]} … {message[-300:]}"
    return Failure(ENV_FLAKE if flake else DIVERGED, shortened)


def encode(atoms: Atoms) -> Record:
    encoded = {
        "numbers": atoms.numbers.tolist(),
        "cell": atoms.cell.array.tolist(),
        "positions": atoms.positions.tolist(),
    }
    if "grain" in atoms.arrays:
        encoded["grain"] = atoms.arrays["grain"].tolist()
    return encoded


def decode(encoded: Record) -> Atoms:
    atoms = Atoms(
        encoded["numbers"], np.array(encoded["positions"]), cell=np.array(encoded["cell"]), pbc=True
    )
    if "grain" in encoded:
        atoms.new_array("grain", np.array(encoded["grain"]))
    return atoms
