"""A user's corpus, checked once and then kept beside the results in the form that jobs read."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from ase import Atoms

from grainbench.core.files import check_format
from grainbench.simulate.tasks import Structure

PAIRS, STRUCTURES, SUMMARY = "pairs.parquet", "structures.parquet", "summary.json"
# `cleaved`, `uncleaved` and `rigid` name the results that a pair needs.
PAIR_TYPES: dict[str, type] = {
    **dict.fromkeys(("job_name", "structure_id", "base_job_name", "host", "gb", "partition"), str),
    **dict.fromkeys(("solute", "site", "cleave_idx", "elements", "main_element"), str),
    **dict.fromkeys(("cleaved", "uncleaved", "rigid", "exclusion", "message"), str),
    **dict.fromkeys(("n_planes", "dft_wsep_jm2", "dft_wsep_rigid_jm2"), float),
    "n_atoms": int,
}


@dataclass(frozen=True)
class Part:
    """The structures whose hash starts with the same two digits."""

    digest: str
    # "Zr I" -> how many tasks have just those elements, and their atoms in all
    tasks: dict[str, int]
    atoms: dict[str, int]
    largest: int


@dataclass(frozen=True)
class Corpus:
    folder: str
    parts: dict[str, Part]
    hosts: tuple[str, ...]  # the commonest element of each pair

    @classmethod
    def open(cls, folder: Path) -> "Corpus":
        summary = json.loads((folder / SUMMARY).read_text())
        check_format(summary["format_version"], folder)
        parts = {prefix: Part(**part) for prefix, part in summary["parts"].items()}
        return cls(str(folder), parts, tuple(summary["hosts"]))

    def structures(self, prefix: str) -> list[Structure]:
        stored = pq.ParquetFile(Path(self.folder) / STRUCTURES)
        groups = [index for index, part in enumerate(sorted(self.parts)) if part.startswith(prefix)]
        return [
            Structure(
                row["atoms_hash"],
                row["relax_normal"],
                tuple(row["planes"]),
                Atoms(
                    row["numbers"],
                    np.reshape(row["positions"], (-1, 3)),
                    cell=np.reshape(row["cell"], (3, 3)),
                    pbc=True,
                ),
            )
            for row in stored.read_row_groups(groups).to_pylist()
        ]


STRUCTURE_SCHEMA = pa.schema(
    [
        ("atoms_hash", pa.string()),
        ("relax_normal", pa.bool_()),
        ("planes", pa.list_(pa.float64())),
        ("numbers", pa.list_(pa.int16())),
        ("cell", pa.list_(pa.float64())),
        ("positions", pa.list_(pa.float64())),
    ]
)
