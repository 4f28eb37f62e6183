import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from tne_numba import InputError
from tne_numba.plots import projection
from tne_numba.plots.projection import fit_projection


def blobs(n, n_classes):
    random = np.random.default_rng(0)
    classes = random.integers(n_classes, size=n)
    vectors = random.normal(size=(n_classes, 32))[classes] + 0.7 * random.normal(size=(n, 32))
    return vectors.astype(np.float32), classes


def purity(places, classes):
    return np.mean(classes[KDTree(places).query(places, 6)[1][:, 1:]] == classes[:, None])


def test_tsne_parts_clusters_that_pca_overlaps_also_beyond_the_landmarks(monkeypatch):
    monkeypatch.setattr(projection, "LANDMARKS", 600)
    vectors, classes = blobs(5000, 20)
    assert purity(fit_projection(vectors)(vectors), classes) > 0.97
    assert purity(fit_projection(vectors, "pca")(vectors), classes) < 0.8


def test_tight_clusters_do_not_shrink_to_points():
    vectors, classes = blobs(100, 4)
    vectors = (100 * np.eye(32)[classes] + vectors).astype(np.float32)
    places = fit_projection(vectors)(vectors)
    assert purity(places, classes) == 1
    assert all(places[classes == c].std(axis=0).min() > 0.02 * places.std() for c in range(4))


def test_a_vectors_place_depends_on_it_alone():
    vectors, _ = blobs(200, 3)
    np.testing.assert_allclose(
        fit_projection(vectors)(vectors[7:9]), fit_projection(vectors)(vectors)[7:9], atol=1e-9
    )


def test_pca_keeps_the_distances_of_a_plane():
    vectors = np.pad(blobs(50, 3)[0][:, :2], ((0, 0), (3, 3)))
    places = fit_projection(vectors, "pca")(vectors)
    np.testing.assert_allclose(pdist(places), pdist(vectors), atol=1e-5)


@pytest.mark.parametrize("shape", [(2, 1), (13, 1), (13, 8), (60, 2)])
@pytest.mark.parametrize("spread", [0, 1e-12, 1e12])
def test_few_or_equal_vectors_get_finite_places(shape, spread):
    vectors = spread * np.random.default_rng(0).normal(size=shape).astype(np.float32)
    project = fit_projection(vectors)
    assert project(vectors).shape == (len(vectors), 2) and np.isfinite(project(vectors)).all()
    assert project(vectors[:0]).shape == (0, 2)


def test_an_unknown_method_is_refused():
    with pytest.raises(InputError, match="projection must be 'tsne' or 'pca'"):
        fit_projection(np.eye(3), "umap")
