"""The rollup against values worked out by hand, and against scipy on random tables."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from grainbench.core.grid import Values, long_table
from grainbench.tracks.separation.corpus import PAIR_TYPES
from grainbench.tracks.separation.rollup import score_pairs
from grainbench.tracks.separation.rows import join_pairs, pair_values
from grainbench.tracks.separation.views import view_of

from support.stated import potential_of

NAN = np.nan


def roll_up(name, rows):
    values = Values([name], [long_table(pair_values(rows), name, "separation")])
    return score_pairs([(name, rows)], values, [*map(view_of, ["__all__", *rows["partition"].unique()])])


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
    pairs = pd.DataFrame(pairs).astype(PAIR_TYPES)
    return join_pairs(pairs.assign(item=pairs["cleaved"], pure=""), results, potential_of("P", ["Cu"]))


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
