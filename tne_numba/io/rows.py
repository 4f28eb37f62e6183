"""The columns that have a role, collected from one table or several."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.engine.memory import ensure_memory
from tne_numba.graph.events import ensure_few_events
from tne_numba.io.cells import located, renumbered
from tne_numba.io.columns.dates import ORDERS
from tne_numba.io.columns.ids import IdCoder
from tne_numba.io.columns.roles import ID_ROLES, REMOVAL, Places
from tne_numba.io.columns.times import compact_times
from tne_numba.io.tables.table import Kind, Table

_BYTES_AN_EVENT = 45  # at the peak of reading and sorting
_MANY_ROWS = 10**6


class Rows:
    """The rows of tables end to end, before their times and numbers are parsed.

    Attributes:
        tables: The tables that have rows, each with the place of each role.
        codes: For each role of ids, int32 positions in `nodes`; −1 where the cell is empty.
        nodes: The distinct ids. A file's are text.
        parts: For each other role, its column in consecutive parts.
    """

    def __init__(
        self,
        tables: Sequence[tuple[Table, Places]],
        date_format: str | None = None,
        ragged: bool = False,
    ) -> None:
        self.tables = [(table, places) for table, places in tables if not table.is_empty]
        self.sizes, self._starts = [0] * len(tables), [0]
        roles = dict.fromkeys(role for _, places in self.tables for role in places)
        self._coder = IdCoder([role for role in ID_ROLES if role in roles])
        self._columns = {role: _Column() for role in roles if role not in (*ID_ROLES, "date")}
        self._pattern, self._count = None if date_format in ORDERS else date_format, 0
        with located(self.where):
            for number, (table, places) in enumerate(tables):
                if not table.is_empty:
                    self._add(table, places, ragged)
                    self.sizes[number] = self._count - self._starts[-1]
                    self._starts.append(self._count)
            self.nodes, self.codes = self._coder.finish(as_text=bool(tables[0][0].name))
        self.parts = {role: column.parts() for role, column in self._columns.items()}
        del self._coder, self._columns

    def __len__(self) -> int:
        return self._count

    def where(self, row: int) -> str:
        """The table and line of a row."""
        number = min(bisect_right(self._starts, row), len(self.tables)) - 1
        return self.tables[number][0].where(row - self._starts[number])

    def _add(self, table: Table, places: Places, ragged: bool) -> None:
        kinds = {place: self._kind(role, places) for role, place in places.items()}
        for columns in table.read(kinds, ragged):
            cells = {role: columns[place] for role, place in places.items()}
            start, size = self._count, len(cells["source"])
            self._count += size
            ensure_few_events(self._count)
            if self._count > _MANY_ROWS:
                ensure_memory(self._count * _BYTES_AN_EVENT, f"reading {self._count:,} events")
            with renumbered(start.__add__):
                self._coder.add(cells)
            if "date" in cells:
                cells["time"] = _date_and_time(cells["date"], cells["time"])
            if "time" in cells:
                cells["time"] = compact_times(cells["time"], self._pattern)
            for role, column in self._columns.items() if size else ():
                absent = 1 if role in ("weight", REMOVAL) else np.nan
                column.append(cells[role] if role in cells else np.full(size, absent))

    def _kind(self, role: str, places: Places) -> Kind:
        if role in ("time", "date"):
            return "text" if self._pattern or "date" in places else "time"
        return "id" if role in ID_ROLES else "number"


class _Column:
    """A column that grows in one buffer, for many small arrays would keep their memory."""

    def __init__(self) -> None:
        self._parts: list[tuple[np.dtype | None, Any]] = []

    def append(self, cells: np.ndarray | pd.Series) -> None:
        if isinstance(cells, pd.Series) or cells.dtype == object:
            self._parts.append((None, cells))
        elif self._parts and self._parts[-1][0] is not None and self._parts[-1][0] == cells.dtype:
            self._parts[-1][1].extend(cells.tobytes())
        else:
            self._parts.append((cells.dtype, bytearray(cells.tobytes())))

    def parts(self) -> list[Any]:
        return [part if kind is None else np.frombuffer(part, kind) for kind, part in self._parts]


def _date_and_time(dates: Any, times: Any) -> np.ndarray:
    """Two columns as one of text, which is empty where either is."""
    date, time = (pd.Series(c).astype("string").fillna("").str.strip() for c in (dates, times))
    both = date.str.removesuffix(" 00:00:00") + " " + time
    return both.where((date != "") & (time != ""), "").to_numpy(object)
