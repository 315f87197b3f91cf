"""A track in one file outside the package goes through every layer, with no other edit."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from ase.build import bulk
from ase.calculators.emt import EMT
from ase.units import GPa
from scipy import stats

import grainbench
from grainbench.core.errors import InputError
from grainbench.core.paths import ROOT

from support.page import assert_shows, choices, shown

METALS = ["Al", "Ni", "Cu", "Pd", "Ag", "Pt", "Au"]
TWIN = "Cu_fcc_S3_twist_111_111"


@pytest.fixture
def track(campaign):
    return Path(shutil.copy(ROOT / "examples/track/pressure_track.py", "my track.py"))


def test_it_is_planned_run_resumed_scored_and_shown(campaign, track, open_report):
    potentials = [campaign.scripted("soft", scale=0.5) | {"elements": METALS}, "emt"]
    config = {"potentials": potentials, "select": {"elements": [*METALS, "W"]}, "tracks": [track.name]}
    campaign.run_jobs(config | {"select": {"elements": METALS[:2]}})
    assert sorted(campaign.take_calls()) == ["Al", "Ni"]
    campaign.write(config)
    counts = json.loads(campaign.invoke("status", "--json", "--config", campaign.config))["soft"]
    assert (counts["done"], counts["remaining"], counts["unsupported_element"]) == (2, 5, 1)

    printed = campaign.run().stdout
    assert sorted(campaign.take_calls()) == sorted(METALS[2:])

    lattices = grainbench.load_reference().groupby("element")["dft_a0"].first()
    stresses = [EMT().get_stress(bulk(metal, "fcc", a=lattices[metal])) for metal in METALS]
    sizes = np.abs(np.array(stresses)[:, :3].mean(axis=1)) / GPa
    margin = stats.t.ppf(0.975, 6) * stats.sem(sizes) / sizes.mean()
    expected = sizes.mean() * np.exp([0, -margin, margin])
    scores = grainbench.load_results().scores.set_index("potential")
    figures = scores[["error", "error_low", "error_high"]]
    assert figures.loc[["emt", "soft"]].to_numpy() == pytest.approx(np.outer([1, 0.5], expected))
    assert scores.loc["emt", ["track", "quantity", "n", "unit"]].tolist() == [
        "pressure",
        "pressure",
        7,
        "GPa",
    ]
    assert len(campaign.table("pressure.csv")) == 2 * 8
    assert campaign.table("errors.parquet")["item"].tolist() == ["W_bcc"] * 2

    assert re.search(r"emt +7 elements +7/7 +{:.3f} \({:.3f}–{:.3f}\)".format(*expected), printed)
    assert "P: soft is better than emt" in printed
    page = open_report(campaign)
    assert choices(page, "quantity") == ["pressure"]
    assert_shows(page, scores, {"error": "error", "low": "error_low", "high": "error_high"})
    assert page.inner_text("#verdict .headline").startswith("soft is better than emt")
    assert page.locator("#parity .scatterlayer .point").count() == 2 * 7
    assert shown(page, "worst")["name"][0] == f"{METALS[sizes.argmax()]}_fcc"


def test_it_runs_beside_a_shipped_track_and_leaves_no_file_once_it_is_off(campaign, track):
    config = {"potentials": ["emt"], "select": {"ids": [TWIN]}, "protocols": "zero"}
    campaign.run_jobs(config | {"tracks": [track.name, "energy"]}, report=True)
    assert campaign.table("scores.csv")["quantity"].tolist() == ["gamma", "excess_volume", "pressure"]
    assert campaign.table("scores.csv")["n"].tolist() == [1, 1, 1]
    campaign.run_jobs(config | {"tracks": "energy"})
    assert not Path("results/pressure.csv").exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('name = "pressure"', 'name = "energy"', "more than one track is named 'energy'"),
        ('name = "pressure"', 'name = "../up"', "the track name '../up' does not match"),
        ('name = "squeeze"', 'name = "bulk"', "more than one stage is named 'bulk'"),
        ('Quantity("pressure"', 'Quantity("wsep"', "more than one quantity is named 'wsep'"),
        ("pressure.csv", "scores.csv", "more than one file is named"),
        ("def rows", "def lines", "must define one Track"),
        ("import GPa", "import Gpa", "does not load: ImportError"),
    ],
)
def test_a_track_that_would_clash_is_refused(campaign, track, old, new, cause):
    track.write_text(track.read_text().replace(old, new))
    with pytest.raises(InputError, match=re.escape(cause)):
        campaign.plan({"potentials": ["emt"], "select": {"ids": [TWIN]}, "tracks": ["energy", track.name]})
