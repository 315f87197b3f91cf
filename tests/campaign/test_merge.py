"""Merged folders hold the tables of one joint run."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from grainbench.campaign.plan import Plan
from grainbench.campaign.results.folders import as_results_folder, writing_folder
from grainbench.campaign.results.merge import merge_into_results, open_parts
from grainbench.core.errors import InputError
from grainbench.core.paths import ROOT
from grainbench.store.journal import Journal
from grainbench.store.union import join_journals

from support.folder import Folder
from support.scored import copper_files

TWIN, TILT = "Cu_fcc_S3_twist_111_111", "Cu_fcc_S5_tilt_100_0m21"
SERIES = {"name": "fit", "adapter": "eam", "path": "e*.eam"}
BASE = {"select": {"ids": [TWIN, TILT]}, "protocols": "zero", "tracks": "energy"}
STORED = ROOT / "tests" / "stored" / "format-1"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_same_tables(merged, joint):
    for path in (*joint.glob("*.csv"), *joint.glob("*.parquet")):
        read = pd.read_csv if path.suffix == ".csv" else pd.read_parquet
        pd.testing.assert_frame_equal(read(merged / path.name), read(path), check_exact=True, obj=path.name)


def merge_tables(folders, out, common=False):
    """The command's remarks. It is quicker without the report."""
    parts = open_parts([*map(Path, folders)], Path(out))
    with writing_folder(Path(out)) as draft, as_results_folder(draft):
        return " ".join(merge_into_results(parts, common)[1])


@pytest.fixture(scope="module")
def people(tmp_path_factory, eam_file):
    """Each has one checkpoint of a series, and both have EMT. Only their results are left."""
    root = tmp_path_factory.mktemp("people")
    for name, files in {"theirs": ["e10.eam"], "mine": ["e2.eam"], "joint": ["e2.eam", "e10.eam"]}.items():
        copper_files(folder := Folder(root / name), eam_file, *files)
        folder.run_jobs(BASE | {"potentials": [SERIES, "emt"]}, report=name == "joint")
        for file in files:
            (folder.path / file).unlink()
    return root


def test_two_folders_give_the_tables_of_one_joint_run_and_every_command_reads_them(people, campaign):
    before = contents(people)
    printed = campaign.invoke("merge", people / "theirs/results", people / "mine", "--out", "all of it")
    assert contents(people) == before and "Open all of it/report.html" in printed
    merged = Path("all of it")
    assert_same_tables(merged, people / "joint/results")
    summary = json.loads((merged / "campaign.json").read_text())
    assert Plan.load(merged / "store/latest.json").digest == summary["plan"] and not summary["partial"]

    (merged / "scores.csv").unlink()
    campaign.invoke("score", "--results", merged)
    assert_same_tables(merged, people / "joint/results")
    assert "fit-e10: gamma" in (
        said := campaign.invoke("gate", "--last", "--max", "gamma=1", "--results", merged)
    )
    assert "The gate passes" in said and "fit-e2" in Folder(merged).invoke("table")
    campaign.invoke("plot", "series", "--quantity", "gamma", "--results", merged)
    assert sorted(path.name for path in Path().iterdir()) == ["all of it", "series.pdf"]


def test_halves_of_the_boundaries_and_a_corpus_are_joined(campaign):
    corpus = {"table": "table.csv", "structures": "structures.extxyz"}
    corpora = ["gbdb", {key: str(ROOT / "examples/corpus" / name) for key, name in corpus.items()}]
    config = BASE | {"potentials": "emt", "corpora": corpora, "tracks": ["energy", "separation"]}
    for name, ids in {"a": [TILT], "b": [TWIN]}.items():
        Folder(campaign.path / name).run_jobs(config | {"select": {"ids": ids}})
    assert not merge_tables("ab", "all")
    Folder(campaign.path / "a").run_jobs(config)
    assert_same_tables(Path("all"), Path("a/results"))


def test_a_released_folder_merges_and_what_it_lacks_is_said(campaign, eam_file):
    copper_files(campaign, eam_file, "e1.eam")
    stored = json.loads((STORED / "config.json").read_text())
    campaign.run_jobs(stored | {"potentials": [SERIES], "tracks": ["energy"], "select": {"ids": TWIN}})
    printed = merge_tables([STORED, "results"], "all")
    assert "fit-e1 lacks 3 of" in printed and "--common" in printed
    assert "partial" in campaign.invoke("gate", "--max", "gamma=1", "--results", "all")
    assert not merge_tables([STORED, "results"], "common", common=True)
    assert "The gate passes" in campaign.invoke("gate", "--max", "gamma=1", "--results", "common")
    old = pd.read_parquet(STORED / "boundaries.parquet")
    for folder in ("all", "common"):
        merged = pd.read_parquet(f"{folder}/boundaries.parquet").query("potential == 'emt'")
        kept = old if folder == "all" else old[old["gb_id"] == TWIN].reset_index(drop=True)
        pd.testing.assert_frame_equal(merged[list(old)], kept, check_dtype=False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, r"the potential fit-e2: the fingerprint is eam-\w+ against eam-\w+; the SHA-256 of e2.eam is"),
        (
            {"method": {"fmax": 0.02, "grid": 5}},
            "the method: grid is 20 against 5; fmax is 0.01 against 0.02",
        ),
        ({"potentials": "emt", "protocols": "shifted"}, r'protocols is \["zero"\] against \["shifted"\]'),
        (
            {"potentials": "emt", "boundaries": "own.csv", "select": {}},
            "dft_gb_energy is 0.07.* against 0.03",
        ),
        ({"potentials": [{"name": "emt", "elements": "Cu"}]}, "elements is Al Ni Cu .* against Cu"),
    ],
)
def test_what_would_make_the_numbers_unlike_is_refused(people, campaign, eam_file, change, message):
    Path("e2.eam").write_text(f"refitted {eam_file('Cu_u3.eam').read_text()}")
    Path("own.csv").write_text(
        "element,family,sigma,rotation_axis,gb_plane,dft_gb_energy\nCu,fcc,3,111,111,0.03\n"
    )
    campaign.plan(BASE | {"potentials": [SERIES]} | change).save()
    with pytest.raises(InputError, match=message):
        campaign.invoke("merge", people / "mine", "results", "--out", "all")
    assert not list(Path().glob("*all*"))


def test_folders_that_cannot_be_merged_are_refused(people, campaign):
    shutil.copytree(people / "mine/results", "tables", ignore=shutil.ignore_patterns("store"))
    summary = Path(shutil.copytree(people / "mine/results", "older"), "campaign.json")
    summary.write_text(summary.read_text().replace('"relax": 1', '"relax": 0'))
    for folders, out, message in (
        (["tables"], "all", "needs the whole results folder"),
        (["older"], "all", "version 0 of the method's relax stage"),
        ([people / "theirs/results"], "all", "at least two"),
        (["older"], "older/all", "stays as it is"),
        (["older"], "tables", "already exists"),
    ):
        with pytest.raises(InputError, match=message):
            campaign.invoke("merge", people / "theirs", *folders, "--out", out)


def test_the_first_folders_result_stands_unless_it_was_the_machines_fault(tmp_path):
    for name, errors in {
        "first": ("diverged", "env_flake", "none"),
        "second": ("none", "none", "env_flake"),
    }.items():
        with (journal := Journal(tmp_path / name)).locked():
            for key, error in zip("abc", errors, strict=True):
                journal.add(key, {"error": error})
    join_journals([tmp_path / "first", tmp_path / "second"], tmp_path / "joint")
    records = Journal(tmp_path / "joint").records
    assert [records[key][-1]["error"] for key in "abc"] == ["diverged", "none", "none"]
