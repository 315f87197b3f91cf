"""What LAMMPS itself gives for EAM files. It runs in its own environment, once for all the cases."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
from ase import Atoms


def in_lammps(cases, folder):
    """For each (pair style, file, cells): a row per cell, as `numbers` gives it."""
    import grainbench
    from grainbench.potentials.environments import interpreter, make_environment

    make_environment("lammps")
    plain = [
        (
            style,
            str(path),
            [(list(cell.symbols), cell.positions.tolist(), cell.cell.array.tolist()) for cell in cells],
        )
        for style, path, cells in cases
    ]
    subprocess.run(
        [interpreter("lammps"), "-P", __file__],
        input=pickle.dumps(plain),
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(Path(grainbench.__file__).parents[1])},
        check=True,
    )
    return pickle.loads((folder / "found.pickle").read_bytes())


def numbers(atoms, calculator):
    """The energy, the stress and the forces."""
    atoms = atoms.copy()
    atoms.calc = calculator
    return np.hstack([atoms.get_potential_energy(), atoms.get_stress(), *atoms.get_forces()]).tolist()


def _main():
    from grainbench.runtime.adapters.lammps import PairStyle

    found, calculator = [], PairStyle(["H"], ["pair_style zero 3", "pair_coeff * *"], Path())
    for style, path, cells in pickle.load(sys.stdin.buffer):
        elements = sorted({symbol for symbols, _, _ in cells for symbol in symbols})
        calculator.types = {symbol: number for number, symbol in enumerate(elements, 1)}
        mapped = "" if style == "eam" else " ".join(elements)
        calculator.commands = [f"pair_style {style}", f'pair_coeff * * "{path}" {mapped}']
        calculator.ready = False
        calculator.reset()
        found.append([numbers(Atoms(s, x, cell=box, pbc=True), calculator) for s, x, box in cells])
    Path("found.pickle").write_bytes(pickle.dumps(found))


if __name__ == "__main__":
    _main()
