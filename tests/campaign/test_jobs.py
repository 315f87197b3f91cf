"""Jobs are few and stable, and a stage's version reaches only what follows it."""

import json

import pytest

from grainbench.campaign.jobs import jobs_of
from grainbench.campaign.planning.sizing import runtime_minutes, uses_gpu
from grainbench.stages.build import BUILD
from grainbench.stages.bulk import BULK
from grainbench.stages.cleave import CLEAVAGE
from grainbench.stages.relax import RELAX
from grainbench.stages.scan import SCAN
from grainbench.store.journal import Journal

TILT = "Cu_fcc_S5_tilt_100_0m21"


def test_a_fleet_of_59_is_under_2000_jobs_and_each_task_is_in_one(campaign):
    entry = {"adapter": "ase", "factory": "ase.calculators.emt:EMT"}
    plan = campaign.plan({"potentials": [entry | {"name": f"m{k}", "kwargs": {"k": k}} for k in range(59)]})
    jobs = jobs_of(plan)
    scoring = 6  # with the rule `all`
    assert len({job.shard for job in jobs}) == len(jobs) <= 2000 - scoring
    tasks = [task for job in jobs if job.potential is plan.potentials[0] for task in job.tasks()]
    assert len(tasks) == len(plan.tasks) and set(tasks) == set(plan.tasks)


def test_a_wider_selection_renames_only_the_shards_of_its_group(campaign):
    def shards(*elements):
        plan = campaign.plan({"potentials": ["chgnet-0.3.0"], "select": {"elements": list(elements)}})
        return {job.shard: job.group for job in jobs_of(plan)}

    before, after = shards("Al", "Cu", "W", "Zr"), shards("Al", "Cu", "Ni", "W", "Zr")
    assert {group for shard, group in after.items() if shard not in before} == {"SctoKr", "all"}
    assert len(before) == len(after) == 4 * 5 + 1


def test_a_job_is_sized_by_its_stages_cost_and_only_a_neural_model_asks_for_a_gpu(campaign):
    def relax_minutes(**method):
        config = {"potentials": ["chgnet-0.3.0", "emt"], "select": {"elements": "Cu"}, "method": method}
        plan = campaign.plan(config)
        jobs = jobs_of(plan)
        on_gpu = {(job.potential.name, job.stage.name) for job in jobs if uses_gpu(plan, job)}
        assert on_gpu == {
            ("chgnet-0.3.0", stage) for stage in ("bulk", "scan", "relax", "cleavage", "crystal")
        }
        return next(runtime_minutes(plan, job, 1) for job in jobs if job.stage is RELAX)

    assert relax_minutes(max_steps=5) < relax_minutes() < relax_minutes(grain_thickness=60)


@pytest.mark.parametrize(
    ("stage", "again"),
    [
        (BULK, {"bulk", "build", "scan", "zero", "shifted", "uncleaved", "cleaved", "rigid"}),
        (BUILD, {"build", "scan", "zero", "shifted"}),
        (SCAN, {"scan", "shifted"}),
        (RELAX, {"zero", "shifted"}),
        (CLEAVAGE, {"uncleaved", "cleaved", "rigid"}),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_new_version_recomputes_its_stage_and_what_follows_it(campaign, monkeypatch, stage, again):
    def records():
        journals = map(Journal, campaign.path.glob("results/store/*/journals/*"))
        return {key: found[0]["kind"] for journal in journals for key, found in journal.records.items()}

    config = {"potentials": ["emt"], "select": {"ids": [TILT]}, "method": {"grid": 5, "fmax": 0.3}}
    config["tracks"] = ["energy", "separation"]
    campaign.run_jobs(config)
    known = records()
    monkeypatch.setattr(type(stage), "version", 2)
    campaign.run_jobs(config)
    assert {kind for key, kind in records().items() if key not in known} == again
    summary = json.loads((campaign.path / "results/campaign.json").read_text())
    assert (summary["method_version"], summary["stage_versions"][stage.name]) == (2, 2)
