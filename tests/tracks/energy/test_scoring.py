"""Scores against values worked out by hand, and against scipy on random tables."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from grainbench.reference.corpus import PAIR_TYPES
from grainbench.scoring.boundaries import score_boundaries, with_picks
from grainbench.scoring.separation import join_pairs, roll_up

NAN = np.nan
WINDOW = (-1, 10)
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
        "c": ("unsupported_element",) * 2 + (NAN,),
        "d": ("unsupported_element",) * 2 + (NAN,),
        "e": ("unsupported_element",) * 2 + (NAN,),
    },
}


def rows_of(results, boundaries=BOUNDARIES):
    names = ("element", "family", "type", "dft_gb_energy", "dft_excess_volume", "ev_quality")
    rows = []
    for potential, by_id in results.items():
        for gb_id, (*gammas, volume) in by_id.items():
            row = {"potential": potential, "gb_id": gb_id, "build_variant": "standard", "has_dft_start": True}
            row |= dict(zip(names, boundaries[gb_id], strict=True))
            for suffix, gamma in zip(("zero", "shift", "dft_start"), gammas, strict=False):
                done = isinstance(gamma, float)
                row |= {f"g_{suffix}": gamma if done else NAN, f"ev_{suffix}": volume if done else NAN}
                row |= {f"error_{suffix}": "none" if done else gamma, f"algo_{suffix}": "bfgs"}
            rows.append(row)
    return pd.DataFrame(rows)


def scored(rows, protocols=PROTOCOLS):
    table = score_boundaries(with_picks(rows, protocols, WINDOW), protocols, WINDOW)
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
    rows = rows_of({"P": RESULTS["P"] | {"b": (None, None, NAN)}})
    rows.loc[rows["gb_id"] == "a", "build_variant"] = "small_cell_underconverged"
    row = scored(rows).loc["P", "hybrid", "fcc", "own"]
    assert row[["n", "n_attempted", "n_pending"]].tolist() == [0, 1, 1]


def test_best_is_the_lowest_start_that_counts():
    results = {"a": (1.1, 0.7, 0.8, 0.1), "b": (0.9, -3.0, 0.4, 0.1), "c": ("diverged",) * 3 + (NAN,)}
    picked = with_picks(rows_of({"P": results | {"d": (3.0, 3.1, None, 0.1)}}), ["best"], WINDOW)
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


def joined(table):
    """Rows of (partition, gb, DFT's W_sep, the cleaved result), with an area that makes W_sep = ΔE."""
    pairs, results = [], [{"item": "whole", "error": "none", "algo": "bfgs", "energy": -10.0}]
    for index, (partition, gb, dft, result) in enumerate(table):
        labels = {"job_name": "twin", "host": "Cu", "gb": gb, "partition": partition, "elements": "Cu"}
        numbers = {"n_planes": 1, "n_atoms": 4, "dft_wsep_jm2": dft, "dft_wsep_rigid_jm2": NAN}
        pairs.append(
            dict.fromkeys(PAIR_TYPES, "") | labels | numbers | {"uncleaved": "whole", "cleaved": f"c{index}"}
        )
        if result is not None:
            done = {"error": "none", "algo": "bfgs", "energy": result.get("wsep", NAN) - 10}
            results.append({"item": f"c{index}"} | done | result)
    results = pd.DataFrame(results, columns=["item", "error", "exclusion", "message", "algo", "energy"])
    results = results.astype({"exclusion": str, "message": str}).assign(area=16.02176565)
    return join_pairs(pd.DataFrame(pairs).astype(PAIR_TYPES), results, ["Cu"], 1e4)


def test_the_rollup_by_hand():
    pairs = joined(
        [
            ("p", "big", 1.0, {"wsep": 1.3}),
            ("p", "big", 2.0, {"wsep": 3.0, "algo": "fire"}),
            ("p", "big", 3.0, {"wsep": 2.6}),
            ("p", "big", 4.0, {"error": "step_cap", "message": "slow"}),
            ("p", "big", 5.0, {"wsep": 2e4}),
            ("p", "one", 2.0, {"wsep": 2.2}),
            ("q", "two", 1.0, {"wsep": 0.9}),
            ("q", "two", 2.0, {"wsep": 2.7}),
            ("q", "two", 3.0, None),
        ]
    )
    assert pairs["error"][3] == "step_cap"
    assert pairs["exclusion"][4] == "outlier"
    rollup = roll_up("P", pairs).set_index(["partition", "gb"])
    big, two = (1.25 / 3) ** 0.5, 0.5
    columns = [
        "n_pairs",
        "n_attempted",
        "n_best_from_bfgs",
        "n_best_from_fire",
        "wsep_rmse_jm2",
        "wsep_mae_jm2",
    ]
    expected = {
        ("p", "big"): [3, 5, 2, 1, big, 1.7 / 3, 0.5, NAN],
        ("p", "one"): [1, 1, 1, 0, 0.2, 0.2, NAN, NAN],
        ("q", "two"): [2, 2, 2, 0, two, 0.4, 1, NAN],
        ("p", "__all__"): [4, 6, 3, 1, (3 * big + 0.2) / 4, 1.9 / 4, 0.5, (1.29 / 4) ** 0.5],
        ("q", "__all__"): [2, 2, 2, 0, two, 0.4, 1, two],
        ("__all__", "__all__"): [
            6,
            8,
            5,
            1,
            (3 * big + 0.2 + 2 * two) / 6,
            2.7 / 6,
            3.5 / 5,
            (1.79 / 6) ** 0.5,
        ],
    }
    assert list(rollup.index) == list(expected)
    for key, values in expected.items():
        found = rollup.loc[key, [*columns, "wsep_spearman", "wsep_rmse_pooled_jm2"]].tolist()
        assert found == pytest.approx(values, nan_ok=True), key


@pytest.mark.parametrize("seed", range(5))
def test_rank_correlations_match_scipy_with_ties(seed):
    random = np.random.default_rng(seed)
    table = [
        ("p", f"gb{i % 3}", float(random.integers(5)), {"wsep": float(random.integers(5))}) for i in range(45)
    ]
    pairs = joined(table)
    rollup = roll_up("P", pairs).set_index(["partition", "gb"])
    for gb, bucket in pairs.groupby("gb"):
        expected = stats.spearmanr(bucket["wsep_jm2"], bucket["dft_wsep_jm2"])[0]
        assert rollup.loc[("p", gb), "wsep_spearman"] == pytest.approx(expected)
    pooled = stats.spearmanr(pairs["wsep_jm2"], pairs["dft_wsep_jm2"])[0]
    assert rollup.loc[("p", "__all__"), "wsep_spearman_pooled"] == pytest.approx(pooled)
