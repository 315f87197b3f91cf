"""Find the cells that a campaign has stored, or started from."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ase import Atoms

from grainbench.campaign.execute import stored_study
from grainbench.campaign.plan import Plan
from grainbench.core.boundary import Boundary
from grainbench.core.errors import NONE
from grainbench.core.potential import Potential
from grainbench.core.results import Failure, Record, decode
from grainbench.export.items import Item
from grainbench.geometry.cells import upright
from grainbench.geometry.cleave import boundary_planes, slab_indices
from grainbench.geometry.merge import LOWER, UPPER
from grainbench.reference.gbdb import dft_cell
from grainbench.simulate.picks import picked_start, work_of_separation
from grainbench.simulate.study import Ledger
from grainbench.simulate.tasks import STARTS, Structure, Task, starts_for
from grainbench.store.ledger import Pending

STATES = ("initial", "relaxed", "cleaved", "failed", "dft")


@dataclass(frozen=True)
class Cell:
    item: Item
    potential: str | None  # None for DFT's own
    kind: str  # a start, `uncleaved`, `cleaved` or `dft`
    state: str  # `initial`, `relaxed`, `failed-bfgs` or `failed-fire`
    atoms: Atoms
    values: Record


class _Watched:
    """A ledger that notes what it is asked, since a study returns only the last optimiser's attempt."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.answers: dict[str, tuple[Task, Record]] = {}

    def once(
        self, task: Task, key: str, compute: Callable[[], Record], accept: Callable[[Record], bool]
    ) -> Record:
        record = self.ledger.once(task, key, compute, accept)
        self.answers[key] = task, record
        return record


class StoredCells:
    """One potential's cells. Those that are not finished, or that cannot be made, are left out."""

    def __init__(self, plan: Plan, potential: Potential, protocol: str | None) -> None:
        self.plan, self.potential, self.protocol = plan, potential, protocol
        self.study = stored_study(plan, potential)
        self.study.ledger = self._watched = _Watched(self.study.ledger)

    def cells(self, item: Item, states: Sequence[str]) -> Iterator[Cell]:
        own = self._starts(item) if item.boundary and self.protocol else item.sides
        # An excluded pair has no cells.
        own = {kind: task for kind, task in own.items() if "exclusion" not in self._result(task)}
        for kind, task in own.items() if "initial" in states else ():
            with suppress(Pending, Failure):
                yield self._cell(item, kind, "initial", self._start_cell(task), {})
        relaxed = (own if "relaxed" in states else {}) | (item.sides if "cleaved" in states else {})
        for kind, task in relaxed.items():
            if "energy" in (record := self._result(task)):
                values = record | ({} if kind in STARTS else {"gamma": None, "wsep": self._wsep(item)})
                yield self._cell(item, kind, "relaxed", decode(record["structure"]), values)
        if "failed" in states:
            starts = starts_for(item.boundary, self.plan.protocols) if item.boundary else []
            tasks = {start: Task(start, item.boundary) for start in starts if item.boundary} | item.sides
            for kind, task in tasks.items():
                yield from self._failed(item, kind, task)

    def error(self, item: Item, quantity: str) -> float | None:
        """The potential's `gamma` or `wsep` less DFT's, where there are both."""
        if quantity == "wsep":
            value, reference = self._wsep(item), item.dft_wsep
        elif item.boundary:
            value = next((self._result(task).get("gamma") for task in self._starts(item).values()), None)
            reference = item.boundary.dft_gb_energy
        else:
            return None
        return None if value is None or reference is None else value - reference

    def _starts(self, item: Item) -> dict[str, Task]:
        assert item.boundary and self.protocol
        with suppress(Pending):
            if starts_for(item.boundary, (self.protocol,)):
                start = picked_start(self.study, item.boundary, self.protocol)
                return {start: Task(start, item.boundary)}
        return {}

    def _result(self, task: Task) -> Record:
        try:
            return self.study.result(task)
        except Pending:
            return {}

    def _wsep(self, item: Item) -> float | None:
        if not item.sides:
            return None
        uncleaved, cleaved = (self._result(item.sides[side]) for side in ("uncleaved", "cleaved"))
        return work_of_separation(uncleaved, cleaved, item.n_planes)

    def _start_cell(self, task: Task) -> Atoms:
        if isinstance(task.subject, Structure):
            assert task.subject.atoms is not None
            return task.subject.atoms.copy()
        return self.study.start_cell(task)

    def _failed(self, item: Item, kind: str, task: Task) -> Iterator[Cell]:
        self._watched.answers.clear()
        if self._result(task).get("error", NONE) == NONE:
            return
        attempts = [found for found in self._watched.answers.values() if "algo" in found[1]]
        # The last task asked for is the one that failed, which may be the bulk crystal.
        for asked, record in attempts:
            if asked == attempts[-1][0] and record["error"] != NONE and "structure" in record:
                name = f"{kind}-bulk" if asked.kind == "bulk" else kind
                yield self._cell(item, name, f"failed-{record['algo']}", decode(record["structure"]), record)

    def _cell(self, item: Item, kind: str, state: str, atoms: Atoms, values: Record) -> Cell:
        if item.boundary and item.boundary.cells_file and "grain" not in atoms.arrays:
            if kind == "dft_start":
                _label_grains(atoms, _dft_cell(item.boundary, "relaxed"))
            elif kind in item.sides:
                _label_grains(atoms, _dft_cell(item.boundary, "initial"))
        return Cell(item, self.potential.name, kind, state, atoms, values)


def dft_cells(item: Item) -> Iterator[Cell]:
    boundary = item.boundary
    if boundary and boundary.cells_file:
        yield (initial := Cell(item, None, "dft", "initial", _dft_cell(boundary, "initial"), {}))
        if boundary.has_relaxed_cell:
            yield replace(initial, state="relaxed", atoms=_dft_cell(boundary, "relaxed"))


def _dft_cell(boundary: Boundary, state: str) -> Atoms:
    atoms = upright(dft_cell(boundary, state))
    # A relaxed cell's layers may be blurred, so it is split where the database puts the boundaries.
    planes = boundary_planes(atoms) if state == "initial" else (0.0, 0.5)
    atoms.new_array("grain", (slab_indices(atoms, planes) % 2).choose((UPPER, LOWER)))
    return atoms


def _label_grains(atoms: Atoms, origin: Atoms) -> None:
    """A cell that started from one of DFT's has kept its atoms' order."""
    atoms.new_array("grain", origin.arrays["grain"])
