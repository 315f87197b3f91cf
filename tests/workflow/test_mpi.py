"""A model that starts MPI inside a Slurm job. test_slurm_resources.py runs LAMMPS under a real srun."""

from grainbench.core.engine import Loaded
from grainbench.potentials.process import ModelProcess

# What srun sets under pmi2 and pmix. Open MPI also goes by the step's id.
RANK = ["PMI_FD", "PMI_RANK", "PMIX_NAMESPACE", "PMIX_SERVER_URI4", "SLURM_STEP_ID", "SLURM_STEPID"]
FACTORY = """
import os, pathlib
from ase.calculators.emt import EMT

def make():
    pathlib.Path("seen.txt").write_text(" ".join(os.environ))
    return EMT()
"""


def test_a_models_process_is_not_told_that_it_is_an_mpi_rank(campaign, monkeypatch):
    (campaign.path / "model.py").write_text(FACTORY)
    for name in [*RANK, "SLURM_JOB_ID"]:
        monkeypatch.setenv(name, "9")
    plan = campaign.plan({"potentials": [{"name": "x", "adapter": "ase", "factory": "model:make"}]})
    with ModelProcess(plan.potentials[0]) as model:
        assert isinstance(model.load(), Loaded)
    assert set((campaign.path / "seen.txt").read_text().split()) & {*RANK, "SLURM_JOB_ID"} == {"SLURM_JOB_ID"}
