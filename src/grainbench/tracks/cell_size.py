"""Correct a model whose energy per atom depends on the size of the cell.

A boundary's energy is then referred to a perfect crystal of the boundary's own size. Every energy is
corrected as it leaves the model, so that each stage can still subtract N times the energy per atom.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from ase import Atoms

from grainbench.core.engine import Derivatives, Energies, Engine, Relaxation, foretell
from grainbench.core.results import Failure, Relaxed, sound
from grainbench.geometry.cells import supercells

_LARGE = 100  # atoms


class PerfectCrystals:
    """The energies of one crystal's supercells, each computed when it is first needed."""

    def __init__(self, engine: Engine, primitive: Atoms) -> None:
        self._engine, self._primitive = engine, primitive
        self._energies: dict[int, float] = {}

    @cached_property
    def energy_per_atom(self) -> float:
        """What one more atom adds to a large crystal, in eV."""
        sizes, energies = self._around(max(_LARGE, len(self._primitive)))
        return (energies[1] - energies[0]) / (sizes[1] - sizes[0])

    def offset(self, n_atoms: int) -> float:
        """What a perfect crystal of this size has beyond its atoms' share, in eV."""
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


class ExtensiveEngine:
    """Takes from each energy the offset of a perfect crystal with as many atoms."""

    def __init__(self, engine: Engine, primitive: Atoms) -> None:
        self._engine, self._offset = engine, cache(PerfectCrystals(engine, primitive).offset)

    def relax(self, atoms: Atoms, how: Relaxation) -> Relaxed | Failure:
        answer = self._engine.relax(atoms, self._uncorrected(atoms, how))
        if isinstance(answer, Failure):
            return answer
        return replace(answer, energy=answer.energy - self._offset(len(atoms)))

    def expect(self, requests: Sequence[tuple[Atoms, Relaxation]]) -> None:
        foretell(self._engine, [(atoms, self._uncorrected(atoms, how)) for atoms, how in requests])

    def energies(self, structures: Sequence[Atoms]) -> Energies | Failure:
        answer = self._engine.energies(structures)
        if isinstance(answer, Failure):
            return answer
        offsets = [self._offset(len(atoms)) for atoms in structures]
        return replace(answer, energies=np.subtract(answer.energies, offsets).tolist())

    def derivatives(self, atoms: Atoms) -> Derivatives | Failure:
        answer = self._engine.derivatives(atoms)
        if isinstance(answer, Failure):
            return answer
        return replace(answer, energy=answer.energy - self._offset(len(atoms)))

    def _uncorrected(self, atoms: Atoms, how: Relaxation) -> Relaxation:
        if how.hopeless_above is None:
            return how
        return replace(how, hopeless_above=how.hopeless_above + self._offset(len(atoms)))
