"""What a stage may ask of a model. The kinds of request are in `runtime/requests.py`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar, get_args

import numpy as np
from ase import Atoms

from grainbench.core.errors import unknown
from grainbench.core.results import PLAIN, PRECONDITIONED, Failure, R, Relaxed, Result
from grainbench.core.symmetry import Symmetry

T = TypeVar("T")
SAME_ENERGY = 2e-5  # eV per atom; above a float32 model's rounding, and under 0.001 J/m² in a boundary

CellFreedom = Literal[
    "fixed",
    "normal",  # zz is free
    "layers",  # zz is free, and the atoms move only along z
    "cubic",  # a crystal that stays cubic
    "hexagonal",
    "free",  # every component of a crystal's cell is free
    "paired",  # a trial of the search: see `runtime/optimisers/paired.py`
]


@dataclass(frozen=True)
class Relaxation:
    """How to relax a cell. Any ASE constraints are on the cell itself."""

    algo: str
    cell: CellFreedom
    fmax: float
    max_steps: int
    optimiser: str = PLAIN  # which BFGS; only a `fixed` or a `normal` cell has the choice
    symmetry: Symmetry | None = None  # a space group that the cell has, and that each step keeps
    # The rest is for a `paired` cell. Annealing steps count towards `max_steps`.
    hopeless_above: float | None = None  # eV; a trial that will end above this may stop unconverged
    anneal_steps: int = 0
    thermal_energy: float = 0.0  # eV, at the anneal's start
    stiffness: float = 0.0  # eV/Å², of one atom in its crystal
    seed: int = 0

    def __post_init__(self) -> None:
        known = {
            "algo": ("bfgs", "fire"),
            "cell": get_args(CellFreedom),
            "optimiser": (PLAIN, PRECONDITIONED),
        }
        for name, choices in known.items():
            if getattr(self, name) not in choices:
                raise ValueError(unknown(name, getattr(self, name), choices))

    @property
    def is_preconditioned(self) -> bool:
        chosen = self.algo == "bfgs" and self.optimiser == PRECONDITIONED
        return self.cell == "paired" or (chosen and self.cell in ("fixed", "normal"))

    @property
    def is_of_parent(self) -> bool:
        return self.cell in ("cubic", "hexagonal")

    @property
    def is_of_crystal(self) -> bool:
        return self.is_of_parent or self.cell == "free"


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
    shares_calls: bool = False  # whether several requests gain by sharing the model's calls


class Call(NamedTuple):
    """One step of a request: the cells to evaluate, and the highest derivative that is needed."""

    cells: Sequence[Atoms]
    wanted: Literal["energy", "forces", "stress"]


class Answer(NamedTuple):
    """The model's answer for one cell. Forces or stress that were not asked for may be zero, or empty."""

    energy: float
    forces: np.ndarray
    stress: np.ndarray  # Voigt order, eV/Å³


Steps = Generator[Call, list[Answer], R | Failure]


@dataclass(frozen=True)
class Request(ABC, Generic[R]):
    """A calculation for a model. It is sent whole, with its cells' constraints and momenta."""

    cells: Sequence[Atoms]
    # In eV, by a cell's number of atoms: subtracted from the energy of a model that is not extensive.
    offsets: Mapping[int, float] = field(default_factory=dict, kw_only=True)

    @abstractmethod
    def steps(self) -> Steps[R]:
        """Yield each model call and receive its answers. A model's failure raises `Failed` at the yield."""


class Engine(Protocol):
    """A model as a stage sees it. Each request gets a result or a failure, whatever the model does."""

    def ask(self, request: Request[R]) -> R | Failure: ...

    def relax(self, atoms: Atoms, how: Relaxation) -> Relaxed | Failure: ...

    def energies(self, structures: Sequence[Atoms]) -> Energies | Failure: ...

    def derivatives(self, atoms: Atoms) -> Derivatives | Failure: ...

    def side_by_side(self, functions: Sequence[Callable[[], T]]) -> list[T]:
        """Run the functions and return their results. Their requests are batched if the model gains."""
