"""Each node's events in time order, as CSR."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tne_numba.engine.jit import inline, kernel
from tne_numba.graph.events import Events

OUT, IN, BOTH = 0, 1, 2  # what a node has done with a partner: sent, received, or both


class History(NamedTuple):
    """Row x lists x's events, oldest first; each event is an *entry* in both its ends' rows.

    Times are ticks, the ranks of the distinct times, so "strictly before" is exact in any unit.
    """

    indptr: np.ndarray  # int32: row x is entries indptr[x]:indptr[x + 1]
    partner: np.ndarray  # int32: the event's other end
    tick: np.ndarray  # int32
    previous: np.ndarray  # int32: the row's last earlier entry with this partner, or -1
    leg: np.ndarray  # int8: OUT, IN or BOTH, over this entry and the pair's earlier ones
    sent: np.ndarray  # bool: whether the row's node is the event's source; always, if undirected

    def to_csr(self) -> sparse.csr_array:
        """A SciPy view of the same memory: ticks by (node, partner), repeats kept apart."""
        n = len(self.indptr) - 1
        return sparse.csr_array((self.tick, self.partner, self.indptr), shape=(n, n))


def ticks(time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For sorted times: the tick of each, and the time of each tick."""
    fresh = np.concatenate([[True], time[1:] != time[:-1]])
    return np.cumsum(fresh, dtype=np.int32) - np.int32(1), time[fresh]


def elapsed(times: np.ndarray) -> np.ndarray:
    """Sorted times as float64 from the first, subtracted exactly if they are whole numbers."""
    if times.dtype.kind == "i":
        times = times.view(np.uint64)
    return (times - times[0]).astype(np.float64)


def build_history(events: Events, tick: np.ndarray) -> History:
    """The history of loop-free `events`, or of as many of the last as `tick` has ticks for."""
    n, size = events.n_nodes, 2 * len(tick)
    source, target = events.source[-len(tick) :], events.target[-len(tick) :]
    indptr = np.zeros(n + 1, dtype=np.int32)
    np.cumsum(np.bincount(source, minlength=n) + np.bincount(target, minlength=n), out=indptr[1:])
    partner, entry_tick, previous = (np.empty(size, dtype=np.int32) for _ in range(3))
    leg = np.full(size, OUT if events.directed else BOTH, np.int8)
    cursor, latest = indptr.copy(), np.full(n, -1, dtype=np.int32)
    for start, stop in entry_ranges(len(tick)):
        part, received = slice(start, stop), IN if events.directed else BOTH
        _scatter(source[part], target[part], tick[part], received, cursor, partner, entry_tick, leg)
    sent = leg != IN
    for start, stop in entry_ranges(size):
        _link(start, stop, indptr, partner, latest, previous, leg)
    return History(indptr, partner, entry_tick, previous, leg, sent)


def entry_ranges(size: int) -> Iterator[tuple[int, int]]:
    """`range(size)` in pieces that a kernel finishes soon enough for Ctrl-C to be prompt."""
    return pairwise([*range(0, size, 1 << 20), size])


@kernel
def _scatter(
    source: np.ndarray,
    target: np.ndarray,
    tick: np.ndarray,
    received: int,
    cursor: np.ndarray,
    partner: np.ndarray,
    entry_tick: np.ndarray,
    leg: np.ndarray,
) -> None:
    """A counting sort by node, which keeps time order. `cursor` is each row's next free entry."""
    for e in range(len(source)):
        x, y = source[e], target[e]
        i, j = cursor[x], cursor[y]
        cursor[x], cursor[y] = i + 1, j + 1
        partner[i], partner[j] = y, x
        entry_tick[i] = entry_tick[j] = tick[e]
        leg[j] = received


@kernel
def _link(
    start: int,
    stop: int,
    indptr: np.ndarray,
    partner: np.ndarray,
    latest: np.ndarray,
    previous: np.ndarray,
    leg: np.ndarray,
) -> None:
    """Chain each entry to its pair's previous one. `latest` is each partner's last entry so far."""
    x = 0
    for entry in range(start, stop):
        while indptr[x + 1] <= entry:
            x += 1
        before = latest[partner[entry]]
        latest[partner[entry]] = entry
        previous[entry] = before if before >= indptr[x] else -1
        if before >= indptr[x] and leg[before] != leg[entry]:
            leg[entry] = BOTH


@inline
def end_before(history: History, node: int, tick: int) -> int:
    """The end of the part of `node`'s row that lies strictly before `tick`."""
    low = history.indptr[node]
    size = history.indptr[node + 1] - low
    while size > 0:
        half = size >> 1
        low += (size - half) * (history.tick[low + half] < tick)
        size = half
    return low
