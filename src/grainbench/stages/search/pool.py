"""What a search remembers: its distinct low structures, and how often it has tried each."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from grainbench.geometry.halves import Half, Supercell

Niche = tuple[Supercell, int]  # a supercell, and the number of atoms removed from it

SAME_GAMMA = 3e-4  # J/m²
_ALIKE = 0.12  # in units of `Pool.scale`; trials are relaxed only loosely
_PER_NICHE = 3
_SCALE, _LEAST_SCALE = 0.01, 0.003  # of the lowest γ, and in J/m²
_WINDOW = 12  # in units of `Pool.scale`, above the lowest γ; nothing higher is kept


@dataclass(frozen=True, eq=False)
class Candidate:
    number: int  # of its trial
    half: Half
    removed: int
    fraction: float  # of a plane that is removed
    gamma: float

    @property
    def niche(self) -> Niche:
        return self.half.supercell, self.removed

    def is_like(self, other: Candidate, within: float) -> bool:
        return abs(self.gamma - other.gamma) < within and abs(self.fraction - other.fraction) < 1e-9


class Pool:
    """Each niche keeps its own lowest few, so that one kind of structure cannot crowd out the others."""

    def __init__(self) -> None:
        self.members: list[Candidate] = []  # the lowest first
        self.tries: Counter[int] = Counter()  # by a member's number
        self.anneals: Counter[Niche] = Counter()
        self.seen: set[str] = set()  # the starts that were relaxed

    @property
    def scale(self) -> float:
        """The difference in γ that matters to the search."""
        return max(_SCALE * abs(self.members[0].gamma), _LEAST_SCALE)

    def threshold(self, niche: Niche) -> float | None:
        """The γ that a trial must beat to be kept."""
        if not self.members:
            return None
        own = [one.gamma for one in self.members if one.niche == niche]
        highest = self.members[0].gamma + _WINDOW * self.scale
        return min(
            highest, own[-1] if len(own) >= _PER_NICHE else own[0] + 3 * self.scale if own else highest
        )

    def add(self, new: Candidate) -> bool:
        """Add a structure, unless its γ is too high or it is already known in a cell that is no larger."""
        if (threshold := self.threshold(new.niche)) is not None and new.gamma >= threshold:
            return False
        alike = [one for one in self.members if one.is_like(new, _ALIKE * self.scale)]
        if any(one.half.copies <= new.half.copies and one.gamma < new.gamma + SAME_GAMMA for one in alike):
            return False
        alike = [one for one in alike if one.half.copies >= new.half.copies]
        members = sorted([*(one for one in self.members if one not in alike), new], key=lambda one: one.gamma)
        crowded = [one for one in members if one.niche == new.niche][_PER_NICHE:]
        self.members = [one for one in members if one not in crowded]
        return True

    def chance_to_anneal(self, niche: Niche) -> float:
        """The chance of another anneal. It falls as the niche is exhausted, soonest in a small cell."""
        (m, _, n), _ = niche
        return 1 / (1 + (2 * self.anneals[niche] / (m * n) ** 1.5) ** 2)

    def weights(self, to_anneal: bool) -> np.ndarray:
        """Each member's chance to be a parent: high for a low γ, a small cell and few tries."""
        gammas = np.array([one.gamma for one in self.members])
        tries = np.array([self.tries[one.number] for one in self.members])
        copies = np.array([one.half.copies for one in self.members])
        # Among members with about the same fraction removed, the lowest gets most of the weight.
        fractions = np.array([one.fraction for one in self.members])
        apart = np.abs((fractions[:, None] - fractions + 0.5) % 1 - 0.5)
        ahead = np.tril(apart < 0.1).sum(axis=1)
        weights = np.exp((gammas[0] - gammas) / (2 * self.scale)) / ahead
        weights /= copies**2 if to_anneal else copies**0.5 * (1 + tries / 8)
        return np.asarray(weights / weights.sum())
