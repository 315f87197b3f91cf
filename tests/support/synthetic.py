"""Campaigns whose results are made up, for what real ones would take days to show."""

import numpy as np
from ase import Atoms

from grainbench.campaign.jobs import boundary_tasks
from grainbench.campaign.plan import store_of
from grainbench.campaign.rollup import write_results
from grainbench.core.results import encode
from grainbench.core.units import JM2_PER_EV_A2
from grainbench.report.write import write_report
from grainbench.store.shards import shard_table


class MadeUpStudy:
    """Each result is DFT's with noise. Cells and γ-surfaces are of a real size, and compress badly."""

    def __init__(self, noise, seed):
        self.noise, self.rng = noise, np.random.default_rng(seed)

    def result(self, task):
        subject, error = task.subject, self.rng.normal(0, self.noise)
        if task.kind == "bulk":
            return {"error": "none", "a0": subject.a * (1 + error / 20), "c0": subject.c, "e0": -3, "v0": 12}
        wsep = 0 if task.kind == "uncleaved" else subject.dft_wsep_jm2 + error
        return {
            "error": "none",
            "algo": "bfgs",
            "build_variant": "standard",
            "area": 20.0,
            "energy": 2 * 20 * wsep / JM2_PER_EV_A2,
            "gamma": subject.dft_gb_energy + error,
            "excess_volume": (subject.dft_excess_volume or 0) + error,
            "shift_a": 0.1,
            "shift_b": 0.2,
        }


class MadeUpPictures(MadeUpStudy):
    def result(self, task):
        if task.kind == "scan":
            return super().result(task) | {"surface": self.rng.uniform(0, 3, 400).tolist()}
        atoms = Atoms("Cu80", cell=[4, 8, 40], scaled_positions=self.rng.random((80, 3)), pbc=True)
        return super().result(task) | {"structure": encode(atoms)}


def write_made_up_results(plan, monkeypatch):
    """The k-th potential's noise is 0.05 + 0.01 k."""
    seeds = {store_of(potential): k for k, potential in enumerate(plan.potentials)}

    def finished_results(plan, potential, jobs):
        seed = seeds[store_of(potential)]
        study = MadeUpStudy(0.05 + 0.01 * seed, seed)
        return shard_table((task, study.result(task)) for task in boundary_tasks(plan)), 0

    monkeypatch.setattr("grainbench.campaign.rollup.finished_results", finished_results)
    monkeypatch.setattr("grainbench.report.gallery.stored_study", lambda *_: MadeUpPictures(0.1, 0))
    write_results(plan)
    write_report(plan)
