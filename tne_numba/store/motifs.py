"""The triads x – m – y and three-step paths x – m – m′ – y that join two nodes before a time.

Paths are found by meeting in the middle. Two steps from x leave a weight on each m′, once for all
consecutive queries with that source and time; each y then reads the weights of its own partners.
Every step takes only a node's latest partners, so that a hub costs no more than other nodes.
"""

from __future__ import annotations

import math

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.simd import SIMD_WIDTH, load, store
from tne_numba.graph.order import chunks
from tne_numba.store.index import MET, SENT, EventIndex, IndexArrays, leg
from tne_numba.store.timelines import before, decays, int64

MAX_CONTACTS = 128
N_SCALES = 6  # the columns for decayed sums; those beyond the index's rates are zero

# The columns. d is a node's number of partners, and n a leg's number of events. Over triads:
TRIADS = 0  # their number
ADAMIC_ADAR = 1  # Σ 1 / log d_m
ALLOCATION = 2  # Σ 100 / d_m
COSINE = 3  # 100 · triads / √(d_x d_y)
STRENGTH = 4  # Σ log min(n_xm, n_ym) / log d_m
FLOW = 5  # Σ 100 n_xm n_ym / d_m²
TRIADS_BY_SCALE = 6  # Σ 10 · decay / log d_m, by the age of the staler leg's last event
# Over three-step paths:
PATHS = TRIADS_BY_SCALE + N_SCALES  # their number
PATH_WEIGHT = PATHS + 1  # Σ 10 / √(d_m d_m′)
RECENT_PATHS = PATHS + 2  # the same, each over m's rank among the latest targets of x
PATHS_BY_SCALE = PATHS + 3  # PATH_WEIGHT, decayed by the time since m′ and y first met
# TRIADS_BY_SCALE at the last scale for each of the nine types, then at the third last:
TRIADS_BY_TYPE = PATHS_BY_SCALE + N_SCALES
N_COLUMNS = TRIADS_BY_TYPE + 2 * 9

# What the two steps from x leave on a node: as m′, the sums over its paths; as m, its rank.
_COUNT, _WEIGHT, _RECENT, _RANK = range(4)


def motif_counts(
    index: EventIndex,
    source: np.ndarray,
    target: np.ndarray,
    time: np.ndarray,
    width: int,
    by_type: bool = True,
    max_contacts: int = MAX_CONTACTS,
) -> np.ndarray:
    """The columns above for each (source, target, time), as float32.

    Args:
        index: The events.
        source: int32 rows; negative for a node with no history.
        target: Likewise.
        time: Only earlier events count.
        width: Each step of a path takes so many of a node's latest partners; 0 finds no paths.
        by_type: Whether to give the columns from `TRIADS_BY_TYPE` on.
        max_contacts: Triads are sought among so many latest partners of the end that has fewer.
    """
    out = np.zeros((len(source), N_COLUMNS if by_type else TRIADS_BY_TYPE), np.float32)
    reached, sums = np.empty(width * (width + 1), np.int32), np.empty((1, SIMD_WIDTH), np.float32)
    rates = index.timelines.rates if len(index.timelines.rates) else np.zeros(1)
    with index.scratch() as marks:
        for part in chunks(len(source), 1 + 2**25 // (32 * max_contacts + 1 + width * width)):
            queries, scratch = (source[part], target[part], time[part]), (marks, reached, sums)
            _count(index.arrays, rates, *queries, width, max_contacts, *scratch, out[part])
    return out


@kernel
def _count(
    index: IndexArrays,
    rates: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
    time: np.ndarray,
    width: int,
    max_contacts: int,
    marks: np.ndarray,
    reached: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    times, lines, i = index.timelines.time, index.node_lines, int64(0)
    while i < len(source):
        x, t = int64(source[i]), time[i]
        x_start, x_stop = before(times, lines, 3 * x + MET, t)
        n_reached = _spread(index, x, t, width, marks, reached)
        while i < len(source) and source[i] == x and time[i] == t:
            y, row = int64(target[i]), out[i]
            start, stop = before(times, lines, 3 * y + MET, t)
            if x != y and stop > start and x_stop > x_start:
                _paths(index, rates, y, start, stop, t, width, marks, sums, row)
                x_degree, y_degree = x_stop - x_start, stop - start
                # Where all of x's partners are marked, the marks spare most look-ups of a pair.
                marked = x_degree <= width and y_degree <= max_contacts
                if not marked and x_degree < y_degree:
                    start, stop = x_start, x_stop
                first, last = (y, x) if start == x_start else (x, y)
                for entry in range(max(start, stop - max_contacts), stop):
                    m = int64(index.timelines.label[entry])
                    if m != first and (not marked or marks[m, _RANK] > 0):
                        _triad(index, rates, first, m, last, first == x, t, sums, row)
                row[COSINE] = 100 * row[TRIADS] / math.sqrt(x_degree * y_degree)
            i += 1
        for k in range(n_reached):
            for mark in range(4):
                marks[reached[k], mark] = 0


@inline
def _spread(
    index: IndexArrays, x: int, t: float, width: int, marks: np.ndarray, reached: np.ndarray
) -> int:
    """Take two steps from x, and return how many nodes are listed in `reached`.

    The first goes to the distinct targets of x's latest events, then to its latest partners.
    """
    times, label, lines = index.timelines.time, index.timelines.label, index.node_lines
    n_first = 0
    for role in range(SENT, MET + 1, MET - SENT):
        start, stop = before(times, lines, 3 * x + role, t)
        for entry in range(stop - 1, max(start, stop - 4 * width) - 1, -1):
            m = label[entry]
            if n_first < width and marks[m, _RANK] == 0 and m != x:
                reached[n_first] = m
                n_first += 1
                marks[m, _RANK] = n_first
    n_reached = n_first
    for k in range(n_first):
        m = reached[k]
        start, stop = before(times, lines, 3 * m + MET, t)
        weight = np.float32(1 / math.sqrt(stop - start))
        recent = weight / marks[m, _RANK]
        for far in range(max(start, stop - width), stop):
            node = label[far]
            if node != x:
                marks[node, _COUNT] += 1
                marks[node, _WEIGHT] += weight
                marks[node, _RECENT] += recent
                reached[n_reached] = node
                n_reached += 1
    return n_reached


@inline
def _paths(
    index: IndexArrays,
    rates: np.ndarray,
    y: int,
    first: int,
    last: int,
    t: float,
    width: int,
    marks: np.ndarray,
    sums: np.ndarray,
    row: np.ndarray,
) -> None:
    """Sum the paths that end by y's partners `first:last`, less the walks x – y – m′ – y."""
    timelines, rank = index.timelines, marks[y, _RANK]
    own = np.float32((rank > 0) / math.sqrt(last - first))  # what y left on each m′, as an m
    own_recent = own / rank if rank > 0 else own
    by_scale = 0.0 * load(timelines.decay_table, 0, 0)
    for entry in range(max(first, last - width), last):
        node = int64(timelines.label[entry])
        count = marks[node, _COUNT] - (own > 0)
        if count > 0:
            start, stop = before(timelines.time, index.node_lines, 3 * node + MET, t)
            factor = 10 / math.sqrt(stop - start)
            weight = factor * abs(marks[node, _WEIGHT] - own)
            row[PATHS] += count
            row[PATH_WEIGHT] += weight
            row[RECENT_PATHS] += factor * abs(marks[node, _RECENT] - own_recent)
            exponent = rates[0] * (t - timelines.time[entry])
            by_scale = by_scale + weight * decays(timelines.decay_table, exponent)
    store(sums, 0, 0, by_scale)
    for scale in range(N_SCALES):
        row[PATHS_BY_SCALE + scale] = sums[0, scale]


@inline
def _triad(
    index: IndexArrays,
    rates: np.ndarray,
    first: int,
    m: int,
    last: int,
    forward: bool,
    t: float,
    sums: np.ndarray,
    row: np.ndarray,
) -> None:
    """Add the triad through m, a partner of `last`, if `first` has met m too."""
    first_kind, first_age, first_count = leg(index, first, m, t)
    if first_kind < 0:
        return
    last_kind, last_age, last_count = leg(index, last, m, t)
    kind = 3 * first_kind + last_kind if forward else 3 * last_kind + first_kind
    start, stop = before(index.timelines.time, index.node_lines, 3 * m + MET, t)
    share, inverse = 1 / math.log(np.float32(stop - start)), 1 / (stop - start)
    fewer = first_count if first_count < last_count else last_count
    row[TRIADS] += 1
    row[ADAMIC_ADAR] += share
    row[ALLOCATION] += 100 * inverse
    row[STRENGTH] += share * math.log(np.float32(fewer))
    row[FLOW] += 100 * first_count * inverse * last_count * inverse
    exponent = rates[0] * (first_age if first_age > last_age else last_age)
    store(sums, 0, 0, 10 * share * decays(index.timelines.decay_table, exponent))
    for scale in range(N_SCALES):
        row[TRIADS_BY_SCALE + scale] += sums[0, scale]
    if len(row) > TRIADS_BY_TYPE:
        row[TRIADS_BY_TYPE + kind] += sums[0, len(rates) - 1]
        row[TRIADS_BY_TYPE + 9 + kind] += sums[0, max(len(rates) - 3, 0)]
