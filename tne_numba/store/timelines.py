"""Many lists of moments, each in time order, that grow in place and keep their Hawkes sums."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from tne_numba.engine.jit import inline, kernel

START, SIZE, ROOM, PENDING, PASSED = range(5)  # the columns of `Timelines.lines`
_FORGOTTEN = 30.0  # after so many time scales an event counts for nothing


class Timelines(NamedTuple):
    """Line i holds entries `START : START + SIZE` of the other arrays, and has `ROOM` for more.

    A line that outgrows its room moves to the end of the arrays with twice as much.
    """

    lines: np.ndarray  # int64 (lines, 5); PENDING and PASSED are zero between insertions
    used: int  # how many entries the lines have claimed
    time: np.ndarray  # int64 or float64, as the user gave it, so "before" is exact
    weight: np.ndarray  # float32
    label: np.ndarray  # int32: the node at the other end
    excitation: np.ndarray  # float32 (entries, scales): Σ weight · exp(−rate · age), up to here
    rates: np.ndarray  # float64: one over each time scale


def empty_timelines(time_type: Any, rates: np.ndarray) -> Timelines:
    """No lines yet."""
    time, weight, label = (np.empty(0, kind) for kind in (time_type, np.float32, np.int32))
    excitation = np.empty((0, len(rates)), np.float32)
    return Timelines(np.zeros((0, 5), np.int64), 0, time, weight, label, excitation, rates)


def grown(array: np.ndarray, length: int) -> np.ndarray:
    """The array itself if it has `length` rows, else a zero-padded copy with some to spare."""
    if length <= len(array):
        return array
    larger = np.zeros((length + length // 2, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def insert(
    timelines: Timelines, line: np.ndarray, time: np.ndarray, weight: np.ndarray, label: np.ndarray
) -> Timelines:
    """Add entries, which come sorted by time, weight and label. The old `timelines` is spent."""
    line, label = line.astype(np.int64), label.astype(np.int32)
    timelines = timelines._replace(lines=grown(timelines.lines, line.max(initial=-1) + 1))
    used = timelines.used + _count(timelines.lines, line)
    names = ("time", "weight", "label", "excitation")
    larger: dict[str, Any] = {name: grown(getattr(timelines, name), used) for name in names}
    timelines = timelines._replace(**larger)
    _merge(timelines, line, time, weight, label)
    return timelines._replace(used=used)


def entries(timelines: Timelines, line: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All entries of some lines: the position in `line` that each belongs to, and the entry."""
    start, size = timelines.lines[line, START], timelines.lines[line, SIZE]
    owner = np.repeat(np.arange(len(line)), size)
    return owner, np.arange(len(owner)) + (start + size - np.cumsum(size))[owner]


def after(time: Any, step: float) -> Any:
    """Times plus `step`, in their own type; later than they were even where that rounds."""
    if time.dtype.kind == "i":
        whole = min(max(int(step), 1), 2**62)
        return np.minimum(time, np.iinfo(np.int64).max - whole) + whole
    return np.maximum(time + step, np.nextafter(time, np.inf))


@inline
def before(timelines: Timelines, line: int, time: float) -> tuple[int, int]:
    """The start and stop of a line's entries strictly before `time`. A negative line has none."""
    if line < 0:
        return 0, 0
    start, size = timelines.lines[line, START], timelines.lines[line, SIZE]
    if size == 0 or timelines.time[start + size - 1] < time:
        return start, start + size
    stop = start
    while size > 0:
        half = size >> 1
        stop += (size - half) * (timelines.time[stop + half] < time)
        size = half
    return start, stop


@inline
def through(timelines: Timelines, line: int, time: float) -> int:
    """The stop of a line's entries up to and at `time`."""
    stop, size = timelines.lines[line, START], timelines.lines[line, SIZE]
    while size > 0:
        half = size >> 1
        stop += (size - half) * (timelines.time[stop + half] <= time)
        size = half
    return stop


@inline
def decay(timelines: Timelines, scale: int, age: float) -> Any:
    """What is left of an event after `age`."""
    exponent = np.float32(timelines.rates[scale] * age)
    return math.exp(-exponent) if exponent < _FORGOTTEN else np.float32(0)


@inline
def _new_room(lines: np.ndarray, line: int) -> int:
    """The room that a line must move to for its pending entries; 0 if they fit."""
    needed = lines[line, SIZE] + lines[line, PENDING]
    return max(needed, 2 * lines[line, ROOM]) if needed > lines[line, ROOM] else 0


@kernel
def _count(lines: np.ndarray, line: np.ndarray) -> int:
    """Note how many entries each line is about to get; return the room that moves will claim."""
    claimed = 0
    for i in line:
        claimed -= _new_room(lines, i)
        lines[i, PENDING] += 1
        claimed += _new_room(lines, i)
    return claimed


@kernel
def _merge(
    timelines: Timelines, line: np.ndarray, time: np.ndarray, weight: np.ndarray, label: np.ndarray
) -> None:
    """Merge from the back, so that only entries later than a new one are touched.

    PASSED counts the entries at a line's end that are in their final place.
    """
    lines, used = timelines.lines, timelines.used
    for i in line:
        room = _new_room(lines, i)
        if room:
            for k in range(lines[i, SIZE]):
                _copy(timelines, lines[i, START] + k, used + k)
            lines[i, START], lines[i, ROOM] = used, room
            used += room
    for new in range(len(line) - 1, -1, -1):
        i = line[new]
        start, pending = lines[i, START], lines[i, PENDING]
        old = start + lines[i, SIZE] - lines[i, PASSED] - 1
        key = (time[new], weight[new], label[new])
        while (
            old >= start
            and (timelines.time[old], timelines.weight[old], timelines.label[old]) > key
        ):
            _copy(timelines, old, old + pending)
            old -= 1
        place = old + pending
        timelines.time[place], timelines.weight[place], timelines.label[place] = key
        lines[i, SIZE] += 1
        lines[i, PENDING] -= 1
        lines[i, PASSED] = start + lines[i, SIZE] - 1 - old
        if pending == 1:
            _excite(timelines, start, place, start + lines[i, SIZE])
            lines[i, PASSED] = 0


@inline
def _copy(timelines: Timelines, old: int, new: int) -> None:
    timelines.time[new], timelines.weight[new] = timelines.time[old], timelines.weight[old]
    timelines.label[new] = timelines.label[old]
    for scale in range(len(timelines.rates)):
        timelines.excitation[new, scale] = timelines.excitation[old, scale]


@inline
def _excite(timelines: Timelines, start: int, first: int, stop: int) -> None:
    """Redo the sums from entry `first` on: each is the last one, decayed, plus its own weight."""
    for entry in range(first, stop):
        for scale in range(len(timelines.rates)):
            total = timelines.weight[entry]
            if entry > start:
                age = timelines.time[entry] - timelines.time[entry - 1]
                total += timelines.excitation[entry - 1, scale] * decay(timelines, scale, age)
            timelines.excitation[entry, scale] = total
