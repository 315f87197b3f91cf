"""A track with a curve, a constrained relaxation and no reference: the energy to pull each crystal apart.

Six layers are opened in the middle, and relaxed with the outer two held. A small opening spreads into
elastic strain. A large one leaves two surfaces.
"""

from dataclasses import dataclass

import numpy as np
from ase.constraints import FixAtoms
from ase.units import J, m

from grainbench.core.engine import Relaxation
from grainbench.core.results import Result, sound
from grainbench.core.stage import Cost, Stage
from grainbench.core.track import Track
from grainbench.core.values import Axis, Quantity, state_of
from grainbench.stages.bulk import BULK, crystal_of


def opened(crystal, layers, opening):
    """The close-packed layers of a crystal, an atom each, with the upper half lifted by `opening`."""
    atoms = crystal.atoms()
    atoms *= (1, 1, -(-layers // len(atoms)))
    normal = np.cross(*atoms.cell[:2]) / atoms.cell.area(2)
    atoms.positions[len(atoms) // 2 :] += opening * normal
    atoms.cell[2] += opening * normal
    atoms.set_constraint(FixAtoms([0, len(atoms) - 1]))
    return atoms


@dataclass(frozen=True, kw_only=True)
class Opened(Result):
    energies: list[float]  # J/m², at each opening


@dataclass(frozen=True)
class Open(Stage):
    # A stage's own fields are part of its key, so an edit to them is computed again.
    openings: tuple[float, ...] = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0)  # Å
    layers: int = 6

    name = "open"
    version = 1
    result = Opened
    method_settings = ("fmax", "max_steps")

    def needs(self, task):
        return [BULK.task(task.subject)]

    def cost(self, task, method):
        return Cost(atoms=self.layers, steps=15 * len(self.openings))

    def compute(self, task, runner):
        crystal = crystal_of(task.subject, runner)
        how = Relaxation("bfgs", "fixed", runner.method.fmax, runner.method.max_steps)

        def pull():
            starts = [opened(crystal, self.layers, opening) for opening in self.openings]
            cells = [sound(runner.engine.relax(start, how)) for start in starts]
            return Opened(energies=[(one.energy - cells[0].energy) / one.area * m**2 / J for one in cells])

        return runner.once(task, pull)


OPEN = Open()
CRYSTALS = ("crystal", "crystals")


class OpeningTrack(Track):
    name = "opening"
    quantities = (
        Quantity("opening", "energy of opening", "E", "J/m²", noun=CRYSTALS, x=Axis("opening", "Å")),
        Quantity("work", "work of opening", "W", "J/m²", noun=CRYSTALS, predicted=True),
    )

    def tasks(self):
        return map(OPEN.task, self.scope.parents)

    def rows(self, results):
        import pandas as pd

        rows = []
        for task in self.tasks():
            row = {
                "item": task.item,
                "element": task.subject.element,
                "state": state_of(results.outcome(task)),
            }
            energies = getattr(results.result(task), "energies", [np.nan] * len(OPEN.openings))
            for opening, energy in zip(OPEN.openings, energies, strict=True):
                rows.append(row | {"quantity": "opening", "x": opening, "value": energy})
            rows.append(row | {"quantity": "work", "value": energies[-1]})
        return pd.DataFrame(rows)
