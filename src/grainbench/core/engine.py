"""What a stage may ask of a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ase import Atoms

from grainbench.core.results import Failure, Relaxed, Result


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


@dataclass(frozen=True, kw_only=True)
class Energies(Result):
    energies: list[float]


@dataclass(frozen=True, kw_only=True)
class Derivatives(Result):
    energy: float
    forces: list[list[float]]
    stress: list[float]  # Voigt order, eV/Å³


@dataclass(frozen=True, kw_only=True)
class Loaded(Result):
    device: str
    elements: list[str] | None = None  # as the model states them, where it does
    warning: str | None = None


class Engine(Protocol):
    """Each call returns a result or a failure, whatever the model does."""

    def relax(self, atoms: Atoms, how: Relaxation) -> Relaxed | Failure: ...

    def energies(self, structures: Sequence[Atoms]) -> Energies | Failure: ...

    def derivatives(self, atoms: Atoms) -> Derivatives | Failure: ...
