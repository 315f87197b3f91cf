"""The separation track's quantity, and its views of the long table: by partition."""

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
)


def view_of(partition: str) -> View:
    return View(WSEP, {"partition": partition}, subsets=None if partition == ALL else (partition,))
