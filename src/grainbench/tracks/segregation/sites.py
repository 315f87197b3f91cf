"""The stage that repeats a stable boundary until solutes are far apart, and finds the places to try."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from ase import Atoms

from grainbench.core.errors import InputError
from grainbench.core.method import Method
from grainbench.core.results import Excluded, Failure, Relaxed, Static, decode, encode
from grainbench.core.stage import AnyTask, Cost, Stage, Task, TaskRunner
from grainbench.geometry.cells import height, plane_area
from grainbench.stages.build import BUILD, bicrystal_of
from grainbench.stages.bulk import BULK
from grainbench.stages.counting_engine import CountingEngine
from grainbench.stages.relax import RELAX
from grainbench.stages.shake import closely_relaxed, settled, shake_settings
from grainbench.stages.weakest_plane import least_work, weakest_plane
from grainbench.tracks.segregation.hosts import Host, repeats_for

if TYPE_CHECKING:
    from grainbench.geometry.orbits import Orbits

NO_CRYSTAL = "its relaxed cell is not two perfect grains, so its boundary cannot be told from its crystal"
SAME_ATOM = 0.1  # Å
_SYMMETRIC = 0.02  # Å
_STEPS = 60  # for the shake, and for the cleaved cells


@dataclass(frozen=True, kw_only=True)
class Sites(Static):
    """A boundary's places for a solute. `structure` is the repeated cell, with the array `grain`."""

    repeats: list[int]  # of the smallest cell
    plane: float  # the boundary's fractional height
    depth: float  # Å, half the way to the next boundary or surface, which is as far as the places go
    bond: float
    has_symmetry: bool
    wsep: float
    # The weakest plane, and its image across the boundary if symmetry gives it one.
    cleavage_planes: list[float]
    # One of each set of equivalent places: at the boundary, and in the perfect crystal's primitive cell.
    atoms: list[int]
    holes: list[list[float]]
    crystal_atoms: list[int]
    crystal_holes: list[list[float]]

    def orbits(self) -> Orbits:
        return orbits_of(decode(self.structure), self.repeats, self.has_symmetry).keeping(self.plane)


SitesTask = Task[Host, Sites]


class FindSites(Stage[Host, Sites]):
    name = "sites"
    result = Sites
    uses_symmetry = True

    def needs(self, task: SitesTask) -> Sequence[AnyTask]:
        boundary = task.subject.boundary
        return [BULK.task(boundary.parent), BUILD.task(boundary), task.subject.relaxed]

    def identity(self, task: SitesTask, method: Method) -> tuple[object, ...]:
        # The reach is left out, so that a longer one reuses a shorter one's relaxations.
        host = task.subject
        return task.kind, host.relaxed.key(method), host.spacing, host.symmetry, *shake_settings(method)

    def cost(self, task: SitesTask, method: Method) -> Cost:
        return Cost(task.subject.approximate_atoms(method), _STEPS)

    def compute(self, task: SitesTask, runner: TaskRunner) -> Sites | Failure | Excluded:
        try:
            return runner.once(task, lambda: _sites_of(task.subject, runner))
        except InputError:
            return Excluded(exclusion="no_perfect_interior")


SITES = FindSites()


def orbits_of(atoms: Atoms, repeats: Sequence[int], has_symmetry: bool) -> Orbits:
    from grainbench.geometry.orbits import Orbits  # loads spglib

    return Orbits.of(atoms, _SYMMETRIC) if has_symmetry else Orbits.of_copies(atoms, tuple(repeats))


def _sites_of(host: Host, runner: TaskRunner) -> Sites:
    from grainbench.geometry.holes import holes_in  # loads SciPy

    engine, has_symmetry = CountingEngine(runner.engine), host.symmetry and runner.is_invariant
    relaxed = _shaken_when_repeated(engine, host, runner.need(host.relaxed), runner.method)
    started_at = 0.5 if host.lower else bicrystal_of(host.boundary, runner).planes[1]
    smallest, plane, depth, bond = _centred(decode(relaxed.structure), started_at)
    cell = smallest * (repeats := repeats_for(smallest, host.spacing))
    orbits, thickness = orbits_of(cell, repeats, has_symmetry).keeping(plane), height(cell)
    # Symmetry across the boundary says exactly where its middle is.
    plane = float(orbits.heights_of(plane).mean())

    def is_near(points: np.ndarray) -> np.ndarray:
        return np.asarray(np.abs(points[:, 2] - plane * thickness) <= depth + _SYMMETRIC)

    of_crystal = np.isin(cell.symbols, host.boundary.parent.elements)
    weakest = weakest_plane(engine, smallest, plane)
    across = max(orbits.heights_of(weakest), key=lambda other: abs(other - weakest))
    unit = decode(runner.need(BULK.task(host.boundary.parent)).structure)
    # A crystal's equivalent places differ too little to matter, even to a model that depends on orientation.
    unit_orbits = orbits_of(unit, (1, 1, 1), True)
    whole = _repeated(relaxed, cell)
    sites = Sites(
        energy=whole.energy,
        structure=whole.structure,
        wsep=least_work(engine, whole, plane, runner.method),
        repeats=[*map(int, repeats)],
        plane=plane,
        depth=depth,
        bond=bond,
        has_symmetry=has_symmetry,
        cleavage_planes=[weakest, *[float(across)] * int(abs(across - weakest) * thickness > SAME_ATOM)],
        atoms=_distinct(cell, of_crystal & is_near(cell.positions), orbits),
        holes=holes_in(cell, orbits, bond, is_near).tolist(),
        crystal_atoms=_distinct(unit, np.ones(len(unit), bool), unit_orbits),
        crystal_holes=holes_in(unit, unit_orbits, bond).tolist(),
    )
    return engine.with_cost(sites)


def _shaken_when_repeated(engine: CountingEngine, host: Host, relaxed: Relaxed, method: Method) -> Relaxed:
    """The repeated cell if a shake lowers it, since a longer period has more ways to fall. Else the cell."""
    how = RELAX.how(RELAX.task(host.boundary, "zero"), method)
    # Whatever is left to relax would count into every site's energy, once for each copy.
    relaxed = closely_relaxed(engine, decode(relaxed.structure), how)
    atoms = decode(relaxed.structure)
    repeated = _repeated(relaxed, atoms * repeats_for(atoms, host.spacing))
    is_new = repeated.n_atoms > len(atoms) or host.lower
    fallen = settled(engine, repeated, how, method.seed).cell if is_new else repeated
    return relaxed if fallen is repeated else fallen


def _repeated(relaxed: Relaxed, cell: Atoms) -> Relaxed:
    energy = relaxed.energy * len(cell) / relaxed.n_atoms
    return replace(relaxed, energy=energy, n_atoms=len(cell), area=plane_area(cell), structure=encode(cell))


def _centred(relaxed: Atoms, started_at: float) -> tuple[Atoms, float, float, float]:
    """The cell, with the boundary nearest to the height `started_at` inside it; its plane, depth and bond."""
    # These load SciPy.
    from grainbench.geometry.grains import find_grains
    from grainbench.geometry.regions import Survey

    found, thickness = find_grains(Survey(relaxed), 2), height(relaxed)
    own, *others = sorted(found.boundaries, key=lambda plane: abs((plane - started_at + 0.5) % 1 - 0.5))
    above, atoms = ((relaxed.get_scaled_positions()[:, 2] - own + 0.5) % 1 - 0.5) * thickness, found.atoms
    middle = float((atoms.positions[:, 2] - above)[np.abs(above).argmin()])
    if not others:
        z = atoms.positions[:, 2]
        return atoms, middle / height(atoms), float(min(middle - z.min(), z.max() - middle)) / 2, found.bond
    atoms.positions[:, 2] += thickness / 2 - middle
    atoms.wrap()
    return atoms, 0.5, abs((others[0] - own + 0.5) % 1 - 0.5) * thickness / 2, found.bond


def _distinct(atoms: Atoms, wanted: np.ndarray, orbits: Orbits) -> list[int]:
    from grainbench.geometry.periodic import PeriodicAtoms  # loads SciPy

    lattice, left, chosen = PeriodicAtoms(atoms), wanted.copy(), []
    while left.any():
        chosen.append(int(left.argmax()))
        left[lattice.nearest_to(orbits.images(atoms.positions[chosen[-1]], SAME_ATOM))] = False
    return chosen
