"""Read and write the result tables: with a format version, atomically, and safe in a spreadsheet."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from grainbench.core.boundary import INDEX_COLUMNS
from grainbench.core.files import FORMAT_VERSION, SCORE_AGAIN, check_format, reading, replacing

PAGE_DECIMALS = 8  # far more than the report shows, so that no value is rounded twice
_FORMULA = r"^([=+\-@\t\r])"
# A name such as 007, 1e5 or NA must not be read as a number, or as a missing value.
_TEXT_COLUMNS = (
    *("potential", "protocol", "family", "basis", "elements", "coverage_id"),
    *("host", "gb", "partition", "element", "prototype"),
    *("quantity", "potential_a", "potential_b", "track", "unit", "view", "message"),
    *("gb_id", "source", "solute", "site", "corpus"),
)


@contextmanager
def table_writer(*paths: Path) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Append frames with the same columns to each of these .csv and .parquet files."""
    with ExitStack() as stack:
        writers: dict[Path, pq.ParquetWriter | pyarrow.csv.CSVWriter] = {}

        def append(frame: pd.DataFrame) -> None:
            table = pa.Table.from_pandas(frame.assign(format_version=FORMAT_VERSION), preserve_index=False)
            table = table.replace_schema_metadata().cast(_with_text(table.schema))
            for path in paths:
                if path not in writers:
                    kind = pyarrow.csv.CSVWriter if path.suffix == ".csv" else pq.ParquetWriter
                    scratch = stack.enter_context(replacing(path))
                    writers[path] = stack.enter_context(kind(str(scratch), table.schema))
                writers[path].write_table(escape_formulas(table) if path.suffix == ".csv" else table)

        yield append


def write_table(frame: pd.DataFrame, *paths: Path) -> None:
    with table_writer(*paths) as append:
        append(frame)


def write_mixed_frames(frames: Iterable[pd.DataFrame], path: Path) -> None:
    """Write frames as one Parquet file. A frame may lack a column, or hold only nulls in one."""
    with replacing(path) as scratch, TemporaryFile(dir=path.parent) as spool:
        schemas = []
        for frame in frames:
            table = pa.Table.from_pandas(frame.assign(format_version=FORMAT_VERSION), preserve_index=False)
            schemas.append(table.schema.remove_metadata())
            pickle.dump(table, spool)
        spool.seek(0)
        schema = _with_text(pa.unify_schemas(schemas, promote_options="permissive"))
        with pq.ParquetWriter(scratch, schema) as writer:
            for table in (pickle.load(spool) for _ in schemas):
                columns = (
                    table[name] if name in table.column_names else pa.nulls(len(table))
                    for name in schema.names
                )
                writer.write_table(pa.table(list(columns), names=schema.names).cast(schema))


def _with_text(schema: pa.Schema) -> pa.Schema:
    text = (pa.types.is_null, pa.types.is_large_string)
    return pa.schema(
        [(f.name, pa.string() if any(test(f.type) for test in text) else f.type) for f in schema]
    )


def escape_formulas(table: pa.Table) -> pa.Table:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    for index, field in enumerate(table.schema):
        # Miller indices are safe, since grainbench wrote them, and may start with a minus sign.
        if field.type == pa.string() and field.name not in INDEX_COLUMNS:
            column = table.column(index)
            if pc.any(pc.match_substring_regex(column.unique(), _FORMULA)).as_py():
                table = table.set_column(index, field, pc.replace_substring_regex(column, _FORMULA, r"'\1"))
    return table


def read_table(path: Path) -> pd.DataFrame:
    with reading(path, SCORE_AGAIN):
        table = pd.read_parquet(path) if path.suffix == ".parquet" else _read_csv(path)
        for version in table["format_version"].unique():
            check_format(version, path)
    return table


def read_by_potential(path: Path, names: Iterable[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Read a table one potential at a time: a large corpus times many potentials does not fit in memory."""
    for name in names:
        yield name, _rows_of(name, path).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)


def copy_by_potential(source: Path, names: Iterable[str], *paths: Path) -> None:
    """Copy a table without the columns that start with `_`. An empty column keeps its type."""
    with table_writer(*paths) as append:
        for name in names:
            rows = _rows_of(name, source).to_pandas(types_mapper=pd.ArrowDtype)
            append(rows.loc[:, ~rows.columns.str.startswith("_")])


def _rows_of(potential: str, path: Path) -> pa.Table:
    rows = pq.read_table(path, filters=pc.field("potential") == potential, use_threads=False)
    return rows.drop_columns("format_version")


def read_in_chunks(path: Path) -> Iterator[pd.DataFrame]:
    with reading(path, SCORE_AGAIN):
        for batch in pq.ParquetFile(path).iter_batches(250_000):
            yield batch.to_pandas()


def as_columns(table: pd.DataFrame, decimals: int = PAGE_DECIMALS) -> dict[str, list[object]]:
    """The table's columns as lists for JSON, with None for NaN."""
    columns = {}
    for name, column in table.round(decimals).items():
        values = column.to_numpy()
        known = np.isfinite(values) if values.dtype.kind == "f" else pd.notna(values)
        columns[str(name)] = np.where(known, values, np.array(None)).tolist()
    return columns


def _read_csv(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, dtype=dict.fromkeys(_TEXT_COLUMNS, str), keep_default_na=False, na_values=[""])
    # Without the apostrophe that guards a spreadsheet, names match those in the Parquet tables.
    for column in table.columns.intersection(_TEXT_COLUMNS):
        table[column] = table[column].str.replace(r"^'(?=[=+\-@\t\r])", "", regex=True)
    return table
