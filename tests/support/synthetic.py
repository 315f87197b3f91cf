"""Campaigns whose results are made up, for what real ones would take days to show."""

import numpy as np

from grainbench.campaign.jobs import jobs_by_potential
from grainbench.campaign.results.publish import write_results
from grainbench.core.results import Cell, Relaxed, from_json
from grainbench.core.units import JM2_PER_EV_A2
from grainbench.report.write import write_report
from grainbench.stages.relax import RELAX
from grainbench.store.shards import shard_table, write_shard
from grainbench.tracks.crystal.quantities import measures_of
from grainbench.tracks.crystal.stage import CRYSTAL


def made_up(task, error):
    """DFT's result with an error."""
    subject = task.subject
    fields = {"error": "none", "algo": "bfgs", "steps": 9, "n_atoms": 80, "area": 20.0, "energy": 0.0}
    if task.kind == "bulk":
        fields |= {"a0": subject.a * (1 + error / 20), "c0": subject.c, "e0": -3, "v0": 12}
    elif task.stage is CRYSTAL:
        typical = {"c11": 200, "c33": 200, "c12": 100, "c13": 100, "c44": 50, "bulk_modulus": 130}
        own = [name for name, kind in measures_of(subject.parent).items() if kind == task.kind]
        fields |= {
            name: typical.get(name, 0.1) * np.exp(k * error) - error / 2 for k, name in enumerate(own, 1)
        }
    else:
        fields |= {
            "build_variant": "standard",
            "grain_thickness": 15.0,
            "energy": 0.0
            if task.kind == "uncleaved"
            else 40 * ((subject.dft_wsep_jm2 or 0) + error) / JM2_PER_EV_A2,
            "gamma": subject.dft_gb_energy + error,
            "excess_volume": (subject.dft_excess_volume or 0) + error,
            "shift_a": 0.1,
            "shift_b": 0.2,
        }
    return from_json(task.stage.result, fields)


def made_up_pictures(results, random=np.random.default_rng(0)):  # noqa: B008
    """Cells and γ-surfaces are of a real size, and compress badly."""
    cell = Cell(numbers=[29] * 80, cell=np.diag([4.0, 8, 40]).tolist(), positions=np.zeros((80, 3)).tolist())
    drawn = RELAX.picture(Relaxed(energy=0, algo="bfgs", steps=1, n_atoms=80, area=32, structure=cell))

    def picture(task):
        if task.kind == "scan":
            return {"surface": random.uniform(0, 3, 400).round(3).tolist(), "shift": [0.1, 0.2]}
        normal, across = (random.uniform(0, size, 80).round(2).tolist() for size in (40, 8))
        return drawn | {"normal": normal, "across": across}

    return picture


def write_made_up_results(plan, monkeypatch):
    """The k-th potential's noise is 0.05 + 0.01 k."""
    for k, (_, jobs) in enumerate(jobs_by_potential(plan)):
        random = np.random.default_rng(k)
        for job in jobs:
            outcomes = [(task, made_up(task, random.normal(0, 0.05 + 0.01 * k))) for task in job.tasks()]
            write_shard(shard_table(job.stage, outcomes), job.shard)
    monkeypatch.setattr("grainbench.campaign.computed.ComputedResults.pictures", made_up_pictures)
    write_results(plan)
    write_report(plan)
