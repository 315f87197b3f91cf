"""The separation track's pairs, from the boundaries and the corpora of a plan, and its errors."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from grainbench.campaign.energy_rows import ERROR_COLUMNS
from grainbench.campaign.plan import Plan
from grainbench.core.boundary import Boundary
from grainbench.core.errors import NONE
from grainbench.core.potential import Potential
from grainbench.reference.corpus import PAIR_TYPES, PAIRS
from grainbench.scoring.separation import join_pairs
from grainbench.simulate.starts import approximate_atoms
from grainbench.simulate.tasks import CLEAVAGE_KINDS, Task, stored_cell_is_unusable


def planned_pairs(plan: Plan) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The pairs to relax, and the cleaved rows that make no pair for any potential."""
    built_in = [_pair(plan, boundary) for boundary in plan.boundaries if plan.cleaves_boundaries]
    tables = [pd.DataFrame(built_in, columns=list(PAIR_TYPES))]
    tables += [pd.read_parquet(Path(corpus.folder) / PAIRS) for corpus in plan.corpora]
    pairs = pd.concat([table.astype(PAIR_TYPES) for table in tables], ignore_index=True)
    return pairs[pairs["exclusion"] == ""], pairs[pairs["exclusion"] != ""]


def _pair(plan: Plan, boundary: Boundary) -> dict[str, object]:
    pair: dict[str, object] = {column: "" for column, kind in PAIR_TYPES.items() if kind is str}
    if stored_cell_is_unusable(boundary):
        message = (
            "its stored cell relaxes into a false minimum, and a fresh build cleaves into incomplete layers"
        )
        pair |= {"exclusion": "no_clean_cleavage", "message": message}
    return (
        pair
        | {kind: Task(kind, boundary).item for kind in CLEAVAGE_KINDS}
        | dict.fromkeys(("host", "elements", "main_element"), boundary.element)
        | {
            "job_name": f"{boundary.gb_id}_cleaved",
            "base_job_name": boundary.gb_id,
            "gb": boundary.gb_id,
            "partition": "gbdb" if boundary.cells_file else "boundaries",
            "n_planes": 2,
            "n_atoms": boundary.dft_n_atoms or approximate_atoms(boundary, plan.method.grain_thickness),
            "dft_wsep_jm2": boundary.dft_wsep_jm2,
        }
    )


def pair_rows(pairs: pd.DataFrame, potential: Potential, results: pa.Table) -> pd.DataFrame:
    relaxed = results.select(["item", "error", "exclusion", "message", "algo", "energy", "area"])
    relaxed = relaxed.filter(pc.is_in(results["kind"], pa.array([*CLEAVAGE_KINDS, "structure"])))
    return join_pairs(pairs, relaxed.to_pandas(), potential.elements, potential.energy_limit_ev)


def separation_errors(potential: Potential, joined: pd.DataFrame, unpaired: pd.DataFrame) -> pd.DataFrame:
    failed = joined[joined["message"] != ""]
    unscored = joined[joined["wsep_jm2"].notna() & joined["dft_wsep_jm2"].isna()]
    rigid = joined[joined["rigid_problem"].notna()]
    uncut = joined["dft_wsep_rigid_jm2"].notna() & joined["wsep_jm2"].notna() & joined["rigid_plane_missing"]
    parts = [
        joined[uncut].assign(
            protocol="rigid", exclusion="no_cleavage_plane", message="its rigid reference needs cleave_z_frac"
        ),
        unpaired.assign(error=NONE, protocol=""),
        failed.assign(protocol="relaxed"),
        unscored.assign(protocol="", exclusion="no_reference", message="it has no DFT work of separation"),
        rigid.assign(
            protocol="rigid",
            error=rigid["rigid_error"],
            exclusion=rigid["rigid_error"].map({NONE: "outlier"}).fillna(""),
            message=rigid["rigid_problem"],
        ),
    ]
    columns = ["job_name", "structure_id", "protocol", "error", "exclusion", "message"]
    errors = pd.concat([part[columns].astype(str) for part in parts], ignore_index=True)
    errors = errors.assign(track="separation", potential=potential.name)
    return errors.rename(columns={"job_name": "item", "error": "error_class"})[ERROR_COLUMNS]


def energy_limit_warning(potential: Potential, pairs: pd.DataFrame, bulk: pd.DataFrame) -> str | None:
    """An energy zero far from nought makes honest energies look like outliers."""
    largest = pairs.groupby("main_element")["n_atoms"].max()
    energies = (bulk.groupby("element")["e0"].first() * largest).abs().dropna()
    if energies.empty or energies.max() <= potential.energy_limit_ev:
        return None
    element = energies.idxmax()
    return (
        f"{potential.name}: {largest[element]} atoms of bulk {element} have an energy of size "
        f"{energies.max():.3g} eV, beyond energy_limit_ev = {potential.energy_limit_ev:g}, so such pairs are "
        "dropped as outliers. Raise energy_limit_ev for this potential; nothing will be computed again."
    )
