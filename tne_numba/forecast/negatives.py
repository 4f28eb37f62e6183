"""Negative sampling: hard and easy candidates for a source, with their chances of being drawn."""

from __future__ import annotations

import numpy as np

from tne_numba.graph.events import Events
from tne_numba.store.index import MET, RECEIVED, SENT, EventIndex

NOBODY = -1  # an empty place among the candidates; lower rows are nodes with no history
_SCANNED = 32  # a node's latest partners are sought among so many of its latest events
_MOMENT = 100  # events: the shorter of the two windows in which a node counts as active


class NegativeSampler:
    """Draws candidates from the events before each source's time.

    A source gets its latest partners, and `n` random ones of each of these: its partners, their
    partners, the ends of the last hundred events, those of the last tenth of all events, and all
    nodes. In a bipartite network, candidates are of the other side.

    Args:
        events: The network.
        index: Its index.
        is_target: The sides of a bipartite network, or None.
        n: The draws of each kind.
        rng: The source of randomness.
    """

    def __init__(
        self,
        events: Events,
        index: EventIndex,
        is_target: np.ndarray | None,
        n: int,
        rng: np.random.Generator,
    ) -> None:
        self.events, self.index, self.is_target, self.n, self.rng = events, index, is_target, n, rng
        self.n_latest = {SENT: 2 * n - 1, RECEIVED: n - 1 if events.directed else 0}
        self.n_certain = sum(self.n_latest.values())
        self.n_walks = n if is_target is None else 0  # two steps would end on the source's side
        self.n_candidates = self.n_certain + self.n_walks + 4 * n
        # The nodes, with a bipartite network's targets after its sources.
        side = np.zeros(events.n_nodes, bool) if is_target is None else is_target
        self.keys = np.sort(side * events.n_nodes + np.arange(events.n_nodes))

    def pools(self, source: np.ndarray, n_known: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
        """Where in `keys` each source's possible partners start, and how many have rows so low."""
        first = self._wants_target(source) * self.events.n_nodes
        start = np.searchsorted(self.keys, first)
        return start, np.maximum(np.searchsorted(self.keys, first + n_known) - start, 1)

    def draw(
        self, source: np.ndarray, time: np.ndarray, n_known: np.ndarray | int, unseen: float = 0.0
    ) -> np.ndarray:
        """A row of candidates for each source, with repeats; the certain ones come first.

        "All nodes" are the first `n_known`, and `unseen` times as many that have no history.
        """
        sources, times = (np.repeat(column[:, None], self.n, axis=1) for column in (source, time))
        start, size = (column[:, None] for column in self.pools(source, n_known))
        place = (self.rng.random(sources.shape) * size * (1 + unseen)).astype(np.int64)
        anyone = self.keys.take(start + place, mode="clip") % self.events.n_nodes
        walks = sources[:, : self.n_walks], times[:, : self.n_walks]
        columns = [
            *(self._latest(source, time, role, n) for role, n in self.n_latest.items() if n),
            self._step(sources, times),
            self._step(self._step(*walks), walks[1]),
            *(self._active(source, *window) for window in self._windows(time)),
            np.where(place < size, anyone, NOBODY - 1 - place),
        ]
        return np.hstack(columns).astype(np.int32)

    def log_inclusion(
        self,
        source: np.ndarray,
        time: np.ndarray,
        target: np.ndarray,
        drawn: np.ndarray,
        n_pool: np.ndarray,
        met: np.ndarray,
        allocation: np.ndarray,
    ) -> np.ndarray:
        """log π, the probability that `draw` includes each of a source's row of targets.

        Args:
            source: As in `draw`.
            time: Likewise.
            target: A row for each source.
            drawn: What `draw` gave.
            n_pool: How many "all nodes" were for each source.
            met: Whether source and target are partners.
            allocation: Σ 1 / degree over their shared partners.
        """
        start, stop = self.index.node_entries(source, MET, time)
        degree = np.maximum(stop - start, 1)[:, None]
        expected = (self.n * met + self.n_walks * allocation) / degree + self.n / n_pool[:, None]
        so_far = self._count(target, time)
        for first, last in self._windows(time):
            n_ends = np.maximum(last - first, 1) * (2 if self.is_target is None else 1)
            count = so_far - self._count(target, self.events.time[first])
            expected += self.n * count / n_ends[:, None]
        certain = (target[:, :, None] == drawn[:, None, : self.n_certain]).any(axis=2)
        return np.where(certain, 0, np.log(-np.expm1(-expected)))

    def _wants_target(self, source: np.ndarray) -> np.ndarray:
        """Whether a source's partners are a bipartite network's targets, as a newcomer's are."""
        if self.is_target is None:
            return np.zeros(len(source), bool)
        return (source < 0) | ~self.is_target[np.maximum(source, 0)]

    def _latest(self, source: np.ndarray, time: np.ndarray, role: int, n: int) -> np.ndarray:
        """The n latest distinct nodes that each source has sent to, or received from."""
        start, stop = self.index.node_entries(source, role, time)
        entry = stop[:, None] - 1 - np.arange(max(_SCANNED, n))
        label = self.index.timelines.label.take(entry, mode="clip")
        label = without_repeats(np.where(entry >= start[:, None], label, NOBODY))
        return np.take_along_axis(label, np.argsort(label == NOBODY, kind="stable")[:, :n], axis=1)

    def _step(self, nodes: np.ndarray, time: np.ndarray) -> np.ndarray:
        """A random partner of each node."""
        start, stop = self.index.node_entries(nodes.ravel(), MET, time.ravel())
        entry = start + (self.rng.random(len(start)) * (stop - start)).astype(np.int64)
        partner = self.index.timelines.label.take(entry, mode="clip")
        return np.where(stop > start, partner, NOBODY).reshape(nodes.shape)

    def _windows(self, time: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """The first and last positions of two windows of recent events, each of whole times."""
        times = self.events.time
        last = np.searchsorted(times, time)
        backs = np.minimum(last, _MOMENT), -(-last // 10)
        return [(np.searchsorted(times, times[last - back]), last) for back in backs]

    def _active(self, source: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """An end of each of n random events of a window."""
        luck = self.rng.random((2, len(source), self.n))
        event = first[:, None] + (luck[0] * (last - first)[:, None]).astype(np.int64)
        x, y = self.events.source[event], self.events.target[event]
        if self.is_target is None:
            end = np.where(luck[1] < 0.5, x, y)
        else:
            end = np.where(self.is_target[x] == self._wants_target(source)[:, None], x, y)
        return np.where((last > first)[:, None], end, NOBODY)

    def _count(self, nodes: np.ndarray, time: np.ndarray) -> np.ndarray:
        """The events of each row of nodes, strictly before its time."""
        count, times = np.zeros(nodes.size, np.int64), np.repeat(time, nodes.shape[1])
        for role in (SENT, RECEIVED)[: 1 + self.events.directed]:
            start, stop = self.index.node_entries(nodes.ravel(), role, times)
            count += stop - start
        return count.reshape(nodes.shape)


def without_repeats(nodes: np.ndarray) -> np.ndarray:
    """The matrix with `NOBODY` wherever a node has come earlier in its row."""
    order = np.argsort(nodes, axis=1, kind="stable")
    ranked = np.take_along_axis(nodes, order, axis=1)
    ranked[:, 1:][ranked[:, 1:] == ranked[:, :-1]] = NOBODY
    distinct = np.empty_like(nodes)
    np.put_along_axis(distinct, order, ranked, axis=1)
    return distinct
