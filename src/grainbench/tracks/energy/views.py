"""The energy track's quantities, and its views of the long table: by protocol, family and basis."""

from dataclasses import replace

from grainbench.core.values import Quantity, View

GAMMA = Quantity(
    "gamma",
    "boundary energy",
    "γ",
    "J/m²",
    floor=0.05,
    noun=("boundary", "boundaries"),
    groupings={"type": "By boundary type"},
    exported_as=("gamma_jm2", "dft_gb_energy"),
)
EXCESS_VOLUME = replace(
    GAMMA,
    key="excess_volume",
    name="excess volume",
    symbol="excess volume",
    unit="Å",
    floor=0.07,
    exported_as=None,
)
FAMILIES = {"all": None, "cubic": ("fcc", "bcc"), "hex": ("hcp",), "fcc": ("fcc",), "bcc": ("bcc",)}


def view_of(quantity: Quantity, protocol: str, family: str, basis: str) -> View:
    keys = {"protocol": protocol, "family": family, "basis": basis}
    common = basis == "common"
    return View(quantity, keys, protocol, "paired" if common else basis, FAMILIES[family], common)
