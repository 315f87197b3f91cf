"""The report's inputs: the campaign's long table, and the shipped results that match it."""

import itertools
from dataclasses import dataclass

from grainbench.baselines.shipped import ShippedResults, all_baselines
from grainbench.campaign.computed import computed_results
from grainbench.campaign.plan import Plan
from grainbench.campaign.result_files import SUMMARY, VALUES
from grainbench.core.files import read_stamped
from grainbench.core.grid import Values, long_table
from grainbench.core.model_warnings import warning_lines
from grainbench.core.potential_results import PotentialResults
from grainbench.core.results import Json
from grainbench.core.tables import read_in_chunks
from grainbench.stages.bulk import bulk_warnings
from grainbench.stages.checks import check_warnings


@dataclass(frozen=True)
class Evidence:
    plan: Plan
    summary: Json
    all_results: list[PotentialResults]  # the campaign's own potentials first, then the shipped ones
    values: Values
    withheld: list[str]  # the settings in which this campaign differs from shipped results
    warnings: dict[str, list[str]]  # about each potential's numbers, by its label


def gather(plan: Plan) -> Evidence:
    baselines = {baseline: baseline.differing_settings(plan.method) for baseline in all_baselines()}
    comparable = (
        ShippedResults(baseline, plan) for baseline, differing in baselines.items() if not differing
    )
    rivals = [results for results in comparable if results.shares_tasks]
    all_results = [*computed_results(plan), *rivals]
    summary, parents = read_stamped(SUMMARY), plan.parents
    shipped_rows, warnings = [], dict(summary["score_warnings"])
    for rival in rivals:
        checked = ((task.subject.crystal, rival.baseline.outcome(task)) for task in plan.checks)
        found = [
            *itertools.chain(*itertools.starmap(check_warnings, checked)),
            *bulk_warnings(rival, parents),
        ]
        for track in plan.tracks:
            rows = track.rows(rival)
            shipped_rows.append(long_table(track.values(rows), rival.label, track.name, track.quantities))
            found += track.warnings(rival, rows)
        warnings[rival.label] = warning_lines(rival.label, found)
    values = Values(
        [results.label for results in all_results],
        itertools.chain(read_in_chunks(VALUES), shipped_rows),
        shipped=[rival.label for rival in rivals],
    )
    withheld = sorted({name for differing in baselines.values() for name in differing})
    return Evidence(plan, summary, all_results, values, withheld, warnings)
