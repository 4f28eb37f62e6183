"""Random walks, and the pairs of nodes that fall within a window of each other on them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tne_numba.engine import inline, kernel
from tne_numba.engine.adjacency import Adjacency, adjacency, position
from tne_numba.engine.alias import alias_table, draw
from tne_numba.engine.random import bits, uniform
from tne_numba.engine.workers import Workers

_TRIES = 200  # after so many rejections the last proposal stands


class _Graph(NamedTuple):
    edges: Adjacency
    table: np.ndarray  # draws an entry of a row by its weight
    back: np.ndarray  # for the entry (a, b): the chance that an unbiased step from b goes to a
    inward: float  # the bias of a step back, 1/p
    outward: float  # the bias of a step to a stranger of the last node, 1/q


class Walker:
    """Walks on a symmetric weighted matrix without empty rows, with node2vec's biases p and q."""

    def __init__(self, graph: sparse.csr_array, length: int, p: float, q: float) -> None:
        edges = adjacency(graph.sorted_indices())
        back = edges.weight / np.bincount(edges.indices, edges.weight)[edges.indices]
        table = alias_table(edges.weight, bounds=edges.indptr)
        self.graph = _Graph(edges, table, back, 1 / float(p), 1 / float(q))
        self.n_nodes, self.length = graph.shape[0], length

    def walks(self, seed: int, workers: Workers) -> np.ndarray:
        """One walk from each node, as the rows of an int32 matrix."""
        walks = np.empty((self.n_nodes, self.length), dtype=np.int32)
        workers.ranges(_walk, self.n_nodes, self.graph, seed, walks, grain=2048)
        return walks


def window_pairs(walks: np.ndarray, window: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A pair of nodes for each step of the walks, drawn from all that word2vec would form.

    word2vec shrinks each window at random, so a gap of g steps has odds `window − g + 1`.
    """
    length = walks.shape[1]
    gaps = np.arange(1, min(window, length - 1) + 1)
    table = alias_table((window - gaps + 1.0) * (length - gaps), gaps)
    first, second = np.empty((2, len(walks), length - 1), dtype=np.int32)
    _pair_up(walks, table, seed, first, second)
    return first.ravel(), second.ravel()


@kernel
def _pair_up(
    walks: np.ndarray, gaps: np.ndarray, seed: int, first: np.ndarray, second: np.ndarray
) -> None:
    length = walks.shape[1]
    for walk in range(len(walks)):
        for k in range(length - 1):
            counter = 2 * (walk * length + k)
            gap = draw(gaps, 0, len(gaps), seed, counter)
            place = int(uniform(seed, counter + 1) * (length - gap))
            first[walk, k], second[walk, k] = walks[walk, place], walks[walk, place + gap]


@kernel
def _walk(start: int, stop: int, graph: _Graph, seed: int, walks: np.ndarray) -> None:
    indptr, biased = graph.edges.indptr, graph.inward != 1 or graph.outward != 1
    for walk in range(start, stop):
        walks[walk, 0] = walk
        back = 0.0
        for place in range(1, walks.shape[1]):
            here, key = walks[walk, place - 1], bits(seed, walk * walks.shape[1] + place)
            if biased and place > 1:
                entry = _biased_step(graph, walks[walk, place - 2], here, back, key)
            else:
                entry = draw(graph.table, indptr[here], indptr[here + 1], key, 0)
            walks[walk, place] = graph.edges.indices[entry]
            back = graph.back[entry]


@inline
def _biased_step(graph: _Graph, last: int, here: int, back: float, seed: int) -> int:
    """The entry of row `here` to follow, by rejection sampling (Yang et al. 2019, KnightKing).

    An unbiased proposal is kept if a height drawn below `ceiling` is under its bias. What the
    step back has above the ceiling is drawn apart, so a small p causes no rejections.
    """
    start, stop = graph.edges.indptr[here], graph.edges.indptr[here + 1]
    ceiling, floor = max(1.0, graph.outward), min(1.0, graph.outward)
    excess = back * max(0.0, graph.inward - ceiling)
    entry = start
    for attempt in range(_TRIES if stop - start > 1 else 0):
        height = uniform(seed, 2 * attempt) * (ceiling + excess)
        if height >= ceiling:
            return position(graph.edges, here, last)
        entry = draw(graph.table, start, stop, seed, 2 * attempt + 1)
        node = graph.edges.indices[entry]
        if node == last:
            if height < graph.inward:
                break
        # Above the floor only the favoured kind passes: the last node's neighbours if q > 1.
        elif height < floor or (position(graph.edges, last, node) >= 0) == (floor < 1):
            break
    return entry
