"""A job's results as one Parquet table. It holds no structures, and can be made again from the journals."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from grainbench.core.files import FORMAT_VERSION, check_format, replacing
from grainbench.core.results import Record
from grainbench.simulate.tasks import Task

_TEXT = ("item", "kind", "error", "exclusion", "message", "algo", "build_variant")
_COUNTS = ("steps", "n_atoms", "atom_calls")
_NUMBERS = (
    *("energy", "area", "gamma", "excess_volume", "a0", "c0", "e0", "v0"),
    *("shift_a", "shift_b", "grain_thickness", "seconds", "model_seconds"),
)
SCHEMA = pa.schema(
    [(name, pa.string()) for name in _TEXT]
    + [(name, pa.int64()) for name in _COUNTS]
    + [(name, pa.float64()) for name in _NUMBERS]
    + [("surface", pa.list_(pa.float64()))],
    metadata={"format_version": str(FORMAT_VERSION)},
)


def shard_table(results: Iterable[tuple[Task, Record]]) -> pa.Table:
    rows = [record | {"item": task.item, "kind": task.kind} for task, record in results]
    return pa.Table.from_pylist(rows, schema=SCHEMA)


def write_shard(table: pa.Table, path: Path) -> None:
    with replacing(path) as scratch:
        pq.write_table(table, scratch)


def read_shard(path: Path) -> pa.Table:
    table = pq.ParquetFile(path).read(use_threads=False)
    check_format(int(table.schema.metadata[b"format_version"]), path)
    return table.cast(SCHEMA)


def flake_marker(shard: Path) -> Path:
    """Beside a shard that holds an `env_flake`; it makes the next run plan a new shard."""
    return shard.with_suffix(".retry")
