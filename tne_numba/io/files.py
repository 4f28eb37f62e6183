"""One file of events, delimited or Parquet: its columns, their roles and its rows."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd

from tne_numba.errors import InputError, require
from tne_numba.graph.ids import id_texts
from tne_numba.io.columns.guess import Profile, profiles
from tne_numba.io.columns.header import is_event_header
from tne_numba.io.columns.ids import Coded
from tne_numba.io.columns.roles import Places, find_roles
from tne_numba.io.frames import frame_records, frame_sample, with_index
from tne_numba.io.options import Reading
from tne_numba.io.records import Records
from tne_numba.io.text.records import table_records
from tne_numba.io.text.sources import Source
from tne_numba.io.text.table import Table


class File:
    """A file whose shape is known, and whose rows can be read once their roles are."""

    def __init__(self, source: Source, reading: Reading, needed: int = 3) -> None:
        self.name, self._reading = source.name, reading
        self._table: Table | pd.DataFrame
        self.names: list[str] | None
        if source.suffix == ".parquet":
            self._table = frame = read_parquet(source)
            self.names, self.width = list(map(str, frame.columns)), frame.shape[1]
            self.sample, self._weight_comes_third = frame_sample(frame), False
            return
        self._table = table = Table(
            source,
            reading.encoding,
            needed,
            lambda cells: reading.choice.names_all(cells) or is_event_header(cells),
        )
        self.names, self.width = table.layout.names, table.layout.width
        self.sample, self._weight_comes_third = table.layout.sample, bool(table.layout.declared)

    @property
    def is_bare(self) -> bool:
        """Whether only the data can say which column is what."""
        return self.names is None and self._reading.columns is None

    def roles(self, timed: bool = True) -> Places:
        with blaming(self.name):
            return find_roles(
                self._reading.choice,
                self.names,
                self.width,
                self._profiles,
                timed=timed,
                weight_comes_third=self._weight_comes_third,
            )

    def _profiles(self) -> list[Profile]:
        rows = self._table.spread() if isinstance(self._table, Table) else self.sample
        return profiles(rows, self.width)

    def records(self, places: Places) -> Records:
        if not self.sample:
            nothing = Coded(np.empty(0, np.int32), np.empty(0, object))
            return Records({"source": nothing, "target": nothing}, {}, {}, str)
        if isinstance(self._table, Table):
            return table_records(self._table, places, self._reading)
        records = frame_records(
            self._table, places, lambda row: f"{self.name}, row {row + 1}", self.names
        )
        texts = np.array(id_texts(records.ids["source"].values), dtype=object)
        ids = {role: Coded(column.codes, texts) for role, column in records.ids.items()}
        return replace(records, ids=ids)


def read_parquet(source: Source) -> pd.DataFrame:
    """A Parquet file's table, with a named index among its columns."""
    arrow = require("pyarrow", "parquet")
    with source.binary() as file:
        try:
            return with_index(pd.read_parquet(file, dtype_backend="numpy_nullable"))
        except (arrow.ArrowException, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{source.name} is damaged, or is not a Parquet file") from error


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Put a file's name before the message of an error."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
