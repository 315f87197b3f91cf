"""The segregation energy, and a corpus's entries: each is one such energy, from four frames."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

ROLES = ("defect", "pure", "bulk_defect", "bulk")
Energy = TypeVar("Energy", float, np.ndarray)


def segregation_energy(defect: Energy, pure: Energy, bulk_defect: Energy, bulk: Energy) -> Energy:
    """The segregation energy, which is negative where the solute prefers the boundary."""
    return (defect - pure) - (bulk_defect - bulk)


@dataclass(frozen=True)
class Entry:
    """One value of a corpus."""

    item: str
    corpus: str
    interface: str  # `boundary` or `surface`
    gb_id: str
    solute: str
    site: str
    frames: tuple[str, ...]  # the item of each of the `ROLES`
    dft_e_seg: float

    @property
    def subset(self) -> str:
        return f"{self.corpus} {self.interface}"
