"""What a column of times means."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.graph.clock import Clock, time_array
from tne_numba.io.columns.cells import among, refuse
from tne_numba.io.columns.dates import ORDERS, parse_dates
from tne_numba.io.columns.numbers import as_texts, is_number, parse_numbers

# Seconds since 1970 with more decimals than a float64 holds.
FINE_SECONDS = re.compile(r"[0-9]{9,10}\.[0-9]{8,9}")
_PACKED = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_MISSING = "the time is missing"


class Times(NamedTuple):
    """Times, what they mean, and what the reader has to say of that."""

    values: np.ndarray
    clock: Clock
    note: str = ""


def read_times(column: pd.Series, unit: str | None, date_format: str | None) -> Times:
    """Times from numbers, dates, durations, periods or text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = pd.Series(np.asarray(column))
    refuse(column.isna(), _MISSING)
    column = column.infer_objects() if column.dtype == object else column
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if column.dtype.kind == "M":
        dates = pd.DatetimeIndex(column)
        clock = Clock.of_dates(dates.tz)
        return Times(clock.read(dates), clock)
    if column.dtype.kind == "m":
        return Times(Clock("ns").read(column), Clock("ns"))
    if column.dtype.kind in "iuf" and date_format in (None, *ORDERS):
        numbers = column.to_numpy()
        if numbers.dtype.kind != "i":
            too_large = ~(np.abs(numbers, dtype=np.float64) < 2**63)
            refuse(too_large, "the time {} is not finite, or too large", numbers)
        return Times(time_array(numbers), Clock(unit))
    codes, texts = as_texts(column)
    with among(codes):
        times = _from_text(texts, unit, date_format)
    return times._replace(values=times.values[codes])


def unpack_dates(times: Times) -> Times:
    """Numbers of no unit such as 20240302 as dates, if every one of them is a date."""
    values = times.values
    if times.clock != Clock() or values.dtype.kind != "i" or not len(values):
        return times
    low, high = str(values.min()), str(values.max())
    if len(low) == len(high) in _PACKED and "19" <= low[:2] <= high[:2] <= "20":
        codes, distinct = pd.factorize(values)
        pattern = _PACKED[len(low)]
        dates = pd.to_datetime(distinct.astype(str), format=pattern, errors="coerce")
        if not dates.hasnans:
            clock = Clock.of_dates()
            return Times(clock.read(dates)[codes], clock, f"times such as {low} read as dates")
    return times


def _from_text(texts: np.ndarray, unit: str | None, date_format: str | None) -> Times:
    refuse(texts == "", _MISSING)
    some = texts[:: max(1, len(texts) // 100)]
    if date_format in (None, *ORDERS) and 2 * sum(map(is_number, some)) >= len(some):
        if unit in (None, "s") and any(map(FINE_SECONDS.fullmatch, texts)):
            return _fine_seconds(texts)
        return Times(time_array(parse_numbers(texts, "time")), Clock(unit))
    dates, note = parse_dates(texts, date_format)
    clock = Clock.of_dates(dates.tz)
    return Times(clock.read(dates), clock, note)


def _fine_seconds(texts: np.ndarray) -> Times:
    parts = [re.fullmatch(r"([0-9]{1,10})(?:\.([0-9]{0,9}))?", text) for text in texts]
    refuse([part is None for part in parts], "the time {} is not seconds like the others", texts)
    whole = [int(part[1] + (part[2] or "").ljust(9, "0")) for part in parts if part]
    if max(whole) >= 2**63:
        raise InputError("times with nine decimals must be seconds before the year 2262")
    return Times(np.array(whole, np.int64), Clock.of_dates(), "times read as seconds since 1970")
