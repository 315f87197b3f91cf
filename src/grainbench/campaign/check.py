"""What `grainbench check` finds of a potential, before a campaign is paid for."""

from collections.abc import Iterator, Sequence

from grainbench.core.boundary import Parent
from grainbench.core.engine import Engine
from grainbench.core.method import Method
from grainbench.core.potential import Potential
from grainbench.core.results import Failure
from grainbench.core.study import MemoryLedger, Study
from grainbench.potentials.check import Finding, check_potential
from grainbench.tracks.bulk import BULK, lattice_warning


def findings_of(potential: Potential, parents: Sequence[Parent], method: Method) -> Iterator[Finding]:
    def lattices(engine: Engine) -> Iterator[Finding]:
        study = Study(engine, MemoryLedger(), method)
        found = {p: study.result(BULK.task(p)) for p in parents if not potential.lacks(p.elements)}
        for parent, outcome in found.items():
            if isinstance(outcome, Failure):
                yield Finding(
                    "lattice", True, f"{parent.item} does not relax: {outcome.message}", is_warning=True
                )
        if warning := lattice_warning(found):
            yield Finding("lattice", True, warning, is_warning=True)

    return check_potential(potential, parents, lattices)
