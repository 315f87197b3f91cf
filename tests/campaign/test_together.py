"""Relaxations that share a model's calls give what they give alone, and each is stored as it ends."""

import json
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ase.calculators.emt import EMT

from grainbench.geometry import symmetry
from grainbench.runtime.batching import BatchedModel
from grainbench.runtime.engine import LocalEngine
from grainbench.runtime.model import Model

from support.folder import Folder

IDS = ["Cu_fcc_S3_twist_111_111", "Cu_fcc_S5_tilt_100_0m21", "Cu_fcc_S3_tilt_110_1m1m2"]
CONFIG = {
    "potentials": ["emt"],
    "select": {"ids": IDS},
    "protocols": "zero",
    "tracks": ["energy", "separation"],
}
TABLES = ("boundaries.csv", "wsep_pairs.csv")


class Stop(BaseException):
    pass


class BatchedEmt(BatchedModel):
    """`mischief` sees each batch of relaxations, and its answers."""

    def __init__(self, mischief):
        super().__init__(EMT())
        self.atoms_per_batch, self.shares_calls = 100, True
        self.mischief, self.batches = mischief, []

    def batch_energies(self, structures):
        return Model.energies(self, structures)

    def batch_derivatives(self, structures):
        self.batches.append([len(atoms) for atoms in structures])
        return self.mischief(self.batches[-1], Model.derivatives(self, structures))


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("alone"))
    folder.run_jobs(CONFIG)
    return folder


@pytest.fixture
def run_together(campaign, monkeypatch):
    def run(mischief=lambda sizes, answers: answers):
        model = BatchedEmt(mischief)
        monkeypatch.setattr("support.folder.engine_for", lambda *_: nullcontext(LocalEngine(model)))
        campaign.run_jobs(CONFIG)
        return model.batches

    return run


def assert_as_alone(campaign, alone):
    for name in TABLES:
        pd.testing.assert_frame_equal(campaign.table(name), alone.table(name), rtol=0, atol=1e-9)


def test_a_batch_is_refilled_and_changes_no_number(campaign, alone, run_together):
    batches = run_together()
    assert_as_alone(campaign, alone)
    assert max(map(sum, batches)) <= 100 and max(map(len, batches)) > 1
    shards = pd.concat(map(pd.read_parquet, Path().glob("results/store/*/shards/*")))
    assert batches[:3] == [[8], [8], [8]]  # the model's checks
    assert sum(map(sum, batches[3:])) == shards.query("kind != 'rigid'")["atom_calls"].sum()


def test_a_batch_halves_when_memory_runs_out(campaign, alone, run_together):
    def short_of_memory(sizes, answers):
        if len(sizes) > 1 and sum(sizes) > 50:
            raise RuntimeError("CUDA out of memory")
        return answers

    batches = run_together(short_of_memory)
    assert_as_alone(campaign, alone)
    assert sum(len(sizes) > 1 and sum(sizes) > 50 for sizes in batches) == 1


@pytest.mark.parametrize("raises", [True, False])
def test_one_bad_cell_costs_only_itself(campaign, alone, run_together, raises):
    def spoil(sizes, answers):
        if raises and 38 in sizes:
            raise ValueError("this cell is too hard")
        return [
            answer._replace(energy=np.nan) if size == 38 else answer
            for size, answer in zip(sizes, answers, strict=True)
        ]

    run_together(spoil)
    found, expected = (
        folder.table("boundaries.csv").set_index("n_atoms" if folder is alone else "gb_id")
        for folder in (campaign, alone)
    )
    bad = expected.loc[38, "gb_id"]
    assert found.loc[bad, "error_zero"] == "diverged"
    assert found.drop(bad)["g_zero"].tolist() == pytest.approx(expected.drop(38)["g_zero"].tolist(), abs=1e-9)


def test_a_kill_costs_only_the_cells_in_flight(campaign, alone, run_together):
    def stored():
        lines = (line for path in Path().glob("results/store/*/journals/relax*") for line in path.open())
        return [entry["n_atoms"] for entry in map(json.loads, lines) if "key" in entry]

    def killed_after_one(sizes, answers):
        if stored():
            raise Stop
        return answers

    with pytest.raises(Stop):
        run_together(killed_after_one)
    (first,) = stored()
    run_together()
    assert stored().count(first) == 1 and len(stored()) == len(IDS)
    assert_as_alone(campaign, alone)


@pytest.mark.neural
def test_a_real_model_in_its_own_process_gives_the_same_together_and_alone(tmp_path, monkeypatch):
    config = {"potentials": ["chgnet-0.3.0"], "select": {"ids": [IDS[0], "W_bcc_S3_tilt_110_1m1m2"]}}
    found = []
    for atoms in ("1", "200"):
        monkeypatch.setenv("GRAINBENCH_ATOMS_PER_BATCH", atoms)
        folder = Folder(tmp_path / atoms)
        folder.run_jobs(config | {"tracks": "separation", "method": {"fmax": 0.03}})
        found.append(folder.table("wsep_pairs.csv")["wsep_jm2"].tolist())
        journals = "".join(path.read_text() for path in folder.path.glob("results/store/*/journals/*"))
        assert ("more of cleavage" in journals) == (atoms == "200")
    assert found[1] == pytest.approx(found[0], abs=2e-4)


def test_looking_ahead_prepares_no_scan_twice(campaign, monkeypatch):
    prepared, real = [], symmetry.equivalent_shifts
    monkeypatch.setattr(symmetry, "equivalent_shifts", lambda *given: prepared.append(given) or real(*given))
    config = {"potentials": ["emt"], "select": {"ids": ["Cu_fcc_S3_twist_111_111"]}, "tracks": "energy"}
    campaign.run_jobs(config | {"method": {"grid": 2}})
    assert len(prepared) == 1
