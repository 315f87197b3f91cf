"""Write the tables of `results/` from whatever a plan's jobs have finished."""

import json
import shutil
from dataclasses import asdict

import pandas as pd

from grainbench import __version__
from grainbench.campaign.energy_rows import boundary_rows, bulk_rows, energy_errors, energy_results
from grainbench.campaign.execute import finished_results
from grainbench.campaign.jobs import jobs_by_potential
from grainbench.campaign.plan import REPORT_FILES, RESULTS, Plan
from grainbench.campaign.separation_rows import (
    energy_limit_warning,
    pair_rows,
    planned_pairs,
    separation_errors,
)
from grainbench.core.files import FORMAT_VERSION, replacing
from grainbench.scoring.boundaries import score_boundaries
from grainbench.scoring.separation import roll_up
from grainbench.simulate.tasks import METHOD_VERSION
from grainbench.store.tables import table_writer, write_table


def write_results(plan: Plan) -> None:
    """Every table is written, empty if its track is off, so that none is left from another config."""
    shutil.rmtree(plan.scored_stamp.parent, ignore_errors=True)
    for name in REPORT_FILES:
        (RESULTS / name).unlink(missing_ok=True)
    pairs, unpaired = planned_pairs(plan)
    boundaries, bulks, rollups, warnings = [], [], [], []
    remaining, every_shard = 0, True
    # A potential at a time: a large corpus times a fleet does not fit in memory.
    with (
        table_writer(RESULTS / "wsep_pairs.parquet", RESULTS / "wsep_pairs.csv") as add_pairs,
        table_writer(RESULTS / "errors.parquet") as add_errors,
    ):
        for potential, jobs in jobs_by_potential(plan):
            every_shard &= all(job.shard.exists() for job in jobs)
            results, unfinished = finished_results(plan, potential, jobs)
            remaining += unfinished
            by_task = energy_results(results)
            boundaries.append(boundary_rows(plan, potential, by_task))
            bulks.append(bulk_rows(plan, potential, by_task))
            add_errors(energy_errors(plan, potential, by_task))

            joined = pair_rows(pairs, potential, results)
            shown = joined.drop(columns=["message", "rigid_error", "rigid_problem", "rigid_plane_missing"])
            add_pairs(shown.assign(potential=potential.name)[["potential", *shown]])
            add_errors(separation_errors(potential, joined, unpaired))
            rollups.append(roll_up(potential.name, joined))
            warnings += [energy_limit_warning(potential, pairs, bulks[-1]), potential.theory_warning]

    rows = pd.concat(boundaries, ignore_index=True)
    write_table(rows, RESULTS / "boundaries.parquet", RESULTS / "boundaries.csv")
    write_table(pd.concat(bulks), RESULTS / "bulk.csv")
    scores = score_boundaries(rows, plan.protocols, plan.method.gamma_window)
    write_table(scores.assign(partial=remaining > 0), RESULTS / "per_potential_gb.csv")
    write_table(pd.concat(rollups).assign(partial=remaining > 0), RESULTS / "per_potential_wsep.csv")
    _write_summary(plan, remaining, list(filter(None, warnings)))
    if every_shard:
        plan.scored_stamp.parent.mkdir(parents=True, exist_ok=True)
        plan.scored_stamp.touch()


def _write_summary(plan: Plan, remaining: int, warnings: list[str]) -> None:
    summary = {
        "format_version": FORMAT_VERSION,
        "grainbench_version": __version__,
        "method_version": METHOD_VERSION,
        "plan": plan.digest,
        "partial": remaining > 0,
        "remaining_tasks": remaining,
        "protocols": plan.protocols,
        "method": plan.method.model_dump(),
        "potentials": [asdict(potential) for potential in plan.potentials],
        "warnings": warnings,
    }
    with replacing(RESULTS / "campaign.json") as scratch:
        scratch.write_text(json.dumps(summary, indent=1))
