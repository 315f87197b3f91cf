"""The pairs of a campaign, from its boundaries and its corpora, before any result."""

from collections.abc import Sequence

import pandas as pd

from grainbench.core.boundary import Boundary
from grainbench.core.method import Method
from grainbench.reference.datasets.sources import REFERENCE, SHIPPED_SOURCES
from grainbench.stages.cleave import SIDES, pair_name, pair_size
from grainbench.stages.cleave_cells import stored_cell_is_unusable
from grainbench.stages.stable_cleavage import cleavage_of
from grainbench.tracks.separation.corpus import PAIR_TYPES, Corpus


def listed_pairs(boundaries: Sequence[Boundary], corpora: Sequence[Corpus], method: Method) -> pd.DataFrame:
    """A row per pair, with its `item` in the long table, and its `gb_id` unless it is from a corpus."""
    is_alone = len({boundary.source for boundary in boundaries}) == 1
    tables = [pd.DataFrame([_pair(b, is_alone, method) for b in boundaries], columns=[*PAIR_TYPES, "gb_id"])]
    tables += [corpus.pairs() for corpus in corpora]
    pairs = pd.concat([table.astype(PAIR_TYPES) for table in tables], ignore_index=True)
    names = pairs["job_name"]
    numbered = names + " #" + (names.groupby(names).cumcount() + 1).astype(str)
    return pairs.assign(item=numbered.where(names.duplicated(keep=False), names))


def _partition(boundary: Boundary, is_alone: bool) -> str:
    if boundary.cells_file:
        return REFERENCE
    return "boundaries" if is_alone and boundary.source not in SHIPPED_SOURCES else boundary.source


def _pair(boundary: Boundary, is_alone: bool, method: Method) -> dict[str, object]:
    pair: dict[str, object] = {column: "" for column, kind in PAIR_TYPES.items() if kind is str}
    if stored_cell_is_unusable(boundary):
        message = (
            "its stored cell relaxes into a false minimum, and a fresh build cleaves into incomplete layers"
        )
        pair |= {"exclusion": "no_clean_cleavage", "message": message}
    return (
        pair
        | {kind: f"{boundary.gb_id}:{cleavage_of(boundary).name}:{kind}" for kind in (*SIDES, "rigid")}
        | dict.fromkeys(("host", "main_element"), boundary.element)
        | {"elements": " ".join(boundary.elements)}
        | dict.fromkeys(("base_job_name", "gb", "gb_id"), boundary.gb_id)
        | {
            "job_name": pair_name(boundary),
            "partition": _partition(boundary, is_alone),
            "n_planes": boundary.per_cell,
            "n_atoms": pair_size(boundary, method),
            "dft_wsep_jm2": boundary.dft_wsep_jm2,
        }
    )


def pair_labels(pairs: pd.DataFrame, boundaries: Sequence[Boundary]) -> pd.DataFrame:
    pairs = pairs.set_index("item")
    host, gb, partition = pairs["host"], pairs["gb"], pairs["partition"]
    names = pairs["gb_id"].map({b.gb_id: b.name for b in boundaries}).astype(str)
    built_in = pairs["gb_id"].notna() & (partition == REFERENCE)
    return pairs[["gb_id", "host", "solute"]].assign(
        name=names.fillna((host + " " + gb + " " + pairs["solute"]).str.strip()),
        detail=pairs["job_name"] + ", " + partition,
        problem_item=pairs["job_name"],
        bucket=gb.where(built_in, host + " " + gb + ", " + partition),
    )
