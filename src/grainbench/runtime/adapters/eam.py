"""Tabulated embedded-atom potentials (eam/alloy, eam/fs and funcfl), through matscipy."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ase import Atoms
from ase.data import atomic_numbers, chemical_symbols
from matscipy.calculators.eam import EAM, read_eam
from matscipy.neighbours import neighbour_list
from scipy.interpolate import CubicSpline

from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import Model


def read_tables(path: Path) -> tuple[list[str], Any, np.ndarray, np.ndarray, np.ndarray]:
    """The elements, the grids, and the embedding, density and pair tables."""
    with path.open("rb") as stream:
        if re.fullmatch(
            rb"\s*\d+\s+\S+\s+\d+(\s+[\d.eE+-]+){3}\s*", [stream.readline() for _ in range(5)][4]
        ):
            raise ValueError("it is in the eam/he form, which the lammps adapter reads")
    # Only one kind fits a file's length, so the name just decides whose complaint is shown.
    named = {".eam": "eam", ".fs": "eam/fs"}.get(path.suffix.lower(), "eam/alloy")
    complaints = []
    for kind in dict.fromkeys([named, "eam/alloy", "eam/fs", "eam"]):
        try:
            _, grids, embedding, density, pair = read_eam(str(path), kind=kind)
        except (ValueError, IndexError) as error:
            complaints.append(error if isinstance(error, ValueError) else "its header is incomplete")
            continue
        # Real setfl files give wrong atomic numbers. Their line of symbols is right.
        symbols = [chemical_symbols[grids.atomic_numbers[0]]] if kind == "eam" else grids.symbols
        return [symbol.capitalize() for symbol in symbols], grids, embedding, density, pair
    raise ValueError(complaints[0])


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
    symbols, grids, embedding, density, pair = read_tables(Path(spec.path))
    calculator = EAM(
        atomic_numbers=np.array([atomic_numbers.get(symbol, 0) for symbol in symbols]),
        F=[_embedding_spline(grids.density_grid_spacing, table) for table in embedding],
        f=_splines(grids.distance_grid_spacing, density),
        rep=_splines(grids.distance_grid_spacing, pair),
        cutoff=grids.cutoff,
    )
    return _Eam(calculator, elements=symbols)


def _splines(step: float, tables: np.ndarray) -> Any:
    """matscipy's own splines, in a form that finds its interval by bisection."""
    if tables.ndim > 1:
        return [_splines(step, table) for table in tables]
    return _Spline(np.arange(len(tables)) * step, tables)


def _embedding_spline(step: float, table: np.ndarray) -> Any:
    """Past the table's end, go straight on as LAMMPS does: a cubic could dive there and win a scan."""
    spline = _splines(step, table)
    end = spline.x[-1]
    spline.extend(np.array([[0], [0], [spline(end, 1)], [spline(end)]]), np.array([end + step]))
    return spline
