"""The model is blamed only on evidence, and what it was blamed for can be tried again."""

import json
from pathlib import Path

import pytest
from ase.build import bulk

from grainbench.campaign.running.retry import retry_failed
from grainbench.runtime.engine import LocalEngine
from grainbench.runtime.evidence import ConfirmingEngine
from grainbench.runtime.model import Model

from support.calculators import Scripted

TWIN, TILT = "Cu_fcc_S3_twist_111_111", "Cu_fcc_S5_tilt_100_0m21"


def config_of(potential, **method):
    select = {"ids": [TWIN, TILT]}
    return {
        "potentials": [potential],
        "select": select,
        "tracks": "energy",
        "protocols": "zero",
        "method": method,
    }


@pytest.mark.parametrize("fault", ["raise", "nan", "segfault"])
def test_what_also_fails_on_a_perfect_crystal_is_the_machines_and_is_tried_again(campaign, fault):
    # The twin is relaxed while all is well. Then the machine breaks, in words that no list has.
    config = config_of(campaign.scripted("x", fault=fault, above=0, flag="broken"))
    campaign.run_jobs(config | {"select": {"ids": [TWIN]}})
    Path("broken").touch()
    campaign.run_jobs(config)
    assert campaign.table("boundaries.csv")["error_zero"].tolist() == ["none", "env_flake"]
    assert "even a perfect crystal of Cu fails" in campaign.table("errors.parquet")["message"].item()
    Path("broken").unlink()
    campaign.run_jobs(config)
    assert campaign.table("boundaries.csv")["algo_zero"].tolist() == ["bfgs", "bfgs"]


def test_an_exception_must_come_again_after_the_control_and_each_element_is_controlled(campaign):
    class Once(Scripted):
        def calculate(self, *arguments, **named):
            try:
                super().calculate(*arguments, **named)
            finally:
                self.fault = None

    alloy = bulk("Cu", cubic=True)
    alloy.symbols[0] = "Ni"
    assert ConfirmingEngine(LocalEngine(Model(Once("raise", above=1)))).derivatives(alloy).energy > 0
    assert campaign.take_calls() == ["Cu3Ni", "Ni", "Cu", "Cu3Ni"]
    assert (
        ConfirmingEngine(LocalEngine(Model(Scripted("raise", above=1)))).derivatives(alloy).error
        == "diverged"
    )


def test_a_wrapped_fault_of_the_system_is_a_flake():
    class Wrapping(Scripted):
        def calculate(self, *arguments, **named):
            raise RuntimeError("step failed") from OSError(28, "No space left on device")

    assert LocalEngine(Model(Wrapping())).derivatives(bulk("Cu")).error == "env_flake"


def test_retry_failed_computes_the_failed_items_alone(campaign):
    Path("broken").touch()
    config = config_of(campaign.scripted("x", fault="raise", at=[18], flag="broken"))
    plan = campaign.run_jobs(config)
    assert campaign.table("boundaries.csv")["error_zero"].tolist() == ["diverged", "none"]
    Path("broken").unlink()
    campaign.take_calls()
    stored = {path: path.read_bytes() for path in Path("results").rglob("*") if path.is_file()}
    assert retry_failed(plan, dry_run=True) == 1
    assert {path: path.read_bytes() for path in Path("results").rglob("*") if path.is_file()} == stored

    assert "1 failed task will be tried again" in campaign.run(None, "--retry-failed").stderr
    assert campaign.table("boundaries.csv")["algo_zero"].tolist() == ["bfgs", "bfgs"]
    assert set(campaign.take_calls()) == {"Cu18"}


def test_retry_failed_clears_a_crystal_that_an_earlier_release_stored_as_diverged(campaign):
    config = config_of("emt")
    plan = campaign.run_jobs(config)
    expected = campaign.table("boundaries.csv")["g_zero"].tolist()
    (store,) = Path("results/store").glob("emt-*")
    entry = json.loads((store / "journals/bulk-Cu.jsonl").read_text().splitlines()[-1])
    for path in [*store.glob("journals/*"), *store.glob("shards/*")]:
        path.unlink()
    blamed = {"format_version": 1, "item": "Cu_fcc", "kind": "bulk", "error": "diverged", "message": "?"}
    lines = (
        json.dumps(blamed | {"key": entry["key"].replace("bfgs", algo)}) + "\n" for algo in ("bfgs", "fire")
    )
    (store / "journals/bulk.jsonl").write_text("".join(lines))
    campaign.run_jobs(config)
    assert set(campaign.table("boundaries.csv")["error_zero"]) == {"diverged"}
    assert retry_failed(plan) == 5
    campaign.run_jobs(config)
    assert campaign.table("boundaries.csv")["g_zero"].tolist() == expected


def test_a_model_that_hangs_costs_one_item_and_its_log_shows_where(campaign, capfd):
    Path("hold").touch()
    config = config_of(campaign.scripted("x", fault="stall", at=[18], flag="hold"), item_minutes=0.15)
    campaign.run_jobs(config)
    assert campaign.table("boundaries.csv")["error_zero"].tolist() == ["env_flake", "none"]
    assert "item_minutes = 0.15" in campaign.table("errors.parquet")["message"].item()
    assert "calculators.py" in capfd.readouterr().err
