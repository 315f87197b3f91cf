"""The energy track's rows for one potential: its boundaries, its parent crystals and its errors."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from grainbench.campaign.plan import Plan
from grainbench.core.boundary import DFT_COLUMNS, IDENTITY_COLUMNS, Boundary
from grainbench.core.errors import NONE, UNSUPPORTED_ELEMENT
from grainbench.core.potential import Potential
from grainbench.core.results import Record
from grainbench.scoring.boundaries import SUFFIX, UNDERCONVERGED, with_picks
from grainbench.simulate.tasks import STARTS, starts_for

Results = dict[tuple[str, str], Record]  # by kind and item

_LATTICE = ("a0", "c0", "e0", "v0")
_MEASURED = {"g": "gamma", "ev": "excess_volume"}
ERROR_COLUMNS = [
    "track",
    "potential",
    "item",
    "structure_id",
    "protocol",
    "error_class",
    "exclusion",
    "message",
]


def energy_results(results: pa.Table) -> Results:
    chosen = results.filter(pc.is_in(results["kind"], pa.array(["bulk", "build", "scan", *STARTS])))
    return {(row["kind"], row["item"]): row for row in chosen.drop_columns("surface").to_pylist()}


def boundary_rows(plan: Plan, potential: Potential, results: Results) -> pd.DataFrame:
    starts = ["zero", "shifted"] + ["dft_start"] * bool({"dft_start", "best"} & set(plan.protocols))
    types: dict[str, object] = dict.fromkeys(("potential", *IDENTITY_COLUMNS, *DFT_COLUMNS), str)
    types |= {"sigma": int} | dict.fromkeys(("rotation_angle", *DFT_COLUMNS[:3]), float)
    for suffix in map(SUFFIX.get, starts):
        types |= {f"g_{suffix}": float, f"ev_{suffix}": float, f"error_{suffix}": str, f"algo_{suffix}": str}
    types |= dict.fromkeys(("ab_shift_a", "ab_shift_b", "a0", "c0", "area_a2", "grain_thickness"), float)
    types |= {"n_atoms": "Int64", "n_atoms_shift": "Int64", "build_variant": str, "has_dft_start": bool}
    rows = [_boundary_row(plan, potential, b, results, starts) for b in plan.boundaries if plan.protocols]
    return with_picks(
        pd.DataFrame(rows, columns=list(types)).astype(types), plan.protocols, plan.method.gamma_window
    )


def _boundary_row(
    plan: Plan, potential: Potential, boundary: Boundary, results: Results, starts: list[str]
) -> Record:
    def sound(kind: str, item: str = boundary.gb_id) -> Record:
        record = results.get((kind, item), {})
        return record if record.get("error") == NONE else {}

    bulk, build, scan = sound("bulk", boundary.parent.label), sound("build"), sound("scan")
    row = {"potential": potential.name, "has_dft_start": boundary.has_relaxed_cell} | boundary.row()
    for start in starts:
        suffix = SUFFIX[start]
        error = results.get((start, boundary.gb_id), {}).get("error")
        row[f"error_{suffix}"] = error if boundary.element in potential.elements else UNSUPPORTED_ELEMENT
        row[f"algo_{suffix}"] = sound(start).get("algo")
        row |= {f"{column}_{suffix}": sound(start).get(field) for column, field in _MEASURED.items()}
    return row | {
        "ab_shift_a": scan.get("shift_a"),
        "ab_shift_b": scan.get("shift_b"),
        "a0": bulk.get("a0"),
        "c0": bulk.get("c0"),
        "area_a2": build.get("area"),
        "grain_thickness": build.get("grain_thickness"),
        "build_variant": build.get("build_variant"),
        "n_atoms": (sound("zero") or sound("shifted")).get("n_atoms"),
        "n_atoms_shift": sound("shifted").get("n_atoms"),
    }


def bulk_rows(plan: Plan, potential: Potential, results: Results) -> pd.DataFrame:
    rows = []
    for parent in dict.fromkeys(
        [boundary.parent for boundary in plan.boundaries] + list(plan.corpus_parents)
    ):
        if record := results.get(("bulk", parent.label)):
            dft = (parent.a, parent.c) if parent.from_dft else (None, None)
            identity = (potential.name, parent.element, parent.family, parent.prototype)
            rows.append((*identity, *map(record.get, _LATTICE), *dft, record["error"]))
    text, numbers = ["potential", "element", "family", "prototype"], [*_LATTICE, "dft_a0", "dft_c0"]
    table = pd.DataFrame(rows, columns=[*text, *numbers, "error"])
    return table.astype(dict.fromkeys(table, str) | dict.fromkeys(numbers, float))


def energy_errors(plan: Plan, potential: Potential, results: Results) -> pd.DataFrame:
    rows = []
    for boundary in plan.boundaries if plan.protocols else ():
        for problem in _problems(plan, potential, boundary, results):
            rows.append(("energy", potential.name, boundary.gb_id, "", *problem))
    return pd.DataFrame(rows, columns=ERROR_COLUMNS, dtype=str)


def _problems(
    plan: Plan, potential: Potential, boundary: Boundary, results: Results
) -> list[tuple[str, str, str, str]]:
    if boundary.element not in potential.elements:
        return [("", UNSUPPORTED_ELEMENT, "", f"the potential does not declare {boundary.element}")]
    problems = []
    low, high = plan.method.gamma_window
    for start in starts_for(boundary, plan.protocols):
        record = results.get((start, boundary.gb_id))
        if record and record["error"] != NONE:
            problems.append((start, record["error"], "", record["message"]))
        elif record and not low <= record["gamma"] <= high:
            message = f"γ = {record['gamma']:.4g} J/m² is outside gamma_window, {low:g} to {high:g}"
            problems.append((start, NONE, "outside_window", message))
    build = results.get(("build", boundary.gb_id), {})
    if build.get("build_variant") == UNDERCONVERGED:
        problems.append(
            ("", NONE, UNDERCONVERGED, f"its grains are {build['grain_thickness']:.1f} Å, under 15 Å")
        )
    if "dft_start" in plan.protocols and not boundary.has_relaxed_cell:
        problems.append(
            ("dft_start", NONE, "no_relaxed_structure", "there is no relaxed DFT cell to start from")
        )
    if boundary.dft_gb_energy is None:
        problems.append(("", NONE, "no_reference", "it has no DFT energy, so it is computed and not scored"))
    return problems
