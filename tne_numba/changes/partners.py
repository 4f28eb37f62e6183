"""Each node's partners, snapshot by snapshot, and a vector that describes each partner."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from tne_numba.changes.communities import edge_strength
from tne_numba.graph.snapshots import Snapshots

COMMUNITY_WEIGHT = 0.5  # in a partner's vector, beside 1 for itself and 1 for its own partners
HALF_CONTEXT = 5  # see `partner_vectors`
_DIMENSIONS = (64, 256)  # of those vectors, in a large and a small network
_SMALL = 200_000  # entries


class Partners(NamedTuple):
    """A row for each node and each snapshot in which it is active, by node and then by time."""

    first_row: np.ndarray  # node i has the rows first_row[i]:first_row[i + 1]
    distinct: np.ndarray  # each node's number of distinct partners
    node: np.ndarray  # of each row
    snapshot: np.ndarray  # likewise
    indptr: np.ndarray  # row r has the entries indptr[r]:indptr[r + 1]
    partner: np.ndarray  # of each entry
    weight: np.ndarray  # likewise
    community: np.ndarray  # the partner's, at that time


def list_partners(graphs: Snapshots, labels: list[np.ndarray]) -> Partners:
    """The partners in the snapshots that `labels`, their active nodes' communities, cover.

    Where snapshots overlap, an event counts once: in the last one that starts before it.
    """
    n, parts = graphs.events.n_nodes, []
    disjoint, periods = graphs, graphs.periods
    if periods.stride < periods.width:
        disjoint = Snapshots(graphs.events, replace(periods, width=periods.stride))
    community = np.full(n, -1, dtype=np.int32)
    for b in range(len(disjoint) if len(labels) == len(graphs) else len(labels)):
        a, active, graph = min(b, len(labels) - 1), disjoint.active(b), disjoint.local(b)
        community[graphs.active(a)] = labels[a]
        partner = active[graph.indices]
        rows = active, np.full(len(active), a, dtype=np.int32), np.diff(graph.indptr)
        parts.append((*rows, partner, edge_strength(graph), community[partner]))
    node, snapshot, size, *entries = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(node, kind="stable")
    indptr = np.append(0, size[order].cumsum(dtype=np.int64))
    moved = np.repeat((size.cumsum() - size)[order] - indptr[:-1], size[order])
    moved += np.arange(len(moved))
    first_row = np.append(0, np.bincount(node, minlength=n).cumsum())
    partner, weight, community = (values[moved] for values in entries)
    linked = sparse.csr_array((weight, partner, indptr[first_row]), shape=(n, n), copy=True)
    linked.sum_duplicates()
    distinct = np.diff(linked.indptr).astype(np.int32)
    return Partners(
        first_row, distinct, node[order], snapshot[order], indptr, partner, weight, community
    )


def partner_vectors(partners: Partners) -> np.ndarray:
    """A unit vector for each node, the same at all times, so that similar partners count as alike.

    It adds up a random projection of the node itself, the mean of that over its partners, and one
    of its latest community. Each is centred, so that what all nodes share counts for nothing.
    The last two say little of a node with few partners, and count half at `HALF_CONTEXT` + 1.
    """
    n, random = len(partners.first_row) - 1, np.random.default_rng(0)
    entries = partners.weight, partners.partner, partners.indptr[partners.first_row]
    graph = sparse.csr_array(entries, shape=(n, n))
    degree = np.maximum(graph.sum(axis=1), 1e-6, dtype=np.float32)
    width = _DIMENSIONS[graph.nnz < _SMALL]

    def projection(count: int) -> np.ndarray:
        if count <= width:
            return np.eye(count, width, dtype=np.float32)
        return random.standard_normal((count, width), dtype=np.float32)

    def centred(rows: np.ndarray) -> np.ndarray:
        mean = np.einsum("i,ij->j", degree / degree.sum(), rows)
        return normalize(rows - mean, copy=False)

    latest = np.full(n, -1, dtype=np.int64)
    time = np.repeat(partners.snapshot.astype(np.int64), np.diff(partners.indptr))
    np.maximum.at(latest, partners.partner, time << 32 | partners.community + 1)
    numbers, community = np.unique(latest & (2**32 - 1), return_inverse=True)
    own = projection(n) / np.sqrt(degree)[:, None]
    context = centred(graph @ own / degree[:, None])
    context += COMMUNITY_WEIGHT * centred(projection(len(numbers))[community])
    others = np.maximum(partners.distinct - 1, 0).astype(np.float32)
    return normalize(centred(own) + (others / (others + HALF_CONTEXT))[:, None] * context)


def main_communities(partners: Partners, rows: np.ndarray, decay: float) -> np.ndarray:
    """The commonest community of a node's partners before each of `rows`, and from it on: (2, m).

    `rows` are of distinct nodes. A snapshot counts `decay` times as much as the next nearer one.
    """
    cut = np.full(len(partners.first_row) - 1, -1)
    cut[partners.node[rows]] = np.arange(len(rows))
    row = np.repeat(np.arange(len(partners.node)), np.diff(partners.indptr))
    entries = np.flatnonzero((cut[partners.node] >= 0)[row])
    if not len(entries):
        return np.empty((2, 0), dtype=np.int32)
    which = cut[partners.node[row[entries]]]
    offset = row[entries] - rows[which]
    votes = partners.weight[entries] * decay ** np.abs(offset + 0.5)
    cells = which + len(rows) * (offset >= 0), partners.community[entries] + 1
    return sparse.csr_array((votes, cells)).argmax(axis=1).reshape(2, -1).astype(np.int32) - 1
