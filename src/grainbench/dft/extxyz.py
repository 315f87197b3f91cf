"""Read extxyz frames that hold DFT's energy and forces, from any code."""

import io
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from ase import Atoms
from ase.io.extxyz import XYZError, read_extxyz
from ase.stress import full_3x3_to_voigt_6_stress

from grainbench.dft.run import (
    SKIPPED,
    TRUNCATED,
    UNCONVERGED,
    UNREADABLE,
    Entry,
    Moment,
    Run,
    UnusableError,
    constrained,
    fixed_components,
    is_near,
    labelled,
    normalised,
)

SETTING_KEYS = (
    *("code", "xc", "functional", "gga", "metagga", "ivdw", "encut", "cutoff", "ecutwfc", "ecutrho"),
    *("smearing", "ismear", "sigma", "degauss", "ispin", "nspin", "pseudopotential", "settings"),
)
_NAME_KEYS = ("gb_id", "job_name", "name", "config_type")
_STEP = 0.5  # Å; from one frame of a relaxation to the next, nothing moves further


def read_frames(name: str, text: str, prefix: str | None) -> Iterator[Run | Entry]:
    """Consecutive frames with the same name and settings, and nearly the same positions, are one run."""
    try:
        frames = list(read_extxyz(io.StringIO(text), slice(None)))
    except XYZError as error:
        raise UnusableError(TRUNCATED, str(error).removeprefix("ase.io.extxyz: ")) from None
    runs: list[tuple[int, list[Atoms]]] = []
    for number, atoms in enumerate(frames, 1):
        last = runs[-1][1][-1] if runs else None
        if (
            last
            and (_name(last), _settings(last)) == (_name(atoms), _settings(atoms))
            and is_near(last, atoms, _STEP)
        ):
            runs[-1][1].append(atoms)
        else:
            runs.append((number, [atoms]))
    for number, steps in runs:
        own = name + f":{number}" * (len(runs) > 1) + f" {_name(steps[0])}".rstrip()
        try:
            if not _is_converged(steps[-1]):
                raise UnusableError(UNCONVERGED, "its last frame says so")
            usable = [_frame(one, _results(one, prefix)) for one in steps if _is_converged(one)]
            yield Run(own, usable, _settings(steps[0]), moment=_moment(_results(steps[-1], prefix)))
        except UnusableError as error:
            yield Entry(own, error.status, str(error))


def _name(atoms: Atoms) -> str:
    return next((str(atoms.info[key]) for key in _NAME_KEYS if key in atoms.info), "")


def _settings(atoms: Atoms) -> dict[str, str]:
    own = {key.lower(): normalised(value) for key, value in atoms.info.items() if key.lower() in SETTING_KEYS}
    return {"code": "extxyz"} | own


def _is_converged(atoms: Atoms) -> bool:
    return normalised(atoms.info.get("converged", True)).upper() not in ("F", "0", "NO")


def _results(atoms: Atoms, prefix: str | None) -> dict[str, Any]:
    """The frame's values, with DFT's under their bare names, as `energy` for `REF_energy` or `energy_dft`.

    An energy counts only if it has forces: an exported cell has none, and its energy is a potential's.
    """
    given = atoms.info | atoms.arrays | (atoms.calc.results if atoms.calc else {})
    known = {key.lower(): value for key, value in given.items()}
    forces = (re.fullmatch(r"(.*)forces?(.*)", key) for key in known if np.ndim(known[key]) == 2)
    found = sorted({key.groups() for key in forces if key and f"{key[1]}energy{key[2]}" in known})
    if prefix is not None:
        found = [ends for ends in found if "".join(ends).strip("_") == prefix.lower().strip("_")]
    if not found:
        raise UnusableError(SKIPPED, f"it lacks {prefix or ''}energy or {prefix or ''}forces")
    if len(found) > 1:
        choices = " or ".join(repr("".join(ends)) for ends in found)
        raise UnusableError(
            UNREADABLE, f"it has several energies; say which is DFT's with --prefix {choices}"
        )
    start, end = found[0]
    # Moments often keep their bare names beside a renamed energy.
    return {name: known[name] for name in ("magmom", "magmoms") if name in known} | {
        key.removeprefix(start).removesuffix(end): value
        for key, value in known.items()
        if key.startswith(start) and key.endswith(end)
    }


def _frame(atoms: Atoms, values: Mapping[str, Any]) -> Atoms:
    forces, *others = (values[name] for name in ("forces", "force") if name in values)
    if others and not np.allclose(forces, others[0], atol=1e-5):
        raise UnusableError(UNREADABLE, "its `force` and `forces` differ; keep only DFT's")
    results = {**values, "forces": forces, "stress": _stress(atoms, values)}
    fixed = fixed_components(atoms)
    return (constrained if fixed.any() and not forces[fixed].any() else labelled)(atoms, results)


def _stress(atoms: Atoms, values: Mapping[str, Any]) -> np.ndarray | None:
    """The stress, or that from the virial. None if the two disagree, since one is then in other units."""
    if atoms.cell.rank < 3:
        return None
    factors = {"stress": 1.0} | dict.fromkeys(("virial", "virials"), -1 / atoms.get_volume())
    tensors = [factor * np.ravel(values[name]) for name, factor in factors.items() if name in values]
    voigt = [
        one if one.size == 6 else full_3x3_to_voigt_6_stress(one.reshape(3, 3))
        for one in tensors
        if one.size in (6, 9)
    ]
    return voigt[0] if voigt and np.allclose(voigt, voigt[0], rtol=1e-2, atol=1e-5) else None


def _moment(values: Mapping[str, Any]) -> Moment:
    net, sites = values.get("magmom"), values.get("magmoms")
    if sites is None:
        return Moment(None if net is None else float(np.linalg.norm(net)))
    vectors = np.reshape(sites, (len(sites), -1))
    return Moment(float(np.linalg.norm(vectors.sum(axis=0))), float(np.linalg.norm(vectors, axis=1).sum()))
