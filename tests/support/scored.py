"""A results folder whose errors are chosen, for what reads one: the gate, tables and plots."""

import shutil
from contextlib import chdir

import numpy as np

from grainbench.campaign.jobs import jobs_by_potential
from grainbench.campaign.results.publish import write_results
from grainbench.core.results import Failure
from grainbench.report.write import write_report
from grainbench.store.shards import shard_table, write_shard

from .synthetic import made_up

COPPERS = [
    *("Cu_fcc_S3_twist_111_111", "Cu_fcc_S3_tilt_110_1m1m2", "Cu_fcc_S5_twist_100_100"),
    *("Cu_fcc_S5_tilt_100_0m21", "Cu_fcc_S5_tilt_100_0m1m3", "Cu_fcc_S9_tilt_110_2m2m1"),
]


def write_scores(folder, config, errors, unfinished=(), report=False, ids=COPPERS):
    """`errors` has each potential's error on each of `ids`, with NaN for a relaxation that diverges.

    Crystals are sound, but for the potential `soft`. The jobs of `unfinished` potentials never run.
    """
    with chdir(folder.path):
        plan = folder.plan({"select": {"ids": COPPERS}, "protocols": "zero"} | config)
        plan.save()
        for potential, jobs in jobs_by_potential(plan):
            by_item = dict(zip(ids, errors[potential.name], strict=True))
            for job in jobs if potential.name not in unfinished else ():
                outcomes = [(task, _outcome(task, by_item, potential.name)) for task in job.tasks()]
                write_shard(shard_table(job.stage, outcomes), job.shard)
        write_results(plan)
        if report:
            write_report(plan)
    return plan


def _outcome(task, by_item, name):
    error = by_item.get(task.item, 0.3 if name == "soft" and task.kind == "hcp" else 0.0)
    if np.isnan(error) and task.kind != "build":
        return Failure(error="diverged", message="the forces are NaN")
    return made_up(task, np.nan_to_num(error))


def keep_only_the_tables(folder):
    """As a colleague would get them: with no config, model or store."""
    for path in (*folder.path.iterdir(), folder.path / "results" / "store"):
        if path.name != "results":
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def copper_files(folder, eam_file, *names):
    """Copper potentials that differ in a comment, so each has its own fingerprint."""
    text = eam_file("Cu_u3.eam").read_text()
    for name in names:
        (folder.path / name).parent.mkdir(parents=True, exist_ok=True)
        (folder.path / name).write_text(f"{name} {text}")
