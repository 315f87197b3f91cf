"""Typed results, and the flat JSON in which they are stored."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, TypedDict, TypeVar

import numpy as np
from ase import Atoms

from grainbench.core.errors import NONE

Json = dict[str, Any]
PLAIN, PRECONDITIONED = "plain", "preconditioned"  # the two kinds of BFGS


class _Frame(TypedDict):
    numbers: list[int]
    cell: list[list[float]]
    positions: list[list[float]]


class Cell(_Frame, total=False):
    """A periodic structure."""

    grain: list[int]


@dataclass(frozen=True, kw_only=True)
class Result:
    """The cost of a result. Only journals store structures, so a `structure` from elsewhere is None."""

    seconds: float = 0.0
    model_seconds: float = 0.0
    atom_calls: int = 0


@dataclass(frozen=True, kw_only=True)
class Failure(Result):
    """A failed calculation. A failed relaxation also records its optimiser and its last structure."""

    error: str  # one of the error classes
    message: str
    algo: str | None = None
    optimiser: str = PLAIN
    steps: int = 0
    max_steps: int | None = None
    structure: Cell | None = None


@dataclass(frozen=True, kw_only=True)
class Excluded(Result):
    """The method has no answer for this item, whatever the potential."""

    exclusion: str


@dataclass(frozen=True, kw_only=True)
class Static(Result):
    energy: float
    structure: Cell | None = None


@dataclass(frozen=True, kw_only=True)
class Relaxed(Static):
    algo: str
    optimiser: str = PLAIN
    steps: int
    n_atoms: int
    area: float
    max_steps: int | None = None


R = TypeVar("R", bound=Result)


class Failed(Exception):
    """The exception that carries a `Failure` out of a computation."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


def sound(outcome: R | Failure) -> R:
    """Return a successful result, or raise `Failed`."""
    if isinstance(outcome, Failure):
        raise Failed(outcome)
    return outcome


def to_json(outcome: Result) -> Json:
    return {"error": NONE} | {name: value for name, value in vars(outcome).items() if value is not None}


def from_json(kind: type[R], entry: Mapping[str, Any]) -> R | Failure | Excluded:
    """Rebuild an outcome. `kind` is the class of a success, and keys that are not fields are ignored."""
    actual: Any = Failure if entry["error"] != NONE else Excluded if entry.get("exclusion") else kind
    outcome: R = actual(**{name: entry[name] for name in _names(actual) if entry.get(name) is not None})
    return outcome


@cache
def _names(kind: type[Result]) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


def encode(atoms: Atoms) -> Cell:
    cell = Cell(
        numbers=atoms.numbers.tolist(), cell=atoms.cell.array.tolist(), positions=atoms.positions.tolist()
    )
    if "grain" in atoms.arrays:
        cell["grain"] = atoms.arrays["grain"].tolist()
    return cell


def decode(cell: Cell | None) -> Atoms:
    assert cell is not None, "only a result from a journal has its structure"
    atoms = Atoms(cell["numbers"], np.array(cell["positions"]), cell=np.array(cell["cell"]), pbc=True)
    if "grain" in cell:
        atoms.new_array("grain", np.array(cell["grain"]))
    return atoms


def packed(atoms: Atoms) -> str:
    """A structure as text, which a frozen dataclass can hold."""
    rounded = atoms.copy()
    rounded.cell, rounded.positions = atoms.cell.array.round(8) + 0.0, atoms.positions.round(8) + 0.0
    return json.dumps(encode(rounded), separators=(",", ":"))


def unpacked(text: str) -> Atoms:
    return decode(json.loads(text))
