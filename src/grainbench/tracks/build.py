"""A boundary's two grains at the potential's own lattice, before any shift or merge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import ceil

from ase import Atoms

from grainbench.core.boundary import Boundary
from grainbench.core.errors import InputError
from grainbench.core.method import Method
from grainbench.core.results import Cell, Failure, R, Result, decode, encode
from grainbench.core.stage import AnyTask, Bench, Cost, Stage, Task
from grainbench.geometry.basal import basal_cell
from grainbench.geometry.bicrystal import Bicrystal
from grainbench.geometry.cells import plane_area
from grainbench.geometry.crystals import BASAL_STACKING, Crystal
from grainbench.reference.gbdb import dft_cell, reference_boundaries
from grainbench.tracks.bulk import BULK, crystal_of


@dataclass(frozen=True, kw_only=True)
class Built(Result):
    area: float
    grain_thickness: float
    build_variant: str
    structure: Cell | None = None


BuildTask = Task[Boundary, Built]


class Build(Stage[Boundary, Built]):
    name = "build"
    version = 1
    result = Built
    uses_model = False

    def needs(self, task: BuildTask) -> Sequence[AnyTask]:
        return [BULK.task(task.subject.parent)]

    def identity(self, task: BuildTask, method: Method) -> tuple[object, ...]:
        boundary = task.subject
        shape: object = boundary.rotation_axis, round(boundary.rotation_angle, 6), boundary.gb_plane
        if boundary.parent.hexagonal and boundary.cells_hash:
            shape = boundary.cells_hash
        return task.kind, BULK.task(boundary.parent).key(method), shape, method.grain_thickness

    def cost(self, task: BuildTask, method: Method) -> Cost:
        return Cost(approximate_atoms(task.subject, method.grain_thickness))

    def compute(self, task: BuildTask, bench: Bench) -> Built | Failure:
        def build() -> Built:
            crystal = crystal_of(task.subject.parent, bench)
            built = Bicrystal(unmerged_cell(task.subject, crystal, bench.method.grain_thickness), 0)
            return Built(
                area=plane_area(built.atoms),
                grain_thickness=built.grain_thickness,
                build_variant=built.build_variant,
                structure=encode(built.atoms),
            )

        return bench.once(task, build)

    def as_shipped(self, task: BuildTask) -> BuildTask:
        return on_reference_boundary(task)


BUILD = Build()


def bicrystal_of(boundary: Boundary, bench: Bench) -> Bicrystal:
    atoms = decode(bench.need(BUILD.task(boundary)).structure)
    return Bicrystal(atoms, bench.method.merge_ratio * crystal_of(boundary.parent, bench).bond_length)


def unmerged_cell(boundary: Boundary, crystal: Crystal, thickness: float) -> Atoms:
    if boundary.parent.hexagonal and boundary.cells_file:
        return basal_cell(dft_cell(boundary, "initial"), crystal, thickness)
    # Only the jobs that build pay for importing pymatgen.
    from grainbench.geometry.csl import csl_cell

    return csl_cell(crystal, boundary.rotation_axis, boundary.rotation_angle, boundary.gb_plane, thickness)


def approximate_atoms(boundary: Boundary, thickness: float) -> int:
    """What a build holds before merging, at the parent's starting lattice, found without building it."""
    parent = boundary.parent
    # A grain is a whole number of periods, and a period is Σ primitive cells.
    per_period = boundary.sigma * (len(BASAL_STACKING[parent.prototype]) if parent.hexagonal else 1)
    period = per_period * Crystal.of(parent).volume_per_atom / boundary.area
    return 2 * per_period * ceil(thickness / period)


def check_size(boundary: Boundary, method: Method, place: str = "") -> None:
    """`place` says where the user gave the boundary."""
    atoms = approximate_atoms(boundary, method.grain_thickness)
    if atoms > method.max_atoms:
        raise InputError(
            f"{place and f'{place}: '}{boundary.gb_id} would hold about {atoms:,} atoms, "
            f"above method.max_atoms = {method.max_atoms:,}"
        )


def on_reference_boundary(task: Task[Boundary, R]) -> Task[Boundary, R]:
    """A user's cubic boundary may be a built-in one, described by other indices or another angle."""
    return task if task.subject.cells_file else replace(task, subject=_in_reference(task.subject))


@cache
def _in_reference(boundary: Boundary) -> Boundary:
    # Only a user's table pays for importing pymatgen.
    from grainbench.geometry.coincidence import Coincidence

    def signature(one: Boundary) -> object:
        return Coincidence(
            one.prototype, one.sigma, one.rotation_axis, one.rotation_angle, one.gb_plane
        ).signature

    alike = (b for b in reference_boundaries() if (b.parent, b.sigma) == (boundary.parent, boundary.sigma))
    return next(
        (b for b in alike if not b.parent.hexagonal and signature(b) == signature(boundary)), boundary
    )
