"""The separation track: join each pair's two relaxations, and roll the pairs up."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from grainbench.core.errors import NONE, UNSUPPORTED_ELEMENT
from grainbench.core.units import JM2_PER_EV_A2
from grainbench.scoring.boundaries import ALL, UNDERCONVERGED
from grainbench.stats.uncertainty import error_interval

BUCKET = ["host", "gb", "partition"]
LABELS = ["job_name", "structure_id", "base_job_name", *BUCKET, "solute", "site", "cleave_idx"]
COUNTS = [
    "n_pairs",
    "n_attempted",
    "n_unsupported",
    "n_pending",
    "n_best_from_bfgs",
    "n_best_from_fire",
    "n_rigid",
]
ROLLUP_COLUMNS = [
    *("potential", *BUCKET, "n_pairs", "n_attempted", "n_unsupported", "n_pending"),
    *("wsep_rmse_jm2", "wsep_mae_jm2", "wsep_spearman", "n_best_from_bfgs", "n_best_from_fire"),
    *("wsep_rmse_pooled_jm2", "wsep_spearman_pooled", "n_rigid", "wsep_rigid_rmse_jm2", "wsep_rigid_mae_jm2"),
    *("wsep_rmse_low_jm2", "wsep_rmse_high_jm2"),
]


def join_pairs(
    pairs: pd.DataFrame, results: pd.DataFrame, elements: Collection[str], energy_limit_ev: float
) -> pd.DataFrame:
    """One potential's row for each pair. `results` has a row per finished `item`.

    A pair that gives no W_sep has an `error` class or an `exclusion`, and a `message`. One that is
    not finished has neither. `rigid_problem` says why a pair with a W_sep has no rigid one.
    """
    by_item = results.drop_duplicates("item").set_index("item")
    cleaved, uncleaved, rigid = (
        by_item.reindex(pairs[side]).set_axis(pairs.index) for side in ("cleaved", "uncleaved", "rigid")
    )
    lacking = {
        found: " ".join(s for s in found.split() if s not in elements) for found in pairs["elements"].unique()
    }
    lacks = pairs["elements"].map(lacking).astype(str)
    outcome = pd.DataFrame({"error": NONE, "exclusion": "", "message": ""}, index=pairs.index)

    def mark(where: pd.Series, error: object, exclusion: object, message: object) -> None:
        if where.any():
            for column, value in zip(outcome, (error, exclusion, message), strict=True):
                outcome[column] = outcome[column].mask(where, value)

    # Each line overrides those above it.
    for name, side in (("cleaved", cleaved), ("uncleaved", uncleaved)):
        mark(_is_outlier(side, energy_limit_ev), NONE, "outlier", _outlier_message(name, energy_limit_ev))
    mark(cleaved["error"].isna() | uncleaved["error"].isna(), np.nan, "", "")
    for name, side in (("cleaved", cleaved), ("uncleaved", uncleaved)):
        mark(
            side["error"].notna() & (side["error"] != NONE),
            side["error"],
            "",
            f"{name} cell: " + side["message"],
        )
    mark(cleaved["exclusion"].notna(), NONE, cleaved["exclusion"], "its build cleaves into incomplete layers")
    mark(cleaved["exclusion"] == UNDERCONVERGED, NONE, UNDERCONVERGED, "its grains are under 15 Å")
    mark(lacks != "", UNSUPPORTED_ELEMENT, "", "the potential does not declare " + lacks)

    good = (outcome["error"] == NONE) & (outcome["exclusion"] == "")
    # The built-in cells are scaled to each potential's lattice, so the area comes with the result.
    per_area = JM2_PER_EV_A2 / (pairs["n_planes"] * uncleaved["area"])
    rigid_outlier = _is_outlier(rigid, energy_limit_ev)
    problem = (
        rigid["message"]
        .where(rigid["error"] != NONE)
        .mask(rigid_outlier, _outlier_message("rigid", energy_limit_ev))
    )
    return pairs[LABELS].assign(
        n_planes=pairs["n_planes"].astype(int),
        area_plane_a2=uncleaved["area"],
        wsep_jm2=((cleaved["energy"] - uncleaved["energy"]) * per_area).where(good),
        dft_wsep_jm2=pairs["dft_wsep_jm2"],
        wsep_rigid_jm2=((rigid["energy"] - uncleaved["energy"]) * per_area).where(good & ~rigid_outlier),
        dft_wsep_rigid_jm2=pairs["dft_wsep_rigid_jm2"],
        algo_used_cleaved=cleaved["algo"].where(cleaved["error"] == NONE),
        algo_used_uncleaved=uncleaved["algo"].where(uncleaved["error"] == NONE),
        **outcome,
        rigid_error=rigid["error"].where(good),
        rigid_problem=problem.where(good),
        rigid_plane_missing=pairs["rigid"] == "",
    )


def _is_outlier(side: pd.DataFrame, limit: float) -> pd.Series:
    return (side["error"] == NONE) & ~(side["energy"].abs() <= limit)


def _outlier_message(side: str, limit: float) -> str:
    return f"the {side} cell's energy is not within ±{limit:g} eV; if it is honest, raise energy_limit_ev"


def roll_up(potential: str, joined: pd.DataFrame) -> pd.DataFrame:
    """A row per bucket; then, per partition and over all of them, the buckets' mean weighted by pairs."""
    error = joined["wsep_jm2"] - joined["dft_wsep_jm2"]
    rigid_error = joined["wsep_rigid_jm2"] - joined["dft_wsep_rigid_jm2"]
    scored, unsupported, pending = (
        error.notna(),
        joined["error"] == UNSUPPORTED_ELEMENT,
        joined["error"].isna(),
    )
    fire = (joined["algo_used_cleaved"] == "fire") | (joined["algo_used_uncleaved"] == "fire")
    counts = [
        scored,
        ~unsupported & ~pending,
        unsupported,
        pending,
        scored & ~fire,
        scored & fire,
        rigid_error.notna(),
    ]
    pairs = pd.DataFrame(dict(zip(COUNTS, counts, strict=True))).assign(
        absolute=error.abs(),
        squared=error**2,
        rigid_absolute=rigid_error.abs(),
        rigid_squared=rigid_error**2,
        model=joined["wsep_jm2"].where(scored),
        dft=joined["dft_wsep_jm2"].where(scored),
    )
    buckets = _scores(pairs, joined[BUCKET])
    totals: list[pd.DataFrame] = []
    for partitions in (joined["partition"], pd.Series(ALL, index=joined.index, name="partition")):
        pooled = _scores(pairs, partitions.to_frame()).set_index("partition")
        group = buckets["partition"] if len(totals) == 0 else pd.Series(ALL, index=buckets.index)
        total = pooled[COUNTS].assign(
            host=ALL,
            gb=ALL,
            wsep_rmse_pooled_jm2=pooled["wsep_rmse_jm2"],
            wsep_spearman_pooled=pooled["wsep_spearman"],
        )
        for column in (
            "wsep_rmse_jm2",
            "wsep_mae_jm2",
            "wsep_spearman",
            "wsep_rigid_rmse_jm2",
            "wsep_rigid_mae_jm2",
        ):
            weight = buckets["n_rigid" if "rigid" in column else "n_pairs"].where(buckets[column].notna())
            total[column] = (buckets[column] * weight).groupby(group).sum(min_count=1) / weight.groupby(
                group
            ).sum()
        intervals = {partition: _interval(members) for partition, members in buckets.groupby(group)}
        ends = pd.DataFrame.from_dict(intervals, "index", float, ["wsep_rmse_low_jm2", "wsep_rmse_high_jm2"])
        totals.append(total.join(ends).rename_axis("partition").reset_index())
    # A bucket that the potential cannot attempt is counted in the totals alone.
    shown = buckets[buckets["n_attempted"] + buckets["n_pending"] > 0]
    return (
        pd.concat([shown, *totals], ignore_index=True)
        .assign(potential=potential)
        .reindex(columns=ROLLUP_COLUMNS)
    )


def _interval(buckets: pd.DataFrame) -> tuple[float, float]:
    """A boundary is one sample, in however many partitions it stands."""
    scored = buckets[buckets["n_pairs"] > 0]
    weighted = scored.assign(total=scored["wsep_rmse_jm2"] * scored["n_pairs"])
    sums = weighted.groupby(["host", "gb"], as_index=False)[["total", "n_pairs"]].sum()
    pairs = sums["n_pairs"].to_numpy(float)
    return error_interval(sums["total"].to_numpy(float) / pairs, sums["host"].to_numpy(), pairs)


def _scores(pairs: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    by_label = labels.groupby(list(labels))
    bucket = by_label.ngroup()
    grouped = pairs.groupby(bucket)
    means = grouped[["absolute", "squared", "rigid_absolute", "rigid_squared"]].mean()
    # Spearman's ρ is Pearson's r of the ranks; taken for all buckets at once, as there may be 10⁵.
    ranks = grouped[["model", "dft"]].rank()
    model, dft = (column - column.groupby(bucket).transform("mean") for _, column in ranks.items())
    sums = pd.DataFrame({"both": model * dft, "model": model**2, "dft": dft**2}).groupby(bucket).sum()
    spread = np.sqrt(sums["model"] * sums["dft"])
    scores = (
        grouped[COUNTS]
        .sum()
        .assign(
            wsep_rmse_jm2=np.sqrt(means["squared"]),
            wsep_mae_jm2=means["absolute"],
            wsep_spearman=sums["both"] / spread.where(spread > 0),
            wsep_rigid_rmse_jm2=np.sqrt(means["rigid_squared"]),
            wsep_rigid_mae_jm2=means["rigid_absolute"],
        )
    )
    return pd.concat([by_label.size().index.to_frame(index=False), scores.reset_index(drop=True)], axis=1)
