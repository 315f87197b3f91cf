"""Tabulated embedded-atom potentials (eam/alloy, eam/fs and funcfl), through matscipy."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ase import Atoms
from ase.data import atomic_numbers
from matscipy.calculators.eam import EAM
from matscipy.neighbours import neighbour_list
from scipy.interpolate import CubicSpline

from grainbench.core.potential import ModelSpec
from grainbench.runtime.adapters.eam_file import POLE, Tables, read_tables
from grainbench.runtime.model import Model


class _Spline(CubicSpline):
    def derivative(self, n: int = 1) -> Any:  # matscipy passes the order under this name
        return super().derivative(n)


class _Eam(Model):
    def energies(self, structures: Sequence[Atoms]) -> list[float]:
        return [self._energy(atoms) for atoms in structures]

    def _energy(self, atoms: Atoms) -> float:
        eam = self.calculator
        if (atoms.numbers != atoms.numbers[0]).any():
            return float(eam.get_potential_energy(atoms))
        # A scan's cells hold one element, and need none of the forces that take most of the time.
        index = list(self.elements or ()).index(atoms.symbols[0])
        first, distances = neighbour_list("id", atoms, eam._db_cutoff)
        density = eam.f[index][index] if isinstance(eam.f[index], list) else eam.f[index]
        densities = np.bincount(first, weights=density(distances), minlength=len(atoms))
        return float(eam.F[index](densities).sum() + (eam.rep[index][index](distances) / distances).sum() / 2)


def load(spec: ModelSpec) -> Model:
    assert spec.path is not None
    tables = read_tables(Path(spec.path))
    symbols = tables.symbols
    # matscipy would add up both embedding energies of a symbol that repeats. LAMMPS takes the first.
    numbers = [0 if s in symbols[:index] else atomic_numbers.get(s, 0) for index, s in enumerate(symbols)]
    calculator = EAM(
        atomic_numbers=np.array(numbers),
        F=[_embedding_spline(tables.density_step, table) for table in tables.embedding],
        f=_distance_splines(tables, tables.density),
        rep=_distance_splines(tables, tables.pair),
        cutoff=tables.cutoff,
    )
    return _Eam(calculator, elements=symbols)


def _spline(step: float, table: np.ndarray) -> Any:
    """matscipy's own spline, in a form that finds its interval by bisection.

    A spline feels every entry. In LAMMPS a pole spoils only the intervals beside it, and so it does here.
    """
    grid = np.arange(len(table)) * step
    sound = np.abs(table) < POLE
    if sound.all():
        return _Spline(grid, table)
    bridged = CubicSpline(grid[sound], table[sound])(grid) if sound.sum() > 1 else np.zeros(len(grid))
    spline = _Spline(grid, bridged)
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
