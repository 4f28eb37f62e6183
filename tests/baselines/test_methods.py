"""What each of the eight trained baselines must do."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import tne_numba as tne
from tne_numba.baselines import HTNE, LINE, M2DNE, TNE, DeepWalk, DynamicTriad, GraRep, Node2Vec
from tne_numba.datasets import make_network
from tne_numba.evaluation.nodes import node_classification

METHODS = [DeepWalk, Node2Vec, LINE, GraRep, TNE, DynamicTriad, HTNE, M2DNE]
each_method = pytest.mark.parametrize("method", METHODS)
OTHER_VALUES = {
    "n_components": 5,
    "n_epochs": 3,
    "n_negatives": 4,
    "learning_rate": 0.01,
    "batch_size": 50,
    "random_state": 1,
    "walk_length": 7,
    "window": 2,
    "p": 3,
    "q": 3,
    "order": "both",
    "n_steps": 2,
    "max_entries": 5,
    "snapshots": 3,
    "smoothness": 2,
    "margin": 0.2,
    "init_passes": 0,
    "beta_triad": 0,
    "beta_growth": 0,
    "n_neighbours": 1,
}


@cache
def network(n_nodes=120, n_events=4000):
    return make_network(n_nodes, n_events, 3)


def quick(method, **params):
    model = method(n_components=8, n_jobs=1)
    if "n_epochs" in model.get_params():
        model.set_params(n_epochs=2)
    return model.set_params(**params)


def frame(source, target, time=None, **more):
    time = np.arange(len(source)) if time is None else time
    return pd.DataFrame({"source": source, "target": target, "time": time, **more})


def gaps(vectors):
    return np.square(vectors[:, None] - vectors).sum(axis=2)


@each_method
def test_defaults_find_planted_communities(method):
    model = method(n_jobs=1).fit(network().events)
    labels = network().labels[model.nodes_].to_numpy()
    nearest = np.argsort(gaps(model.embedding_), axis=1)[:, 1]
    assert np.mean(labels[nearest] == labels) > 0.8
    assert method is GraRep or model.loss_curve_[-1] < model.loss_curve_[0]


@each_method
def test_threads_change_no_byte(method):
    events = network(6000, 60_000).events
    params = {"snapshots": 2} if method in (TNE, DynamicTriad) else {}
    params |= {"max_entries": 10} if method is GraRep else {}
    found = set()
    for threads in (1, 3):
        with threadpool_limits(threads):
            model = quick(method, n_components=32, n_jobs=threads, **params).fit(events)
        found.add(model.embedding_.tobytes() + model.loss_curve_.tobytes())
    assert len(found) == 1


@each_method
def test_each_parameter_changes_the_result_and_is_checked(method):
    events = network().events
    usual = quick(method).fit(events).embedding_
    for name in method().get_params().keys() - {"n_jobs", "verbose", "stride"}:
        other = quick(method, **{name: OTHER_VALUES[name]}).fit(events).embedding_
        assert not np.array_equal(usual, other), name
        with pytest.raises(tne.InputError, match=f"^{name} must"):
            quick(method, **{name: -1}).fit(events)


@each_method
def test_a_saved_model_comes_back_the_same(method, tmp_path):
    model = quick(method).fit(network().events)
    model.save(tmp_path / "model.npz")
    loaded = tne.load(tmp_path / "model.npz")
    assert loaded.get_params() == model.get_params()
    assert loaded.to_frame().equals(model.to_frame())


@each_method
def test_groups_that_only_the_weights_tell_are_found(method):
    linked = np.triu(np.random.default_rng(0).random((80, 80)) < 0.5, 1)
    source, target = np.tile(np.nonzero(linked), 2)
    inside = source % 4 == target % 4
    events = frame(source, target, np.repeat([0, 1], len(source) // 2), weight=1 + 30 * inside)
    length = gaps(method(16, n_jobs=1).fit(events).transform(range(80)))[source, target]
    assert length[inside].mean() < 0.8 * length[~inside].mean()


ODD_NETWORKS = {
    "one event": frame([0], [1]),
    "one pair": frame([0] * 3000, [1] * 3000),
    "one time": frame([0, 1, 2], [1, 2, 0], 5),
    "strangers": frame([0, 2, 4], [1, 3, 5]),
    "star": frame([0] * 3000, range(1, 3001)),
    "long silence": frame([0, 1, 2, 0], [1, 2, 3, 3], [0, 1, 2, 10**6]),
    "long period": frame([0, 1, 2, 0], [1, 2, 3, 3], [-(2**61), 0, 2, 2**61]),
    "wild weights": frame([0, 0, 1, 2], [1, 1, 2, 3], [0, 0, 0, 1], weight=[9e29, 9e29, 2e-30, 1]),
}


@each_method
@pytest.mark.parametrize("name", ODD_NETWORKS)
@pytest.mark.filterwarnings("error")
def test_odd_networks_give_finite_vectors(method, name):
    for n_components in (1, 20):
        model = quick(method, n_components=n_components).fit(ODD_NETWORKS[name])
        assert model.embedding_.shape == (len(model.nodes_), n_components)
        assert np.abs(model.embedding_).max() < 100


@pytest.mark.parametrize("method", [HTNE, M2DNE])
def test_hawkes_models_read_times_but_not_their_unit(method):
    events = network().events.to_frame()
    events["time"] = np.arange(len(events))
    usual, shifted, warped = (
        quick(method).fit(events.assign(time=time)).embedding_
        for time in (events.time, 1000 * events.time + 10**15, events.time**2)
    )
    assert np.array_equal(usual, shifted)
    assert not np.allclose(usual, warped)


@pytest.mark.parametrize(("method", "causal"), [(TNE, True), (DynamicTriad, False)])
def test_only_tne_is_causal(method, causal):
    graphs = quick(method, snapshots=4).fit(network().events).graphs_
    short, long = (quick(method).fit(graphs.head(count)) for count in (3, 4))
    assert np.array_equal(short.embedding_, long.transform(short.nodes_, snapshot=2)) == causal


@pytest.mark.parametrize("method", [TNE, DynamicTriad])
def test_smoothness_holds_vectors_still(method):
    loose, tight = (
        method(snapshots=4, smoothness=smoothness).fit(network().events).drift().distance.mean()
        for smoothness in (0, 5)
    )
    assert tight < loose / 2


def test_tne_rows_are_non_negative_and_of_unit_length():
    vectors = quick(TNE).fit(network().events).embedding_
    assert vectors.min() >= 0
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)


def test_dynamictriad_compares_nodes_last_seen_in_different_snapshots():
    data = make_network(600, 5000, 3, mixing=0.05)
    model = DynamicTriad(snapshots=40).fit(data.events)
    assert node_classification(model.embedding_, model.nodes_, data.labels)["f1"] > 0.9
