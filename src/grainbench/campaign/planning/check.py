"""The tests that `grainbench check` runs on a potential, before a campaign is started."""

from collections.abc import Iterator, Sequence

from grainbench.core.boundary import Parent
from grainbench.core.engine import Engine
from grainbench.core.potential import Potential
from grainbench.core.results import Failure
from grainbench.core.study import MemoryLedger
from grainbench.core.track import CrystalCheck, Scope
from grainbench.potentials.check import Finding, check_potential
from grainbench.stages.bulk import BULK, lattice_warnings
from grainbench.stages.checked_study import CheckedStudy
from grainbench.stages.checks import stand_in_crystal


def findings_of(potential: Potential, scope: Scope, checks: Sequence[CrystalCheck]) -> Iterator[Finding]:
    def of_crystals(engine: Engine) -> Iterator[Finding]:
        study = CheckedStudy(engine, MemoryLedger(), scope.method)
        crystals = dict.fromkeys(boundary.parent for boundary in scope.boundaries)
        for parent in (parent for parent in crystals if not potential.lacks(parent.elements)):
            if isinstance(lattice := study.result(BULK.task(parent)), Failure):
                yield _warning("lattice", f"{parent.item} does not relax: {lattice.message}")
                continue
            yield from (_warning("lattice", warning.message) for warning in lattice_warnings(parent, lattice))
            if isinstance(parent, Parent):
                warnings = (warning for check in checks for warning in check(parent, study))
                yield from (_warning(warning.kind, warning.message) for warning in warnings)

    return check_potential(potential, [*scope.parents, *_stand_ins(scope)], of_crystals)


def _stand_ins(scope: Scope) -> Iterator[Parent]:
    """A stand-in crystal for each element that has no crystal of its own in the campaign."""
    elements = {element for boundary in scope.boundaries for element in boundary.elements}
    return map(stand_in_crystal, sorted(elements - {parent.element for parent in scope.parents}))


def _warning(topic: str, detail: str) -> Finding:
    return Finding(topic, True, detail, is_warning=True)
