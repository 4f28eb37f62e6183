"""What the numbers in `Events.time` mean."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.errors import InputError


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

    def show(self, times: np.ndarray) -> np.ndarray | pd.DatetimeIndex:
        """Times as the user gave them: dates or bare numbers."""
        if not self.dated:
            return times
        dates = pd.DatetimeIndex(np.asarray(times, dtype=np.int64).view("datetime64[ns]"))
        return dates.tz_localize("UTC").tz_convert(self.zone) if self.zone else dates

    def read(self, times: Any) -> np.ndarray:
        """The user's times (one or many) as numbers on this clock."""
        values = pd.Series(times if pd.api.types.is_list_like(times) else [times])
        if self.dated == pd.api.types.is_numeric_dtype(values) and len(values):
            raise InputError(f"times must be {'dates' if self.dated else 'numbers'}, as in fit")
        if self.dated:
            return pd.DatetimeIndex(pd.to_datetime(values, utc=True)).as_unit("ns").asi8
        return values.to_numpy(np.int64 if values.dtype.kind in "iu" else np.float64)

    def span(self, text: str) -> int | float:
        """The length on this clock of a span such as "30D"."""
        if self.unit is None:
            raise InputError(f"the span {text!r} needs the unit of the times: give --time-unit")
        whole, rest = divmod(pd.Timedelta(text), pd.Timedelta(1, self.unit))
        return whole + rest / pd.Timedelta(1, self.unit) if rest else whole
