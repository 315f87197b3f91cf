"""The tests that `grainbench check` runs on a potential, before a campaign is started."""

from collections.abc import Iterator, Sequence

from ase import Atoms

from grainbench.core.boundary import Parent
from grainbench.core.engine import Engine
from grainbench.core.potential import Potential
from grainbench.core.results import Failed, Failure, decode
from grainbench.core.study import MemoryLedger
from grainbench.core.track import CrystalCheck, Scope
from grainbench.geometry.cells import supercells
from grainbench.potentials.check import Finding, check_potential
from grainbench.potentials.properties import INEXACT, measure_properties
from grainbench.stages.bulk import BULK, Lattice, lattice_warnings
from grainbench.stages.checked_study import CheckedStudy
from grainbench.stages.checks import stand_in_crystal

_SOLUTE_CELL = 8  # atoms


def findings_of(
    potential: Potential, scope: Scope, checks: Sequence[CrystalCheck], solutes: Sequence[str] = ()
) -> Iterator[Finding]:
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
            if isinstance(lattice, Lattice):
                yield from _solute_findings(
                    engine, decode(lattice.structure), parent.item, potential, solutes
                )

    return check_potential(potential, [*scope.parents, *_stand_ins(scope)], of_crystals)


def _solute_findings(
    engine: Engine, unit: Atoms, crystal: str, potential: Potential, solutes: Sequence[str]
) -> Iterator[Finding]:
    """Whether the model answers for each solute in this crystal, with forces that match its energy."""
    passed = []
    for solute in solutes:
        if potential.lacks((solute,)):
            yield _warning("solutes", f"it does not declare {solute}, which will be left out")
            continue
        atoms = next(cell for cell in supercells(unit) if len(cell) >= _SOLUTE_CELL)
        atoms.symbols[0] = solute
        try:
            error = measure_properties(engine, atoms).derivative_errors["forces"]
        except Failed as failed:
            yield Finding("solutes", False, f"{solute} in {crystal}: {failed}")
            continue
        if error > INEXACT:
            yield Finding("solutes", False, f"{solute} in {crystal}: its forces are {100 * error:.1f} % off")
        else:
            passed.append(solute)
    if passed:
        yield Finding("solutes", True, f"{' '.join(passed)} in {crystal}")


def _stand_ins(scope: Scope) -> Iterator[Parent]:
    """A stand-in crystal for each element that has no crystal of its own in the campaign."""
    elements = {element for boundary in scope.boundaries for element in boundary.elements}
    return map(stand_in_crystal, sorted(elements - {parent.element for parent in scope.parents}))


def _warning(topic: str, detail: str) -> Finding:
    return Finding(topic, True, detail, is_warning=True)
