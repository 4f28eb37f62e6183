"""A file as a table, by its format. Each format but delimited text is one library call."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO

import pandas as pd

from tne_numba.errors import InputError, require
from tne_numba.io.tables.delimited import DelimitedTable
from tne_numba.io.tables.graphs import matrix_table
from tne_numba.io.tables.layout import SEPARATORS
from tne_numba.io.tables.sources import Source, find_sources
from tne_numba.io.tables.table import FrameTable, Row, Table, with_index


def open_table(
    source: Source, is_header: Callable[[Row], bool], needed: int = 3, separators: str = SEPARATORS
) -> Table:
    """The table in a file. The last three arguments are those of `DelimitedTable`."""
    if source.format == ".parquet":
        return FrameTable(_parquet(source), source.name)
    if source.format in (".jsonl", ".ndjson"):
        return FrameTable(_json_lines(source), source.name)
    with source.binary() as file:  # under any suffix, its size line would pass for an edge
        is_matrix = source.format == ".mtx" or b"%matrixmarket" in file.read(20).lower()
    if is_matrix:
        return _matrix_market(source)
    return DelimitedTable(source, is_header, needed, separators)


def only_source(path: object, encoding: str | None) -> Source:
    """The file at a path that must hold just one."""
    source, *more = find_sources(path, encoding)
    if more:
        raise InputError(f"{path} holds several tables: give just the one that is meant")
    return source


def _parquet(source: Source) -> pd.DataFrame:
    arrow = require("pyarrow", "parquet")
    with source.binary() as file:
        try:
            return with_index(pd.read_parquet(file, dtype_backend="numpy_nullable"))
        except (arrow.ArrowException, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{source.name} is damaged, or is not a Parquet file") from error


def _json_lines(source: Source) -> pd.DataFrame:
    """`read_json` would take numbers for dates, and refuse long ids."""
    records = []
    with source.text() as file:
        for number, line in enumerate(file, 1):
            record: object = {} if line.isspace() else None
            with suppress(ValueError):
                record = json.loads(line)
            if not isinstance(record, dict):
                raise InputError(f"{source.name}, line {number}: JSON Lines hold an object a line")
            records += [record] * bool(record)
    return pd.json_normalize(records)


def _matrix_market(source: Source) -> Table:
    from scipy.io import mmread

    with source.binary() as file:
        data = BytesIO(file.read())
    try:
        return matrix_table(mmread(data), source.name, source.name, first_id=1)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{source.name} is not a valid Matrix Market file: {error}") from error
