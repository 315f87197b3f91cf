"""Find the two grains of a cell: its normal, vacuum and boundaries, and each grain's crystal."""

from dataclasses import dataclass

import numpy as np
from ase import Atoms

from grainbench.core.errors import InputError
from grainbench.geometry.cells import height, upright_frame
from grainbench.geometry.cleave import OPENING
from grainbench.geometry.merge import LOWER, UPPER
from grainbench.geometry.regions import LONGEST_PERIOD, Region, Survey, widest_gap

AXES = "abc"
# In bond lengths. The second suits a strained grain; the last two resolve a low-angle boundary.
_TOLERANCES = (0.12, 0.2, 0.06, 0.03)
# With thermal noise, the first tolerance scales with `noise`, up to half the way to a hollow site.
_PER_NOISE, _MAX_THERMAL_TOLERANCE = 25, 0.28
_VACUUM, _VACUUM_IN_BONDS = 4.5, 1.75  # Å, and bonds: a gap wider than both
_NEAR_INTEGER = 0.25  # how near to integers the cell's vectors must be, in a grain's lattice vectors
_TIED_GAPS = 1.05


@dataclass(frozen=True)
class Grain:
    unit: Atoms  # its primitive cell, as it lies in the upright cell
    origin: np.ndarray  # an atom near the grain's middle, at the first site of `unit`
    plane: np.ndarray  # the cell's first two vectors, in whole vectors of `unit`
    thickness: float
    flaws: int  # atoms in its middle third that are not perfect

    @property
    def per_layer(self) -> int:
        """How often a site of `unit` repeats within the cell's plane."""
        return int(np.gcd.reduce(np.cross(*self.plane).astype(int)))


@dataclass(frozen=True)
class TwoGrains:
    atoms: Atoms  # upright, in the file's order, with the array `grain`; the lower grain starts at the bottom
    grains: tuple[Grain, Grain]
    axis: int  # the file's cell vector that leaves the boundary's plane
    vacuum: float  # Å, in the file; 0 for a periodic cell
    boundaries: tuple[float, ...]  # as fractions of that vector
    bond: float

    def has_whole_layers(self, elements: tuple[str, ...]) -> bool:
        """Whether each grain holds whole layers of its crystal's `elements`, allowing for any solutes."""
        of_crystal = np.isin(self.atoms.symbols, elements)
        sides = (self.atoms.arrays["grain"] == side for side in (LOWER, UPPER))
        return all(
            not (own.sum() % grain.per_layer and (own & of_crystal).sum() % grain.per_layer)
            for own, grain in zip(sides, self.grains, strict=True)
        )


def find_grains(survey: Survey, axis: int | None) -> TwoGrains:
    """Find both grains. `axis` is the cell vector that leaves the plane, if the user has stated it."""
    vacuum = _vacuum(survey)
    refusals = []
    warm = min(_PER_NOISE * survey.noise, _MAX_THERMAL_TOLERANCE)
    is_warm = warm > _TOLERANCES[0]
    for tolerance in (warm, *_TOLERANCES) if is_warm else _TOLERANCES:
        try:
            pair, normal = _two_regions(survey.regions(tolerance, is_warm), len(survey.atoms), axis)
            return _upright_grains(survey, pair, normal, vacuum[normal], tolerance)
        except InputError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _vacuum(survey: Survey) -> np.ndarray:
    """The width of the vacuum along each cell vector, in Å."""
    heights = 1 / np.linalg.norm(survey.atoms.cell.reciprocal(), axis=1)
    fractions = np.sort(survey.atoms.get_scaled_positions(), axis=0)
    gaps = np.diff(fractions, axis=0, append=fractions[:1] + 1) * heights
    empty = gaps > max(_VACUUM, _VACUUM_IN_BONDS * survey.bond)
    if empty.any(axis=0).sum() > 1:
        raise InputError("it has vacuum, or is not periodic, along more than one cell vector")
    if empty.sum() > 1:
        raise InputError("vacuum parts it into several slabs, as in a cell that is already cleaved")
    return np.asarray((gaps * empty).sum(axis=0))


def _two_regions(regions: list[Region], n_atoms: int, stated: int | None) -> tuple[list[Region], int]:
    if regions and len(regions[0].atoms) == n_atoms:
        raise InputError("it is one perfect crystal, with no boundary")
    if any(all(region.wraps) for region in regions):
        raise InputError(
            "one crystal runs through it in every direction, so no boundary lies parallel to two cell vectors"
        )
    # A grain must be periodic along two vectors, or along just one if the user stated the normal.
    layers = [
        region
        for region in regions
        if (sum(region.wraps) == 2 if stated is None else any(region.wraps) and not region.wraps[stated])
    ]
    if not layers and stated is not None and any(sum(region.wraps) == 2 for region in regions):
        raise InputError(
            f"its grains are not stacked along {AXES[stated]}; correct or empty the column `normal`"
        )
    if not layers:
        has_strips = any(any(region.wraps) for region in regions)
        strips = "; if it has, the column `normal` says along which vector" if has_strips else ""
        raise InputError(
            "it has no perfect interior: no layer of it is a crystal with a period under "
            f"{LONGEST_PERIOD:g} Å{strips}. It may be molten or hot, or its grains too thin"
        )
    normals = {region.wraps.index(False) for region in layers} if stated is None else {stated}
    if len(normals) > 1:
        raise InputError("its grains are stacked along more than one cell vector; give the column `normal`")
    if len(layers) == 1:
        raise InputError(
            "only one grain has a perfect interior: it is a single crystal with a surface or a fault, "
            "or its other grain is too thin"
        )
    if len(layers) > 2:
        raise InputError(
            f"it has {len(layers)} layers of crystal, parted by boundaries, faults or solutes; "
            "give a cell of two grains"
        )
    return layers, normals.pop()


def _upright_grains(
    survey: Survey, pair: list[Region], axis: int, vacuum: float, tolerance: float
) -> TwoGrains:
    given = survey.atoms
    vectors = np.roll(given.cell.array, 2 - axis, axis=0)
    cell, rotation = upright_frame(vectors)
    atoms = Atoms(given.numbers, given.positions @ rotation, cell=cell, pbc=True)
    period, fractions = height(atoms), atoms.get_scaled_positions(wrap=False)[:, 2]

    middles = [widest_gap(fractions[region.atoms]) + 0.5 for region in pair]
    imperfect = np.delete(fractions, np.concatenate([region.atoms for region in pair]))
    if vacuum:
        start = widest_gap(fractions)
        if (middles[0] - start) % 1 > (middles[1] - start) % 1:
            pair, middles = pair[::-1], middles[::-1]
    spans = [
        np.sort((fractions[region.atoms] - m + 0.5) % 1) + m - 0.5
        for region, m in zip(pair, middles, strict=True)
    ]
    centres = [_centre(imperfect, spans[below], spans[1 - below]) for below in ((0,) if vacuum else (0, 1))]
    cuts = [_cut(fractions, centre, survey.bond / period) for centre in centres]
    start = start if vacuum else cuts[1]

    turns = np.floor(fractions - start)
    atoms.positions -= np.outer(turns + start, cell[2])
    in_lower = fractions - turns - start < (cuts[0] - start) % 1
    atoms.new_array("grain", np.where(in_lower, LOWER, UPPER))
    if vacuum:
        atoms.cell[2] = 0, 0, period
        atoms.center(OPENING / 2, axis=2)
    atoms.wrap(pbc=[True, True, False])
    lower, upper = (
        _grain(survey, region, atoms, rotation, tolerance, (period - vacuum) * share)
        for region, share in zip(pair, (in_lower.mean(), 1 - in_lower.mean()), strict=True)
    )
    return TwoGrains(atoms, (lower, upper), axis, vacuum, tuple(sorted(c % 1 for c in centres)), survey.bond)


def _centre(imperfect: np.ndarray, below: np.ndarray, above: np.ndarray) -> float:
    """The mean height of the imperfect atoms between two grains, given the heights of the perfect ones."""
    start, end = np.quantile(below, 0.75), np.quantile(above, 0.25)
    heights = (imperfect - start) % 1
    between = heights[heights < (end - start) % 1]
    return float(start + (between.mean() if len(between) else (end - start) % 1 / 2))


def _cut(fractions: np.ndarray, centre: float, bond: float) -> float:
    """The height of the widest gap between atoms near the centre. Of equal gaps, the lowest is taken."""
    heights = np.sort((fractions - centre + 0.5) % 1 - 0.5)
    widths = np.diff(heights) * ((heights[1:] > -bond / 4) & (heights[:-1] < bond / 4))
    gap = int(np.argmax(widths * _TIED_GAPS >= widths.max()))
    return float(centre + heights[gap : gap + 2].mean())


def _grain(
    survey: Survey, region: Region, atoms: Atoms, rotation: np.ndarray, tolerance: float, thickness: float
) -> Grain:
    heights = atoms.positions[:, 2]
    own = heights[region.atoms]
    from_middle = np.abs(heights - (own.min() + own.max()) / 2)
    of_first = region.atoms[region.sites == 0]
    if not len(of_first):
        raise InputError("a grain is thinner than one period of its crystal")
    origin = of_first[from_middle[of_first].argmin()]
    in_core = from_middle <= max(np.ptp(own) / 6, from_middle[origin]) + 1e-3
    unit = survey.averaged(region, in_core[region.atoms], tolerance)
    unit = Atoms(unit.numbers, unit.positions @ rotation, cell=unit.cell @ rotation, pbc=True)
    plane = unit.cell.scaled_positions(atoms.cell[:2])
    if np.abs(plane - plane.round()).max() > _NEAR_INTEGER:
        raise InputError("a grain's crystal does not repeat with the cell, so its interior is not perfect")
    flaws = int(in_core.sum() - in_core[region.atoms].sum())
    return Grain(unit, atoms.positions[origin], plane.round(), thickness, flaws)
