"""The resources that each rule asks of a scheduler."""

import re
import shlex
from collections.abc import Callable
from typing import Any

from grainbench.campaign.jobs import Job
from grainbench.campaign.plan import Plan
from grainbench.campaign.planning import sizing
from grainbench.core.config import Slurm

_PLUGINS_GPU_TYPE = re.compile(r"[A-Za-z0-9_.]*")


def site_resources(site: Slurm) -> dict[str, Any]:
    """The resources of every rule. Those that the config leaves unset keep the profile's defaults."""
    named = {"slurm_account": site.account, "slurm_partition": site.partition, "qos": site.qos}
    return {name: value for name, value in named.items() if value} | {
        "slurm_jobs": 1,
        "mem_mb": lambda wildcards, attempt: min(4000 * attempt, site.max_mem_mb),
        "runtime": lambda wildcards, attempt: min(30 * attempt, site.max_minutes),
    }


def job_resources(plan: Plan, job: Callable[[Any], Job], defaults: Any) -> dict[str, Any]:
    """A compute rule's resources. They would hide the profile's `defaults`, so those are looked up here."""
    shared = site_resources(plan.slurm)

    def on_gpu(name: str, value: Any) -> Callable[..., Any]:
        def resource(
            wildcards: Any, input: Any, attempt: int, threads: int, rulename: str, async_run: Any
        ) -> Any:
            usual = shared.get(name)
            if usual is None and name in defaults:
                known = {"input": input, "attempt": attempt, "threads": threads, "rulename": rulename}
                usual = defaults[name].evaluate(wildcards, async_run=async_run, **known).value
            if not sizing.uses_gpu(plan, job(wildcards)):
                return usual
            return f"{usual} {value}" if usual and name == "slurm_extra" else value

        return resource

    return (
        shared
        | {name: on_gpu(name, value) for name, value in _gpu_request(plan.slurm).items()}
        | {
            "attempt": lambda wildcards, attempt: attempt,
            "mem_mb": lambda wildcards, attempt: sizing.memory_mb(plan, job(wildcards), attempt),
            "runtime": lambda wildcards, attempt: sizing.runtime_minutes(plan, job(wildcards), attempt),
        }
    )


def _gpu_request(site: Slurm) -> dict[str, object]:
    typed = f"{site.gpu_type}:1" if site.gpu_type else "1"
    value = f"gpu:{typed}" if site.gpu_option == "gres" else typed
    request: dict[str, object] = {"gpu": 1, "gpu_model": site.gpu_type}
    if not _PLUGINS_GPU_TYPE.fullmatch(site.gpu_type or ""):
        # Slurm takes a hyphen, and the plugin's resources do not. The plugin keeps `--gpus=` and `--gres=`
        # out of `slurm_extra` to avoid giving them twice. Here it gives neither, so the name is quoted.
        request = {"slurm_extra": f"'--{site.gpu_option}'={shlex.quote(value)}"}
    elif site.gpu_option == "gres":
        request = {"gres": value}
    request["slurm_partition"] = site.gpu_partition
    return {name: given for name, given in request.items() if given}
