import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import tne_numba as tne
from tests.mtne.planted import closing_network
from tne_numba.datasets import load, make_network
from tne_numba.evaluation.nodes import node_classification


@pytest.fixture(scope="module")
def network():
    return make_network(n_nodes=200, n_events=6000, n_communities=4)


@pytest.mark.parametrize(
    ("legs", "name"),
    [((0, 0), "x→m←y"), ((0, 1), "x→m→y"), ((1, 0), "x←m←y"), ((1, 1), "x←m→y")],
)
def test_finds_the_type_that_was_made_to_close(legs, name):
    weights = tne.MTNE().fit(closing_network(0, legs=legs)).type_weights_
    assert weights.idxmax() == name
    assert weights.sum() == pytest.approx(1)
    one_way = weights[["x→m←y", "x→m→y", "x←m←y", "x←m→y"]]
    assert weights[name] > 2 * one_way.drop(name).max()


def test_finds_the_nodes_that_were_made_to_forget_fast():
    fast = np.arange(200) % 2 == 1
    lives = tne.MTNE().fit(closing_network(0, half_lives=np.where(fast, 50, 1000))).half_lives()
    assert roc_auc_score(fast[lives.index], -lives) > 0.9


def test_half_lives_are_in_the_users_time(network):
    frame = network.events.to_frame()
    frame["time"] = np.arange(len(frame))
    ticks = tne.MTNE(n_epochs=3).fit(frame).half_lives()
    minutes = frame.assign(time=pd.Timestamp("2024-01-01") + pd.to_timedelta(frame["time"], "min"))
    dated = tne.MTNE(n_epochs=3).fit(minutes).half_lives()
    np.testing.assert_allclose(dated.dt.total_seconds(), 60 * ticks, rtol=1e-6)


def test_an_undirected_network_has_one_type(network):
    model = tne.MTNE(n_epochs=3).fit(tne.as_events(network.events.to_frame(), directed=False))
    assert model.type_weights_["x↔m↔y"] == 1


def test_the_published_term_teaches_attention_to_switch_triads_off(network):
    model = tne.MTNE.paper().fit(tne.as_events(network.events.to_frame(), directed=False))
    assert model.type_weights_["x↔m↔y"] < 1 / 9 / 4


def test_triads_lower_the_loss(network):
    with_triads = tne.MTNE().fit(network.events).loss_curve_
    without = tne.MTNE(max_triads=0).fit(network.events).loss_curve_
    assert with_triads[-1] < without[-1] < without[0]


def test_heavy_events_pull_harder():
    ring = pd.DataFrame({"source": range(20), "target": [*range(1, 20), 0], "time": 0})
    model = tne.MTNE().fit(ring.assign(weight=[10, 1] * 10))
    gaps = np.square(model.transform(ring["source"]) - model.transform(ring["target"])).sum(axis=1)
    assert gaps[::2].max() < gaps[1::2].min()


def test_an_update_places_new_nodes_where_an_old_classifier_expects_them(network):
    frame = network.events.to_frame()
    newcomers = network.labels.index[::10]
    late = frame["source"].isin(newcomers) | frame["target"].isin(newcomers)
    model = tne.MTNE().fit(frame[~late])
    classifier = LogisticRegression().fit(model.embedding_, network.labels[model.nodes_])
    old = model.nodes_.tolist()
    model.partial_fit(frame[late])  # among them, events older than the model's last
    assert model.nodes_[: len(old)].tolist() == old
    assert len(model.events_) == len(frame)
    assert classifier.score(model.transform(newcomers), network.labels[newcomers]) >= 0.9
    assert classifier.score(model.transform(old), network.labels[old]) >= 0.95


def test_an_update_leaves_far_nodes_exactly_where_they_were():
    path = pd.DataFrame({"source": range(30), "target": range(1, 31), "time": range(30)})
    model = tne.MTNE().fit(path)
    before = model.transform(range(31))
    model.partial_fit(pd.DataFrame({"source": [0], "target": [99], "time": [40]}))
    np.testing.assert_allclose(model.transform(range(5, 31)), before[5:], atol=1e-6)
    assert model.most_similar([99], k=1)["candidate"].tolist() == [0]


def test_an_update_goes_on_after_a_list_of_snapshots():
    steps = [tne.as_events(np.array([[0, 1, 0], [1, 2, 0]])).adjacency()] * 2
    model = tne.MTNE().fit(steps).partial_fit(steps)
    assert model.events_.time.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]


def test_school_classes_are_found(real_data):
    school = load("school")
    model = tne.MTNE().fit(school.events)
    assert node_classification(model.embedding_, model.nodes_, school.labels)["f1"] >= 0.96


CHANGES = {
    "n_components": 63,
    "n_epochs": 3,
    "n_negatives": 4,
    "max_triads": 1,
    "learning_rate": 0.01,
    "batch_size": 100,
    "triad_term": "published",
    "open_triads_only": True,
    "lookback": 4,
    "max_repeats": 1,
    "anneal": False,
    "init_passes": 3,
    "smoothing": 2,
    "random_state": 1,
}


def test_every_parameter_changes_the_result(network):
    assert set(tne.MTNE().get_params()) == {*CHANGES, "n_jobs", "verbose"}
    settings = [{}, *({name: value} for name, value in CHANGES.items())]
    fits = [tne.MTNE(n_epochs=2).set_params(**change).fit(network.events) for change in settings]
    assert len({fit.embedding_.tobytes() for fit in fits}) == len(settings)
