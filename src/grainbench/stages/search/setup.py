"""Set up a boundary's search: its two crystals, its cells, and the structures that are already known."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

import numpy as np
from ase import Atoms

from grainbench.core.boundary import Boundary
from grainbench.core.errors import DIVERGED, STEP_CAP
from grainbench.core.results import Excluded, Failed, Failure, decode
from grainbench.core.stage import TaskRunner
from grainbench.geometry.bicrystal import CONVERGED_THICKNESS
from grainbench.geometry.halves import Half, Joint, NoHalvesError, supercells
from grainbench.geometry.merge import LOWER, UPPER, NoMergeError
from grainbench.geometry.twins import THICKER
from grainbench.stages.build import BUILD, bicrystal_of
from grainbench.stages.bulk import BULK, bond_length
from grainbench.stages.excess import Excess
from grainbench.stages.relax import RELAX, RelaxedBoundary
from grainbench.stages.search.searcher import Searcher

AnySearcher = TypeVar("AnySearcher", bound=Searcher)
_MOST_STRAIN = 1e-3


def searcher_for(
    kind: type[AnySearcher], boundary: Boundary, runner: TaskRunner, max_repeat: int, seed: int
) -> AnySearcher | Excluded:
    bulk, method = runner.need(BULK.task(boundary.parent)), runner.method
    if len(boundary.elements) > 1:
        return Excluded(exclusion="search_compound")
    if (runner.need(BUILD.task(boundary)).strain or 0) > _MOST_STRAIN:
        return Excluded(exclusion="search_strained")
    try:
        joint = Joint.of(
            bicrystal_of(boundary, runner).shifted(), bulk.v0, bond_length(boundary.parent, runner)
        )
    except (NoHalvesError, NoMergeError):
        return Excluded(exclusion="search_no_centres")
    depth = max(method.grain_thickness, CONVERGED_THICKNESS) / 2 * (THICKER if boundary.type == "twin" else 1)
    largest_per_copy = 2 * len(joint.thickened(joint.ideal((1, 0, 1), depth, np.zeros(3)), depth).positions)
    if not (cells := supercells(min(max_repeat, method.max_atoms // largest_per_copy))):
        return Excluded(exclusion="search_too_large")
    return kind(joint, Excess(bulk.e0, bulk.v0, boundary.elements), cells, depth, method, seed)


def known_halves(
    boundary: Boundary, runner: TaskRunner, searcher: Searcher, starts: Iterable[str]
) -> list[Half]:
    """Each boundary of the cells that were relaxed from these starts, cut out as a start for the search."""
    halves, joint = [], searcher.joint
    for start in starts:
        outcome = runner.result(RELAX.task(boundary, start))
        if isinstance(outcome, Failure) and outcome.error not in (DIVERGED, STEP_CAP):
            raise Failed(outcome)
        if isinstance(outcome, RelaxedBoundary):
            for positions, low, high in _sides(decode(outcome.structure), boundary.is_slab):
                with suppress(NoHalvesError):
                    halves.append(joint.centred(joint.cut((1, 0, 1), positions, low, high), searcher.depth))
    return halves


def _sides(atoms: Atoms, is_slab: bool) -> Iterator[tuple[np.ndarray, float, float]]:
    """For each boundary: atoms around it, and the heights of the middles of the grains below and above."""
    low, high = (float(np.median(atoms.positions[atoms.arrays["grain"] == g, 2])) for g in (LOWER, UPPER))
    if is_slab:
        yield atoms.positions, low, high
        return
    period = atoms.cell[2, 2]
    positions = np.vstack([atoms.positions + turn * atoms.cell[2] for turn in range(-2, 3)])
    high = low + (high - low) % period
    yield positions, low, high
    # Both crystals are their own inverses, so this puts the other boundary the same way up.
    yield -positions, -low - period, -high
