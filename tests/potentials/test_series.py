"""A glob makes a series of checkpoints."""

import json
import multiprocessing
import re
import shutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest
from numpy import nan
from scipy.stats import ttest_rel

from grainbench.campaign.plan import store_of
from grainbench.core.errors import InputError
from grainbench.potentials.order import in_order

from support.scored import COPPERS, copper_files, write_scores


def series(path, name="run7-{stem}"):
    return {"name": name, "adapter": "eam", "path": path}


@pytest.mark.parametrize(
    ("entry", "files", "names"),
    [
        (series("c/*.eam"), ["c/e10.eam", "c/e2.eam", "c/.e3.eam", "c/e4.txt"], ["run7-e2", "run7-e10"]),
        (series("e*.u3.eam", "fit"), ["e1.5.u3.eam"], ["fit-e1.5"]),
        (series("c/*", "{stem}"), ["c/epoch=3 b.eam"], ["epoch_3_b"]),
        (series("s*/best.eam"), ["s10/best.eam", "s9/best.eam"], ["run7-s9-best", "run7-s10-best"]),
        (series("e[1].eam", "plain"), ["e[1].eam", "e1.eam"], ["plain"]),
    ],
)
def test_each_file_is_a_potential_in_natural_order(campaign, eam_file, entry, files, names):
    copper_files(campaign, eam_file, *files)
    potentials = campaign.plan({"potentials": [entry], "select": {"ids": COPPERS[0]}}).potentials
    assert [potential.name for potential in potentials] == names
    assert all(bool(potential.series) == (names != ["plain"]) for potential in potentials)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([series("none/*.eam")], "no file matches"),
        ([series("a/e1.eam")], "needs a `path` with a glob"),
        ([series("a/*.eam", "run7-{epoch}")], "not safe"),
        ([series("a/*.eam", "x" * 78 + "-{stem}")], "for a/e1.eam, the name .* is not safe"),
        ([series("a/*.eam"), series("b/*.eam")], "two series are named 'run7-\\*'"),
        ([series("a/*.eam"), series("b/e2.eam", "run7-e1")], "two potentials are named"),
        ([series("a/*.part")], "'run7-e3': .* is truncated"),
    ],
)
def test_a_bad_series_is_refused(campaign, eam_file, entries, message):
    copper_files(campaign, eam_file, "a/e1.eam", "b/e2.eam")
    Path("a/e3.part").write_text(Path("a/e1.eam").read_text()[:900])
    with pytest.raises(InputError, match=message):
        campaign.plan({"potentials": entries})


@pytest.mark.parametrize(
    "names",
    [
        "step-500 step-9k step-10K step-999k step-1M step-1.25M step-1.5M step-10m",
        "s2500 s9k s12000",
        "step5e4 step2.5e5 step1e+06",
        "s1e2 s1e10 s2e1",
        "epoch0.25 epoch0.5 epoch0.75 epoch1 epoch1.5",
        "v1.9 v1.11 v2.0",
        "round1.9 round1.10 round1.11",
        "step_500 step_12_500 step_900_000 step_1_000_000",
        "e_1_100 e_2_50 e_10_5",
        "epoch=2-step=900 epoch=10-step=100",
        "step-2 step-10 final",
        "model_best model_9 model_10 model_last",
        "9mlp 10mlp 11",
    ],
)
def test_checkpoints_are_in_the_order_of_their_numbers(names):
    expected = [f"fit/{name}.model" for name in names.split()]
    assert in_order(reversed(expected)) == in_order(sorted(expected)) == expected


def test_a_half_written_checkpoint_is_named_and_the_others_are_scored(campaign, eam_file, open_report):
    copper_files(campaign, eam_file, "c/step-9k.eam", "c/step-1M.eam")
    whole = Path("c/step-1M.eam").read_text()
    Path("c/step-1M.eam").write_text(whole[:900])
    Path("c/step-1k.eam").touch()
    config = {"potentials": [series("c/*.eam")], "select": {"ids": COPPERS[0]}, "protocols": "zero"}
    campaign.run_jobs(config | {"tracks": "energy"}, report=True)

    scores = campaign.table("scores.csv").query("quantity == 'gamma'").set_index("potential")
    assert scores["n"].to_dict() == {"run7-step-1k": 0, "run7-step-9k": 1, "run7-step-1M": 0}
    unreadable = campaign.table("warnings.csv").query("kind == 'unreadable'")
    assert unreadable["potential"].tolist() == ["run7-step-1k", "run7-step-1M"]
    assert campaign.table("errors.parquet").empty
    terminal, page = Path("results/store/leaderboard.json").read_text(), open_report(campaign)
    for text in (scores["warnings"].str.cat(), terminal, page.inner_text("body")):
        assert re.search(r"run7-step-1M: it is not scored, since .*step-1M.eam is truncated", text)
        assert re.search(r"run7-step-1k: it is not scored, since .*step-1k.eam is empty", text)

    def gate():
        answer = json.loads(campaign.invoke("gate", "--last", "--max", "gamma=1", "--json"))
        return answer["passed"], {check["potential"] for check in answer["checks"]}

    assert gate() == (False, {"run7-step-1M"})
    Path("c/step-1M.eam").write_text(whole)
    campaign.run_jobs(config | {"tracks": "energy"})
    assert gate() == (True, {"run7-step-1M"})


def test_a_fourth_mace_checkpoint_computes_only_itself(campaign, mace_file):
    fitted = mace_file.with_name("checkpoints")
    shutil.copytree(fitted, "ckpt", ignore=shutil.ignore_patterns("epoch150.*"))
    config = {
        "potentials": [{"name": "run7-{stem}", "adapter": "mace", "path": "ckpt/*.model", "head": "emt"}],
        **{"select": {"ids": COPPERS[0]}, "tracks": "energy", "protocols": "zero"},
    }

    def stored():
        return {path: path.stat().st_mtime_ns for path in Path("results/store").glob("mace-*/*/*")}

    # One process for all four, since MACE is slow to import; and not this one, whose dtype it would change.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(campaign.run_jobs, config, in_process=["mace"]).result()
        three, before = campaign.table("scores.csv").query("quantity == 'gamma'"), stored()
        shutil.copy(fitted / "epoch150.model", "ckpt")
        new = campaign.plan(config).potentials[-1]
        planned = campaign.run(config, "-n", "--cores", 1)
        assert set(re.findall(r"wildcards: potential=([\w-]+)", planned.stdout)) == {new.fingerprint}
        pool.submit(campaign.run_jobs, config, in_process=["mace"]).result()

    four = campaign.table("scores.csv").query("quantity == 'gamma'")
    assert four["potential"].tolist() == [f"run7-epoch{epoch}" for epoch in (90, 110, 130, 150)]
    assert four["n"].tolist() == [1] * 4 and four["error"].nunique() == 4
    assert four["error"].tolist()[:3] == three["error"].tolist()
    assert {path.parents[1] for path, _ in stored().items() ^ before.items()} == {store_of(new)}


BEST = [0.10, 0.12, 0.09, 0.11, 0.13, 0.30]
LASTS = {
    "better": [0.05, 0.08, 0.03, 0.07, 0.07, 0.26],
    "tied": [0.12, 0.08, 0.10, 0.08, 0.14, 0.28],
    "worse": [0.15, 0.16, 0.15, 0.15, 0.19, 0.34],
}


def test_the_last_is_judged_against_the_best_before_it(campaign, eam_file, open_report):
    errors, entries = {"emt": [0.9] * 6}, ["emt"]
    for verdict, last in LASTS.items():
        # The first has the lowest MAE of the earlier ones only because it fails on the hard boundary.
        along = {1: [0.12, 0.14, 0.12, 0.13, 0.16, nan], 2: BEST, 3: [0.5] * 6, 10: last}
        copper_files(campaign, eam_file, *(f"{verdict}/{epoch}.eam" for epoch in along))
        errors |= {f"{verdict}-{epoch}": found for epoch, found in along.items()}
        entries.append(series(f"{verdict}/*.eam", verdict))
    write_scores(campaign, {"potentials": entries, "tracks": "energy"}, errors, report=True)

    table = campaign.table("series.csv").query("quantity == 'gamma'")
    for row, (verdict, last) in zip(table.itertuples(), LASTS.items(), strict=True):
        assert (row.last, row.best_before, row.verdict) == (f"{verdict}-10", f"{verdict}-2", verdict)
        paired = ttest_rel(last, BEST).confidence_interval()
        assert (row.difference_low, row.difference_high) == pytest.approx(paired)
    assert "better-10 is better than better-2" in Path("results/store/leaderboard.json").read_text()
    answer = json.loads(campaign.invoke("gate", "--last", "--max", "gamma=0.15", "--json"))
    assert {check["potential"]: check["passed"] for check in answer["checks"]} == {
        f"{verdict}-10": verdict != "worse" for verdict in LASTS
    }

    page = open_report(campaign)
    assert "tied-10 is within noise of tied-2, the best before it" in page.inner_text("#series")
    drawn = page.eval_on_selector("#series-0 .js-plotly-plot", "plot => plot.data[0]")
    scores = campaign.table("scores.csv").query("quantity == 'gamma'").iloc[1:5]
    assert drawn["y"] == pytest.approx(scores["error"].tolist(), abs=1e-6)
    assert drawn["error_y"]["array"] == pytest.approx(
        (scores["error_high"] - scores["error"]).tolist(), abs=2e-6
    )
    assert [colour == "#fff" for colour in drawn["marker"]["color"]] == [True, False, False, False]
