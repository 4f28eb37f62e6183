"""Communities of a weighted graph by the Louvain method (Blondel et al. 2008)."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from tne_numba.engine.adjacency import Adjacency, adjacency
from tne_numba.engine.jit import kernel
from tne_numba.engine.random import derive

_VISITS = 8  # a node's visits in one level, on average, at most
_LEVELS = 20


def louvain(graph: sparse.csr_array, seed: int = 0) -> np.ndarray:
    """An int32 community, from 0, for each row of a symmetric matrix. The seed fixes the result.

    Nodes move to the neighbouring community that raises modularity most; then each community
    becomes a node, and the same is done again until nothing merges.
    """
    labels = np.arange(graph.shape[0], dtype=np.int32)
    if not graph.nnz:
        return labels
    scaled = graph.data / graph.data.max()  # so that no sum of weights overflows
    graph = sparse.csr_array((scaled, graph.indices, graph.indptr), shape=graph.shape)
    for level in range(_LEVELS):
        merged = _level(graph, derive(seed, level))
        count = merged.max() + 1
        if count == graph.shape[0]:
            break
        labels = merged[labels]
        rows = np.arange(len(merged) + 1, dtype=np.int32)
        member = sparse.csr_array((np.ones_like(merged, np.float32), merged, rows))
        graph = member.T.tocsr() @ (graph @ member)
    return labels


def _level(graph: sparse.csr_array, seed: int) -> np.ndarray:
    n = graph.shape[0]
    degree = graph @ np.ones(n)
    label = np.arange(n, dtype=np.int32)
    queue = np.random.default_rng(seed).permutation(label)
    scratch = np.ones(n, dtype=bool), np.zeros(n), np.empty(n, dtype=np.int32)
    _move_nodes(adjacency(graph), degree, degree / degree.sum(), label, queue, *scratch)
    used = np.zeros(n, dtype=bool)
    used[label] = True
    return np.cumsum(used, dtype=np.int32)[label] - 1


@kernel
def _move_nodes(
    graph: Adjacency,
    degree: np.ndarray,
    share: np.ndarray,
    label: np.ndarray,
    queue: np.ndarray,
    queued: np.ndarray,
    tie: np.ndarray,
    near: np.ndarray,
) -> None:
    """Move each node to where tie − degree · share is highest, and revisit those it leaves behind.

    `share` is each community's part of all degree, and `tie` the node's weight into it.
    """
    indptr, indices, weight = graph
    n, total = len(label), 0.0
    for i in range(n):
        total += degree[i]
    head, tail = 0, n
    while head < min(tail, _VISITS * n):
        i = queue[head % n]
        head += 1
        queued[i] = False
        count = 0
        for e in range(indptr[i], indptr[i + 1]):
            if indices[e] != i and weight[e] > 0:
                c = label[indices[e]]
                if tie[c] == 0:
                    near[count] = c
                    count += 1
                tie[c] += weight[e]
        best = home = label[i]
        share[home] -= degree[i] / total
        best_gain = tie[home] - degree[i] * share[home] + 1e-9 * degree[i]
        for k in range(count):
            c = near[k]
            gain = tie[c] - degree[i] * share[c]
            if gain > best_gain:
                best, best_gain = c, gain
            tie[c] = 0
        share[best] += degree[i] / total
        label[i] = best
        if best != home:
            for e in range(indptr[i], indptr[i + 1]):
                j = indices[e]
                if not queued[j] and label[j] != best:
                    queue[tail % n], queued[j] = j, True
                    tail += 1
