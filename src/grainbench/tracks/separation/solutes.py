"""ΔW_sep, the change that a solute makes. In W_sep itself, the host's own error hides that change."""

import pandas as pd

_NO_SOLUTE = ("", "none", "pure", "clean", "-", "na", "n/a", "nan")
_PLANE = ["host", "gb", "cleave_idx", "n_planes"]


def pure_partners(pairs: pd.DataFrame) -> pd.Series:
    """For each pair with a solute, the item of the one pure pair of its boundary and plane; else empty.

    A pure pair of the same partition is preferred. If several remain to choose from, none is taken.
    """
    corpus = pairs[pairs["gb_id"].isna()]
    is_pure = corpus["solute"].str.lower().isin(_NO_SOLUTE) | (corpus["solute"] == corpus["host"])
    partners = pd.Series("", index=pairs.index)
    for keys in (_PLANE, [*_PLANE, "partition"]):
        pure = (
            corpus[is_pure].drop_duplicates([*keys, "cleaved", "uncleaved"]).drop_duplicates(keys, keep=False)
        )
        found = corpus.loc[~is_pure, keys].join(pure.set_index(keys)["item"], keys)["item"].dropna()
        partners[found.index] = found
    return partners


def with_changes(rows: pd.DataFrame, partners: pd.Series) -> pd.DataFrame:
    pure = rows.set_index("_item").reindex(partners).set_axis(rows.index)
    return rows.assign(
        delta_wsep_jm2=rows["wsep_jm2"] - pure["wsep_jm2"],
        dft_delta_wsep_jm2=rows["dft_wsep_jm2"] - pure["dft_wsep_jm2"],
        _pure=partners,
    )
