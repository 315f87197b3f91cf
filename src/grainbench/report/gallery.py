"""The report's pictures: of all boundaries if they fit, and otherwise of each potential's worst."""

import json
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from grainbench.core.boundary import Boundary
from grainbench.core.errors import DIVERGED, STEP_CAP
from grainbench.core.potential_results import PotentialResults
from grainbench.core.results import Json
from grainbench.core.stage import AnyTask
from grainbench.report.evidence import Evidence
from grainbench.report.items import Items

MAX_BYTES = 8_000_000  # before compression, which leaves about a quarter


def gallery_of(evidence: Evidence, quantities: Iterable[Items]) -> list[dict[int, Json]]:
    """Each potential's pictures, by the boundary's number and then by the kind of task."""
    boundaries = evidence.plan.boundaries
    tasks: defaultdict[Boundary, list[AnyTask]] = defaultdict(list)
    for task in evidence.plan.tasks:
        if task.kind in task.stage.pictured:
            tasks[task.subject].append(task)
    gallery: list[dict[int, Json]] = [{} for _ in evidence.all_results]
    ranks, left = _ranks(evidence, quantities), MAX_BYTES
    # Potentials with few elements go first, so that their unused share passes to the rest.
    order = sorted(enumerate(evidence.all_results), key=lambda pair: len(pair[1].potential.elements))
    for done, (index, results) in enumerate(order):
        worst_first = {
            number: tasks[boundaries[number]]
            for number in np.argsort(ranks[index], kind="stable").tolist()
            if not results.potential.lacks(boundaries[number].elements)
        }
        gallery[index] = _pictures(results, worst_first, left // (len(order) - done))
        left -= len(json.dumps(gallery[index]))
    return gallery


def _pictures(results: PotentialResults, tasks: dict[int, list[AnyTask]], size: int) -> dict[int, Json]:
    """Take the boundaries' pictures in order, until they exceed `size` bytes."""
    picture_of, chosen = results.pictures(), {}
    for boundary, its_tasks in tasks.items():
        if pictures := {task.kind: picture for task in its_tasks if (picture := picture_of(task))}:
            chosen[boundary] = pictures
            if (size := size - len(json.dumps(pictures))) < 0:
                break
    return chosen


def _ranks(evidence: Evidence, quantities: Iterable[Items]) -> np.ndarray:
    """Potentials × boundaries: each boundary's earliest place in any list of worst errors or of failures."""
    ranks = np.full((len(evidence.all_results), len(evidence.plan.boundaries)), np.inf)
    for items in quantities:
        pictured = np.flatnonzero(pd.notna(items.labels["boundary"]))
        boundaries = items.labels["boundary"].to_numpy()[pictured].astype(int)
        for grid in (grid.of_items(pictured) for grid in items.grids.values()):
            for badness in (np.abs(grid.errors), np.where(grid.has_state(DIVERGED, STEP_CAP), 1, np.nan)):
                # Ordinal ranks; scipy.stats would add most of a second to each report's start.
                places = np.argsort(-np.nan_to_num(badness, nan=-1), kind="stable").argsort()
                np.minimum.at(ranks.T, boundaries, np.where(np.isnan(badness), np.inf, places).T)
    ranks[:, [not boundary.has_dft_value for boundary in evidence.plan.boundaries]] = (
        0  # the page opens on them
    )
    return ranks
