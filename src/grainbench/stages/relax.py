"""The stage that relaxes a boundary from one of its starts, and measures γ and the excess volume."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from ase import Atoms

from grainbench.core.boundary import Boundary
from grainbench.core.engine import Relaxation
from grainbench.core.method import Method
from grainbench.core.results import Excluded, Failure, Relaxed, decode
from grainbench.core.stage import AnyTask, Cost, Task, TaskRunner
from grainbench.geometry.cells import with_plane_of
from grainbench.geometry.crystals import Crystal
from grainbench.reference.datasets.dft_cells import at_lattice, with_grains
from grainbench.stages.build import BUILD, approximate_atoms, bicrystal_of, on_reference_boundary
from grainbench.stages.bulk import BULK, crystal_of
from grainbench.stages.excess import Excess, excess_identity, excess_of, references_of
from grainbench.stages.relaxation import Relaxing, as_configured, expected_steps
from grainbench.stages.scan import SCAN

_STEPS_PER_ROOT_ATOM = {"zero": 4.6, "shifted": 6.0, "dft_start": 3.5}
STARTS = tuple(_STEPS_PER_ROOT_ATOM)
_SHARE_OF_ZERO_SHIFTS = 0.4


@dataclass(frozen=True, kw_only=True)
class RelaxedBoundary(Relaxed):
    gamma: float  # J/m²
    excess_volume: float  # Å
    gamma_ends: list[float] | None = None  # for a non-stoichiometric cell, γ at each of `UserCell.ends`


RelaxTask = Task[Boundary, RelaxedBoundary]


class Relax(Relaxing[Boundary, RelaxedBoundary]):
    """A task's kind names its starting structure, one of `STARTS`."""

    name = "relax"
    version = 1
    result = RelaxedBoundary
    pictured = STARTS
    is_scored = True

    def needs(self, task: RelaxTask) -> Sequence[AnyTask]:
        scan = [SCAN.task(task.subject)] if task.kind == "shifted" else []
        return [*references_of(task.subject), BUILD.task(task.subject), *scan]

    def reuses(self, task: RelaxTask) -> Sequence[AnyTask]:
        return [self.task(task.subject, "zero")] if task.kind == "shifted" else []

    def identity(self, task: RelaxTask, method: Method) -> tuple[object, ...]:
        boundary = task.subject
        if task.kind == "zero":
            built = BUILD.task(boundary).key(method)
            return task.kind, built, method.merge_ratio, method.fmax, *excess_identity(boundary, method)
        if task.kind == "shifted":
            return task.kind, SCAN.task(boundary).key(method), method.fmax
        return task.kind, BULK.task(boundary.parent).key(method), boundary.cells_hash, method.fmax

    def cost(self, task: RelaxTask, method: Method) -> Cost:
        from_dft = task.kind == "dft_start" and task.subject.dft_n_atoms
        atoms = from_dft or approximate_atoms(task.subject, method.grain_thickness)
        steps = expected_steps(_STEPS_PER_ROOT_ATOM[task.kind], atoms, method)
        return Cost(atoms, steps, chance_of_reuse=_SHARE_OF_ZERO_SHIFTS)

    def compute(self, task: RelaxTask, runner: TaskRunner) -> RelaxedBoundary | Failure | Excluded:
        if task.kind == "shifted" and runner.need(SCAN.task(task.subject)).shift == (0, 0):
            return runner.result(self.task(task.subject, "zero"))
        return super().compute(task, runner)

    def variant(self, task: RelaxTask, runner: TaskRunner) -> str:
        """A screened scan has the full one's key, and may pick another shift."""
        return (
            "/screened" if task.kind == "shifted" and runner.need(SCAN.task(task.subject)).evaluated else ""
        )

    def start(self, task: RelaxTask, runner: TaskRunner) -> Atoms:
        boundary = task.subject
        if task.kind == "dft_start":
            built = decode(runner.need(BUILD.task(boundary)).structure)
            return dft_start_cell(boundary, crystal_of(boundary.elemental, runner), built)
        shift = runner.need(SCAN.task(boundary)).shift if task.kind == "shifted" else ()
        return bicrystal_of(boundary, runner).shifted(*shift)

    def how(self, task: RelaxTask, method: Method) -> Relaxation:
        return as_configured("fixed" if task.subject.is_slab else "normal", method)

    def measure(self, task: RelaxTask, relaxed: Relaxed, runner: TaskRunner) -> RelaxedBoundary:
        return measured(relaxed, excess_of(task.subject, runner))

    def for_export(self, task: RelaxTask, atoms: Atoms) -> Atoms:
        return with_grains(task.subject, task.subject.dft_state, atoms) if task.kind == "dft_start" else atoms

    def as_shipped(self, task: RelaxTask) -> RelaxTask:
        return on_reference_boundary(task)


RELAX = Relax()


def measured(relaxed: Relaxed, excess: Excess) -> RelaxedBoundary:
    atoms = decode(relaxed.structure)
    return RelaxedBoundary(
        **{field.name: getattr(relaxed, field.name) for field in fields(Relaxed)},
        gamma=excess.gamma(relaxed.energy, atoms),
        excess_volume=excess.volume(atoms),
        gamma_ends=excess.gammas(relaxed.energy, atoms) if excess.ends else None,
    )


def hybrid_start(boundary: Boundary) -> str:
    """The start that is nearest to how DFT's value was made."""
    if boundary.scored_from_dft:
        return "dft_start"
    return "shifted" if boundary.type in ("twist", "twin") else "zero"


def dft_start_cell(boundary: Boundary, crystal: Crystal, ideal: Atoms) -> Atoms:
    """DFT's relaxed cell, mapped into the in-plane cell of the `ideal` build."""
    return with_plane_of(at_lattice(boundary, boundary.dft_state, crystal), ideal)
