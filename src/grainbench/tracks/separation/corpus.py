"""A user's corpus, checked once and then kept beside the results in the form that jobs read."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from ase import Atoms

from grainbench.core.files import read_stamped, reading

if TYPE_CHECKING:
    import pandas as pd

PAIRS, STRUCTURES, SUMMARY = "pairs.parquet", "structures.parquet", "summary.json"
BUCKET = ["host", "gb", "partition"]
LABELS = ["job_name", "structure_id", "base_job_name", *BUCKET, "solute", "site", "cleave_idx"]
# `cleaved`, `uncleaved` and `rigid` name the results that a pair needs.
PAIR_TYPES: dict[str, type] = {
    **dict.fromkeys((*LABELS, "elements", "main_element"), str),
    **dict.fromkeys(("cleaved", "uncleaved", "rigid", "exclusion", "message"), str),
    **dict.fromkeys(("n_planes", "dft_wsep_jm2", "dft_wsep_rigid_jm2"), float),
    "n_atoms": int,
}
_NO_ATOMS = Atoms()  # pairing needs only the structures' names


@dataclass(frozen=True)
class Structure:
    """A cell from a corpus. With `planes`, the relaxed cell cleaved rigidly at those planes."""

    atoms_hash: str
    relax_normal: bool
    planes: tuple[float, ...] = ()
    atoms: Atoms = field(default_factory=lambda: _NO_ATOMS, compare=False)

    @property
    def item(self) -> str:
        cuts = "".join(f"@{plane:.8f}" for plane in self.planes)
        return f"{self.atoms_hash}{'+normal' if self.relax_normal else ''}{cuts}"

    @property
    def elements(self) -> tuple[str, ...]:
        return tuple(symbol for symbol, _ in Counter(self.atoms.get_chemical_symbols()).most_common())

    @property
    def part(self) -> str:
        return self.atoms_hash[:2]


@dataclass(frozen=True)
class Part:
    """The structures whose hash starts with the same two digits."""

    digest: str
    # By elements, such as "Zr I": the number of tasks, and their total number of atoms.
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
        summary = read_stamped(folder / SUMMARY, _remedy(folder))
        parts = {prefix: Part(**part) for prefix, part in summary["parts"].items()}
        return cls(str(folder), parts, tuple(summary["hosts"]))

    def pairs(self) -> "pd.DataFrame":
        import pandas as pd

        with reading(path := Path(self.folder) / PAIRS, _remedy(self.folder)):
            return pd.read_parquet(path)

    def structures(self, prefix: str) -> list[Structure]:
        import pyarrow.parquet as pq  # planning needs only the summary

        groups = [index for index, part in enumerate(sorted(self.parts)) if part.startswith(prefix)]
        with reading(path := Path(self.folder) / STRUCTURES, _remedy(self.folder)):
            rows = pq.ParquetFile(path).read_row_groups(groups).to_pylist()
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
            for row in rows
        ]


def _remedy(folder: Path | str) -> str:
    return f"delete {folder} and run the campaign again, which keeps every result"
