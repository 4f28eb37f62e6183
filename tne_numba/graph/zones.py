"""The time zone of dates that were written with offsets, so that months start where theirs do."""

from __future__ import annotations

from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

_LIKELY = (
    *("Europe/Berlin", "Europe/London", "Europe/Athens", "Australia/Sydney"),
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles"),
)


def find_zone(utc: np.ndarray, offset: np.ndarray) -> tzinfo | None:
    """A zone in which every time, in nanoseconds, has its offset in minutes; None if none fits.

    Two offsets an hour apart are daylight saving, if some zone changes at just those times.
    """
    low, high = int(offset.min()), int(offset.max())
    if low == high:
        return timezone(timedelta(minutes=low))
    if high - low <= 60:
        some = slice(None, None, len(utc) // 100 + 1)
        for name in (*_LIKELY, *sorted(name for name in available_timezones() if "/" in name)):
            if all((offsets(utc[at], name) == offset[at]).all() for at in (some, slice(None))):
                return ZoneInfo(name)
    return None


def offsets(utc: np.ndarray, zone: str) -> np.ndarray:
    """The zone's offset in minutes at each time."""
    local = pd.to_datetime(utc, utc=True).tz_convert(zone).tz_localize(None)
    return (local.asi8 - utc) // (60 * 10**9)
