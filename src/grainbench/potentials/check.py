"""Check that a potential works here: its environment, weights, head, device, elements and derivatives."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from grainbench.core.boundary import Parent
from grainbench.core.engine import Engine
from grainbench.core.errors import InputError
from grainbench.core.potential import Potential
from grainbench.core.results import Failed, Failure
from grainbench.geometry.crystals import Crystal
from grainbench.potentials import environments
from grainbench.potentials.process import ModelProcess
from grainbench.potentials.properties import INEXACT, measure_properties


@dataclass(frozen=True)
class Finding:
    topic: str
    passed: bool
    detail: str
    is_warning: bool = False


def check_potential(
    potential: Potential,
    parents: Sequence[Parent],
    extra_checks: Callable[[Engine], Iterable[Finding]] = lambda engine: (),
) -> Iterator[Finding]:
    """Check a potential on the campaign's crystals, `parents`. Checks that need a failed one are skipped."""
    try:
        if potential.environment:
            environments.make_environment(potential.environment)
    except InputError as error:
        yield Finding("environment", False, str(error))
        return
    versions = ", ".join(f"{package} {version}" for package, version in potential.versions.items())
    with tempfile.TemporaryFile("w") as log, ModelProcess(potential, log=log) as model:
        loaded = model.load()
        if isinstance(loaded, Failure):
            missing_package = "ImportError" in loaded.message or "ModuleNotFoundError" in loaded.message
            yield Finding(
                "environment" if missing_package else "weights, head, device", False, loaded.message
            )
            return
        yield Finding("environment", True, versions or potential.python or "this interpreter")
        head = f", head {potential.spec.head}" if potential.spec.head else ""
        yield Finding("weights, head, device", True, f"loaded on {loaded.device}{head}")
        if loaded.warning:
            yield Finding("device", True, loaded.warning, is_warning=True)

        crystals = [Crystal.of(p) for p in parents if p.element in potential.elements]
        finding = _check_elements(model, crystals, loaded.elements)
        yield finding
        if finding.passed:
            yield from _check_properties(model, crystals)
            yield from extra_checks(model)


def _check_elements(model: ModelProcess, crystals: list[Crystal], stated: list[str] | None) -> Finding:
    if not crystals:
        return Finding("elements", False, "it declares none of the campaign's elements")
    if absent := [crystal.element for crystal in crystals if stated and crystal.element not in stated]:
        return Finding("elements", False, f"the model lacks {' '.join(absent)}; narrow `elements`")
    for crystal in crystals:
        answer = model.energies([crystal.atoms()])
        if isinstance(answer, Failure):
            return Finding("elements", False, f"{crystal.element}: {answer.message}")
    return Finding("elements", True, " ".join(dict.fromkeys(crystal.element for crystal in crystals)))


def _check_properties(model: ModelProcess, crystals: list[Crystal]) -> Iterator[Finding]:
    """Check the derivatives and invariances. Each finding reports the crystal that does worst."""
    try:
        measured = [(crystal.element, measure_properties(model, crystal.atoms())) for crystal in crystals]
    except Failed as failed:
        yield Finding("forces, stress", False, str(failed))
        return
    for topic in ("forces", "stress"):
        error, element = max((found.derivative_errors[topic], element) for element, found in measured)
        verdict = "match" if error <= INEXACT else "do not match"
        detail = f"finite differences {verdict}: off by {100 * error:.1f} % in {element}"
        yield Finding(topic, error <= INEXACT, detail)

    element, found = max(measured, key=lambda one: one[1].energy_by_size)
    detail = (
        f"the energy per atom of {element} changes by {1e3 * found.energy_by_size:.2f} meV with the size of "
        "the cell, so each cell is referred to a perfect crystal of its own size"
    )
    yield Finding("cell size", True, "the energy per atom is the same" if found.is_extensive else detail)

    element, found = max(
        measured,
        key=lambda one: (one[1].orientation_matters, not one[1].is_invariant, one[1].energy_by_orientation),
    )
    detail = (
        f"turning or inverting {element} changes the energy by {1e3 * found.energy_by_orientation:.2f} meV "
        f"per atom and the forces by {found.force_by_orientation:.3f} eV/Å, so no symmetry is used"
    )
    same = "a turned or inverted cell gives the same"
    yield Finding("orientation", True, same if found.is_invariant else detail, found.orientation_matters)
