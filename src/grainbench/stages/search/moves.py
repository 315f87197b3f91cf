"""The moves that make the search's trials: a fresh start, as in GRIP, or a change to a low structure."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from grainbench.geometry.halves import Half, Joint, Supercell, in_plane
from grainbench.geometry.periodic import PeriodicAtoms

# In bonds.
_CORE = 1.3  # on each side of the boundary
_CLOSEST = 0.72  # no start has a closer pair, so a collapse is the model's own
_OVERLAP = 0.45
_SHAKES = (0.05, 0.25)  # range of the random displacements' standard deviation
_STIR_RADII = (1.0, 2.0)

_PROBES_PER_ATOM = 25
_MAX_PUSHES = 30
_SPREAD_OF_SIZES = 0.6  # in the logarithm of a cell's size
_ANNEAL_STEPS = (100, 300)
_TEMPERATURES = (0.85, 1.4)


@dataclass(frozen=True)
class Start:
    half: Half
    move: str
    anneal_steps: int = 0
    temperature: float = 0.0  # in units of the melting temperature, roughly


class Mover:
    def __init__(
        self, joint: Joint, cells: list[Supercell], depth: float, random: np.random.Generator
    ) -> None:
        self.joint, self.cells, self.depth, self.random = joint, cells, depth, random
        self._copies = np.array([m * n for m, _, n in cells])

    def fresh(self, typical_copies: float | None) -> Start | None:
        """Repeat, shift, remove part of a plane, and shake. With no typical size, all sizes are as likely."""
        joint, random = self.joint, self.random
        apart = np.log(self._copies / (typical_copies or self._copies)) / _SPREAD_OF_SIZES
        cell = self._any_cell(np.exp(-(apart**2) / 2) / (self._copies if typical_copies else 1))
        half = joint.ideal(cell, self.depth, random.random(2) @ joint.plane)
        return self.thinned(half, int(random.integers(joint.per_plane(cell))))

    def thinned(self, half: Half, removed: int) -> Start | None:
        """Remove atoms from the first plane above the boundary of two ideal grains, and shake."""
        middle = half.top[2] / 2
        above = np.flatnonzero(half.positions[:, 2] > middle)
        plane = above[np.argsort(half.positions[above, 2], kind="stable")]
        gone = self.random.choice(plane[: self.joint.per_plane(half.supercell)], removed, replace=False)
        half = self._shaken(replace(half, positions=np.delete(half.positions, gone, axis=0)), middle)
        return self._start(half, "fresh")

    def repeated(self, half: Half, cell: Supercell) -> Start | None:
        """A structure of the smallest cell in a larger one, shaken so that its copies can differ."""
        tiled = self.joint.retiled(half, cell, np.zeros(3))
        return self._start(self._shaken(tiled, half.top[2] / 2), "repeat")

    def annealed(self, half: Half) -> Start | None:
        """A start that anneals this structure. Small cells are preferred: only they order in time."""
        retile = self.random.random() < 0.7 + 0.3 * (half.copies == 1)
        half = self._retiled(half, preference=2) if retile else half
        return self.heated(self._start(half, "retile " * retile + "anneal"))

    def heated(self, start: Start | None) -> Start | None:
        steps = int(np.exp(self.random.uniform(*np.log(_ANNEAL_STEPS))))
        return start and replace(start, anneal_steps=steps, temperature=self.random.uniform(*_TEMPERATURES))

    def varied(self, half: Half, may_retile: bool = True) -> Start | None:
        random, middle = self.random, half.top[2] / 2
        retile = may_retile and random.random() < (0.9 if half.copies == 1 else 0.6)
        half = self._retiled(half, preference=0.5) if retile else half
        moves = {"remove": 2, "insert": 2, "hop": 2, "shake": 1, "stir": 1, "slide": 0.5}
        weights = moves | {"keep": 3 * retile}
        move = list(weights)[self._pick(np.array(list(weights.values())))]
        if move in ("remove", "hop"):
            half = self._without_atom(half, middle)
        if move in ("insert", "hop"):
            half = self._with_atom(half, middle)
        if move == "slide":
            half = self._slid(half, middle)
        if move in ("shake", "stir"):
            half = self._shaken(half, middle, local=move == "stir")
        return self._start(half, "retile " * retile + move)

    def _start(self, half: Half, move: str) -> Start | None:
        if (parted := self._pushed_apart(half)) is None or not self.joint.keeps_grains(parted):
            return None
        return Start(parted, move)

    def _pick(self, weights: np.ndarray) -> int:
        return int(self.random.choice(len(weights), p=weights / weights.sum()))

    def _any_cell(self, weights: np.ndarray) -> Supercell:
        """Draw a supercell. The cells of one size share that size's weight."""
        return self.cells[self._pick(weights / np.bincount(self._copies)[self._copies])]

    def _retiled(self, half: Half, preference: float) -> Half:
        """Tile the structure into a cell that shares a short vector with its own, to cut at most one seam.

        The chance of a size falls as that size to the power `preference`.
        """
        joint = self.joint
        shared = joint.repeats_by(half.supercell, np.array([joint.vectors(cell) for cell in self.cells]))
        others = np.array([cell != half.supercell for cell in self.cells])
        weights = (shared.sum(axis=1) ** 3 + 0.02) * others * (self._copies > 1) / self._copies**preference
        if not weights.any():
            return half
        cell = self._any_cell(weights)
        tiled = joint.retiled(half, cell, self.random.random(2) @ joint.vectors(half.supercell))
        distances, partners = (found[: len(tiled.positions), 0] for found in self._lookup(tiled).nearest(1))
        doubled = (distances < _OVERLAP * joint.bond) & (partners < np.arange(len(partners)))
        return replace(tiled, positions=tiled.positions[~doubled])

    def _lookup(self, half: Half) -> PeriodicAtoms:
        return PeriodicAtoms(self.joint.paired(half))

    def _in_core(self, half: Half, middle: float) -> np.ndarray:
        return np.asarray(np.abs(half.positions[:, 2] - middle) < _CORE * self.joint.bond)

    def _without_atom(self, half: Half, middle: float) -> Half:
        """Remove an atom from the boundary, most likely a crowded one."""
        distances = self.joint.neighbour_distances(half) / self.joint.bond
        crowding = (distances[:, :6] ** -8).sum(axis=1)
        weights = (self.joint.disorder(distances * self.joint.bond) + 1e-9) * crowding**2
        gone = self._pick(weights * (self._in_core(half, middle) + 1e-9))
        return replace(half, positions=np.delete(half.positions, gone, axis=0))

    def _with_atom(self, half: Half, middle: float) -> Half:
        """Insert an atom into the boundary, most likely in a wide gap."""
        joint, count = self.joint, _PROBES_PER_ATOM * max(int(self._in_core(half, middle).sum()), 1)
        probes = self.random.random((count, 2)) @ joint.vectors(half.supercell)
        probes[:, 2] = middle + _CORE * joint.bond * self.random.uniform(-1, 1, count)
        offsets = self._lookup(half).at(probes, joint.lower.layer.numbers[0], 2 * joint.bond)[1]
        room = np.minimum(np.linalg.norm(offsets, axis=1) / joint.bond, 1)
        return replace(half, positions=np.vstack([half.positions, probes[self._pick(room**30)]]))

    def _slid(self, half: Half, middle: float) -> Half:
        shift = self.random.normal(size=3) * [1, 1, 0] * self.joint.bond / 3
        above = half.positions[:, 2] > middle + self.random.normal() * self.joint.bond / 3
        return replace(half, positions=half.positions + np.outer(above, shift), top=half.top + shift)

    def _shaken(self, half: Half, middle: float, local: bool = False) -> Half:
        joint, random = self.joint, self.random
        moved, size = self._in_core(half, middle), random.uniform(*_SHAKES) * joint.bond
        if local:
            vectors = joint.vectors(half.supercell)
            odd = self._pick((joint.disorder(joint.neighbour_distances(half)) + 1e-9) * (moved + 1e-9))
            apart = half.positions - half.positions[odd]
            apart -= np.rint(in_plane(apart, vectors)) @ vectors
            moved &= np.linalg.norm(apart, axis=1) < random.uniform(*_STIR_RADII) * joint.bond
            size = 1.5 * _SHAKES[1] * joint.bond
        kicks = size * random.normal(size=half.positions.shape)
        return replace(half, positions=half.positions + kicks * moved[:, None])

    def _pushed_apart(self, half: Half) -> Half | None:
        """Push close pairs of atoms apart, with no model call. None if some stay too close."""
        from matscipy.neighbours import neighbour_list

        closest = _CLOSEST * self.joint.bond
        for _ in range(_MAX_PUSHES):
            first, lengths, vectors = neighbour_list("idD", self.joint.paired(half), 1.15 * closest)
            if lengths.min(initial=closest) >= closest:
                return half
            pushes = np.zeros((2 * len(half.positions), 3))
            np.add.at(pushes, first, vectors * (0.5 - 0.575 * closest / np.maximum(lengths, 1e-9))[:, None])
            half = replace(half, positions=half.positions + pushes[: len(half.positions)])
        return None
