"""Join journals that were written separately."""

import json
from collections.abc import Iterable
from pathlib import Path

from grainbench.core.errors import ENV_FLAKE
from grainbench.core.files import replacing
from grainbench.core.results import Json
from grainbench.store.journal import Journal


def join_journals(sources: Iterable[Path], path: Path) -> None:
    """Where several sources have a key, the first source's result wins, unless it was a machine fault."""
    attempts: dict[str, list[Json]] = {}
    for source in sources:
        for key, records in Journal(source).records.items():
            earlier = attempts.get(key, [])
            # A ledger takes the last record that it accepts.
            had_fault = earlier and earlier[-1].get("error") == ENV_FLAKE
            attempts[key] = earlier + records if had_fault else records * (records != earlier) + earlier
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as stream:
        stream.writelines(f"{json.dumps(record)}\n" for records in attempts.values() for record in records)
