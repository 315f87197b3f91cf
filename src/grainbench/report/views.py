"""Each way to look at a campaign: its scores, and every two potentials compared."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from grainbench.core.hashing import digest
from grainbench.report.evidence import Evidence
from grainbench.scoring.boundaries import ALL, FAMILIES, SUFFIX, bases_for, scored_rows, volume_errors
from grainbench.scoring.separation import BUCKET
from grainbench.stats.uncertainty import compare_boundaries, compare_buckets

VIEW_KEYS = ("quantity", "protocol", "family", "basis", "partition")
# The report's names for the columns of the score tables.
_SCORES = ("n", "error", "low", "high", "bias", "correlation")
_COLUMNS = {
    "gamma": ("n", "mae_jm2", "mae_low_jm2", "mae_high_jm2", "bias_jm2", "pearson_r"),
    "excess_volume": ("ev_n", "ev_mae_a", "ev_mae_low_a", "ev_mae_high_a", "ev_bias_a", "ev_pearson_r"),
    "wsep": (
        *("n_pairs", "wsep_rmse_jm2", "wsep_rmse_low_jm2", "wsep_rmse_high_jm2"),
        *("wsep_rmse_pooled_jm2", "wsep_spearman_pooled"),
    ),
}


@dataclass(frozen=True)
class View:
    keys: dict[str, str]  # those of VIEW_KEYS that apply
    scores: pd.DataFrame  # a row per entrant, by its number
    comparisons: pd.DataFrame


def views_of(evidence: Evidence) -> list[View]:
    return [*_energy_views(evidence), *_separation_views(evidence)]


def signed_errors(evidence: Evidence, protocol: str) -> dict[str, np.ndarray]:
    rows = evidence.rows
    return {
        "gamma": evidence.matrix(rows[f"g_{SUFFIX[protocol]}"] - rows["dft_gb_energy"]),
        "excess_volume": evidence.matrix(volume_errors(rows, protocol)),
    }


def wsep_errors(evidence: Evidence) -> np.ndarray:
    return np.asarray(evidence.wsep - evidence.pairs["dft_wsep_jm2"].to_numpy(float))


def _energy_views(evidence: Evidence) -> Iterator[View]:
    plan = evidence.plan
    elements = np.array([boundary.element for boundary in plan.boundaries])
    by_view = evidence.scores.groupby(["protocol", "family", "basis"])
    for protocol in plan.protocols:
        masks = scored_rows(evidence.rows, protocol, plan.method.gamma_window)
        for quantity, errors in signed_errors(evidence, protocol).items():
            for basis in bases_for(plan.protocols):
                counted = np.where(evidence.matrix(masks[basis]), errors, np.nan)
                for family, members in FAMILIES.items():
                    chosen = np.array([boundary.family in members for boundary in plan.boundaries])
                    if chosen.any():
                        scores = by_view.get_group((protocol, family, basis))
                        yield View(
                            {"quantity": quantity, "protocol": protocol, "family": family, "basis": basis},
                            _scores(evidence, quantity, scores, counted[:, chosen], elements[chosen]),
                            compare_boundaries(counted[:, chosen], elements[chosen]),
                        )


def _separation_views(evidence: Evidence) -> Iterator[View]:
    pairs, errors = evidence.pairs, wsep_errors(evidence)
    partitions = sorted(pairs["partition"].unique())
    labels = np.array([pairs.groupby(columns).ngroup() for columns in (BUCKET, BUCKET[:2], BUCKET[:1])])
    for partition in [ALL] * bool(partitions) + partitions:
        chosen = (pairs["partition"] == partition).to_numpy() | (partition == ALL)
        totals = evidence.wsep_totals[evidence.wsep_totals["partition"] == partition]
        yield View(
            {"quantity": "wsep", "partition": partition},
            _scores(evidence, "wsep", totals, errors[:, chosen], pairs["host"].to_numpy()[chosen]),
            compare_buckets(errors[:, chosen], *labels[:, chosen]),
        )


def _scores(
    evidence: Evidence, quantity: str, table: pd.DataFrame, errors: np.ndarray, elements: np.ndarray
) -> pd.DataFrame:
    names = dict(zip(_COLUMNS[quantity], _SCORES, strict=True)) | {"n_attempted": "attempted"}
    labels = [entrant.label for entrant in evidence.entrants]
    scores = table.set_index("potential")[list(names)].rename(columns=names).reindex(labels).astype(float)
    known = ~np.isnan(errors)
    return scores.reset_index(drop=True).assign(
        elements=[sorted(set(elements[row].tolist())) for row in known],
        coverage=[digest(np.packbits(row).tobytes().hex())[:8] for row in known],
    )
