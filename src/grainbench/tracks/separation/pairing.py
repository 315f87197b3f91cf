"""Pair a corpus's cleaved rows with their precursors, and check the DFT values against the cells."""

from pathlib import Path

import numpy as np
import pandas as pd

from grainbench.core.errors import InputError
from grainbench.core.units import JM2_PER_EV_A2, spellings
from grainbench.core.values import ALL
from grainbench.reference.tables.sheet import Sheet, read_sheet
from grainbench.tracks.separation.corpus import BUCKET, LABELS

MAX_ROWS = 1_000_000
_MAX_WSEP = 50.0  # J/m²; diamond has under 20
# Each numeric column, and its unit. The names state the units, so a row of units can only repeat them.
_UNITS = {
    "cleave_z_frac": spellings("fraction"),
    "n_planes": spellings("count"),
    "dft_wsep_jm2": spellings("J/m²"),
    "W_sep_J_per_m2": spellings("J/m²"),
    "area_A2": spellings("Å²"),
    "dft_energy_eV": spellings("eV"),
    "E_uncleaved": spellings("eV"),
    "dft_wsep_rigid_jm2": spellings("J/m²"),
}
_NUMBERS = list(_UNITS)
_REQUIRED = ["job_name", "state", "base_job_name", *BUCKET]


def read_corpus_table(path: Path) -> Sheet:
    optional = [column for column in LABELS + _NUMBERS if column not in _REQUIRED]
    sheet = read_sheet(path, _REQUIRED, optional, MAX_ROWS, units=_UNITS)
    cells = sheet.cells
    if not {"dft_wsep_jm2", "W_sep_J_per_m2"} & sheet.headers.keys():
        raise InputError(f"{sheet.name} lacks the column 'dft_wsep_jm2' (or the legacy 'W_sep_J_per_m2')")
    sheet.require(cells["job_name"] != "", lambda row: "job_name is empty")
    if "structure_id" in sheet.headers:
        # A table that has been through a data frame writes 7 as 7.0.
        cells["structure_id"] = cells["structure_id"].str.replace(r"^(\d+)[.,]0*$", r"\1", regex=True)
        named_twice = cells["job_name"].duplicated(keep=False)
        sheet.require(
            ~cells.duplicated(["job_name", "structure_id"]) & ~(named_twice & (cells["structure_id"] == "")),
            lambda row: f"{cells['job_name'][row]!r} repeats, and needs a structure_id of its own",
        )
    return sheet


def pair_rows(sheet: Sheet, frames: pd.DataFrame) -> pd.DataFrame:
    """A row per cleaved row, with `precursor` (its row number) or else an `exclusion` and a `message`.

    `frames` gives each row's `formula`, the `area` of its cell's plane, and its number of vacuum `gaps`.
    """
    rows = pd.concat([sheet.cells[LABELS], sheet.numbers(_NUMBERS), frames], axis=1)
    _check_stated_area(sheet, rows)
    is_cleaved = sheet.cells["state"].str.lower() == "cleavage"
    has_value = rows[["dft_wsep_jm2", "W_sep_J_per_m2"]].notna().any(axis=1)
    # An uncleaved row with a W_sep and a precursor most likely has its state misspelt.
    pairs = rows[is_cleaved | (has_value & (rows["base_job_name"] != ""))].copy()
    pairs["precursor"] = pairs["base_job_name"].map(_first_by_name(rows[~is_cleaved])).astype("Int64")
    pairs["exclusion"], pairs["message"] = "", ""
    for excluded, reason, message in (
        (~has_value, "no_reference", "it has no DFT work of separation"),
        (pairs["precursor"].isna(), "no_precursor", "no uncleaved row has its base_job_name"),
        (~is_cleaved, "not_cleavage", "it has a W_sep, but its state is not Cleavage"),
    ):
        pairs.loc[excluded.loc[pairs.index], ["exclusion", "message"]] = reason, message

    paired = pairs[pairs["exclusion"] == ""].copy()
    if paired.empty:
        first = (
            f"; row {pairs.index[0]}: {pairs['message'].iloc[0]}" if len(pairs) else "; no state is Cleavage"
        )
        raise InputError(f"{sheet.name} holds no pair{first}")
    precursors = rows.loc[paired["precursor"].astype(int)].set_axis(paired.index)
    planes_unstated = paired[["n_planes", "area_A2"]].isna().all(axis=1)
    paired["n_planes"] = paired["n_planes"].fillna(1)
    _check_cells(sheet, paired, precursors)
    paired["dft_wsep_jm2"] = _reference(sheet, paired)
    _check_energies(sheet, paired, precursors)
    _check_without_energies(sheet, paired, precursors, planes_unstated)
    pairs[["n_planes", "dft_wsep_jm2"]] = paired[["n_planes", "dft_wsep_jm2"]]
    return pairs


def _first_by_name(uncleaved: pd.DataFrame) -> pd.Series:
    """The row with the lowest structure_id of each name: by value if ids are numbers, so 9 precedes 10."""
    order = uncleaved[["job_name", "structure_id"]].assign(
        value=pd.to_numeric(uncleaved["structure_id"], errors="coerce")
    )
    first = order.sort_values(["value", "structure_id"], kind="stable").drop_duplicates("job_name")
    return pd.Series(first.index, index=first["job_name"])


def _check_stated_area(sheet: Sheet, rows: pd.DataFrame) -> None:
    ratio = rows["area_A2"] / (2 * rows["area"])
    sheet.require(
        ratio.isna() | ((ratio - 1).abs() < 0.01),
        lambda row: (
            f"area_A2 is {rows['area_A2'][row]:g}, {_mismatch(ratio[row])} 2·A_plane = "
            f"{2 * rows['area'][row]:g} Å² of the cell; area_A2 counts both faces of the plane"
        ),
    )


def _check_cells(sheet: Sheet, pairs: pd.DataFrame, precursors: pd.DataFrame) -> None:
    for column in BUCKET:
        sheet.require(~pairs[column].isin(["", ALL]), lambda row, c=column: f"{c} is empty or {ALL}")  # type: ignore[misc]
    planes = pairs["n_planes"]
    sheet.require(
        planes.between(1, 100) & (planes % 1 == 0),
        lambda row: f"n_planes is {planes[row]:g}, not a whole number from 1 to 100",
    )
    sheet.require(
        ~(pairs["cleave_z_frac"].abs() > 1),
        lambda row: f"cleave_z_frac is {pairs['cleave_z_frac'][row]:g}, not a fraction of the cell's height",
    )
    sheet.require(
        pairs["formula"] == precursors["formula"],
        lambda row: (
            f"the composition of {pairs['job_name'][row]} is {pairs['formula'][row]}, "
            f"but that of its precursor is {precursors['formula'][row]}"
        ),
    )
    sheet.require(
        (pairs["area"] / precursors["area"] - 1).abs() < 1e-3,
        lambda row: (
            f"the in-plane area of {pairs['job_name'][row]} is {pairs['area'][row]:g} Å², but that of its "
            f"precursor is {precursors['area'][row]:g} Å²; the first two cell vectors must span the plane"
        ),
    )


def _reference(sheet: Sheet, pairs: pd.DataFrame) -> pd.Series:
    plain, legacy = pairs["dft_wsep_jm2"], 2 * pairs["W_sep_J_per_m2"]
    sheet.require(
        legacy.isna() | pairs["area_A2"].notna(),
        lambda row: (
            "W_sep_J_per_m2 is the legacy, halved form, and needs area_A2; the plain one is dft_wsep_jm2"
        ),
    )
    sheet.require(
        legacy.isna() | (pairs["n_planes"] == 1),
        lambda row: (
            "the legacy W_sep_J_per_m2 is for one plane only; with n_planes above 1, use dft_wsep_jm2"
        ),
    )
    sheet.require(
        _agree(plain, legacy),
        lambda row: (
            f"the two forms disagree: dft_wsep_jm2 is {plain[row]:g}, "
            f"{_mismatch(plain[row] / legacy[row])} 2·W_sep_J_per_m2 = {legacy[row]:g}"
        ),
    )
    return plain.fillna(legacy)


def _check_energies(sheet: Sheet, pairs: pd.DataFrame, precursors: pd.DataFrame) -> None:
    stated = pairs["dft_wsep_jm2"]
    for uncleaved in (pairs["E_uncleaved"], precursors["dft_energy_eV"].where(pairs["E_uncleaved"].isna())):
        implied = (pairs["dft_energy_eV"] - uncleaved) / (pairs["n_planes"] * pairs["area"]) * JM2_PER_EV_A2
        sheet.require(
            _agree(stated, implied),
            lambda row, implied=implied: (  # type: ignore[misc]
                f"the stated W_sep, {stated[row]:g} J/m², is {_mismatch(stated[row] / implied[row])} "
                f"ΔE / (n_planes·A_plane) = {implied[row]:g} J/m² from the DFT energies"
            ),
        )


def _check_without_energies(
    sheet: Sheet, pairs: pd.DataFrame, precursors: pd.DataFrame, planes_unstated: pd.Series
) -> None:
    opened = pairs["gaps"] - precursors["gaps"]
    energies = (
        pairs["dft_energy_eV"].notna() & pairs["E_uncleaved"].fillna(precursors["dft_energy_eV"]).notna()
    )
    sheet.require(
        ~planes_unstated | energies | (opened < 2),
        lambda row: (
            f"{pairs['job_name'][row]} is open at {opened[row]} more planes than its precursor, and has no "
            "n_planes; give it, or W_sep may be off by that factor"
        ),
    )
    for column in ("dft_wsep_jm2", "dft_wsep_rigid_jm2"):
        sheet.require(
            ~(pairs[column].abs() > _MAX_WSEP),
            lambda row, c=column: f"{c} is {pairs[c][row]:g}, which no solid has; give J/m², not mJ/m²",  # type: ignore[misc]
        )


def _agree(first: pd.Series, second: pd.Series) -> pd.Series:
    """Whether the values agree, within the rounding of one given to two decimals and then doubled."""
    return ~((first - second).abs() > 0.011 + 0.005 * second.abs())


def _mismatch(ratio: float) -> str:
    twofold = ratio > 0 and abs(abs(np.log2(ratio)) - 1) < 0.1
    return "off by a factor of two from" if twofold else "not"
