"""A sample of one snapshot's open triads, and whether the next snapshot closes them."""

from __future__ import annotations

import numpy as np

from tne_numba.bidne.loss import Triads, influence
from tne_numba.engine.adjacency import Adjacency, position
from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.random import below

MAX_MIDDLES = 8  # common neighbours kept for a pair that closes
_DRAWS_A_CALL = 16384  # so that Ctrl-C is heard
_MAX_SCAN = 256  # neighbours looked through to find them, so that two hubs cost no more


def sample_triads(
    before: Adjacency,
    after: Adjacency,
    later_row: np.ndarray,
    community: np.ndarray,
    alpha: float,
    count: int,
    seed: int,
) -> Triads:
    """Draw `count` times an edge k – i of `before` and another neighbour j of k; keep open ones.

    A pair that stays open adds a loss for each triad, so the drawn one stands alone. A pair that
    closes has one loss for all its common neighbours, so they are looked up. `later_row` gives
    each node's row in `after`, or −1.
    """
    room = count + count // 2 + MAX_MIDDLES
    nodes, c = np.empty((room, 3), np.int32), np.empty((room, 2), np.float32)
    found = Triads(nodes, c, np.zeros(count + 1, np.int32), np.empty(count, bool))
    row = np.repeat(np.arange(len(community), dtype=np.int32), np.diff(before.indptr))
    degree = np.bincount(row, before.weight, len(community)).astype(np.float64)
    args, n = (before, row, degree, after, later_row, community, float(alpha), seed, found), 0
    for start in range(0, count, _DRAWS_A_CALL):
        n = _draw(start, min(start + _DRAWS_A_CALL, count), n, *args)
    size = found.bounds[n]
    return Triads(nodes[:size], c[:size], found.bounds[: n + 1], found.closes[:n])


@kernel
def _draw(
    start: int,
    stop: int,
    n_pairs: int,
    before: Adjacency,
    row: np.ndarray,
    degree: np.ndarray,
    after: Adjacency,
    later_row: np.ndarray,
    community: np.ndarray,
    alpha: float,
    seed: int,
    found: Triads,
) -> int:
    """Add the draws `start:stop` to the `n_pairs` found so far; return the new number."""
    t = int(found.bounds[n_pairs])
    for draw in range(start, stop):
        e_i = below(seed, 2 * draw, len(row))
        k = row[e_i]
        others = before.indptr[k + 1] - before.indptr[k] - 1
        e_j = before.indptr[k] + below(seed, 2 * draw + 1, others)
        e_j += e_j >= e_i
        if others == 0 or t + MAX_MIDDLES > len(found.nodes):
            continue
        i, j = before.indices[e_i], before.indices[e_j]
        if position(before, i, j) >= 0:
            continue
        xi, first = influence(community, i, j, alpha), t
        _put(found, t, i, j, k, xi / degree[k], before.weight[e_i], before.weight[e_j])
        t += 1
        stay = later_row[i] >= 0 and later_row[j] >= 0
        closes = stay and position(after, later_row[i], later_row[j]) >= 0
        if closes:
            if before.indptr[i + 1] - before.indptr[i] > before.indptr[j + 1] - before.indptr[j]:
                i, j = j, i
            for e_i in range(before.indptr[i], before.indptr[i + 1]):
                if t - first == MAX_MIDDLES or e_i - before.indptr[i] == _MAX_SCAN:
                    break
                m = before.indices[e_i]
                e_j = position(before, j, m)
                if e_j >= 0 and m != k:
                    _put(found, t, i, j, m, xi / degree[m], before.weight[e_i], before.weight[e_j])
                    t += 1
        found.closes[n_pairs] = closes
        n_pairs += 1
        found.bounds[n_pairs] = t
    return n_pairs


@inline
def _put(found: Triads, t: int, i: int, j: int, k: int, by: float, w_i: float, w_j: float) -> None:
    found.nodes[t, 0], found.nodes[t, 1], found.nodes[t, 2] = i, j, k
    found.c[t, 0], found.c[t, 1] = by * w_i, by * w_j
