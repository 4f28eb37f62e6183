"""Neighbour averaging: it initialises the vectors before SGD, and smooths them after it."""

from __future__ import annotations

import math

import numpy as np
from scipy import sparse

from tne_numba.engine.adjacency import Adjacency, adjacency
from tne_numba.engine.jit import kernel
from tne_numba.engine.rows import add_scaled, dot, padded, prefetch_row, zero_rows
from tne_numba.engine.simd import SIMD_WIDTH, load, store
from tne_numba.engine.workers import Workers


def averaging_weights(graph: sparse.csr_array) -> Adjacency:
    """The square roots of the weights, so that one busy pair does not dominate a node's mean."""
    return adjacency(graph)._replace(weight=np.sqrt(graph.data, dtype=np.float32))


def smooth(
    vectors: np.ndarray, neighbours: Adjacency, passes: int, workers: Workers, first: int = 0
) -> np.ndarray:
    """`passes` times, move the rows from `first` on half way to their neighbours' mean.

    `vectors` is left as it is, and is itself the result of no passes.
    """
    start = padded(vectors) if passes > 1 else vectors  # the second pass writes to it
    return _passes(start, neighbours, [0.5] * passes, workers, first, spread=False)


def spread_out(
    vectors: np.ndarray, neighbours: Adjacency, passes: int, workers: Workers
) -> np.ndarray:
    """Turn random vectors, which are overwritten, into a rough layout, by power iteration.

    Each pass averages, then centres the rows and normalises them so that they do not all
    meet. What is left is what varies slowly over the network: its large-scale shape, which SGD
    is slowest to find. Every fourth pass moves only half way, which cancels the oscillation between
    the two sides of a bipartite network.
    """
    shares = [0.5 if number % 4 == 3 else 0.8 for number in range(passes)]
    return _passes(vectors, neighbours, shares, workers, 0, spread=True)


def _passes(
    vectors: np.ndarray,
    neighbours: Adjacency,
    shares: list[float],
    workers: Workers,
    first: int,
    spread: bool,
) -> np.ndarray:
    n, width = vectors.shape
    result, centre = zero_rows(n, width, vectors.dtype), zero_rows(1, width)
    result[:first] = vectors[:first]

    def piece(start: int, stop: int, share: float) -> np.ndarray:
        total = zero_rows(1, width)
        _average(
            first + start, first + stop, vectors, neighbours, share, centre, spread, result, total
        )
        return total

    for share in shares:
        totals = workers.ranges(piece, n - first, share, grain=max(2048, n // 256))
        if spread:
            centre[:] = np.sum(totals, axis=0) / n
        vectors, result = result, vectors
    return vectors


@kernel
def _average(
    start: int,
    stop: int,
    vectors: np.ndarray,
    neighbours: Adjacency,
    share: float,
    centre: np.ndarray,
    unit_length: bool,
    result: np.ndarray,
    total: np.ndarray,
) -> None:
    for i in range(start, stop):
        first, last = neighbours.indptr[i], neighbours.indptr[i + 1]
        mass = 0.0
        for j in range(first, last):
            mass += neighbours.weight[j]
        for column in range(0, vectors.shape[1], SIMD_WIDTH):
            own = (1 - share) * load(vectors, i, column)
            store(result, i, column, own - load(centre, 0, column))
        for j in range(first, last):
            prefetch_row(vectors, neighbours.indices[min(j + 8, len(neighbours.indices) - 1)])
            add_scaled(
                result, i, vectors, neighbours.indices[j], neighbours.weight[j] * (share / mass)
            )
        if unit_length:
            add_scaled(result, i, result, i, 1 / math.sqrt(dot(result, i, result, i) + 1e-12) - 1)
            add_scaled(total, 0, result, i, 1.0)
