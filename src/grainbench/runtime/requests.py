"""The kinds of request. A new kind needs only a class here, since the pool and the wire take any."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import count
from typing import Protocol

import numpy as np
from ase import Atoms

from grainbench.core.engine import Answer, Call, Derivatives, Energies, Relaxation, Request, Steps
from grainbench.core.results import Failed, Failure, Relaxed, encode
from grainbench.geometry.cells import plane_area
from grainbench.runtime.faults import as_failure, check_answer


class GetEnergies(Request[Energies]):
    def steps(self) -> Steps[Energies]:
        answers = yield Call(self.cells, "energy")
        for answer in answers:
            check_answer(answer)
        return Energies(energies=[answer.energy for answer in answers])


class GetDerivatives(Request[Derivatives]):
    """The energy, forces and stress of one cell, from the same call that a relaxation makes."""

    def steps(self) -> Steps[Derivatives]:
        (answer,) = yield Call(self.cells, "stress")
        check_answer(answer)
        return Derivatives(energy=answer.energy, forces=answer.forces.tolist(), stress=answer.stress.tolist())


class Optimiser(Protocol):
    atoms: Atoms  # the cell to evaluate next, or the relaxed cell
    energy: float  # of the relaxed cell
    largest_force: float

    def tell(self, energy: float, forces: np.ndarray, stress: np.ndarray) -> bool:
        """Take the answer for `atoms`. Return True if converged, or else set `atoms` to the next cell."""


@dataclass(frozen=True)
class Relax(Request[Relaxed]):
    """Relax one cell within its constraints. A failure keeps the structure at which it happened."""

    how: Relaxation

    def steps(self) -> Steps[Relaxed]:
        from grainbench.runtime.optimisers.limits import at_step_cap, check_cell  # loads SciPy

        (start,), how = self.cells, self.how
        optimiser, last_answered = _optimiser_for(start, how), 0
        outcome: Relaxed | Failure
        try:
            for step in count():
                atoms = optimiser.atoms
                # An anneal's steps are short, so the cell is checked only when the anneal ends.
                if not 0 < step < how.anneal_steps:
                    check_cell(atoms, start.get_volume(), step)
                (answer,) = yield Call([atoms], "forces" if how.cell == "fixed" else "stress")
                last_answered = step
                check_answer(answer, f" at step {step}")
                if optimiser.tell(*_within_freedom(answer, how)):
                    break
                if step >= how.max_steps:
                    raise at_step_cap(optimiser.largest_force, step)
            atoms, energy = optimiser.atoms, optimiser.energy
            outcome = Relaxed(
                energy=energy, algo=how.algo, steps=0, n_atoms=len(atoms), area=plane_area(atoms)
            )
        except Failed as failed:
            outcome = failed.failure
        except (ArithmeticError, ValueError) as error:  # raised by the optimiser, on absurd forces
            outcome = as_failure(error)
        return replace(outcome, steps=last_answered, structure=encode(atoms))


def _optimiser_for(start: Atoms, how: Relaxation) -> Optimiser:
    # Each is imported only if it is used: ASE's optimisers take half a second.
    if how.cell == "paired":
        from grainbench.runtime.optimisers.paired import PairedBFGS

        return PairedBFGS(start, how)
    if how.is_preconditioned:
        from grainbench.runtime.optimisers.preconditioned import PreconditionedBFGS

        return PreconditionedBFGS(start, how.fmax, free_normal=how.cell == "normal")
    from grainbench.runtime.optimisers.plain import AseOptimiser

    return AseOptimiser(start, how)


def _within_freedom(answer: Answer, how: Relaxation) -> Answer:
    energy, forces, stress = answer.energy, answer.forces.copy(), answer.stress.copy()
    if how.is_of_parent:
        # No atom of the four parent crystals has a free coordinate.
        alike = 3 if how.cell == "cubic" else 2
        forces[:], stress[3:], stress[:alike] = 0, 0, stress[:alike].mean()
    if how.symmetry:
        # Every optimiser's step is linear in the forces that it has seen, so it keeps what they keep.
        forces = how.symmetry.project(forces)
    if how.cell == "layers":
        forces[:, :2] = 0
    return Answer(energy, forces, stress)
