"""The preconditioned BFGS beside the plain one: their model calls, and the minima that they reach.

    python benchmarks/optimisers.py resources/baselines/classical.yaml ROWS.csv [PROCESSES]
    python benchmarks/optimisers.py benchmarks/chgnet_sample.yaml ROWS.csv [PROCESSES]

Both relax every cell of both tracks from the same frames. A failed attempt's calls count, and so do FIRE's.
The default then relaxes them again with noise on every force. Only the boundaries of `gbdb` are taken.
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

from functools import cache

import numpy as np
import pandas as pd

from grainbench.campaign.planning.from_config import make_plan
from grainbench.core.results import Failure
from grainbench.core.study import MemoryLedger, Study
from grainbench.runtime.engine import LocalEngine
from grainbench.runtime.model import Model, load_model
from grainbench.stages.bulk import BULK
from grainbench.stages.cleave import CLEAVAGE, SIDES, work_of_separation
from grainbench.stages.cleave_cells import stored_cell_is_unusable
from grainbench.stages.relax import RELAX

OPTIMISERS = ("plain", "preconditioned")
AGREEMENT = 0.002  # J/m²
NOISY, NOISE = "noisy", 3e-4  # eV/Å


class Counting(LocalEngine):
    atom_calls = 0

    def relax(self, atoms, how):
        outcome = super().relax(atoms, how)
        self.atom_calls += outcome.atom_calls
        return outcome


class Noisy(Model):
    def __init__(self, model):
        super().__init__(model.calculator)
        self.model, self.random = model, np.random.default_rng(0)

    def derivatives(self, structures, with_stress=True):
        answers = self.model.derivatives(structures, with_stress)
        return [one._replace(forces=self.random.normal(one.forces, NOISE)) for one in answers]


class Forgetful:
    """A ledger that keeps the crystal, the build and the scan, and relaxes each boundary's cell again."""

    def __init__(self, known):
        self.known, self.fresh = known, MemoryLedger()

    def once(self, task, *rest):
        return (self.fresh if task.stage in (RELAX, CLEAVAGE) else self.known).once(task, *rest)


@cache
def opened(config, number):
    plan = make_plan(config)
    return plan, Counting(load_model(plan.potentials[number].spec)), MemoryLedger()


def compare(config, number, index):
    plan, engine, ledger = opened(config, number)
    boundary, rows = plan.boundaries[index], []
    labels = {"potential": plan.potentials[number].name, "gb_id": boundary.gb_id, "family": boundary.family}
    for optimiser in (*OPTIMISERS, NOISY):
        study = Study(engine, ledger, plan.method.model_copy(update={"optimiser": optimiser}))
        if optimiser == NOISY:
            engine = Counting(Noisy(engine.model))
            study = Study(engine, Forgetful(ledger), plan.method)
        study.result(BULK.task(boundary.parent))
        tasks = {start: [RELAX.task(boundary, start)] for start in ("zero", "shifted")}
        if not stored_cell_is_unusable(boundary):
            tasks["wsep"] = [CLEAVAGE.task(boundary, side) for side in SIDES]
        for quantity, its_tasks in tasks.items():
            engine.atom_calls = 0
            found = [study.result(task) for task in its_tasks]
            row = labels | {"optimiser": optimiser, "quantity": quantity, "atom_calls": engine.atom_calls}
            if not any(isinstance(outcome, Failure) for outcome in found):
                first, last = found[0], found[-1]
                work = work_of_separation(first.energy, last.energy, 2, first.area)
                row["value"] = work if quantity == "wsep" else first.gamma
                row["energy"] = sum(outcome.energy for outcome in found)
                row["fire"] = sum(outcome.algo == "fire" for outcome in found)
            if engine.atom_calls:  # a shift of nought is the zero relaxation again
                rows.append(row)
    return rows


def summarise(rows):
    by_run = rows.pivot(index=["potential", "gb_id", "quantity"], columns="optimiser", values="value")
    moved = (by_run[NOISY] - by_run["preconditioned"]).abs().sort_values(ascending=False)
    print(f"Noise of {NOISE} eV/Å moves these most:\n{moved.head(5).round(4).to_string()}\n")
    rows = rows[rows["optimiser"] != NOISY]
    rows = rows.assign(track=rows["quantity"].map({"wsep": "separation"}).fillna("energy"))
    for keys in (["track", "family"], ["track"], lambda _: "all"):
        calls = rows.set_index("optimiser", append=True)["atom_calls"].unstack(fill_value=0)
        calls = calls.groupby([rows[key] for key in keys] if isinstance(keys, list) else keys).sum()
        print(calls.assign(ratio=calls["plain"] / calls["preconditioned"]).round(2).to_string(), "\n")
    wide = rows.pivot(
        index=["potential", "gb_id", "quantity"], columns="optimiser", values=["value", "energy"]
    )
    values, energies = wide["value"], wide["energy"]
    print(
        "Failed:",
        values.isna().sum().to_dict(),
        " By FIRE:",
        rows.groupby("optimiser")["fire"].sum().to_dict(),
    )
    values = values.dropna()
    apart = (values["plain"] - values["preconditioned"]).abs() > AGREEMENT
    print(
        f"{(~apart).sum()} of {len(values)} agree within {AGREEMENT} J/m²: {100 * (1 - apart.mean()):.1f} %"
    )
    if apart.any():
        print(
            values[apart].assign(lower=energies.loc[values[apart].index].idxmin(axis=1)).round(4).to_string()
        )


def main(config, output, processes=1):
    plan = make_plan(config)
    work = [
        (config, number, index)
        for number, potential in enumerate(plan.potentials)
        for index, boundary in enumerate(plan.boundaries)
        if boundary.source == "gbdb" and not potential.lacks(boundary.elements)
    ]
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        rows = pd.DataFrame(row for found in pool.map(compare, *zip(*work, strict=True)) for row in found)
    rows.to_csv(output, index=False)
    summarise(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:]))
