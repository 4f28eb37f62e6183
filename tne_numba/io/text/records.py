"""A delimited file's rows as `Records`: ids as exact text, and little held in memory."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from tne_numba.engine.memory import ensure_memory
from tne_numba.errors import InputError
from tne_numba.graph.clock import whole_if_exact
from tne_numba.graph.events import ensure_few_events
from tne_numba.io.account import counted
from tne_numba.io.columns.cells import located, refuse
from tne_numba.io.columns.dates import YEAR_FIRST, parse_dates
from tne_numba.io.columns.ids import Coded, TextCoder
from tne_numba.io.columns.numbers import PADDED
from tne_numba.io.columns.roles import ENDS, Places
from tne_numba.io.columns.times import FINE_SECONDS
from tne_numba.io.options import Reading
from tne_numba.io.records import ID_ROLES, Records, describe_roles, join_columns
from tne_numba.io.text.layout import Layout
from tne_numba.io.text.table import Table

_WIDEST_FIXED = 64  # bytes; longer ids are read as Python text
_BYTES_AN_EVENT = 64  # at the peak of reading and sorting
_MANY_ROWS = 100_000
_PLAIN_NUMBER = re.compile(r"[-+]?\d*\.?\d*(e[-+]?\d+)?", re.IGNORECASE)

_TOO_FINE = re.compile(rf"{FINE_SECONDS.pattern}|\d{{16,}}\.0*")  # for a float64
_NEVER_IDS = {"\\N", "#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "<NA>"}
_NOT_AMONG_NUMBERS = {"NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "Total", "TOTAL"}


class _TooNarrowError(Exception):
    """An id may have been cut to the fixed width."""


def table_records(table: Table, places: Places, reading: Reading) -> Records:
    """The rows of a table whose columns have these roles."""
    layout = table.layout
    id_places = [place for role, place in places.items() if role in ID_ROLES]
    cells = (row[place] for row in layout.sample for place in id_places if place < len(row))
    width = 8 * (max(map(len, map(str.encode, cells)), default=0) // 8 + 1)
    while True:
        try:
            ids, values = _read(table, places, reading, width)
            break
        except _TooNarrowError:
            width *= 4
    names = {role: layout.names[place] for role, place in places.items()} if layout.names else {}
    notes = [describe_roles(places, layout.names, layout.width), _skipped(layout)]
    if table.comments:
        notes.append(f"skipped {counted(table.comments, 'comment')} among the rows")
    with located(table.where):
        _refuse_false_ids(ids)
    return Records(_same_spelling(ids), values, names, table.where, notes, layout.declared)


def _read(
    table: Table, places: Places, reading: Reading, width: int
) -> tuple[dict[str, Coded], dict[str, pd.Series]]:
    kind = np.dtype(f"S{width}" if width <= _WIDEST_FIXED else object)
    id_roles = [role for role in ID_ROLES if role in places]
    others = [role for role in places if role not in ID_ROLES]
    dtypes = {places[role]: kind for role in id_roles}
    for role in others:
        if (reading.date_format and role != "weight") or not _is_plain(table.layout, places[role]):
            dtypes[places[role]] = np.dtype(object)
    inferred = [places[role] for role in others if places[role] not in dtypes]
    coder, count = TextCoder(), 0
    codes: list[np.ndarray] = [np.empty((len(id_roles), 0), np.int32)]
    values: dict[str, list[pd.Series]] = {role: [] for role in others}
    ragged = bool(reading.choice.by_place)
    for frame in table.pieces(dtypes, inferred, ragged) if table.layout.sample else ():
        count += len(frame)
        ensure_few_events(count)
        ensure_memory(count * _BYTES_AN_EVENT, f"reading {table.name} up to row {count:,}")
        cells = np.concatenate([frame[places[role]].to_numpy(kind) for role in id_roles])
        if kind.kind == "S" and cells.view(np.uint8)[width - 1 :: width].any():
            raise _TooNarrowError
        codes.append(coder.codes(cells).reshape(len(id_roles), -1))
        for role in others:
            values[role].append(
                _compact(frame[places[role]], role == "time" and not reading.date_format)
            )
    ids = coder.finish(list(np.concatenate(codes, axis=1)))
    joined = {role: join_columns(pieces) for role, pieces in values.items() if pieces}
    return dict(zip(id_roles, ids, strict=True)), joined


def _is_plain(layout: Layout, place: int) -> bool:
    """Whether pandas can be left to read the column's numbers."""
    cells = [row[place] for row in layout.sample[:200] if place < len(row)]
    if layout.separator == ";" and any(map(PADDED.fullmatch, cells)):
        return False
    return all(_PLAIN_NUMBER.fullmatch(cell) and not _TOO_FINE.fullmatch(cell) for cell in cells)


def _compact(column: pd.Series, may_be_dates: bool) -> pd.Series:
    """A piece of a column in its smallest form: 2.0 as 2, and many ISO dates as datetimes."""
    if column.dtype == np.float64:
        return pd.Series(whole_if_exact(column.to_numpy()), copy=False)
    if column.dtype.kind == "b":
        return column.astype(str)
    if may_be_dates and len(column) >= _MANY_ROWS and YEAR_FIRST.match(str(column.iloc[0])):
        with suppress(InputError):  # the whole column's turn comes later, and names the line
            dates, inferred = parse_dates(column.to_numpy(object), None)
            return column if inferred else pd.Series(dates)
    return column


def _refuse_false_ids(ids: dict[str, Coded]) -> None:
    """Refuse what only looks like an id: lines joined by a stray quote, or a mark for "missing".

    "NA" and "null" are ids like any other, except where all the others are numbers.
    """
    values = ids["source"].values

    def holding(texts: Iterable[str]) -> np.ndarray:
        chosen = np.append(pd.Index(values, dtype=object).isin(list(texts)), False)
        return np.any([chosen[ids[role].codes] for role in ENDS], axis=0)

    if "\n" in "".join(values):  # only lists of addresses may be folded so
        broken = holding(text for text in values if "\n" in text and "@" not in text)
        refuse(broken, "an id runs over several lines: is a quote left open?")
    marks = (_NEVER_IDS | _NOT_AMONG_NUMBERS).intersection(values)
    if marks and (len(values) < 10 or not all(text.isdigit() or text in marks for text in values)):
        marks &= _NEVER_IDS
    for mark in sorted(marks):
        refuse(holding([mark]), f"{mark!r} stands where an id should: mend or drop the row")


def _same_spelling(ids: dict[str, Coded]) -> dict[str, Coded]:
    """Where one end is all 7 and the other all 7.0, as a float column leaves it, read both as 7."""
    values = ids["source"].values
    firsts = [str(values[code]) for role in ENDS for code in ids[role].codes[:1] if code >= 0]
    if sorted(text.endswith(".0") for text in firsts) != [False, True]:
        return ids
    spellings = [{text.endswith(".0") for text in values[np.unique(ids[r].codes)]} for r in ENDS]
    if any(len(found) > 1 for found in spellings):
        return ids
    if not all(re.fullmatch(r"-?\d+(\.0)?", text) for text in values):
        return ids
    row, values = pd.factorize(np.array([text.removesuffix(".0") for text in values], object))
    return {role: Coded(np.append(row, -1)[column.codes], values) for role, column in ids.items()}


def _skipped(layout: Layout) -> str:
    """A note of the lines above the table that were neither empty, comments nor its header."""
    titles = [line for line in layout.preamble if re.match(r"(?![#%]).*\w", line)]
    count = len(titles) - bool(layout.names)
    return f"skipped {counted(count, 'line')} above the table" if count > 0 else ""
