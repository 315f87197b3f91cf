"""The segregation track's quantities, and its views of the long table: by corpus and kind of interface."""

from dataclasses import replace

from grainbench.core.values import Quantity, View

PREDICTED = "predicted"
E_SEG = Quantity(
    "e_seg",
    "segregation energy",
    "e_seg",
    "eV",
    beside={"bias": "bias", "spearman": "pooled ρ"},
    noun=("site", "sites"),
    groupings={"solute": "By solute", "interface": "By interface"},
    resolution=0.001,
    predicted=True,
)
FORMATION = replace(
    E_SEG,
    key="boundary_vacancy",
    name="vacancy formation energy at a boundary",
    symbol="E_vac",
    beside={"bias": "bias", "pearson": "r"},
    groupings={"interface": "By interface"},
    predicted=False,
)
RIGID_WSEP = replace(
    E_SEG, key="solute_wsep", name="rigid W_sep with a solute", symbol="W_sep", unit="J/m²", predicted=False
)
RIGID_CHANGE = replace(
    RIGID_WSEP, key="solute_delta_wsep", name="change of the rigid W_sep by a solute", symbol="ΔW_sep"
)
# Each quantity's column in `segregation.csv`. DFT's has `dft_` before it.
COLUMN = {
    E_SEG: "e_seg_ev",
    FORMATION: "formation_ev",
    RIGID_WSEP: "wsep_rigid_jm2",
    RIGID_CHANGE: "delta_wsep_rigid_jm2",
}


def view_of(subset: str, quantity: Quantity = E_SEG) -> View:
    return View(quantity, {"source": subset}, subsets=(subset,))
