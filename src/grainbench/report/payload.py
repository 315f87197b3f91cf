"""The report's data, as JSON. The page computes no score or interval; it only averages for its charts."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
from ase.data import chemical_symbols

from grainbench.core.results import Record
from grainbench.report.evidence import Entrant, Evidence
from grainbench.report.failures import read_failures
from grainbench.report.gallery import gallery_of
from grainbench.report.views import View, signed_errors, wsep_errors
from grainbench.scoring.boundaries import ALL, FAMILIES, SUFFIX, bases_for, headline_protocol, scored_rows
from grainbench.scoring.diagnosis import MAGNETIC
from grainbench.stats.uncertainty import DFT_FLOOR, MIN_BOUNDARIES

# These keep a large corpus from outgrowing the page: values in all, for the parity plot and for
# each breakdown. The scores always use every pair.
MAX_PAIR_VALUES = 200_000
MAX_PAIRS = 10_000
MAX_GROUP_VALUES = 30_000
_BREAKDOWNS = {
    "bucket": ["host", "gb"],
    "host": ["host"],
    "solute": ["solute"],
    "host_solute": ["host", "solute"],
}


def payload_of(evidence: Evidence, views: list[View], diagnosis: pd.DataFrame) -> Record:
    plan = evidence.plan
    number = {entrant.label: index for index, entrant in enumerate(evidence.entrants)}
    facts = ("grainbench_version", "method_version", "partial", "remaining_tasks", "method", "warnings")
    return {
        "campaign": {key: evidence.summary[key] for key in facts},
        "protocols": plan.protocols,
        "headline": headline_protocol(plan.protocols) if plan.protocols else None,
        "bases": bases_for(plan.protocols),
        "families": FAMILIES,
        "floors": DFT_FLOOR,
        "minBoundaries": MIN_BOUNDARIES,
        "symbols": chemical_symbols[1:104],
        "magnetic": MAGNETIC,
        "withheld": evidence.withheld,
        "potentials": [_potential(entrant) for entrant in evidence.entrants],
        "boundaries": [boundary.row() for boundary in plan.boundaries],
        "results": {protocol: _results(evidence, protocol) for protocol in plan.protocols},
        "views": [
            view.keys | {"scores": columns(view.scores, 6), "comparisons": columns(view.comparisons, 3)}
            for view in views
        ],
        "diagnosis": columns(
            diagnosis.drop(columns="magnetic").assign(potential=diagnosis["potential"].map(number)), 3
        ),
        "pairs": _pairs(evidence),
        "breakdowns": _breakdowns(evidence),
        "failures": read_failures(),
        "pictures": gallery_of(evidence),
    }


def columns(table: pd.DataFrame, decimals: int) -> dict[str, list[object]]:
    rounded = table.round(decimals).replace([np.inf, -np.inf], np.nan).astype(object)
    return dict(rounded.where(rounded.notna(), None).to_dict("list"))


def _rows(matrix: np.ndarray) -> list[list[float | None]]:
    return list(np.where(np.isfinite(matrix), matrix.round(4), np.array(None)).tolist())


def _potential(entrant: Entrant) -> Record:
    potential = entrant.potential
    shown = ("name", "fingerprint", "versions", "theory", "theory_warning", "citation")
    settings = {
        key: asdict(potential.spec)[key] for key in ("adapter", "checkpoint", "head", "dtype", "factory")
    }
    return {key: getattr(potential, key) for key in shown} | {
        "label": entrant.label,
        "shipped": entrant.baseline is not None,
        "command": entrant.baseline.about["command"] if entrant.baseline else None,
        "settings": {key: value for key, value in settings.items() if value},
        "files": {Path(path).name: sha256 for path, sha256 in list(potential.files.items())[:20]},
    }


def _results(evidence: Evidence, protocol: str) -> Record:
    """Entrants × boundaries. Bit k of `counted` stands for the k-th basis."""
    plan, rows, suffix = evidence.plan, evidence.rows, SUFFIX[protocol]
    masks = scored_rows(rows, protocol, plan.method.gamma_window)
    bits = evidence.matrix(
        np.sum([masks[basis] << k for k, basis in enumerate(bases_for(plan.protocols))], axis=0)
    )
    values = {"gamma": rows[f"g_{suffix}"], "excess_volume": rows[f"ev_{suffix}"]}
    return {
        quantity: {
            "values": _rows(evidence.matrix(values[quantity])),
            "counted": (bits * ~np.isnan(errors)).tolist(),
        }
        for quantity, errors in signed_errors(evidence, protocol).items()
    } | {"errors": evidence.matrix(rows[f"error_{suffix}"].fillna("")).tolist()}


def _pairs(evidence: Evidence) -> Record:
    """The built-in pairs always; of a large corpus, a seeded sample."""
    pairs = evidence.pairs
    boundary = {f"{b.gb_id}:cleaved": index for index, b in enumerate(evidence.plan.boundaries)}
    pairs = pairs.assign(boundary=pairs["cleaved"].map(boundary).astype(float))
    priority = np.random.default_rng(0).random(len(pairs)) + pairs["boundary"].isna().to_numpy()
    kept = np.sort(np.argsort(priority)[: min(MAX_PAIRS, MAX_PAIR_VALUES // len(evidence.entrants))])
    labels = pairs.iloc[kept][["job_name", "host", "gb", "partition", "solute", "dft_wsep_jm2", "boundary"]]
    return {"total": len(pairs), "labels": columns(labels, 4), "values": _rows(evidence.wsep[:, kept])}


def _breakdowns(evidence: Evidence) -> Record:
    """Errors pooled over each group's pairs. Past the limit, each potential's worst groups are kept."""
    pairs, errors = evidence.pairs, wsep_errors(evidence)
    partitions = pairs["partition"].nunique()
    limit = max(MAX_GROUP_VALUES // len(errors), 300)
    breakdowns = {}
    for name, keys in _BREAKDOWNS.items():
        chosen = (pairs["solute"] != "").to_numpy() | ("solute" not in keys)
        labels = pairs.loc[chosen, ["partition", *keys]]
        # A bucket lies in one partition. Other groups are also pooled over all.
        variants = [labels] + [labels.assign(partition=ALL)] * (name != "bucket" and partitions > 0)
        tables = [table for variant in variants for table in _pooled(variant, errors[:, chosen], limit)]
        breakdowns[name] = {
            "rows": columns(pd.concat([table.head(limit) for table in tables]), 3),
            "cut": any(len(table) > limit for table in tables),
        }
    return breakdowns


def _pooled(labels: pd.DataFrame, errors: np.ndarray, limit: int) -> list[pd.DataFrame]:
    """For each entrant, its groups from the worst down, to one past the limit."""
    grouped = labels.groupby(list(labels))
    group, names = grouped.ngroup().to_numpy(int), grouped.size().index.to_frame(index=False)
    tables = []
    for entrant, row in enumerate(errors):
        known = ~np.isnan(row)
        n, total, squares = (np.bincount(group[known], row[known] ** power, len(names)) for power in range(3))
        present = np.flatnonzero(n)
        worst = present[np.argsort(-squares[present] / n[present], kind="stable")[: limit + 1]]
        scores = {"n": n[worst], "error": np.sqrt(squares[worst] / n[worst]), "bias": total[worst] / n[worst]}
        tables.append(names.iloc[worst].assign(potential=entrant, **scores))
    return tables
