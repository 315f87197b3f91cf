"""Read VASP's OUTCAR and vasprun.xml: ASE reads the steps, and this module the settings and convergence."""

import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from xml.etree import ElementTree

import numpy as np
from ase import Atoms
from ase.io.vasp import read_vasp_xml
from ase.io.vasp_parsers import vasp_outcar_parsers as outcar_parsers

from grainbench.core.text import spaced
from grainbench.dft.run import (
    SKIPPED,
    TRUNCATED,
    UNCONVERGED,
    UNREADABLE,
    Moment,
    Run,
    UnusableError,
    is_near,
    labelled,
    last_magnitude,
    normalised,
    read_settings,
)

# The tags that move an energy, each with its value where an output leaves it out.
_TAGS = {
    **dict.fromkeys(("ENCUT", "PREC", "ISPIN", "ISMEAR", "SIGMA", "LREAL"), "unset"),
    **dict.fromkeys(("LASPH", "METAGGA", "LHFCALC", "LUSE_VDW", "LSORBIT", "LNONCOLLINEAR"), "F"),
    **dict.fromkeys(("IVDW", "AEXX", "HFSCREEN", "PSTRESS"), "0"),
    "GGA": "--",
}
_OTHER_TAGS = ("NELM", "NSW", "IBRION", "ML_LMLFF")
# VASP goes by the first letter.
_PRECISIONS = {name[0]: name for name in ("low", "medium", "high", "normal", "accurate", "single")}
_PER_TYPE = ("LDAUL", "LDAUU", "LDAUJ")


def read_outcar(name: str, text: str, beside: Callable[[str], str]) -> list[Run]:
    """`beside` returns the text of another of the run's files, such as KPOINTS, or "" if there is none."""
    if "General timing and accounting" not in text:
        raise UnusableError(TRUNCATED, "it ends before VASP's timings")
    # VASP 6 first repeats the INCAR as it was typed.
    header = text[max(text.find("Startparameter for this run"), 0) : text.find("- Iteration")]
    tags = read_settings(header, {tag: rf"(?:^|;)\s*{tag}\s*=\s*([^\s;]+)" for tag in (*_TAGS, *_OTHER_TAGS)})
    tags |= read_settings(header, {tag: rf"\b{tag}\s*=([-\d. ]+)$" for tag in _PER_TYPE})
    tags = read_settings(text, {tag: rf"^\s*{tag}\s*=\s*([^\s;]+)" for tag in ("IVDW", "ML_LMLFF")}) | tags
    if _is_relaxation(tags) and "reached required accuracy" not in text:
        raise UnusableError(UNCONVERGED, "its relaxation stopped before it reached EDIFFG")
    _refuse_force_field(tags)
    titles = re.findall(r"^ POTCAR:(.*)", text, re.M)
    titles = titles[: -(-len(titles) // 2)]
    counts = spaced(_ions_per_type(text, len(titles), beside))
    frames = _outcar_steps(name, re.sub(r"ions per type *=.*", f"ions per type = {counts}", text))
    converged = [
        "EDIFF is reached" in step and _last_iteration(step) < int(tags["NELM"])
        for step in text.split("FREE ENERGIE OF THE ION-ELECTRON SYSTEM")[:-1]
    ]
    # Not every VASP 5 repeats a mesh that KPOINTS gives.
    mesh = re.search(r"generate k-points for:\s*(\d+)\s+(\d+)\s+(\d+)", text) or re.match(
        r".*\n *0\b.*\n *[GMgm].*\n\s*(\d+)\s+(\d+)\s+(\d+)", beside("KPOINTS")
    )
    run = _run(name, frames, converged, tags, titles, mesh and mesh.groups())
    return [replace(run, moment=_outcar_moment(text))]


def _ions_per_type(text: str, types: int, beside: Callable[[str], str]) -> list[int]:
    """Atoms per species. VASP prints ten counts of four characters a line; some versions omit the rest."""
    printed = "".join(re.findall(r"ions per type *=(.*(?:\n[ \d]+$)*)", text, re.M)[:1])
    total = re.search(r"NIONS *= *(\d+)", text)
    columns = [
        field for line in printed.splitlines() for field in re.findall(r".{1,4}(?=(?:.{4})*$)", line.rstrip())
    ]
    for fields in (printed.split(), [field for field in columns if field.strip().isdigit()]):
        if len(fields) == types and (not total or sum(map(int, fields)) == int(total[1])):
            return [*map(int, fields)]
    first = printed.split()
    for file in ("CONTCAR", "POSCAR"):
        listed = "".join(re.findall(r"^[ \d]+$", "\n".join(beside(file).splitlines()[5:]), re.M)[:1]).split()
        fits = len(listed) == types and listed[: len(first)] == first
        if fits and (not total or sum(map(int, listed)) == int(total[1])):
            return [*map(int, listed)]
    if total and len(first) == types - 1:
        return [*map(int, first), int(total[1]) - sum(map(int, first))]
    raise UnusableError(
        UNREADABLE,
        f"it counts the atoms of {len(first)} of its {types} species; "
        "put the run's vasprun.xml, CONTCAR or POSCAR beside it",
    )


def _outcar_steps(name: str, text: str) -> list[Atoms | None]:
    """The ionic steps, with None for one without positions, as most are under a low NWRITE."""
    stream = io.StringIO(text)
    stream.name = name
    # ASE's other parsers read bands and the like, and fail on some valid files.
    kinds = (
        outcar_parsers.Cell,
        outcar_parsers.PositionsAndForces,
        outcar_parsers.Stress,
        outcar_parsers.Energy,
    )
    chunks = outcar_parsers.outcarchunks(
        stream,
        outcar_parsers.OutcarChunkParser(parsers=[kind() for kind in kinds]),
        # With no folder, ASE does not look for constraints in the files beside it.
        outcar_parsers.OutcarHeaderParser([outcar_parsers.SpeciesTypes(), outcar_parsers.IonsPerSpecies()]),
    )
    marks = "TOTAL-FORCE", "direct lattice"
    return [
        chunk.build() if all(mark in "".join(chunk.lines) for mark in marks) else None for chunk in chunks
    ]


def _outcar_moment(text: str) -> Moment:
    """Each atom's moment is printed under LORBIT, in a table for each axis."""
    tables = dict(re.findall(r"^ magnetization \(([xyz])\)\s+# of ion.*\n-+\n((?: *\d+ .*\n)+)", text, re.M))
    sites = [[float(row.split()[-1]) for row in table.splitlines()] for table in tables.values()]
    absolute = float(np.linalg.norm(sites, axis=0).sum()) if sites else None
    return Moment(last_magnitude(text, r"number of electron +\S+ +magnetization"), absolute)


def read_vasprun(name: str, text: str) -> list[Run]:
    if "</modeling>" not in text[-200:]:
        raise UnusableError(TRUNCATED, "it ends before </modeling>")
    root = ElementTree.fromstring(text)
    tags: dict[str, str] = {}
    # A tag's first value counts: a later NELM is that of response functions.
    for node in (*root.iterfind("parameters//*[@name]"), *root.iterfind("incar/*")):
        tags.setdefault(node.attrib["name"].replace("ENMAX", "ENCUT"), normalised(node.text or ""))
    if meta := root.findtext("incar/i[@name='METAGGA']"):
        tags["METAGGA"] = meta.strip()
    steps = root.findall("calculation")
    if _is_relaxation(tags) and len(steps) >= int(tags["NSW"]):
        raise UnusableError(UNCONVERGED, f"its relaxation used all its {tags['NSW']} steps")
    _refuse_force_field(tags)
    frames = list(read_vasp_xml(io.StringIO(text), slice(None)))
    converged = [len(step.findall("scstep")) < int(tags["NELM"]) for step in steps]
    titles = [row[-1].text or "" for row in root.iterfind("atominfo/array[@name='atomtypes']/set/rc")]
    mesh = root.findtext("kpoints/generation/v[@name='divisions']")
    whole = [one if "energy" in one.calc.results else None for one in frames]
    run = _run(name, whole, converged, tags, titles, mesh.split() if mesh else None)
    # The file has no moment, but the occupations of the two spins give it.
    bands = frames[-1].calc.kpts or []
    net = abs(sum((-1) ** point.s * point.weight * point.f_n.sum() for point in bands))
    return [replace(run, moment=Moment(float(net) if any(point.s for point in bands) else None))]


def joined(outcar: Run, vasprun: Run) -> Run:
    """Combine the two files of one run. A vasprun.xml that is left from another run is ignored."""
    if not is_near(outcar.final, vasprun.final, 1e-3) or abs(outcar.energy - vasprun.energy) > 1e-3:
        return outcar
    fuller = vasprun if outcar.lost_steps > vasprun.lost_steps else outcar
    return replace(fuller, mesh=vasprun.mesh or outcar.mesh, moment=outcar.moment)


def _refuse_force_field(tags: Mapping[str, str]) -> None:
    if tags.get("ML_LMLFF") == "T":
        raise UnusableError(SKIPPED, "it used VASP's own machine-learned force field")


def _is_relaxation(tags: Mapping[str, str]) -> bool:
    return tags.get("IBRION") in ("1", "2", "3") and int(tags.get("NSW", 0)) > 1


def _last_iteration(step: str) -> int:
    return int(re.findall(r"- Iteration\s*\d+\(\s*(\d+)\)", step)[-1])


def _run(
    name: str,
    frames: Sequence[Atoms | None],
    converged: Sequence[bool],
    tags: Mapping[str, str],
    titles: Sequence[str],
    mesh: Sequence[str] | None,
) -> Run:
    if not frames or frames[-1] is None:
        raise UnusableError(UNREADABLE, "its last step lacks the positions or the energy")
    if not converged[-1]:
        raise UnusableError(
            UNCONVERGED, f"its last step's electrons did not converge in NELM = {tags['NELM']}"
        )
    settings = {"code": "VASP"} | {tag: tags.get(tag, default) for tag, default in _TAGS.items()}
    settings["PREC"] = _PRECISIONS.get(settings["PREC"][:1].lower(), settings["PREC"])
    if settings["METAGGA"].lower() in ("--", "none", ""):
        settings["METAGGA"] = "F"
    if settings["GGA"].upper() == "PE" and all("PAW_PBE" in title for title in titles):
        settings["GGA"] = "--"  # the pseudopotentials' own
    if settings["LHFCALC"] == "F":
        del settings["AEXX"], settings["HFSCREEN"]
    if settings["ISMEAR"] == "-5":
        del settings["SIGMA"]
    for place, title in enumerate(titles):
        symbol = re.sub(r"[^A-Za-z].*", "", title.split()[1])
        settings[f"pseudopotential of {symbol}"] = " ".join(title.split())
        hubbard = [tags.get(tag, "").split()[place:][:1] for tag in _PER_TYPE]
        has_u = tags.get("LDAU") != "F" and hubbard[0] not in ([], ["-1"]) and hubbard[1:] != [["0"], ["0"]]
        settings[f"Hubbard l, U and J of {symbol}"] = " ".join(chain(*hubbard)) if has_u else "none"
    steps = zip(frames, converged, strict=True)
    usable = [labelled(one, one.calc.results) for one, good in steps if good and one is not None]
    lost = sum(one is None for one in frames)
    return Run(name, usable, settings, [*map(int, mesh)] if mesh else None, lost_steps=lost)
