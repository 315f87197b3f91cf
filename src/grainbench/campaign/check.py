"""What `grainbench check` finds of a potential, before a campaign is paid for."""

from collections.abc import Iterator, Sequence

from grainbench.core.engine import Engine
from grainbench.core.potential import Potential
from grainbench.core.results import Failure
from grainbench.core.study import MemoryLedger, Study
from grainbench.core.track import CrystalCheck, Scope
from grainbench.potentials.check import Finding, check_potential
from grainbench.tracks.bulk import BULK, lattice_doubts


def findings_of(potential: Potential, scope: Scope, checks: Sequence[CrystalCheck]) -> Iterator[Finding]:
    def of_crystals(engine: Engine) -> Iterator[Finding]:
        study = Study(engine, MemoryLedger(), scope.method)
        for parent in (parent for parent in scope.parents if not potential.lacks(parent.elements)):
            if isinstance(lattice := study.result(BULK.task(parent)), Failure):
                yield _warning("lattice", f"{parent.item} does not relax: {lattice.message}")
                continue
            yield from (_warning("lattice", doubt.message) for doubt in lattice_doubts(parent, lattice))
            for check in checks:
                yield from (_warning(doubt.kind, doubt.message) for doubt in check(parent, study))

    return check_potential(potential, scope.parents, of_crystals)


def _warning(topic: str, detail: str) -> Finding:
    return Finding(topic, True, detail, is_warning=True)
