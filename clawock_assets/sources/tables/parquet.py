"""A Parquet file, read without pandas."""

from itertools import chain
from typing import Any

from clawock_assets.domain.core.errors import InputError
from clawock_assets.sources.tables.cells import Cell, as_cell
from clawock_assets.sources.tables.grid import Grid, split_head
from clawock_assets.sources.tables.limits import check_expanded, check_shape
from clawock_assets.sources.tables.source import SourceFile


def parquet_grid(file: SourceFile) -> Grid:
    import pyarrow
    import pyarrow.parquet

    try:
        reader = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(file.content))
        about = reader.metadata
        check_shape(file.name, about.num_rows, about.num_columns)
        check_expanded(file.name, sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
        table = reader.read(use_threads=False)
        header = ["" if name.startswith("__index_level_") else name for name in table.column_names]
        columns = [_cells(column) for column in table.columns]
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        raise InputError(f"{file.name}: it is not a readable Parquet file. Export it again.") from None
    return Grid(*split_head(enumerate(chain([header], zip(*columns, strict=True)))), "record")


def _cells(column: Any) -> list[Cell]:
    from pyarrow import types

    if types.is_timestamp(column.type) or types.is_date(column.type):
        # As text a stamp keeps its own zone; as an object, one with nanoseconds would import pandas.
        column = column.cast("string")
    elif types.is_float32(column.type) or types.is_decimal(column.type):
        # Through text, a 32-bit 187.15 stays 187.15 rather than 187.14999389648438.
        column = column.cast("string").cast("float64")
    return [as_cell(value) for value in column.to_pylist()]
