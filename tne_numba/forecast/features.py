"""What the forecaster knows of a pair (x, y) at time t, from events strictly before t.

Every feature is log(1 + q) of a quantity q ≥ 0 that is 0 where there is no history. An age
enters as its *freshness*, the longest time scale over the age, so that no unit shows.
"""

from __future__ import annotations

import math

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.forecast.vectors import REACH, Vectors, distance_at
from tne_numba.store.index import MET, RECEIVED, SENT, IndexArrays, degree, fewer_partners, leg
from tne_numba.store.pairs import pair_line
from tne_numba.store.timelines import Timelines, before, decay, through

N_SCALES = 6
MAX_CONTACTS = 128  # shared contacts are sought among so many of the latest partners

# A timeline's columns: its count; the freshness of its first entry, and of its last four
# distinct times; how many entries share the last time; and its Hawkes sum at each time scale.
_LINE = 7 + N_SCALES
# The groups of columns, by their first.
MOMENT = 0  # the freshness of the network's last, 10th-last, 100th-last and 1000th-last event
SOURCE = MOMENT + 4  # three timelines: SENT, RECEIVED, MET
TARGET = SOURCE + 3 * _LINE  # likewise
_LATELY = TARGET + 3 * _LINE  # the target's entries during the last tenth of the network's events
VECTORS = _LATELY + 3  # whether both have a vector; their distance, and its inverse
CONTACTS = VECTORS + 3  # six indices of shared contacts; triads by scale; by type, at two scales
PAIR = CONTACTS + 6 + N_SCALES + 2 * 9  # two timelines; four turns; whether x is y
N_FEATURES = PAIR + 2 * _LINE + 5

SOURCE_DEGREE = SOURCE + MET * _LINE
PAIR_BACK = PAIR + _LINE  # the count of events from y to x
ALLOCATION = CONTACTS + 2  # 100 · Σ 1 / degree over the shared contacts
_BY_SCALE, _BY_TYPE = CONTACTS + 6, CONTACTS + 6 + N_SCALES
_FRESHEST = 1e15


def time_scales(time: np.ndarray, step: float) -> np.ndarray:
    """Scales in even ratios, from twice the usual gap between times to a third of the period."""
    period = max(float(time[-1]) - float(time[0]), step)
    return np.geomspace(min(2 * step, period / 100), period / 3, N_SCALES)


def features(
    index: IndexArrays, vectors: Vectors, source: np.ndarray, target: np.ndarray, time: np.ndarray
) -> np.ndarray:
    """A float32 row for each (source, target, time). Negative rows are nodes with no history."""
    found = np.zeros((len(source), N_FEATURES), dtype=np.float32)
    _describe(index, vectors, source, target, time, found)
    found += 1
    return np.log(found, out=found)


@kernel
def _describe(
    index: IndexArrays,
    vectors: Vectors,
    source: np.ndarray,
    target: np.ndarray,
    time: np.ndarray,
    found: np.ndarray,
) -> None:
    lately = time[0] if len(time) else 0
    for i in range(len(source)):
        x, y, t, row = source[i], target[i], time[i], found[i]
        same_source = i > 0 and x == source[i - 1] and t == time[i - 1]
        if same_source:
            for column in range(TARGET):
                row[column] = found[i - 1, column]
        else:
            lately = _moment(index, t, row)
        for line in range(3 if same_source else 0, 6):
            node, role = (x, line) if line < 3 else (y, line - 3)
            last = _timeline(index.nodes, 3 * node + role, t, row, SOURCE + line * _LINE)
            if line >= 3 and last >= 0 and index.nodes.time[last] >= lately:
                row[_LATELY + role] = last + 1 - before(index.nodes, 3 * y + role, lately)[1]
        d = distance_at(vectors, x, y, t)
        if d >= 0:
            row[VECTORS], row[VECTORS + 1], row[VECTORS + 2] = 1, d, REACH / (d + 0.05)
        if x != y:
            _contacts(index, x, y, t, row)
        _pair(index, x, y, t, row)


@inline
def _freshness(timelines: Timelines, age: float) -> float:
    return min(1 / (timelines.rates[-1] * age), _FRESHEST)


@inline
def _moment(index: IndexArrays, t: float, row: np.ndarray) -> float:
    """Describe how busy the whole network is; return when the last tenth of its events began."""
    start, stop = before(index.network, 0, t)
    for k, back in enumerate((1, 10, 100, 1000)):
        if stop > start:
            age = t - index.network.time[max(stop - back, start)]
            row[MOMENT + k] = _freshness(index.nodes, age)
    return index.network.time[start + (stop - start) * 9 // 10] if stop > start else t


@inline
def _timeline(timelines: Timelines, line: int, t: float, row: np.ndarray, column: int) -> int:
    """Describe one timeline; return its last entry before t, or -1."""
    start, stop = before(timelines, line, t)
    if stop == start:
        return -1
    row[column] = stop - start
    row[column + 1] = _freshness(timelines, t - timelines.time[start])
    entry = stop - 1
    for k in range(4):
        moment = timelines.time[entry]
        row[column + 2 + k] = _freshness(timelines, t - moment)
        tied = entry > start and timelines.time[entry - 1] == moment
        entry = (before(timelines, line, moment)[1] if tied else entry) - 1
        if k == 0:
            row[column + 6] = stop - 1 - entry
        if entry < start:
            break
    for scale in range(N_SCALES):
        left = decay(timelines, scale, t - timelines.time[stop - 1])
        row[column + 7 + scale] = 10 * timelines.excitation[stop - 1, scale] * left
    return stop - 1


@inline
def _pair(index: IndexArrays, x: int, y: int, t: float, row: np.ndarray) -> None:
    """The pair's timelines, and its *turns*: how few events each end has had with others since."""
    line = pair_line(index.slots, x, y)
    for way in range(2):
        last = _timeline(index.pairs, line ^ way, t, row, PAIR + way * _LINE)
        for role in range(2 if last >= 0 else 0):
            own = 3 * (x if role == way else y) + (SENT if role == 0 else RECEIVED)
            since = before(index.nodes, own, t)[1] - through(
                index.nodes, own, index.pairs.time[last]
            )
            row[PAIR + 2 * _LINE + 2 * way + role] = 100 / (1 + since)
    row[N_FEATURES - 1] = x == y


@inline
def _contacts(index: IndexArrays, x: int, y: int, t: float, row: np.ndarray) -> None:
    """The triads x – m – y. A triad is as old as the staler of its two legs."""
    start, stop, other = fewer_partners(index, x, y, t)
    for entry in range(max(start, stop - MAX_CONTACTS), stop):
        middle = index.nodes.label[entry]
        far_kind, far_age, far_count = leg(index, other, middle, t)
        if far_kind < 0 or middle == other:
            continue
        near_kind, near_age, near_count = leg(index, x + y - other, middle, t)
        kind = 3 * near_kind + far_kind if other == y else 3 * far_kind + near_kind
        age, n_partners = max(near_age, far_age), degree(index, middle, t)
        share = 1 / math.log(np.float32(n_partners))
        row[CONTACTS] += 1
        row[CONTACTS + 1] += share  # Adamic-Adar
        row[ALLOCATION] += 100 / n_partners
        row[CONTACTS + 4] += share * math.log(np.float32(min(near_count, far_count)))
        row[CONTACTS + 5] += 100 * (near_count / n_partners) * (far_count / n_partners)
        for scale in range(N_SCALES):
            excitation = 10 * share * decay(index.nodes, scale, age)
            row[_BY_SCALE + scale] += excitation
            if scale in (N_SCALES - 1, N_SCALES - 3):
                row[_BY_TYPE + kind + (0 if scale == N_SCALES - 1 else 9)] += excitation
    if row[CONTACTS] > 0:  # the cosine of the two sets of partners
        row[CONTACTS + 3] = (
            100 * row[CONTACTS] / math.sqrt((stop - start) * degree(index, other, t))
        )
