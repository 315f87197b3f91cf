"""All that the report draws on: the campaign's long table, and the shipped results that match it."""

import itertools
from dataclasses import dataclass

from grainbench.baselines.shipped import Shipped, all_baselines
from grainbench.campaign.computed import computed_entrants
from grainbench.campaign.plan import Plan
from grainbench.campaign.result_files import SUMMARY, VALUES
from grainbench.core.doubts import in_brief
from grainbench.core.entrant import Entrant
from grainbench.core.files import read_stamped
from grainbench.core.grid import Values, long_table
from grainbench.core.results import Json
from grainbench.core.tables import read_in_chunks
from grainbench.stages.bulk import bulk_doubts
from grainbench.stages.checks import check_doubts


@dataclass(frozen=True)
class Evidence:
    plan: Plan
    summary: Json
    entrants: list[Entrant]  # the campaign's own come first
    values: Values
    withheld: list[str]  # the settings in which this campaign differs from shipped results
    warnings: dict[str, list[str]]  # about each entrant's numbers, by its label


def gather(plan: Plan) -> Evidence:
    baselines = {baseline: baseline.differing_settings(plan.method) for baseline in all_baselines()}
    alike = (Shipped(baseline, plan) for baseline, differing in baselines.items() if not differing)
    rivals = [entrant for entrant in alike if entrant.is_a_rival]
    entrants = [*computed_entrants(plan), *rivals]
    summary, parents = read_stamped(SUMMARY), plan.parents
    shipped_rows, warnings = [], dict(summary["score_warnings"])
    for rival in rivals:
        checked = ((task.subject.crystal, rival.baseline.outcome(task)) for task in plan.checks)
        doubts = [*itertools.chain(*itertools.starmap(check_doubts, checked)), *bulk_doubts(rival, parents)]
        for track in plan.tracks:
            rows = track.rows(rival)
            shipped_rows.append(long_table(track.values(rows), rival.label, track.name, track.quantities))
            doubts += track.warnings(rival, rows)
        warnings[rival.label] = in_brief(rival.label, doubts)
    values = Values(
        [entrant.label for entrant in entrants],
        itertools.chain(read_in_chunks(VALUES), shipped_rows),
        shipped=[rival.label for rival in rivals],
    )
    withheld = sorted({name for differing in baselines.values() for name in differing})
    return Evidence(plan, summary, entrants, values, withheld, warnings)
