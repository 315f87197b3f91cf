"""`init` and `boundaries`, and a table's way through a campaign."""

import csv
import io
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from typer.testing import CliRunner

from grainbench.cli import app
from grainbench.core.errors import InputError


def cli(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_init_leads_to_a_scored_table(campaign):
    cli("init")
    campaign.run_jobs(YAML(typ="safe").load(Path("config.yaml")))
    rows = campaign.table("boundaries.parquet")
    assert rows["g_hybrid"].notna().all() and len(rows) == 4
    scores = campaign.table("per_potential_gb.csv").set_index(["potential", "protocol", "family", "basis"])
    score = scores.loc["emt", "hybrid", "all", "paired"]
    assert (score["n"], score["ev_n"]) == (3, 3)
    assert score["mae_jm2"] == pytest.approx((rows["g_hybrid"] - rows["dft_gb_energy"]).abs().mean())
    assert campaign.table("wsep_pairs.csv")["wsep_jm2"].notna().sum() == 4
    assert campaign.table("per_potential_wsep.csv")["n_pairs"].iloc[-1] == 3


@pytest.mark.parametrize("name", ["config.yaml", "boundaries.csv"])
def test_init_overwrites_nothing(campaign, name):
    Path(name).write_text("mine")
    with pytest.raises(InputError, match=f"{name} already exists"):
        cli("init")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [(name, "mine")]


def test_boundaries_lists_and_enumerates(campaign):
    assert len(list(csv.DictReader(io.StringIO(cli("boundaries"))))) == 316
    assert len(list(csv.DictReader(io.StringIO(cli("boundaries", "--element", "w"))))) == 10
    cli("boundaries", "--element", "Zr", "--axis", "0001", "--max-sigma", "19", "-o", "zr.csv")
    plan = campaign.plan({"potentials": ["emt"], "boundaries": "zr.csv"})
    assert [(b.sigma, round(b.rotation_angle, 2)) for b in plan.boundaries] == [
        (7, 21.79),
        (13, 27.80),
        (19, 13.17),
    ]
    with pytest.raises(InputError, match="already exists"):
        cli("boundaries", "-o", "zr.csv")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--axis 110", "needs --element"),
        ("--element Lu --axis 0001", "give its family"),
        ("--element Zr --axis 110", r"only \(0001\) twists"),
        ("--element Cu --axis 1110", "ambiguous"),
        ("--element Cu --axis 100 --max-sigma 3", "gives a Σ up to 3"),
        ("--element Cu --axis 100 --max-sigma 99999999", "limit for fcc is Σ2500"),
        ("--element Xx", "unknown element"),
        ("-o table.xlsx", "written as CSV"),
    ],
)
def test_boundaries_refuses(campaign, arguments, cause):
    with pytest.raises(InputError, match=cause):
        cli("boundaries", *arguments.split())
