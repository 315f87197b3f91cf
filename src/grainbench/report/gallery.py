"""The pictures that the report carries: of all boundaries if they fit, and else of each potential's worst."""

import json
from contextlib import suppress

import numpy as np

from grainbench.campaign.execute import stored_study
from grainbench.campaign.jobs import boundary_tasks
from grainbench.core.errors import DIVERGED, STEP_CAP
from grainbench.core.results import Record
from grainbench.report.evidence import Entrant, Evidence
from grainbench.report.pictures import PICTURED, picture_of
from grainbench.report.views import signed_errors, wsep_errors
from grainbench.scoring.boundaries import SUFFIX
from grainbench.simulate.tasks import Task
from grainbench.store.ledger import Pending

MAX_BYTES = 8_000_000  # before compression, which leaves about a quarter


def gallery_of(evidence: Evidence) -> list[dict[int, Record]]:
    """For each entrant: by a boundary's number, its pictures by the kind of task."""
    plan = evidence.plan
    number = {boundary.gb_id: index for index, boundary in enumerate(plan.boundaries)}
    tasks: list[list[Task]] = [[] for _ in plan.boundaries]
    for task in boundary_tasks(plan):
        if task.kind in PICTURED:
            tasks[number[task.item.removesuffix(f":{task.kind}")]].append(task)
    gallery: list[dict[int, Record]] = [{} for _ in evidence.entrants]
    left = MAX_BYTES
    # Those with few elements go first, and leave the share that they do not need to the rest.
    order = sorted(enumerate(evidence.entrants), key=lambda pair: len(pair[1].potential.elements))
    ranks = _ranks(evidence)
    for done, (index, entrant) in enumerate(order):
        worst_first = [
            b
            for b in np.argsort(ranks[index], kind="stable").tolist()
            if plan.boundaries[b].element in entrant.potential.elements
        ]
        gallery[index] = _within(
            evidence, entrant, {b: tasks[b] for b in worst_first}, left // (len(order) - done)
        )
        left -= len(json.dumps(gallery[index]))
    return gallery


def _within(
    evidence: Evidence, entrant: Entrant, tasks: dict[int, list[Task]], size: int
) -> dict[int, Record]:
    study, chosen = stored_study(evidence.plan, entrant.potential), {}
    for boundary, its_tasks in tasks.items():
        pictures = {}
        for task in its_tasks:
            with suppress(Pending):
                picture = (
                    entrant.baseline.picture(task) if entrant.baseline else picture_of(study.result(task))
                )
                if picture:
                    pictures[task.kind] = picture
        if pictures:
            chosen[boundary] = pictures
            if (size := size - len(json.dumps(pictures))) < 0:
                break
    return chosen


def _ranks(evidence: Evidence) -> np.ndarray:
    """Entrants × boundaries: the best place that each takes in any list of the worst, or of the failed."""
    plan = evidence.plan
    cleaved = {item: index for index, item in enumerate(evidence.pairs["cleaved"][: len(plan.boundaries)])}
    padded = np.pad(wsep_errors(evidence), ((0, 0), (0, 1)), constant_values=np.nan)
    lists = [padded[:, [cleaved.get(f"{boundary.gb_id}:cleaved", -1) for boundary in plan.boundaries]]]
    for protocol in plan.protocols:
        failed = evidence.rows[f"error_{SUFFIX[protocol]}"].isin([DIVERGED, STEP_CAP])
        lists += [*signed_errors(evidence, protocol).values(), np.where(evidence.matrix(failed), 1, np.nan)]
    badness = np.abs(np.array(lists, dtype=float))
    # Ordinal ranks; scipy.stats would add most of a second to each report's start.
    places = np.argsort(-np.nan_to_num(badness, nan=-1), kind="stable").argsort() + 1
    return np.asarray(np.where(np.isnan(badness), np.inf, places).min(axis=0))
