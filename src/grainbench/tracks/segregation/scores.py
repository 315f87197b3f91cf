"""`per_potential_segregation.csv`: errors by host and solute, and whether their order is DFT's."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from grainbench.core.grid import Values
from grainbench.core.values import ALL
from grainbench.stats.scores import score
from grainbench.tracks.segregation.views import E_SEG, view_of

_KEYS = ["potential", "host", "solute", "corpus", "interface"]
_FROM_LONG_TABLE = {
    "n": "n",
    "n_attempted": "n_attempted",
    "n_unsupported": "n_unsupported",
    "error": "mae_ev",
}
_FROM_LONG_TABLE |= {"error_low": "mae_low_ev", "error_high": "mae_high_ev", "bias": "bias_ev"}
COLUMNS = [*_KEYS, *_FROM_LONG_TABLE.values(), "spearman", "solute_spearman", "sign_share"]
_PAIR = ["e_seg_ev", "dft_e_seg_ev"]


def score_segregation(rows: Iterable[tuple[str, pd.DataFrame]], values: Values) -> pd.DataFrame:
    found = [
        row for potential, own in rows for row in _scores(potential, own[own["dft_e_seg_ev"].notna()], values)
    ]
    types = dict.fromkeys(COLUMNS, float) | dict.fromkeys(_KEYS, str) | dict.fromkeys(COLUMNS[5:8], int)
    return pd.DataFrame(found, columns=COLUMNS).astype(types)


def _scores(potential: str, rows: pd.DataFrame, values: Values) -> Iterator[dict[str, object]]:
    for (corpus, interface, subset, host), own in rows.groupby(
        ["corpus", "interface", "_subset", "host"], sort=False
    ):
        grid = values.grid(view_of(subset)).of_potentials([values.potentials.index(potential)])
        for solute, sites in [*own.groupby("solute", sort=False), (ALL, own)]:
            figures = score(grid.of_items(np.flatnonzero(grid.items.index.isin(sites["_item"]))), E_SEG)
            scored = sites.dropna(subset="e_seg_ev")
            yield (
                dict(zip(_KEYS, (potential, host, solute, corpus, interface), strict=True))
                | figures.rename(columns=_FROM_LONG_TABLE)[list(_FROM_LONG_TABLE.values())].iloc[0].to_dict()
                | {"spearman": _mean_spearman(scored, ["gb_id", "solute"])}
                | (_over_solutes(scored) if solute == ALL else {})
            )


def _over_solutes(sites: pd.DataFrame) -> dict[str, float]:
    """Rank and sign agreement over solutes, each at its strongest site, which may differ from DFT's."""
    strongest = sites.groupby(["gb_id", "solute"], as_index=False)[_PAIR].min()
    right = (strongest["e_seg_ev"] < 0) == (strongest["dft_e_seg_ev"] < 0)
    return {"solute_spearman": _mean_spearman(strongest, ["gb_id"]), "sign_share": right.mean()}


def _mean_spearman(rows: pd.DataFrame, within: list[str]) -> float:
    """Spearman's ρ, averaged over groups by their rows. A group with nothing to rank is left out."""
    groups = [group[_PAIR] for _, group in rows.groupby(within) if group[_PAIR].nunique().min() > 1]
    rhos = [group.corr("spearman").iloc[0, 1] for group in groups]
    return float(np.average(rhos, weights=[*map(len, groups)])) if groups else np.nan
