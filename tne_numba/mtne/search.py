"""Finding the triads of a whole batch: a shortlist, then a search that fetches ahead."""

from __future__ import annotations

import threading

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.rows import zero_rows
from tne_numba.engine.schedule import Batch
from tne_numba.engine.simd import prefetch
from tne_numba.engine.workers import Workers
from tne_numba.graph.history import History
from tne_numba.mtne.shortlist import (
    AHEAD,
    NODE,
    SAMPLE,
    START,
    STOP,
    TICK,
    WORDS,
    Index,
    K,
    find_stops,
    prefetch_history,
    shortlist,
    sign_all,
)
from tne_numba.mtne.triads import (
    CANDIDATE,
    MIDDLE,
    TYPE,
    X_LEG,
    Y_LEG,
    Search,
    Triads,
    collect,
    describe,
)

_MAX_KNOWN = 25_000_000  # lines of real events' triads that are kept: 500 MB


class TriadFinder:
    """Gives a batch the at most H most recent triads of each of its candidates.

    A triad is as recent as the older of its two legs. `pair_tick` is the tick of each pair that
    batches refer to. Any thread may call it; a result holds until that thread's next call.
    """

    def __init__(self, history: History, pair_tick: np.ndarray, search: Search) -> None:
        self.history, self.pair_tick, self.search = history, pair_tick, search
        signatures = zero_rows(len(history.indptr) - 1, WORDS, np.int64)
        sign_all(history, signatures)
        nothing = np.empty((0, 0), dtype=np.int32)
        self._index = Index(
            history, pair_tick, signatures, Triads(nothing.ravel(), nothing), nothing
        )
        self._scratch = threading.local()

    def __call__(self, batch: Batch) -> Triads:
        scratch, size = self._scratch, batch.negatives.size + len(batch.source)
        if not hasattr(scratch, "marks") or len(scratch.listed) <= size:
            scratch.marks = np.full(len(self._index.signatures), -1, dtype=np.int32)
            scratch.own = zero_rows(1, WORDS, np.int64)
            scratch.listed = np.empty((2 * size, 6), dtype=np.int32)
            scratch.table = np.empty((2 * size * self.search.max_triads, 5), dtype=np.int32)
        triads = Triads(np.zeros(len(batch.source) + 1, dtype=np.int32), scratch.table)
        if self.search.max_triads:
            index = self._index
            count = shortlist(batch, index, self.search, scratch.own, scratch.listed)
            _search(batch, scratch.listed[:count], index, self.search, scratch.marks, triads)
        return triads

    def of_pairs(self, pair: np.ndarray, source: np.ndarray, target: np.ndarray) -> Triads:
        """The triads of the real events at the positions `pair`, as a result to keep."""
        pair = pair.astype(np.int32)
        no_negatives = np.empty((len(pair), 0), dtype=np.int32)
        found = self(
            Batch(pair, source[pair], target[pair], np.zeros(len(pair), bool), no_negatives, 0)
        )
        return Triads(found.indptr, found.table[: found.indptr[-1]].copy())

    def remember(self, source: np.ndarray, target: np.ndarray, workers: Workers) -> None:
        """Find every real event's triads once, if they fit, so that batches need only copy them."""
        if len(source) * self.search.max_triads > _MAX_KNOWN:
            return
        pieces = workers.ranges(
            lambda start, stop: self.of_pairs(np.arange(start, stop), source, target),
            len(source),
            grain=16384,
        )
        counts = np.concatenate([[0], *(np.diff(piece.indptr) for piece in pieces)])
        table = np.concatenate([piece.table for piece in pieces])
        known = Triads(np.cumsum(counts, dtype=np.int32), table)
        stops = np.empty((len(source), 2), dtype=np.int32)
        workers.ranges(find_stops, len(source), source, target, self._index, stops, grain=65536)
        self._index = self._index._replace(known=known, stops=stops)


@kernel
def _search(
    batch: Batch,
    listed: np.ndarray,
    index: Index,
    search: Search,
    marks: np.ndarray,
    triads: Triads,
) -> None:
    """Mark each source's partners once, and look its listed candidates' partners up there.

    A mark counts only if it points into the source's stretch of history, so none needs clearing.
    """
    history, known, table = index.history, index.known, triads.table
    found, marked = 0, -1
    for line in range(len(listed)):
        prefetch(history.indptr, listed[min(line + 2 * AHEAD, len(listed) - 1), NODE])
        soon = min(line + AHEAD, len(listed) - 1)
        if listed[soon, K] == 0 and len(known.indptr):
            prefetch(known.table, listed[soon, START] * 5)
            prefetch(known.table, listed[soon, STOP] * 5 - 1)
        else:
            prefetch_history(history, history.indptr[listed[soon, NODE]])
            prefetch_history(history, listed[soon, START])

        i, k, y = listed[line, SAMPLE], listed[line, K], listed[line, NODE]
        start, stop, tick = listed[line, START], listed[line, STOP], listed[line, TICK]
        if k == 0 and len(known.indptr):
            found = _copy(known.table, start, stop, batch.flipped[i], table, found)
        else:
            if i != marked:
                marked = i
                for entry in range(start, stop):
                    marks[history.partner[entry]] = entry
            if not (search.open_only and start <= marks[y] < stop):
                first = found
                found = collect(history, search, marks, start, stop, y, tick, table, first)
                describe(history, table, first, found, k, batch.flipped[i])
        triads.indptr[i + 1] = found
    for i in range(len(batch.source)):
        triads.indptr[i + 1] = max(triads.indptr[i + 1], triads.indptr[i])


@inline
def _copy(
    known: np.ndarray, start: int, stop: int, flipped: bool, table: np.ndarray, found: int
) -> int:
    for j in range(start, stop):
        table[found, X_LEG] = known[j, Y_LEG if flipped else X_LEG]
        table[found, Y_LEG] = known[j, X_LEG if flipped else Y_LEG]
        table[found, MIDDLE], table[found, TYPE] = known[j, MIDDLE], known[j, TYPE]
        table[found, CANDIDATE] = 0
        found += 1
    return found
