"""Who is worth scoring for a node, in a network too large to score everyone."""

from __future__ import annotations

import numpy as np

from tne_numba.engine.jit import kernel
from tne_numba.forecast.base import Pairs, leaders
from tne_numba.forecast.memory import Memory
from tne_numba.forecast.past import MET
from tne_numba.forecast.timelines import SIZE, START, Timelines, decay

_WIDTH = 256  # a node passes its mass to so many of its latest partners
_FRONTIERS = (_WIDTH, 64, 0)  # so many of the heaviest nodes of each step take the next


class Shortlist:
    """The busiest nodes, and the likeliest ends of random walks of one, two and three steps.

    Args:
        memory: The network.
        pool: The nodes that may be recommended.
        count: How many to take from each of those four lists.
        k: How many partners a node needs.
        new_only: Whether its old partners will be struck out, so that it needs more of the busiest.
    """

    def __init__(
        self, memory: Memory, pool: np.ndarray, count: int, k: int, new_only: bool
    ) -> None:
        self.book, self.count, self.k = memory.archive.nodes, count, k
        self.unwanted = 1 + new_only * memory.archive.sizes(MET, memory.n_nodes)
        heat = np.zeros(len(pool))
        _heat(self.book, pool, memory.end, heat)
        n_ranked = min(max(count, k + self.unwanted.max()), len(pool))
        warm = np.flatnonzero(heat >= np.partition(heat, -n_ranked)[-n_ranked])
        self.busiest = pool[warm[np.argsort(-heat[warm], kind="stable")]]

    def __call__(self, rows: np.ndarray) -> Pairs:
        """The candidates of some nodes: the position in `rows`, and the candidate."""
        counts = np.maximum(self.count, self.k + self.unwanted[rows])
        owner, busy = leaders(len(rows), self.busiest, counts)
        scratch = np.zeros(len(self.unwanted)), np.empty(_WIDTH**2, np.int32), np.empty(_WIDTH**2)
        near = [self._walk(row, *scratch) for row in rows]
        owners = np.repeat(np.arange(len(rows)), [len(ends) for ends in near])
        return np.concatenate([owner, owners]), np.concatenate([busy, *near])

    def _walk(
        self, row: int, mass: np.ndarray, reached: np.ndarray, weight: np.ndarray
    ) -> np.ndarray:
        frontier, held, ends = np.array([row], np.int32), np.ones(1), []
        for width in _FRONTIERS:
            size = _spread(self.book, frontier, held, mass, reached, weight)
            heaviest = np.argsort(-weight[:size], kind="stable")
            ends.append(reached[heaviest[: self.count]])
            frontier, held = reached[heaviest[:width]], weight[heaviest[:width]]
        return np.concatenate(ends)


@kernel
def _heat(book: Timelines, nodes: np.ndarray, time: float, heat: np.ndarray) -> None:
    """How many partners each node has gained lately, by the two longest time scales."""
    for i in range(len(nodes)):
        line = 3 * nodes[i] + MET
        if book.lines[line, SIZE]:
            last = book.lines[line, START] + book.lines[line, SIZE] - 1
            for scale, share in ((-2, 3), (-1, 1)):
                left = decay(book, scale, time - book.time[last])
                heat[i] += share * book.excitation[last, scale] * left


@kernel
def _spread(
    book: Timelines,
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
        n_partners = book.lines[line, SIZE]
        stop = book.lines[line, START] + n_partners
        for entry in range(stop - min(n_partners, _WIDTH), stop):
            node = book.label[entry]
            if mass[node] == 0:
                reached[size] = node
                size += 1
            mass[node] += held[i] / n_partners
    for i in range(size):
        weight[i] = mass[reached[i]]
        mass[reached[i]] = 0
    return size
