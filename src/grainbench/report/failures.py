"""What was not scored, by potential and cause, with a few examples of each."""

from collections import Counter, defaultdict

import pyarrow.parquet as pq

from grainbench.campaign.result_files import ERRORS
from grainbench.core.errors import NONE
from grainbench.core.results import Json

_EXAMPLES = 10
_KEYS = ["potential", "track", "cause"]


def read_failures() -> list[Json]:
    counts: Counter[tuple[str, ...]] = Counter()
    examples: defaultdict[tuple[str, ...], list[list[str]]] = defaultdict(list)
    # A large corpus times a fleet can have millions of rows.
    for batch in pq.ParquetFile(ERRORS).iter_batches():
        errors = batch.to_pandas()
        errors["cause"] = errors["error_class"].where(errors["error_class"] != NONE, errors["exclusion"])
        for keys, rows in errors.groupby(_KEYS, sort=False):
            counts[keys] += len(rows)
            wanted = rows.head(_EXAMPLES - len(examples[keys]))
            examples[keys] += wanted[["item", "protocol", "message"]].to_numpy().tolist()
    return [
        dict(zip(_KEYS, keys, strict=True)) | {"n": n, "examples": examples[keys]}
        for keys, n in counts.items()
    ]
