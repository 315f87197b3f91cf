"""After a kill or a full disk, the same command finishes with the same numbers."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pandas as pd
import pytest

from support.folder import Folder, stalled_worker

TWIN, TILT = "Cu_fcc_S3_twist_111_111", "Cu_fcc_S5_tilt_100_0m21"


def config_in(folder):
    """The twin is relaxed first. The tilt then stalls for as long as the file `hold` exists."""
    potentials = [folder.scripted("x", fault="stall", at=[38], flag="hold")]
    return {
        "potentials": potentials,
        "select": {"ids": [TWIN, TILT]},
        "tracks": ["energy"],
        "protocols": ["zero"],
    }


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("undisturbed"))
    folder.run_jobs(config_in(folder))
    return folder.table("boundaries.csv"), folder.take_calls()


@pytest.fixture
def stalled(campaign):
    campaign.write(config_in(campaign))
    Path("hold").touch()
    command = campaign.command("run", "--config", campaign.config, "--cores", 1)
    with Path("driver.log").open("w") as log:
        driver = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
    try:
        yield driver, stalled_worker(campaign, driver)
    finally:
        if driver.poll() is None:
            os.killpg(driver.pid, signal.SIGKILL)
        Path("hold").unlink(missing_ok=True)


def assert_only_the_item_in_flight_was_repeated(campaign, undisturbed):
    pd.testing.assert_frame_equal(campaign.table("boundaries.csv"), undisturbed[0])
    assert sorted(campaign.take_calls()) == sorted([*undisturbed[1], "Cu38"])


@pytest.mark.parametrize("victim", ["model", "job"])
def test_a_killed_worker_is_replaced_within_the_run(campaign, stalled, undisturbed, victim):
    driver, worker = stalled
    job = int(subprocess.check_output(["ps", "-o", "ppid=", "-p", str(worker)]))
    if victim == "job":
        os.kill(job, signal.SIGKILL)
    os.kill(worker, signal.SIGKILL)
    Path("hold").unlink()
    assert driver.wait(120) == 0, Path("driver.log").read_text()
    assert_only_the_item_in_flight_was_repeated(campaign, undisturbed)


def test_a_live_campaign_shows_its_state_refuses_a_second_driver_and_resumes_after_a_kill(
    campaign, stalled, undisturbed
):
    driver, _ = stalled
    assert "another campaign is running" in campaign.run(status=2).stderr
    counts = json.loads(campaign.invoke("status", "--json"))["x"]
    # The crystal, two builds and the twin are done.
    assert counts == {
        "done": 4,
        "remaining": 1,
        "unsupported_element": 0,
        "diverged": 0,
        "step_cap": 0,
        "env_flake": 0,
    }
    assert re.search(rf"In flight: x, zero {TILT}, for 0:00:\d\d", campaign.invoke("status"))
    assert f"started zero {TILT}" in next(Path("results/logs").glob("*/relax-*.log")).read_text()
    assert "PARTIAL" in campaign.invoke("score")
    row = campaign.table("per_potential_gb.csv").iloc[0]
    assert row[["n", "n_attempted", "n_pending", "partial"]].tolist() == [1, 1, 1, True]
    twin = undisturbed[0].iloc[0]
    assert row["mae_jm2"] == pytest.approx(abs(twin["g_zero"] - twin["dft_gb_energy"]))

    assert "Stopping" not in Path("driver.log").read_text()
    driver.terminate()
    deadline = time.monotonic() + 60
    while "Stopping once the running jobs end." not in Path("driver.log").read_text():
        assert time.monotonic() < deadline
        time.sleep(0.1)
    os.killpg(driver.pid, signal.SIGKILL)
    driver.wait()
    Path("hold").unlink()
    campaign.run()
    assert "In flight" not in campaign.invoke("status")
    assert_only_the_item_in_flight_was_repeated(campaign, undisturbed)
    assert not campaign.table("per_potential_gb.csv")["partial"].any()


FULL_DISK = """
mount -t tmpfs -o size=16m tmpfs disk && cd disk
"$@" >../first.log 2>&1 &
until [ -e ../stalled.txt ] || ! kill -0 $!; do sleep 0.1; done
cat /dev/zero >filler
rm ../hold
wait $! && exit 9
rm filler
"$@" && cp -r results ..
"""


def test_a_full_disk_loses_only_the_item_in_flight(campaign, undisturbed):
    private = ["unshare", "--mount", "--map-root-user"]
    if subprocess.run(" ".join([*private, "true"]), shell=True, capture_output=True).returncode:
        pytest.skip("a small disk is made in a mount namespace, which this system does not allow")
    campaign.write(config_in(campaign))
    Path("hold").touch()
    Path("disk").mkdir()
    command = campaign.command("run", "--config", campaign.config, "--cores", 1)
    done = subprocess.run([*private, "bash", "-c", FULL_DISK, "-", *command], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "No space left" in Path("first.log").read_text()
    pd.testing.assert_frame_equal(campaign.table("boundaries.csv"), undisturbed[0])
    assert [c for c in campaign.take_calls() if c != "Cu38"] == [c for c in undisturbed[1] if c != "Cu38"]


def test_a_limit_on_file_size_ends_in_a_message_and_is_not_held_against_the_model(campaign, undisturbed):
    config = config_in(campaign) | {"potentials": [campaign.scripted("x", fault="chatter", above=0)]}
    campaign.write(config)
    command = campaign.command("run", "--config", campaign.config, "--cores", 1)
    done = subprocess.run(["bash", "-c", 'ulimit -f 16; "$@"', "-", *command], capture_output=True, text=True)
    assert done.returncode and "ulimit -f" in done.stderr and "Traceback" not in done.stdout + done.stderr
    campaign.run_jobs(config)
    pd.testing.assert_frame_equal(campaign.table("boundaries.csv"), undisturbed[0])
