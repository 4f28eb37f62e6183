"""The open pairs of a snapshot: two unlinked nodes with a common neighbour."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

_MAX_PATHS = 8_000_000  # of two steps, that are listed for a whole snapshot
_CHUNK = 1_000_000  # array entries that are worked on at a time


class CommonNeighbours(NamedTuple):
    """An entry for each common neighbour k of each pair (i, j)."""

    pair: np.ndarray
    k: np.ndarray
    w_i: np.ndarray  # the weight of its edge to i
    w_j: np.ndarray


class OpenPairs:
    """Looks up and lists the open pairs of a symmetric matrix with sorted columns."""

    def __init__(self, graph: sparse.csr_array) -> None:
        self.graph, self.n = graph, graph.shape[0]
        self.n_neighbours = np.diff(graph.indptr).astype(np.int64)
        self._rows = np.repeat(np.arange(self.n), self.n_neighbours)
        self._keys = np.append(self._rows * self.n + graph.indices, self.n**2)

    def entry(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """Where the matrix holds each pair; −1 if they are not linked, or if either row is −1."""
        keys = i.astype(np.int64) * self.n + j
        place = np.searchsorted(self._keys, keys)
        return np.where((self._keys[place] == keys) & (i >= 0) & (j >= 0), place, -1)

    def chunks(self, i: np.ndarray, j: np.ndarray) -> list[slice]:
        """Ranges of these pairs that are small enough for `common_neighbours`."""
        return _chunks(np.minimum(self.n_neighbours[i], self.n_neighbours[j]) + 4)

    def common_neighbours(self, i: np.ndarray, j: np.ndarray) -> CommonNeighbours:
        """Goes through the neighbours of each pair's end that has fewer."""
        swap = self.n_neighbours[i] > self.n_neighbours[j]
        few, many = np.where(swap, j, i), np.where(swap, i, j)
        legs = self.graph[few].tocoo()
        other = self.entry(many[legs.row], legs.col)
        pair, k, w_few = (values[other >= 0] for values in (legs.row, legs.col, legs.data))
        w_many = self.graph.data[other[other >= 0]]
        return CommonNeighbours(
            pair, k, np.where(swap[pair], w_many, w_few), np.where(swap[pair], w_few, w_many)
        )

    def listed(self, rows: np.ndarray | None = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """In chunks, each open pair once; or those with an end among the distinct `rows`.

        Hubs have too many pairs to list for a whole snapshot. There, a hub leads only to the
        neighbours of its heaviest edges.
        """
        legs = self._heaviest_edges() if rows is None else self.graph
        legs = sparse.csr_array((np.ones(legs.nnz, bool), legs.indices, legs.indptr), legs.shape)
        rows = np.arange(self.n) if rows is None else rows
        asked = np.zeros(self.n, dtype=bool)
        asked[rows] = True
        first = legs.T.tocsr()[rows]
        for chunk in _chunks(first @ np.diff(legs.indptr).astype(np.int64)):
            paths = (first[chunk] @ legs).sorted_indices().tocoo()
            i, j = rows[chunk][paths.row], paths.col
            once = (i < j) | ~asked[j]
            i, j = i[once], j[once]
            unlinked = self.entry(i, j) < 0
            yield i[unlinked], j[unlinked]

    def _heaviest_edges(self) -> sparse.csr_array:
        """Each row's heaviest entries, as many as keep the paths within their limit."""
        most, limit = self.n_neighbours.max(initial=0), max(_MAX_PATHS, 8 * self.graph.nnz)
        while np.square(np.minimum(self.n_neighbours, most)).sum() > limit:
            most = most * 7 // 8
        order = np.lexsort((-self.graph.data, self._rows))
        kept = order[np.arange(len(order)) - self.graph.indptr[self._rows] < most]
        ends = self._rows[kept], self.graph.indices[kept]
        return sparse.csr_array((self.graph.data[kept], ends), self.graph.shape)


def _chunks(sizes: np.ndarray) -> list[slice]:
    ends = np.cumsum(sizes)
    cuts = np.searchsorted(ends, np.arange(_CHUNK, sizes.sum(), _CHUNK)).tolist()
    return [slice(*cut) for cut in pairwise(sorted({0, *cuts, len(sizes)}))]
