"""A column of times, of any type, as numbers on a clock."""

from __future__ import annotations

import re
from datetime import timezone, tzinfo
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.graph.clock import Clock, join_times, time_array, whole_if_exact
from tne_numba.graph.zones import find_zone
from tne_numba.io.cells import refuse
from tne_numba.io.columns.dates import DATE, NO_OFFSET, date_array, iso_dates, parse_dates
from tne_numba.io.columns.ids import decoded
from tne_numba.io.columns.numbers import parse_numbers, parse_parts
from tne_numba.io.patterns import ORDERS, is_number

_FINE_SECONDS = re.compile(r"[0-9]{9,10}\.[0-9]{8,9}")  # more decimals than a float64 holds
_PACKED = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_MISSING = "the time is missing"


class Times(NamedTuple):
    """Times, what they mean, the date format that was given or found, and a note for the user."""

    values: np.ndarray
    clock: Clock
    date_format: str | None = None
    note: str = ""


def compact_times(cells: Any, pattern: str | None) -> Any:
    """Some rows of a file's times in their smallest form: 2.0 as 2, and ISO 8601 text as dates."""
    if isinstance(cells, pd.Series):
        return cells
    if cells.dtype.kind == "S":
        dates = None if pattern else iso_dates(cells)
        return decoded(cells) if dates is None else dates
    return whole_if_exact(cells)


def read_times(parts: list[Any], unit: str | None, date_format: str | None) -> Times:
    """Times from the consecutive parts of a column: numbers, dates, durations, periods or text."""
    parts = [_typed(part) if isinstance(part, pd.Series) else part for part in parts]
    if all(part.dtype.kind == "m" for part in parts):
        durations = pd.concat(parts)
        refuse(durations.isna(), _MISSING)
        return Times(Clock("ns").read(durations).copy(), Clock("ns"), date_format)
    zones = {part.dt.tz if part.dtype.kind == "M" else "text" for part in parts}
    has_pattern, note = date_format not in (None, *ORDERS), ""

    def from_text(texts: np.ndarray) -> np.ndarray:
        nonlocal date_format, note
        refuse(texts == "", _MISSING)
        some = texts[:: max(1, len(texts) // 100)]
        if has_pattern or 2 * sum(map(is_number, some)) < len(some):
            dates, order = parse_dates(texts, date_format)
            if order and not date_format:
                date_format, note = order, f"dates read {order.removesuffix('first')} first"
            return dates
        if unit in (None, "s") and any(map(_FINE_SECONDS.fullmatch, texts)):
            note = "times read as seconds since 1970"
            return _fine_seconds(texts)
        return parse_numbers(texts, "time")

    parts = parse_parts(parts, lambda part: _from_typed(part, has_pattern), from_text)
    is_date = [part.dtype == DATE for part in parts]
    if not any(is_date):
        values = parts[0] if len(parts) == 1 else join_times(parts)
        return Times(time_array(values), Clock(unit), date_format, note)
    if not all(is_date):
        differs = np.repeat(is_date, list(map(len, parts))) != is_date[0]
        refuse(differs, "some times are dates and some are numbers")
    dates = parts[0] if len(parts) == 1 else np.concatenate(parts)
    zone = zones.pop() if len(zones) == 1 and "text" not in zones else _written_zone(dates)
    return Times(time_array(dates["utc"]), Clock.of_dates(zone), date_format, note)


def _from_typed(part: Any, has_pattern: bool) -> np.ndarray | None:
    """Dates or numbers that need no parsing; None for the rest."""
    if part.dtype == DATE:
        return part
    if part.dtype.kind not in ("M" if has_pattern else "Miuf"):
        return None
    refuse(pd.isna(part), _MISSING)
    if part.dtype.kind == "M":
        return date_array(pd.DatetimeIndex(part))
    numbers = part.to_numpy(copy=True) if isinstance(part, pd.Series) else part
    if numbers.dtype.kind != "i":
        too_large = ~(np.abs(numbers, dtype=np.float64) < 2**63)
        refuse(too_large, "the time {} is not finite, or too large", numbers)
    return time_array(numbers)


def _written_zone(dates: np.ndarray) -> tzinfo | None:
    """The zone that the dates' offsets show, else UTC; None if they have no offsets."""
    bare = dates["offset"] == NO_OFFSET
    which = "has a time zone, and others none" if bare[0] else "has no time zone, and others have"
    refuse(bare != bare[0], f"the date {which}: give all an offset, or none")
    return None if bare[0] else find_zone(dates["utc"], dates["offset"]) or timezone.utc


def _typed(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = pd.Series(np.asarray(column))
    column = column.infer_objects() if column.dtype == object else column
    return column.dt.start_time if isinstance(column.dtype, pd.PeriodDtype) else column


def unpack_dates(times: Times) -> Times:
    """Numbers of no unit such as 20240302 as dates, if every one of them is a date."""
    values = times.values
    if times.clock != Clock() or values.dtype.kind != "i":
        return times
    low, high = str(values.min()), str(values.max())
    if len(low) == len(high) in _PACKED and "19" <= low[:2] <= high[:2] <= "20":
        codes, distinct = pd.factorize(values)
        dates = pd.to_datetime(distinct.astype(str), format=_PACKED[len(low)], errors="coerce")
        if not dates.hasnans:
            clock, note = Clock.of_dates(), f"times such as {low} read as dates"
            return Times(clock.read(dates)[codes], clock, times.date_format, note)
    return times


def _fine_seconds(texts: np.ndarray) -> np.ndarray:
    parts = [re.fullmatch(r"([0-9]{1,10})(?:\.([0-9]{0,9}))?", text) for text in texts]
    refuse([part is None for part in parts], "the time {} is not seconds like the others", texts)
    whole = [int(part[1] + (part[2] or "").ljust(9, "0")) for part in parts if part]
    if max(whole) >= 2**63:
        raise InputError("times with nine decimals must be seconds before the year 2262")
    return date_array(pd.DatetimeIndex(np.array(whole, "datetime64[ns]")))
