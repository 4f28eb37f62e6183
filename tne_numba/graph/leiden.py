"""Communities of one weighted graph by the Leiden method (Traag, Waltman and van Eck 2019).

It maximises modularity, Q = Σ_c (weight within c / total − (degree of c / total)²). Nodes are
visited in row order, so there is no seed.
"""

from __future__ import annotations

import numpy as np

from tne_numba.engine.adjacency import Adjacency
from tne_numba.engine.jit import kernel

_SWEEPS = 6  # over the nodes of one level, at most
_LEVELS = 20
_ENTRIES = 2_000_000  # matrix entries in one kernel call, so that Ctrl-C is heard


def leiden(graph: Adjacency, start: np.ndarray | None = None, margin: float = 0.0) -> np.ndarray:
    """An int32 community, from 0, for each row of a symmetric matrix with positive weights.

    Nodes move to the community that raises modularity most. Each community is then divided into
    well-connected parts, each part becomes a node, and the same is done again.

    Args:
        graph: The matrix.
        start: The partition to improve, as whole numbers from 0. By default each node is alone.
        margin: A node leaves its community only for a gain of this share of its degree.
    """
    n = len(graph.indptr) - 1
    node = np.arange(n, dtype=np.int32)  # of each row, at the current level
    label = node if start is None else _consecutive(start)
    if not len(graph.indices):
        return label
    degree: np.ndarray = np.zeros(n)
    linked = np.flatnonzero(np.diff(graph.indptr))
    degree[linked] = np.add.reduceat(graph.weight, graph.indptr[linked], dtype=np.float64)
    for _ in range(_LEVELS):
        alone = np.arange(len(label), dtype=np.int32)
        label = _improve(graph, degree, label, np.zeros_like(alone), margin, _SWEEPS)
        part = _improve(graph, degree, alone, label, 0.0, 1)
        count = part.max() + 1
        if count == len(part):
            break
        graph, degree, node = _aggregate(graph, part), np.bincount(part, degree), part[node]
        label, of_member = np.empty(count, dtype=np.int32), label
        label[part] = of_member
    return label[node]


def _consecutive(label: np.ndarray) -> np.ndarray:
    return np.cumsum(np.bincount(label) > 0, dtype=np.int32)[label] - 1


def _batches(ends: np.ndarray) -> list[tuple[int, int]]:
    """Ranges of rows with about `_ENTRIES` entries each, given the entries up to each row's end."""
    cuts = np.searchsorted(ends, np.arange(_ENTRIES, ends[-1], _ENTRIES)).tolist()
    return list(zip([0, *cuts], [*cuts, len(ends)], strict=True))


def _improve(
    graph: Adjacency,
    degree: np.ndarray,
    label: np.ndarray,
    parent: np.ndarray,
    margin: float,
    sweeps: int,
) -> np.ndarray:
    """The partition after local moves. Only nodes of one `parent` can join each other."""
    n, label, total = len(label), label.copy(), degree.sum()
    volume = np.bincount(label, degree, 2 * n)
    waiting, scratch = np.ones(n, dtype=bool), (np.zeros(2 * n), np.empty(n, dtype=np.int32))
    batches = _batches(graph.indptr[1:])
    for _ in range(sweeps):
        for rows in batches:
            _move(graph, degree, total, parent, margin, label, volume, waiting, *scratch, *rows)
        if not waiting.any():
            break
    return _consecutive(label)


@kernel
def _move(
    graph: Adjacency,
    degree: np.ndarray,
    total: float,
    parent: np.ndarray,
    margin: float,
    label: np.ndarray,
    volume: np.ndarray,
    waiting: np.ndarray,
    weight_to: np.ndarray,
    near: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Move each waiting node i to the c with the highest weight_to[c] − degree[i]·volume[c]/total.

    `volume` is each community's sum of degrees. Community n + i is kept for i to start a new one.
    """
    indptr, indices, weight = graph
    for i in range(first, last):
        if not waiting[i]:
            continue
        waiting[i], count = False, 0
        for e in range(indptr[i], indptr[i + 1]):
            j = indices[e]
            if j != i and parent[j] == parent[i]:
                if weight_to[label[j]] == 0:
                    near[count] = label[j]
                    count += 1
                weight_to[label[j]] += weight[e]
        best = home = label[i]
        volume[home] -= degree[i]
        share, new = degree[i] / total, len(label) + i
        best_gain = weight_to[home] - share * volume[home] + (margin + 1e-9) * degree[i]
        if best_gain < -share * volume[new]:
            best, best_gain = new, -share * volume[new]
        for k in range(count):
            gain = weight_to[near[k]] - share * volume[near[k]]
            if gain > best_gain:
                best, best_gain = near[k], gain
            weight_to[near[k]] = 0
        volume[best] += degree[i]
        label[i] = best
        if best != home:
            for e in range(indptr[i], indptr[i + 1]):
                waiting[indices[e]] |= label[indices[e]] != best


def _aggregate(graph: Adjacency, part: np.ndarray) -> Adjacency:
    """The graph with a node for each part, and the weights between two parts added up."""
    count, members = part.max() + 1, np.argsort(part, kind="stable")
    merged = Adjacency(np.zeros(count + 1, np.int64), *map(np.empty_like, graph[1:]))
    slot = np.full(count, -1, dtype=np.int64)
    for first, last in _batches(np.diff(graph.indptr)[members].cumsum()):
        _add_rows(graph, part, members[first:last], merged, slot)
    size = merged.indptr[-1]
    return Adjacency(merged.indptr, merged.indices[:size], merged.weight[:size])


@kernel
def _add_rows(
    graph: Adjacency, part: np.ndarray, members: np.ndarray, merged: Adjacency, slot: np.ndarray
) -> None:
    """Add each member's row to its part's. `slot` is where each column was last written."""
    for i in members:
        start = merged.indptr[part[i]]
        end = max(start, merged.indptr[part[i] + 1])
        for e in range(graph.indptr[i], graph.indptr[i + 1]):
            column = part[graph.indices[e]]
            if slot[column] < start:
                slot[column], merged.indices[end], merged.weight[end] = end, column, 0
                end += 1
            merged.weight[slot[column]] += graph.weight[e]
        merged.indptr[part[i] + 1] = end
