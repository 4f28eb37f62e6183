"""Candidate generation: which nodes to score, where there are too many to score all."""

from __future__ import annotations

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.graph.order import chunks
from tne_numba.store.event_store import EventStore
from tne_numba.store.index import MET, node_line
from tne_numba.store.timelines import SIZE, START

Pairs = tuple[np.ndarray, np.ndarray]
_WIDTH = 128  # a step of a walk goes to so many of a node's latest partners
_FRONTIER = 64  # so many of the likeliest nodes of a step take the next
_N_BINS = 2048  # probabilities are ranked by their float32 bits, with 8 bins for each doubling
_RANK_OFFSET = 100  # so that the very first ranks do not outweigh the walk
_MASS, _TAKEN = 0, 1  # the columns of the scratch marks


def top_candidates(n_rows: int, ranked: np.ndarray, counts: np.ndarray | int) -> Pairs:
    """As candidates, the first `counts[i]` nodes of `ranked` for each row i."""
    counts = np.broadcast_to(np.minimum(counts, len(ranked)), n_rows)
    owner = np.repeat(np.arange(n_rows), counts)
    return owner, ranked[np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]]


class CandidateGenerator:
    """The likeliest ends of random walks of one, two and three steps, then popular nodes.

    The cost for a node does not depend on the size of the network.

    Args:
        store: The network.
        pool: The nodes that may be recommended.
        count: A quarter of the candidates that a node gets.
        k: The least that it gets, if the pool has so many.
        new_only: Whether to leave out its old partners.
        shares: Each step adds such a share of the candidates still missing, without repeats.
        popularity_power: A walk's chance is divided by its end's rank in popularity, to this power.
    """

    def __init__(
        self,
        store: EventStore,
        pool: np.ndarray,
        count: int,
        k: int,
        new_only: bool,
        shares: tuple[float, float, float] = (1 / 3, 1 / 3, 1 / 2),
        popularity_power: float = 0.0,
    ) -> None:
        self.shares = np.array(shares)
        self.index, self.new_only = store.index, bool(new_only)
        self.count = min(max(4 * count, k), len(pool))
        allowed = np.zeros(store.n_nodes, dtype=bool)
        allowed[pool] = True
        self.popular = self.index.by_popularity[allowed[self.index.by_popularity]]
        self.prior = np.zeros(store.n_nodes, np.float32)  # 0 for a node outside the pool
        ranks = np.arange(_RANK_OFFSET, _RANK_OFFSET + len(pool), dtype=np.float32)
        self.prior[self.popular] = ranks**-popularity_power

    def __call__(self, rows: np.ndarray) -> Pairs:
        """The candidates of some nodes: the position in `rows`, and the candidate."""
        rows, found = rows.astype(np.int32), np.full((len(rows), self.count), -1, np.int32)
        index = self.index.arrays
        network = index.node_lines, index.timelines.label, index.directed
        wanted = self.prior, self.popular, self.new_only
        nodes, mass = (np.empty((2, _FRONTIER * _WIDTH), kind) for kind in (np.int32, np.float32))
        with self.index.scratch() as marks:
            scratch = marks, nodes, mass, np.zeros(_N_BINS, np.int32)
            for part in chunks(len(rows), 1024):
                _generate(*network, *wanted, self.shares, *scratch, rows[part], found[part])
        owner, place = np.nonzero(found >= 0)
        return owner, found[owner, place]


@kernel
def _generate(
    lines: np.ndarray,
    label: np.ndarray,
    directed: int,
    prior: np.ndarray,
    popular: np.ndarray,
    new_only: bool,
    shares: np.ndarray,
    marks: np.ndarray,
    nodes: np.ndarray,
    mass: np.ndarray,
    bins: np.ndarray,
    rows: np.ndarray,
    found: np.ndarray,
) -> None:
    """Row 0 of `nodes` and `mass` is a step's frontier, and row 1 what it reaches."""
    for i in range(len(rows)):
        x, n_found, n_frontier = rows[i], 0, 0
        first = last = 0
        if x >= 0:
            first = last = lines[3 * x + MET, START]
            last += lines[3 * x + MET, SIZE] * new_only
            marks[x, _TAKEN], nodes[0, 0], mass[0, 0], n_frontier = 1, x, 1, 1
        for entry in range(first, last):
            marks[label[entry], _TAKEN] = 1
        for step in range(3):
            n_reached = 0
            for f in range(n_frontier):
                for role in range(MET if step else 0, MET + 1):  # at first, by events too
                    line = node_line(nodes[0, f], role, directed)
                    size = lines[line, SIZE]
                    stop, share = lines[line, START] + size, mass[0, f] / size
                    for back in range(1, min(size, _WIDTH if step else 4 * _WIDTH) + 1):
                        node = label[stop - back]
                        nodes[1, n_reached] = node
                        n_reached += marks[node, _MASS] == 0
                        marks[node, _MASS] += share if step else 1 / (back + 8)
            for r in range(n_reached):
                node = nodes[1, r]
                mass[1, r], marks[node, _MASS] = marks[node, _MASS] * (node != x), 0
            n_frontier = _heaviest(nodes, mass, n_reached, _FRONTIER, bins, nodes[0], mass[0])
            for r in range(n_reached):
                mass[1, r] *= prior[nodes[1, r]] * (marks[nodes[1, r], _TAKEN] == 0)
            quota = int((found.shape[1] - n_found) * shares[step])
            taken = found[i, n_found:]
            for r in range(_heaviest(nodes, mass, n_reached, quota, bins, taken, mass[1])):
                marks[taken[r], _TAKEN] = 1
                n_found += 1
        n_marked = n_found
        for node in popular:
            if n_found == found.shape[1]:
                break
            if marks[node, _TAKEN] == 0:
                found[i, n_found] = node
                n_found += 1
        for r in range(n_marked):
            marks[found[i, r], _TAKEN] = 0
        for entry in range(first, last):
            marks[label[entry], _TAKEN] = 0
        marks[max(x, 0), _TAKEN] = 0


@inline
def _heaviest(
    nodes: np.ndarray,
    mass: np.ndarray,
    n: int,
    count: int,
    bins: np.ndarray,
    best: np.ndarray,
    best_mass: np.ndarray,
) -> int:
    """Copy to `best` up to `count` of row 1's heaviest n nodes, by a histogram. Return how many."""
    top = 0
    for r in range(n):
        level = int(np.float32(mass[1, r]).view(np.int32)) >> 20
        bins[level] += 1
        top = max(top, level)
    threshold, spare = top, count
    while threshold > 1 and bins[threshold] < spare:
        spare -= bins[threshold]
        threshold -= 1
    n_best = 0
    for r in range(n):
        level = int(np.float32(mass[1, r]).view(np.int32)) >> 20
        bins[level] = 0
        if level > threshold or (level == threshold > 0 and spare > 0):
            spare -= level == threshold
            best[n_best], best_mass[n_best] = nodes[1, r], mass[1, r]
            n_best += 1
    return n_best
