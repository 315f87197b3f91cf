"""Correct a model whose energy per atom depends on the size of the cell.

A boundary's energy is then referred to a perfect crystal of the boundary's own size. Every energy is
corrected as it leaves the model, so that each stage can still subtract N times the energy per atom.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from ase import Atoms

from grainbench.core.engine import Engine, Request, T
from grainbench.core.results import Failure, R, sound
from grainbench.geometry.cells import supercells
from grainbench.runtime.engine import BaseEngine

_LARGE = 100  # atoms


class PerfectCrystals:
    """The energies of one crystal's supercells, each computed when it is first needed."""

    def __init__(self, engine: Engine, primitive: Atoms) -> None:
        self._engine, self._primitive = engine, primitive
        self._energies: dict[int, float] = {}

    @cached_property
    def energy_per_atom(self) -> float:
        """The energy that one more atom adds to a large crystal, in eV."""
        sizes, energies = self._around(max(_LARGE, len(self._primitive)))
        return (energies[1] - energies[0]) / (sizes[1] - sizes[0])

    def offset(self, n_atoms: int) -> float:
        """The energy of a perfect crystal of this size, minus `n_atoms * energy_per_atom`, in eV."""
        sizes, energies = self._around(n_atoms)
        return float(np.interp(n_atoms, sizes, energies - self.energy_per_atom * np.array(sizes)))

    def _around(self, n_atoms: int) -> tuple[list[int], list[float]]:
        """The sizes and energies of the two supercells on either side of this size."""
        cells = supercells(self._primitive)
        pair = [next(cells), next(cells)]
        while len(pair[1]) <= n_atoms:
            pair = [pair[1], next(cells)]
        for cell in pair:
            if len(cell) not in self._energies:
                self._energies[len(cell)] = sound(self._engine.energies([cell])).energies[0]
        return [len(cell) for cell in pair], [self._energies[len(cell)] for cell in pair]


class ExtensiveEngine(BaseEngine):
    """Subtracts from each energy the offset of a perfect crystal with as many atoms."""

    def __init__(self, engine: Engine, primitive: Atoms) -> None:
        self._engine, self._crystals = engine, PerfectCrystals(engine, primitive)

    def ask(self, request: Request[R]) -> R | Failure:
        offsets = {size: self._crystals.offset(size) for size in set(map(len, request.cells))}
        return self._engine.ask(replace(request, offsets=offsets))

    def side_by_side(self, functions: Sequence[Callable[[], T]]) -> list[T]:
        return self._engine.side_by_side(functions)
