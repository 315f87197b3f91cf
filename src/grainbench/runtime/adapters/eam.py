"""Tabulated embedded-atom potentials (eam/alloy, eam/fs and funcfl), with the numbers that LAMMPS gives.

Each pair is taken once, and a scan computes no force.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ase import Atoms
from ase.calculators.calculator import Calculator, all_changes
from ase.data import chemical_symbols

from grainbench.core.potential import ModelSpec
from grainbench.runtime.adapters.eam_file import Tables, read_tables
from grainbench.runtime.adapters.eam_splines import Splines
from grainbench.runtime.bonds import bonds_within, sums_by_atom
from grainbench.runtime.model import Model, voigt


class _Calculator(Calculator):
    implemented_properties = ["energy", "free_energy", "forces", "stress"]  # noqa: RUF012

    def __init__(self, tables: Tables) -> None:
        super().__init__()
        self.symbols, self.cutoff = tables.symbols, tables.cutoff
        self.highest_density = tables.highest_density
        self.embedding = Splines(tables.embedding, tables.density_step)
        # Both are indexed by the two atoms' kinds. A density's first index is the atom that gives it.
        self.pair = Splines(tables.pair, tables.distance_step)
        density = tables.density if tables.density.ndim == 3 else tables.density[:, None]
        self.density = Splines(np.broadcast_to(density, tables.pair.shape), tables.distance_step)

    def calculate(self, atoms: Any = None, properties: Any = None, system_changes: Any = all_changes) -> None:
        super().calculate(atoms, properties, system_changes)
        self.results = self.evaluate(atoms, with_forces=True)

    @np.errstate(invalid="ignore", over="ignore")  # beside a pole the answer is NaN, which callers catch
    def evaluate(self, atoms: Atoms, with_forces: bool) -> dict[str, Any]:
        if not atoms.pbc.all():
            raise ValueError("the eam adapter takes only cells that are periodic along all three vectors")
        kinds, bonds = self._kinds(atoms), bonds_within(self.cutoff, atoms.positions, atoms.cell.array)
        first, second, r = bonds.first, bonds.second, bonds.lengths
        onward = kinds[first] * len(self.symbols) + kinds[second]
        back = kinds[second] * len(self.symbols) + kinds[first]
        alike = (onward == back).all()

        at_first = self.density.at(back, r)
        at_second = at_first if alike else self.density.at(onward, r)
        densities = np.bincount(first, at_first.values, len(atoms))
        densities = densities + np.bincount(second, at_second.values, len(atoms))
        embedding, pair = self.embedding.at(kinds, densities), self.pair.at(onward, r)
        # Above the table, the embedding energy is extrapolated linearly.
        excess = np.maximum(densities - self.highest_density, 0)
        pair_energies = pair.values / r
        energy = float((embedding.values + embedding.slopes * excess).sum() + pair_energies.sum())
        if not with_forces:
            return {"energy": energy}
        slopes = embedding.slopes[first] * at_first.slopes + embedding.slopes[second] * at_second.slopes
        slopes = slopes + (pair.slopes - pair_energies) / r
        pulls = bonds.vectors * (slopes / r)[:, None]
        forces = sums_by_atom(len(atoms), first, pulls) - sums_by_atom(len(atoms), second, pulls)
        stress = voigt(bonds.vectors.T @ pulls) / atoms.get_volume()
        return {"energy": energy, "free_energy": energy, "forces": forces, "stress": stress}

    def _kinds(self, atoms: Atoms) -> np.ndarray:
        """Each atom's index in the tables. If a symbol repeats, the first is taken, as in LAMMPS."""
        numbers, which = np.unique(atoms.numbers, return_inverse=True)
        symbols = [chemical_symbols[number] for number in numbers]
        if lacking := [symbol for symbol in symbols if symbol not in self.symbols]:
            raise ValueError(f"the file has no tables for {' '.join(lacking)}")
        return np.asarray(np.array([self.symbols.index(symbol) for symbol in symbols])[which])


class _Eam(Model):
    def energies(self, structures: Sequence[Atoms]) -> list[float]:
        return [self.calculator.evaluate(atoms, with_forces=False)["energy"] for atoms in structures]


def load(spec: ModelSpec) -> Model:
    assert spec.path is not None
    tables = read_tables(Path(spec.path))
    return _Eam(_Calculator(tables), elements=tables.symbols)
