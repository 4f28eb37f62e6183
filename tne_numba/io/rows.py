"""The columns that have a role, collected from one table or several."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.engine.memory import ensure_memory
from tne_numba.errors import InputError
from tne_numba.graph.events import ensure_few_events
from tne_numba.io.cells import located, renumbered
from tne_numba.io.columns.ids import ID_ROLES, IdCoder
from tne_numba.io.columns.times import Times, compact_times, read_times, unpack_dates
from tne_numba.io.options import Options
from tne_numba.io.tables.header import unit_in
from tne_numba.io.tables.table import Kind, Places, Table

REMOVAL = "weight or removal"  # the role of KONECT's third column, whatever else it is chosen for
_BYTES_AN_EVENT = 45  # at the peak of reading and sorting
_MANY_ROWS = 10**6


class Rows:
    """The rows of tables end to end, with their ids coded and their other cells not yet parsed.

    Attributes:
        tables: Those that have rows.
        sizes: The number of rows in each table that was given.
        nodes: The distinct ids. A file's are text.
        codes: For each role of ids, int32 positions in `nodes`; −1 where the cell is empty.
    """

    def __init__(self, tables: Sequence[Table], options: Options) -> None:
        self.tables = [table for table in tables if not table.is_empty]
        self.sizes, self._given, self._options, self._count = [0] * len(tables), tables, options, 0
        roles = dict.fromkeys(role for table in self.tables for role in _places(table))
        self._columns = {role: _Column() for role in roles if role not in (*ID_ROLES, "date")}
        coder = IdCoder([role for role in ID_ROLES if role in roles])
        with located(self.where):
            for number, table in enumerate(tables):
                for cells in () if table.is_empty else self._blocks(table):
                    start, size = self._count, len(cells["source"])
                    self.sizes[number] += size
                    self._add(cells, size)
                    with renumbered(start.__add__):
                        coder.add(cells)
            self.nodes, self.codes = coder.finish(as_text=bool(tables[0].name))
        if not self._count:
            name, others = tables[0].name, ", nor do the others" * (len(tables) > 1)
            raise InputError(f"{name} holds no events{others}" if name else "there are no events")

    def __len__(self) -> int:
        return self._count

    def __contains__(self, role: str) -> bool:
        return role in self._columns

    def take(self, role: str) -> list[Any]:
        """A column in consecutive parts. It is given only once, so that its memory can go."""
        return self._columns.pop(role).parts()

    def take_times(self) -> Times:
        """The times. Their unit is the option's, the header's, or KONECT's seconds."""
        options, first = self._options, self.tables[0]
        unit = options.time_unit
        for name in (table.name_of("time") for table in self.tables):
            if unit and unit_in(name) not in (None, unit):
                raise InputError(
                    f"the column {name!r} is not in {unit!r}: "
                    f"give --time-unit {unit_in(name)}, and files of one unit"
                )
            unit = unit or unit_in(name)
        unit = unit or ("s" if first.konect else None)
        times = read_times(self.take("time"), unit, options.date_format)
        may_be_dates = bool(first.name) if options.like is None else options.like.clock.dated
        return unpack_dates(times) if may_be_dates else times

    def where(self, row: int) -> str:
        """The table and line of a row."""
        number = int(np.searchsorted(np.cumsum(self.sizes), row, side="right"))
        return self._given[number].where(row - sum(self.sizes[:number]))

    def _blocks(self, table: Table) -> Iterator[dict[str, Any]]:
        """A table's cells by role, some rows at a time."""
        places, options = _places(table), self._options
        as_text = options.pattern or "date" in places
        kind_of: dict[str, Kind] = dict.fromkeys(ID_ROLES, "id")
        kind_of |= {"time": "text" if as_text else "time", "date": "text"}
        kinds = {place: kind_of.get(role, "number") for role, place in places.items()}
        # Roles in file order, given now or with the first table, ignore further cells.
        was_ragged = not options.choice and options.earlier.chosen and not options.earlier.names
        for columns in table.read(kinds, ragged=bool(options.choice.by_place) or was_ragged):
            yield {role: columns[place] for role, place in places.items()}

    def _add(self, cells: dict[str, Any], size: int) -> None:
        self._count += size
        ensure_few_events(self._count)
        if self._count > _MANY_ROWS:
            ensure_memory(self._count * _BYTES_AN_EVENT, f"reading {self._count:,} events")
        if "date" in cells:
            cells["time"] = _date_and_time(cells["date"], cells["time"])
        if "time" in cells:
            cells["time"] = compact_times(cells["time"], self._options.pattern)
        for role, column in self._columns.items() if size else ():
            absent = 1 if role in ("weight", REMOVAL) else np.nan
            column.append(cells[role] if role in cells else np.full(size, absent))


def _places(table: Table) -> Places:
    return table.places | ({REMOVAL: 2} if table.has_removals else {})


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
