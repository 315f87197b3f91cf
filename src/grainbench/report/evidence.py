"""All that the report draws on: the campaign's tables, and the shipped results that match them."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd

from grainbench.baselines.shipped import Baseline, all_baselines
from grainbench.campaign.energy_rows import boundary_rows, energy_results
from grainbench.campaign.plan import RESULTS, Plan
from grainbench.campaign.separation_rows import pair_rows, planned_pairs
from grainbench.core.potential import Potential
from grainbench.core.results import Record
from grainbench.scoring.boundaries import ALL, score_boundaries
from grainbench.scoring.separation import roll_up
from grainbench.store.tables import read_table


@dataclass(frozen=True)
class Entrant:
    potential: Potential
    baseline: Baseline | None = None

    @property
    def label(self) -> str:
        """No potential of the user's can have a shipped one's label, since names hold no space."""
        return self.potential.name + (" (shipped)" if self.baseline else "")


@dataclass(frozen=True)
class Evidence:
    """In every table, `potential` holds an entrant's label. The campaign's own entrants come first."""

    plan: Plan
    summary: Record
    entrants: list[Entrant]
    rows: pd.DataFrame  # entrants × boundaries, in their order
    scores: pd.DataFrame
    pairs: pd.DataFrame
    wsep: np.ndarray  # entrants × pairs
    wsep_totals: pd.DataFrame
    withheld: list[str]  # the settings in which this campaign differs from shipped results

    def matrix(self, values: pd.Series | np.ndarray) -> np.ndarray:
        """A column of `rows`, as entrants × boundaries."""
        return np.asarray(values).reshape(len(self.entrants), -1)


def gather(plan: Plan) -> Evidence:
    entrants = [Entrant(potential) for potential in plan.potentials]
    pairs = planned_pairs(plan)[0].reset_index(drop=True)
    rows = [read_table(RESULTS / "boundaries.parquet").assign(shipped=False)]
    own_wsep = pd.read_parquet(RESULTS / "wsep_pairs.parquet", columns=["wsep_jm2"]).to_numpy(float)
    wsep, rollups = [own_wsep.reshape(len(entrants), -1)], [read_table(RESULTS / "per_potential_wsep.csv")]
    built_in = pairs[pairs["partition"].eq("gbdb") & pairs["cleaved"].str.endswith(":cleaved")]
    withheld: set[str] = set()
    for baseline in all_baselines():
        if differing := baseline.differing_settings(plan.method):
            withheld.update(differing)
            continue
        results = baseline.results(plan)
        if set(results["kind"].to_pylist()) <= {"bulk"}:
            continue
        entrants.append(entrant := Entrant(baseline.potential, baseline))
        its_rows = boundary_rows(plan, baseline.potential, energy_results(results))
        if "best" not in baseline.about["protocols"]:
            # It would have a `best` on just the few boundaries that have no DFT start.
            its_rows.loc[:, its_rows.columns.str.contains("^best_|_best$")] = np.nan
        rows.append(its_rows.assign(potential=entrant.label, shipped=True))
        joined = pair_rows(built_in, baseline.potential, results)
        wsep.append(joined["wsep_jm2"].reindex(pairs.index).to_numpy(float)[None])
        rollups.append(roll_up(entrant.label, joined))

    every_row = pd.concat(rows, ignore_index=True)
    lattices = {b.gb_id: b.parent.a for b in plan.boundaries if b.parent.from_dft}
    every_row["dft_a0"] = every_row["gb_id"].map(lattices).astype(float)
    scores = score_boundaries(every_row, plan.protocols, plan.method.gamma_window)
    return Evidence(
        plan=plan,
        summary=json.loads((RESULTS / "campaign.json").read_bytes()),
        entrants=entrants,
        rows=every_row,
        scores=scores[scores["potential"] != ALL],
        pairs=pairs,
        wsep=np.vstack(wsep),
        wsep_totals=pd.concat([rollup[rollup["host"] == ALL] for rollup in rollups], ignore_index=True),
        withheld=sorted(withheld),
    )
