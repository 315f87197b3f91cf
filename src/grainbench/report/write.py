"""Write the report, and the tables of figures that only it needs."""

import base64
import gzip
import json
from pathlib import Path
from string import Template

import numpy as np
import pandas as pd
from plotly.offline import get_plotlyjs

from grainbench.campaign.plan import RESULTS, Plan
from grainbench.core.files import FORMAT_VERSION, replacing
from grainbench.report.evidence import Evidence, gather
from grainbench.report.payload import payload_of
from grainbench.report.views import VIEW_KEYS, View, views_of
from grainbench.scoring.diagnosis import diagnose
from grainbench.stats.uncertainty import COMPARISON_COLUMNS
from grainbench.store.tables import write_table

ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("common", "selection", "charts", "ranking", "breakdown", "details", "page")


def write_report(plan: Plan) -> None:
    """From the tables in `results/`, which must be this plan's."""
    evidence = gather(plan)
    views = views_of(evidence)
    diagnosis = diagnose(evidence.rows, plan.protocols, plan.method.gamma_window)
    own = diagnosis["potential"].isin([potential.name for potential in plan.potentials])
    partial = evidence.summary["partial"]
    write_table(_baselines(evidence), RESULTS / "baselines.csv")
    write_table(_comparisons(plan, views).assign(partial=partial), RESULTS / "comparisons.csv")
    write_table(diagnosis[own].assign(partial=partial), RESULTS / "diagnosis.csv")

    # In base 64, no label of the user's can be read as markup.
    data = json.dumps(payload_of(evidence, views, diagnosis), separators=(",", ":"), allow_nan=False)
    page = Template(_asset("report.html")).substitute(
        format_version=FORMAT_VERSION,
        style=_asset("report.css"),
        data=base64.b64encode(gzip.compress(data.encode(), 6, mtime=0)).decode(),
        plotly=get_plotlyjs(),
        script="\n".join(_asset(f"{name}.js") for name in _SCRIPTS),
    )
    with replacing(RESULTS / "report.html") as scratch:
        scratch.write_text(page, encoding="utf-8")


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def _baselines(evidence: Evidence) -> pd.DataFrame:
    shipped = {entrant.label: entrant.potential for entrant in evidence.entrants if entrant.baseline}
    scores = evidence.scores[evidence.scores["potential"].isin(shipped)]
    return scores.assign(
        potential=[shipped[label].name for label in scores["potential"]],
        partial=scores["n_pending"] > 0,
        shipped=True,
        fingerprint=[shipped[label].fingerprint for label in scores["potential"]],
    )


def _comparisons(plan: Plan, views: list[View]) -> pd.DataFrame:
    names = np.array([potential.name for potential in plan.potentials])
    own = [view.comparisons[view.comparisons["b"] < len(names)].assign(**view.keys) for view in views]
    table = (pd.concat(own) if own else pd.DataFrame()).reindex(columns=[*VIEW_KEYS, *COMPARISON_COLUMNS])
    named = table.assign(**{side: names[table[side].to_numpy(int)] for side in "ab"})
    return named.rename(columns={"a": "potential_a", "b": "potential_b"})
