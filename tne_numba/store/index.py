"""The index of all events by node and by pair, which kernels read as of any time."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from tne_numba.engine.jit import inline
from tne_numba.store.pairs import PairTable, pair_line
from tne_numba.store.timelines import (
    SIZE,
    START,
    Timelines,
    before,
    empty_timelines,
    entries,
    grown,
    insert,
)

SENT, RECEIVED, MET = range(3)  # a node's timelines; MET has each partner once, at first contact


class IndexArrays(NamedTuple):
    """What kernels read. An undirected event is indexed in both directions."""

    nodes: Timelines  # line 3x + SENT, RECEIVED or MET
    pairs: Timelines  # line `pair_line(slots, x, y)`
    slots: np.ndarray
    network: Timelines  # line 0 has every event


class EventIndex:
    """Indexes events, in any order, at a cost that follows the new events."""

    def __init__(self, time_type: Any, rates: np.ndarray, directed: bool) -> None:
        self.directed = directed
        self.table = PairTable()
        self.nodes = empty_timelines(time_type, rates)
        self.pairs = empty_timelines(time_type, rates)
        self.network = empty_timelines(time_type, rates[:0])

    @property
    def arrays(self) -> IndexArrays:
        return IndexArrays(self.nodes, self.pairs, self.table.slots, self.network)

    @property
    def times(self) -> np.ndarray:
        """The time of every event, in order."""
        start, size = self.network.lines[0, [START, SIZE]]
        return self.network.time[start : start + size]

    def sizes(self, role: int, n_nodes: int) -> np.ndarray:
        """How many entries each node's timeline of that role has."""
        return self.nodes.lines[role : 3 * n_nodes : 3, SIZE]

    def partners(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """All who ever met these nodes: the position in `rows`, and the partner."""
        owner, entry = entries(self.nodes, 3 * rows.astype(np.int64) + MET)
        return owner, self.nodes.label[entry]

    def add(
        self, source: np.ndarray, target: np.ndarray, time: np.ndarray, weight: np.ndarray
    ) -> None:
        """Index more events."""
        if not self.directed:
            back = source != target
            source, target = np.r_[source, target[back]], np.r_[target, source[back]]
            time, weight = np.r_[time, time[back]], np.r_[weight, weight[back]]
        order = np.lexsort((weight, time))
        source, target, time, weight = source[order], target[order], time[order], weight[order]
        n_nodes, n_known = max(source.max(), target.max()) + 1, self.table.count
        line = self.table.lines(source, target)
        self.nodes = self.nodes._replace(lines=grown(self.nodes.lines, 3 * int(n_nodes)))
        self.pairs = self.pairs._replace(lines=grown(self.pairs.lines, 2 * self.table.count))

        pair, first = np.unique(line >> 1, return_index=True)
        ends = np.stack([source[first], target[first]])
        known, proper = pair < n_known, ends[0] != ends[1]
        backdated = known & proper
        backdated[backdated] = time[first[backdated]] < self._first_contact(pair[backdated])

        unlabelled = np.zeros(len(line), dtype=np.int32)
        self.network = insert(self.network, unlabelled, time, weight, unlabelled)
        self.pairs = insert(self.pairs, line, time, weight, unlabelled)
        for role, end in ((SENT, source), (RECEIVED, target)):
            self.nodes = insert(self.nodes, 3 * end + role, time, weight, unlabelled)
        x, y = ends[:, ~known & proper]
        self._add_partners(x, y, np.unique(ends[:, backdated]))

    def _add_partners(self, x: np.ndarray, y: np.ndarray, redated: np.ndarray) -> None:
        """Index new pairs' first contacts, and again all those of the nodes in `redated`."""
        owner, partner = self.partners(redated)
        self.nodes.lines[3 * redated + MET, SIZE] = 0
        node, partner = np.r_[x, y, redated[owner]], np.r_[y, x, partner]
        time = self._first_contact(self.table.lines(node, partner) >> 1)
        order = np.lexsort((partner, time))
        ones = np.ones(len(order), dtype=np.float32)
        self.nodes = insert(self.nodes, 3 * node[order] + MET, time[order], ones, partner[order])

    def _first_contact(self, pair: np.ndarray) -> np.ndarray:
        forth, back = self.pairs.lines[2 * pair], self.pairs.lines[2 * pair + 1]
        one = np.where(forth[:, SIZE] > 0, forth[:, START], back[:, START])
        other = np.where(back[:, SIZE] > 0, back[:, START], one)
        return np.minimum(self.pairs.time[one], self.pairs.time[other])


@inline
def node_entries(index: IndexArrays, node: int, role: int, time: float) -> tuple[int, int]:
    """The start and stop in `index.nodes` of a node's entries before `time`; none if unseen."""
    return before(index.nodes, 3 * node + role, time)


@inline
def leg(index: IndexArrays, x: int, y: int, time: float) -> tuple[int, float, int]:
    """What x did with y before `time` (0 sent, 1 received, 2 both, -1 nothing), age, count."""
    line = pair_line(index.slots, x, y)
    kind, age, count = -1, np.inf, 0
    if line >= 0:
        for way in range(2):
            start, stop = before(index.pairs, line ^ way, time)
            if stop > start:
                kind += 1 + way
                count += stop - start
                age = min(age, float(time - index.pairs.time[stop - 1]))
    return kind, age, count


@inline
def degree(index: IndexArrays, node: int, time: float) -> int:
    """How many others the node has met before `time`."""
    start, stop = node_entries(index, node, MET, time)
    return stop - start


@inline
def fewer_partners(index: IndexArrays, x: int, y: int, time: float) -> tuple[int, int, int]:
    """Where to look for shared contacts: the MET entries of the end with fewer; the other end."""
    x_start, x_stop = node_entries(index, x, MET, time)
    y_start, y_stop = node_entries(index, y, MET, time)
    return (x_start, x_stop, y) if x_stop - x_start <= y_stop - y_start else (y_start, y_stop, x)
