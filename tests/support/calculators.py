"""EMT that counts its calls and misbehaves on request. Tests copy this file beside their configs."""

import ctypes
import os
import time
from pathlib import Path

import numpy as np
from ase.calculators.emt import EMT


class Scripted(EMT):
    """`fault` strikes cells whose atom count is in `at` (by default, all but the crystal and its checks).

    With `flag`, it strikes only while that file exists. With `above`, it strikes only larger cells.
    """

    def __init__(self, fault=None, at=None, flag=None, scale=1.0, offset=0.0, weights=None, above=8):
        super().__init__()
        self.fault, self.at, self.offset = fault, at, offset
        # By its bare name in `kwargs`, the file would be a part of the model.
        self.flag = flag and flag.removeprefix("while:")
        self.scale = float(Path(weights).read_text()) if weights else scale
        self.above = above
        self.noise = np.random.default_rng(0)

    def calculate(self, atoms=None, properties=("energy",), system_changes=()):
        with Path("calls.txt").open("a") as log:
            print(atoms.get_chemical_formula(), file=log)
        hit = len(atoms) in self.at if self.at else len(atoms) > self.above
        fault = self.fault if hit and (self.flag is None or Path(self.flag).exists()) else None
        if fault == "raise":
            raise ValueError("this model is broken")
        if fault == "chatter":
            print("x" * 2000, flush=True)
        if fault == "oom":
            raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
        if fault == "segfault":
            ctypes.string_at(0)
        if fault == "stall":
            Path("stalled.tmp").write_text(str(os.getpid()))
            Path("stalled.tmp").replace("stalled.txt")
            while Path(self.flag).exists():
                time.sleep(0.1)
        super().calculate(atoms, ["energy", "forces", "stress"], ["numbers", "positions", "cell"])
        results = {name: self.results[name] * self.scale for name in ("energy", "forces", "stress")}
        results["energy"] += self.offset * len(atoms)
        if fault == "nan":
            results = {name: value * np.nan for name, value in results.items()}
        if fault == "restless":
            results["forces"] = results["forces"] + self.noise.normal(0, 0.15, (len(atoms), 3))
        if fault == "double_forces":
            results["forces"] = results["forces"] * 2
        if fault == "stress_sign":
            results["stress"] = -results["stress"]
        self.results = results


class Flawed(EMT):
    """EMT that breaks what the method assumes of a model.

    `per_cell` is in eV, times the atom count to the `power`. `tilt` adds a pair term that pulls along x only.
    """

    def __init__(self, scale=1.0, per_cell=0.0, power=0, forces=1.0, stress=1.0, tilt=0.0, only=None):
        super().__init__()
        self.scale, self.per_cell, self.power, self.tilt = scale, per_cell, power, tilt
        self.factors, self.only = {"forces": forces, "stress": stress}, only

    def calculate(self, atoms=None, properties=("energy",), system_changes=()):
        super().calculate(atoms, ["energy", "forces", "stress"], ["numbers", "positions", "cell"])
        results = {name: self.results[name] * self.scale for name in ("energy", "forces", "stress")}
        results["energy"] += self.per_cell * len(atoms) ** self.power
        for name, part in self._along_x(atoms).items() if self.tilt else ():
            results[name] = results[name] + self.tilt * part
        if self.only is None or self.only in atoms.symbols:
            results |= {name: factor * results[name] for name, factor in self.factors.items()}
        self.results = results

    @staticmethod
    def _along_x(atoms):
        """The sum over pairs of x⁴ (1 − r²/9)³, within 3 Å."""
        from matscipy.neighbours import neighbour_list

        i, vectors = neighbour_list("iD", atoms, 3.0)
        x, fade = vectors[:, 0], 1 - (vectors**2).sum(axis=1) / 9
        gradients = -(2 / 3 * x**4 * fade**2)[:, None] * vectors
        gradients[:, 0] += 4 * x**3 * fade**3
        forces = np.zeros((len(atoms), 3))
        np.add.at(forces, i, 2 * gradients)
        virial = vectors.T @ gradients
        stress = ((virial + virial.T) / 2).ravel()[[0, 4, 8, 5, 2, 1]] / atoms.get_volume()
        return {"energy": (x**4 * fade**3).sum(), "forces": forces, "stress": stress}
