"""EMT that counts its calls and misbehaves on request. Tests copy this file beside their configs."""

import ctypes
import os
import time
from pathlib import Path

import numpy as np
from ase.calculators.emt import EMT


class Scripted(EMT):
    """`fault` strikes cells whose atom count is in `at` (by default, all but the bulk crystal).

    With `flag`, it strikes only while that file exists. With `above`, it strikes only larger cells.
    """

    def __init__(self, fault=None, at=None, flag=None, scale=1.0, offset=0.0, weights=None, above=1):
        super().__init__()
        self.fault, self.at, self.flag, self.offset = fault, at, flag, offset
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
            results["forces"] = results["forces"] + self.noise.normal(0, 0.03, (len(atoms), 3))
        if fault == "double_forces":
            results["forces"] = results["forces"] * 2
        if fault == "stress_sign":
            results["stress"] = -results["stress"]
        self.results = results
