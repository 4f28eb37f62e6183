import numpy as np
import pandas as pd
import pytest
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline

import tne_numba as tne
from tne_numba.datasets import make_network


@pytest.fixture(scope="module")
def data():
    return make_network(n_nodes=90, n_events=3000, n_communities=3)


@pytest.fixture(scope="module")
def model(data):
    return tne.MTNE(n_epochs=20).fit(data.events)


def test_a_pipeline_of_ids_cross_validates(data, model):
    pipeline = make_pipeline(tne.NodeVectors(model), LogisticRegression())
    assert cross_val_score(pipeline, data.labels.index.to_numpy(), data.labels).mean() > 0.9


def test_several_id_columns_stand_side_by_side(model):
    pairs = pd.DataFrame({"a": [1, 2], "b": ["3", "nobody"]})
    lookup = tne.NodeVectors(model, unknown="zeros").set_output(transform="pandas")
    table = lookup.fit_transform(pairs)
    assert (table.filter(like="a_dim") == model.transform([1, 2])).all(axis=None)
    assert (table.filter(like="b_dim") == np.array([model.transform(3)[0], np.zeros(64)])).all(
        axis=None
    )
    with pytest.raises(KeyError, match="nobody"):
        tne.NodeVectors(model).fit_transform(pairs)


def test_a_search_over_time_ordered_splits_finds_the_useful_setting(data):
    untrained = tne.MTNE(n_epochs=10, init_passes=0, smoothing=0)
    search = GridSearchCV(untrained, {"learning_rate": [1e-9, 0.05]}, cv=TimeSeriesSplit(2))
    search.fit(data.events.to_frame())
    assert search.best_params_ == {"learning_rate": 0.05}
    assert search.cv_results_["mean_test_score"] == pytest.approx([0.5, 0.8], abs=0.15)


def test_joblib_workers_give_the_same_bytes(data, model):
    fits = Parallel(2)(delayed(tne.MTNE(n_epochs=20).fit)(data.events) for _ in range(2))
    assert all((fit.embedding_ == model.embedding_).all() for fit in fits)


def test_most_similar_matches_brute_force(model):
    table = model.most_similar(k=5)
    u = model.embedding_
    gaps = np.square(u[:, None] - u).sum(axis=2) + np.diag(np.full(len(u), np.inf))
    assert table["candidate"].tolist() == model.nodes_[gaps.argsort()[:, :5]].ravel().tolist()
    np.testing.assert_allclose(-table["score"], np.sort(gaps)[:, :5].ravel(), rtol=1e-4)


def test_only_targets_are_recommended_in_a_bipartite_network():
    frame = pd.DataFrame({"source": list("aabbc"), "target": list("xyyzz"), "time": range(5)})
    table = tne.MTNE().fit(tne.as_events(frame, bipartite=True)).recommend(k=9)
    assert set(table["node"]) == set("abc")
    assert set(table["candidate"]) == set("xyz")


def test_an_update_cannot_change_the_models_shape(data):
    model = tne.MTNE(n_epochs=1).fit(data.events).set_params(n_components=8)
    with pytest.raises(tne.InputError, match="n_components was 64"):
        model.partial_fit(data.events)


def test_node_vectors_refuses_columns_in_another_order(data, model):
    pairs = data.events.to_frame()[["source", "target"]].head()
    lookup = tne.NodeVectors(model).fit(pairs)
    assert lookup.get_feature_names_out()[[0, -1]].tolist() == ["source_dim_0", "target_dim_63"]
    for other in (pairs[["target", "source"]], pairs[["source"]]):
        with pytest.raises(ValueError, match="feature names should match"):
            lookup.transform(other)
    with pytest.raises(ValueError, match="expecting 2 features"):
        tne.NodeVectors(model).fit(pairs.to_numpy()).transform([1])
