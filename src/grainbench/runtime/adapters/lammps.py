"""Any LAMMPS pair style that works with `units metal` and `atom_style atomic`.

`kwargs` holds `pair_style`, `pair_coeff` and, optionally, `commands` to run after them. Atom types
follow the order of `elements`.
"""

import ctypes
import os
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from ase import Atoms
from ase.calculators.calculator import Calculator, all_changes
from ase.geometry import minkowski_reduce
from ase.stress import full_3x3_to_voigt_6_stress
from lammps import LMP_STYLE_GLOBAL, LMP_TYPE_VECTOR, lammps

from grainbench.core.errors import InputError, unknown
from grainbench.core.potential import ModelSpec
from grainbench.runtime.adapters.lammps_commands import commands_of
from grainbench.runtime.model import Model

KEYS = ("pair_style", "pair_coeff", "commands")


def load(spec: ModelSpec) -> Model:
    for key in spec.kwargs:
        if key not in KEYS:
            raise InputError(unknown("LAMMPS setting", key, KEYS))
    if not (spec.elements and spec.kwargs.get("pair_style") and spec.kwargs.get("pair_coeff")):
        raise InputError("a LAMMPS potential needs `elements`, and `pair_style` and `pair_coeff` in `kwargs`")
    if spec.checkpoint or spec.head or spec.dtype == "float32" or spec.device not in ("auto", "cpu"):
        raise InputError("a LAMMPS potential has no checkpoint or head, and runs on the CPU in float64")

    elements = list(spec.elements)
    calculator = PairStyle(elements, commands_of(spec.kwargs), Path(spec.directory).resolve())
    return Model(calculator, elements=elements)


def _start() -> Any:
    # The wheel links to MPI, which pip puts where the dynamic loader does not look.
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("mpich") or ():
            if file.name in ("libmpi.so.12", "libmpi.12.dylib"):
                ctypes.CDLL(str(file.locate()), ctypes.RTLD_GLOBAL)
    # Otherwise LAMMPS silently replaces a missing file with one from there, which no fingerprint covers.
    os.environ.pop("LAMMPS_POTENTIALS", None)
    return lammps(cmdargs=["-log", "none", "-screen", "none", "-nocite"])


def _box(atoms: Atoms) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A lower-triangular box, the positions inside it, and the orthogonal map back to the atoms' frame."""
    # A reduced cell keeps the tilts, and so the number of ghost atoms, small.
    cell = np.array(minkowski_reduce(atoms.cell.complete(), atoms.pbc)[0])
    scaled = np.linalg.solve(cell.T, atoms.positions.T).T
    for axis in np.flatnonzero(~atoms.pbc):
        # LAMMPS drops an atom that lies beyond an open face.
        span = np.ptp(scaled[:, axis]) + 1
        scaled[:, axis] = (scaled[:, axis] - scaled[:, axis].min() + 0.5) / span
        cell[axis] *= span
    if np.linalg.det(cell) < 0:
        cell, scaled = -cell, -scaled
    q, r = np.linalg.qr(cell.T)
    signs = np.sign(np.diag(r))
    box = r.T * signs
    # An atom on a face can round to just outside it, and be dropped. Move the origin to the widest gap.
    scaled %= 1
    for axis in np.flatnonzero(atoms.pbc):
        ordered = np.sort(scaled[:, axis])
        gaps = np.diff(ordered, append=ordered[0] + 1)
        scaled[:, axis] -= ordered[gaps.argmax()] + gaps.max() / 2
    return box, scaled % 1 @ box, (q * signs).T


class PairStyle(Calculator):
    """One LAMMPS instance, which reads the potential once and is given new atoms at each call."""

    implemented_properties = ["energy", "free_energy", "forces", "stress"]  # noqa: RUF012

    def __init__(self, elements: list[str], commands: list[str], folder: Path) -> None:
        super().__init__()
        self.types = {symbol: number for number, symbol in enumerate(elements, 1)}
        self.commands = commands
        self.folder = folder
        self.lammps = _start()
        try:
            self._set_up()
        except RuntimeError as error:
            raise InputError(str(error)) from None

    def _run(self, *commands: str) -> None:
        for command in commands:
            try:
                self.lammps.command(command)
            except Exception as error:  # LAMMPS raises the base class
                self.ready = False
                raise RuntimeError(f"LAMMPS failed at {command!r}: {error}") from None

    def _set_up(self) -> None:
        before = Path.cwd()
        os.chdir(self.folder)
        try:
            self._run(
                "clear",
                "units metal",
                "atom_style atomic",
                "atom_modify map yes sort 0 0",
                "region cell prism 0 20 0 20 0 20 0 0 0 units box",
                f"create_box {len(self.types)} cell",
                "mass * 1.0",
                "neighbor 0.0 bin",
                *self.commands,
                "compute virial all pressure NULL virial",
                "thermo_style custom pe c_virial[*]",
                "thermo_modify norm no",
                "run 0 post no",
            )
        finally:
            os.chdir(before)
        self.ready = True

    def calculate(self, atoms: Any = None, properties: Any = None, system_changes: Any = all_changes) -> None:
        atoms = self.atoms if atoms is None else atoms
        super().calculate(atoms, properties, system_changes)
        self.results = {}
        if missing := set(atoms.symbols) - set(self.types):
            raise ValueError(f"this LAMMPS potential has no {', '.join(sorted(missing))}")
        if not (np.isfinite(atoms.positions).all() and np.isfinite(atoms.cell.array).all()):
            raise ValueError("the positions or the cell are not finite")
        if not self.ready:  # an error leaves LAMMPS in an unknown state
            self._set_up()

        box, positions, back = _box(atoms)
        (x, _, _), (xy, y, _), (xz, yz, z) = box.tolist()
        self._run(
            "delete_atoms group all",
            f"change_box all boundary {' '.join('p' if periodic else 'f' for periodic in atoms.pbc)}",
            f"change_box all x final 0 {x} y final 0 {y} z final 0 {z}"
            f" xy final {xy} xz final {xz} yz final {yz} units box",
        )
        count = len(atoms)
        types = [self.types[symbol] for symbol in atoms.get_chemical_symbols()]
        self.lammps.create_atoms(count, list(range(1, count + 1)), types, positions.ravel().tolist())
        self._run("run 0 post no")
        if self.lammps.get_natoms() != count:
            raise RuntimeError(f"LAMMPS kept {self.lammps.get_natoms()} of {count} atoms")

        arrays = self.lammps.numpy
        energy = float(self.lammps.get_thermo("pe"))
        forces = arrays.extract_atom("f")[np.argsort(arrays.extract_atom("id")[:count])]
        self.results = {"energy": energy, "free_energy": energy, "forces": forces @ back}
        if atoms.cell.rank == 3:
            bars = arrays.extract_compute("virial", LMP_STYLE_GLOBAL, LMP_TYPE_VECTOR)
            virial = bars[[0, 3, 4, 3, 1, 5, 4, 5, 2]].reshape(3, 3) * x * y * z
            # LAMMPS's own conversion factor, which differs from ASE's in the seventh digit.
            virial /= self.lammps.extract_global("nktv2p")
            self.results["stress"] = -full_3x3_to_voigt_6_stress(back.T @ virial @ back) / atoms.get_volume()
