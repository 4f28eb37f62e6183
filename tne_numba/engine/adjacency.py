"""A SciPy CSR matrix in the form that kernels take."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tne_numba.engine.jit import inline


class Adjacency(NamedTuple):
    """The arrays of a CSR matrix, in fixed types."""

    indptr: np.ndarray  # int64
    indices: np.ndarray  # int32
    weight: np.ndarray  # float32


def adjacency(graph: sparse.csr_array) -> Adjacency:
    """The matrix's own arrays, copied only where their type differs."""
    return Adjacency(
        np.asarray(graph.indptr, np.int64),
        np.asarray(graph.indices, np.int32),
        np.asarray(graph.data, np.float32),
    )


@inline
def position(graph: Adjacency, i: int, j: int) -> int:
    """Where row i holds column j, or −1. Columns must be sorted."""
    low, high = graph.indptr[i], graph.indptr[i + 1]
    while low < high:
        middle = (low + high) >> 1
        if graph.indices[middle] < j:
            low = middle + 1
        else:
            high = middle
    return low if low < graph.indptr[i + 1] and graph.indices[low] == j else -1
