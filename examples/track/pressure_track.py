"""A whole track in one file: the pressure that holds each crystal at DFT's volume, which should be none."""

from dataclasses import dataclass

from ase.units import GPa

from grainbench.core.results import Result, sound
from grainbench.core.stage import Cost, Stage
from grainbench.core.track import Track
from grainbench.core.values import Quantity, state_of
from grainbench.geometry.crystals import Crystal


@dataclass(frozen=True, kw_only=True)
class Squeezed(Result):
    pressure: float


class Squeeze(Stage):
    name = "squeeze"
    version = 1
    result = Squeezed

    def cost(self, task, method):
        return Cost(atoms=2, steps=1)

    def compute(self, task, runner):
        def squeeze():
            answer = sound(runner.engine.derivatives(Crystal.of(task.subject).atoms()))
            return Squeezed(pressure=-sum(answer.stress[:3]) / 3 / GPa)

        return runner.once(task, squeeze)


SQUEEZE = Squeeze()


class PressureTrack(Track):
    name = "pressure"
    quantities = (Quantity("pressure", "pressure at DFT's volume", "P", "GPa", noun=("crystal", "crystals")),)
    row_files = ("pressure.csv",)

    def tasks(self):
        return map(SQUEEZE.task, dict.fromkeys(b.parent for b in self.scope.boundaries if b.parent.from_dft))

    def rows(self, results):
        import pandas as pd

        return pd.DataFrame(
            {
                "item": task.item,
                "element": task.subject.element,
                "quantity": "pressure",
                "value": getattr(results.result(task), "pressure", float("nan")),
                "reference": 0.0,
                "state": state_of(results.outcome(task)),
            }
            for task in self.tasks()
        )
