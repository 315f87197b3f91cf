"""What was not scored, by potential and cause, with a few examples of each."""

from collections import Counter, defaultdict

from grainbench.campaign.result_files import ERRORS
from grainbench.core.errors import NONE
from grainbench.core.results import Json
from grainbench.core.tables import read_in_chunks

_EXAMPLES = 10
_KEYS = ["potential", "track", "cause"]


def read_failures() -> list[Json]:
    counts: Counter[tuple[str, ...]] = Counter()
    examples: defaultdict[tuple[str, ...], list[list[str]]] = defaultdict(list)
    # A large corpus times a fleet can have millions of rows.
    for errors in read_in_chunks(ERRORS):
        errors["cause"] = errors["error_class"].where(errors["error_class"] != NONE, errors["exclusion"])
        for keys, rows in errors.groupby(_KEYS, sort=False):
            counts[keys] += len(rows)
            wanted = rows.head(_EXAMPLES - len(examples[keys]))
            examples[keys] += wanted[["item", "protocol", "message"]].to_numpy().tolist()
    return [
        dict(zip(_KEYS, keys, strict=True)) | {"n": n, "examples": examples[keys]}
        for keys, n in counts.items()
    ]
