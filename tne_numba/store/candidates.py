"""Candidate generation: which nodes to score, where there are too many to score all."""

from __future__ import annotations

import numpy as np

from tne_numba.engine.jit import kernel
from tne_numba.store.event_store import EventStore
from tne_numba.store.index import MET
from tne_numba.store.timelines import SIZE, START, Timelines, decay

Pairs = tuple[np.ndarray, np.ndarray]
_WIDTH = 256  # a node passes its mass to so many of its latest partners
_FRONTIERS = (_WIDTH, 64, 0)  # so many of the heaviest nodes of each step take the next


def top_candidates(n_rows: int, ranked: np.ndarray, counts: np.ndarray | int) -> Pairs:
    """As candidates, the first `counts[i]` nodes of `ranked` for each row i."""
    counts = np.broadcast_to(np.minimum(counts, len(ranked)), n_rows)
    owner = np.repeat(np.arange(n_rows), counts)
    return owner, ranked[np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]]


class CandidateGenerator:
    """The busiest nodes, and the likeliest ends of random walks of one, two and three steps.

    Args:
        store: The network.
        pool: The nodes that may be recommended.
        count: How many to take from each of those four lists.
        k: How many partners a node needs.
        new_only: Whether its old partners will be struck out, so that it needs more of the busiest.
    """

    def __init__(
        self, store: EventStore, pool: np.ndarray, count: int, k: int, new_only: bool
    ) -> None:
        self.timelines, self.count, self.k = store.index.nodes, count, k
        self.unwanted = 1 + new_only * store.index.sizes(MET, store.n_nodes)
        popularity = np.zeros(len(pool))
        _popularity(self.timelines, pool, store.end, popularity)
        n_ranked = min(max(count, k + self.unwanted.max()), len(pool))
        top = np.flatnonzero(popularity >= np.partition(popularity, -n_ranked)[-n_ranked])
        self.busiest = pool[top[np.argsort(-popularity[top], kind="stable")]]

    def __call__(self, rows: np.ndarray) -> Pairs:
        """The candidates of some nodes: the position in `rows`, and the candidate."""
        counts = np.maximum(self.count, self.k + self.unwanted[rows])
        owner, busy = top_candidates(len(rows), self.busiest, counts)
        scratch = np.zeros(len(self.unwanted)), np.empty(_WIDTH**2, np.int32), np.empty(_WIDTH**2)
        near = [self._walk(row, *scratch) for row in rows]
        owners = np.repeat(np.arange(len(rows)), [len(ends) for ends in near])
        return np.concatenate([owner, owners]), np.concatenate([busy, *near])

    def _walk(
        self, row: int, mass: np.ndarray, reached: np.ndarray, weight: np.ndarray
    ) -> np.ndarray:
        frontier, held, ends = np.array([row], np.int32), np.ones(1), []
        for width in _FRONTIERS:
            size = _spread(self.timelines, frontier, held, mass, reached, weight)
            heaviest = np.argsort(-weight[:size], kind="stable")
            ends.append(reached[heaviest[: self.count]])
            frontier, held = reached[heaviest[:width]], weight[heaviest[:width]]
        return np.concatenate(ends)


@kernel
def _popularity(
    timelines: Timelines, nodes: np.ndarray, time: float, popularity: np.ndarray
) -> None:
    """How many partners each node has gained lately, by the two longest time scales."""
    for i in range(len(nodes)):
        line = 3 * nodes[i] + MET
        if timelines.lines[line, SIZE]:
            last = timelines.lines[line, START] + timelines.lines[line, SIZE] - 1
            for scale, share in ((-2, 3), (-1, 1)):
                left = decay(timelines, scale, time - timelines.time[last])
                popularity[i] += share * timelines.excitation[last, scale] * left


@kernel
def _spread(
    timelines: Timelines,
    frontier: np.ndarray,
    held: np.ndarray,
    mass: np.ndarray,
    reached: np.ndarray,
    weight: np.ndarray,
) -> int:
    """One step. List the nodes reached, with their weights; return how many. `mass` stays zero."""
    size = 0
    for i in range(len(frontier)):
        line = 3 * frontier[i] + MET
        n_partners = timelines.lines[line, SIZE]
        stop = timelines.lines[line, START] + n_partners
        for entry in range(stop - min(n_partners, _WIDTH), stop):
            node = timelines.label[entry]
            if mass[node] == 0:
                reached[size] = node
                size += 1
            mass[node] += held[i] / n_partners
    for i in range(size):
        weight[i] = mass[reached[i]]
        mass[reached[i]] = 0
    return size
