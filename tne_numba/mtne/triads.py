"""Finding each sample's candidate triads: middle nodes that met both ends before the event.

Most candidates have none, and learning that costs more than the arithmetic of a step. So a first
pass shortlists candidates by a bit signature of their partners, which loses no triad, and a
second searches the shortlist, knowing early which rows of the history to fetch.
"""

from __future__ import annotations

import threading
from typing import NamedTuple

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.lanes import LANES, prefetch
from tne_numba.engine.rows import zero_rows
from tne_numba.engine.schedule import Batch
from tne_numba.engine.workers import Workers
from tne_numba.graph.history import History, end_before

# Type 3a + b: the sender x's leg a and the receiver y's leg b are each OUT, IN or BOTH.
TYPE_NAMES = tuple(
    f"x{sender}m{receiver}y" for sender in ("→", "←", "↔") for receiver in ("←", "→", "↔")
)
# The columns of `Triads.table`, and of the shortlist.
X_LEG, Y_LEG, MIDDLE, TYPE, CANDIDATE = range(5)
_RECENCY = MIDDLE  # what that column holds while the lines are being ordered
_SAMPLE, _K, _NODE, _START, _STOP, _TICK = range(6)
_WORDS = 16  # of a signature: 1,024 bits
_AHEAD = 4
_MAX_KNOWN = 25_000_000  # lines of real events' triads that are kept: 500 MB


class Search(NamedTuple):
    """The limits of the search."""

    max_triads: int  # H
    lookback: int  # how many of a node's latest events are searched
    open_only: bool  # whether two ends that have met within those events have no triads


class Triads(NamedTuple):
    """The triads of a batch: sample i's are lines `indptr[i]:indptr[i + 1]` of `table`.

    A line holds the source's and the candidate's last history entry with the middle node, that
    node, the type as seen from the event's sender, and the candidate's k.
    """

    indptr: np.ndarray
    table: np.ndarray


class _Index(NamedTuple):
    history: History
    pair_tick: np.ndarray
    signatures: np.ndarray
    known: Triads  # of every real event, or empty


@inline
def candidate(batch: Batch, i: int, k: int) -> int:
    """Sample i's true target for k = 0, then its negatives."""
    return batch.target[i] if k == 0 else batch.negatives[i, k - 1]


class TriadFinder:
    """Gives a batch the at most H most recent triads of each of its candidates.

    A triad is as recent as the older of its two legs. `pair_tick` is the tick of each pair that
    batches refer to. Any thread may call it; a result holds until that thread's next call.
    """

    def __init__(self, history: History, pair_tick: np.ndarray, search: Search) -> None:
        self.history, self.pair_tick, self.search = history, pair_tick, search
        self._signatures = zero_rows(len(history.indptr) - 1, _WORDS, np.int64)
        self._known = Triads(np.empty(0, dtype=np.int32), np.empty((0, 5), dtype=np.int32))
        self._scratch = threading.local()
        _sign_all(history, self._signatures)

    def __call__(self, batch: Batch) -> Triads:
        scratch, size = self._scratch, batch.negatives.size + len(batch.source)
        if not hasattr(scratch, "marks") or len(scratch.listed) <= size:
            scratch.marks = np.full(len(self._signatures), -1, dtype=np.int32)
            scratch.own = zero_rows(1, _WORDS, np.int64)
            scratch.listed = np.empty((2 * size, 6), dtype=np.int32)
            scratch.table = np.empty((2 * size * self.search.max_triads, 5), dtype=np.int32)
        triads = Triads(np.zeros(len(batch.source) + 1, dtype=np.int32), scratch.table)
        if self.search.max_triads:
            index = _Index(self.history, self.pair_tick, self._signatures, self._known)
            count = _shortlist(batch, index, self.search, scratch.own, scratch.listed)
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
        self._known = Triads(np.cumsum(counts, dtype=np.int32), table)


@kernel
def _sign_all(history: History, signatures: np.ndarray) -> None:
    for node in range(len(signatures)):
        _sign(signatures, node, history, history.indptr[node], history.indptr[node + 1])


@inline
def _sign(signatures: np.ndarray, row: int, history: History, start: int, stop: int) -> None:
    """Set a bit for the partner of each entry. Nodes that share no bit share no partner."""
    for word in range(_WORDS):
        signatures[row, word] = 0
    for entry in range(start, stop):
        partner = history.partner[entry]
        signatures[row, partner & (_WORDS - 1)] |= 1 << (partner >> 4 & 63)


@kernel
def _shortlist(
    batch: Batch, index: _Index, search: Search, own: np.ndarray, listed: np.ndarray
) -> int:
    """List the candidates whose signature meets that of the source's latest partners."""
    history, signatures, known = index.history, index.signatures, index.known.indptr
    width, last, count = batch.negatives.shape[1] + 1, len(batch.source) - 1, 0
    first_unknown = 1 if len(known) else 0
    for i in range(len(batch.source)):
        soon, later = min(i + 1, last), min(i + _AHEAD, last)
        prefetch(index.pair_tick, batch.pair[later])
        prefetch(known, batch.pair[later])
        prefetch(history.indptr, batch.source[later])
        _prefetch_history(history, history.indptr[batch.source[min(i + 2, last)]])
        for k in range(first_unknown, width):
            prefetch(signatures, candidate(batch, soon, k) * _WORDS)
            prefetch(signatures, candidate(batch, soon, k) * _WORDS + _WORDS // 2)

        x, pair = batch.source[i], batch.pair[i]
        tick = index.pair_tick[pair]
        stop = end_before(history, x, tick)
        start = max(history.indptr[x], stop - search.lookback)
        if start == stop:
            continue
        # Lines are always written, and kept by the count: a branch could not be predicted.
        if first_unknown:
            _write(listed, count, i, 0, batch.target[i], known[pair], known[pair + 1], tick)
            count += int(known[pair] < known[pair + 1])
        _sign(own, 0, history, start, stop)
        for k in range(first_unknown, width):
            y, shared = candidate(batch, i, k), 0
            for word in range(_WORDS):
                shared |= own[0, word] & signatures[max(y, 0), word]
            _write(listed, count, i, k, y, start, stop, tick)
            count += int((shared != 0) & (y >= 0))
    return count


@inline
def _write(
    listed: np.ndarray, line: int, i: int, k: int, y: int, start: int, stop: int, tick: int
) -> None:
    listed[line, _SAMPLE], listed[line, _K], listed[line, _NODE] = i, k, y
    listed[line, _START], listed[line, _STOP], listed[line, _TICK] = start, stop, tick


@kernel
def _search(
    batch: Batch,
    listed: np.ndarray,
    index: _Index,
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
        prefetch(history.indptr, listed[min(line + 2 * _AHEAD, len(listed) - 1), _NODE])
        soon = min(line + _AHEAD, len(listed) - 1)
        if listed[soon, _K] == 0 and len(known.indptr):
            prefetch(known.table, listed[soon, _START] * 5)
            prefetch(known.table, listed[soon, _STOP] * 5 - 1)
        else:
            _prefetch_history(history, history.indptr[listed[soon, _NODE]])
            _prefetch_history(history, listed[soon, _START])

        i, k, y = listed[line, _SAMPLE], listed[line, _K], listed[line, _NODE]
        start, stop, tick = listed[line, _START], listed[line, _STOP], listed[line, _TICK]
        if k == 0 and len(known.indptr):
            found = _copy(known.table, start, stop, batch.flipped[i], table, found)
        else:
            if i != marked:
                marked = i
                for entry in range(start, stop):
                    marks[history.partner[entry]] = entry
            if not (search.open_only and start <= marks[y] < stop):
                first = found
                found = _collect(history, search, marks, start, stop, y, tick, table, first)
                _describe(history, table, first, found, k, batch.flipped[i])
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


@inline
def _describe(
    history: History, table: np.ndarray, first: int, last: int, k: int, flipped: bool
) -> None:
    for j in range(first, last):
        a, b = history.leg[table[j, X_LEG]], history.leg[table[j, Y_LEG]]
        table[j, MIDDLE] = history.partner[table[j, X_LEG]]
        table[j, TYPE] = 3 * b + a if flipped else 3 * a + b
        table[j, CANDIDATE] = k


@inline
def _collect(
    history: History,
    search: Search,
    marks: np.ndarray,
    start: int,
    stop: int,
    y: int,
    tick: int,
    table: np.ndarray,
    first: int,
) -> int:
    """Walk back through y's events, keeping its most recent triads in order from line `first`."""
    last = end_before(history, y, tick)
    found, full = first, first + search.max_triads
    cutoff = -1  # once H are kept, the tick that a further one must beat
    for y_leg in range(last - 1, max(history.indptr[y], last - search.lookback) - 1, -1):
        middle = history.partner[y_leg]
        x_leg = marks[middle]
        if not start <= x_leg < stop:
            continue
        if history.tick[y_leg] <= cutoff:
            break
        recency = min(history.tick[x_leg], history.tick[y_leg])
        if recency <= cutoff or _is_kept(table, first, found, x_leg):
            continue
        found = min(found + 1, full)
        j = found - 1
        while j > first and table[j - 1, _RECENCY] < recency:
            for column in (X_LEG, Y_LEG, _RECENCY):
                table[j, column] = table[j - 1, column]
            j -= 1
        table[j, X_LEG], table[j, Y_LEG], table[j, _RECENCY] = x_leg, y_leg, recency
        if found == full:
            cutoff = table[full - 1, _RECENCY]
    return found


@inline
def _is_kept(table: np.ndarray, first: int, found: int, x_leg: int) -> bool:
    j = first
    while j < found and table[j, X_LEG] != x_leg:
        j += 1
    return j < found


@inline
def _prefetch_history(history: History, entry: int) -> None:
    prefetch(history.leg, entry)
    for ahead in range(0, 3 * LANES, LANES):
        prefetch(history.tick, entry + ahead)
        prefetch(history.partner, entry + ahead)
