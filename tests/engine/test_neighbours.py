import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from tne_numba.engine import neighbours
from tne_numba.engine.neighbours import NeighbourIndex
from tne_numba.engine.workers import Workers


@pytest.mark.parametrize(("n", "n_components"), [(3, 1), (17, 5), (700, 33)])
def test_brute_force_matches_scipy(n, n_components):
    rng = np.random.default_rng(n)
    vectors = rng.normal(size=(n, n_components)).astype(np.float32)
    candidates, excluded = np.arange(0, n, 2), rng.random((n, n)) < 0.3
    index = NeighbourIndex(vectors, candidates)
    best, scores = index.search(vectors, 4, Workers(), sparse.csr_array(excluded))
    distances = cdist(vectors, vectors, "sqeuclidean")
    distances[excluded] = distances[:, 1::2] = np.inf
    expected = np.sort(np.pad(distances, [(0, 0), (0, 4)], constant_values=np.inf))[:, :4]
    np.testing.assert_allclose(-scores, expected, rtol=1e-5)
    assert ((best < 0) == np.isinf(expected)).all()
    np.testing.assert_allclose(
        np.take_along_axis(distances, best, axis=1)[best >= 0], expected[best >= 0], rtol=1e-5
    )


@pytest.mark.parametrize("n_clusters", [1, 30])
def test_the_index_keeps_its_recall_at_any_thread_count(n_clusters, monkeypatch):
    monkeypatch.setattr(neighbours, "_EXACT_PAIRS", 0)
    rng, n = np.random.default_rng(0), 6000
    centres = 3 * rng.normal(size=(n_clusters, 12))[rng.integers(n_clusters, size=n)]
    vectors = (centres + rng.normal(size=(n, 12))).astype(np.float32)
    itself = sparse.csr_array(sparse.identity(n))
    exact, _ = NeighbourIndex(vectors).search(vectors, 10, Workers(), itself)
    found = []
    for n_jobs in (1, 3):
        index = NeighbourIndex(vectors)
        with Workers(n_jobs) as workers:
            index.cluster(np.arange(n), 10, itself, workers)
            found.append(index.search(vectors, 10, workers, itself)[0])
    assert index.centroids is not None
    assert (found[0] == found[1]).all()
    assert (found[0][:, :, None] == exact[:, None]).any(axis=1).mean() >= 0.95
