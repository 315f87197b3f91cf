"""Scores against values worked out by hand, and against scipy on random tables."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from grainbench.core.boundary import Boundary, Parent
from grainbench.core.grid import Values, long_table
from grainbench.core.method import Method
from grainbench.core.results import Failure
from grainbench.core.track import Scope
from grainbench.stages.build import BUILD, Built
from grainbench.stages.relax import RELAX, STARTS, RelaxedBoundary
from grainbench.tracks.energy.track import EnergyTrack

from support.stated import Stated

NAN = np.nan
PROTOCOLS = ("zero", "shifted", "hybrid")
# id: element, family, type, DFT's γ, its excess volume and that volume's quality
BOUNDARIES = {
    "a": ("Cu", "fcc", "tilt", 1.0, 0.2, "reference"),
    "b": ("Cu", "fcc", "twist", 0.5, 0.1, "reference"),
    "c": ("W", "bcc", "tilt", 2.0, 0.3, "unreliable_residual_strain"),
    "d": ("W", "bcc", "twist", 3.0, 0.3, "reference"),
    "e": ("Zr", "hcp", "twist", 0.3, 0.0, "reference"),
}
# γ from zero and from shifted (or their error class), and the excess volume of both
RESULTS = {
    "P": {
        "a": (1.1, 0.7, 0.25),
        "b": (0.9, 0.3, 6.0),
        "c": (2.3, "step_cap", 0.5),
        "d": (12.0, 3.4, 0.2),
        "e": (0.2, 0.25, 0.1),
    },
    "Q": {
        "a": ("diverged", 1.0, 0.2),
        "b": (0.6, 0.6, 0.1),
    },
}


def boundary_of(gb_id, element, family, kind, gamma, volume, quality):
    parent, plane = Parent(element, family, 3.0, 5.0 if family == "hcp" else None), (1, 1, 1)
    dft = {"dft_gb_energy": gamma, "dft_excess_volume": volume, "ev_quality": quality, "cells_file": "dft"}
    return Boundary(gb_id, parent, 3, kind, plane, 60.0, plane, plane, 10.0, **dft)


def rows_of(results, boundaries=BOUNDARIES, protocols=PROTOCOLS, thin=()):
    by_id = {gb_id: boundary_of(gb_id, *fields) for gb_id, fields in boundaries.items()}
    track, tables = EnergyTrack(Scope(tuple(by_id.values()), Method()), protocols), []
    for potential, stated in results.items():
        outcomes = {}
        for gb_id, (*gammas, volume) in stated.items():
            variant = "small_cell_underconverged" if gb_id in thin else "standard"
            outcomes[BUILD.task(by_id[gb_id])] = Built(area=10, grain_thickness=15, build_variant=variant)
            for start, gamma in zip(STARTS, gammas, strict=False):
                done = {"energy": 0, "algo": "bfgs", "steps": 1, "n_atoms": 9, "area": 10}
                if isinstance(gamma, float):
                    outcome = RelaxedBoundary(**done, gamma=gamma, excess_volume=volume)
                    outcomes[RELAX.task(by_id[gb_id], start)] = outcome
                elif gamma:
                    outcomes[RELAX.task(by_id[gb_id], start)] = Failure(error=gamma, message="")
        elements = {by_id[gb_id].element for gb_id in stated}
        tables.append(track.rows(Stated(potential, elements, outcomes)).assign(potential=potential))
    return pd.concat(tables, ignore_index=True)


def scored(rows):
    track = EnergyTrack(Scope((), Method()), PROTOCOLS)
    by_potential = dict(list(rows.groupby("potential")))
    chunks = [long_table(track.values(own), name, track.name) for name, own in by_potential.items()]
    table = track.score_table(iter(by_potential.items()), Values(list(by_potential), chunks))
    return table.set_index(["potential", "protocol", "family", "basis"]).sort_index()


@pytest.mark.parametrize(
    ("key", "n", "attempted", "mae", "rmse", "bias"),
    [
        # P's hybrid errors are a +0.1, b -0.2, c +0.3, d +0.4, e -0.05.
        (("P", "hybrid", "all", "own"), 5, 5, 1.05 / 5, (0.3025 / 5) ** 0.5, 0.55 / 5),
        # c lacks shifted, and d's zero is outside the window.
        (("P", "hybrid", "all", "paired"), 3, 5, 0.35 / 3, (0.0525 / 3) ** 0.5, -0.15 / 3),
        # Q failed on a. It does not declare Zr, so e stays.
        (("P", "hybrid", "all", "common"), 2, 5, 0.125, (0.0425 / 2) ** 0.5, -0.125),
        (("P", "zero", "cubic", "own"), 3, 4, 0.8 / 3, (0.26 / 3) ** 0.5, 0.8 / 3),
        (("P", "shifted", "fcc", "paired"), 2, 2, 0.25, 0.065**0.5, -0.25),
        (("P", "hybrid", "bcc", "paired"), 0, 2, NAN, NAN, NAN),
        (("Q", "shifted", "all", "own"), 2, 2, 0.05, 0.005**0.5, 0.05),
        (("Q", "shifted", "all", "paired"), 1, 2, 0.1, 0.1, 0.1),
        (("Q", "zero", "hex", "own"), 0, 0, NAN, NAN, NAN),
    ],
)
def test_energy_scores_by_hand(key, n, attempted, mae, rmse, bias):
    row = scored(rows_of(RESULTS)).loc[key]
    assert (row["n"], row["n_attempted"], row["n_excluded"]) == (n, attempted, attempted - n)
    assert row[["mae_jm2", "rmse_jm2", "bias_jm2"]].tolist() == pytest.approx([mae, rmse, bias], nan_ok=True)


def test_excess_volume_and_fleet_rows_by_hand():
    scores = scored(rows_of(RESULTS))
    # b is beyond 5 Å and c's reference is unreliable; a +0.05, d -0.1 and e +0.1 remain.
    row = scores.loc["P", "hybrid", "all", "own"]
    assert row[["ev_n", "ev_mae_a", "ev_bias_a"]].tolist() == pytest.approx([3, 0.25 / 3, 0.05 / 3])
    assert row["ev_pearson_r"] == pytest.approx(33 / 42)  # deviations in the ratios (4, 1, -5), (1, 4, -5)
    fleet = scores.xs(("__all__", "all", "paired"), level=("potential", "family", "basis"))
    assert fleet.loc["hybrid", "mae_jm2"] == pytest.approx((0.35 / 3 + 0.1) / 2)
    # Hybrid wins for P. For Q all three tie.
    assert fleet["n_wins"].to_dict() == {"hybrid": 2, "shifted": 1, "zero": 1}


def test_thin_grains_and_unfinished_rows_enter_no_score():
    rows = rows_of({"P": RESULTS["P"] | {"b": (None, None, NAN)}}, thin="a")
    row = scored(rows).loc["P", "hybrid", "fcc", "own"]
    assert row[["n", "n_attempted", "n_pending"]].tolist() == [0, 1, 1]


def test_a_result_that_waits_for_its_other_start_is_pending_and_not_excluded():
    row = scored(rows_of({"P": RESULTS["P"] | {"a": (1.1, None, 0.2)}})).loc["P", "hybrid", "fcc", "paired"]
    assert row[["n", "n_attempted", "n_pending"]].tolist() == [1, 1, 1]


def test_best_is_the_lowest_start_that_counts():
    results = {"a": (1.1, 0.7, 0.8, 0.1), "b": (0.9, -3.0, 0.4, 0.1), "c": ("diverged",) * 3 + (NAN,)}
    picked = rows_of({"P": results | {"d": (3.0, 3.1, None, 0.1)}}, protocols=["best"])[:4]
    assert picked["g_best"].tolist() == pytest.approx([0.7, 0.4, NAN, NAN], nan_ok=True)
    assert picked["best_start"].tolist()[:2] == ["shifted", "dft_start"]


@pytest.mark.parametrize("seed", range(5))
def test_random_scores_match_scipy_in_any_row_order_and_the_bases_nest(seed):
    random = np.random.default_rng(seed)
    boundaries = {f"b{i}": ("Cu", "fcc", "tilt", random.uniform(0, 3), 0.1, "reference") for i in range(40)}

    def outcome():
        return "diverged" if random.random() < 0.1 else float(random.uniform(-2, 11))

    rows = rows_of({name: {b: (outcome(), outcome(), 0.1) for b in boundaries} for name in "PQR"}, boundaries)
    scores = scored(rows.sample(frac=1, random_state=seed))
    for name, own in rows[rows["g_zero"].between(-1, 10)].groupby("potential"):
        by_basis = scores.loc[name, "zero", "all"]
        assert by_basis["n"]["common"] <= by_basis["n"]["paired"] <= by_basis["n"]["own"] == len(own)
        assert by_basis["pearson_r"]["own"] == pytest.approx(
            stats.pearsonr(own["g_zero"], own["dft_gb_energy"])[0]
        )
        assert by_basis["mae_jm2"]["own"] == pytest.approx(
            (own["g_zero"] - own["dft_gb_energy"]).abs().mean()
        )
    assert scores.loc[list("PQR"), "zero", "all", "common"]["coverage_id"].nunique() == 1
