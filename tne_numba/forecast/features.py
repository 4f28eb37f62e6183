"""What the forecaster knows of a pair (x, y) at time t, from events strictly before t.

Every feature is log(1 + q) of a quantity q ≥ 0 that is 0 where there is no history. An age
enters as its *recency*, the longest time scale over the age, so that no unit shows.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.simd import SIMD_WIDTH, store
from tne_numba.graph.order import chunks
from tne_numba.store.index import EventIndex, IndexArrays, node_line, pair_line
from tne_numba.store.motifs import MAX_CONTACTS, N_SCALES, motif_counts
from tne_numba.store.timelines import Timelines, before, decayed_simd, int64, search

_SCALES = [f"decayed_{scale}" for scale in range(N_SCALES)]
# A timeline's columns: its count; the recency of its first entry, and of its last four distinct
# times; how many entries share the last time; and its decayed sum at each time scale.
_TIMELINE = ["count", "first", "last", "last_2", "last_3", "last_4", "ties", *_SCALES]
_ROLES = ("sent", "received", "met")


def _names(prefixes: Sequence[str], endings: Sequence[str]) -> list[str]:
    return [f"{prefix}_{ending}" for prefix in prefixes for ending in endings]


_GROUPS = {
    "source activity": _names(_names(["source"], _ROLES), _TIMELINE),
    "target activity": [
        *_names(_names(["target"], _ROLES), _TIMELINE),
        *_names(["target_lately"], _ROLES),  # entries during the last tenth of all events
    ],
    "shared contacts": [  # the columns of `motif_counts`
        *("triads", "adamic_adar", "allocation", "cosine", "strength", "flow"),
        *_names(["triads"], _SCALES),
        *("paths", "path_weight", "recent_paths", *_names(["paths"], _SCALES)),
    ],
    "pair history": [
        *_names(["pair", "back"], _TIMELINE),  # from x to y, and from y to x
        *_names(["pair", "back"], ["since_sent", "since_received"]),  # 100 / (1 + later events)
        *_names(["sequence"], ["rank", "recipients", "fast", "slow", "fast_share", "slow_share"]),
        "reply_rank",
        "self_loop",
    ],
}
NAMES = tuple(name for names in _GROUPS.values() for name in names)
GROUPS = {
    group: slice(NAMES.index(names[0]), NAMES.index(names[-1]) + 1)
    for group, names in _GROUPS.items()
}
N_FEATURES, _LINE = len(NAMES), len(_TIMELINE)
SOURCE, TARGET, CONTACTS, PAIR = (columns.start for columns in GROUPS.values())
SOURCE_DEGREE, PAIR_BACK, ALLOCATION, PATHS, _LATELY, _SINCE, _SEQUENCE, _REPLY = map(
    NAMES.index,
    (
        *("source_met_count", "back_count", "allocation", "paths"),
        *("target_lately_sent", "pair_since_sent", "sequence_rank", "reply_rank"),
    ),
)
_MAX_RECENCY = 1e15
_MEMO = 1023  # a mask: targets' columns are copied from earlier rows, found by these bits


def time_scales(time: np.ndarray, step: float) -> np.ndarray:
    """Scales in even ratios, from twice the usual gap between times to a third of the period.

    The period leaves out the first and last 1% of the events, so that a stray date does no harm.
    """
    stray = len(time) // 100
    period = max(float(time[-1 - stray]) - float(time[stray]), step)
    return np.geomspace(min(2 * step, period / 100), period / 3, N_SCALES)


def features(
    index: EventIndex,
    source: np.ndarray,
    target: np.ndarray,
    time: np.ndarray,
    width: int = 0,
    out: np.ndarray | None = None,
    max_contacts: int = MAX_CONTACTS,
) -> np.ndarray:
    """A float32 row for each (source, target, time). Negative rows are nodes with no history.

    Consecutive rows with one source and time share their work. `width` and `max_contacts` are
    those of `motif_counts`. `out` is a matrix to fill; further columns of it become zero.
    """
    out = np.empty((len(source), N_FEATURES), np.float32) if out is None else out
    memo, stops = np.zeros(_MEMO + 1, np.int32), np.zeros((_MEMO + 2, 4), np.int64)
    scratch = memo, stops, np.empty((1, SIMD_WIDTH), np.float32)
    for part in chunks(len(source), 4096):
        queries, rows = (source[part], target[part], time[part]), out[part]
        rows.fill(0)
        memo.fill(-1)
        _describe(index.arrays, index.times, *queries, *scratch, rows)
        rows[:, CONTACTS:PAIR] = motif_counts(index, *queries, width, False, max_contacts)
        _log1p(rows)
    return out


@kernel
def _describe(
    index: IndexArrays,
    all_times: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
    time: np.ndarray,
    memo: np.ndarray,
    stops: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """`stops` keeps where the SENT and RECEIVED entries of x, and of each y in `memo`, lie."""
    timelines, directed, lately = index.timelines, index.directed, all_times[0]
    times = timelines.time
    for i in range(len(source)):
        x, y, t, row = int64(source[i]), int64(target[i]), time[i], out[i]
        if i == 0 or t != time[i - 1]:
            lately = all_times[search(all_times, 0, len(all_times), t, False) * 9 // 10]
        pair = pair_line(index.slots, x, y, directed)
        for end in range(3):  # x, y, the pair
            node, column, slot = (x, SOURCE, _MEMO + 1) if end == 0 else (y, TARGET, y & _MEMO)
            earlier = i - 1 if end == 0 else memo[slot]
            if (
                end < 2
                and earlier >= 0
                and time[earlier] == t
                and node == (target if end else source)[earlier]
            ):
                _copy(out[earlier], row, column, CONTACTS if end else TARGET)
                continue
            if end == 1:
                memo[slot] = i
            for k in range(3 if end < 2 else 2 * (pair >= 0)):
                lines, line = index.node_lines, node_line(node, k, directed)
                if end == 2:
                    lines, line, column = index.pair_lines, pair ^ (k & directed), PAIR
                start, stop = before(times, lines, line, t)
                if end < 2 and k < 2:
                    stops[slot, 2 * k], stops[slot, 2 * k + 1] = start, stop
                if stop == start:
                    continue
                _timeline(timelines, start, stop, t, sums, row[column + k * _LINE :])
                if end == 1:
                    row[_LATELY + k] = stop - search(times, start, stop, lately, False)
                for role in range(2 * (end == 2)):
                    node = _MEMO + 1 if role == k else slot
                    first, last = stops[node, 2 * role], stops[node, 2 * role + 1]
                    since = last - search(times, first, last, times[stop - 1], True)
                    row[_SINCE + 2 * k + role] = 100 / (1 + since)
        own = stops[_MEMO + 1]
        if row[PAIR] > 0:
            _sequence(times, timelines.label, own[0], own[1], y, row[_SEQUENCE:])
        if row[PAIR_BACK] > 0:
            row[_REPLY] = _reply_rank(timelines.label, own[2], own[3], y)
        row[N_FEATURES - 1] = x == y


@inline
def _timeline(
    timelines: Timelines, start: int, stop: int, t: float, sums: np.ndarray, row: np.ndarray
) -> None:
    """Describe the entries `start:stop`, of which there are some."""
    times, rates = timelines.time, timelines.rates
    row[0], row[1] = stop - start, _recency(rates, t - times[start])
    end = stop
    for k in range(4):
        latest = times[end - 1]
        row[2 + k] = _recency(rates, t - latest)
        end = search(times, start, end - 1, latest, False)
        if k == 0:
            row[6] = stop - end
        if end == start:
            break
    store(sums, 0, 0, 10.0 * decayed_simd(timelines, start, stop, t))
    for scale in range(N_SCALES):
        row[7 + scale] = sums[0, scale]


@inline
def _sequence(
    times: np.ndarray, label: np.ndarray, start: int, stop: int, y: int, row: np.ndarray
) -> None:
    """Where y stands in the last 32 messages that x sent. A message is the events of one time."""
    start, fast, slow = max(start, stop - 256), 10.0, 3.0
    for rank in range(1, 33):
        if stop == start:
            break
        latest, n_recipients, found = times[stop - 1], 0, False
        while stop > start and times[stop - 1] == latest:
            stop, n_recipients, found = stop - 1, n_recipients + 1, found | (label[stop - 1] == y)
        if found:
            if row[0] == 0:
                row[0], row[1] = 30 / rank, n_recipients
            row[2], row[3] = row[2] + fast, row[3] + slow
            row[4], row[5] = row[4] + fast / n_recipients, row[5] + slow / n_recipients
        fast, slow = 0.7 * fast, 0.93 * slow


@inline
def _reply_rank(label: np.ndarray, start: int, stop: int, y: int) -> float:
    """30 over y's rank among the senders of the last 64 events to x, told apart by row mod 61."""
    seen, rank = 0, 1
    for entry in range(stop - 1, max(start, stop - 64) - 1, -1):
        if label[entry] == y:
            return 30 / rank
        bit = 1 << (int(label[entry]) % 61)
        seen, rank = seen | bit, rank + (seen & bit == 0)
    return 0.0


@inline
def _recency(rates: np.ndarray, age: float) -> float:
    return 1 / (rates[N_SCALES - 1] * age + 1 / _MAX_RECENCY)


@inline
def _copy(earlier: np.ndarray, row: np.ndarray, start: int, stop: int) -> None:
    for column in range(np.uint64(start), np.uint64(stop)):  # unsigned, so that it vectorises
        row[column] = earlier[column]


_ONE, _LN2, _C1, _C3, _C5, _C7 = np.array([1, math.log(2), 2, 2 / 3, 2 / 5, 2 / 7], np.float32)
_SQRT_HALF = int(np.float32(math.sqrt(0.5)).view(np.int32))


@kernel
def _log1p(rows: np.ndarray) -> None:
    """log(1 + q) in place, to float32's precision, several times as fast as `np.log1p`.

    With 1 + q = 2ᵉ m and m near 1, log m = 2 artanh s for s = (m − 1) / (m + 1), a short series.
    """
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            bits = np.float32(_ONE + rows[i, j]).view(np.int32)
            e = np.int32(np.int32(bits - _SQRT_HALF) >> 23)
            m = np.int32(bits - (e << 23)).view(np.float32)
            s = (m - _ONE) / (m + _ONE)
            z = s * s
            rows[i, j] = np.float32(e) * _LN2 + s * (_C1 + z * (_C3 + z * (_C5 + z * _C7)))
