"""What a campaign has cells for: its boundaries, and its corpora's pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from grainbench.campaign.plan import Plan
from grainbench.core.boundary import Boundary
from grainbench.reference.corpus import PAIRS, Corpus
from grainbench.simulate.tasks import Task, stored_cell_is_unusable

_SIDES = ("uncleaved", "cleaved")


@dataclass(frozen=True, eq=False)
class Item:
    name: str  # a `gb_id`, or a cleaved row's `job_name`
    elements: frozenset[str]
    boundary: Boundary | None
    sides: dict[str, Task]  # the separation track's two relaxations, if it has them
    n_planes: float
    dft_wsep: float | None
    structure_id: str = ""


def items_of(plan: Plan) -> list[Item]:
    boundaries = [_boundary_item(plan, boundary) for boundary in plan.boundaries]
    return boundaries + [item for corpus in plan.corpora for item in _pair_items(corpus)]


def _boundary_item(plan: Plan, boundary: Boundary) -> Item:
    cleaves = plan.cleaves_boundaries and not stored_cell_is_unusable(boundary)
    sides = {side: Task(side, boundary) for side in _SIDES if cleaves}
    return Item(boundary.gb_id, frozenset([boundary.element]), boundary, sides, 2, boundary.dft_wsep_jm2)


def _pair_items(corpus: Corpus) -> Iterator[Item]:
    tasks = {structure.item: Task("structure", structure) for structure in corpus.structures("")}
    pairs = pd.read_parquet(Path(corpus.folder) / PAIRS)
    for pair in pairs[pairs["exclusion"] == ""].to_dict("records"):
        yield Item(
            pair["job_name"],
            frozenset(pair["elements"].split()),
            None,
            {side: tasks[pair[side]] for side in _SIDES},
            pair["n_planes"],
            pair["dft_wsep_jm2"],
            pair["structure_id"],
        )
