"""Warnings about a potential's crystal: a wrong ground state, or elastic instability."""

from collections.abc import Callable, Iterator, Mapping
from math import inf

from grainbench.core.boundary import Parent
from grainbench.core.model_warnings import WRONG_GROUND_STATE, ModelWarning
from grainbench.core.results import Result
from grainbench.tracks.crystal.elastic import UNSTABLE
from grainbench.tracks.crystal.quantities import LATTICES
from grainbench.tracks.crystal.stage import CRYSTAL, CrystalTask, Measured

# In eV per atom. A model that cannot tell two stackings apart puts either a rounding error lower.
_LOWER_THAN_DFT, _PRECISION = 0.005, 1e-4


def crystal_warnings(
    parent: Parent, references: Mapping[str, float], outcome_of: Callable[[CrystalTask], Result | None]
) -> Iterator[ModelWarning]:
    tasks = CRYSTAL.tasks_of(parent)
    outcomes = {kind: outcome_of(task) for kind, task in tasks.items() if kind in (*LATTICES, "elastic")}
    measured = {kind: outcome for kind, outcome in outcomes.items() if isinstance(outcome, Measured)}
    gaps = {lattice: measured[lattice].values[f"e_{lattice}"] for lattice in LATTICES if lattice in measured}
    # Lacking a DFT value, assume that a reference crystal is DFT's ground state. A user's need not be.
    unknown = 0.0 if parent.from_dft else -inf
    lower = [
        f"{lattice} {parent.element} lies {-1e3 * gap:.1f} meV per atom below {parent.prototype}, "
        + _by_dft(references.get(f"e_{lattice}"))
        for lattice, gap in sorted(gaps.items(), key=lambda pair: pair[1])
        if gap < min(-_PRECISION, references.get(f"e_{lattice}", unknown) - _LOWER_THAN_DFT)
    ]
    if lower:
        yield ModelWarning(parent.element, WRONG_GROUND_STATE, f"{'; '.join(lower)}.")
    if "elastic" in measured and (instability := measured["elastic"].instability):
        yield ModelWarning(
            parent.element, UNSTABLE, f"{parent.prototype} {parent.element} is unstable: {instability}."
        )


def _by_dft(energy: float | None) -> str:
    if energy is None:
        return "with no DFT value to compare"
    return f"where DFT has it {abs(1e3 * energy):.1f} {'below' if energy < 0 else 'above'}"
