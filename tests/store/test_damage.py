"""A damaged file of ours is made again, or is named; and the earlier tables stay."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import grainbench
from grainbench.core.errors import InputError

from support.folder import Folder

CONFIG = {
    "potentials": ["emt"],
    "select": {"ids": ["Cu_fcc_S3_twist_111_111"]},
    "tracks": "energy",
    "protocols": "zero",
    "method": {"grid": 2},
}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("whole"))
    folder.run_jobs(CONFIG, report=True)
    return folder


@pytest.fixture
def copy(whole, campaign):
    shutil.copytree(whole.path / "results", "results")
    return campaign


def truncate(pattern):
    (path,) = Path("results").glob(pattern)
    path.write_bytes(path.read_bytes()[:100])
    return path


@pytest.mark.parametrize("command", ["status", "score"])
def test_a_truncated_shard_is_rebuilt_from_its_journal(whole, copy, command):
    shard = truncate("store/*/shards/relax-*")
    copy.invoke(command)
    pd.testing.assert_frame_equal(pd.read_parquet(shard), pd.read_parquet(whole.path / shard))
    pd.testing.assert_frame_equal(copy.table("scores.csv"), whole.table("scores.csv"))


def test_without_its_journal_the_shard_is_named_and_the_earlier_files_stay(copy):
    shard = truncate("store/*/shards/relax-*")
    next(Path("results").glob("store/*/journals/relax-*")).unlink()
    before = {path: path.read_bytes() for path in Path("results").glob("*.*")}
    done = copy.run(CONFIG, status=2)
    assert f"{shard} is damaged" in done.stderr and "Traceback" not in done.stderr
    assert {path: path.read_bytes() for path in Path("results").glob("*.*")} == before
    shard.unlink()
    copy.run_jobs(CONFIG)
    assert Path("results/scores.csv").read_bytes() == before[Path("results/scores.csv")]


@pytest.mark.parametrize("name", ["boundaries.parquet", "campaign.json", "store/latest.json"])
def test_any_other_truncated_file_is_named(copy, name):
    truncate(name)
    with pytest.raises(InputError, match=re.escape(f"results/{name} is damaged")):
        copy.invoke("status") if name.startswith("store") else grainbench.load_results()


@pytest.mark.parametrize(
    "line", ["12345", "null", "[1]", '"key"', "{}", '{"format_version": 1, "key": []}', None]
)
def test_a_journal_line_that_is_no_record_is_passed_over(whole, copy, line):
    (journal,) = Path("results").glob("store/*/journals/relax-*")
    # The last has a result's key, and none of its fields.
    line = line or journal.read_text().splitlines()[-1].partition(', "item"')[0] + ', "error": "none"}'
    journal.write_text(f"{line}\n{journal.read_text()}{line}\n")
    shutil.rmtree(journal.parents[1] / "shards")
    copy.run_jobs(CONFIG)
    assert journal.read_text().endswith(f"{line}\n")
    pd.testing.assert_frame_equal(copy.table("scores.csv"), whole.table("scores.csv"))
