"""The excess of a boundary's cell over the perfect crystal: γ, and the excess volume."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from ase import Atoms

from grainbench.core.boundary import AnyCrystal, Boundary
from grainbench.core.method import Method
from grainbench.core.results import Relaxed, decode
from grainbench.core.stage import AnyTask, TaskRunner
from grainbench.core.units import JM2_PER_EV_A2
from grainbench.geometry.cells import plane_area
from grainbench.geometry.crystals import starting_cell
from grainbench.geometry.user_cells import net_composition
from grainbench.stages.bulk import BULK, Lattice
from grainbench.stages.surfaces import SURFACE


@dataclass(frozen=True)
class Excess:
    e0: float
    v0: float
    elements: tuple[str, ...]  # the crystal's
    per_cell: int = 2  # boundaries in the cell; γ is their mean
    surfaces: Sequence[Relaxed] = ()  # for a slab: two single crystals, each with one of its faces twice
    # The chemical potentials minus `e0`, at each limit of their range. Empty for a stoichiometric cell.
    ends: Sequence[Mapping[str, float]] = ()
    end: int | None = None

    def gamma(self, energy: float, atoms: Atoms) -> float:
        """γ in J/m², at the limit that the user named, or else in the middle of the range."""
        gammas = self.gammas(energy, atoms)
        return sum(gammas) / len(gammas) if self.end is None else gammas[self.end]

    def gammas(self, energy: float, atoms: Atoms) -> list[float]:
        counts = self._counts(atoms)
        excess = energy - sum(surface.energy for surface in self.surfaces) / 2 - counts.total() / 2 * self.e0
        exchanged = [sum(counts[one] / 2 * above for one, above in end.items()) for end in self.ends] or [0]
        return [(excess - part) / (self.per_cell * plane_area(atoms)) * JM2_PER_EV_A2 for part in exchanged]

    def volume(self, atoms: Atoms) -> float:
        """The excess volume in Å. A slab and its `surfaces` are measured between their outermost atoms."""
        volume, area, counts = atoms.get_volume(), plane_area(atoms), self._counts(atoms)
        if any(count and symbol not in self.elements for symbol, count in counts.items()):
            return np.nan  # a solute may or may not take a site's volume
        if self.surfaces:
            own, *others = (np.ptp(slab.positions[:, 2]) for slab in (atoms, *self._slabs))
            volume = area * (own - sum(others) / 2)
        return float(volume - counts.total() / 2 * self.v0) / (self.per_cell * area)

    def _counts(self, atoms: Atoms) -> Counter[str]:
        return net_composition(atoms, self._slabs)

    @property
    def _slabs(self) -> list[Atoms]:
        return [decode(surface.structure) for surface in self.surfaces]


def references_of(boundary: Boundary) -> list[AnyTask]:
    """The tasks that `excess_of` needs."""
    ends = boundary.user_cell.ends if boundary.user_cell else ()
    pure = dict.fromkeys(crystal for end in ends for crystal in end)
    return [*map(BULK.task, [boundary.parent, *pure]), *SURFACE.tasks_of(boundary)]


def excess_identity(boundary: Boundary, method: Method) -> tuple[object, ...]:
    """What γ depends on besides the cell and its crystal. This is empty for most boundaries."""
    others = [task.key(method) for task in references_of(boundary)[1:]]
    return (others, boundary.user_cell.end) if others and boundary.user_cell else ()


def excess_of(boundary: Boundary, runner: TaskRunner) -> Excess:
    bulk, user_cell = runner.need(BULK.task(boundary.parent)), boundary.user_cell
    ends = [
        chemical_potentials(boundary.parent, bulk, {one.element: runner.need(BULK.task(one)) for one in end})
        for end in (user_cell.ends if user_cell else ())
    ]
    surfaces = [runner.need(task) for task in SURFACE.tasks_of(boundary)]
    return Excess(
        bulk.e0,
        bulk.v0,
        boundary.parent.elements,
        boundary.per_cell,
        surfaces,
        ends,
        user_cell.end if user_cell else None,
    )


def chemical_potentials(crystal: AnyCrystal, bulk: Lattice, pure: Mapping[str, Lattice]) -> dict[str, float]:
    """Chemical potentials minus the crystal's energy per atom. The element not in `pure` takes the rest."""
    formula = Counter(starting_cell(crystal).symbols)
    above = {symbol: lattice.e0 - bulk.e0 for symbol, lattice in pure.items()}
    (remaining,) = formula.keys() - pure.keys()
    return above | {
        remaining: -sum(formula[symbol] * part for symbol, part in above.items()) / formula[remaining]
    }
