"""The stage that repeats a relaxed boundary until solutes are far apart, and finds its distinct sites."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil, isclose, sqrt

import numpy as np
from ase import Atoms

from grainbench.core.boundary import Boundary
from grainbench.core.errors import InputError
from grainbench.core.method import Method
from grainbench.core.model_warnings import ModelWarning
from grainbench.core.results import Excluded, Failure, Relaxed, Static, decode, encode
from grainbench.core.stage import AnyTask, Cost, Stage, Task, TaskRunner
from grainbench.geometry.bicrystal import Bicrystal
from grainbench.geometry.cells import height, plane_area, side_view
from grainbench.geometry.cleave import opened
from grainbench.geometry.crystals import starting_cell
from grainbench.stages.build import BUILD, approximate_atoms, bicrystal_of
from grainbench.stages.counting_engine import CountingEngine
from grainbench.stages.relax import RELAX, hybrid_start
from grainbench.stages.shake import settled
from grainbench.stages.stable import STABLE
from grainbench.tracks.segregation.settings import SiteSettings

NO_CRYSTAL = "its relaxed cell is not two perfect grains, so it has no crystal to refer a solute to"
_SAME_SITE = 0.02  # Å
_DEEP_ENOUGH = 6.0  # Å
_SHAKE_STEPS = 15


@dataclass(frozen=True)
class Host:
    """A boundary, and the settings that choose its sites."""

    boundary: Boundary
    spacing: float
    reach: float
    symmetry: bool
    is_stable: bool = True  # False only in a folder of an earlier release

    @property
    def item(self) -> str:
        return self.boundary.gb_id

    @property
    def elements(self) -> tuple[str, ...]:
        return self.boundary.elements

    @property
    def part(self) -> str:
        return self.boundary.part

    @property
    def relaxed(self) -> AnyTask:
        return (
            STABLE.task(self.boundary)
            if self.is_stable
            else RELAX.task(self.boundary, hybrid_start(self.boundary))
        )

    def approximate_atoms(self, method: Method) -> int:
        """The number of atoms in the repeated cell, as if the smallest cell were square."""
        copies = ceil(self.spacing / sqrt(self.boundary.area)) ** 2
        return copies * approximate_atoms(self.boundary, method.grain_thickness)

    def approximate_sites(self) -> float:
        """The number of sites within reach, before symmetry reduces it."""
        crystal = starting_cell(self.boundary.parent)
        return 2 * self.reach * self.boundary.area * len(crystal) / crystal.get_volume()


def host_of(boundary: Boundary, settings: SiteSettings, method: Method, is_stable: bool = True) -> Host:
    host = Host(boundary, settings.spacing, settings.reach, settings.symmetry, is_stable)
    if (atoms := host.approximate_atoms(method)) > method.max_atoms:
        raise InputError(
            f"with solutes {settings.spacing:g} Å apart, {boundary.gb_id} would hold about {atoms:,} atoms, "
            f"above method.max_atoms = {method.max_atoms:,}"
        )
    return host


@dataclass(frozen=True, kw_only=True)
class Sites(Static):
    """A boundary's sites. `structure` is the repeated cell, with the array `grain`."""

    # These lists have an entry per site.
    atoms: list[int]
    # Cleaving makes equivalent atoms differ. For each atom of the site, its representative after that.
    cleaved_atoms: list[list[int]]
    crystal_atoms: list[int]  # an atom of the same element, farthest from any boundary or surface
    replaced: list[str]
    multiplicities: list[int]  # in the smallest cell
    distances: list[float]
    area: float  # of the smallest cell
    crystal_distance: float
    has_whole_layers: bool
    # For drawing, the smallest cell's atoms near the boundary: their coordinates, and their site or -1.
    normal: list[float]
    across: list[float]
    site_of: list[int]
    period: float


SitesTask = Task[Host, Sites]


class FindSites(Stage[Host, Sites]):
    name = "sites"
    version = 1
    result = Sites
    uses_symmetry = True

    def needs(self, task: SitesTask) -> Sequence[AnyTask]:
        return [BUILD.task(task.subject.boundary), task.subject.relaxed]

    def identity(self, task: SitesTask, method: Method) -> tuple[object, ...]:
        host = task.subject
        return task.kind, host.relaxed.key(method), host.spacing, host.reach, host.symmetry

    def cost(self, task: SitesTask, method: Method) -> Cost:
        return Cost(task.subject.approximate_atoms(method), _SHAKE_STEPS)

    def compute(self, task: SitesTask, runner: TaskRunner) -> Sites | Failure | Excluded:
        host, relaxed = task.subject, runner.need(task.subject.relaxed)

        def find() -> Sites:
            started_at = bicrystal_of(host.boundary, runner).planes[1]
            asked = replace(host, symmetry=host.symmetry and runner.is_invariant)
            engine = CountingEngine(runner.engine)
            cell = _shaken_when_repeated(engine, host, relaxed, runner.method)
            return engine.with_cost(sites_of(asked, decode(cell.structure), cell.energy, started_at))

        def is_of_that_cell(sites: Sites) -> bool:
            """An earlier release may have stored sites for each optimiser's cell, under one key."""
            return host.is_stable or isclose(
                sites.energy / len(decode(sites.structure)), relaxed.energy / relaxed.n_atoms
            )

        try:
            return runner.once(task, find, accept=is_of_that_cell)
        except InputError:
            return Excluded(exclusion="no_perfect_interior")


SITES = FindSites()


def _shaken_when_repeated(engine: CountingEngine, host: Host, relaxed: Relaxed, method: Method) -> Relaxed:
    """The repeated cell if a shake lowers it, since a longer period has more ways to fall. Else `relaxed`."""
    atoms = decode(relaxed.structure)
    copies = len(cell := atoms * repeats_for(atoms, host.spacing)) // len(atoms)
    repeated = replace(relaxed, energy=copies * relaxed.energy, area=plane_area(cell), structure=encode(cell))
    how = RELAX.how(RELAX.task(host.boundary, "zero"), method)
    fallen = settled(engine, repeated, how, method.seed).cell if copies > 1 else repeated
    return relaxed if fallen is repeated else fallen


def thin_grain_warnings(host: Host, sites: Sites | None) -> Iterator[ModelWarning]:
    if sites and sites.crystal_distance < _DEEP_ENOUGH:
        yield ModelWarning(
            host.boundary.element,
            "shallow_crystal",
            f"No site of {host.item} is over {sites.crystal_distance:.1f} Å from a boundary or surface, "
            "so the crystal that its segregation energies refer to is itself disturbed. Use thicker grains.",
        )


def sites_of(host: Host, relaxed: Atoms, energy: float, started_at: float) -> Sites:
    """The sites of the boundary that is nearest to the fractional height `started_at`."""
    # These load SciPy.
    from grainbench.geometry.grains import find_grains
    from grainbench.geometry.regions import Survey

    found = find_grains(Survey(relaxed), 2)
    heights, thickness = relaxed.get_scaled_positions()[:, 2], height(relaxed)
    planes = sorted(found.boundaries, key=lambda plane: abs((plane - started_at + 0.5) % 1 - 0.5))
    above, *others = (((heights - plane + 0.5) % 1 - 0.5) * thickness for plane in planes)
    smallest = found.atoms
    z = smallest.positions[:, 2]
    to_others = np.abs(others[0]) if others else np.minimum(z - z.min(), z.max() - z)
    of_crystal = np.isin(smallest.symbols, host.boundary.parent.elements)
    repeats = repeats_for(smallest, host.spacing)
    cell = smallest * repeats
    classes, cleaved_classes = (
        _classes(one, len(smallest)) if host.symmetry else np.arange(len(smallest))
        for one in (cell, cleaved(cell))
    )

    near = of_crystal & (np.abs(above) <= np.minimum(host.reach, to_others) + _SAME_SITE)
    members = [np.flatnonzero(near & (classes == one)) for one in np.unique(classes[near])]
    chosen = [(int(own[0]), own) for own in members]
    chosen.sort(key=lambda site: (round(abs(above[site[0]]), 2), site[0]))
    depth = np.minimum(np.abs(above), to_others).round(2)
    deepest = [int((depth * (smallest.numbers == smallest.numbers[atom])).argmax()) for atom, _ in chosen]
    site_of = np.full(len(smallest), -1)
    for site, (_, own) in enumerate(chosen):
        site_of[own] = site
    shown = np.abs(above) <= host.reach + found.bond
    across, period = side_view(smallest)
    return Sites(
        energy=energy * len(cell) / len(smallest),
        structure=encode(cell),
        atoms=[atom for atom, _ in chosen],
        cleaved_atoms=[
            [int((cleaved_classes == one).argmax()) for one in cleaved_classes[own]] for _, own in chosen
        ],
        crystal_atoms=deepest,
        replaced=[smallest.symbols[atom] for atom, _ in chosen],
        multiplicities=[len(own) for _, own in chosen],
        distances=[float(np.abs(above[own]).mean()) for _, own in chosen],
        area=plane_area(smallest),
        crystal_distance=float(depth[deepest].min(initial=thickness)),
        has_whole_layers=found.has_whole_layers(host.boundary.parent.elements),
        normal=above[shown].round(2).tolist(),
        across=across[shown].round(2).tolist(),
        site_of=site_of[shown].tolist(),
        period=round(period, 3),
    )


def cleaved(atoms: Atoms) -> Atoms:
    return opened(atoms, Bicrystal(atoms, 0).planes)


def repeats_for(atoms: Atoms, spacing: float) -> tuple[int, int, int]:
    """The fewest copies in the plane that put an atom's images `spacing` apart."""
    fewest = np.ceil(spacing / atoms.cell.lengths()[:2] - 1e-9).astype(int)
    steps = np.array([step for step in itertools.product(range(-2, 3), repeat=2) if any(step)])
    counts = sorted(itertools.product(*(range(n, 2 * n + 1) for n in fewest)), key=np.prod)
    apart = (n for n in counts if np.linalg.norm(steps * n @ atoms.cell[:2], axis=1).min() >= spacing - 1e-6)
    return (*next(apart), 1)  # type: ignore[return-value]


def _classes(cell: Atoms, count: int) -> np.ndarray:
    """For each of the first `count` atoms, a label that symmetry-equivalent atoms share."""
    import spglib

    described = (cell.cell.array.tolist(), cell.get_scaled_positions().tolist(), cell.numbers.tolist())
    symmetry = spglib.get_symmetry_dataset(described, _SAME_SITE)
    return np.arange(count) if symmetry is None else np.asarray(symmetry.equivalent_atoms[:count])
