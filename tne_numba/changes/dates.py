"""From a user's number or date to a snapshot, and from a snapshot to words."""

from __future__ import annotations

import datetime
import math
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.graph.clock import Clock
from tne_numba.graph.events import Events
from tne_numba.graph.snapshots import Snapshots

UNIX_SECONDS = (6.3e8, 2.2e9)  # from 1990 to 2039


def snapshot_number(graphs: Snapshots, snapshot: Any) -> int:
    """The number from 0 of a snapshot given by number, or of the last that starts by a date.

    Times that are numbers of a known unit count from 1970 in UTC. A date before the first event
    still means the first snapshot if it is less than a snapshot's length before it.
    """
    count, clock = len(graphs), calendar_clock(graphs.events)
    if isinstance(snapshot, Integral) and -count <= int(snapshot) < count:
        return int(snapshot) % count
    if not isinstance(snapshot, str | datetime.date | np.datetime64) or clock.unit is None:
        dates = ", or a date" if clock.unit and not isinstance(snapshot, Integral) else ""
        raise InputError(f"snapshot must be from 0 to {count - 1}{dates}, not {snapshot!r:.80}")
    dated = clock if clock.dated else Clock.of_dates("UTC")
    try:
        time = clock.convert(dated.read(snapshot), dated)[0].item()
    except InputError as error:
        raise InputError(f"snapshot {snapshot!r:.80} is no date of this network: {error}") from None
    (first, second), last = graphs.bounds[0].tolist(), graphs.bounds[-1, 1].item()
    if not 2 * first - second < time < last:
        start, end = dated.show(dated.convert(np.array([first, last]), clock))
        raise InputError(f"no snapshot holds {snapshot}: they run from {start} to {end}")
    return max(int(np.searchsorted(graphs.bounds[:, 0], time, side="right")) - 1, 0)


def calendar_clock(events: Events) -> Clock:
    """The events' clock. Bare numbers that look like seconds or ms since 1970 get that unit."""
    clock = events.clock
    if clock.unit is None and clock.steps is None:
        for unit, per_second in (("s", 1), ("ms", 1000)):
            first, last = events.time[[0, -1]] / per_second
            if UNIX_SECONDS[0] < first and last < UNIX_SECONDS[1]:
                return Clock(unit)
    return clock


def snapshot_names(graphs: Snapshots) -> np.ndarray:
    """Each snapshot's start as a reader would name it: "Mar 2024", "day 3", "step 12"."""
    starts, periods, clock = graphs.bounds[:, 0], graphs.periods, calendar_clock(graphs.events)
    if clock.unit is None:
        word = "step" if clock.steps else "time"
        digits = max(2 - math.floor(math.log10(periods.stride)), 0) if periods.stride < 10 else 0
        form = ",.15g" if starts[-1] >= 10_000 else ".15g"  # a year has no comma
        return np.array([f"{word} {start:{form}}" for start in starts.round(digits)])
    dated = clock if clock.dated else Clock.of_dates()
    dates = dated.show(dated.convert(starts, clock))
    step = pd.Timedelta(float(periods.stride), "h" if periods.calendar == "hour" else clock.unit)
    long = periods.calendar not in (None, "hour") or step >= pd.Timedelta("1D")
    hours = "" if long else ", %H:%M" if step >= pd.Timedelta("1min") else ", %H:%M:%S"
    if not clock.dated and dates[0].year <= 1970:  # the times count from the start of the record
        if long and periods.calendar and periods.stride == 1:
            return np.array([f"{periods.calendar} {a + 1}" for a in range(len(starts))])
        days = (dates - pd.Timestamp(0)).days + 1
        return np.array(
            [date.strftime(f"day {day}{hours}") for day, date in zip(days, dates, strict=True)]
        )
    forms = {"year": "%Y", "quarter": "%b %Y", "month": "%b %Y", "day": "%a {} %b %Y"}
    form = forms.get(str(periods.calendar), "{} %b %Y" + hours)
    return np.array([date.strftime(form.format(date.day)) for date in dates])
