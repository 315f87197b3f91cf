"""The stage that relaxes a repeated boundary, whole or cleaved, with a solute on one atom's site."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from ase import Atoms
from ase.geometry import find_mic

from grainbench.core.engine import Relaxation
from grainbench.core.method import Method
from grainbench.core.results import Relaxed, decode
from grainbench.core.stage import AnyTask, Cost, Task, TaskRunner
from grainbench.geometry.merge import UPPER
from grainbench.stages.frames import STEPS_PER_ROOT_ATOM
from grainbench.stages.relaxation import Relaxing, as_configured, expected_steps
from grainbench.tracks.segregation.settings import VACANCY, elements_of
from grainbench.tracks.segregation.sites import SITES, Host, cleaved

WHOLE, CLEAVED = "whole", "cleaved"
_MOVED, _LOCAL = 0.2, 2.0  # Å; and bonds from the solute, within which atoms may move further


@dataclass(frozen=True)
class Placement:
    """A solute on one atom's site of a host. With no atom, the host alone."""

    host: Host
    solute: str = ""
    atom: int | None = None

    @property
    def item(self) -> str:
        return " ".join(
            filter(None, (self.host.item, self.solute, "" if self.atom is None else f"on atom {self.atom}"))
        )

    @property
    def elements(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.host.elements, *(elements_of(self.solute) if self.solute else ())]))

    @property
    def part(self) -> str:
        return self.host.part


@dataclass(frozen=True, kw_only=True)
class Placed(Relaxed):
    collapsed: bool  # the boundary changed into another structure


PlacementTask = Task[Placement, Placed]


class PlacementStage(Relaxing[Placement, Placed]):
    """Relaxes one placement. Its tasks are not planned: the sites depend on the relaxed boundary."""

    name = "placement"
    version = 1
    result = Placed

    def needs(self, task: PlacementTask) -> Sequence[AnyTask]:
        host, is_on_surface = task.subject.host, task.kind == CLEAVED and task.subject.atom is not None
        return [SITES.task(host), *[self.task(Placement(host), CLEAVED)] * is_on_surface]

    def identity(self, task: PlacementTask, method: Method) -> tuple[object, ...]:
        # The settings that only choose sites are left out, so that a longer reach reuses a shorter one's.
        placement, host = task.subject, task.subject.host
        return self.name, task.kind, host.relaxed.key(method), host.spacing, placement.solute, placement.atom

    def cost(self, task: PlacementTask, method: Method) -> Cost:
        atoms = task.subject.host.approximate_atoms(method)
        # Only the solute's surroundings move, however large the cell.
        return Cost(atoms, expected_steps(STEPS_PER_ROOT_ATOM, 100, method))

    def start(self, task: PlacementTask, runner: TaskRunner) -> Atoms:
        atoms, atom = self._without_solute(task, runner), task.subject.atom
        if atom is not None and task.subject.solute == VACANCY:
            del atoms[atom]
        elif atom is not None:
            atoms.symbols[atom] = task.subject.solute
        return atoms

    def how(self, task: PlacementTask, method: Method) -> Relaxation:
        return as_configured("fixed", method)

    def measure(self, task: PlacementTask, relaxed: Relaxed, runner: TaskRunner) -> Placed:
        before, after = self._without_solute(task, runner), decode(relaxed.structure)
        atom, is_joined = task.subject.atom, task.kind == WHOLE
        return Placed(
            **vars(relaxed), collapsed=atom is not None and _has_collapsed(before, after, atom, is_joined)
        )

    def _without_solute(self, task: PlacementTask, runner: TaskRunner) -> Atoms:
        atoms = decode(runner.need(self.needs(task)[-1]).structure)
        return cleaved(atoms) if task.subject.atom is None else atoms


PLACE = PlacementStage()


def _has_collapsed(before: Atoms, after: Atoms, atom: int, is_joined: bool) -> bool:
    """Whether the whole boundary changed, by sliding off a saddle or migrating to the solute."""
    from grainbench.geometry.periodic import PeriodicAtoms  # loads SciPy

    own = np.arange(len(before))
    own = own if len(after) == len(own) else own[own != atom]
    moves, in_upper = after.positions - before.positions[own], after.arrays["grain"] == UPPER
    lower, upper = (np.median(moves[side], axis=0) for side in (~in_upper, in_upper))
    moves -= np.where(in_upper[:, None], upper, lower)
    sites = PeriodicAtoms(before)
    local = _LOCAL * float(np.median(sites.nearest(1)[0]))
    is_far = find_mic(before.positions[own] - before.positions[atom], before.cell)[1] > local
    has_slid = is_joined and np.linalg.norm((upper - lower)[:2]) > _MOVED
    has_spread = (np.linalg.norm(moves[is_far], axis=1) > _MOVED).any()
    return bool(has_slid or has_spread or (sites.nearest_to(before.positions[own] + moves) != own).any())
