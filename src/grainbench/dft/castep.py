"""Read CASTEP's .castep file."""

import io
import re

from ase import Atoms
from ase.io.castep import read_castep_castep

from grainbench.dft.run import (
    SKIPPED,
    TRUNCATED,
    UNCONVERGED,
    Moment,
    Run,
    UnusableError,
    constrained,
    fixed_components,
    labelled,
    last_magnitude,
    last_run,
    read_settings,
)

START = r"^.*(?:Welcome|Materials Studio).*CASTEP"
_SETTINGS = {
    "functional": r"^ using functional\s*:(.*)",
    "cut-off": r"plane wave basis set cut-off\s*:(.*)",
    "basis accuracy": r"basis set accuracy\s*:(.*)",
    "grid scale": r"size of standard grid\s*:(.*)",
    "spin": r"treating system as (\S*spin-polarized)",
    "occupancies": r"Treating system as (\S*metallic)",
    "smearing": r"smearing scheme\s*:(.*)",
    "smearing width": r"smearing width\s*:(.*)",
    "dispersion": r"SEDC with\s*:(.*)",
    "spin-orbit coupling": r"spin-orbit coupling\s*:\s*(on)",
    "charge": r"net charge of system\s*:\s*(\S+)",
    "Hubbard terms": r"Hubbard U values by orbital type.*\n((?:.*[|!].*\n)+)",
    "pressure": r"External pressure/stress \(GPa\)\s+([-\d.\s]+)",
}
_STOPS = {
    "SCF cycles performed but system has not reached": "its electrons did not converge",
    "electronic minimisation did not converge": "its electrons did not converge",
    "Geometry optimization failed to converge": "its relaxation did not converge",
}
_ENERGY = "Final energy"
# Where ASE starts a new frame.
_STEP = r"^(?=.*(?:BFGS: (?:starting|improving) iteration|Starting MD iteration))"


def read_castep(name: str, text: str) -> list[Run]:
    text = last_run(text, START, "|".join((_ENERGY, *_STOPS)), "Finalisation time")
    for stop, reason in _STOPS.items():
        if stop in text:
            raise UnusableError(UNCONVERGED, reason)
    if "Finalisation time" not in text:
        raise UnusableError(TRUNCATED, "it ends before CASTEP's timings")
    if re.search(r"type of calculation\s*: geometry", text) and "optimization completed succ" not in text:
        raise UnusableError(UNCONVERGED, "its relaxation stopped before it had converged")
    units = re.findall(
        r"Final energy.*\s(\S+)\s*$|Real Lattice\((.*?)\)|Cartesian components \((.*)\)", text, re.M
    )
    if other := {"".join(unit) for unit in units} - {"eV", "A", "eV/A", "GPa"}:
        raise UnusableError(SKIPPED, f"it prints in {min(other)}, and ASE reads only CASTEP's default units")
    settings = {"code": "CASTEP"} | read_settings(text, _SETTINGS)
    listed = text.partition("Files used for pseudopotentials:")[2].partition("-----")[0]
    for symbol, file in re.findall(r"^\s*([A-Z][a-z]?)\S* +(\S+)\s*$", listed, re.M):
        settings[f"pseudopotential of {symbol}"] = file.rpartition("/")[2]
    mesh = re.search(r"MP grid size for SCF calculation is\s*(\d+)\s+(\d+)\s+(\d+)", text)
    moment = Moment(*(last_magnitude(text, rf"Integrated {bar}Spin Density{bar} *=") for bar in ("", r"\|")))
    return [Run(name, _frames(name, text), settings, [*map(int, mesh.groups())] if mesh else None, moment)]


def _frames(name: str, text: str) -> list[Atoms]:
    """The ionic steps that have an energy. The first step after a restart has only forces."""
    steps = [*map(_unconstrained, re.split(_STEP, re.sub(r"(?<=\*) +$", "", text, flags=re.M), flags=re.M))]
    # ASE wants an energy in every step, and a later step may need this one's cell.
    stream = io.StringIO("".join(step + f"{_ENERGY} = nan eV\n" * (_ENERGY not in step) for step in steps))
    stream.name = name
    frames = []
    for step, atoms in zip(steps, read_castep_castep(stream, slice(None)), strict=True):
        if _ENERGY in step:
            has_zeros = re.search(r"\* Constrained .*Forces \*", step) or fixed_components(atoms).any()
            frames.append((constrained if has_zeros else labelled)(atoms, _with_energies(atoms)))
    return frames


def _unconstrained(step: str) -> str:
    """Hide the constrained stress from ASE, and the constrained forces if the true ones are there too."""
    if re.search(r"\* (?:Unconstrained )?(?:Symmetrised )?Forces \*", step):
        step = re.sub(r"\* Constrained .*Forces \*", "", step)
    return re.sub(r"\* Constrained .*Stress Tensor \*", "", step)


def _with_energies(atoms: Atoms) -> dict[str, object]:
    """The step's results. ASE keeps a dispersion correction out of `energy`, though the forces have it.

    ASE would also take a finite-basis correction, which only some runs have.
    """
    results = atoms.calc.results

    def first(*kinds: str) -> float | None:
        endings = (
            "with_dispersion_correction",
            "with_dispersion_correlation",
            "without_dispersion_correction",
        )
        names = (f"{kind}_{ending}" for ending in endings for kind in kinds)
        return next((results[name] for name in names if name in results), None)

    energies = {"energy": first("energy_zero", "energy"), "free_energy": first("free_energy", "energy")}
    return dict(results | energies)
