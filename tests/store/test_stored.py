"""Results that a release has stored must open, whole, in every later one."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import grainbench
from grainbench.campaign.plan import PLAN_FORMAT, Plan, store_of
from grainbench.campaign.planning.changes import announce_changes
from grainbench.core.files import FORMAT_VERSION
from grainbench.store.journal import Journal
from grainbench.store.shards import read_shard

STORED = Path(__file__).parents[1] / "stored"
FORMATS = [
    *(STORED / f"format-{version}" for version in range(1, FORMAT_VERSION + 1)),
    *(STORED / f"plan-{version}" for version in range(2, PLAN_FORMAT + 1)),
    STORED / "plan-2-user-cell",
]


def results_in(journals):
    """Each journal's distinct results, with their times. One that is carried over only gets a new key."""
    return {
        path: {
            (entry["kind"], entry.get("energy"), entry["seconds"])
            for one in Journal(path).records.values()
            for entry in one
        }
        for path in journals
    }


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_every_table_journal_and_shard_opens_whole(folder):
    results = grainbench.load_results(folder)
    for path in folder.glob("*.[cp][sa]*"):
        raw = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
        opened = getattr(results, path.stem)
        assert len(opened) == len(raw) and set(opened) >= set(raw)
    assert results.boundaries["g_zero"].notna().any() and results.wsep_pairs["wsep_jm2"].notna().any()
    journals, shards = (list(folder.glob(f"store/*/{kind}/*")) for kind in ("journals", "shards"))
    assert journals and shards
    for path in journals:
        written = [line for line in map(json.loads, path.read_text().splitlines()) if "key" in line]
        assert sum(map(len, Journal(path).records.values())) == len(written)
    assert all(read_shard(path).num_rows == len(pd.read_parquet(path)) for path in shards)


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_folder_from_another_machine_is_scored_and_exported(campaign, folder):
    shutil.copytree(folder / "store", "results/store")
    campaign.invoke("score")
    stored = pd.read_parquet(folder / "boundaries.parquet").drop(columns="format_version")
    pd.testing.assert_frame_equal(campaign.table("boundaries.parquet")[list(stored)], stored)
    campaign.invoke("export", "--state", "relaxed,cleaved,dft")
    exported = pd.read_csv("exported/index.csv").groupby("id")["kind"].agg(set).to_dict()
    assert exported.keys() == set(stored["gb_id"])
    assert exported.pop("mine", None) in (
        None,
        {"zero", "uncleaved", "cleaved"},
        {"stable", "uncleaved", "cleaved"},
    )
    assert set.union(*exported.values()) == {"shifted", "uncleaved", "cleaved", "dft"}


def test_a_users_cell_in_a_plan_of_format_2_is_the_same_as_in_format_3():
    old, new = (Plan.load(STORED / name / "store/latest.json") for name in ("plan-2-user-cell", "plan-3"))
    assert old.boundaries == new.boundaries and old.boundaries[-1].user_cell.n_atoms == 18


def test_the_stored_config_runs_on_the_stored_journals_and_computes_nothing(campaign):
    folder = FORMATS[0]
    config = json.loads((folder / "config.json").read_text())
    config["method"]["optimiser"] = "plain"
    # EMT's fingerprint follows ASE's version.
    store = store_of(campaign.plan(config).potentials[0])
    shutil.copytree(next(folder.glob("store/*/journals")), store / "journals")
    before = results_in(store.glob("journals/*"))
    campaign.run_jobs(config)
    assert results_in(before) == before
    # The crystal track is on by default, and the stored folder has none of it.
    assert {path.stem for path in set(store.glob("journals/*")) - set(before)} == {
        "checks-all",
        "crystal-all",
    }
    for name in ("boundaries.parquet", "wsep_pairs.parquet"):
        stored = pd.read_parquet(folder / name).drop(columns="format_version")
        pd.testing.assert_frame_equal(campaign.table(name)[list(stored)], stored)


def test_an_upgrade_computes_only_the_potential_whose_numbers_moved_and_says_so_first(
    campaign, eam_file, capsys
):
    folder = STORED / "plan-2"
    config = json.loads((folder / "config.json").read_text())
    shutil.copy(eam_file("Cu_u3.eam"), ".")
    shutil.copytree(folder / "store", "results/store")
    emt, eam = (plan := campaign.plan(config)).potentials
    next(Path("results/store").glob("emt-*")).rename(store_of(emt))
    before = results_in(Path("results/store").glob("*/journals/*"))
    announce_changes(plan)
    said = capsys.readouterr().err
    assert "foiles will be computed again, because grainbench's own code for eam potentials" in said
    assert "The results of emt were stored without the model's checks" in said

    campaign.run_jobs(config)
    assert results_in(before) == before
    added = set(Path("results/store").glob("*/journals/*")) - set(before)
    assert {path.stem for path in added if path.is_relative_to(store_of(emt))} == {"checks-all"}
    assert store_of(eam) / "journals" / "relax-Cu.jsonl" in added
    announce_changes(plan)
    assert not capsys.readouterr().err
