"""Jobs that a real Slurm controller ends."""

import subprocess
import time
from pathlib import Path

from support.folder import stalled_worker
from support.slurm import QUICK_POLLS, TILT, TWIN, assert_equals_a_local_run, jobs, needs_slurm

pytestmark = needs_slurm


def test_a_preempted_a_cancelled_and_a_timed_out_job_lose_only_the_item_in_flight(
    campaign, in_slurm, tmp_path
):
    potentials = [campaign.scripted("x", fault="stall", at=[38], flag="hold")]
    config = {
        "potentials": potentials,
        "select": {"ids": [TWIN, TILT]},
        "tracks": "energy",
        "protocols": "zero",
        "slurm": {"setup": 'if [ "$SLURM_JOB_ID" = 1 ]; then touch started; sleep 600; fi'},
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
    while not Path("started").exists():
        assert driver.poll() is None, Path("driver.log").read_text()
        time.sleep(0.1)
    subprocess.run([*in_slurm, "srun", "--partition=urgent", "--exclusive", "true"], check=True)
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

    assert {job["JobState"] for job in jobs(in_slurm)} == {"COMPLETED", "PREEMPTED", "CANCELLED", "TIMEOUT"}
    local = assert_equals_a_local_run(campaign, config, tmp_path, ["boundaries.csv"])
    assert sorted(campaign.take_calls()) == sorted([*local.take_calls(), "Cu38", "Cu38"])
