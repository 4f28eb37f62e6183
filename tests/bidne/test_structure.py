from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy import sparse

from tne_numba.bidne.triads import MAX_MIDDLES, sample_triads
from tne_numba.engine.adjacency import adjacency


def random_graph(n, density, seed):
    rng = np.random.default_rng(seed)
    half = np.triu((rng.random((n, n)) < density) * rng.integers(1, 5, (n, n)), 1)
    return half + half.T


def test_triads_match_brute_force():
    n, alpha = 12, 0.6
    before, after = random_graph(n, 0.3, 0), random_graph(n, 0.1, 1)
    rows = np.arange(n, dtype=np.int32)
    graphs = [adjacency(sparse.csr_array(graph)) for graph in (before, after)]
    triads = sample_triads(*graphs, rows, rows % 2, alpha, 5000, 0)
    seen = set()
    for closes, (first, last) in zip(triads.closes, pairwise(triads.bounds), strict=True):
        i, j, _ = triads.nodes[first]
        middles = np.flatnonzero(before[i] * before[j])
        assert closes == (after[i, j] > 0)
        assert last - first == (min(len(middles), MAX_MIDDLES) if closes else 1)
        assert len(set(triads.nodes[first:last, 2])) == last - first
        for (i, j, k), ties in zip(triads.nodes[first:last], triads.c[first:last], strict=True):
            xi = alpha if i % 2 != j % 2 else 1 - alpha
            assert ties == pytest.approx(xi * before[k, [i, j]] / before[k].sum())
            seen.add((min(i, j), max(i, j), k))
    assert triads.closes.any()
    assert seen == {
        (i, j, k)
        for i, j in combinations(range(n), 2)
        for k in np.flatnonzero(before[i] * before[j])
        if not before[i, j]
    }
