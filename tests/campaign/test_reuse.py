"""Nothing known is computed twice, and nothing stale is kept. Calculator calls are counted."""

import os
import shutil
from pathlib import Path

import pytest

from grainbench.campaign.jobs import jobs_of
from grainbench.campaign.plan import LATEST_PLAN, Plan
from grainbench.campaign.running.execute import run_job
from grainbench.core.errors import InputError
from grainbench.potentials.process import ModelProcess
from grainbench.store.journal import Journal
from grainbench.store.shards import read_shard

COPPER, NICKEL, TILT = "Cu_fcc_S3_twist_111_111", "Ni_fcc_S3_twist_111_111", "Cu_fcc_S5_tilt_100_0m21"


def config_of(*potentials, ids=(COPPER,), **method):
    return {"potentials": list(potentials), "select": {"ids": list(ids)}, "method": {"grid": 2} | method}


def test_changes_that_move_no_number_recompute_nothing(campaign):
    first = campaign.scripted("first")
    campaign.run_jobs(config_of(first))
    alone = campaign.take_calls()
    assert alone

    second = campaign.scripted("second", scale=0.9) | {"elements": ["Ni"]}
    campaign.run_jobs(config_of(first, second, ids=(COPPER, NICKEL)))
    assert {call[:2] for call in campaign.take_calls()} == {"Ni"}

    renamed = first | {"name": "renamed", "device": "cpu", "energy_limit_ev": 5e4}
    campaign.run_jobs(config_of(renamed, second, ids=(COPPER, NICKEL), gamma_window=[-2, 5], max_steps=900))
    for shards in campaign.path.glob("results/store/*/shards"):
        shutil.rmtree(shards)
    journals = {path: path.read_bytes() for path in campaign.path.glob("results/store/*/journals/*")}
    campaign.run_jobs(config_of(renamed))
    assert campaign.take_calls() == []
    assert set(campaign.table("per_potential_gb.csv")["potential"]) == {"renamed", "__all__"}
    assert {path: path.read_bytes() for path in journals} == journals


def test_each_change_to_a_potential_recomputes_it_and_no_other(campaign):
    Path("weights.txt").write_text("1.0")
    Path("helper.py").write_text("SCALE = 1.0\n")
    Path("factory.py").write_text(
        "from calculators import Scripted\nimport helper\n\n"
        "def make(**kwargs):\n    model = Scripted(**kwargs)\n"
        "    model.scale *= helper.SCALE\n    return model\n"
    )
    edited = campaign.scripted("edited", weights="weights.txt") | {
        "factory": "factory:make",
        "files": ["weights.txt"],
    }
    bystander = campaign.scripted("bystander") | {"elements": ["Ni"]}

    def rerun(**change):
        campaign.run_jobs(
            config_of(edited | change, bystander, ids=(COPPER, NICKEL)) | {"tracks": ["separation"]}
        )
        return campaign.table("wsep_pairs.csv")["wsep_jm2"][0], {call[:2] for call in campaign.take_calls()}

    edited["elements"] = ["Cu"]
    original, _ = rerun()
    before = Path("weights.txt").stat()
    Path("weights.txt").write_text("2.0")
    os.utime("weights.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert rerun() == (pytest.approx(2 * original, rel=1e-3), {"Cu"})
    Path("helper.py").write_text("SCALE = 1.5\n")
    assert rerun() == (pytest.approx(3 * original, rel=1e-3), {"Cu"})
    Path("factory.py").write_text(Path("factory.py").read_text().replace("*=", "/="))
    assert rerun() == (pytest.approx(original * 4 / 3, rel=1e-3), {"Cu"})
    assert rerun(kwargs={}) == (pytest.approx(original / 1.5, rel=1e-3), {"Cu"})


def test_weights_in_kwargs_cannot_go_stale(campaign):
    fingerprints = set()
    for weights in ("1.0", "2.0"):
        Path("tuned.pt").write_text(weights)
        plan = campaign.plan(config_of(campaign.scripted("x", weights="tuned.pt")))
        fingerprints.add(plan.potentials[0].fingerprint)
    assert len(fingerprints) == 2


def test_scoring_an_edited_config_makes_it_the_last_one(campaign):
    config = config_of("emt") | {"tracks": ["energy"], "protocols": ["zero"]}
    campaign.run_jobs(config)
    campaign.write(config | {"method": {"gamma_window": [5, 6]}})
    campaign.invoke("score", "--config", campaign.config)
    assert Plan.load(LATEST_PLAN).method.gamma_window == (5, 6)


def test_head_dtype_and_large_weights_are_in_the_fingerprint_and_the_path_is_not(campaign, mace_file):
    def fingerprint(**entry):
        potential = {"name": "x", "adapter": "mace", "path": str(mace_file), "head": "emt"} | entry
        return campaign.plan({"potentials": [potential]}).potentials[0].fingerprint

    shutil.copy(mace_file, "moved.model")
    assert fingerprint() == fingerprint(path="moved.model", dtype="float64", name="y")
    assert len({fingerprint(), fingerprint(head="other"), fingerprint(dtype="float32")}) == 3
    Path("large.bin").write_bytes(b"a" * 300_000)
    before, stat = fingerprint(files=["large.bin"]), Path("large.bin").stat()
    Path("large.bin").write_bytes(b"b" * 300_000)
    os.utime("large.bin", ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert fingerprint(files=["large.bin"]) != before


def test_fmax_recomputes_the_relaxations_alone_and_a_full_run_reuses_a_hybrid_one(campaign):
    def computed(protocols, **method):
        known = {
            key for path in campaign.path.glob("results/store/*/journals/*") for key in Journal(path).records
        }
        config = config_of(campaign.scripted("x"), ids=(COPPER, TILT), **method)
        campaign.run_jobs(config | {"tracks": ["energy"], "protocols": protocols})
        journals = [Journal(path).records for path in campaign.path.glob("results/store/*/journals/*")]
        assert all(len(records) == 1 for journal in journals for records in journal.values())
        new = [records[0] for journal in journals for key, records in journal.items() if key not in known]
        return {
            (record["kind"], record["item"]) for record in new if record["kind"] not in ("build", "checks")
        }

    # The twin's scan picks (0, 0), so its one relaxation serves both registries.
    assert computed(["hybrid"], grid=5) == {
        ("bulk", "Cu_fcc"),
        ("scan", COPPER),
        ("zero", COPPER),
        ("zero", TILT),
    }
    assert set(campaign.table("per_potential_gb.csv")["basis"]) == {"own"}
    assert computed(["zero", "shifted"], grid=5) == {("scan", TILT), ("shifted", TILT)}
    assert computed(["zero", "shifted"], grid=5, fmax=0.05) == {
        ("zero", COPPER),
        ("zero", TILT),
        ("shifted", TILT),
    }


def test_a_lower_step_cap_is_not_served_by_a_longer_relaxation(campaign):
    for max_steps, expected in ((600, "none"), (2, "step_cap"), (600, "none")):
        config = config_of("emt", ids=[TILT], max_steps=max_steps) | {
            "tracks": ["energy"],
            "protocols": ["zero"],
        }
        campaign.run_jobs(config)
        assert campaign.table("boundaries.csv")["error_zero"].item() == expected


def test_weights_replaced_after_planning_are_not_filed_under_the_old_fingerprint(campaign):
    Path("weights.txt").write_text("1.0")
    plan = campaign.plan(
        config_of(campaign.scripted("x", weights="weights.txt") | {"files": ["weights.txt"]})
    )
    Path("weights.txt").write_text("2.0")
    job = jobs_of(plan)[0]
    for attempt, is_last in ((1, False), (3, True)):
        with ModelProcess(job.potential) as engine:
            assert run_job(plan, job, [], engine, attempt) == is_last
    (row,) = read_shard(job.shard).to_pylist()
    assert row["error"] == "env_flake"
    assert "has changed since the run was planned" in row["message"]


def test_a_torn_entry_is_ignored_and_a_newer_format_is_refused(tmp_path):
    path = tmp_path / "journal.jsonl"
    path.write_text('{"format_version": 1, "key": "a", "energy": 1}\n{"format_version": 1, "key": "b", "ener')
    first, second = Journal(path), Journal(path)
    for journal, key in ((first, "b"), (second, "c")):
        with journal.locked():
            journal.add(key, {"energy": 2})
    assert list(second.records) == list(Journal(path).records) == ["a", "b", "c"]
    path.write_text('{"format_version": 99, "key": "a"}\n')
    with pytest.raises(InputError, match="newer grainbench"):
        Journal(path)


def test_each_optimiser_has_its_own_results_and_unset_is_the_default(campaign):
    def run(**method):
        campaign.run_jobs(config_of(campaign.scripted("x"), ids=[TILT], **method) | {"protocols": "zero"})
        pair = campaign.table("wsep_pairs.csv").iloc[0]
        return len(campaign.take_calls()), pair["wsep_jm2"], pair["wsep_rigid_jm2"]

    plain = run(optimiser="plain")
    quick = run()
    assert 0 < quick[0] < plain[0] / 3
    assert quick[1:] == pytest.approx(plain[1:], abs=0.01) and quick[2] != plain[2]
    assert run(optimiser="plain") == (0, *plain[1:])
    assert run(optimiser="Preconditioned") == (0, *quick[1:])
