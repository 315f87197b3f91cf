"""What a stage may ask of a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from ase import Atoms

from grainbench.core.results import PLAIN, PRECONDITIONED, Failure, Json, Relaxed, Result

SAME_ENERGY = 2e-5  # eV per atom; above a float32 model's rounding, and under 0.001 J/m² in a boundary


@dataclass(frozen=True)
class Relaxation:
    """`cell` is `fixed`, `normal` (zz free), or `cubic` or `hexagonal` (a crystal keeps that symmetry).

    With `free`, all of a crystal's cell is; with `layers`, zz is free and the atoms move only along z.
    Only the first two can be preconditioned, and `paired`, which always is: see `runtime/paired.py`.
    """

    algo: str
    cell: str
    fmax: float
    max_steps: int
    optimiser: str = PLAIN  # which BFGS
    # The rest is for a `paired` cell. The steps of its anneal count towards `max_steps`.
    hopeless_above: float | None = None  # eV; one that will end above this may stop unconverged
    anneal_steps: int = 0
    thermal_energy: float = 0.0  # eV, at the anneal's start
    stiffness: float = 0.0  # eV/Å², of one atom in its crystal
    seed: int = 0

    @property
    def is_preconditioned(self) -> bool:
        return self.algo == "bfgs" and self.optimiser == PRECONDITIONED

    @property
    def keeps_symmetry(self) -> bool:
        return self.cell in ("cubic", "hexagonal")

    @property
    def is_of_crystal(self) -> bool:
        return self.keeps_symmetry or self.cell == "free"


@dataclass(frozen=True, kw_only=True)
class Energies(Result):
    energies: list[float]


@dataclass(frozen=True, kw_only=True)
class Derivatives(Result):
    energy: float
    forces: list[list[float]]
    stress: list[float]  # Voigt order, eV/Å³


@dataclass(frozen=True, kw_only=True)
class Ended(Result):
    outcomes: dict[str, Json]


@dataclass(frozen=True, kw_only=True)
class Loaded(Result):
    device: str
    elements: list[str] | None = None  # as the model states them, where it does
    warning: str | None = None
    relaxes_together: bool = False


class Engine(Protocol):
    """Each call returns a result or a failure, whatever the model does."""

    def relax(self, atoms: Atoms, how: Relaxation) -> Relaxed | Failure: ...

    def energies(self, structures: Sequence[Atoms]) -> Energies | Failure: ...

    def derivatives(self, atoms: Atoms) -> Derivatives | Failure: ...


class BatchEngine(Engine, Protocol):
    def relaxes_together(self) -> bool:
        """Whether its model gains by `relax_some`."""

    def relax_some(self, new: Mapping[str, tuple[Atoms, Relaxation]]) -> dict[str, Relaxed | Failure]:
        """Add these to its unfinished relaxations, and step them together until some end. Returns those."""


@runtime_checkable
class Foreseeing(Protocol):
    def expect(self, requests: Sequence[tuple[Atoms, Relaxation]]) -> None:
        """These relaxations are about to be asked for, so it may do them together now."""


def foretell(engine: Engine, requests: Sequence[tuple[Atoms, Relaxation]]) -> None:
    if isinstance(engine, Foreseeing):
        engine.expect(requests)
