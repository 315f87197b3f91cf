"""Tabulated embedded-atom potentials (eam/alloy, eam/fs and funcfl).

The numbers are those of matscipy's calculator. Taking each pair once, and no force in a scan, makes
them about three times cheaper.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ase import Atoms
from ase.calculators.calculator import Calculator, all_changes
from ase.data import chemical_symbols
from scipy.interpolate import CubicSpline

from grainbench.core.potential import ModelSpec
from grainbench.runtime.adapters.eam_file import POLE, Tables, read_tables
from grainbench.runtime.bonds import bonds_within
from grainbench.runtime.model import Model, voigt
from grainbench.runtime.stiffness import sums_by_atom


class _Calculator(Calculator):
    implemented_properties = ["energy", "free_energy", "forces", "stress"]  # noqa: RUF012

    def __init__(self, tables: Tables) -> None:
        super().__init__()
        self.symbols, self.cutoff = tables.symbols, tables.cutoff
        self.embedding = [_embedding_spline(tables.density_step, table) for table in tables.embedding]
        # Both are listed by the two atoms' kinds. A density's first is the atom that gives it.
        self.pair = [spline for row in _distance_splines(tables, tables.pair) for spline in row]
        self.density = [
            spline
            for given in _distance_splines(tables, tables.density)
            for spline in (given if isinstance(given, list) else [given] * len(self.symbols))
        ]

    def calculate(self, atoms: Any = None, properties: Any = None, system_changes: Any = all_changes) -> None:
        super().calculate(atoms, properties, system_changes)
        self.results = self.evaluate(atoms, with_forces=True)

    def evaluate(self, atoms: Atoms, with_forces: bool) -> dict[str, Any]:
        if not atoms.pbc.all():
            raise ValueError("the eam adapter takes only cells that are periodic along all three vectors")
        kinds, bonds = self._kinds(atoms), bonds_within(self.cutoff, atoms.positions, atoms.cell.array)
        first, second, r = bonds.first, bonds.second, bonds.lengths
        onward = kinds[first] * len(self.symbols) + kinds[second]
        back = kinds[second] * len(self.symbols) + kinds[first]

        def felt(order: int) -> tuple[np.ndarray, np.ndarray]:
            """The density at each pair's first atom and at its second, or their derivatives."""
            at_first = _by_kind(self.density, back, r, order)
            return at_first, at_first if (onward == back).all() else _by_kind(self.density, onward, r, order)

        at_first, at_second = felt(0)
        densities = np.bincount(first, at_first, len(atoms)) + np.bincount(second, at_second, len(atoms))
        pair = _by_kind(self.pair, onward, r, 0) / r
        energy = float(_by_kind(self.embedding, kinds, densities, 0).sum() + pair.sum())
        if not with_forces:
            return {"energy": energy}
        embedding, (at_first, at_second) = _by_kind(self.embedding, kinds, densities, 1), felt(1)
        slopes = embedding[first] * at_first + embedding[second] * at_second
        slopes += (_by_kind(self.pair, onward, r, 1) - pair) / r
        pulls = bonds.vectors * (slopes / r)[:, None]
        forces = sums_by_atom(len(atoms), first, pulls) - sums_by_atom(len(atoms), second, pulls)
        stress = voigt(bonds.vectors.T @ pulls) / atoms.get_volume()
        return {"energy": energy, "free_energy": energy, "forces": forces, "stress": stress}

    def _kinds(self, atoms: Atoms) -> np.ndarray:
        """Of a symbol that repeats, LAMMPS takes the first."""
        numbers, which = np.unique(atoms.numbers, return_inverse=True)
        symbols = [chemical_symbols[number] for number in numbers]
        if lacking := [symbol for symbol in symbols if symbol not in self.symbols]:
            raise ValueError(f"the file has no tables for {' '.join(lacking)}")
        return np.asarray(np.array([self.symbols.index(symbol) for symbol in symbols])[which])


def _by_kind(splines: Sequence[Any], kinds: np.ndarray, x: np.ndarray, order: int) -> np.ndarray:
    values = np.empty(len(x))
    for kind in np.flatnonzero(np.bincount(kinds)).tolist():
        chosen = kinds == kind
        values[chosen] = splines[kind](x[chosen], order)
    return values


class _Eam(Model):
    def energies(self, structures: Sequence[Atoms]) -> list[float]:
        return [self.calculator.evaluate(atoms, with_forces=False)["energy"] for atoms in structures]


def load(spec: ModelSpec) -> Model:
    assert spec.path is not None
    tables = read_tables(Path(spec.path))
    return _Eam(_Calculator(tables), elements=tables.symbols)


def _spline(step: float, table: np.ndarray) -> Any:
    """The same cubic spline as matscipy's.

    A spline feels every entry. In LAMMPS a pole spoils only the intervals beside it, and so it does here.
    """
    grid = np.arange(len(table)) * step
    sound = np.abs(table) < POLE
    if sound.all():
        return CubicSpline(grid, table)
    bridged = CubicSpline(grid[sound], table[sound])(grid) if sound.sum() > 1 else np.zeros(len(grid))
    spline = CubicSpline(grid, bridged)
    beside = ~(sound[:-1] & sound[1:])
    values = np.where(np.isfinite(table), table, np.nan)
    spline.c[:2, beside] = 0
    spline.c[2:, beside] = np.array([np.diff(values) / step, values[:-1]])[:, beside]
    return spline


def _distance_splines(tables: Tables, values: np.ndarray) -> Any:
    if values.ndim > 1:
        return [_distance_splines(tables, inner) for inner in values]
    spline = _spline(tables.distance_step, values)
    if tables.ends_before_cutoff:  # a cubic cannot go that far: LAMMPS holds the last value
        spline.extend(np.array([[0], [0], [0], [values[-1]]]), np.array([tables.cutoff]))
    return spline


def _embedding_spline(step: float, table: np.ndarray) -> Any:
    """Past the table's end, go straight on as LAMMPS does: a cubic could dive there and win a scan."""
    spline = _spline(step, table)
    end = spline.x[-1]
    spline.extend(np.array([[0], [0], [spline(end, 1)], [spline(end)]]), np.array([end + step]))
    return spline
