"""One DFT calculation, whichever code made it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from ase import Atoms
from ase.calculators.singlepoint import SinglePointCalculator
from ase.geometry import find_mic

# What `runs.csv` says of a run. The first four give nothing, and the others give frames.
TRUNCATED, UNCONVERGED, UNREADABLE, SKIPPED = "truncated", "unconverged", "unreadable", "skipped"
BOUNDARY, BULK, UNRELAXED, UNMATCHED, REPEATED = "boundary", "bulk", "unrelaxed", "unmatched", "repeated"

# DFT settings by name. A setting of a single element is named as in "pseudopotential of Cu".
Settings = Mapping[str, str]

# A frame has this result in place of `forces` where the output gives zeros for its fixed atoms.
CONSTRAINED_FORCES = "constrained_forces"


class UnusableError(Exception):
    def __init__(self, status: str, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Moment(NamedTuple):
    """The magnitudes of a cell's magnetic moments, in μB. Each is None if the output does not state it."""

    net: float | None = None
    absolute: float | None = None  # tells an antiferromagnet from a non-magnetic cell


@dataclass(frozen=True, eq=False)
class Run:
    name: str  # the output's path, relative to the folder that was given
    frames: Sequence[Atoms]  # the steps whose electrons converged, each from `labelled`
    settings: Settings
    mesh: Sequence[int] | None = None  # of k-points, where the output states it
    moment: Moment = field(default_factory=Moment)  # of the last frame
    lost_steps: int = 0  # the number of ionic steps that the output does not print in full

    @property
    def final(self) -> Atoms:
        return self.frames[-1]

    @property
    def energy(self) -> float:
        return float(self.final.calc.results["energy"])

    def result(self, name: str) -> np.ndarray | None:
        return self.final.calc.results.get(name)


@dataclass(frozen=True)
class Entry:
    """A row of `runs.csv`."""

    name: str
    status: str
    reason: str = ""
    run: Run | None = field(default=None, repr=False)


def labelled(atoms: Atoms, results: Mapping[str, object]) -> Atoms:
    """A copy of the atoms with only DFT's results. A constraint would hide the forces on fixed atoms."""
    kept = {name: results.get(name) for name in ("energy", "free_energy", "forces", "stress")}
    numbers = {name: np.asarray(value, float) for name, value in kept.items() if value is not None}
    if "energy" not in numbers:
        raise UnusableError(UNREADABLE, "a step of it has no energy")
    if not all(np.isfinite(part).all() for part in (*numbers.values(), atoms.positions, atoms.cell.array)):
        raise UnusableError(UNCONVERGED, "it holds a number that is not finite")
    bare = Atoms(atoms.numbers, atoms.positions, cell=atoms.cell, pbc=atoms.pbc)
    bare.calc = SinglePointCalculator(bare, **{n: v if v.ndim else float(v) for n, v in numbers.items()})
    return bare


def fixed_components(atoms: Atoms) -> np.ndarray:
    """For each atom and axis, whether a constraint holds it."""
    forces = np.ones((len(atoms), 3))
    for constraint in atoms.constraints:
        constraint.adjust_forces(atoms, forces)
    return forces == 0


def constrained(atoms: Atoms, results: Mapping[str, object]) -> Atoms:
    """As `labelled`, for a step whose forces on fixed atoms are printed as zeros, and so are not DFT's.

    These forces still show whether the cell is relaxed, if most of its atoms are free.
    """
    frame = labelled(atoms, results)
    forces = frame.calc.results.pop("forces")
    if fixed_components(atoms).any(axis=1).mean() <= 0.5:
        frame.calc.results[CONSTRAINED_FORCES] = forces
    return frame


def last_run(text: str, start: str, energy: str, end: str) -> str:
    """The last run in a file, skipping any that finished with no energy, as a band structure does."""
    for run in reversed(re.split(f"(?={start})", text, flags=re.M)[1:]):
        if end not in run or re.search(energy, run, re.M):
            return str(run)
    raise UnusableError(SKIPPED, "it has no self-consistent energy")


def last_magnitude(text: str, label: str) -> float | None:
    """The magnitude of the number or vector that follows the last match of `label`."""
    found = re.findall(rf"{label}((?: *-?\d*\.\d+(?:E[-+]\d+)?)+)", text)
    numbers = re.findall(r"-?\d*\.\d+(?:E[-+]\d+)?", found[-1]) if found else []
    return float(np.linalg.norm(np.array(numbers, float))) if numbers else None


def read_settings(text: str, patterns: Mapping[str, str]) -> dict[str, str]:
    """The value of each setting whose pattern matches, from the first match."""
    found = {name: re.search(pattern, text, re.M) for name, pattern in patterns.items()}
    return {name: normalised(match[1]) for name, match in found.items() if match}


def normalised(value: object) -> str:
    """One spelling for a setting's value, so that 400 equals 400.0, and F equals .FALSE."""
    words = []
    for word in str(value).split():
        try:
            words.append(f"{float(word) + 0:g}")
        except ValueError:
            words.append({"TRUE": "T", "FALSE": "F"}.get(word.strip(".").upper(), word))
    return " ".join(words)


def differences(first: Settings, second: Settings) -> list[str]:
    """Describe each setting that differs. That of an element which only one run holds does not count."""
    if first.get("code") != second.get("code"):
        first, second = ({"code": one.get("code", "unset")} for one in (first, second))
    names = (name for name in {**first, **second} if " of " not in name or (name in first and name in second))
    pairs = ((name, first.get(name, "unset"), second.get(name, "unset")) for name in names)
    return [f"{name} is {own} against {other}" for name, own, other in pairs if own.lower() != other.lower()]


def is_near(first: Atoms, second: Atoms, within: float) -> bool:
    """Whether two cells have the same atoms in order, with positions and vectors `within` Å."""
    if not np.array_equal(first.numbers, second.numbers) or np.abs(first.cell - second.cell).max() > within:
        return False
    return bool(find_mic(first.positions - second.positions, first.cell, first.pbc)[1].max() <= within)
