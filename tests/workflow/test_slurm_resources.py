"""What a campaign asks of a real Slurm controller."""

import subprocess
import sys
from pathlib import Path

from grainbench.core.paths import ROOT

from support.slurm import QUICK_POLLS, TWIN, assert_equals_a_local_run, jobs, needs_slurm

pytestmark = needs_slurm


def test_both_tracks_equal_the_local_run_and_only_model_jobs_ask_for_a_gpu(
    campaign, in_slurm, tmp_path, eam_file
):
    site = {
        "account": "metals",
        "gpu_partition": "gpu",
        "gpu_type": "fake-80gb",
        "gpu_option": "gres",
        "max_jobs": 3,
    }
    site["setup"] = 'echo "${SLURM_JOB_ID}" >>setup.txt'
    # LAMMPS starts MPI, and this cluster's srun offers PMI to every job.
    pair = {"pair_style": "eam", "pair_coeff": f"1 1 {eam_file('Cu_u3.eam')}"}
    config = {
        "potentials": [
            "chgnet-0.3.0",
            {"name": "mpi", "adapter": "lammps", "elements": ["Cu"], "kwargs": pair},
        ],
        "select": {"ids": [TWIN]},
        "tracks": ["energy", "separation"],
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
        *("--default-resources", "slurm_partition=small"),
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
        asked = job.get("TresPerNode", "")
        assert ("gpu:fake-80gb:1" in asked, job["Partition"]) == (
            evaluates_chgnet,
            "gpu" if evaluates_chgnet else "small",
        ), job
        assert (job["Account"], job["JobState"]) == ("metals", "COMPLETED")
    assert_equals_a_local_run(
        campaign, config, tmp_path, ["boundaries.csv", "wsep_pairs.csv", "per_potential_gb.csv"]
    )
    assert campaign.table("wsep_pairs.csv")["wsep_jm2"].notna().all()
