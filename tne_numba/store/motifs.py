"""The motifs that join two nodes before a time: triads x – m – y, and three-step paths.

Unlike `path_counts`, this looks up the events of both legs of each triad, which costs more.
"""

from __future__ import annotations

import math

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.simd import SIMD_WIDTH, store
from tne_numba.graph.order import chunks
from tne_numba.store import paths
from tne_numba.store.index import MET, EventIndex, IndexArrays, degree, leg, node_entries
from tne_numba.store.paths import N_SCALES
from tne_numba.store.timelines import decays, int64

MAX_CONTACTS = 128

# The columns. d is a node's number of partners, and n a leg's number of events. Over triads:
TRIADS = 0  # their number
ADAMIC_ADAR = 1  # Σ 1 / log d_m
ALLOCATION = 2  # Σ 100 / d_m
COSINE = 3  # 100 · triads / √(d_x d_y)
STRENGTH = 4  # Σ log min(n_xm, n_ym) / log d_m
FLOW = 5  # Σ 100 n_xm n_ym / d_m²
TRIADS_BY_SCALE = 6  # Σ 10 · decay / log d_m, by the age of the staler leg's last event
# The columns of three-step paths, as in `path_counts`:
PATHS, PATH_WEIGHT, RECENT_PATHS, PATHS_BY_SCALE = range(6 + N_SCALES, 10 + N_SCALES)
# TRIADS_BY_SCALE at the last scale for each of the nine types, then at the third last:
TRIADS_BY_TYPE = PATHS_BY_SCALE + N_SCALES
N_COLUMNS = TRIADS_BY_TYPE + 2 * 9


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
        index: The events, indexed with at least one rate.
        source: int32 rows; negative for a node with no history.
        target: Likewise.
        time: Only earlier events count.
        width: Each step of a path takes so many of a node's latest partners; 0 finds no paths.
        by_type: Whether to give the columns from `TRIADS_BY_TYPE` on.
        max_contacts: Triads are sought among so many latest partners of the end that has fewer.
    """
    out = np.zeros((len(source), N_COLUMNS if by_type else TRIADS_BY_TYPE), np.float32)
    found = paths.path_counts(index, source, target, time, width)
    out[:, PATHS:TRIADS_BY_TYPE] = found[:, paths.PATHS :]
    sums = np.empty((1, SIMD_WIDTH), np.float32)
    for part in chunks(len(source), 1 + 2**20 // (8 + max_contacts)):
        queries = source[part], target[part], time[part]
        _triads(index.arrays, *queries, max_contacts, sums, out[part])
    return out


@kernel
def _triads(
    index: IndexArrays,
    source: np.ndarray,
    target: np.ndarray,
    time: np.ndarray,
    max_contacts: int,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    for i in range(len(source)):
        x, y, t, row = int64(source[i]), int64(target[i]), time[i], out[i]
        x_degree, y_degree = degree(index, x, t), degree(index, y, t)
        if x != y and x_degree and y_degree:
            first, last = (y, x) if x_degree < y_degree else (x, y)
            start, stop = node_entries(index, last, MET, t)
            for entry in range(max(start, stop - max_contacts), stop):
                m = int64(index.timelines.label[entry])
                if m != first:
                    _triad(index, first, m, last, first == x, t, sums, row)
            row[COSINE] = 100 * row[TRIADS] / math.sqrt(x_degree * y_degree)


@inline
def _triad(
    index: IndexArrays,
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
    n_partners, rates = degree(index, m, t), index.timelines.rates
    share, inverse = 1 / math.log(np.float32(n_partners)), 1 / n_partners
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
