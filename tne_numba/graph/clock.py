"""What the numbers in `Events.time` mean."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.graph.zones import find_zone, offsets

NANOSECONDS = {
    "D": 86_400 * 10**9,
    "h": 3600 * 10**9,
    "m": 60 * 10**9,
    "s": 10**9,
    "ms": 10**6,
    "us": 10**3,
    "ns": 1,
}
MAX_STEPS = 10**6


@dataclass(frozen=True)
class Clock:
    """The meaning of a network's times.

    Attributes:
        unit: "D", "h", "m", "s", "ms", "us" or "ns" since 1970, or None where it is not known.
        dated: The user gave dates. They are held as int64 nanoseconds in UTC.
        zone: The time zone in which dates are shown; None for dates that came without one.
        steps: Where the user gave a list of snapshots, its length. Times are then 0, 1, 2, …
    """

    unit: str | None = None
    dated: bool = False
    zone: str | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        if self.unit not in (None, *NANOSECONDS):
            units = ", ".join(NANOSECONDS)
            raise InputError(f"time_unit must be one of {units}, not {self.unit!r:.80}")
        if self.dated and (self.unit != "ns" or self.steps is not None):
            raise InputError("a clock of dates must have the unit 'ns' and no steps")
        if self.zone is not None and not (self.dated and _is_zone(self.zone)):
            raise InputError(f"{self.zone!r:.80} is not a time zone for these times")
        if self.steps is not None and not 1 <= self.steps <= MAX_STEPS:
            raise InputError(f"there must be from 1 to {MAX_STEPS:,} steps, not {self.steps}")

    @classmethod
    def of_dates(cls, zone: Any = None) -> Clock:
        """The clock of dates in a `tzinfo`, or without one. A nameless zone is shown as UTC."""
        if zone is None:
            return cls("ns", dated=True)
        return cls("ns", dated=True, zone=str(zone) if _is_zone(str(zone)) else "UTC")

    def show(self, times: np.ndarray) -> np.ndarray | pd.DatetimeIndex:
        """Times as the user gave them: dates or bare numbers."""
        if not self.dated:
            return times
        dates = pd.DatetimeIndex(np.asarray(times, dtype=np.int64).view("datetime64[ns]"))
        return dates.tz_localize("UTC").tz_convert(self.zone) if self.zone else dates

    def read(self, times: Any) -> np.ndarray:
        """The user's times (one or many) as numbers on this clock.

        Dates without a zone are taken to be in the clock's. Dates given as text must be ISO 8601.
        """
        values = pd.Series(times if pd.api.types.is_list_like(times) else [times], copy=False)
        if values.empty:
            return np.empty(0, dtype=np.int64)
        if isinstance(values.dtype, pd.CategoricalDtype):
            values = pd.Series(np.asarray(values))
        values = values.infer_objects()
        if values.isna().any():
            raise InputError("a time is missing or not finite")
        if values.dtype.kind == "m" and self.unit and not self.dated:
            return self.convert(_nanoseconds(pd.TimedeltaIndex(values)), Clock("ns"))
        if self.dated == (values.dtype.kind in "iuf"):
            raise InputError(f"times must be {'dates' if self.dated else 'numbers'}, as in fit")
        return self._read_dates(values) if self.dated else time_array(values.to_numpy())

    def _read_dates(self, values: pd.Series) -> np.ndarray:
        try:
            if values.dtype.kind != "M":
                zoned = pd.to_datetime(values.iloc[0], format="ISO8601").tz is not None
                values = pd.to_datetime(values, format="ISO8601", utc=zoned)
            dates = pd.DatetimeIndex(values)
            if dates.tz is None and self.zone:  # an hour that comes twice is the first
                dates = dates.tz_localize(self.zone, np.ones(len(dates), bool), "shift_forward")
        except (ValueError, TypeError, OverflowError) as error:
            raise InputError("times must be dates, such as 2024-03-02 09:15, as in fit") from error
        if dates.tz is not None and self.zone is None:
            raise InputError("these dates have a time zone, and the earlier ones had none")
        return _nanoseconds(dates)

    def convert(self, time: np.ndarray, other: Clock) -> np.ndarray:
        """Times on the `other` clock as times on this one. A number of no unit takes this one's."""
        if other.steps is not None and self.steps is None:
            raise InputError("these are snapshots without times, and the earlier events had times")
        if self.dated and other.dated:
            return time if self.zone == other.zone else self.read(other.show(time))
        if self.unit is None or other.unit is None:
            if self.dated or other.dated:
                now, then = ("numbers", "dates") if self.dated else ("dates", "numbers")
                raise InputError(
                    f"these times are {now}, and the earlier ones were {then}: "
                    "times must be of one kind, or the numbers need --time-unit"
                )
            return time
        return _rescaled(time, NANOSECONDS[other.unit], NANOSECONDS[self.unit], self.dated)

    def joined(self, time: np.ndarray, other: Clock, later: np.ndarray) -> Clock:
        """The clock of these sorted times and the `later` ones, which were shown on the `other`.

        It is this one, unless a fixed offset now turns out to be half of daylight saving.
        """
        if not (self.zone and other.zone and self.zone.startswith("UTC")) or self == other:
            return self
        time = np.append(time[:: len(time) // 10_000 + 1], time[-1:])
        offset = np.append(offsets(time, self.zone), offsets(later, other.zone))
        zone = find_zone(np.append(time, later), offset)
        return self if zone is None else Clock.of_dates(zone)

    def span(self, text: str) -> int | float:
        """The length on this clock of a span such as "30D"."""
        if self.unit is None:
            raise InputError(
                f"the span {text!r} needs the unit of the times: give --time-unit "
                "(in Python, time_unit= in read_events or as_events)"
            )
        try:
            whole, rest = divmod(pd.Timedelta(text).value, NANOSECONDS[self.unit])
        except (ValueError, OverflowError) as error:
            raise InputError(f"{text!r:.80} is not a span such as '30D' or '6h'") from error
        return whole + rest / NANOSECONDS[self.unit] if rest else whole


def time_array(time: Any) -> np.ndarray:
    """Numbers as int64 or float64 times: finite, and with differences that do not overflow."""
    time = np.asarray(time)
    if time.dtype.kind not in "iuf":
        raise InputError("times must be numbers that fit 64 bits")
    is_whole = time.dtype.kind != "f"
    if time.size:
        low, high = (int(end) if is_whole else float(end) for end in (time.min(), time.max()))
        if not (is_whole or np.isfinite([low, high]).all()):
            raise InputError("a time is missing or not finite")
        if max(high, -low, high - low) >= (2**63 if is_whole else 1e300):
            raise InputError(f"the times, from {low} to {high}, are too large or too far apart")
    return np.require(time, np.int64 if is_whole else np.float64, ("C", "W"))


def join_times(parts: list[np.ndarray]) -> np.ndarray:
    """Times end to end: int64 if all are whole, else float64, unless that would lose digits."""
    if len({part.dtype for part in parts}) > 1:
        parts = [whole_if_exact(part) for part in parts]
    time = np.concatenate(parts)
    if time.dtype.kind == "f":
        for part in parts:
            if part.dtype.kind == "i" and np.abs(part).max(initial=0) > 2**53:
                raise InputError(
                    "some times have fractions and others over 16 digits: use one unit"
                )
    return time


def whole_if_exact(time: np.ndarray) -> np.ndarray:
    """Float times as int64, if they are all whole numbers."""
    if time.dtype.kind == "f" and (np.abs(time) < 2**63).all() and (time == np.rint(time)).all():
        return time.astype(np.int64)
    return time


def _rescaled(time: np.ndarray, old: int, new: int, rounded: bool) -> np.ndarray:
    """Times counted in `old` nanoseconds, counted in `new` ones."""
    if old == new and not rounded:
        return time
    if old < new:
        ratio = new // old
        return time / ratio if (time % ratio).any() else time // ratio
    ratio = old // new
    if float(np.abs(time).max(initial=0)) * ratio >= 2**63:
        raise InputError("the times are too large for their unit: check --time-unit")
    if time.dtype.kind == "i" or not rounded:
        return time * ratio
    whole, fraction = np.divmod(time, 1)
    return whole.astype(np.int64) * ratio + np.rint(fraction * ratio).astype(np.int64)


def _nanoseconds(times: pd.DatetimeIndex | pd.TimedeltaIndex) -> np.ndarray:
    try:
        return time_array(times.as_unit("ns").asi8)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"the times run from {times.min()} to {times.max()}: "
            "dates must lie from 1678 to 2261, and within 292 years of each other"
        ) from error


def _is_zone(name: str) -> bool:
    """Whether this names a zone, such as Europe/Rome or UTC+01:00, and not a file to open."""
    if not re.fullmatch(r"(?!dateutil)[\w+:-]{1,40}(/[\w+-]{1,40}){0,2}", name):
        return False
    try:
        pd.Timestamp(0, tz=name)
    except (ValueError, KeyError, TypeError, OSError):
        return False
    return True
