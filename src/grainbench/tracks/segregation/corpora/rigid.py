"""The stage that gives a relaxed frame's rigid work of separation, at its weakest plane."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grainbench.core.method import Method
from grainbench.core.results import Failure, Result, decode
from grainbench.core.stage import AnyTask, Cost, Stage, Task, TaskRunner
from grainbench.geometry.cleave import opened
from grainbench.stages.cleave import work_of_separation
from grainbench.stages.counting_engine import CountingEngine
from grainbench.stages.frames import FRAME, HostFrame
from grainbench.stages.relaxation import made_with
from grainbench.stages.weakest_plane import MOST_PLANES, weakest_plane


@dataclass(frozen=True, kw_only=True)
class RigidWork(Result):
    wsep: float


RigidTask = Task[HostFrame, RigidWork]


class RigidCleave(Stage[HostFrame, RigidWork]):
    """The frame is an upright slab, with a boundary at its middle. Planes by its solute are tried too."""

    name = "rigidframe"
    result = RigidWork

    def needs(self, task: RigidTask) -> Sequence[AnyTask]:
        return [FRAME.task(task.subject)]

    def identity(self, task: RigidTask, method: Method) -> tuple[object, ...]:
        return self.name, FRAME.task(task.subject).key(method), made_with(method.optimiser)

    def cost(self, task: RigidTask, method: Method) -> Cost:
        return Cost(task.subject.n_atoms, points=MOST_PLANES)

    def compute(self, task: RigidTask, runner: TaskRunner) -> RigidWork | Failure:
        def cleave() -> RigidWork:
            from grainbench.geometry.regions import widest_gap  # loads SciPy

            relaxed, engine = runner.need(FRAME.task(task.subject)), CountingEngine(runner.engine)
            atoms = decode(relaxed.structure)
            heights = atoms.get_scaled_positions()[:, 2]
            solutes = heights[np.not_equal(atoms.get_chemical_symbols(), task.subject.host.element)]
            plane = weakest_plane(engine, atoms, widest_gap(heights) + 0.5, *solutes)
            (apart,) = engine.energies([opened(atoms, [plane])])
            return engine.with_cost(
                RigidWork(wsep=work_of_separation(relaxed.energy, apart, 1, relaxed.area))
            )

        return runner.once(task, cleave)


RIGID = RigidCleave()
