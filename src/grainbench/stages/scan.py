"""The stage that scans the γ-surface: the static boundary energy at each in-plane shift."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from ase import Atoms

from grainbench.core.boundary import Boundary
from grainbench.core.engine import Engine
from grainbench.core.errors import DIVERGED
from grainbench.core.method import Method
from grainbench.core.results import Failure, Json, Result, unpacked
from grainbench.core.stage import AnyTask, Cost, Stage, Task, TaskRunner
from grainbench.geometry.bicrystal import Bicrystal
from grainbench.geometry.crystals import Crystal
from grainbench.geometry.merge import NoMergeError
from grainbench.stages.build import (
    BUILD,
    approximate_atoms,
    bicrystal_of,
    on_reference_boundary,
    unmerged_cell,
)
from grainbench.stages.excess import Excess, excess_identity, excess_of, references_of

TIE = 1e-4  # J/m²; of the shifts within this of the lowest γ, the first is taken
_ATOMS_PER_REQUEST = 50_000


@dataclass(frozen=True, kw_only=True)
class Scanned(Result):
    shift_a: float
    shift_b: float
    surface: list[float | None] | None = None  # γ at point i·grid + j; None where the merge fails

    @property
    def shift(self) -> tuple[float, float]:
        return self.shift_a, self.shift_b


ScanTask = Task[Boundary, Scanned]


class Scan(Stage[Boundary, Scanned]):
    name = "scan"
    version = 1
    result = Scanned
    uses_symmetry = True
    pictured = ("scan",)

    def needs(self, task: ScanTask) -> Sequence[AnyTask]:
        return [*references_of(task.subject), BUILD.task(task.subject)]

    def identity(self, task: ScanTask, method: Method) -> tuple[object, ...]:
        built = BUILD.task(task.subject).key(method)
        return (
            task.kind,
            built,
            method.merge_ratio,
            method.grid,
            method.scan_symmetry,
            *excess_identity(task.subject, method),
        )

    def cost(self, task: ScanTask, method: Method) -> Cost:
        # Symmetry leaves at most about a quarter of the reference set's points.
        points = method.grid**2 / (4 if method.scan_symmetry and not task.subject.user_cell else 1)
        return Cost(approximate_atoms(task.subject, method.grain_thickness), points=points)

    def exact_cost(self, task: ScanTask, method: Method) -> Cost:
        return replace(self.cost(task, method), points=_point_count(task.subject, method))

    def compute(self, task: ScanTask, runner: TaskRunner) -> Scanned | Failure:
        boundary, method = task.subject, runner.method
        excess, use_symmetry = excess_of(boundary, runner), method.scan_symmetry and runner.is_invariant
        return runner.once(
            task,
            lambda: scan(runner.engine, bicrystal_of(boundary, runner), excess, method.grid, use_symmetry),
        )

    def picture(self, outcome: Scanned | Failure) -> Json | None:
        if isinstance(outcome, Failure) or outcome.surface is None:
            return None
        surface = [None if gamma is None else round(gamma, 3) for gamma in outcome.surface]
        return {"surface": surface, "shift": list(outcome.shift)}

    def as_shipped(self, task: ScanTask) -> ScanTask:
        return on_reference_boundary(task)


SCAN = Scan()


def scan(
    engine: Engine, bicrystal: Bicrystal, excess: Excess, grid: int, use_symmetry: bool
) -> Scanned | Failure:
    representatives = _representatives(bicrystal, grid, use_symmetry)
    gammas = np.full(grid * grid, np.nan)
    atom_calls, model_seconds = 0, 0.0
    for cells in _requests(bicrystal, np.unique(representatives).tolist(), grid):
        answer = engine.energies(list(cells.values()))
        if isinstance(answer, Failure):
            return replace(answer, message=f"in the scan: {answer.message}")
        for (point, atoms), energy in zip(cells.items(), answer.energies, strict=True):
            gammas[point] = excess.gamma(energy, atoms)
        atom_calls += answer.atom_calls
        model_seconds += answer.model_seconds
    surface = gammas[representatives]
    if np.isnan(surface).all():
        return Failure(error=DIVERGED, message="every shift merges into an endless chain; lower merge_ratio")
    i, j = divmod(int(np.flatnonzero(surface <= np.nanmin(surface) + TIE)[0]), grid)
    return Scanned(
        shift_a=i / grid,
        shift_b=j / grid,
        surface=[None if np.isnan(gamma) else gamma for gamma in surface.tolist()],
        atom_calls=atom_calls,
        model_seconds=model_seconds,
    )


def _representatives(bicrystal: Bicrystal, grid: int, use_symmetry: bool) -> np.ndarray:
    """For each grid point, the equivalent point that is evaluated in its place."""
    from grainbench.geometry.symmetry import equivalent_shifts  # loads SciPy

    is_pure = len(set(bicrystal.atoms.numbers)) == 1  # the symmetry search ignores the elements
    return equivalent_shifts(bicrystal, grid) if use_symmetry and is_pure else np.arange(grid * grid)


@cache
def _point_count(boundary: Boundary, method: Method) -> int:
    if boundary.user_cell:
        atoms = unpacked(boundary.user_cell.cell)
    else:
        atoms = unmerged_cell(boundary, Crystal.of(boundary.elemental), method.grain_thickness)
    return len(set(_representatives(Bicrystal(atoms, 0), method.grid, method.scan_symmetry)))


def _requests(bicrystal: Bicrystal, points: list[int], grid: int) -> Iterator[dict[int, Atoms]]:
    cells: dict[int, Atoms] = {}
    for point in points:
        try:
            cells[point] = bicrystal.shifted(point // grid / grid, point % grid / grid, break_chains=False)
        except NoMergeError:
            continue
        if len(cells) * len(bicrystal.atoms) >= _ATOMS_PER_REQUEST:
            yield cells
            cells = {}
    if cells:
        yield cells
