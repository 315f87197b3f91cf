"""Time the plain recipe beside the product, on the ten Cu and ten W boundaries, on one CPU thread.

    python benchmarks/speed.py chgnet|eam FOLDER

The product runs whole, from an empty folder, start-up included. The plain recipe would take days,
so it is sampled: a few of its 400 points and the first steps of one relaxation are timed, and scaled
to 400 points and to the steps that the product's two relaxations take with `optimiser: plain`, which are
ASE's. Its start-up is left out.
"""

import json
import os
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np
import pandas as pd
from plain_recipe import GRID, PlainRecipe

EAM_FILES = {"Cu": "Cu_mishin1.eam.alloy", "W": "W_zhou.eam.alloy"}
LAMMPS_DATA = Path("/usr/share/lammps/potentials")
SAMPLED_POINTS = {"chgnet": 1, "eam": 6}
RELAX_BUDGET_SECONDS = {"chgnet": 1, "eam": 8}


def run_product(model, folder, protocols, optimiser=None):
    folder.mkdir(parents=True)
    eams = [{"name": e, "adapter": "eam", "path": str(LAMMPS_DATA / name)} for e, name in EAM_FILES.items()]
    config = {
        "potentials": eams if model == "eam" else [{"name": "chgnet-0.3.0", "device": "cpu"}],
        "select": {"elements": list(EAM_FILES)},
        "tracks": ["energy"],
        "protocols": protocols,
        "method": {"optimiser": optimiser},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    command = [sys.executable, "-m", "grainbench", "run", "--config", "config.yaml", "--cores", "1"]
    child = subprocess.Popen(command, cwd=folder, stdout=sys.stderr)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    shards = pd.concat(map(pd.read_parquet, folder.glob("results/store/*/shards/*.parquet")))
    rows = pd.read_csv(folder / "results/boundaries.csv").dropna(subset="g_hybrid").set_index("gb_id")
    # A shifted result that is the zero one again cost nothing.
    paid = shards[shards["kind"] != "bulk"].drop_duplicates(["item", "seconds"])
    shares = {}
    for log in folder.glob("results/logs/*/[sr]*.log"):
        total, load, inside = map(float, re.findall(r"([\d.]+) s", log.read_text().splitlines()[-1]))
        shares[log.name.rsplit("-", 1)[0]] = round(inside / (total - load), 3)
    summary = {
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "atom_calls": int(paid["atom_calls"].sum()),
        "peak_mb": usage.ru_maxrss / 1024,
        "share_inside_model": shares,
    }
    return summary, rows, shards, paid.groupby("item")["seconds"].sum()


def stock_calculator(model, element):
    if model == "chgnet":
        from chgnet.model import CHGNetCalculator

        return CHGNetCalculator(use_device="cpu")
    from ase.data import atomic_numbers
    from matscipy.calculators.eam import EAM

    eam = EAM(str(LAMMPS_DATA / EAM_FILES[element]))
    # Mishin's file gives copper the atomic number 1.
    number = np.array([atomic_numbers[element]])
    return EAM(atomic_numbers=number, F=eam.F, f=eam.f, rep=eam.rep, cutoff=eam._db_cutoff)


def sample_plain(model, recipe, row, own):
    axis, plane = (tuple(map(int, row[key].split())) for key in ("rotation_axis", "gb_plane"))
    shape = (axis, row["rotation_angle"], plane)
    shape += (recipe.repeats(*shape),)
    unshifted = recipe.build(*shape, (0, 0))
    static = recipe.gamma(unshifted)  # also warms the model up, untimed
    shifts = np.random.default_rng(0).integers(1, GRID, (SAMPLED_POINTS[model], 2)) / GRID
    started = time.process_time()
    for shift in shifts:
        recipe.gamma(recipe.build(*shape, shift))
    per_point = (time.process_time() - started) / len(shifts)
    per_step, relaxed = recipe.relax(unshifted, RELAX_BUDGET_SECONDS[model])
    steps = own.loc[["zero", "shifted"], "steps"].sum()
    surface, evaluated = own.loc["scan", ["surface", "evaluated"]]
    return {
        "atoms": len(unshifted),
        "cpu_seconds": GRID**2 * per_point + steps * per_step,
        "atom_calls": (GRID**2 + steps + 2) * len(unshifted),
        "static_gamma_difference": abs(static - surface[0])
        if evaluated is None or 0 in evaluated
        else np.nan,
        "relaxed_gamma_difference": np.nan if relaxed is None else abs(relaxed - row["g_zero"]),
    }


def main(model, folder):
    full, rows, _, seconds = run_product(model, folder / "full", ["zero", "shifted", "hybrid"])
    unconditioned, _, shards, _ = run_product(model, folder / "plain", ["zero", "shifted", "hybrid"], "plain")
    hybrid, hybrid_rows, _, _ = run_product(model, folder / "hybrid", ["hybrid"])
    plain = {}
    for (element, family), members in rows.groupby(["element", "family"]):
        recipe = PlainRecipe(stock_calculator(model, element), element, family, members["a0"].iloc[0])
        for gb_id, row in members.iterrows():
            plain[gb_id] = sample_plain(model, recipe, row, shards[shards["item"] == gb_id].set_index("kind"))
    plain = pd.DataFrame(plain).T
    # Each boundary's own time is wall time in its jobs; scale it so that they sum to the CPU total.
    plain["product_cpu_seconds"] = seconds * full["cpu_seconds"] / seconds.sum()
    plain["ratio"] = plain["cpu_seconds"] / plain["product_cpu_seconds"]
    print(plain.to_string(float_format="{:.4g}".format))
    total = plain["cpu_seconds"].sum()
    summary = {
        "product": full,
        "product_hybrid": hybrid,
        "product_plain_optimiser": unconditioned,
        "plain": {
            "cpu_seconds": total,
            "atom_calls": plain["atom_calls"].sum(),
            "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        },
        "ratio": total / full["cpu_seconds"],
        "ratio_plain_optimiser": total / unconditioned["cpu_seconds"],
        "ratio_hybrid": total / hybrid["cpu_seconds"],
        "geometric_mean_ratio": float(np.exp(np.log(plain["ratio"]).mean())),
        "largest_static_gamma_difference": plain["static_gamma_difference"].max(),
        "largest_relaxed_gamma_difference": plain["relaxed_gamma_difference"].max(),
        "relaxations_compared": int(plain["relaxed_gamma_difference"].count()),
        "largest_hybrid_only_difference": (hybrid_rows["g_hybrid"] - rows["g_hybrid"]).abs().max(),
    }
    print(json.dumps(summary, indent=1))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
