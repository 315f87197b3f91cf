"""What the Slurm plugin makes of a site's settings."""

import shlex
from types import SimpleNamespace

import pytest
from snakemake.resources import Resources
from snakemake_executor_plugin_slurm.utils import set_gres_string
from snakemake_executor_plugin_slurm.validation import validate_slurm_extra

from grainbench.campaign.jobs import jobs_of
from grainbench.workflow.resources import job_resources


class Given(dict):
    def __getattr__(self, name):
        return self.get(name)


def asked(campaign, site, stage, **defaults):
    """The partition, and the rest of sbatch's options that concern a GPU."""
    config = {"potentials": ["chgnet-0.3.0"], "select": {"ids": ["Cu_fcc_S3_twist_111_111"]}, "slurm": site}
    plan = campaign.plan(config)
    job = next(job for job in jobs_of(plan) if job.stage.name == stage)
    defaults = Resources.from_mapping(defaults)
    own = Resources.from_mapping(job_resources(plan, lambda wildcards: job, defaults))
    known = {"input": [], "attempt": 1, "threads": 1, "rulename": "any", "async_run": None}
    values = {name: one.evaluate(None, **known).value for name, one in {**defaults, **own}.items()}
    submitted = SimpleNamespace(resources=Given({name: value for name, value in values.items() if value}))
    validate_slurm_extra(submitted)
    options = f"{submitted.resources.slurm_extra or ''} {set_gres_string(submitted)}"
    return submitted.resources.slurm_partition, shlex.split(options)


@pytest.mark.parametrize(
    ("site", "option"),
    [
        ({}, "--gpus=1"),
        ({"gpu_type": "a100"}, "--gpus=a100:1"),
        ({"gpu_type": "a100-80gb"}, "--gpus=a100-80gb:1"),
        ({"gpu_option": "gres"}, "--gres=gpu:1"),
        ({"gpu_option": "gres", "gpu_type": "a100"}, "--gres=gpu:a100:1"),
        ({"gpu_option": "gres", "gpu_type": "a100-80gb"}, "--gres=gpu:a100-80gb:1"),
    ],
)
def test_a_gpu_is_asked_for_once_in_the_sites_form_and_the_profiles_options_stay(campaign, site, option):
    assert asked(campaign, site, "relax", slurm_extra="--nice=5")[1] == ["--nice=5", option]
    assert asked(campaign, site, "build", slurm_extra="--nice=5")[1] == ["--nice=5"]


@pytest.mark.parametrize("default", ["small", lambda wildcards, attempt: "small"])
def test_cpu_jobs_keep_the_profiles_partition_unless_the_config_names_one(campaign, default):
    site = {"gpu_partition": "gpu"}
    assert asked(campaign, site, "relax", slurm_partition=default)[0] == "gpu"
    assert asked(campaign, site, "build", slurm_partition=default)[0] == "small"
    assert asked(campaign, site | {"partition": "cpu"}, "build", slurm_partition=default)[0] == "cpu"
    assert asked(campaign, site, "build")[0] is None
