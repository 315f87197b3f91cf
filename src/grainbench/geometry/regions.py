"""Find the regions of a cell that are perfect crystal, whatever the crystal.

The lattice is found around one atom: its translations are the vectors that map that atom's neighbours onto
atoms of the same element. An atom is perfect if its neighbours lie where that oriented crystal has them.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from ase import Atoms
from ase.geometry import minkowski_reduce
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from grainbench.geometry.periodic import PeriodicAtoms

LONGEST_PERIOD = 14.0  # Å; past the c of dhcp lanthanum
_SURROUNDINGS = 18  # neighbours
_SHELL, _SHELL_WIDTH = 12, 1.1  # a site is identified by this many neighbours, and any about as near
_MOST_SEEDS, _MOST_CRYSTALS = 60, 8
_STEPS = np.array(list(itertools.product((-1, 0, 1), repeat=3)))


@dataclass(frozen=True)
class Region:
    """Perfect atoms of one orientation, joined by their bonds."""

    unit: Atoms  # the primitive cell as it lies, with a site at the origin
    atoms: np.ndarray
    sites: np.ndarray  # the site in `unit` of each atom
    wraps: tuple[bool, ...]  # for each cell vector, whether the region is periodic along it


class Survey:
    def __init__(self, atoms: Atoms) -> None:
        self.atoms, self.lookup = atoms, PeriodicAtoms(atoms)
        self.distances, self.neighbours = self.lookup.nearest(_SURROUNDINGS)
        self.bond = float(np.median(self.distances[:, 0]))

    @cached_property
    def noise(self) -> float:
        """How far similar neighbours differ in their bond lengths, in bonds, where they differ least.

        The noise is near 0 in a relaxed cell, whatever the crystal, and grows with thermal motion.
        """
        atoms = np.arange(len(self.atoms))
        least = np.full(len(atoms), np.inf)
        for other in self.neighbours.T:
            apart = np.sqrt(((self.distances - self.distances[other]) ** 2).mean(axis=1))
            is_like = (other != atoms) & (self.atoms.numbers[other] == self.atoms.numbers)
            least = np.where(is_like, np.minimum(least, apart), least)
        known = least[np.isfinite(least)]
        return float(np.quantile(known, 0.25)) / self.bond if len(known) else 0.0

    def regions(self, tolerance: float, is_warm: bool = False) -> list[Region]:
        """The perfect regions, largest first. Neighbours must be within `tolerance` bonds of sites."""
        within, regions = tolerance * self.bond, []
        free, tried = np.ones(len(self.atoms), bool), np.zeros(len(self.atoms), bool)
        seeds = itertools.islice((seed for seed in self._most_typical() if not tried[seed]), _MOST_SEEDS)
        crystals = 0
        for seed in seeds:
            tried[self.neighbours[seed, :_SHELL]] = True
            unit = self._unit_cell(seed, within)
            # Thermal noise spoils a cell taken from one atom, so average it over the region that it finds.
            if (
                unit
                and is_warm
                and (rough := next(self._perfect_regions(unit, np.flatnonzero(free), within), None))
            ):
                unit = self.averaged(rough, np.ones(len(rough.atoms), bool), tolerance)
            for region in self._perfect_regions(unit, np.flatnonzero(free), within) if unit else ():
                free[region.atoms] = False
                tried[region.atoms] = tried[self.neighbours[region.atoms]] = True
                regions.append(region)
            if (crystals := crystals + bool(unit)) == _MOST_CRYSTALS:
                break
        return sorted(regions, key=lambda region: -len(region.atoms))

    def averaged(self, region: Region, core: np.ndarray, tolerance: float) -> Atoms:
        """The region's unit cell, averaged over `core`, a mask of the region's atoms."""
        unit = region.unit.copy()

        def mean(starts: np.ndarray, vectors: np.ndarray, number: np.ndarray) -> np.ndarray:
            points = self.atoms.positions[starts] + vectors
            found, offsets = self.lookup.at(points, number, 2 * tolerance * self.bond)
            return np.asarray(offsets * np.where(np.isin(found, region.atoms), 1, np.nan)[:, None])

        starts = region.atoms[core]
        for vector in unit.cell.array:
            numbers = self.atoms.numbers[starts]
            vector += _mean_without_nan(
                np.vstack([way * mean(starts, way * vector, numbers) for way in (1, -1)])
            )
        for site in range(1, len(unit)):
            of_first = region.atoms[core & (region.sites == 0)]
            unit.positions[site] += _mean_without_nan(
                mean(of_first, unit.positions[site], unit.numbers[site])
            )
        return unit

    def _most_typical(self) -> list[int]:
        """The atoms in order of how common their surroundings are, so those deep in a grain come first."""
        deviation = np.zeros(len(self.atoms))
        for number in np.unique(self.atoms.numbers):
            own = self.distances[self.atoms.numbers == number]
            deviation[self.atoms.numbers == number] = np.abs(own - np.median(own, axis=0)).mean(axis=1)
        for _ in range(4):
            deviation = deviation[self.neighbours].mean(axis=1)
        return list(np.argsort(deviation, kind="stable").tolist())

    def _unit_cell(self, seed: int, within: float) -> Atoms | None:
        origin = self.atoms.positions[seed]
        numbers, vectors = self.lookup.around(origin, LONGEST_PERIOD)
        translations = vectors[1:][numbers[1:] == numbers[0]]
        for number, vector in zip(numbers[1 : _SURROUNDINGS + 1], vectors[1:], strict=False):
            translations = translations[
                self.lookup.at(origin + vector + translations, number, within)[0] >= 0
            ]
        cell = _shortest_independent(translations, self.bond / 3)
        if cell is None:
            return None
        lattice = _STEPS @ cell
        # Each site has an image in the Wigner-Seitz cell, and that is the one most surely in this grain.
        inside = (vectors @ lattice.T <= (lattice**2).sum(axis=1) / 2 + within * self.bond).all(axis=1)
        sites: list[int] = []
        for atom in np.flatnonzero(inside).tolist():
            # Two corners of that cell can be more than one step of the lattice apart.
            between = vectors[sites] - vectors[atom]
            between -= np.rint(between @ np.linalg.inv(cell)) @ cell
            apart = np.linalg.norm(between[:, None] + lattice, axis=2)
            sites += [atom] * bool(apart.min(initial=np.inf) > self.bond / 2)
        return Atoms(numbers[sites], vectors[sites], cell=cell, pbc=True)

    def _perfect_regions(self, unit: Atoms, free: np.ndarray, within: float) -> Iterator[Region]:
        site_of, bonds = np.full(len(self.atoms), -1), []
        for site, (numbers, vectors) in enumerate(_shells(unit)):
            fitting = free[(self.atoms.numbers[free] == unit.numbers[site]) & (site_of[free] < 0)]
            partners = np.empty((len(fitting), 0), int)
            for number, vector in zip(numbers, vectors, strict=True):
                found = self.lookup.at(self.atoms.positions[fitting] + vector, number, within)[0]
                fitting, partners = fitting[found >= 0], np.column_stack([partners, found])[found >= 0]
            site_of[fitting] = site
            bonds.append(
                (fitting.repeat(len(vectors)), partners.ravel(), np.tile(vectors, (len(fitting), 1)))
            )
        first, second, vectors = (np.concatenate(part) for part in zip(*bonds, strict=True))
        first, second, vectors = (part[site_of[second] >= 0] for part in (first, second, vectors))
        graph = coo_matrix((np.ones(len(first), bool), (first, second)), shape=(len(site_of),) * 2)
        labels = connected_components(graph, directed=False)[1]
        fractions = self.atoms.get_scaled_positions(wrap=False)
        steps = fractions[first] + self.atoms.cell.scaled_positions(vectors) - fractions[second]
        sizes = np.bincount(labels[np.unique(first)])
        for label in np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_CRYSTALS)]:
            members, own = np.flatnonzero(labels == label), labels[first] == label
            # Once a region is unwrapped from its widest gap, only a periodic one has a bond across it.
            turns = np.floor(fractions - [widest_gap(column) for column in fractions[members].T])
            crossings = np.rint(steps[own]) + turns[second[own]] - turns[first[own]]
            yield Region(unit, members, site_of[members], tuple(crossings.any(axis=0).tolist()))


def widest_gap(fractions: np.ndarray) -> float:
    """The middle of the widest gap between fractional coordinates, which have period 1."""
    ordered = np.sort(fractions % 1)
    widths = np.diff(ordered, append=ordered[0] + 1)
    return float(ordered[widths.argmax()] + widths.max() / 2)


def _shortest_independent(vectors: np.ndarray, least: float) -> np.ndarray | None:
    """A cell of the first three vectors that each lie `least` Å or more outside the span of those before."""
    chosen, rest = [], vectors
    for _ in range(3):
        lengths = np.linalg.norm(rest, axis=1)
        if not (lengths > least).any():
            return None
        first = int(np.argmax(lengths > least))
        chosen.append(vectors[first])
        rest = rest - np.outer(rest @ rest[first], rest[first]) / lengths[first] ** 2
    return np.array(minkowski_reduce(np.array(chosen))[0])


def _shells(unit: Atoms) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each site, its neighbours' elements and the vectors to them."""
    lookup = PeriodicAtoms(unit)
    for position, reach in zip(unit.positions, lookup.nearest(_SHELL)[0][:, -1], strict=True):
        numbers, vectors = lookup.around(position, _SHELL_WIDTH * reach)
        yield numbers[1:], vectors[1:]


def _mean_without_nan(offsets: np.ndarray) -> np.ndarray:
    known = offsets[~np.isnan(offsets[:, 0])]
    return np.asarray(known.sum(axis=0) / max(len(known), 1))
