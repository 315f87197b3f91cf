"""`per_potential_wsep.csv`: a row per bucket, and the buckets' means by partition."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from grainbench.core.errors import UNSUPPORTED_ELEMENT
from grainbench.core.grid import Values
from grainbench.core.values import ALL, View
from grainbench.stats.scores import score
from grainbench.tracks.separation.corpus import BUCKET

ROLLUP_COLUMNS = [
    *("potential", *BUCKET, "n_pairs", "n_attempted", "n_unsupported", "n_pending"),
    *("wsep_rmse_jm2", "wsep_mae_jm2", "wsep_spearman", "n_best_from_bfgs", "n_best_from_fire"),
    *("wsep_rmse_pooled_jm2", "wsep_spearman_pooled", "n_rigid", "wsep_rigid_rmse_jm2", "wsep_rigid_mae_jm2"),
    *("wsep_rmse_low_jm2", "wsep_rmse_high_jm2"),
]
COUNTS = [column for column in ROLLUP_COLUMNS if column.startswith("n_")]
_FROM_LONG_TABLE = {
    "error": "wsep_rmse_jm2",
    "error_low": "wsep_rmse_low_jm2",
    "error_high": "wsep_rmse_high_jm2",
}
_FROM_LONG_TABLE |= {"rmse": "wsep_rmse_pooled_jm2", "spearman": "wsep_spearman_pooled"}


def score_pairs(
    rows: Iterable[tuple[str, pd.DataFrame]], values: Values, views: Sequence[View]
) -> pd.DataFrame:
    """The table's rows for every potential. `views` has one view per partition, and one over them all."""
    scores = {view.keys["partition"]: score(values.grid(view), view.quantity) for view in views}
    tables = []
    for potential, joined in rows:
        own = {name: table.loc[values.potentials.index(potential)] for name, table in scores.items()}
        headlines = pd.DataFrame.from_dict(own, "index").reindex(columns=list(_FROM_LONG_TABLE))
        table = _roll_up(joined, headlines.astype(float).rename(columns=_FROM_LONG_TABLE))
        tables.append(table.assign(potential=potential).reindex(columns=ROLLUP_COLUMNS))
    return pd.concat(tables)


def _roll_up(joined: pd.DataFrame, headlines: pd.DataFrame) -> pd.DataFrame:
    error = joined["wsep_jm2"] - joined["dft_wsep_jm2"]
    rigid_error = joined["wsep_rigid_jm2"] - joined["dft_wsep_rigid_jm2"]
    scored, pending = error.notna(), joined["error"].isna()
    unsupported = joined["error"] == UNSUPPORTED_ELEMENT
    fire = (joined["algo_used_cleaved"] == "fire") | (joined["algo_used_uncleaved"] == "fire")
    pairs = pd.DataFrame().assign(
        n_pairs=scored,
        n_attempted=~unsupported & ~pending,
        n_unsupported=unsupported,
        n_pending=pending,
        n_best_from_bfgs=scored & ~fire,
        n_best_from_fire=scored & fire,
        n_rigid=rigid_error.notna(),
        absolute=error.abs(),
        squared=error**2,
        rigid_absolute=rigid_error.abs(),
        rigid_squared=rigid_error**2,
        model=joined["wsep_jm2"].where(scored),
        dft=joined["dft_wsep_jm2"].where(scored),
    )
    buckets = _scores(pairs, joined[BUCKET])
    totals = [_totals(part, headlines) for part in (buckets, buckets.assign(partition=ALL))]
    # A bucket that the potential cannot attempt is counted in the totals alone.
    return pd.concat([buckets[buckets["n_attempted"] + buckets["n_pending"] > 0], *totals], ignore_index=True)


def _totals(buckets: pd.DataFrame, headlines: pd.DataFrame) -> pd.DataFrame:
    """By partition, the buckets' mean weighted by pairs. A bucket without a score is left out of it."""
    partition = buckets["partition"]
    totals = buckets[COUNTS].groupby(partition).sum()
    for column in ("wsep_mae_jm2", "wsep_spearman", "wsep_rigid_rmse_jm2", "wsep_rigid_mae_jm2"):
        weight = buckets["n_rigid" if "rigid" in column else "n_pairs"].where(buckets[column].notna())
        weighted = (buckets[column] * weight).groupby(partition).sum(min_count=1)
        totals[column] = weighted / weight.groupby(partition).sum()
    return totals.assign(host=ALL, gb=ALL, **headlines.reindex(totals.index)).reset_index()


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
