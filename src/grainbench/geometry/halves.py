"""One boundary between two half grains, and the periodic cell that holds it twice.

Each half grain ends on an inversion centre of its crystal. Inverting the half through those centres completes
both grains, and makes a second boundary that is the exact image of the first. So (E − N·E₀) / 2A of the
whole cell is the γ of one structure, and the cell has no surface.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import cached_property, partial
from math import gcd

import numpy as np
from ase import Atoms
from ase.build import make_supercell

from grainbench.core.errors import InputError
from grainbench.geometry.cells import upright_frame
from grainbench.geometry.grains import Grain, find_grains
from grainbench.geometry.merge import LOWER, UPPER
from grainbench.geometry.periodic import PeriodicAtoms
from grainbench.geometry.regions import Survey

Supercell = tuple[int, int, int]  # m, k, n: the vectors m·a and k·a + n·b, which give each superlattice once

# In bond lengths.
_COHERENT = 0.01  # bonds; the most by which a coherent twin's bonds differ from the crystal's
_ON_SITE = 0.25
_SAME_SITE = 0.08
_PERFECT_DEPTH = 0.7  # of the crystal that must remain on each side of a centre
_LEAST_CLEARANCE = 0.01
_NEIGHBOURS = 14
_LONGEST_STEP = 12  # in the crystal's own vectors


class NoHalvesError(ValueError):
    """The cell cannot be taken apart into a boundary and two perfect half grains."""


@dataclass(frozen=True, eq=False)
class Half:
    """Two half grains. The lower grain's inversion centre is the origin, and the upper one's is `top`."""

    supercell: Supercell
    positions: np.ndarray
    top: np.ndarray

    @property
    def copies(self) -> int:
        return self.supercell[0] * self.supercell[2]


@dataclass(frozen=True, eq=False)
class Stacking:
    """A grain's crystal as layers: `layer` holds the atoms between an inversion centre and one `step` up."""

    layer: Atoms

    @property
    def step(self) -> np.ndarray:
        return np.asarray(self.layer.cell.array[2])

    @cached_property
    def lookup(self) -> PeriodicAtoms:
        return PeriodicAtoms(self.layer)

    def count(self, thickness: float) -> int:
        """The fewest layers that are at least `thickness` Å thick."""
        return int(np.ceil(thickness / self.step[2]))

    def sites(self, layers: range, translations: np.ndarray) -> np.ndarray:
        origins = np.outer(layers, self.step)[:, None] + translations
        return np.asarray(origins[:, :, None] + self.layer.positions).reshape(-1, 3)

    def fit(self, points: np.ndarray, within: float) -> tuple[np.ndarray, np.ndarray]:
        """The layer of each point's lattice site, and the offset to that site. NaN where there is no site."""
        site, offsets = self.lookup.at(points, self.layer.numbers[0], within)
        offsets = np.where(site[:, None] < 0, np.nan, offsets)
        return np.rint((points + offsets - self.layer.positions[site])[:, 2] / self.step[2]), offsets


@dataclass(frozen=True, eq=False)
class Joint:
    """Two crystals of one element that share the plane z = const."""

    lower: Stacking
    upper: Stacking
    bond: float

    @classmethod
    def of(cls, bicrystal: Atoms, volume_per_atom: float, bond: float) -> Joint:
        """`bicrystal` is upright, and has the array `grain`."""
        try:
            found = find_grains(Survey(bicrystal), 2)
        except InputError as refusal:
            raise NoHalvesError(str(refusal)) from None
        agree = (found.atoms.arrays["grain"] == bicrystal.arrays["grain"]).mean() > 0.5
        lower, upper = found.grains if agree else found.grains[::-1]
        stacking = partial(_stacking, bicrystal=bicrystal, volume_per_atom=volume_per_atom, bond=bond)
        return cls(stacking(lower), stacking(upper), bond)

    @property
    def plane(self) -> np.ndarray:
        return np.asarray(self.lower.layer.cell.array[:2])

    def vectors(self, supercell: Supercell) -> np.ndarray:
        """The supercell's two shortest in-plane vectors."""
        m, k, n = supercell
        a, b = np.array([[m, 0], [k, n]]) @ self.plane
        while supercell not in self._vectors:
            a, b = (a, b) if a @ a <= b @ b + 1e-6 else (b, a)
            if abs(a @ b) <= a @ a / 2 + 1e-6:
                self._vectors[supercell] = np.array([a, b if np.cross(a, b)[2] > 0 else -b])
            b = b - np.rint(a @ b / (a @ a)) * a
        return self._vectors[supercell]

    def repeats_by(self, supercell: Supercell, vectors: np.ndarray) -> np.ndarray:
        """Which of these vectors of the smallest cell's lattice are also the supercell's."""
        m, k, n = supercell
        a, b = np.moveaxis(np.rint(in_plane(vectors, self.plane)).astype(int), -1, 0)
        return np.asarray((b % n == 0) & ((a - b // n * k) % m == 0))

    def translations(self, supercell: Supercell) -> np.ndarray:
        return np.asarray(np.indices(supercell[::2]).reshape(2, -1).T @ self.plane)

    def per_plane(self, supercell: Supercell) -> int:
        """The atoms in one plane. Removing this many leaves the same boundary, between thinner grains."""
        return gcd(len(self.lower.layer), len(self.upper.layer)) * supercell[0] * supercell[2]

    def removed(self, half: Half) -> int:
        """How many atoms the half lacks of a whole number of planes."""
        return -len(half.positions) % self.per_plane(half.supercell)

    def paired(self, half: Half) -> Atoms:
        """The periodic cell. The second half of its atoms are the images of the first."""
        cell = self._cell(half)
        positions = half.positions - np.floor(in_plane(half.positions, cell)) @ cell[:2]
        numbers = np.full(2 * len(positions), self.lower.layer.numbers[0])
        return Atoms(numbers, np.vstack([positions, -positions]), cell=cell, pbc=True)

    def unpaired(self, atoms: Atoms, start: Half) -> Half:
        """The half of `atoms`, the relaxed periodic cell of `start`. Its c is 2·`top` modulo the plane."""
        own, images = np.split(atoms.positions, 2)
        top = start.top + (atoms.cell.array[2] - self._cell(start)[2]) / 2
        return Half(start.supercell, own - (own + images).mean(axis=0) / 2, top)

    def ideal(self, supercell: Supercell, depth: float, shift: np.ndarray) -> Half:
        """Two unrelaxed half grains, each `depth` thick, with the upper one moved by `shift`."""
        below, above = (one.count(depth) for one in (self.lower, self.upper))
        top = shift + np.array([0, 0, below * self.lower.step[2] + above * self.upper.step[2]])
        translations = self.translations(supercell)
        lower = self.lower.sites(range(below), translations)
        upper = self.upper.sites(range(above), translations)
        return Half(supercell, np.vstack([lower, top - upper]), top)

    def thickened(self, half: Half, by: float) -> Half:
        """The half with `by` Å more of perfect crystal at each end."""
        below, above = (range(-one.count(by), 0) for one in (self.lower, self.upper))
        translations = self.translations(half.supercell)
        lower, upper = self.lower.sites(below, translations), self.upper.sites(above, translations)
        origin = below.start * self.lower.step
        positions = np.vstack([lower, half.positions, half.top - upper]) - origin
        return Half(half.supercell, positions, half.top - above.start * self.upper.step - origin)

    def cut(self, supercell: Supercell, positions: np.ndarray, low: float, high: float) -> Half:
        """The atoms between a centre of the lower grain near the height `low`, and one of the upper."""
        copies = supercell[0] * supercell[2]
        bottom, above = self._centre(self.lower, positions, low, copies)
        top, below = self._centre(self.upper, -positions, -high, copies)
        return Half(supercell, positions[above & below] - bottom, -top - bottom)

    def centred(self, half: Half, depth: float) -> Half:
        """The half, cut again so that its boundary is `depth` from both centres, even if it had migrated."""
        padded = self.thickened(half, depth + self.bond)
        middle = self.height_of_boundary(half) + self.lower.count(depth + self.bond) * self.lower.step[2]
        return self.cut(half.supercell, padded.positions, middle - depth, middle + depth)

    def keeps_grains(self, half: Half) -> bool:
        """Whether both crystals are still perfect at their centres. If not, γ is not this boundary's."""
        ends = (self.lower, half.positions), (self.upper, half.top - half.positions)
        return all(self._is_perfect(grain, points, half.copies, 0) for grain, points in ends)

    def neighbour_distances(self, half: Half) -> np.ndarray:
        return PeriodicAtoms(self.paired(half)).nearest(_NEIGHBOURS)[0][: len(half.positions)]

    def disorder(self, distances: np.ndarray) -> np.ndarray:
        """For each atom, the mean square by which its `neighbour_distances` are not the crystal's."""
        return np.asarray(((distances[:, None] - self._perfect_distances) ** 2).mean(axis=2).min(axis=1))

    def height_of_boundary(self, half: Half) -> float:
        """The mean height of the disorder. A coherent twin has none, and lies where each stacking ends."""
        weights, heights = self.disorder(self.neighbour_distances(half)) + 1e-6, half.positions[:, 2]
        if weights.max() > (_COHERENT * self.bond) ** 2:
            return float(np.average(heights, weights=weights))
        ends = (self.lower, half.positions), (self.upper, half.top - half.positions)
        off_lower, off_upper = (np.isnan(one.fit(at, _ON_SITE * self.bond)[1][:, 0]) for one, at in ends)
        return float(heights[off_lower].min(initial=half.top[2]) + heights[off_upper].max(initial=0)) / 2

    def finished(self, half: Half, atoms: Atoms) -> Atoms:
        """The relaxed periodic cell in the usual form: with `grain`, and boundaries at heights 0 and ½."""
        middle, atoms = self.height_of_boundary(half), atoms.copy()
        atoms.new_array("grain", np.tile(np.where(half.positions[:, 2] < middle, LOWER, UPPER), 2))
        cell, rotation = upright_frame(atoms.cell.array)
        atoms.cell, atoms.positions = cell, (atoms.positions + np.array([0, 0, middle])) @ rotation
        atoms.wrap()
        return atoms

    def retiled(self, half: Half, supercell: Supercell, origin: np.ndarray) -> Half:
        """The same boundary in another supercell, cut out at `origin`. Only the boundary can have a seam."""
        within = _ON_SITE * self.bond
        offsets = self.lower.fit(half.positions, within)[1]
        from_upper = -self.upper.fit(half.top - half.positions, within)[1]
        nearer = (half.positions[:, 2] > half.top[2] / 2)[:, None]
        # An atom goes with its site, so that the crystals lose none at the cut.
        places = half.positions + np.nan_to_num(np.where(nearer, from_upper, offsets))
        tiles = np.floor(in_plane(places - origin, self.plane)) @ self.plane
        vectors, wanted = self.vectors(supercell), self.translations(supercell)
        moves = (wanted - np.floor(in_plane(wanted, vectors) + 1e-6) @ vectors)[:, None] - tiles
        tile, atom = np.nonzero(self.repeats_by(half.supercell, moves))
        return Half(supercell, half.positions[atom] + moves[tile, atom], half.top)

    def _cell(self, half: Half) -> np.ndarray:
        vectors = self.vectors(half.supercell)
        return np.vstack([vectors, 2 * half.top - np.rint(in_plane(2 * half.top, vectors)) @ vectors])

    @cached_property
    def _vectors(self) -> dict[Supercell, np.ndarray]:
        return {}

    @cached_property
    def _perfect_distances(self) -> np.ndarray:
        return np.unique(self.lower.lookup.nearest(_NEIGHBOURS)[0].round(3), axis=0)

    def _is_perfect(self, grain: Stacking, points: np.ndarray, copies: int, first: int | None) -> bool:
        """Whether each site of the layers near height 0 has an atom, and each atom there has a site."""
        count = grain.count(_PERFECT_DEPTH * self.bond)
        start, margin = -count if first is None else first, _ON_SITE * self.bond
        low, high = start * grain.step[2], count * grain.step[2]
        near = points[(points[:, 2] > low - margin) & (points[:, 2] < high + margin)]
        layers = grain.fit(near, margin)[0]
        strays = np.isnan(layers) & (near[:, 2] > low) & (near[:, 2] < _PERFECT_DEPTH * self.bond)
        filled = ((layers >= start) & (layers < count)).sum()
        return bool(filled == (count - start) * len(grain.layer) * copies and not strays.any())

    def _centre(
        self, grain: Stacking, positions: np.ndarray, height: float, copies: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """An inversion centre near that height, and which atoms lie above it."""
        within, distances = _ON_SITE * self.bond, np.abs(positions[:, 2] - height)
        nearest = positions[distances.argmin()]
        for site in grain.layer.positions:
            centre = nearest - site
            centre = centre + np.rint((height - centre[2]) / grain.step[2]) * grain.step
            offsets = grain.fit(positions[distances < self.bond] - centre, within)[1]
            centre = centre - np.nan_to_num(offsets).mean(axis=0)
            points = positions - centre
            if self._is_perfect(grain, points, copies, None):
                layers = grain.fit(points, within)[0]
                return centre, np.where(np.abs(points[:, 2]) < within, layers >= 0, points[:, 2] > 0)
        raise NoHalvesError("a grain is not perfect where it would be cut")


def in_plane(points: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """The points' x and y, as fractions of the first two vectors."""
    return np.asarray(points[..., :2] @ np.linalg.inv(vectors[:2, :2]))


def supercells(most_copies: int) -> list[Supercell]:
    sizes = itertools.product(range(1, most_copies + 1), repeat=2)
    return [(m, k, n) for m, n in sizes if m * n <= most_copies for k in range(m)]


def _stacking(grain: Grain, bicrystal: Atoms, volume_per_atom: float, bond: float) -> Stacking:
    found_cell, rotation = upright_frame(bicrystal.cell.array)
    unit = grain.unit.copy()
    unit.cell, unit.positions = unit.cell.array @ rotation.T, unit.positions @ rotation.T
    plane = np.rint(in_plane(bicrystal.cell.array[:2], found_cell @ rotation.T)) @ grain.plane
    normal = np.cross(*plane).astype(int) // grain.per_layer
    steps = np.indices([2 * _LONGEST_STEP + 1] * 3).reshape(3, -1).T - _LONGEST_STEP
    steps = steps[(np.abs(steps @ normal) == 1) & (steps @ unit.cell.array[:, 2] > 0)]
    if not len(steps):
        raise NoHalvesError("its plane's indices are too high")
    step = steps[np.linalg.norm(steps @ unit.cell.array, axis=1).argmin()]
    layer = make_supercell(unit, np.vstack([plane, step]).astype(int))
    # The lattice measured in a user's relaxed grain is a little strained, so it is rescaled.
    cell = np.vstack([bicrystal.cell.array[:2], layer.cell[2]])
    cell[2, 2] *= volume_per_atom * len(layer) / abs(np.linalg.det(cell))
    layer.set_cell(cell, scale_atoms=True)

    lookup, spacing = PeriodicAtoms(layer), cell[2, 2]
    centres = [
        centre
        for site, rise in itertools.product(layer.positions, (0, 1))
        for centre in [(layer.positions[0] + site + rise * cell[2]) / 2]
        if (lookup.at(2 * centre - layer.positions, layer.numbers, _SAME_SITE * bond)[0] >= 0).all()
    ]
    clearances = [((layer.positions[:, 2] - centre[2] + 1e-6) % spacing).min() for centre in centres]
    if max(clearances, default=0) < _LEAST_CLEARANCE * bond:
        raise NoHalvesError("its crystal has no inversion centre between the layers on this plane")
    layer.positions -= centres[int(np.argmax(np.round(clearances, 4)))]
    layer.wrap()
    return Stacking(layer)
