"""The scores of a results folder, for the terminal."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from grainbench.core.errors import DIVERGED, ENV_FLAKE, NONE, STEP_CAP
from grainbench.scoring.boundaries import ALL, bases_for, headline_protocol
from grainbench.store.tables import read_table

_LISTED_ELEMENTS = 6
# Cubic and hexagonal errors differ in scale, so each has its own ranking.
_RANKED_FAMILIES = ("cubic", "hex")


def print_leaderboard(results: Path) -> None:
    console = Console(highlight=False, markup=False)
    if not console.is_terminal:
        console.width = 140
    summary = json.loads((results / "campaign.json").read_text())
    if summary["partial"]:
        console.print(f"PARTIAL: {summary['remaining_tasks']:,} tasks remain.", style="bold yellow")
    if summary["protocols"]:
        _print_energy(console, results, summary["protocols"])
    rollup = read_table(results / "per_potential_wsep.csv")
    if len(rollup):
        console.print(_separation_table(rollup))
    errors = pd.read_parquet(
        results / "errors.parquet", columns=["potential", "track", "error_class", "exclusion", "message"]
    )
    errors["cause"] = errors["error_class"].where(errors["error_class"] != NONE, errors["exclusion"])
    for (potential, track, cause), rows in errors.groupby(["potential", "track", "cause"], sort=False):
        example = f": {rows['message'].iloc[0]}" if cause in (DIVERGED, STEP_CAP, ENV_FLAKE) else ""
        console.print(f"{potential}, {track} track: {len(rows)} × {cause}{example}", soft_wrap=True)
    for warning in summary["warnings"]:
        console.print(f"Warning: {warning}", style="yellow", soft_wrap=True)
    console.print(
        f"Open {results}/report.html. The tables are beside it; errors.parquet lists all that was not scored."
    )


def _print_energy(console: Console, results: Path, protocols: list[str]) -> None:
    basis, headline = bases_for(protocols)[0], headline_protocol(protocols)
    own, shipped, comparisons = (
        read_table(results / f"{name}.csv").query("basis == @basis", local_dict={"basis": basis})
        for name in ("per_potential_gb", "baselines", "comparisons")
    )
    own = own[own["potential"] != ALL]
    title = f"Boundary energy γ (J/m²) and excess volume (Å) against DFT: {headline}, {basis} basis"
    console.print(_energy_table(title, own, protocols))
    scored = own[(own["protocol"] == headline) & own["family"].isin(_RANKED_FAMILIES) & (own["n"] > 0)]
    comparisons = comparisons[(comparisons["quantity"] == "gamma") & (comparisons["protocol"] == headline)]
    for family, rows in scored.groupby("family"):
        leaders = rows.nsmallest(2, "mae_jm2")["potential"]
        both = comparisons[["potential_a", "potential_b"]].isin(leaders.tolist()).all(axis=1)
        for row in comparisons[both & (comparisons["family"] == family)].itertuples():
            console.print(f"γ, {family}: {_verdict(row)}", soft_wrap=True)
    alike = (shipped["protocol"] != headline) | shipped["coverage_id"].isin(scored["coverage_id"])
    rivals = _energy_table("Shipped results on the same boundaries", shipped[alike], protocols)
    if rivals.row_count:
        console.print(rivals)


def _verdict(row: Any) -> str:
    first, second = (row.potential_a, row.potential_b)[:: 1 if row.difference <= 0 else -1]
    if row.verdict == "too_few":
        return f"{first} and {second} share too few boundaries for a verdict."
    relation = "is tied with" if row.verdict == "tied" else "is better than"
    margin = row.difference_high - row.difference
    return (
        f"{first} {relation} {second}: {abs(row.difference):.3f} ± {margin:.3f} J/m² (95 %) "
        f"on the {row.n} boundaries that both have."
    )


def _energy_table(title: str, scores: pd.DataFrame, protocols: list[str]) -> Table:
    headline = headline_protocol(protocols)
    others = [protocol for protocol in protocols if protocol != headline]
    mae = scores.set_index(["potential", "family", "protocol"])["mae_jm2"]
    scores = scores[scores["protocol"] == headline]
    table = _table(
        title,
        ["potential", "family", "elements"],
        ["scored", "γ MAE (95 %)", "bias", *(f"MAE {protocol}" for protocol in others), "volume MAE"],
    )
    for family in _RANKED_FAMILIES:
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
                _with_interval(row.mae_jm2, row.mae_low_jm2, row.mae_high_jm2),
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
        ["scored", "RMSE by bucket (95 %)", "RMSE pooled", "ρ pooled"],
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
                _with_interval(row.wsep_rmse_jm2, row.wsep_rmse_low_jm2, row.wsep_rmse_high_jm2),
                *map(_number, (row.wsep_rmse_pooled_jm2, row.wsep_spearman_pooled)),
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


def _with_interval(value: float, low: float, high: float) -> str:
    return _number(value) + ("" if pd.isna(low) else f" ({low:.3f}–{high:.3f})")


def _number(value: float, sign: str = "") -> str:
    return "–" if pd.isna(value) else f"{value:{sign}.3f}"
