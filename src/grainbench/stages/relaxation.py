"""What all stages that relax a cell share: the best available of two optimisers."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import ClassVar, TypeVar

import numpy as np
from ase import Atoms

from grainbench.core.engine import CellFreedom, Engine, Relaxation
from grainbench.core.errors import DIVERGED, ENV_FLAKE, NONE, STEP_CAP
from grainbench.core.method import Method
from grainbench.core.results import PLAIN, PRECONDITIONED, Excluded, Failure, Json, R, Relaxed, Static, decode
from grainbench.core.stage import S, Stage, Task, TaskRunner
from grainbench.geometry.cells import side_view
from grainbench.geometry.cleave import OPENING
from grainbench.geometry.merge import NoMergeError

Measured = TypeVar("Measured", bound=Static)
_PRECONDITIONED_SHARE = 0.22  # of plain's steps


class Relaxing(Stage[S, Measured]):
    method_settings: ClassVar[tuple[str, ...]] = ("fmax",)
    judged_settings = ("max_steps", "optimiser")

    @abstractmethod
    def start(self, task: Task[S, Measured], runner: TaskRunner) -> Atoms:
        """The frame that the relaxation starts from."""

    @abstractmethod
    def how(self, task: Task[S, Measured], method: Method) -> Relaxation: ...

    @abstractmethod
    def measure(self, task: Task[S, Measured], relaxed: Relaxed, runner: TaskRunner) -> Measured: ...

    def for_export(self, task: Task[S, Measured], atoms: Atoms) -> Atoms:
        """One of its cells, as a file should hold it."""
        return atoms

    def compute(self, task: Task[S, Measured], runner: TaskRunner) -> Measured | Failure | Excluded:
        def stored(how: Relaxation) -> Measured | Failure:
            accept = partial(_will_do, how, runner.method)
            return runner.once(task, partial(self._attempt, task, how, runner), how.algo, accept)

        return best_available(self.how(task, runner.method), stored)

    def _attempt(self, task: Task[S, Measured], how: Relaxation, runner: TaskRunner) -> Measured | Failure:
        try:
            start = self.start(task, runner)
        except NoMergeError as error:
            return Failure(error=DIVERGED, message=f"{error}; lower merge_ratio", optimiser=_ran(how))
        outcome = attempt(runner.engine, start, how)
        return outcome if isinstance(outcome, Failure) else self.measure(task, outcome, runner)

    def picture(self, outcome: Measured | Failure) -> Json | None:
        """A side view, small enough to embed."""
        if outcome.structure is None:
            return None
        atoms = decode(outcome.structure)
        if not (np.isfinite(atoms.positions).all() and np.isfinite(atoms.cell.array).all()):
            return None
        # One boundary may lie on the cell's face; starting a quarter of the way up shows both whole.
        from_face = np.abs((atoms.get_scaled_positions()[:, 2] + 0.5) % 1 - 0.5).min() * atoms.cell[2, 2]
        start = 0.25 if from_face < OPENING / 3 else 0
        atoms.wrap(center=(0.5, 0.5, 0.5 + start))
        across, period = side_view(atoms)
        return {
            "normal": (atoms.positions[:, 2] - start * atoms.cell[2, 2]).round(2).tolist(),
            "across": across.round(2).tolist(),
            "period": round(period, 3),
            "grain": outcome.structure.get("grain"),
            "error": outcome.error if isinstance(outcome, Failure) else NONE,
        }


def best_available(how: Relaxation, relax: Callable[[Relaxation], R | Failure]) -> R | Failure:
    """BFGS, and FIRE from the same frame if BFGS itself failed. A flake never decides the optimiser."""
    for algo in ("bfgs", "fire"):
        outcome = relax(replace(how, algo=algo))
        if not isinstance(outcome, Failure) or outcome.error not in (DIVERGED, STEP_CAP):
            break
    return outcome


def attempt(engine: Engine, start: Atoms, how: Relaxation) -> Relaxed | Failure:
    outcome = replace(engine.relax(start, how), algo=how.algo, optimiser=_ran(how), max_steps=how.max_steps)
    if isinstance(outcome, Failure):
        return replace(outcome, message=f"{how.algo.upper()}: {outcome.message}")
    return outcome


def _ran(how: Relaxation) -> str:
    return PRECONDITIONED if how.is_preconditioned else PLAIN


def as_configured(cell: CellFreedom, method: Method) -> Relaxation:
    return Relaxation("bfgs", cell, method.fmax, method.max_steps, method.optimiser or PRECONDITIONED)


def expected_steps(per_root_atom: float, atoms: int, method: Method) -> float:
    """Plain steps to 0.01 eV/Å rise with the size of the cell. The factors are means over Cu, W and Zr."""
    steps = per_root_atom * atoms**0.5
    return min(steps if method.optimiser == PLAIN else _PRECONDITIONED_SHARE * steps, method.max_steps)


def _will_do(how: Relaxation, method: Method, stored: Relaxed | Failure) -> bool:
    """Neither the optimiser nor the cap is in a key. What ended within one cap is the same under a higher."""
    error = stored.error if isinstance(stored, Failure) else NONE
    if method.optimiser and how.algo == "bfgs" and error != ENV_FLAKE and stored.optimiser != _ran(how):
        return False
    return stored.max_steps == how.max_steps if error == STEP_CAP else stored.steps <= how.max_steps
