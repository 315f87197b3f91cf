"""An EAM file as a model whose loops are compiled. It needs `cc`, and is checked against the adapter."""

import ctypes
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from ase import Atoms
from ase.build import bulk

from grainbench.core.engine import Answer
from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import Model, load_model, voigt

SKIN = 1.2  # Å
MOST_PAIRS = 2_000_000


def address(array: np.ndarray) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


class CompiledEam(Model):
    def __init__(self, path: Path) -> None:
        adapter = load_model(ModelSpec("eam", path=str(path)))
        super().__init__(eam := adapter.calculator)
        with tempfile.TemporaryDirectory() as folder:
            source, library = Path(__file__).with_suffix(".c"), f"{folder}/eam.so"
            subprocess.run(
                ["cc", "-O3", "-march=native", "-shared", "-fPIC", source, "-o", library, "-lm"], check=True
            )
            self.code = ctypes.CDLL(library)
        self.code.evaluate.restype, self.code.list_pairs.restype = ctypes.c_double, ctypes.c_long
        splines = eam.embedding, eam.density, eam.pair
        # The adapter's cubics are in fractions of a step, with the constant first.
        self.tables = [
            np.ascontiguousarray((s.coefficients.T / s.step ** np.arange(4))[: s.n_intervals, ::-1])
            for s in splines
        ]
        rows = [
            (table.ctypes.data, s.step, 1 / s.step, len(table))
            for table, s in zip(self.tables, splines, strict=True)
        ]
        self.splines = np.array(rows, "u8,f8,f8,i8")
        self.pairs, self.bonds = np.empty((MOST_PAIRS, 6), "i4"), np.empty((MOST_PAIRS, 9))
        self.work = [*map(address, (self.pairs, self.bonds, self.splines))]
        self.listed, self.count = (np.empty((0, 3)), np.eye(3)), 0

        crystal = bulk(eam.symbols[0]) * (4, 3, 5)
        crystal.rattle(0.15)
        pair = Atoms(
            crystal.numbers,
            np.vstack([half := crystal.positions[:30] + crystal.cell[0] / 8, -half]),
            cell=crystal.cell,
            pbc=True,
        )
        for atoms in (crystal, pair):
            for own, expected in zip(self.answer(atoms), adapter.derivatives([atoms])[0], strict=True):
                np.testing.assert_allclose(own, expected, rtol=0, atol=1e-8)

    def energies(self, structures: Sequence[Atoms]) -> list[float]:
        return [self.answer(atoms).energy for atoms in structures]

    def derivatives(self, structures: Sequence[Atoms], with_stress: bool = True) -> list[Answer]:
        return [self.answer(atoms) for atoms in structures]

    def answer(self, atoms: Atoms) -> Answer:
        positions, cell = np.ascontiguousarray(atoms.positions), np.ascontiguousarray(atoms.cell.array)
        half = len(atoms) // 2
        paired = np.array_equal(positions[:half], -positions[half:])
        positions = positions[:half] if paired else positions
        if self.is_stale(positions, cell):
            inverse, reach = np.linalg.inv(cell), self.calculator.cutoff + SKIN
            arrays = positions @ inverse, cell, reach * np.linalg.norm(inverse, axis=0)
            self.count = self.code.list_pairs(
                len(positions), 1 - 2 * paired, *map(address, arrays), ctypes.c_double(reach), self.work[0]
            )
            self.listed = positions.copy(), cell.copy()
        density, forces, virial = np.zeros(len(positions)), np.zeros_like(positions), np.zeros((3, 3))
        energy = self.code.evaluate(
            len(positions),
            *map(address, (positions, cell)),
            ctypes.c_long(self.count),
            *self.work,
            ctypes.c_double(self.calculator.cutoff),
            *map(address, (density, forces, virial)),
        )
        stress = voigt(virial) / abs(np.linalg.det(cell))
        return (
            Answer(2 * energy, np.vstack([forces, -forces]), 2 * stress)
            if paired
            else Answer(energy, forces, stress)
        )

    def is_stale(self, positions: np.ndarray, cell: np.ndarray) -> bool:
        if positions.shape != self.listed[0].shape:
            return True
        strain = np.linalg.solve(self.listed[1], cell)
        moved = positions - self.listed[0] @ strain
        stretched = np.linalg.norm(strain - np.eye(3)) * (self.calculator.cutoff + SKIN)
        return bool(2 * np.einsum("ij,ij->i", moved, moved).max() ** 0.5 + stretched > SKIN)
