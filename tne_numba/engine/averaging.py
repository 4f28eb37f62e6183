"""Averaging each vector with its neighbours': a head start for SGD, and a polish after it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tne_numba.engine.jit import kernel
from tne_numba.engine.lanes import LANES, load, store
from tne_numba.engine.rows import add_scaled, dot, padded, prefetch_row, zero_rows
from tne_numba.engine.workers import Workers


class Neighbours(NamedTuple):
    """A weighted adjacency in CSR, with the dtypes that the kernel takes."""

    indptr: np.ndarray
    node: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, adjacency: sparse.csr_array) -> Neighbours:
        """Weights are square roots, so that one busy pair does not drown a node's other ties."""
        return cls(
            adjacency.indptr.astype(np.int64),
            adjacency.indices.astype(np.int32, copy=False),
            np.sqrt(adjacency.data, dtype=np.float32),
        )


def smooth(
    vectors: np.ndarray, neighbours: Neighbours, passes: int, workers: Workers, first: int = 0
) -> np.ndarray:
    """New vectors: `passes` times, rows from `first` on move half way to their neighbours' mean."""
    return _passes(padded(vectors), neighbours, passes, workers, first, 0.5, spread=False)


def spread_out(
    vectors: np.ndarray, neighbours: Neighbours, passes: int, workers: Workers
) -> np.ndarray:
    """Turn random vectors, which are used up, into a rough layout of the network.

    Each pass averages, then centres the rows and makes them unit long so that they do not all
    meet. What is left is what varies slowly over the network: its large-scale shape, which SGD
    is slowest to find.
    """
    return _passes(vectors, neighbours, passes, workers, 0, 0.8, spread=True)


def _passes(
    vectors: np.ndarray,
    neighbours: Neighbours,
    passes: int,
    workers: Workers,
    first: int,
    share: float,
    spread: bool,
) -> np.ndarray:
    n, width = vectors.shape
    result, centre = padded(vectors), zero_rows(1, width)

    def piece(start: int, stop: int) -> np.ndarray:
        total = zero_rows(1, width)
        _average(
            first + start, first + stop, vectors, neighbours, share, centre, spread, result, total
        )
        return total

    for _ in range(passes):
        totals = workers.ranges(piece, n - first, grain=max(2048, n // 256))
        if spread:
            centre[:] = np.sum(totals, axis=0) / n
        vectors, result = result, vectors
    return vectors


@kernel
def _average(
    start: int,
    stop: int,
    vectors: np.ndarray,
    neighbours: Neighbours,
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
        for column in range(0, vectors.shape[1], LANES):
            own = (1 - share) * load(vectors, i, column)
            store(result, i, column, own - load(centre, 0, column))
        for j in range(first, last):
            prefetch_row(vectors, neighbours.node[min(j + 8, len(neighbours.node) - 1)])
            add_scaled(
                result, i, vectors, neighbours.node[j], neighbours.weight[j] * (share / mass)
            )
        if unit_length:
            add_scaled(result, i, result, i, 1 / math.sqrt(dot(result, i, result, i) + 1e-12) - 1)
            add_scaled(total, 0, result, i, 1.0)
