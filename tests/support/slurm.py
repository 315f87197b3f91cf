"""A real Slurm controller of a test's own."""

import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager

import pandas as pd
import pytest

from grainbench.core.paths import ROOT

from support.folder import Folder

needs_slurm = pytest.mark.skipif(
    os.geteuid() != 0 or not all(map(shutil.which, ("slurmctld", "munged", "ip"))),
    reason="a one-node Slurm needs root, and Debian's slurm-wlm, munge and iproute2",
)
TWIN, TILT = "Cu_fcc_S3_twist_111_111", "Cu_fcc_S5_tilt_100_0m21"
# This Slurm has no accounting database, and its jobs are short.
QUICK_POLLS = [
    *("--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "2"),
    *("--seconds-between-status-checks", "1"),
]


@contextmanager
def one_node(tmp_path):
    """The words that run a command where it can be reached."""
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
