"""One potential's row for each pair, its part of the long table, and what it could not be scored on."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from grainbench.core.boundary import AnyCrystal, Boundary
from grainbench.core.errors import NONE, UNSUPPORTED_ELEMENT
from grainbench.core.model_warnings import ModelWarning
from grainbench.core.potential import Potential
from grainbench.core.potential_results import LACKS, PotentialResults
from grainbench.core.stage import Stage
from grainbench.core.track import Prediction
from grainbench.core.values import EXCLUDED, OUTLIER, PENDING, SCORED
from grainbench.geometry.bicrystal import CONVERGED_THICKNESS, UNDERCONVERGED
from grainbench.quantities.wsep import WSEP
from grainbench.stages.bulk import BULK
from grainbench.stages.cleave import CLEAVAGE, is_outlier, outlier_message, work_of_separation
from grainbench.stages.stable import STABLE
from grainbench.stages.stable_cleavage import STABLE_CLEAVAGE
from grainbench.tracks.separation.corpus import LABELS
from grainbench.tracks.separation.solutes import with_changes
from grainbench.tracks.separation.stage import CORPUS
from grainbench.tracks.separation.views import DELTA_WSEP

_STAGES: tuple[Stage[Any, Any], ...] = (CLEAVAGE, STABLE_CLEAVAGE, CORPUS)


def pair_rows(pairs: pd.DataFrame, results: PotentialResults) -> pd.DataFrame:
    columns = ["item", "kind", "error", "exclusion", "message", "algo", "energy", "area"]
    *of_boundaries, of_corpora = (results.table(stage).select(columns).to_pandas() for stage in _STAGES)
    for stage, table in zip(_STAGES, of_boundaries, strict=False):
        table["item"] += f":{stage.name}:" + table["kind"]
    return join_pairs(pairs, pd.concat([*of_boundaries, of_corpora]), results.potential)


def join_pairs(pairs: pd.DataFrame, results: pd.DataFrame, potential: Potential) -> pd.DataFrame:
    """Join each pair to the results of its cells. `results` has a row per finished `item`.

    A pair that gives no W_sep has an `error` class or an `exclusion`, and a `_message`. One that is
    not finished has neither. `_rigid_problem` says why a pair with a W_sep has no rigid one.
    """
    energy_limit_ev = potential.energy_limit_ev
    by_item = results.drop_duplicates("item").set_index("item")
    cleaved, uncleaved, rigid = (
        by_item.reindex(pairs[side]).set_axis(pairs.index) for side in ("cleaved", "uncleaved", "rigid")
    )
    lacks = _lacking(pairs, potential)
    outcome = pd.DataFrame({"error": NONE, "exclusion": "", "_message": ""}, index=pairs.index)

    def mark(where: pd.Series, error: object, exclusion: object, message: object) -> None:
        if where.any():
            for column, value in zip(outcome, (error, exclusion, message), strict=True):
                outcome[column] = outcome[column].mask(where, value)

    # Each line overrides those above it.
    for name, side in (("cleaved", cleaved), ("uncleaved", uncleaved)):
        mark(_is_outlier(side, energy_limit_ev), NONE, OUTLIER, outlier_message(name, energy_limit_ev))
    mark(cleaved["error"].isna() | uncleaved["error"].isna(), np.nan, "", "")
    for name, side in (("cleaved", cleaved), ("uncleaved", uncleaved)):
        mark(
            side["error"].notna() & (side["error"] != NONE),
            side["error"],
            "",
            f"{name} cell: " + side["message"],
        )
    mark(cleaved["exclusion"].notna(), NONE, cleaved["exclusion"], "its cell cleaves into incomplete layers")
    mark(
        cleaved["exclusion"] == UNDERCONVERGED,
        NONE,
        UNDERCONVERGED,
        f"its grains are under {CONVERGED_THICKNESS:g} Å",
    )
    mark(lacks != "", UNSUPPORTED_ELEMENT, "", LACKS + lacks)

    good = (outcome["error"] == NONE) & (outcome["exclusion"] == "")

    def work(opened: pd.DataFrame) -> pd.Series:
        # The built-in cells are scaled to each potential's lattice, so the area comes with the result.
        return work_of_separation(uncleaved["energy"], opened["energy"], pairs["n_planes"], uncleaved["area"])

    rigid_outlier = _is_outlier(rigid, energy_limit_ev)
    problem = (
        rigid["message"]
        .where(rigid["error"] != NONE)
        .mask(rigid_outlier, outlier_message("rigid", energy_limit_ev))
    )
    rows = pairs[LABELS].assign(
        n_planes=pairs["n_planes"].astype(int),
        area_plane_a2=uncleaved["area"],
        wsep_jm2=work(cleaved).where(good),
        dft_wsep_jm2=pairs["dft_wsep_jm2"],
        wsep_rigid_jm2=work(rigid).where(good & ~rigid_outlier),
        dft_wsep_rigid_jm2=pairs["dft_wsep_rigid_jm2"],
        algo_used_cleaved=cleaved["algo"].where(cleaved["error"] == NONE),
        algo_used_uncleaved=uncleaved["algo"].where(uncleaved["error"] == NONE),
        **outcome,
        _item=pairs["item"],
        _rigid_error=rigid["error"].where(good),
        _rigid_problem=problem.where(good),
        _rigid_plane_missing=pairs["rigid"] == "",
    )
    return with_changes(rows, pairs["pure"])


def _lacking(pairs: pd.DataFrame, potential: Potential) -> pd.Series:
    lacking = {found: potential.lacks(found.split()) for found in pairs["elements"].unique()}
    return pairs["elements"].map(lacking).astype(str)


def _is_outlier(side: pd.DataFrame, limit: float) -> pd.Series:
    return (side["error"] == NONE) & is_outlier(side["energy"], limit)


def pair_values(rows: pd.DataFrame) -> pd.DataFrame:
    state = rows["error"].fillna(PENDING).replace(NONE, SCORED)
    state = state.mask(rows["exclusion"] != "", EXCLUDED).mask(rows["exclusion"] == OUTLIER, OUTLIER)
    names = {"_item": "item", "host": "element", "gb": "sample", "partition": "subset"}
    items = rows[list(names)].rename(columns=names)
    whole = items.assign(
        quantity=WSEP.key, value=rows["wsep_jm2"], reference=rows["dft_wsep_jm2"], state=state
    )
    of_pure = rows["_pure"].map(state.set_axis(rows["_item"]))
    changes = items.assign(
        quantity=DELTA_WSEP.key,
        value=rows["delta_wsep_jm2"],
        reference=rows["dft_delta_wsep_jm2"],
        state=state.where(state != SCORED, of_pure),
    )
    return pd.concat([whole, changes[rows["_pure"] != ""]])


def pair_predictions(rows: pd.DataFrame, boundaries: Mapping[str, Boundary]) -> Iterator[Prediction]:
    for pair in pair_values(rows[rows["_item"].isin(boundaries)]).itertuples():
        boundary = boundaries[pair.item]
        protocol = STABLE.name if boundary.is_predicted else "zero"
        yield Prediction(boundary.gb_id, WSEP.key, pair.value, pair.state, protocol)


def pair_problems(
    rows: pd.DataFrame, unpaired: pd.DataFrame, potential: Potential, predicted: Collection[str] = ()
) -> pd.DataFrame:
    rows, lacks = rows.rename(columns={"_item": "item"}), _lacking(unpaired, potential)
    failed = rows[rows["_message"] != ""]
    unscored = rows[rows["wsep_jm2"].notna() & rows["dft_wsep_jm2"].isna() & ~rows["item"].isin(predicted)]
    rigid = rows[rows["_rigid_problem"].notna()]
    uncut = rows["dft_wsep_rigid_jm2"].notna() & rows["wsep_jm2"].notna() & rows["_rigid_plane_missing"]
    parts = [
        rows[uncut].assign(
            protocol="rigid", exclusion="no_cleavage_plane", message="its rigid reference needs cleave_z_frac"
        ),
        unpaired[lacks == ""].assign(error=NONE, protocol=""),
        unpaired.assign(error=UNSUPPORTED_ELEMENT, protocol="relaxed", exclusion="", message=LACKS + lacks)[
            lacks != ""
        ],
        failed.assign(protocol="relaxed", message=failed["_message"]),
        unscored.assign(protocol="", exclusion="no_reference", message="it has no DFT work of separation"),
        rigid.assign(
            protocol="rigid",
            error=rigid["_rigid_error"],
            exclusion=rigid["_rigid_error"].map({NONE: OUTLIER}).fillna(""),
            message=rigid["_rigid_problem"],
        ),
    ]
    columns = ["item", "structure_id", "protocol", "error", "exclusion", "message"]
    problems = pd.concat([part[columns].astype(str) for part in parts], ignore_index=True)
    return problems.rename(columns={"error": "error_class"})


def energy_limit_warnings(
    pairs: pd.DataFrame, parents: Iterable[AnyCrystal], results: PotentialResults
) -> Iterator[ModelWarning]:
    """Warn if the potential's energy zero is so large that valid energies would count as outliers."""
    largest, limit = pairs.groupby("main_element")["n_atoms"].max(), results.potential.energy_limit_ev
    sizes = {
        parent.element: abs(bulk.e0) * largest.get(parent.element, 0)
        for parent in parents
        if (bulk := results.result(BULK.task(parent)))
    }
    if max(sizes.values(), default=0) > limit:
        element = max(sizes, key=sizes.__getitem__)
        yield ModelWarning(
            element,
            "energy_limit",
            f"{largest[element]} atoms of bulk {element} have an energy of size "
            f"{sizes[element]:.3g} eV, beyond energy_limit_ev = {limit:g}, so such pairs are "
            "dropped as outliers. Raise energy_limit_ev for this potential; nothing will be computed again.",
        )
