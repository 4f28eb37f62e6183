"""Each node's events in time order, as CSR."""

from __future__ import annotations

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
    twin: np.ndarray  # int32: the same event's entry in the partner's row

    def to_csr(self) -> sparse.csr_array:
        """A SciPy view of the same memory: ticks by (node, partner), repeats kept apart."""
        n = len(self.indptr) - 1
        return sparse.csr_array((self.tick, self.partner, self.indptr), shape=(n, n))


def ticks(time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For sorted times: the tick of each, and the time of each tick."""
    fresh = np.concatenate([[True], time[1:] != time[:-1]])
    return np.cumsum(fresh, dtype=np.int32) - np.int32(1), time[fresh]


def build_history(events: Events, tick: np.ndarray) -> History:
    """The history of loop-free `events`, whose ticks are `tick`."""
    n, size = events.n_nodes, 2 * len(events)
    indptr = np.zeros(n + 2, dtype=np.int32)
    partner, entry_tick, previous, twin = (np.empty(size, dtype=np.int32) for _ in range(4))
    history = History(indptr[:-1], partner, entry_tick, previous, np.empty(size, np.int8), twin)
    _scatter(events.source, events.target, tick, events.directed, indptr, history)
    _link(history, np.full(n, -1, dtype=np.int32))
    return history


@kernel
def _scatter(
    source: np.ndarray,
    target: np.ndarray,
    tick: np.ndarray,
    directed: bool,
    cursor: np.ndarray,
    history: History,
) -> None:
    """A counting sort by node, which keeps time order. `cursor` ends as the row pointers."""
    for e in range(len(source)):
        cursor[source[e] + 2] += 1
        cursor[target[e] + 2] += 1
    for x in range(2, len(cursor)):
        cursor[x] += cursor[x - 1]
    for e in range(len(source)):
        x, y = source[e], target[e]
        i, j = cursor[x + 1], cursor[y + 1]
        cursor[x + 1], cursor[y + 1] = i + 1, j + 1
        history.partner[i], history.partner[j] = y, x
        history.tick[i] = history.tick[j] = tick[e]
        history.twin[i], history.twin[j] = j, i
        history.leg[i] = OUT if directed else BOTH
        history.leg[j] = IN if directed else BOTH


@kernel
def _link(history: History, latest: np.ndarray) -> None:
    for x in range(len(history.indptr) - 1):
        start = history.indptr[x]
        for entry in range(start, history.indptr[x + 1]):
            before = latest[history.partner[entry]]
            latest[history.partner[entry]] = entry
            history.previous[entry] = before if before >= start else -1
            if before >= start and history.leg[before] != history.leg[entry]:
                history.leg[entry] = BOTH


@inline
def end_before(history: History, node: int, tick: int) -> int:
    """The end of the stretch of `node`'s row that lies strictly before `tick`."""
    low = history.indptr[node]
    size = history.indptr[node + 1] - low
    while size > 0:
        half = size >> 1
        low += (size - half) * (history.tick[low + half] < tick)
        size = half
    return low
