"""The search for the common partners of a sample's source and each of its candidates.

Most negatives share no partner with the source, and learning that from their histories would cost
more than the SGD step. So each node has a Bloom filter of its partners, and a candidate is searched
only if its filter shares a bit with that of the source's latest partners. That loses no triad.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tne_numba.engine.jit import kernel
from tne_numba.engine.rows import zero_rows
from tne_numba.engine.simd import prefetch
from tne_numba.graph.history import History, end_before, entry_ranges
from tne_numba.mtne.sampling import Samples

SAMPLE, CANDIDATE, X_LEG, Y_LEG = range(4)  # the columns of the result
_WORDS = 16  # of a filter: 1,024 bits, with one hash function


class Search(NamedTuple):
    """The limits of the search."""

    max_triads: int  # H
    lookback: int  # how many of a node's latest events are searched
    max_repeats: int  # how many of a leg's latest events count
    open_only: bool  # whether two ends that have met within `lookback` have no triads


def partner_filters(history: History) -> np.ndarray:
    """A Bloom filter of all its partners for each node."""
    filters = zero_rows(len(history.indptr) - 1, _WORDS, np.int64)
    for start, stop in entry_ranges(len(history.partner)):
        _add_partners(start, stop, history.indptr, history.partner, filters)
    return filters


@kernel
def _add_partners(
    start: int, stop: int, indptr: np.ndarray, partner: np.ndarray, filters: np.ndarray
) -> None:
    node = 0
    for entry in range(start, stop):
        while indptr[node + 1] <= entry:
            node += 1
        m = partner[entry]
        filters[node, m & (_WORDS - 1)] |= 1 << (m >> 4 & 63)


def find_legs(
    samples: Samples, history: History, filters: np.ndarray, search: Search, marks: np.ndarray
) -> np.ndarray:
    """A row for each triad. `marks` is the calling thread's scratch, an int32 for each node."""
    source, candidates, tick = samples[:3]
    legs = np.empty((candidates.size * search.max_triads, 4), np.int32)
    scratch = marks, np.empty(search.max_triads, np.int32)
    return legs[: _search(source, candidates, tick, history, filters, search, *scratch, legs)]


@kernel
def _search(
    source: np.ndarray,
    candidates: np.ndarray,
    tick: np.ndarray,
    history: History,
    filters: np.ndarray,
    search: Search,
    marks: np.ndarray,
    recencies: np.ndarray,
    legs: np.ndarray,
) -> int:
    """Mark each source's partners with their last entry, and look its candidates' partners up.

    A mark counts only if it points into the source's range of entries, so none needs clearing.
    """
    indptr, partner, entry_tick = history.indptr, history.partner, history.tick
    count = 0
    for i in range(len(source)):
        if tick[i] == 0:
            continue
        ahead = min(i + 1, len(source) - 1)
        for k in range(-1, candidates.shape[1]):
            node = source[ahead] if k < 0 else candidates[ahead, k]
            prefetch(filters, node * _WORDS)
            prefetch(filters, node * _WORDS + _WORDS // 2)
            prefetch(entry_tick, indptr[node])
            prefetch(partner, indptr[node])
        x, start, stop = source[i], 0, -1
        for k in range(candidates.shape[1]):
            y, shared = candidates[i, k], 0
            for word in range(_WORDS):
                shared |= filters[x, word] & filters[y, word]
            if y < 0 or shared == 0:
                continue
            if stop < 0:
                stop = end_before(history, x, tick[i])
                start = max(indptr[x], stop - search.lookback)
                for entry in range(start, stop):
                    marks[np.uint32(partner[np.uint32(entry)])] = entry
            if start == stop or (search.open_only and start <= marks[y] < stop):
                continue
            # Walk back through y's events. An insertion sort keeps the H most recent triads.
            last = end_before(history, y, tick[i])
            kept, cutoff = 0, -1  # once H are kept, a further one must be after the cutoff
            for y_leg in range(last - 1, max(indptr[y], last - search.lookback) - 1, -1):
                x_leg = marks[np.uint32(partner[np.uint32(y_leg)])]
                if np.uint32(x_leg - start) >= np.uint32(stop - start):
                    continue
                if entry_tick[y_leg] <= cutoff:
                    break
                recency = min(entry_tick[x_leg], entry_tick[y_leg])
                j = 0
                while j < kept and legs[count + j, X_LEG] != x_leg:
                    j += 1
                if j < kept or recency <= cutoff:
                    continue
                kept = min(kept + 1, search.max_triads)
                j = kept - 1
                legs[count + j, SAMPLE], legs[count + j, CANDIDATE] = i, k
                while j > 0 and recencies[j - 1] < recency:
                    legs[count + j, X_LEG] = legs[count + j - 1, X_LEG]
                    legs[count + j, Y_LEG] = legs[count + j - 1, Y_LEG]
                    recencies[j] = recencies[j - 1]
                    j -= 1
                legs[count + j, X_LEG], legs[count + j, Y_LEG], recencies[j] = x_leg, y_leg, recency
                if kept == search.max_triads:
                    cutoff = recencies[kept - 1]
            count += kept
    return count
