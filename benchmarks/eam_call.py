"""The time of one EAM call with forces and stress, beside LAMMPS's for the same cell.

    python benchmarks/eam_call.py

A step of a relaxation reuses its list of neighbours, and a new cell needs one. LAMMPS has the same skin, and
no Python in its loop.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

FILE, A = "/usr/share/lammps/potentials/Cu_mishin1.eam.alloy", 3.615
CELLS = [(2, 2, 6), (9, 9, 9)]


def fastest(call, count):
    times = []
    for _ in range(9):
        started = time.process_time()
        call(count)
        times.append((time.process_time() - started) / count)
    return 1e3 * min(times)


def in_lammps(repeats, count):
    from lammps import lammps

    lmp = lammps(cmdargs=["-screen", "none", "-log", "none", "-nocite"])
    lmp.commands_string(f"""units metal
        lattice fcc {A}
        region box block 0 {repeats[0]} 0 {repeats[1]} 0 {repeats[2]}
        create_box 1 box
        create_atoms 1 box
        displace_atoms all random 0.08 0.08 0.08 1 units box
        pair_style eam/alloy
        pair_coeff * * {FILE} Cu
        neighbor 0.6 bin
        thermo_style custom pe pxx pyy pzz pxy pxz pyz
        thermo 1""")
    for listing in ("once yes", "once no every 1 delay 0 check no"):
        lmp.commands_list([f"neigh_modify {listing}", "run 0"])
        print(fastest(lambda n: lmp.command(f"run {n} pre no post no"), count))


def main():
    from ase.build import bulk

    from grainbench.core.potential import ModelSpec
    from grainbench.potentials.environments import interpreter, make_environment
    from grainbench.runtime.model import load_model

    make_environment("lammps")
    model, python = load_model(ModelSpec("eam", path=FILE)), interpreter("lammps")
    environment = os.environ | {"LD_LIBRARY_PATH": str(python.parents[1] / "lib")}
    for repeats in CELLS:
        atoms = bulk("Cu", a=A, cubic=True) * repeats
        atoms.rattle(0.05)
        count, other = 20_000 // len(atoms) * 2, atoms[::-1]
        command = [python, Path(__file__), *map(str, (*repeats, count))]
        theirs = map(float, subprocess.check_output(command, env=environment).split())
        for name, cells, their in zip(
            ("a step", "a new cell"), ([atoms] * 2, [atoms, other]), theirs, strict=True
        ):
            own = fastest(lambda n, cells=cells: model.derivatives(cells * (n // 2)), count)
            print(f"{len(atoms)} atoms, {name}: {own:.3f} ms; LAMMPS {their:.3f} ms; {own / their:.2f} times")


if __name__ == "__main__":
    in_lammps(sys.argv[1:4], int(sys.argv[4])) if sys.argv[1:] else main()
