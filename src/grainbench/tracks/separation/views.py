"""The change of W_sep by a solute, and this track's views of the long table: by partition."""

from dataclasses import replace

from grainbench.core.values import ALL, Quantity, View
from grainbench.quantities.wsep import WSEP

DELTA_WSEP = replace(
    WSEP,
    key="delta_wsep",
    name="change of W_sep by a solute",
    symbol="ΔW_sep",
    floor=0.0,
    score="MAE",
    beside={"bias": "bias", "spearman": "ρ"},
    exported_as=None,
)


def view_of(partition: str, quantity: Quantity = WSEP) -> View:
    return View(quantity, {"partition": partition}, subsets=None if partition == ALL else (partition,))
