"""Random walks along the latest events, which follow frequent and recent contacts by preference.

`path_counts` takes each partner once, by its first event. Here a step takes one of a node's latest
events, in either direction. The two meet in the middle in the same way.
"""

from __future__ import annotations

import math

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.simd import SIMD_WIDTH, load, store
from tne_numba.graph.order import chunks
from tne_numba.store.index import EventIndex
from tne_numba.store.paths import N_SCALES
from tne_numba.store.timelines import before_end, decays, int64

# p₁ and p₂ are the chances of reaching a node in one and two steps from x, and n is a node's number
# of events. Sums are over y's latest events, with m at their other end.
COLUMNS = (
    "walk_2",  # 1000 · p₂(y)
    "walk_overlap",  # 1000 · mean of p₁(m)
    "walk_overlap_3",  # 1000 · mean of p₂(m)
    *(f"walk_2_decayed_{scale}" for scale in range(N_SCALES)),  # Σ 1000 · decay · p₁(m) / √n_m
    *(f"walk_3_decayed_{scale}" for scale in range(N_SCALES)),  # Σ 1000 · decay · p₂(m) / √n_m
)
_FIRST, _SECOND, _FACTOR = range(3)  # the marks on a node: p₁, p₂, and once needed 1000 / √n


def walk_sums(
    index: EventIndex, source: np.ndarray, target: np.ndarray, time: np.ndarray, width: int
) -> np.ndarray:
    """The `COLUMNS` for each (source, target, time), as float32. Arguments as in `path_counts`.

    A step reads a node's latest `width` events in each direction; the first, twice as many.
    """
    out = np.zeros((len(source), len(COLUMNS)), np.float32)
    reached = np.empty(4 * width * (2 * width + 1) + 1, np.int32)
    sums, timelines = np.empty((2, SIMD_WIDTH), np.float32), index.timelines
    network = timelines.time, timelines.label, index.arrays.node_lines, index.times[-1]
    decay = timelines.decay_table, timelines.rates.max(initial=0)
    with index.scratch() as marks:
        for part in chunks(len(source), 4096):
            queries, scratch = (source[part], target[part], time[part]), (marks, reached, sums)
            _walk(*network, *decay, *queries, 1 + index.directed, width, *scratch, out[part])
    return out


@kernel
def _walk(
    times: np.ndarray,
    label: np.ndarray,
    lines: np.ndarray,
    end: float,
    decay_table: np.ndarray,
    rate: float,
    source: np.ndarray,
    target: np.ndarray,
    time: np.ndarray,
    n_roles: int,
    width: int,
    marks: np.ndarray,
    reached: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    n_reached = 0
    for i in range(len(source)):
        x, y, t = int64(source[i]), int64(target[i]), time[i]
        if i == 0 or x != source[i - 1] or t != time[i - 1]:
            n_reached, total = 0, 0.0
            for role in range(n_roles):  # the first step prefers the latest events
                start, stop = before_end(times, lines, 3 * x + role, t, end)
                for entry in range(max(start, stop - 2 * width), stop):
                    reached[n_reached] = m = label[entry]
                    n_reached += marks[m, _FIRST] == 0
                    marks[m, _FIRST] += 1 / (stop - entry + 8)
                    total += 1 / (stop - entry + 8)
            for k in range(n_reached):
                m = reached[k]
                marks[m, _FIRST] /= total
                share = marks[m, _FIRST] / _n_events(times, lines, m, n_roles, t, end, width)
                for role in range(n_roles):
                    start, stop = before_end(times, lines, 3 * m + role, t, end)
                    for entry in range(max(start, stop - width), stop):
                        reached[n_reached] = node = label[entry]
                        if node != x:
                            n_reached += marks[node, _FIRST] + marks[node, _SECOND] == 0
                            marks[node, _SECOND] += share
        if n_reached and y >= 0 and x != y:
            two = three = 0.0 * load(decay_table, 0, 0)
            n_read, first, second = 0, 0.0, 0.0
            for role in range(n_roles):
                start, stop = before_end(times, lines, 3 * y + role, t, end)
                for entry in range(max(start, stop - width), stop):
                    m = label[entry]
                    p1, p2, n_read = marks[m, _FIRST], marks[m, _SECOND], n_read + 1
                    if p1 + p2 > 0:
                        if marks[m, _FACTOR] == 0:
                            n = _n_events(times, lines, m, n_roles, t, end, len(times))
                            marks[m, _FACTOR] = 1000 / math.sqrt(n)
                        decay = marks[m, _FACTOR] * decays(decay_table, rate * (t - times[entry]))
                        first, second = first + p1, second + p2
                        two, three = two + p1 * decay, three + p2 * decay
            out[i, 0] = 1000 * marks[y, _SECOND]
            out[i, 1], out[i, 2] = 1000 * first / max(n_read, 1), 1000 * second / max(n_read, 1)
            store(sums, 0, 0, two)
            store(sums, 1, 0, three)
            for scale in range(N_SCALES):
                out[i, 3 + scale], out[i, 3 + N_SCALES + scale] = sums[0, scale], sums[1, scale]
        if i + 1 == len(source) or x != source[i + 1] or t != time[i + 1]:
            for k in range(n_reached):
                m = reached[k]
                marks[m, _FIRST] = marks[m, _SECOND] = marks[m, _FACTOR] = 0


@inline
def _n_events(
    times: np.ndarray, lines: np.ndarray, node: int, n_roles: int, t: float, end: float, most: int
) -> int:
    """A node's events before t, counting at `most` so many in each direction."""
    count = 0
    for role in range(n_roles):
        start, stop = before_end(times, lines, 3 * node + role, t, end)
        count += min(stop - start, most)
    return count
