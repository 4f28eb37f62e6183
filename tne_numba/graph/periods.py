"""Where snapshots start and end: by count, by span or by the calendar.

Boundaries are worked out in exact fractions, so the unit and origin of time move no event from
one snapshot to another.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.graph.clock import NANOSECONDS, Clock

MAX_SNAPSHOTS = 100_000
DEFAULT_COUNT = 10
FEW_TICKS = 40  # by default, times as coarse as this (years, say) get a snapshot each
CALENDAR = {"hour": "h", "day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}

_NUMBER = r"\d{1,30}(?:\.\d{0,30})?(?:e[+-]?\d{1,2})?"
_FORMS = "a count (10), a span ('30D', '4 steps', '3600 units') or a calendar unit ('month')"


@dataclass(frozen=True)
class Periods:
    """An endless row of periods: number a starts at origin + a · stride and lasts `width`.

    Attributes:
        origin: The first period's start, on the events' clock.
        width: On that clock, or in calendar units.
        stride: Likewise; at most `width`.
        calendar: A key of `CALENDAR`, or None. Periods then start from the unit holding `origin`.
        count: The number of equal spans that was asked for, else 0.
        closed: Whether the last of those also holds its end, which is the last event's time.
    """

    origin: Fraction
    width: Fraction
    stride: Fraction
    calendar: str | None = None
    count: int = 0
    closed: bool = False

    def bounds(self, last: Any, clock: Clock, dtype: Any) -> np.ndarray:
        """The start and exclusive end of enough periods to hold the time `last`, or one more."""
        if self.calendar:
            edges = self._calendar_edges(last, clock)
        else:
            n = max(self._reach(Fraction(last) - self.origin), self.count)
            starts = [self.origin + a * self.stride for a in range(n)]
            edges = starts + [start + self.width for start in starts]
        if np.dtype(dtype).kind == "i":
            whole = [max(min(math.ceil(edge), 2**63 - 1), 1 - 2**63) for edge in edges]
            bounds, nudge = np.array(whole, np.int64).reshape(2, -1).T, 1
        else:
            bounds = (
                np.array([float(min(edge, Fraction(1e308))) for edge in edges]).reshape(2, -1).T
            )
            nudge = 2 * rounding(bounds[: self.count]).max(initial=0)
        if self.closed:
            bounds[self.count - 1, 1] += nudge
            bounds[self.count : self.count + 1, 0] += nudge
        return bounds

    def _reach(self, length: Fraction) -> int:
        n = max(math.floor((length - self.width) / self.stride) + 2, 1)
        _ensure_few(n - self.closed)
        return n + 1

    def _calendar_edges(self, last: Any, clock: Clock) -> list[Fraction]:
        if clock.unit is None:
            raise InputError(
                f"snapshots by {self.calendar} need dates, or the times' unit: give --time-unit"
            )
        tick = pd.Timedelta(1, clock.unit).value
        try:
            dates = pd.to_datetime([int(self.origin * tick), int(Fraction(last) * tick)], utc=True)
            first, final = dates.tz_convert(clock.zone).tz_localize(None).to_period(self._freq)
            starts = int(self.stride) * np.arange(self._reach(final.ordinal - first.ordinal))
            ordinals = first.ordinal + np.concatenate([starts, starts + int(self.width)])
            local = pd.PeriodIndex.from_ordinals(ordinals, freq=self._freq).start_time
            summer = np.ones(len(local), dtype=bool)
            edges = local.tz_localize(clock.zone, summer, "shift_forward").as_unit("ns")
        except (OverflowError, pd.errors.OutOfBoundsDatetime) as error:
            raise InputError("calendar snapshots must lie in the years 1678 to 2261") from error
        return [Fraction(edge, tick) for edge in edges.asi8.tolist()]

    @property
    def _freq(self) -> str:
        return CALENDAR[str(self.calendar)]


def rounding(bounds: np.ndarray) -> np.ndarray:
    """How far rounding may have put a float time below the boundary that it lies on."""
    return 4 * np.spacing(np.maximum(np.abs(bounds), np.abs(bounds[:1, :1])))


def plan(time: np.ndarray, clock: Clock, spec: Any, stride: Any = None) -> Periods:
    """The periods that the parameters `snapshots` and `stride` ask for, on these sorted times."""
    origin = Fraction(0 if clock.steps else time[0].item())
    if spec is None and stride is None:
        return _equal_spans(time, clock, None)
    if spec is None or str(spec).strip().isdecimal():
        if stride is not None:
            raise InputError("stride needs snapshots given as a span, such as '30D' or '4 steps'")
        return _equal_spans(time, clock, int(spec))
    width, calendar = _length(str(spec), clock, "snapshots")
    step = width if stride is None else _stride(stride, clock, calendar)
    if step > width:
        raise InputError(f"stride {stride!r} is longer than a snapshot: events would be left out")
    return Periods(origin, width, step, calendar)


def _equal_spans(time: np.ndarray, clock: Clock, count: int | None) -> Periods:
    if count is not None and count < 1:
        raise InputError(f"snapshots must be {_FORMS}, not {count}")
    origin, last = Fraction(time[0].item()), Fraction(time[-1].item())
    if clock.steps:
        origin, ticks = Fraction(0), max(clock.steps, int(last) + 1)
        count = _ensure_few(count or ticks)
        return Periods(origin, Fraction(ticks, count), Fraction(ticks, count), count=count)
    distinct = _distinct(time)
    if clock.dated and (periods := _by_calendar(distinct, clock, count)):
        return periods
    ticks = _count_ticks(distinct)
    count = _ensure_few(count or (ticks if 0 < ticks <= FEW_TICKS else DEFAULT_COUNT))
    closed = False
    if origin == last:
        width = Fraction(clock.span("1D") if clock.dated else 1)
    elif ticks and ticks % count == 0:  # the same cut, but later ticks fall into step with it
        width = (last - origin) / (ticks - 1) * (ticks // count)
    else:
        width, closed = (last - origin) / count, True
    return Periods(origin, width, width, count=count, closed=closed)


def _distinct(time: np.ndarray) -> np.ndarray:
    """The distinct times; none, if they are too many to be ticks."""
    is_new = np.append(True, time[1:] != time[:-1])
    return time[is_new] if np.count_nonzero(is_new) <= MAX_SNAPSHOTS else time[:0]


def _count_ticks(distinct: np.ndarray) -> int:
    """For coarse times on an even lattice, its number of points from first to last; else 0."""
    if len(distinct) < 2:
        return len(distinct)
    with np.errstate(all="ignore"):
        since = (distinct[1:] - distinct[0]).astype(np.float64)
        ticks = since / np.diff(since, prepend=0).min()
        even = 0 < ticks[-1] <= MAX_SNAPSHOTS and np.abs(ticks - ticks.round()).max() < 1e-4
    return round(ticks[-1]) + 1 if even else 0


def _by_calendar(distinct: np.ndarray, clock: Clock, count: int | None) -> Periods | None:
    """Whole ticks of yearly, monthly or local daily dates, if `count` allows.

    Leap years, short months and daylight saving make such ticks unequal in nanoseconds.
    """
    if len(distinct) < 2:
        return None
    local = pd.DatetimeIndex(clock.show(distinct)).tz_localize(None)
    if np.ptp(local.asi8 % NANOSECONDS["D"]):
        return None
    if local.day.nunique() == 1 or local.is_month_end.all():
        calendar = "year" if local.month.nunique() == 1 else "month"
    elif clock.zone:
        calendar = "day"
    else:
        return None
    since = local.to_period(CALENDAR[calendar]).asi8
    since = since - since[0]
    if not since[-1]:
        return None
    step = int(np.gcd.reduce(since))
    ticks = int(since[-1]) // step + 1
    count = count or (ticks if ticks <= FEW_TICKS else DEFAULT_COUNT)
    if ticks % count:
        return None
    width = Fraction(step * ticks // count)
    return Periods(Fraction(distinct[0].item()), width, width, calendar)


def _length(text: str, clock: Clock, name: str) -> tuple[Fraction, str | None]:
    """A span's length, and the calendar unit in which that is counted, if any."""
    words = text.strip().lower()
    if words in CALENDAR:
        return Fraction(1), words
    calendar, length = None, Fraction(0)
    if found := re.fullmatch(r"(\d{1,4}) *(month|quarter|year)s?", words):
        length, calendar = Fraction(found[1]), found[2]
    elif found := re.fullmatch(rf"({_NUMBER}) *(?:step|unit)s?", words):
        if clock.dated:
            raise InputError(f"the times are dates, so give {name} a unit, such as '30D'")
        length = Fraction(found[1])
    elif _is_duration(text):
        length = Fraction(clock.span(text)).limit_denominator(10**15)
    if length <= 0:
        raise InputError(f"{name} must be {_FORMS}, not {text!r:.80}")
    return length, calendar


def _is_duration(text: str) -> bool:
    try:
        return text.strip()[-1:].isalpha() and pd.Timedelta(text) > pd.Timedelta(0)
    except (ValueError, OverflowError):
        return False


def _stride(stride: Any, clock: Clock, calendar: str | None) -> Fraction:
    """The stride in the snapshots' own unit. A bare number is in that unit already."""
    text = str(stride).strip()
    if isinstance(stride, Real) or re.fullmatch(_NUMBER, text):
        text += f" {calendar}s" if calendar else " units"
    length, unit = _length(text, clock, "stride")
    months = {"month": 1, "quarter": 3, "year": 12}
    if unit in months and calendar in months:
        length, unit = length * months[unit] / months[calendar], calendar
    if unit != calendar or (calendar and length.denominator > 1):
        raise InputError(
            f"stride {stride!r} does not fit the snapshots: give both as spans ('30D', '7D') "
            "or both in one calendar unit ('12 months', 'month')"
        )
    return length


def _ensure_few(count: int) -> int:
    if count > MAX_SNAPSHOTS:
        shown = f"{count:,}" if count < 10**18 else "over 10^18"
        raise InputError(
            f"that makes {shown} snapshots, and the limit is {MAX_SNAPSHOTS:,}: "
            "ask for fewer or longer ones"
        )
    return count
