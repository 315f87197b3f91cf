"""The figures of docs/findings.md, from the shipped results. Nothing is simulated.

python benchmarks/findings.py
"""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from grainbench.baselines.shipped import all_baselines
from grainbench.campaign.planning import make_plan
from grainbench.campaign.rollup import write_results
from grainbench.report.evidence import gather
from grainbench.scoring.boundaries import SUFFIX, scored_rows
from grainbench.scoring.diagnosis import diagnose
from grainbench.stats.uncertainty import compare_boundaries


def show(title, table):
    print(f"\n{title}\n{table.to_string(float_format='{:.3f}'.format, index=False)}")


def protocols_compared(rows, window, protocols):
    """The first protocol against each other one, where all of them count."""
    rows = rows[np.all([scored_rows(rows, protocol, window)["paired"] for protocol in protocols], axis=0)]
    errors = np.array([rows[f"g_{SUFFIX[protocol]}"] - rows["dft_gb_energy"] for protocol in protocols])
    table = compare_boundaries(errors, rows["element"].to_numpy()).query("a == 0")
    return table.assign(a=protocols[0], b=[protocols[index] for index in table["b"]])


def main():
    Path("config.yaml").write_text(json.dumps({"potentials": ["emt"], "protocols": list(SUFFIX)}))
    plan = make_plan(Path("config.yaml"))
    write_results(plan)
    evidence, window = gather(plan), plan.method.gamma_window
    rows = evidence.rows[evidence.rows["shipped"]]

    scores = evidence.scores.query("protocol == 'hybrid' and basis == 'paired' and n > 0")
    columns = ["potential", "family", "n", "mae_jm2", "mae_low_jm2", "mae_high_jm2", "bias_jm2"]
    show("γ and excess volume", scores.query("family in ['cubic', 'hex']")[[*columns, "ev_n", "ev_mae_a"]])
    totals = evidence.wsep_totals.query("partition == '__all__' and n_pairs > 0")
    show("W_sep", totals.filter(regex="^(potential|n_pairs|wsep_rmse.*)$"))
    diagnosis = diagnose(rows, ["hybrid"], window).query("family in ['cubic', 'fcc', 'bcc']")
    show("Diagnosis", diagnosis.drop(columns=["protocol", "basis", "prototype", "a0", "dft_a0"]))

    signs = rows.assign(below_dft=rows["g_hybrid"] < rows["dft_gb_energy"], negative=rows["g_hybrid"] < 0)
    show("Signs", signs.groupby("potential", as_index=False)[["below_dft", "negative"]].sum())
    show("Negative γ", signs.query("negative").groupby(["potential", "element"], as_index=False).size())

    cubic = rows[rows["family"] != "hcp"]
    classical = cubic["potential"].str.match("eam|emt")
    for name, part in [*cubic[~classical].groupby("potential"), ("classical", cubic[classical])]:
        show(f"Protocols, {name}", protocols_compared(part, window, ["hybrid", "zero", "shifted"]))
    show("From DFT's cell", protocols_compared(cubic[classical], window, ["hybrid", "dft_start", "best"]))

    records = pd.concat(
        baseline.results(plan).to_pandas().assign(potential=baseline.potential.name)
        for baseline in all_baselines()
    )
    troubled = records.query("error != 'none' or algo == 'fire'")
    show("Failed, or needed FIRE", troubled[["potential", "item", "kind", "error", "steps", "message"]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
