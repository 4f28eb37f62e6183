"""The paths x – m – y and x – m – m′ – y that join two nodes before a time, at a bounded cost.

They are found by meeting in the middle. One and two steps from x leave marks on the nodes reached,
once for all consecutive queries with that source and time; each y then reads the marks of its own
partners. Every step takes only a node's latest partners, so a hub costs no more than other nodes.
"""

from __future__ import annotations

import math

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.simd import SIMD_WIDTH, load, store
from tne_numba.graph.order import chunks
from tne_numba.store.index import MET, SENT, EventIndex
from tne_numba.store.timelines import before_end, decays, int64

N_SCALES = 6  # the columns for decayed sums; those beyond the index's rates are zero
_SCALES = range(N_SCALES)

# The columns. d is a node's number of partners, and r is m's rank among the latest targets of x.
# A path is as old as the first contact of y and the node before it.
COLUMNS = (
    "triads",  # the number of paths of two steps
    "adamic_adar",  # Σ 1 / log d_m
    "allocation",  # Σ 100 / d_m
    "cosine",  # 100 · triads / √(d_x d_y)
    "recent_triads",  # Σ 10 / (r log d_m)
    *(f"triads_decayed_{scale}" for scale in _SCALES),  # Σ 10 · decay / log d_m
    "paths",  # the number of paths of three steps
    "path_weight",  # Σ 10 / √(d_m d_m′)
    "recent_paths",  # Σ 10 / (r √(d_m d_m′))
    *(f"paths_decayed_{scale}" for scale in _SCALES),  # Σ 10 · decay / √(d_m d_m′)
)
_TRIADS, _ADAMIC_ADAR, _ALLOCATION, _COSINE, _RECENT_TRIADS, _TRIADS_BY_SCALE = range(6)
PATHS, PATH_WEIGHT, _RECENT_PATHS, _PATHS_BY_SCALE = range(5 + N_SCALES, 9 + N_SCALES)

# The marks on a node: as m′, the sums over its paths from x; as m, its rank.
_COUNT, _WEIGHT, _RECENT, _RANK = range(4)


def path_counts(
    index: EventIndex,
    source: np.ndarray,
    target: np.ndarray,
    time: np.ndarray,
    width: int,
    max_contacts: int = 0,
) -> np.ndarray:
    """The `COLUMNS` for each (source, target, time), as float32.

    Args:
        index: The events.
        source: int32 rows; negative for a node with no history.
        target: Likewise.
        time: Only earlier events count.
        width: Each step of a three-step path takes so many of a node's latest partners.
        max_contacts: Two-step paths are sought among so many latest partners of each end.
    """
    out = np.zeros((len(source), len(COLUMNS)), np.float32)
    reached = np.empty(max_contacts + width * (width + 1), np.int32)
    sums, timelines = np.empty((2, SIMD_WIDTH), np.float32), index.timelines
    network = timelines.time, timelines.label, index.arrays.node_lines, index.times[-1]
    decay = timelines.decay_table, timelines.rates.max(initial=0)
    with index.scratch() as marks:
        for part in chunks(len(source), 1 + 2**24 // (256 + 8 * max_contacts + width * width)):
            queries, scratch = (source[part], target[part], time[part]), (marks, reached, sums)
            _count(*network, *decay, *queries, width, max_contacts, *scratch, out[part])
    return out


@kernel
def _count(
    times: np.ndarray,
    label: np.ndarray,
    lines: np.ndarray,
    end: float,
    decay_table: np.ndarray,
    rate: float,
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
    n_reached = x_degree = 0
    for i in range(len(source)):
        x, y, t = int64(source[i]), int64(target[i]), time[i]
        if i == 0 or x != source[i - 1] or t != time[i - 1]:
            n_reached, x_degree = _spread(
                times, label, lines, end, x, t, width, max_contacts, marks, reached
            )
        first, last = before_end(times, lines, 3 * y + MET if n_reached and x != y else -1, t, end)
        if last > first:
            # If x took a step to y, then y marked its own partners. Such walks are no paths.
            own_count = 0 < marks[y, _RANK] <= width
            own = np.float32(own_count / math.sqrt(last - first))
            own_recent = own / marks[y, _RANK] if own_count else own
            triads = paths = 0.0 * load(decay_table, 0, 0)
            for entry in range(max(first, last - max_contacts), last):
                m = label[entry]
                if marks[m, _RANK] > 0:
                    start, stop = before_end(times, lines, 3 * m + MET, t, end)
                    share = 1 / math.log(np.float32(stop - start))
                    out[i, _TRIADS] += 1
                    out[i, _ADAMIC_ADAR] += share
                    out[i, _ALLOCATION] += 100 / (stop - start)
                    out[i, _RECENT_TRIADS] += 10 * share / marks[m, _RANK]
                    triads = triads + 10 * share * decays(decay_table, rate * (t - times[entry]))
            n_paths = total = recent = 0.0
            for entry in range(max(first, last - width), last):
                m = label[entry]
                if marks[m, _COUNT] > own_count:
                    start, stop = before_end(times, lines, 3 * m + MET, t, end)
                    factor = np.float32(10) / math.sqrt(np.float32(stop - start))
                    weight = factor * abs(marks[m, _WEIGHT] - own)
                    n_paths, total = n_paths + (marks[m, _COUNT] - own_count), total + weight
                    recent += factor * abs(marks[m, _RECENT] - own_recent)
                    paths = paths + weight * decays(decay_table, rate * (t - times[entry]))
            out[i, PATHS], out[i, PATH_WEIGHT], out[i, _RECENT_PATHS] = n_paths, total, recent
            out[i, _COSINE] = 100 * out[i, _TRIADS] / math.sqrt(x_degree * (last - first))
            store(sums, 0, 0, triads)
            store(sums, 1, 0, paths)
            for scale in range(N_SCALES):
                out[i, _TRIADS_BY_SCALE + scale] = sums[0, scale]
                out[i, _PATHS_BY_SCALE + scale] = sums[1, scale]
        if i + 1 == len(source) or x != source[i + 1] or t != time[i + 1]:
            for k in range(n_reached):
                m = reached[k]
                marks[m, _COUNT] = marks[m, _WEIGHT] = marks[m, _RECENT] = marks[m, _RANK] = 0


@inline
def _spread(
    times: np.ndarray,
    label: np.ndarray,
    lines: np.ndarray,
    end: float,
    x: int,
    t: float,
    width: int,
    max_contacts: int,
    marks: np.ndarray,
    reached: np.ndarray,
) -> tuple[int, int]:
    """Take two steps from x. Return how many nodes are listed in `reached`, and x's degree.

    The first goes to the distinct targets of x's latest events, then to its latest partners.
    """
    n_first = degree = 0
    for role in range(SENT, MET + 1, MET - SENT):
        start, stop = before_end(times, lines, 3 * x + role, t, end)
        degree, n_read = stop - start, max(4 * width, max_contacts)
        for entry in range(stop - 1, max(start, stop - n_read) - 1, -1):
            m = label[entry]
            if marks[m, _RANK] == 0 and m != x and n_first < max(width, max_contacts):
                reached[n_first] = m
                n_first += 1
                marks[m, _RANK] = n_first
    n_reached = n_first
    for k in range(n_first if n_first < width else width):
        start, stop = before_end(times, lines, 3 * reached[k] + MET, t, end)
        weight = np.float32(1 / math.sqrt(stop - start))
        recent = weight / np.float32(1 + k)
        for entry in range(max(start, stop - width), stop):
            m = label[entry]
            if m != x:
                marks[m, _COUNT] += 1
                marks[m, _WEIGHT] += weight
                marks[m, _RECENT] += recent
                reached[n_reached] = m
                n_reached += 1
    return n_reached, degree
