"""`per_potential_segregation.csv`: errors by host and solute, and whether their order is DFT's."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from grainbench.core.grid import Values
from grainbench.core.results import Json
from grainbench.core.values import ALL, Quantity
from grainbench.stats.scores import score
from grainbench.tracks.segregation.views import COLUMN, E_SEG, FORMATION, view_of

_KEYS = ["potential", "host", "solute", "corpus", "interface"]
_FROM_LONG_TABLE = {
    "n": "n",
    "n_attempted": "n_attempted",
    "n_unsupported": "n_unsupported",
    "error": "mae_ev",
}
_FROM_LONG_TABLE |= {"error_low": "mae_low_ev", "error_high": "mae_high_ev", "bias": "bias_ev"}
COLUMNS = [*_KEYS, *_FROM_LONG_TABLE.values(), "spearman", "solute_spearman", "sign_share"]
COLUMNS += ["quantity", "solutes"]
_PAIR = ["value", "reference"]


def score_segregation(rows: Iterable[tuple[str, pd.DataFrame]], values: Values) -> pd.DataFrame:
    found = [
        row
        for potential, own in rows
        for quantity in (E_SEG, FORMATION)
        for row in _scores(potential, own, quantity, values)
    ]
    types = dict.fromkeys(COLUMNS, float) | dict.fromkeys(COLUMNS[5:8], int)
    return pd.DataFrame(found, columns=COLUMNS).astype(types | dict.fromkeys([*_KEYS, *COLUMNS[-2:]], str))


def _scores(potential: str, rows: pd.DataFrame, quantity: Quantity, values: Values) -> Iterator[Json]:
    rows = rows.assign(value=rows[COLUMN[quantity]], reference=rows[f"dft_{COLUMN[quantity]}"])
    by_corpus = rows.dropna(subset="reference").groupby(
        ["corpus", "interface", "_subset", "host"], sort=False
    )
    for (corpus, interface, subset, host), own in by_corpus:
        grid = values.grid(view_of(subset, quantity)).of_potentials([values.potentials.index(potential)])
        for solute, sites in [*own.groupby("solute", sort=False), (ALL, own)]:
            figures = score(grid.of_items(np.flatnonzero(grid.items.index.isin(sites["_item"]))), quantity)
            scored = sites[sites["state"] == "done"]
            yield (
                dict(zip(_KEYS, (potential, host, solute, corpus, interface), strict=True))
                | figures.rename(columns=_FROM_LONG_TABLE)[list(_FROM_LONG_TABLE.values())].iloc[0].to_dict()
                | {"spearman": _mean_spearman(scored, ["gb_id", "solute"])}
                | {"quantity": quantity.key, "solutes": " ".join(scored["solute"].unique())}
                | (_over_solutes(scored) if (solute, quantity) == (ALL, E_SEG) else {})
            )


def _over_solutes(sites: pd.DataFrame) -> dict[str, float]:
    """Rank and sign agreement over solutes, each at its strongest site, which may differ from DFT's."""
    strongest = sites.groupby(["gb_id", "solute"], as_index=False)[_PAIR].min()
    right = (strongest["value"] < 0) == (strongest["reference"] < 0)
    return {"solute_spearman": _mean_spearman(strongest, ["gb_id"]), "sign_share": right.mean()}


def _mean_spearman(rows: pd.DataFrame, within: list[str]) -> float:
    """Spearman's ρ, averaged over groups by their rows. A group with nothing to rank is left out."""
    groups = [group[_PAIR] for _, group in rows.groupby(within) if group[_PAIR].nunique().min() > 1]
    rhos = [group.corr("spearman").iloc[0, 1] for group in groups]
    return float(np.average(rhos, weights=[*map(len, groups)])) if groups else np.nan
