"""The protocol `stable` beside a brute-force search: γ, cost, and the spread over seeds and spellings.

    python benchmarks/stable.py [--sets developed further] [--seeds 5] [--starts 100] [--processes 2]

The search's rules were chosen on tilts that include the `developed` set, and none of the `further` one.
It needs Debian's `lammps-data`. `brute_force.py` runs in grainbench's own environment for LAMMPS.
"""

import argparse
import os
import subprocess
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import pandas as pd

from grainbench import make_boundary
from grainbench.core.method import Method
from grainbench.core.potential import ModelSpec
from grainbench.core.study import MemoryLedger, Study
from grainbench.potentials.environments import interpreter, make_environment
from grainbench.runtime.engine import LocalEngine
from grainbench.runtime.model import load_model
from grainbench.stages.stable import STABLE

FILES = Path("/usr/share/lammps/potentials")
WITHIN = 0.005  # J/m²
POTENTIALS = {
    "Cu": ("Cu_mishin1.eam.alloy", "fcc"),
    "Fe": ("Fe_mm.eam.fs", "bcc"),
    "W": ("W_zhou.eam.alloy", "bcc"),
    "Al": ("Al_mm.eam.fs", "fcc"),
    "Ni": ("Ni_u3.eam", "fcc"),
}
# Each tilt is Σ and its plane: (hhl) is about [1 -1 0], (0kl) about [100], and any other about [111].
SETS = {
    "developed": {"Cu": "11:113 11:332 9:221 3:112 5:012 19:331", "Fe": "3:112 3:111 11:332"},
    "further": {
        "Cu": "5:013 13:023 17:223 7:123",
        "Fe": "5:013 9:114 11:113 13:015",
        "W": "3:111 5:012 9:221 17:014",
        "Al": "11:332 5:012 9:221 27:115",
        "Ni": "3:112 19:331 17:014 13:134",
    },
}


def spellings(element, tilt):
    """The tilt, and the same boundary as a half turn about its normal."""
    sigma, plane = tilt.split(":")
    h, k, last = map(int, plane)
    axis, plane = ((1, -1, 0), (h, k, last)) if h == k else ((1, 0, 0), (h, k, last))
    if h and h != k:
        axis, plane = (1, 1, 1), (h, k, -last)
    lattice = POTENTIALS[element][1]
    return make_boundary(element, lattice, sigma, axis, plane), make_boundary(
        element, lattice, sigma, plane, plane, 180
    )


def brute_force(element, plane, starts):
    file, lattice = POTENTIALS[element]
    python, script = interpreter("lammps"), Path(__file__).with_name("brute_force.py")
    command = [python, script, FILES / file, element, lattice, *map(str, plane), str(starts)]
    environment = os.environ | {"LD_LIBRARY_PATH": str(python.parents[1] / "lib")}
    return float(subprocess.check_output(command, env=environment, text=True).split()[0])


def compare(case, seeds, starts):
    name, element, tilt = case
    engine = LocalEngine(load_model(ModelSpec("eam", path=str(FILES / POTENTIALS[element][0]))))
    boundary, as_twist = spellings(element, tilt)
    runs = [*((boundary, seed) for seed in range(seeds)), (as_twist, 0)]
    found = [Study(engine, MemoryLedger(), Method(seed=seed)).need(STABLE.task(one)) for one, seed in runs]
    gammas = [one.gamma for one in found]
    row = {"set": name, "tilt": f"{element} {tilt}", "brute": brute_force(element, boundary.gb_plane, starts)}
    row |= {
        "stable": gammas[0],
        "lowest": min(gammas[:-1]),
        "highest": max(gammas[:-1]),
        "as_twist": gammas[-1],
    }
    row |= {"atom_calls": found[0].atom_calls, "atoms": found[0].n_atoms, "seconds": found[0].seconds}
    print(*(f"{cell:.4f}" if isinstance(cell, float) else cell for cell in row.values()), flush=True)
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--starts", type=int, default=100, help="of the brute force, in each of its cells")
    parser.add_argument("--processes", type=int, default=1)
    given = parser.parse_args()
    make_environment("lammps")
    cases = [
        (name, el, tilt) for name in given.sets for el, tilts in SETS[name].items() for tilt in tilts.split()
    ]
    with ProcessPoolExecutor(given.processes, get_context("spawn")) as pool:
        rows = pd.DataFrame(pool.map(partial(compare, seeds=given.seeds, starts=given.starts), cases))
    for name, own in rows.groupby("set"):
        matches = (own["stable"] < own["brute"] + WITHIN).sum()
        print(
            f"{name}, of {len(own)}: {matches} match the brute force or lie "
            f"below it; {(own['highest'] - own['lowest'] < WITHIN).sum()} agree over the seeds, and "
            f"{((own['as_twist'] - own['stable']).abs() < WITHIN).sum()} over the spellings; "
            f"the median cost is {own['atom_calls'].median():,.0f} atoms × calls"
        )


if __name__ == "__main__":
    main()
