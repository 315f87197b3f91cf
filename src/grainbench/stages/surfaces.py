"""The stage that relaxes, for each free surface of a user's slab, a single crystal with two such faces."""

from collections.abc import Sequence

from ase import Atoms

from grainbench.core.boundary import Boundary
from grainbench.core.engine import Relaxation
from grainbench.core.method import Method
from grainbench.core.results import Relaxed, decode
from grainbench.core.stage import AnyTask, Cost, Task, TaskRunner
from grainbench.geometry.merge import LOWER, UPPER
from grainbench.geometry.user_cells import surface_slab
from grainbench.stages.build import BUILD, approximate_atoms
from grainbench.stages.bulk import BULK, bond_length
from grainbench.stages.relaxation import Relaxing, as_configured, expected_steps

_GRAINS = {"bottom": LOWER, "top": UPPER}
_STEPS_PER_ROOT_ATOM = 2.5
SurfaceTask = Task[Boundary, Relaxed]


class Surface(Relaxing[Boundary, Relaxed]):
    name = "surface"
    version = 1
    result = Relaxed
    is_scored = True

    def tasks_of(self, boundary: Boundary) -> list[SurfaceTask]:
        return [self.task(boundary, face) for face in _GRAINS if boundary.is_slab]

    def needs(self, task: SurfaceTask) -> Sequence[AnyTask]:
        return [BULK.task(task.subject.parent), BUILD.task(task.subject)]

    def identity(self, task: SurfaceTask, method: Method) -> tuple[object, ...]:
        return self.name, task.kind, BUILD.task(task.subject).key(method), method.fmax

    def cost(self, task: SurfaceTask, method: Method) -> Cost:
        atoms = approximate_atoms(task.subject, method.grain_thickness) // 2
        return Cost(atoms, expected_steps(_STEPS_PER_ROOT_ATOM, atoms, method))

    def start(self, task: SurfaceTask, runner: TaskRunner) -> Atoms:
        boundary, grain = task.subject, _GRAINS[task.kind]
        assert boundary.user_cell is not None
        slab = decode(runner.need(BUILD.task(boundary)).structure)
        centre = boundary.user_cell.centres[grain - LOWER]
        return surface_slab(slab, centre, grain, bond_length(boundary.parent, runner))

    def how(self, task: SurfaceTask, method: Method) -> Relaxation:
        return as_configured("fixed", method)

    def measure(self, task: SurfaceTask, relaxed: Relaxed, runner: TaskRunner) -> Relaxed:
        return relaxed


SURFACE = Surface()
