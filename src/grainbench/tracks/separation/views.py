"""The separation track's quantities, and their views of the long table: by partition."""

from dataclasses import replace

from grainbench.core.values import ALL, Quantity, View

WSEP = Quantity(
    "wsep",
    "work of separation",
    "W_sep",
    "J/m²",
    floor=0.05,
    score="RMSE",
    beside={"rmse": "pooled RMSE", "spearman": "pooled ρ"},
    noun=("pair", "pairs"),
    groupings={"bucket": "By bucket", "host": "By host", "solute": "By solute"},
    exported_as=("wsep_jm2", "dft_wsep_jm2"),
    resolution=0.001,
)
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
