"""Every result of one potential: each taken from a ledger if it is known, and else computed."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Protocol

from ase import Atoms

from grainbench.core.boundary import Boundary, Parent
from grainbench.core.errors import DIVERGED, NONE, STEP_CAP
from grainbench.core.method import Method
from grainbench.core.results import Engine, Failure, Record, Relaxation, decode, encode
from grainbench.geometry.bicrystal import Bicrystal
from grainbench.geometry.cells import plane_area
from grainbench.geometry.cleave import opened
from grainbench.geometry.crystals import Crystal
from grainbench.geometry.merge import EndlessChainError
from grainbench.simulate import starts
from grainbench.simulate.scan import boundary_energy, scan
from grainbench.simulate.tasks import STARTS, Structure, Task

BULK_FMAX = 1e-4
BULK_MAX_STEPS = 300


class Ledger(Protocol):
    def once(
        self, task: Task, key: str, compute: Callable[[], Record], accept: Callable[[Record], bool]
    ) -> Record:
        """A known record under `key` that `accept` takes; failing that, compute one and keep it."""


class MemoryLedger:
    def __init__(self) -> None:
        self._records: dict[str, Record] = {}

    def once(
        self, task: Task, key: str, compute: Callable[[], Record], accept: Callable[[Record], bool]
    ) -> Record:
        if key not in self._records or not accept(self._records[key]):
            self._records[key] = compute()
        return self._records[key]


class Study:
    def __init__(self, engine: Engine, ledger: Ledger, method: Method) -> None:
        self.engine, self.ledger, self.method = engine, ledger, method

    def result(self, task: Task) -> Record:
        """A task whose prerequisite failed takes that prerequisite's error class."""
        try:
            if isinstance(task.subject, Parent):
                return self._bulk(task, task.subject)
            if isinstance(task.subject, Structure):
                return self._corpus_structure(task, task.subject)
            if task.kind == "build":
                return self._build(task, task.subject)
            if task.kind == "scan":
                return self._scan(task, task.subject)
            if task.kind in STARTS:
                return self._boundary(task, task.subject)
            return self._cleavage(task, task.subject)
        except Failure as failure:
            return failure.record()

    def start_cell(self, task: Task) -> Atoms:
        """The frame that a boundary's relaxation starts from."""
        boundary = task.subject
        assert isinstance(boundary, Boundary)
        if task.kind == "zero":
            return self.bicrystal(boundary).shifted()
        if task.kind == "shifted":
            picked = self._needed(Task("scan", boundary))
            return self.bicrystal(boundary).shifted(picked["shift_a"], picked["shift_b"])
        if task.kind == "dft_start":
            return starts.dft_start_cell(
                boundary, self.crystal(boundary.parent), self.bicrystal(boundary).atoms
            )
        if task.kind == "cleaved" and not boundary.cells_file:
            slabs = starts.built_slabs(self.bicrystal(boundary))
            assert slabs is not None
            return slabs
        atoms, planes = self._precursor(boundary)
        return opened(atoms, planes) if task.kind == "cleaved" else atoms

    def crystal(self, parent: Parent) -> Crystal:
        bulk = self._needed(Task("bulk", parent))
        return Crystal(parent.element, parent.prototype, bulk["a0"], bulk["c0"])

    def bicrystal(self, boundary: Boundary) -> Bicrystal:
        atoms = decode(self._needed(Task("build", boundary))["structure"])
        return Bicrystal(atoms, self.method.merge_ratio * self.crystal(boundary.parent).bond_length)

    def _needed(self, task: Task) -> Record:
        record = self.result(task)
        if record["error"] != NONE:
            where = f"bulk {task.item}: " if task.kind == "bulk" else ""
            raise Failure(record["error"], where + record["message"])
        return record

    def _bulk(self, task: Task, parent: Parent) -> Record:
        start = Crystal(parent.element, parent.prototype, parent.a, parent.c)

        def measure(atoms: Atoms, energy: float) -> Record:
            crystal = start.with_cell_of(atoms)
            return {
                "a0": crystal.a,
                "c0": crystal.c,
                "e0": energy / len(atoms),
                "v0": crystal.volume_per_atom,
            }

        how = Relaxation("bfgs", "hexagonal" if parent.hexagonal else "cubic", BULK_FMAX, BULK_MAX_STEPS)
        return self._best_available(task, start.atoms, how, measure)

    def _build(self, task: Task, boundary: Boundary) -> Record:
        crystal = self.crystal(boundary.parent)

        def compute() -> Record:
            built = Bicrystal(starts.unmerged_cell(boundary, crystal, self.method.grain_thickness), 0)
            return {
                "error": NONE,
                "structure": encode(built.atoms),
                "area": plane_area(built.atoms),
                "grain_thickness": built.grain_thickness,
                "build_variant": built.build_variant,
            }

        return self._once(task, task.key(self.method), compute)

    def _scan(self, task: Task, boundary: Boundary) -> Record:
        e0 = self._needed(Task("bulk", boundary.parent))["e0"]
        self._needed(Task("build", boundary))
        return self._once(
            task,
            task.key(self.method),
            lambda: scan(
                self.engine, self.bicrystal(boundary), e0, self.method.grid, self.method.scan_symmetry
            ),
        )

    def _boundary(self, task: Task, boundary: Boundary) -> Record:
        bulk = self._needed(Task("bulk", boundary.parent))
        self._needed(Task("build", boundary))
        if task.kind == "shifted":
            picked = self._needed(Task("scan", boundary))
            if picked["shift_a"] == picked["shift_b"] == 0:
                return self.result(Task("zero", boundary))

        def measure(atoms: Atoms, energy: float) -> Record:
            area = plane_area(atoms)
            return {
                "gamma": boundary_energy(energy, len(atoms), bulk["e0"], area),
                "excess_volume": float(atoms.get_volume() - len(atoms) * bulk["v0"]) / (2 * area),
            }

        return self._best_available(task, partial(self.start_cell, task), self._how("normal"), measure)

    def _precursor(self, boundary: Boundary) -> tuple[Atoms, tuple[float, ...]]:
        if boundary.cells_file:
            return starts.reference_precursor(boundary, self.crystal(boundary.parent))
        return starts.built_precursor(self.bicrystal(boundary))

    def _cleavage(self, task: Task, boundary: Boundary) -> Record:
        self._needed(Task("bulk", boundary.parent))
        if not boundary.cells_file:
            bicrystal = self.bicrystal(boundary)
            if bicrystal.build_variant != "standard":
                return {"error": NONE, "exclusion": bicrystal.build_variant}
            # A slab with part of a layer missing is no surface, and its energy gives no W_sep.
            if starts.built_slabs(bicrystal) is None:
                return {"error": NONE, "exclusion": "incomplete_layers"}
            if task.kind == "uncleaved":
                return self.result(Task("zero", boundary))
        if task.kind == "rigid":
            return self._rigid(task, Task("uncleaved", boundary), partial(self._precursor, boundary))
        how = self._how("normal" if task.kind == "uncleaved" else "fixed")
        return self._best_available(task, partial(self.start_cell, task), how)

    def _corpus_structure(self, task: Task, structure: Structure) -> Record:
        atoms = structure.atoms
        assert atoms is not None
        if structure.planes:
            uncleaved = Task("structure", replace(structure, planes=()))
            return self._rigid(task, uncleaved, lambda: (atoms, structure.planes))
        return self._best_available(
            task, atoms.copy, self._how("normal" if structure.relax_normal else "fixed")
        )

    def _rigid(
        self, task: Task, uncleaved: Task, precursor: Callable[[], tuple[Atoms, tuple[float, ...]]]
    ) -> Record:
        relaxed = self._needed(uncleaved)

        def compute() -> Record:
            initial, planes = precursor()
            cleaved = opened(decode(relaxed["structure"]), planes, sides_from=initial)
            answer = self.engine.energies([cleaved])
            return answer | {"energy": answer.pop("energies", [None])[0], "structure": encode(cleaved)}

        return self._once(task, f"{task.key(self.method)}:{relaxed['algo']}", compute)

    def _how(self, cell: str) -> Relaxation:
        return Relaxation("bfgs", cell, self.method.fmax, self.method.max_steps)

    def _best_available(
        self,
        task: Task,
        start: Callable[[], Atoms],
        how: Relaxation,
        measure: Callable[[Atoms, float], Record] = lambda atoms, energy: {},
    ) -> Record:
        """BFGS, and FIRE from the same frame if BFGS itself failed. A flake never decides the optimiser."""

        def attempt(algo: str) -> Record:
            record = self.engine.relax(start(), replace(how, algo=algo))
            record["max_steps"] = how.max_steps
            if record["error"] != NONE:
                return record | {"algo": algo, "message": f"{algo.upper()}: {record['message']}"}
            atoms = decode(record["structure"])
            return (
                record | {"n_atoms": len(atoms), "area": plane_area(atoms)} | measure(atoms, record["energy"])
            )

        def holds_under_this_cap(record: Record) -> bool:
            if record["error"] == STEP_CAP:
                return bool(record["max_steps"] == how.max_steps)
            return bool(record.get("steps", 0) <= how.max_steps)

        for algo in ("bfgs", "fire"):
            key = f"{task.key(self.method)}:{algo}"
            record = self._once(task, key, partial(attempt, algo), holds_under_this_cap)
            if record["error"] not in (DIVERGED, STEP_CAP):
                break
        return record

    def _once(
        self,
        task: Task,
        key: str,
        compute: Callable[[], Record],
        accept: Callable[[Record], bool] = lambda record: True,
    ) -> Record:
        def timed() -> Record:
            started = time.perf_counter()
            try:
                record = compute()
            except EndlessChainError as error:
                record = {"error": DIVERGED, "message": f"{error}; lower merge_ratio"}
            return record | {"seconds": time.perf_counter() - started}

        return self.ledger.once(task, key, timed, accept)
