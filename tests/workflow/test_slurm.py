"""Campaigns through a real Slurm controller."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from grainbench.core.paths import ROOT

from support.folder import Folder, stalled_worker

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not all(map(shutil.which, ("slurmctld", "munged", "ip"))),
    reason="a one-node Slurm needs root, and Debian's slurm-wlm, munge and iproute2",
)
TWIN, TILT = "Cu_fcc_S3_twist_111_111", "Cu_fcc_S5_tilt_100_0m21"
# This Slurm has no accounting database, and its jobs are short.
QUICK_POLLS = [
    *("--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "2"),
    *("--seconds-between-status-checks", "1"),
]


@pytest.fixture
def in_slurm(tmp_path):
    """The words that run a command where this test's Slurm can be reached."""
    with subprocess.Popen([ROOT / "tests/support/one_node.sh", tmp_path], stdin=subprocess.PIPE) as slurm:
        while not (tmp_path / "ready").exists():
            assert slurm.poll() is None
            time.sleep(0.2)
        processes = f"--pid=/proc/{slurm.pid}/ns/pid_for_children"
        yield ["nsenter", "--target", str(slurm.pid), "--net", "--mount", "--uts", processes, "--wd=."]


def jobs(in_slurm):
    lines = subprocess.check_output(
        [*in_slurm, "scontrol", "--oneliner", "show", "jobs"], text=True
    ).splitlines()
    return [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in lines]


def assert_equals_a_local_run(campaign, config, tmp_path, tables):
    local = Folder(tmp_path / "local")
    local.scripted("copies the calculators")
    local.run_jobs(config)
    for name in tables:
        pd.testing.assert_frame_equal(campaign.table(name), local.table(name), atol=1e-6)
    return local


def test_both_tracks_equal_the_local_run_and_only_model_jobs_ask_for_a_gpu(campaign, in_slurm, tmp_path):
    site = {
        "account": "metals",
        "partition": "cpu",
        "gpu_partition": "gpu",
        "gpu_type": "fake",
        "max_jobs": 3,
    }
    site["setup"] = 'echo "${SLURM_JOB_ID}" >>setup.txt'
    config = {
        "potentials": ["chgnet-0.3.0", "emt"],
        "select": {"ids": [TWIN]},
        "method": {"grid": 2},
        "slurm": site,
    }
    campaign.write(config)
    # As in a clone.
    for name in ("Snakefile", "workflow", "profiles", "slurm"):
        Path(name).symlink_to(ROOT / name)
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "--profile",
        "slurm",
        *QUICK_POLLS,
        "--configfile",
        campaign.config,
    ]
    done = subprocess.run([*in_slurm, *command], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr

    submitted = jobs(in_slurm)
    assert len(submitted) == 15
    assert set(Path("setup.txt").read_text().split()) == {job["JobId"] for job in submitted}
    for job in submitted:
        evaluates_chgnet = "chgnet" in job["Comment"] and "build" not in job["Comment"]
        asked = job.get("TresPerJob", "")
        assert ("gpu:fake:1" in asked, job["Partition"]) == (
            evaluates_chgnet,
            "gpu" if evaluates_chgnet else "cpu",
        ), job
        assert (job["Account"], job["JobState"]) == ("metals", "COMPLETED")
    assert_equals_a_local_run(
        campaign, config, tmp_path, ["boundaries.csv", "wsep_pairs.csv", "per_potential_gb.csv"]
    )
    assert campaign.table("wsep_pairs.csv")["wsep_jm2"].notna().all()


def test_a_cancelled_and_a_timed_out_job_lose_only_the_item_in_flight(campaign, in_slurm, tmp_path):
    potentials = [campaign.scripted("x", fault="stall", at=[38], flag="hold")]
    config = {
        "potentials": potentials,
        "select": {"ids": [TWIN, TILT]},
        "tracks": "energy",
        "protocols": "zero",
    }
    campaign.write(config)
    Path("hold").touch()
    command = [
        *in_slurm,
        *campaign.command("run", "--config", campaign.config, "--profile", "slurm", *QUICK_POLLS),
    ]

    def running():
        return next(job for job in jobs(in_slurm) if job["JobState"] == "RUNNING")

    with Path("driver.log").open("w") as log:
        driver = subprocess.Popen(command, stdout=log, stderr=log)
    stalled_worker(campaign, driver)
    # Jobs that are submitted from now on must not see this edit.
    campaign.write(config | {"method": {"fmax": 0.5}})
    cancelled = running()
    subprocess.run([*in_slurm, "scancel", cancelled["JobId"]], check=True)
    stalled_worker(campaign, driver)
    timed_out = running()
    assert timed_out["TimeLimit"] > cancelled["TimeLimit"]
    assert timed_out["MinMemoryNode"] != cancelled["MinMemoryNode"]
    subprocess.run(
        [*in_slurm, "scontrol", "update", f"JobId={timed_out['JobId']}", "TimeLimit=1"], check=True
    )
    stalled_worker(campaign, driver)
    Path("hold").unlink()
    assert driver.wait(300) == 0, Path("driver.log").read_text()

    assert {job["JobState"] for job in jobs(in_slurm)} == {"COMPLETED", "CANCELLED", "TIMEOUT"}
    local = assert_equals_a_local_run(campaign, config, tmp_path, ["boundaries.csv"])
    assert sorted(campaign.take_calls()) == sorted([*local.take_calls(), "Cu38", "Cu38"])
