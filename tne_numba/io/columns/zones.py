"""The time zone of dates that were written with offsets."""

from __future__ import annotations

from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from tne_numba.io.cells import refuse
from tne_numba.io.columns.dates import NO_OFFSET

_LIKELY = (
    *("Europe/Berlin", "Europe/London", "Europe/Athens", "Australia/Sydney"),
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles"),
)


def find_zone(dates: np.ndarray) -> tzinfo | None:
    """A zone in which every date has its own offset, so that months start where its writer's do.

    Two offsets an hour apart are daylight saving, if some zone changes at just those times.
    Where no zone fits, it is UTC.
    """
    offset = dates["offset"]
    low, high = int(offset.min()), int(offset.max())
    if low == NO_OFFSET:
        bare = offset == NO_OFFSET
        which = (
            "has a time zone, and others none" if bare[0] else "has no time zone, and others have"
        )
        refuse(bare != bare[0], f"the date {which}: give all an offset, or none")
        return None
    if low == high:
        return timezone(timedelta(minutes=low))
    if high - low <= 60:
        some = dates[:: len(dates) // 100 + 1]
        for name in (*_LIKELY, *sorted(name for name in available_timezones() if "/" in name)):
            if _fits(some, name) and _fits(dates, name):
                return ZoneInfo(name)
    return timezone.utc


def _fits(dates: np.ndarray, zone: str) -> bool:
    local = pd.to_datetime(dates["utc"], utc=True).tz_convert(zone).tz_localize(None)
    return np.array_equal((local.asi8 - dates["utc"]) // (60 * 10**9), dates["offset"])
