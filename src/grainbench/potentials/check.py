"""Does a potential work here? Its environment, weights, head, device and elements, and its derivatives."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from ase import Atoms
from ase.stress import voigt_6_to_full_3x3_stress

from grainbench.core.boundary import Parent
from grainbench.core.engine import Engine
from grainbench.core.errors import InputError
from grainbench.core.potential import Potential
from grainbench.core.results import Failed, Failure, sound
from grainbench.geometry.crystals import Crystal
from grainbench.potentials import environments
from grainbench.potentials.process import ModelProcess

_STEP = 0.01  # Å: large enough for float32 energies, small enough for third derivatives
_STRAIN = 0.002
_SHARES = (1, 0.1, 0.01, 0.001, 0.0001)  # of both steps
_RELATIVE = 0.03


@dataclass(frozen=True)
class Finding:
    topic: str
    passed: bool
    detail: str
    is_warning: bool = False


def check_potential(
    potential: Potential,
    parents: Sequence[Parent],
    further: Callable[[Engine], Iterable[Finding]] = lambda engine: (),
) -> Iterator[Finding]:
    """`parents` are the campaign's crystals. Checks that depend on a failed one are left out."""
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
            yield from _check_derivatives(model, _rattled(crystals[0]))
            yield from further(model)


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


def _rattled(crystal: Crystal) -> Atoms:
    """Strained and rattled well away from equilibrium, where any scale or sign would give zero."""
    atoms = crystal.atoms() * (2, 2, 1 if crystal.c else 2)
    atoms.rattle(0.04 * crystal.bond_length, seed=1)
    strain = voigt_6_to_full_3x3_stress([-0.03, -0.02, -0.04, 0.01, -0.02, 0.03])
    atoms.set_cell(atoms.cell.array @ (np.eye(3) + strain), scale_atoms=True)
    return atoms


def _check_derivatives(model: ModelProcess, atoms: Atoms) -> Iterator[Finding]:
    """A table that ends above zero makes the energy jump as a pair crosses the cutoff.

    A difference across a jump is no derivative. A shorter step misses the jump, and mends no wrong force.
    """
    findings: dict[str, Finding] = {}
    for share in _SHARES:
        for finding in _differences(model, atoms, share):
            if not findings.setdefault(finding.topic, finding).passed and finding.passed:
                findings[finding.topic] = finding
        if all(finding.passed for finding in findings.values()):
            break
    yield from findings.values()


def _differences(model: ModelProcess, atoms: Atoms, share: float) -> Iterator[Finding]:
    probes = []
    for sign in (share, -share):
        for move in np.eye(6).reshape(6, 2, 3):
            probes.append(atoms.copy())
            probes[-1].positions[:2] += sign * _STEP * move
        for component in np.eye(6):
            strain = voigt_6_to_full_3x3_stress(component * [1, 1, 1, 0.5, 0.5, 0.5])
            probes.append(atoms.copy())
            probes[-1].set_cell(atoms.cell.array @ (np.eye(3) + sign * _STRAIN * strain), scale_atoms=True)
    try:
        claimed, answer = sound(model.derivatives(atoms)), sound(model.energies(probes))
    except Failed as failed:
        yield Finding("forces, stress", False, str(failed))
        return
    forward, backward = np.reshape(answer.energies, (2, 2, 6))
    slopes = (forward - backward) / (2 * share)
    yield _compared("forces", np.ravel(claimed.forces)[:6], -slopes[0] / _STEP, "eV/Å")
    yield _compared("stress", np.array(claimed.stress), slopes[1] / _STRAIN / atoms.get_volume(), "eV/Å³")


def _compared(topic: str, claimed: np.ndarray, numerical: np.ndarray, unit: str) -> Finding:
    difference, scale = np.abs(claimed - numerical).max(), np.abs(numerical).max()
    passed = bool(difference < _RELATIVE * scale)  # not ≤: rounding can leave both at zero
    verdict = "match" if passed else "do not match"
    return Finding(
        topic, passed, f"finite differences {verdict}: off by {difference:.2g} in {scale:.2g} {unit}"
    )
