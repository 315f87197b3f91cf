"""Scores of the energy track, from the table with a row per potential and boundary."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from grainbench.core.errors import NONE, UNSUPPORTED_ELEMENT
from grainbench.core.hashing import digest
from grainbench.stats.uncertainty import error_interval

ALL = "__all__"
SUFFIX = {"zero": "zero", "shifted": "shift", "hybrid": "hybrid", "dft_start": "dft_start", "best": "best"}
FAMILIES = {
    "all": ("fcc", "bcc", "hcp"),
    "cubic": ("fcc", "bcc"),
    "hex": ("hcp",),
    "fcc": ("fcc",),
    "bcc": ("bcc",),
}
UNDERCONVERGED = "small_cell_underconverged"
MAX_EXCESS_VOLUME = 5.0  # Å
KEYS = ["potential", "protocol", "family", "basis"]
COUNTS = ["n", "n_attempted", "n_excluded", "n_unsupported", "n_pending", "ev_n"]
COLUMNS = [
    *KEYS,
    *("n", "n_attempted", "n_excluded", "n_unsupported", "n_pending"),
    *("mae_jm2", "rmse_jm2", "bias_jm2", "pearson_r", "ev_n", "ev_mae_a", "ev_bias_a", "ev_pearson_r"),
    *("mae_low_jm2", "mae_high_jm2", "ev_mae_low_a", "ev_mae_high_a"),
    *("elements", "coverage_id", "n_potentials", "n_wins"),
]
_PICKED = ("g", "ev", "error", "algo")

Window = tuple[float, float]


def with_picks(rows: pd.DataFrame, protocols: Sequence[str], window: Window) -> pd.DataFrame:
    """Add the columns of `hybrid` and `best`, which pick among each row's relaxations."""
    rows = rows.copy()
    picks = {"hybrid": rows["type"].map({"twist": "shift", "tilt": "zero"})}
    if "best" in protocols:
        gammas = pd.DataFrame(
            {
                SUFFIX[p]: rows[f"g_{SUFFIX[p]}"].where(counts(rows, p, window))
                for p in ("zero", "shifted", "dft_start")
            }
        )
        # Where no start counts, the row shows what became of `zero`.
        picks["best"] = gammas.fillna(np.inf).idxmin(axis=1)
        rows["best_start"] = picks["best"].replace("shift", "shifted").where(gammas.notna().any(axis=1))
    for protocol, pick in picks.items():
        for quantity in _PICKED:
            column = rows[f"{quantity}_zero"]
            for source in set(pick) - {"zero"}:
                column = column.where(pick != source, rows[f"{quantity}_{source}"])
            rows[f"{quantity}_{protocol}"] = column
    if "best" in protocols:  # the lowest is not known until every start has ended
        waiting = rows["error_zero"].isna() | rows["error_shift"].isna()
        waiting |= rows["error_dft_start"].isna() & rows["has_dft_start"]
        rows.loc[waiting, ["best_start", *(f"{quantity}_best" for quantity in _PICKED)]] = np.nan
    return rows


def counts(rows: pd.DataFrame, protocol: str, window: Window) -> pd.Series:
    """Whether each row's result converged, lies in the window and comes from thick enough grains."""
    if protocol == "best":
        return rows["best_start"].notna()
    suffix = SUFFIX[protocol]
    sound = (rows[f"error_{suffix}"] == NONE) & rows[f"g_{suffix}"].between(*window)
    return sound if protocol == "dft_start" else sound & (rows["build_variant"] != UNDERCONVERGED)


def bases_for(protocols: Sequence[str]) -> tuple[str, ...]:
    both = {"zero", "shifted"} <= set(protocols) or "best" in protocols
    return ("paired", "own", "common") if both else ("own",)


def headline_protocol(protocols: Sequence[str]) -> str:
    return "hybrid" if "hybrid" in protocols else protocols[0]


def scored_rows(rows: pd.DataFrame, protocol: str, window: Window) -> dict[str, np.ndarray]:
    """For each basis, the rows that it scores. Rows marked `shipped` have no say in what is common."""
    own = counts(rows, protocol, window) & rows["dft_gb_energy"].notna()
    paired = own & counts(rows, "zero", window) & counts(rows, "shifted", window)
    no_objection = paired | ~_declared(rows) | rows.get("shipped", False)
    common = paired & no_objection.groupby(rows["gb_id"]).transform("all")
    return {"paired": paired.to_numpy(), "own": own.to_numpy(), "common": common.to_numpy()}


def volume_errors(rows: pd.DataFrame, protocol: str) -> pd.Series:
    """Potential minus DFT, where both excess volumes can be trusted."""
    volume = rows[f"ev_{SUFFIX[protocol]}"].astype(float)
    trusted = (rows["ev_quality"] == "reference") & (volume.abs() <= MAX_EXCESS_VOLUME)
    return (volume - rows["dft_excess_volume"].astype(float)).where(trusted)


def _declared(rows: pd.DataFrame) -> pd.Series:
    return (rows["error_zero"] != UNSUPPORTED_ELEMENT) & (rows["error_shift"] != UNSUPPORTED_ELEMENT)


def score_boundaries(rows: pd.DataFrame, protocols: Sequence[str], window: Window) -> pd.DataFrame:
    """`rows` has the columns of `with_picks`; an empty error class means not finished yet."""
    rows = rows.reset_index(drop=True)
    declared = _declared(rows)
    scores = []
    for protocol in protocols:
        suffix = SUFFIX[protocol]
        masks = scored_rows(rows, protocol, window)
        pending = rows[f"error_{suffix}"].isna() & declared
        if protocol == "dft_start":
            pending &= rows["has_dft_start"]
        columns = {
            "gamma": rows[f"g_{suffix}"].to_numpy(float),
            "ev": rows[f"ev_{suffix}"].where(volume_errors(rows, protocol).notna()).to_numpy(float),
            "declared": declared.to_numpy(),
            "pending": pending.to_numpy(),
        } | {
            name: rows[name].to_numpy() for name in ("gb_id", "element", "dft_gb_energy", "dft_excess_volume")
        }
        for potential, own_rows in rows.groupby("potential", sort=False).indices.items():
            for family, members in FAMILIES.items():
                chosen = own_rows[np.isin(rows["family"].iloc[own_rows].tolist(), members)]
                part = {name: values[chosen] for name, values in columns.items()}
                for basis in bases_for(protocols):
                    keys = dict(zip(KEYS, (potential, protocol, family, basis), strict=True))
                    scores.append(keys | _score(part, masks[basis][chosen]))
    table = pd.DataFrame(scores, columns=COLUMNS)
    order = {name: index for index, name in enumerate(rows["potential"].unique())}
    table = table.sort_values("potential", key=lambda names: names.map(order), kind="stable")
    table = pd.DataFrame(table.to_dict("records") + _fleet(table), columns=COLUMNS)
    return table.astype(dict.fromkeys([*COUNTS, "n_potentials", "n_wins"], "Int64"))


def _score(part: dict[str, np.ndarray], counted: np.ndarray) -> dict[str, object]:
    gamma, dft_gamma = part["gamma"][counted], part["dft_gb_energy"][counted].astype(float)
    dft_volumes = part["dft_excess_volume"].astype(float)
    has_volume = counted & ~np.isnan(part["ev"])
    volume, dft_volume = part["ev"][has_volume], dft_volumes[has_volume]
    attempted = int((part["declared"] & ~part["pending"]).sum())
    low, high = error_interval(np.abs(gamma - dft_gamma), part["element"][counted])
    volume_low, volume_high = error_interval(np.abs(volume - dft_volume), part["element"][has_volume])
    return {
        "n": len(gamma),
        "n_attempted": attempted,
        "n_excluded": attempted - len(gamma),
        "n_unsupported": int((~part["declared"]).sum()),
        "n_pending": int(part["pending"].sum()),
        "mae_jm2": _mean(np.abs(gamma - dft_gamma)),
        "rmse_jm2": np.sqrt(_mean((gamma - dft_gamma) ** 2)),
        "bias_jm2": _mean(gamma - dft_gamma),
        "pearson_r": _pearson(gamma, dft_gamma),
        "ev_n": len(volume),
        "ev_mae_a": _mean(np.abs(volume - dft_volume)),
        "ev_bias_a": _mean(volume - dft_volume),
        "ev_pearson_r": _pearson(volume, dft_volume),
        "mae_low_jm2": low,
        "mae_high_jm2": high,
        "ev_mae_low_a": volume_low,
        "ev_mae_high_a": volume_high,
        "elements": " ".join(sorted(set(part["element"][counted]))),
        "coverage_id": f"c{digest(sorted(part['gb_id'][counted]))[:8]}" if len(gamma) else "",
    }


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else np.nan


def _pearson(first: np.ndarray, second: np.ndarray) -> float:
    if len(first) < 2 or not np.ptp(first) or not np.ptp(second):
        return np.nan
    return float(np.corrcoef(first, second)[0, 1])


def _fleet(scores: pd.DataFrame) -> list[dict[str, object]]:
    """Protocols that tie for a potential's lowest MAE each get the win."""
    mae = scores["mae_jm2"].astype(float)
    lowest = mae.groupby([scores[key] for key in ("potential", "family", "basis")]).transform("min")
    return [
        dict(zip(KEYS, (ALL, *keys), strict=True))
        | group[COUNTS].sum().to_dict()
        | group[["mae_jm2", "ev_mae_a"]].mean().to_dict()
        | {"n_potentials": int((group["n"] > 0).sum()), "n_wins": int(group["wins"].sum())}
        for keys, group in scores.assign(wins=mae <= lowest + 1e-12).groupby(KEYS[1:], sort=False)
    ]
