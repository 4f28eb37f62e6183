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
            history, search, listed = self.history, self.search, scratch.listed
            count = _shortlist(
                batch, self.pair_tick, history, search, self._signatures, scratch.own, listed
            )
            _search(batch, listed[:count], history, search, scratch.marks, triads)
        return triads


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
    batch: Batch,
    pair_tick: np.ndarray,
    history: History,
    search: Search,
    signatures: np.ndarray,
    own: np.ndarray,
    listed: np.ndarray,
) -> int:
    """List the candidates whose signature meets that of the source's latest partners."""
    width, last, count = batch.negatives.shape[1] + 1, len(batch.source) - 1, 0
    for i in range(len(batch.source)):
        soon, later = min(i + 1, last), min(i + _AHEAD, last)
        prefetch(pair_tick, batch.pair[later])
        prefetch(history.indptr, batch.source[later])
        _prefetch_history(history, history.indptr[batch.source[min(i + 2, last)]])
        for k in range(width):
            prefetch(signatures, candidate(batch, soon, k) * _WORDS)
            prefetch(signatures, candidate(batch, soon, k) * _WORDS + 8)

        x, tick = batch.source[i], pair_tick[batch.pair[i]]
        stop = end_before(history, x, tick)
        start = max(history.indptr[x], stop - search.lookback)
        if start == stop:
            continue
        _sign(own, 0, history, start, stop)
        for k in range(width):
            y, shared = candidate(batch, i, k), 0
            for word in range(_WORDS):
                shared |= own[0, word] & signatures[max(y, 0), word]
            # Written always and kept by the count: a branch here could not be predicted.
            listed[count, _SAMPLE], listed[count, _K], listed[count, _NODE] = i, k, y
            listed[count, _START], listed[count, _STOP], listed[count, _TICK] = start, stop, tick
            count += int((shared != 0) & (y >= 0))
    return count


@kernel
def _search(
    batch: Batch,
    listed: np.ndarray,
    history: History,
    search: Search,
    marks: np.ndarray,
    triads: Triads,
) -> None:
    """Mark each source's partners once, and look its listed candidates' partners up there.

    A mark counts only if it points into the source's stretch of history, so none needs clearing.
    """
    table, found, marked = triads.table, 0, -1
    for line in range(len(listed)):
        prefetch(history.indptr, listed[min(line + _AHEAD, len(listed) - 1), _NODE])
        soon = min(line + 2, len(listed) - 1)
        _prefetch_history(history, history.indptr[listed[soon, _NODE]])
        _prefetch_history(history, listed[soon, _START])

        i, y = listed[line, _SAMPLE], listed[line, _NODE]
        start, stop = listed[line, _START], listed[line, _STOP]
        if i != marked:
            marked = i
            for entry in range(start, stop):
                marks[history.partner[entry]] = entry
        if search.open_only and start <= marks[y] < stop:
            continue
        first = found
        found = _collect(history, search, marks, start, stop, y, listed[line, _TICK], table, first)
        for j in range(first, found):
            a, b = history.leg[table[j, X_LEG]], history.leg[table[j, Y_LEG]]
            table[j, MIDDLE] = history.partner[table[j, X_LEG]]
            table[j, TYPE] = 3 * b + a if batch.flipped[i] else 3 * a + b
            table[j, CANDIDATE] = listed[line, _K]
        triads.indptr[i + 1] = found
    for i in range(len(batch.source)):
        triads.indptr[i + 1] = max(triads.indptr[i + 1], triads.indptr[i])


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
