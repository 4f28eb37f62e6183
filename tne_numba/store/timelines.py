"""Timelines: many time-sorted lists in shared arrays, which grow in place and keep decayed sums.

The decayed sum of a timeline at time t is Σ weight · exp(−rate · (t − time)) over its entries
before t. It is stored at every eighth entry, a *checkpoint*. A query decays the last checkpoint
and adds the few entries after it, so its cost does not depend on the timeline's length.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.simd import SIMD_WIDTH, load
from tne_numba.errors import InputError
from tne_numba.graph.order import chunks

START, SIZE, CAPACITY = range(3)  # the columns of a table of lines
_INTERVAL = 8  # entries from one checkpoint to the next
_CUTOFF = 30.0  # after so many time scales an event counts as zero
# The decay table has a row for every 2¹⁸-th float32 from 2⁻¹⁰ on, which is 32 for each doubling.
_TABLE_SHIFT, _TABLE_START = 18, 2.0**-10
_FIRST_ROW = int(np.float32(_TABLE_START).view(np.int32)) >> _TABLE_SHIFT
# In a kernel `int` leaves an int32 as it is, and each callee would be compiled for both types.
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]


class Timelines(NamedTuple):
    """The entries of all timelines. A table of lines tells where each timeline is."""

    time: np.ndarray  # int64 or float64, as the user gave it, so that "before" is exact
    label: np.ndarray  # int32: the node at the other end
    weight: np.ndarray  # float32
    checkpoints: np.ndarray  # float32 (1, n): for each checkpoint, the sum at each rate
    rates: np.ndarray  # float64: one over each time scale, falling; at most 16
    decay_table: np.ndarray  # see `decays`


class Entries(NamedTuple):
    """Entries to insert. Those of one line come sorted by time, label and weight."""

    line: np.ndarray
    time: np.ndarray
    label: np.ndarray
    weight: np.ndarray


class TimelineWriter:
    """Owns the arrays of `Timelines`, and inserts into them.

    A line holds entries `START : START + SIZE`. One that outgrows its `CAPACITY` moves to the end
    of the arrays with twice as much. Tables of lines are int32 (lines, 3), and start as zeros.
    """

    def __init__(self, time_type: Any, rates: np.ndarray) -> None:
        time, label, weight = (np.empty(0, kind) for kind in (time_type, np.int32, np.float32))
        checkpoints = np.zeros((1, SIMD_WIDTH), np.float32)
        self.timelines = Timelines(time, label, weight, checkpoints, rates, _decay_table(rates))
        self.used = 0

    def reserve(self, n_more: int) -> None:
        """Make space for so many more entries."""
        length, old = self.used + n_more, self.timelines
        if length >= 2**31:
            raise InputError("there are too many events to index: the limit is 400 million or more")
        if length > len(old.time):
            time, label, weight = (grown(array, length) for array in old[:3])
            checkpoints = grown(
                old.checkpoints[0], (len(time) // _INTERVAL + 2) * len(old.rates) + SIMD_WIDTH
            )
            self.timelines = Timelines(time, label, weight, checkpoints[None], *old[4:])

    def append(self, lines: np.ndarray, n: int, entries_of: Callable[[slice], Entries]) -> None:
        """Add entries that come after those of their lines: `entries_of` each part of range(n)."""
        for line, count in _tally((entries_of(part).line for part in chunks(n)), n, len(lines)):
            self._allocate(lines, line, count)
        for part in chunks(n):
            _append(self.timelines, lines, *entries_of(part))

    def merge(self, lines: np.ndarray, new: Entries, distinct: bool = False) -> None:
        """Add entries of any time. With `distinct`, a line keeps the earliest of each label."""
        if not len(new.line):
            return
        line = np.unique(new.line)
        earliest = np.full(len(line), new.time.max())
        np.minimum.at(earliest, np.searchsorted(line, new.line), new.time)
        start, kept = before_all(self.timelines.time, lines, line, earliest)
        stop = start + lines[line, SIZE]
        lines[line, SIZE] = kept - start
        owner, entry = ranges(kept, stop)
        old = line[owner], *(array[entry] for array in self.timelines[:3])
        both = Entries(*map(np.concatenate, zip(old, new, strict=True)))
        order = np.lexsort((both.weight, both.label, both.time))
        if distinct:
            key = both.line[order].astype(np.int64) << 32 | both.label[order]
            order = order[np.sort(np.unique(key, return_index=True)[1])]
        self.append(lines, len(order), lambda part: Entries(*(a[order[part]] for a in both)))

    def _allocate(self, lines: np.ndarray, line: np.ndarray, count: np.ndarray) -> None:
        """Move those of the lines that have no capacity for `count` more entries."""
        start, size, capacity = lines[line].T.astype(np.int64)
        full = size + count > capacity
        capacity = np.maximum(size + count, 2 * capacity)[full]
        line, start, size = line[full], start[full], size[full]
        self.reserve(int(capacity.sum()))
        moved = self.used + np.cumsum(capacity) - capacity
        lines[line, START], lines[line, CAPACITY] = moved, capacity
        self.used += int(capacity.sum())
        if size.any():
            owner, entry = ranges(start, start + size)
            for array in self.timelines[:3]:
                array[entry + (moved - start)[owner]] = array[entry]
            n_rates, sums = len(self.timelines.rates), self.timelines.checkpoints[0]
            first, new_first = (_checkpoint(at, 0, n_rates) for at in (start, moved))
            owner, place = ranges(first, first + size // _INTERVAL * n_rates)
            sums[place + (new_first - first)[owner]] = sums[place]


def grown(array: np.ndarray, length: int) -> np.ndarray:
    """The array itself if it has `length` rows, else a zero-padded copy with some to spare."""
    if length <= len(array):
        return array
    larger = np.zeros((length + length // 2, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def ranges(start: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All numbers in some ranges: which range each is in, and the number."""
    size = stop - start
    owner = np.repeat(np.arange(len(size)), size)
    return owner, np.arange(len(owner)) + (stop - np.cumsum(size))[owner]


def trimmed_period(time: np.ndarray, step: float) -> float:
    """The span of sorted times, and at least `step`.

    It leaves out their first and last 1%, so that a stray date does not stretch it.
    """
    stray = len(time) // 100
    return max(float(time[-1 - stray]) - float(time[stray]), step)


def after(time: Any, step: float) -> Any:
    """Times plus `step`, in their own type; later than they were even where that rounds."""
    if time.dtype.kind == "i":
        whole = min(max(int(step), 1), 2**62)
        return np.minimum(time, np.iinfo(np.int64).max - whole) + whole
    return np.maximum(time + step, np.nextafter(time, np.inf))


def before_all(
    times: np.ndarray, lines: np.ndarray, line: np.ndarray, t: Any
) -> tuple[np.ndarray, np.ndarray]:
    """`before` for each line, at one time or at a time for each."""
    line, t = np.ascontiguousarray(line, np.int32), np.full(len(line), t)
    start, stop = np.empty((2, len(line)), np.int64)
    for part in chunks(len(line)):
        _before_all(times, lines, line[part], t[part], start[part], stop[part])
    return start, stop


def decayed_all(timelines: Timelines, start: np.ndarray, stop: np.ndarray, t: Any) -> np.ndarray:
    """`decayed` for each range, with a column for each rate."""
    sums, t = np.empty((len(stop), len(timelines.rates))), np.full(len(stop), t)
    for part in chunks(len(stop)):
        _decayed_all(timelines, start[part], stop[part], t[part], sums[part])
    return sums


@inline
def search(times: np.ndarray, start: int, stop: int, t: float) -> int:
    """Where those of the sorted `times[start:stop]` end that are strictly before t."""
    if stop == start or times[stop - 1] < t:
        return stop
    size = stop - start
    while size > 0:
        half = size >> 1
        earlier = times[np.uint64(start + half)] < t  # unsigned, which spares a check for < 0
        start += (size - half) & -int64(earlier)  # no branch to mispredict
        size = half
    return start


@inline
def before(times: np.ndarray, lines: np.ndarray, line: int, t: float) -> tuple[int, int]:
    """The start and stop of a line's entries strictly before t. A negative line has none."""
    if line < 0:
        return 0, 0
    start = int64(lines[line, START])
    return start, search(times, start, start + lines[line, SIZE], t)


@inline
def before_end(
    times: np.ndarray, lines: np.ndarray, line: int, t: float, end: float
) -> tuple[int, int]:
    """`before`, given the time of the last event of all. After it, `times` need not be read."""
    if line >= 0 and t > end:
        start = int64(lines[line, START])
        return start, start + lines[line, SIZE]
    return before(times, lines, line, t)


@inline
def decayed(timelines: Timelines, start: int, stop: int, scale: int, t: float) -> float:
    """The decayed sum at t of a line's entries up to `stop`, at one rate."""
    n_checkpoints, total = (stop - start) // _INTERVAL, 0.0
    last = start + n_checkpoints * _INTERVAL - 1
    for entry in range(last if n_checkpoints else start, stop):
        value = timelines.weight[entry]
        if entry == last:
            place = _checkpoint(start, n_checkpoints - 1, len(timelines.rates))
            value = timelines.checkpoints[0, place + scale]
        exponent = timelines.rates[scale] * (t - timelines.time[entry])
        total += value * math.exp(-exponent) if exponent < _CUTOFF else 0.0
    return total


@inline
def decayed_simd(timelines: Timelines, start: int, stop: int, t: float) -> Any:
    """`decayed` at all rates at once, by `decays`, as a SIMD value. The range must not be empty."""
    n_checkpoints, table, rate = (
        (stop - start) // _INTERVAL,
        timelines.decay_table,
        timelines.rates[0],
    )
    first = start + n_checkpoints * _INTERVAL - (n_checkpoints > 0)
    total = decays(table, rate * (t - timelines.time[first]))
    if n_checkpoints:  # lanes beyond the last rate load other numbers, and their decays are zero
        place = _checkpoint(start, n_checkpoints - 1, len(timelines.rates))
        total = load(timelines.checkpoints, 0, place) * total
    else:
        total = timelines.weight[first] * total
    for entry in range(first + 1, stop):
        total = total + timelines.weight[entry] * decays(table, rate * (t - timelines.time[entry]))
    return total


@inline
def decays(table: np.ndarray, exponent: float) -> Any:
    """exp(−rate · age) at all rates as a SIMD value, given `exponent` = the first rate · age.

    Interpolating in a table is right to 0.0001, and ten times as fast as six calls of `exp`.
    """
    bits = int(np.float32(exponent + _TABLE_START).view(np.int32))
    row = (bits >> _TABLE_SHIFT) - _FIRST_ROW
    row = row if 0 <= row < len(table) - 2 else len(table) - 2
    fraction = (bits & ((1 << _TABLE_SHIFT) - 1)) * 2.0**-_TABLE_SHIFT
    low = load(table, row, 0)
    return low + fraction * (load(table, row + 1, 0) - low)


def _decay_table(rates: np.ndarray) -> np.ndarray:
    """Decays at growing ages, up to two rows of zeros."""
    ratios = rates / rates[:1]
    end = np.float32(2 * _CUTOFF / max(ratios.min(initial=1), 1e-36)).view(np.int32)
    rows = np.arange(_FIRST_ROW, end >> _TABLE_SHIFT, dtype=np.int32)
    exponents = np.outer((rows << _TABLE_SHIFT).view(np.float32) - _TABLE_START, ratios)
    table = np.zeros((len(rows) + 2, SIMD_WIDTH), np.float32)
    table[:-2, : len(rates)] = np.exp(-np.minimum(exponents, _CUTOFF)) * (exponents < _CUTOFF)
    return table


@inline
def _checkpoint(start: Any, number: int, n_rates: int) -> Any:
    """Where the sums are of a line's `number`-th checkpoint. No two lines share a place."""
    return ((start + _INTERVAL - 1) // _INTERVAL + number) * n_rates


def _tally(parts: Iterator[np.ndarray], n: int, n_lines: int) -> Iterator[tuple[Any, Any]]:
    """The distinct lines in `parts` and their counts, at a cost that follows n."""
    if 0 < n < min(n_lines, 1 << 20):
        yield np.unique(np.concatenate(list(parts)), return_counts=True)
    elif n:
        counts = np.zeros(n_lines, np.int32)
        for line in parts:
            np.add.at(counts, line, np.int32(1))
        for part in chunks(n_lines):
            line = part.start + np.flatnonzero(counts[part])
            yield line, counts[line]


@kernel
def _append(
    timelines: Timelines,
    lines: np.ndarray,
    line: np.ndarray,
    time: np.ndarray,
    label: np.ndarray,
    weight: np.ndarray,
) -> None:
    n_rates = len(timelines.rates)
    for i in range(len(line)):
        start, size = int64(lines[line[i], START]), lines[line[i], SIZE] + 1
        entry = start + size - 1
        timelines.time[entry] = time[i]
        timelines.label[entry] = label[i]
        timelines.weight[entry] = weight[i]
        lines[line[i], SIZE] = size
        if size % _INTERVAL == 0:
            place = _checkpoint(start, size // _INTERVAL - 1, n_rates)
            for scale in range(n_rates):
                earlier = decayed(timelines, start, entry, scale, time[i])
                timelines.checkpoints[0, place + scale] = earlier + weight[i]


@kernel
def _before_all(
    times: np.ndarray,
    lines: np.ndarray,
    line: np.ndarray,
    t: np.ndarray,
    start: np.ndarray,
    stop: np.ndarray,
) -> None:
    for i in range(len(line)):
        start[i], stop[i] = before(times, lines, int64(line[i]), t[i])


@kernel
def _decayed_all(
    timelines: Timelines, start: np.ndarray, stop: np.ndarray, t: np.ndarray, sums: np.ndarray
) -> None:
    for i in range(len(stop)):
        for scale in range(len(timelines.rates)):
            sums[i, scale] = decayed(timelines, start[i], stop[i], scale, t[i])
