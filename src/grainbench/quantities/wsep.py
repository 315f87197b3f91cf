"""The work of separation, as a quantity of the long table."""

from grainbench.core.values import Quantity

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
