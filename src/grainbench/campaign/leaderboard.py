"""The scores of a results folder, for the terminal."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from grainbench.errors import DIVERGED, ENV_FLAKE, NONE, STEP_CAP
from grainbench.scoring.boundaries import ALL, bases_for

_LISTED_ELEMENTS = 6


def print_leaderboard(results: Path) -> None:
    console = Console(highlight=False, markup=False)
    if not console.is_terminal:
        console.width = 140
    summary = json.loads((results / "campaign.json").read_text())
    if summary["partial"]:
        console.print(f"PARTIAL: {summary['remaining_tasks']:,} tasks remain.", style="bold yellow")
    if summary["protocols"]:
        console.print(_energy_table(_read(results / "per_potential_gb.csv"), summary["protocols"]))
    rollup = _read(results / "per_potential_wsep.csv")
    if len(rollup):
        console.print(_separation_table(rollup))
    errors = pd.read_parquet(
        results / "errors.parquet", columns=["potential", "error_class", "exclusion", "message"]
    )
    errors["cause"] = errors["error_class"].where(errors["error_class"] != NONE, errors["exclusion"])
    for (potential, cause), rows in errors.groupby(["potential", "cause"], sort=False):
        example = f": {rows['message'].iloc[0]}" if cause in (DIVERGED, STEP_CAP, ENV_FLAKE) else ""
        console.print(f"{potential}: {len(rows)} × {cause}{example}", soft_wrap=True)
    for warning in summary["warnings"]:
        console.print(f"Warning: {warning}", style="yellow", soft_wrap=True)
    console.print(f"The tables are in {results}/; errors.parquet lists all that was not scored.")


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"potential": str, "elements": str}, keep_default_na=False, na_values=[""])


def _energy_table(scores: pd.DataFrame, protocols: list[str]) -> Table:
    basis = bases_for(protocols)[0]
    headline = "hybrid" if "hybrid" in protocols else protocols[0]
    others = [protocol for protocol in protocols if protocol != headline]
    scores = scores[(scores["potential"] != ALL) & (scores["basis"] == basis)]
    mae = scores.set_index(["potential", "family", "protocol"])["mae_jm2"]
    scores = scores[scores["protocol"] == headline]
    # Cubic and hexagonal errors differ in scale, so each has its own ranking.
    table = _table(
        f"Boundary energy γ (J/m²) and excess volume (Å) against DFT: {headline}, {basis} basis",
        ["potential", "family", "elements"],
        ["scored", "γ MAE", "bias", *(f"MAE {protocol}" for protocol in others), "volume MAE"],
    )
    for family in ("cubic", "hex"):
        rows = scores[scores["family"] == family].sort_values("mae_jm2", kind="stable")
        usual = _usual(rows["coverage_id"].dropna().tolist())
        for row in rows[rows["n_attempted"] + rows["n_pending"] > 0].itertuples():
            differs = row.n > 0 and row.coverage_id != usual
            if differs:
                table.caption = "* scored on other boundaries than some of the rest: these MAEs do not rank"
            symbols = row.elements.split() if row.n else []
            table.add_row(
                row.potential + " *" * differs,
                family,
                " ".join(symbols) if len(symbols) <= _LISTED_ELEMENTS else f"{len(symbols)} elements",
                f"{row.n}/{row.n_attempted}",
                _number(row.mae_jm2),
                _number(row.bias_jm2, "+"),
                *(_number(mae[row.potential, family, protocol]) for protocol in others),
                _number(row.ev_mae_a),
            )
        table.add_section()
    return table


def _separation_table(rollup: pd.DataFrame) -> Table:
    table = _table(
        "Work of separation (J/m²) against DFT",
        ["potential", "partition", "hosts"],
        ["scored", "RMSE by bucket", "RMSE pooled", "ρ pooled"],
    )
    scored = rollup[(rollup["host"] != ALL) & (rollup["n_pairs"] > 0)]
    totals = rollup[rollup["host"] == ALL]
    if totals["partition"].nunique() == 2:  # the total would repeat the one partition
        totals = totals[totals["partition"] != ALL]
    for partition, rows in totals.groupby("partition", sort=False):
        within = scored if partition == ALL else scored[scored["partition"] == partition]
        coverage = {
            name: buckets[["host", "gb", "n_pairs"]].to_numpy().tolist()
            for name, buckets in within.groupby("potential")
        }
        usual = _usual(list(coverage.values()))
        for row in rows.sort_values("wsep_rmse_jm2", kind="stable").itertuples():
            differs = row.n_pairs > 0 and coverage[row.potential] != usual
            if differs:
                table.caption = "* scored on other pairs than some of the rest: these RMSEs do not rank"
            hosts = sorted({str(bucket[0]) for bucket in coverage.get(row.potential, [])})
            table.add_row(
                row.potential + " *" * differs,
                "all" if partition == ALL else str(partition),
                " ".join(hosts) if len(hosts) <= _LISTED_ELEMENTS else f"{len(hosts)} hosts",
                f"{row.n_pairs}/{row.n_attempted}",
                *map(_number, (row.wsep_rmse_jm2, row.wsep_rmse_pooled_jm2, row.wsep_spearman_pooled)),
            )
        table.add_section()
    return table


def _usual(coverages: list[Any]) -> Any:
    """The coverage that most potentials share. With no majority there is none, and all are marked."""
    return next((one for one in coverages if 2 * coverages.count(one) > len(coverages)), None)


def _table(title: str, labels: list[str], figures: list[str]) -> Table:
    table = Table(
        title=title,
        title_justify="left",
        caption_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    for label in labels:
        table.add_column(label, overflow="fold")
    for figure in figures:
        table.add_column(figure, justify="right", min_width=6, overflow="fold")
    return table


def _number(value: float, sign: str = "") -> str:
    return "–" if pd.isna(value) else f"{value:{sign}.3f}"
