"""A shard is one job's results as Parquet. It holds no structures, and can be rebuilt from the journals."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import pyarrow as pa
import pyarrow.parquet as pq

from grainbench.core.files import FORMAT_VERSION, check_format, reading, replacing
from grainbench.core.results import Excluded, Failure, Result, to_json
from grainbench.core.stage import AnyTask, Stage

_SCALARS = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


@cache
def schema_of(stage: Stage[Any, Any]) -> pa.Schema:
    """A shard's columns: the fields of the stage's outcomes that are numbers, text, or lists of them."""
    hints = {"item": str, "kind": str}
    for outcome in (Failure, Excluded, stage.result):
        hints |= get_type_hints(outcome)
    columns = [(name, column) for name, hint in hints.items() if (column := _arrow_type(hint))]
    return pa.schema(columns, metadata={"format_version": str(FORMAT_VERSION)})


def _arrow_type(hint: Any) -> pa.DataType | None:
    inner = [part for part in get_args(hint) if part is not NoneType]
    if get_origin(hint) is list:
        return (element := _arrow_type(inner[0])) and pa.list_(element)
    return (
        _arrow_type(inner[0])
        if get_origin(hint) in (Union, UnionType) and len(inner) == 1
        else _SCALARS.get(hint)
    )


def shard_table(stage: Stage[Any, Any], outcomes: Iterable[tuple[AnyTask, Result]]) -> pa.Table:
    rows = [to_json(outcome) | {"item": task.item, "kind": task.kind} for task, outcome in outcomes]
    return pa.Table.from_pylist(rows, schema=schema_of(stage))


def write_shard(table: pa.Table, path: Path) -> None:
    with replacing(path) as scratch:
        pq.write_table(table, scratch)


def read_shard(path: Path) -> pa.Table:
    with reading(path, "delete it, and it is made again"):
        table = pq.ParquetFile(path).read(use_threads=False)
        check_format(int(table.schema.metadata[b"format_version"]), path)
    return table
