"""What every engine shares, and the engine whose model is in the same process."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

from ase import Atoms

from grainbench.core.engine import Derivatives, Energies, Relaxation, Request, T
from grainbench.core.results import Failure, R, Relaxed, Result
from grainbench.runtime.model import Model
from grainbench.runtime.pool import Pool
from grainbench.runtime.requests import GetDerivatives, GetEnergies, Relax


class BaseEngine(ABC):
    """The base of an `Engine`. A subclass supplies only `ask`."""

    @abstractmethod
    def ask(self, request: Request[R]) -> R | Failure: ...

    def relax(self, atoms: Atoms, how: Relaxation) -> Relaxed | Failure:
        return self.ask(Relax([atoms], how))

    def energies(self, structures: Sequence[Atoms]) -> Energies | Failure:
        return self.ask(GetEnergies(structures))

    def derivatives(self, atoms: Atoms) -> Derivatives | Failure:
        return self.ask(GetDerivatives([atoms]))

    def side_by_side(self, functions: Sequence[Callable[[], T]]) -> list[T]:
        return [function() for function in functions]


class PoolEngine(BaseEngine):
    """An engine that hands its requests to a model's pool, in this process or in another."""

    @abstractmethod
    def shares_calls(self) -> bool:
        """Whether the model gains by having several requests in its pool."""

    @abstractmethod
    def advance(self, new: Mapping[int, Request[Any]]) -> dict[int, Result]:
        """Add the requests and return those that have ended, as `Pool.advance` does."""

    def ask(self, request: Request[R]) -> R | Failure:
        return cast("R | Failure", self.advance({0: request})[0])


class LocalEngine(PoolEngine):
    def __init__(self, model: Model) -> None:
        self.model, self._pool = model, Pool(model)

    def shares_calls(self) -> bool:
        return self.model.shares_calls

    def advance(self, new: Mapping[int, Request[Any]]) -> dict[int, Result]:
        return self._pool.advance(new)
