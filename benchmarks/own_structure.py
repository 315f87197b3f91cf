"""The time and memory to read and interpret a boundary of 50,000 atoms, in each format.

python benchmarks/own_structure.py
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from ase import Atoms
from ase.calculators.emt import EMT

import grainbench

ATOMS = 50_000
READ = """
import resource, sys, time
from pathlib import Path
started = time.perf_counter()
from grainbench.core.errors import InputError
from grainbench.core.method import Method
from grainbench.reference.tables.boundaries import read_boundaries
try:
    (found,) = read_boundaries(Path(sys.argv[1]), [], Method(max_atoms=10**6))
    answer = f"{found.user_cell.n_atoms:,} atoms, {found.element} {found.description}"
except InputError as error:
    answer = f"refused: {str(error).split(': ', 2)[2]:.60}"
megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
print(f"{time.perf_counter() - started:5.1f} s {megabytes:5.0f} MB  {answer}")
"""


def cases() -> dict[str, Atoms]:
    small = grainbench.evaluate("Cu_fcc_S5_tilt_100_0m1m3", EMT(), protocol="zero").atoms

    def repeated(atoms: int) -> Atoms:
        side = int(np.ceil((atoms / len(small)) ** 0.5))
        cell = small * (side, side, 1)
        cell.rattle(0.02, seed=0)
        return Atoms(cell.numbers, cell.positions, cell=cell.cell, pbc=True)

    large, molten = repeated(ATOMS), repeated(ATOMS)
    molten.positions += np.random.default_rng(0).uniform(-0.45, 0.45, molten.positions.shape)
    named = dict.fromkeys(("POSCAR", "gb.cif", "gb.extxyz", "gb.cell", "gb.lmp"), large)
    return named | {
        "molten.extxyz": molten,
        "limit.extxyz": repeated(190_000),
        "past.extxyz": repeated(250_000),
    }


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for name, atoms in cases().items():
            atoms.write(
                Path(folder, name), **({"format": "lammps-data", "masses": True} if "lmp" in name else {})
            )
            table = Path(folder, "table.csv")
            table.write_text(f"structure\n{name}\n")
            print(f"{name:14}", end=" ", flush=True)
            subprocess.run([sys.executable, "-c", READ, table], check=True)
