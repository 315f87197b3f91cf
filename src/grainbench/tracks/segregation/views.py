"""The segregation track's quantity, and its views of the long table: by corpus and kind of interface."""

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
)


def view_of(subset: str) -> View:
    return View(E_SEG, {"source": subset}, subsets=(subset,))
