"""Finding stray times: placeholders such as 1970 or 2099, and times in another unit.

One such time would stretch the network's period, and with it every snapshot and time scale.
A time is stray if the gap that parts it from the other times is longer than their whole span,
and also longer than any ordinary pause. A thin tail has no such gap, so it passes.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from tne_numba.errors import InputError
from tne_numba.graph.clock import NANOSECONDS, Clock

_FEW_EVENTS = 20  # with fewer, a long gap may be chance
_TAIL = 20  # one event in this many, at either end, may be stray
_FIRST_EPOCH, _LAST_EPOCH = 3.2e8, 2.5e9  # the years 1980 and 2049, in seconds since 1970


def epoch_unit(low: float, high: float) -> float | None:
    """The ticks in a second, if these numbers look like s, ms, µs or ns since 1970."""
    units = (1, 1e3, 1e6, 1e9)
    return next((u for u in units if _FIRST_EPOCH * u <= low and high <= _LAST_EPOCH * u), None)


def usual_range(time: np.ndarray, clock: Clock) -> tuple[Any, Any]:
    """The first and last of the sorted times that are not stray."""
    time = time if clock.dated else _in_one_unit(time)
    if len(time) >= _FEW_EVENTS:
        zeros = int(np.searchsorted(time, 0, side="right"))  # missing times, saved as 0
        after = time[min(zeros, len(time) - 1)]
        if time[0] == 0 and epoch_unit(after, after) and after > time[-1] - after:
            time = time[zeros:]
    if len(time) < _FEW_EVENTS:
        return time[0], time[-1]
    tail = len(time) // _TAIL
    low, high = time[tail], time[-1 - tail]
    pause = _pause(low, high, clock, days=30, spans=10)
    return _reach(high, time[tail::-1], pause), _reach(low, time[-1 - tail :], pause)


def joined_range(earlier: np.ndarray, later: np.ndarray, clock: Clock) -> tuple[Any, Any]:
    """How far the sorted `later` times extend the sorted `earlier` ones without a jump."""
    low, high = earlier[0], earlier[-1]
    if len(earlier) < _FEW_EVENTS and not _day(low, high, clock):
        return -np.inf, np.inf
    pause = _pause(low, high, clock, days=366, spans=100)
    before, after = later[: np.searchsorted(later, low)], later[np.searchsorted(later, high) :]
    first = _reach(high, np.append(low, before[::-1]), pause) if len(before) else low
    return first, _reach(low, np.append(high, after), pause)


def check_jump(earlier: np.ndarray, later: np.ndarray, clock: Clock) -> None:
    """Refuse later times that lie far from the earlier ones."""
    low, high = joined_range(earlier, later, clock)
    far = later[(later < low) | (later > high)]
    if len(far):
        raise InputError(jump(far[0], earlier[0], earlier[-1], clock))


def jump(stray: Any, low: Any, high: Any, clock: Clock) -> str:
    """The message for a stray time beside those from `low` to `high`."""
    shown = clock.show(np.array([stray, low, high]))
    return (
        f"the time {shown[0]} is a long jump from the others, which run from {shown[1]} to "
        f"{shown[2]}: mend it if it is a placeholder or in another unit, "
        "or give --stray-times drop or --stray-times keep"
    )


def _in_one_unit(time: np.ndarray) -> np.ndarray:
    """Of times since 1970 in several units, those in the median's unit; else all."""
    middle = time[len(time) // 2]
    if unit := epoch_unit(middle, middle):
        bounds = np.array([middle / 100, min(middle * 100.0, 9e18)]).astype(time.dtype)
        start, stop = np.searchsorted(time, bounds)
        others = [*time[:start][-1:], *time[stop:][:1]]
        if others and all(epoch_unit(other, other) not in (None, unit) for other in others):
            return time[start:stop]
    return time


def _day(low: float, high: float, clock: Clock) -> float | None:
    """The length of a day, as the clock says or as the times suggest."""
    if clock.unit:
        return NANOSECONDS["D"] / NANOSECONDS[clock.unit]
    if unit := epoch_unit(low, high):
        return 86_400 * unit
    return None


def _pause(low: float, high: float, clock: Clock, days: int, spans: int) -> float:
    """The longest ordinary pause: some days, or some spans where the unit is unknown."""
    day, span = _day(low, high, clock), float(high) - float(low)
    if not day and 1800 <= low < high <= 2100:  # years
        return 10
    return days * day if day else spans * span or np.inf


def _reach(anchor: float, path: np.ndarray, pause: float) -> Any:
    """The last time of `path`, which leads away from `anchor`, before its first long gap."""
    distance = np.abs(path.astype(np.float64) - float(anchor))
    gaps = np.flatnonzero(np.diff(distance) > np.maximum(distance[:-1], pause))
    return path[gaps[0] if len(gaps) else -1]
