"""What `kwargs` name is a part of the model, unless it is the model's own output."""

from pathlib import Path

import pytest

from grainbench.campaign.planning.changes import changes_since_last_run
from grainbench.core.config import PotentialEntry
from grainbench.core.engine import Loaded
from grainbench.core.errors import InputError
from grainbench.potentials import named_files
from grainbench.potentials.process import ModelProcess
from grainbench.potentials.resolve import resolve_potentials

TWIN = "Cu_fcc_S3_twist_111_111"
FACTORY = """
import os
from pathlib import Path

from ase.calculators.emt import EMT


def make(record=None, work=None, fetched=None, counter=None, **others):
    if record:
        with open(record, "a") as stream:
            print("started", file=stream)
    if work:
        Path(work, f"{os.getpid()}.in").write_text("input")
        Path(work, f"{os.getpid()}.in").read_text()
    if fetched and not Path(fetched).exists():  # and compiled code would read it
        Path(fetched).write_text("weights")
    if counter:
        Path(counter).write_text(Path(counter).read_text() + "1")
    return EMT()
"""


@pytest.fixture
def resolve(campaign, monkeypatch):
    monkeypatch.setenv("GRAINBENCH_CACHE", str(campaign.path.parent / "cache"))
    Path("factory.py").write_text(FACTORY)
    entry = {"name": "x", "adapter": "ase", "factory": "factory:make"}
    return lambda kwargs, **keys: resolve_potentials(
        [PotentialEntry(**entry, kwargs=kwargs, **keys)], campaign.path
    )[0]


def start(potential):
    with ModelProcess(potential) as model:
        return model.load()


@pytest.mark.parametrize(
    "kwargs",
    [
        {"model_filename": "my fit/deep/nep.txt"},
        {"committee": [{"members": ["my fit/deep/nep.txt"]}]},
        {"folder": "my fit"},
        {"folder": "holds-a-link"},
        {"commands": ['pair_coeff * * "my fit/deep/nep.txt" Cu', "variable a equal 1 / 2", "word " * 2000]},
        {"path": "~/my fit/deep/nep.txt"},
    ],
    ids=["file", "nested", "folder", "link", "command", "home"],
)
def test_refitted_weights_give_a_new_fingerprint(resolve, monkeypatch, kwargs):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    weights = Path("my fit/deep/nep.txt")
    weights.parent.mkdir(parents=True)
    Path("holds-a-link").mkdir()
    Path("holds-a-link/fit").symlink_to("../my fit")
    Path("holds-a-link/itself").symlink_to(".")
    found = []
    for text in ("1.0", "2.0", "1.0"):
        weights.write_text(text)
        found.append(resolve(kwargs).fingerprint)
    assert found[0] == found[2] != found[1]


def test_a_refitted_model_is_scored_anew_and_the_run_says_why(campaign):
    config = {"select": {"ids": [TWIN]}, "tracks": "separation"}
    config["potentials"] = [campaign.scripted("mine", weights="nep.txt")]
    Path("nep.txt").write_text("1.0")
    campaign.run_jobs(config)
    first = campaign.table("wsep_pairs.csv")["wsep_jm2"].item()
    assert changes_since_last_run(campaign.plan(config)) == []
    Path("nep.txt").write_text("2.0")
    assert changes_since_last_run(campaign.plan(config)) == [
        "mine will be computed again, because nep.txt has changed."
    ]
    campaign.run_jobs(config)
    assert campaign.table("wsep_pairs.csv")["wsep_jm2"].item() == pytest.approx(2 * first, rel=1e-3)
    Path("nep.txt").write_text("1.0")
    assert changes_since_last_run(campaign.plan(config)) == [
        "mine will go back to earlier results, because nep.txt has changed."
    ]


def test_what_the_model_writes_is_no_part_of_it(resolve):
    Path("scratch").mkdir()
    kwargs = {"record": "model.log", "work": "scratch"}
    first = resolve(kwargs)
    assert isinstance(start(first), Loaded)
    assert Path("model.log").exists() and any(Path("scratch").iterdir())
    assert resolve(kwargs).fingerprint == first.fingerprint


def test_a_log_from_elsewhere_stops_no_job_and_counts_only_until_it_is_seen_to_be_one(resolve):
    without = resolve({"record": "model.log"})
    Path("model.log").write_text("started\n")
    assert isinstance(start(resolve({"record": "model.log"})), Loaded)
    assert resolve({"record": "model.log"}).fingerprint == without.fingerprint


@pytest.mark.parametrize(
    ("key", "counts"),
    [("log", False), ("logfile", False), ("lammps_log_file", False), ("tmp_dir", False), ("catalog", True)],
)
def test_a_key_that_marks_an_output_needs_no_start_of_the_model(resolve, key, counts):
    Path("named.txt").write_text("from an earlier run")
    assert any(path.endswith("named.txt") for path in resolve({key: "named.txt"}).files) == counts


def test_a_file_that_the_model_fetches_once_is_a_part_of_it(resolve):
    for _ in range(2):
        assert isinstance(start(resolve({"fetched": "nep.txt"})), Loaded)
    before = resolve({"fetched": "nep.txt"}).fingerprint
    Path("nep.txt").write_text("refitted")
    assert resolve({"fetched": "nep.txt"}).fingerprint != before


def test_a_file_that_the_model_reads_and_rewrites_gives_no_result_and_says_what_to_do(resolve):
    Path("state").write_text("1")
    assert "if the model itself writes it, pass it as" in start(resolve({"counter": "state"})).message


def test_a_folder_that_cannot_be_the_model_is_refused_unless_files_says_what_is(resolve, monkeypatch):
    monkeypatch.setattr(named_files, "MOST_FILES", 2)
    Path("data").mkdir()
    for name in "abc":
        Path("data", name).write_text(name)
    for folder, cause in ((".", "it holds the results"), ("data", "it holds over 2 files")):
        with pytest.raises(InputError, match=cause):
            resolve({"directory": folder})
        listed = resolve({"directory": folder}, files=["data/a"])
        assert {Path(path).name for path in listed.files} == {"a", "factory.py"}
