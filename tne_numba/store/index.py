"""The index of all events by node and by pair, which can be read as of any time.

A node has three timelines: the events that it SENT, those that it RECEIVED, and its partners,
each once, at the time that they first MET. A pair has a timeline for each direction. Without
direction, SENT and RECEIVED are one timeline, and so are the two of a pair.

Nodes are int32 rows. A negative row is a node with no history.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from tne_numba.engine.jit import inline
from tne_numba.graph.order import chunks, sort_events
from tne_numba.store.pairs import NUMBER, PairTable, find_slot
from tne_numba.store.timelines import (
    SIZE,
    START,
    Entries,
    Timelines,
    TimelineWriter,
    before,
    before_all,
    decayed_all,
    grown,
    int64,
    ranges,
)

SENT, RECEIVED, MET = range(3)
Ranges = tuple[np.ndarray, np.ndarray]  # starts and stops among the entries of `Timelines`


class IndexArrays(NamedTuple):
    """The index as kernels take it."""

    timelines: Timelines
    node_lines: np.ndarray
    pair_lines: np.ndarray
    slots: np.ndarray  # of the `PairTable`
    directed: int  # 1 or 0


class EventIndex:
    """Indexes events, in any order, at a cost that follows the new events.

    Attributes:
        times: The time of every event, in order.
        derived: What readers have computed from the index and keep until the next addition.
    """

    def __init__(self, time_type: Any, rates: np.ndarray, directed: bool) -> None:
        self.directed, self.n_nodes = int(directed), 0
        self.times = self._time_buffer = np.empty(0, time_type)
        self._writer, self._pairs = TimelineWriter(time_type, rates), PairTable()
        self._node_lines, self._pair_lines = np.zeros((2, 1, 3), np.int32)
        self.derived: dict[str, Any] = {}
        self._scratch: deque[np.ndarray] = deque()

    @property
    def timelines(self) -> Timelines:
        return self._writer.timelines

    @property
    def arrays(self) -> IndexArrays:
        lines = self._node_lines, self._pair_lines
        return IndexArrays(self.timelines, *lines, self._pairs.slots, self.directed)

    def sizes(self, role: int, n_nodes: int) -> np.ndarray:
        """How many entries each node's timeline of that role has."""
        return self._node_lines[node_line(0, role, self.directed) : 3 * n_nodes : 3, SIZE]

    def partners(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """All who ever met these nodes: the position in `rows`, and the partner."""
        owner, entry = ranges(*self.node_entries(rows, MET))
        return owner, self.timelines.label[entry]

    def node_entries(self, nodes: np.ndarray, role: Any, time: Any = None) -> Ranges:
        """Each node's entries in its role, strictly before its time; without a time, all."""
        return self._entries(self._node_lines, node_line(nodes, role, self.directed), time)

    def pair_entries(self, x: np.ndarray, y: np.ndarray, time: Any = None) -> Ranges:
        """The events from each x to its y strictly before its time; without a time, all."""
        number = self._pairs.find(np.array(x, np.int32), np.array(y, np.int32))
        return self._entries(self._pair_lines, _pair_line(number, x, y, self.directed), time)

    def have_met(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Whether each pair has an event, at any time and in either direction."""
        return self._pairs.find(np.array(x, np.int32), np.array(y, np.int32)) >= 0

    def decayed(self, start: np.ndarray, stop: np.ndarray, time: Any) -> np.ndarray:
        """The decayed sums of such entries at their times, with a column for each rate."""
        return decayed_all(self.timelines, start, stop, time)

    @cached_property
    def by_popularity(self) -> np.ndarray:
        """All nodes, first those that lately gained most partners, at the two longest scales."""
        entries = self.node_entries(np.arange(self.n_nodes), MET)
        gained = self.decayed(*entries, self.times[-1])
        popularity = 3 * gained[:, -2:-1].sum(axis=1) + gained[:, -1]
        return np.argsort(-popularity, kind="stable").astype(np.int32)

    @contextmanager
    def scratch(self) -> Iterator[np.ndarray]:
        """Lend a thread four float32 zeros for each node. It must leave them zero."""
        try:
            array = self._scratch.pop()
        except IndexError:
            array = np.zeros((0, 4), np.float32)
        array = grown(array, self.n_nodes)
        yield array
        self._scratch.append(array)

    def add(
        self, source: np.ndarray, target: np.ndarray, time: np.ndarray, weight: np.ndarray
    ) -> None:
        """Index more events, which come in the order of `sort_events`."""
        late = bool(len(self.times) and time[0] <= self.times[-1])
        n_known = self._pairs.count
        number = self._pairs.add(source, target)
        self.n_nodes = max(self.n_nodes, int(source.max()) + 1, int(target.max()) + 1)
        self._node_lines = grown(self._node_lines, 3 * self.n_nodes)
        self._pair_lines = grown(self._pair_lines, self._pairs.count << self.directed)
        self._writer.reserve(3 * len(time) + 2 * (self._pairs.count - n_known))
        vars(self).pop("by_popularity", None)
        self.derived.clear()

        first = _first_of_each(number, n_known)
        if late:  # a known pair may have met earlier than was thought
            ways = self.pair_entries(source, target, time), self.pair_entries(target, source, time)
            first |= (number < n_known) & np.equal(*ways[0]) & np.equal(*ways[1])
        self._add_partners(source, target, time, first & (source != target), late)

        def of_pairs(part: slice) -> Entries:
            line = _pair_line(number[part], source[part], target[part], self.directed)
            return Entries(line.astype(np.int32), time[part], target[part], weight[part])

        def of_nodes(role: int, part: slice) -> Entries:
            x, y = (source[part], target[part]) if role == SENT else (target[part], source[part])
            if self.directed:
                return Entries(3 * x + role, time[part], y, weight[part])
            return _at_both_ends(role, x, y, time[part], weight[part])

        self._insert(self._pair_lines, len(time), of_pairs, late)
        for role in (SENT, RECEIVED)[: 1 + self.directed]:
            self._insert(self._node_lines, len(time), partial(of_nodes, role), late)
        self._add_times(time)

    def _add_partners(
        self,
        source: np.ndarray,
        target: np.ndarray,
        time: np.ndarray,
        first: np.ndarray,
        late: bool,
    ) -> None:
        x, y = source[first], target[first]
        x, y, time = np.minimum(x, y), np.maximum(x, y), time[first]
        sort_events(x, y, time)

        def entries_of(part: slice) -> Entries:
            ones = np.ones(len(x[part]), np.float32)
            return _at_both_ends(MET, x[part], y[part], time[part], ones)

        self._insert(self._node_lines, len(time), entries_of, late, distinct=True)

    def _insert(
        self,
        lines: np.ndarray,
        n: int,
        entries_of: Callable[[slice], Entries],
        late: bool,
        distinct: bool = False,
    ) -> None:
        if late:
            self._writer.merge(lines, entries_of(slice(None)), distinct)
        else:
            self._writer.append(lines, n, entries_of)

    def _add_times(self, time: np.ndarray) -> None:
        n_old, n = len(self.times), len(self.times) + len(time)
        if n_old:
            self._time_buffer = grown(self._time_buffer, n)
            self._time_buffer[n_old:n] = time
            self._time_buffer[np.searchsorted(self.times, time[0]) : n].sort(kind="stable")
        else:  # shared with the caller; having no spare capacity, it is never written to
            self._time_buffer = time
        self.times = self._time_buffer[:n]

    def _entries(self, lines: np.ndarray, line: np.ndarray, time: Any) -> Ranges:
        if time is not None:
            return before_all(self.timelines.time, lines, line, time)
        found = lines.take(line, axis=0, mode="clip") * (line >= 0)[:, None]
        start = found[:, START].astype(np.int64)
        return start, start + found[:, SIZE]


def _first_of_each(number: np.ndarray, n_known: int) -> np.ndarray:
    """Which events are the first of a new pair, given that new pairs are numbered in order."""
    first, highest = np.empty(len(number), bool), n_known - 1
    for part in chunks(len(number)):
        so_far = np.maximum.accumulate(np.concatenate([[highest], number[part]]))
        first[part], highest = so_far[1:] > so_far[:-1], so_far[-1]
    return first


def _at_both_ends(
    role: int, x: np.ndarray, y: np.ndarray, time: np.ndarray, weight: np.ndarray
) -> Entries:
    """An entry for each end of each event, in the events' order; one for a self-loop."""
    node, other = np.column_stack([x, y]).ravel(), np.column_stack([y, x]).ravel()
    entries = Entries(3 * node + role, time.repeat(2), other, weight.repeat(2))
    loops = np.flatnonzero(x == y)
    return Entries(*(np.delete(a, 2 * loops) for a in entries)) if len(loops) else entries


@inline
def node_line(node: Any, role: int, directed: int) -> Any:
    """The line of a node's timeline. Negative if the node is."""
    return 3 * node + (role & (2 + directed))


@inline
def _pair_line(number: Any, x: Any, y: Any, directed: int) -> Any:
    return (number << directed) + (x > y) * directed


@inline
def pair_line(slots: np.ndarray, x: int, y: int, directed: int) -> int:
    """The line of events from x to y, or negative. That from y to x is `line ^ directed`."""
    return _pair_line(int64(slots[find_slot(slots, x, y), NUMBER]), x, y, directed)


@inline
def node_entries(index: IndexArrays, node: int, role: int, t: float) -> tuple[int, int]:
    """The start and stop in `index.timelines` of a node's entries before t."""
    return before(index.timelines.time, index.node_lines, node_line(node, role, index.directed), t)


@inline
def leg(index: IndexArrays, x: int, y: int, t: float) -> tuple[int, float, int]:
    """What x did with y before t (0 sent, 1 received, 2 both, -1 nothing), age, and count."""
    line, times = pair_line(index.slots, x, y, index.directed), index.timelines.time
    kind, age, count = -1, np.inf, 0
    for way in range(1 + index.directed if line >= 0 else 0):
        start, stop = before(times, index.pair_lines, line ^ way, t)
        if stop > start:
            kind += 1 + way if index.directed else 3
            count += stop - start
            since = float(t - times[stop - 1])
            age = since if since < age else age
    return kind, age, count


@inline
def degree(index: IndexArrays, node: int, t: float) -> int:
    """How many others the node has met before t."""
    start, stop = node_entries(index, node, MET, t)
    return stop - start
