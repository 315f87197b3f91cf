"""Diagnose errors in γ: a scale factor per element, the residual, the ranking and the lattice constant."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from grainbench.core.boundary import MAGNETIC, Boundary
from grainbench.core.grid import Values
from grainbench.core.potential_results import PotentialResults
from grainbench.core.values import ALL
from grainbench.quantities.gamma import FAMILIES, GAMMA, bases_for, source_keys, view_of
from grainbench.stages.bulk import bulk_rows

# A scale factor fits one or two boundaries too well to mean anything.
MIN_FOR_SCALE = 3
COLUMNS = [
    *("potential", "protocol", "basis", "family", "element", "prototype", "n", "mae_jm2"),
    *("scale", "scale_share", "residual_mae_jm2", "spearman", "a0", "dft_a0", "a0_error_percent", "magnetic"),
    "source",
]
_CRYSTAL = ["potential", "family", "element", "prototype"]
_PER_VIEW = ["view", "potential"]  # all views are diagnosed at once, since each call to pandas is slow


def diagnose_potentials(
    boundaries: Sequence[Boundary],
    protocols: Sequence[str],
    all_results: Sequence[PotentialResults],
    values: Values,
) -> pd.DataFrame:
    parents = {boundary.gb_id: boundary.parent for boundary in boundaries}
    lattices = pd.concat(bulk_rows(results, set(parents.values())) for results in all_results)
    sources = source_keys(boundaries)
    views, tables = list(itertools.product(protocols, bases_for(protocols), sources)), []
    for view, (protocol, basis, source) in enumerate(views):
        grid = values.grid(view_of(GAMMA, protocol, "all", basis, sources[source]))
        potential, item = np.nonzero(~np.isnan(grid.errors))
        own = [parents[gb_id] for gb_id in grid.items.index]
        items = grid.items.assign(
            family=[one.family for one in own], prototype=[one.prototype for one in own]
        )
        scored = items.iloc[item].assign(
            potential=np.array(values.potentials)[potential], model=grid.values[potential, item]
        )
        tables.append(scored.assign(view=view))
    table = pd.DataFrame()
    if tables:
        rows = pd.concat(tables).rename(columns={"reference": "dft"})
        # Each file of one compound has its own crystal, and only the first is joined.
        rows = rows.merge(lattices.drop_duplicates(_CRYSTAL), "left", _CRYSTAL)
        labels = pd.DataFrame(views, columns=["protocol", "basis", "source"])
        table = diagnose(rows).sort_values("view", kind="stable").join(labels, "view").reset_index(drop=True)
    return table.reindex(columns=COLUMNS).astype({"magnetic": "boolean"})


def diagnose(rows: pd.DataFrame) -> pd.DataFrame:
    """For each `view` and potential, a row per crystal and one per family, from `model` and `dft`."""
    crystals = _crystals(rows)
    families = {
        name: crystals[crystals["family"].isin(members)] if members else crystals
        for name, members in FAMILIES.items()
    }
    return pd.concat(
        [crystals, *(_family_rows(members, name) for name, members in families.items() if len(members))]
    )


def _crystals(rows: pd.DataFrame) -> pd.DataFrame:
    crystal = rows.groupby(["view", *_CRYSTAL], sort=False).ngroup()

    def total(values: pd.Series) -> pd.Series:
        return values.groupby(crystal).transform("sum")

    model, dft = rows["model"], rows["dft"]
    enough = total(model.notna()) >= MIN_FOR_SCALE
    scale = (total(model * dft) / total(dft**2)).where(enough)
    # The residual against DFT, once each γ is corrected by a factor fitted to the other boundaries.
    # Scaling DFT to the potential instead would shrink the residual of a softer potential.
    weight = total(model**2) - model**2
    factor = ((total(model * dft) - model * dft) / weight).where(weight > 0, 1.0)
    left = (factor * model - dft).where(scale.notna())
    first, second = (
        ranks - ranks.groupby(crystal).transform("mean")
        for ranks in (model.groupby(crystal).rank(), dft.groupby(crystal).rank())
    )
    spread = np.sqrt(total(first**2) * total(second**2))
    values = rows[["view", *_CRYSTAL, "a0", "dft_a0"]].assign(
        n=total(model.notna()),
        mae_jm2=(model - dft).abs(),
        scale=scale,
        residual_mae_jm2=left.abs(),
        squared=(model - dft) ** 2,
        left_squared=left**2,
        spearman=(total(first * second) / spread.where(spread > 0)).where(enough),
        a0_error_percent=100 * (rows["a0"] / rows["dft_a0"] - 1),
    )
    table = values.groupby(["view", *_CRYSTAL], sort=False, as_index=False).mean().astype({"n": int})
    return table.assign(scale_share=_share(table), magnetic=table["element"].isin(MAGNETIC))


def _share(errors: pd.DataFrame) -> pd.Series:
    """The fraction of the squared error that the correction removes, or 0 if the error grows."""
    return (1 - errors["left_squared"] / errors["squared"]).clip(lower=0)


def _family_rows(crystals: pd.DataFrame, family: str) -> pd.DataFrame:
    """A family's row. The errors cover the crystals that have a scale, and the lattice constant all."""
    crystals = crystals.set_index(_PER_VIEW)
    split = crystals[crystals["scale"].notna()]
    weighted = split[["mae_jm2", "residual_mae_jm2", "squared", "left_squared"]].mul(split["n"], axis=0)
    sums, n = weighted.groupby(_PER_VIEW).sum(), split.groupby(_PER_VIEW)["n"].sum()
    lattice = crystals["a0_error_percent"].abs().groupby(_PER_VIEW, sort=False).mean()
    table = lattice.to_frame().assign(
        n=n.reindex(lattice.index, fill_value=0),
        mae_jm2=(sums["mae_jm2"] / n).reindex(lattice.index),
        residual_mae_jm2=sums["residual_mae_jm2"] / n,
        scale_share=_share(sums),
        scale=split.groupby(_PER_VIEW)["scale"].median(),
        spearman=split.groupby(_PER_VIEW)["spearman"].mean(),
    )
    return table.reset_index().assign(family=family, element=ALL, prototype=ALL)
