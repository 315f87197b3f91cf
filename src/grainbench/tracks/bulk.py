"""The parent crystal at the potential's own lattice, from which every boundary starts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ase import Atoms

from grainbench.core.boundary import Parent
from grainbench.core.doubts import Doubt
from grainbench.core.engine import Relaxation
from grainbench.core.entrant import Entrant
from grainbench.core.errors import NONE
from grainbench.core.method import Method
from grainbench.core.results import Failure, Relaxed, Result, decode
from grainbench.core.stage import Bench, Cost, Task
from grainbench.geometry.crystals import Crystal
from grainbench.tracks.relaxation import Relaxing

if TYPE_CHECKING:
    import pandas as pd

_FMAX, _MAX_STEPS = 1e-4, 300
_FAR_FROM_DFT = 0.05  # every shipped potential is nearer


@dataclass(frozen=True, kw_only=True)
class Lattice(Relaxed):
    a0: float
    c0: float | None = None
    e0: float  # eV per atom
    v0: float  # Å³ per atom


BulkTask = Task[Parent, Lattice]


class Bulk(Relaxing[Parent, Lattice]):
    name = "bulk"
    version = 1
    result = Lattice

    def identity(self, task: BulkTask, method: Method) -> tuple[object, ...]:
        parent = task.subject
        return 1, task.kind, parent.element, parent.prototype, parent.a, parent.c  # stored keys have the 1

    def cost(self, task: BulkTask, method: Method) -> Cost:
        return Cost(atoms=2, steps=10)

    def start(self, task: BulkTask, bench: Bench) -> Atoms:
        return Crystal.of(task.subject).atoms()

    def how(self, task: BulkTask, method: Method) -> Relaxation:
        return within_symmetry(Crystal.of(task.subject))

    def measure(self, task: BulkTask, relaxed: Relaxed, bench: Bench) -> Lattice:
        crystal = Crystal.of(task.subject).with_cell_of(decode(relaxed.structure))
        e0 = relaxed.energy / relaxed.n_atoms
        return Lattice(**vars(relaxed), a0=crystal.a, c0=crystal.c, e0=e0, v0=crystal.volume_per_atom)


BULK = Bulk()


def within_symmetry(crystal: Crystal) -> Relaxation:
    return Relaxation("bfgs", "cubic" if crystal.c is None else "hexagonal", _FMAX, _MAX_STEPS)


def crystal_of(parent: Parent, bench: Bench) -> Crystal:
    lattice = bench.need(BULK.task(parent))
    return Crystal(parent.element, parent.prototype, lattice.a0, lattice.c0)


def lattice_doubts(parent: Parent, found: Result | None) -> Iterator[Doubt]:
    """So large an error is more often a wrong set-up, such as another element's parameters, than a fit's."""
    far = isinstance(found, Lattice) and [
        f"{parent.element} {name} is {own:.3f} Å, {100 * (own / known - 1):+.0f} % from "
        f"{'DFT' if parent.from_dft else 'the measured volume'}'s {known:.3f}"
        for name, own, known in (("a₀", found.a0, parent.a), ("c₀", found.c0, parent.from_dft and parent.c))
        if own and known and abs(own / known - 1) > _FAR_FROM_DFT
    ]
    if far:
        message = f"{'; '.join(far)}. Check that each element has its own parameters."
        yield Doubt(parent.element, "far_lattice", message)


def bulk_doubts(entrant: Entrant, parents: Iterable[Parent]) -> list[Doubt]:
    return [
        doubt for parent in parents for doubt in lattice_doubts(parent, entrant.result(BULK.task(parent)))
    ]


def bulk_rows(entrant: Entrant, parents: Iterable[Parent]) -> pd.DataFrame:
    import pandas as pd

    measured = ["a0", "c0", "e0", "v0"]
    rows = []
    for parent in parents:
        if not entrant.potential.lacks(parent.elements) and (outcome := entrant.outcome(BULK.task(parent))):
            identity = (entrant.label, parent.element, parent.family, parent.prototype)
            dft = (parent.a, parent.c) if parent.from_dft else (None, None)
            error = outcome.error if isinstance(outcome, Failure) else NONE
            rows.append((*identity, *map(vars(outcome).get, measured), *dft, error))
    numbers = [*measured, "dft_a0", "dft_c0"]
    table = pd.DataFrame(rows, columns=["potential", "element", "family", "prototype", *numbers, "error"])
    return table.astype(dict.fromkeys(table, str) | dict.fromkeys(numbers, float))
