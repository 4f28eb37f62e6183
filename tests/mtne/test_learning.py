import numpy as np
import pandas as pd
import pytest

import tne_numba as tne
from tests.mtne.planted import closing_network
from tne_numba.datasets import load, make_network
from tne_numba.engine.trainer import converged
from tne_numba.evaluation.nodes import node_classification
from tne_numba.mtne import defaults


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


def test_an_undirected_network_has_one_type(network):
    model = tne.MTNE(n_epochs=3).fit(tne.as_events(network.events.to_frame(), directed=False))
    assert model.type_weights_["x↔m↔y"] == 1


def test_the_published_term_teaches_attention_to_switch_triads_off(network):
    model = tne.MTNE.paper(n_epochs=20).fit(
        tne.as_events(network.events.to_frame(), directed=False)
    )
    assert model.type_weights_["x↔m↔y"] < 1 / 9 / 4


def test_the_paper_preset_stops_when_the_loss_is_flat(network):
    events = network.events[:1500]
    losses = tne.MTNE.paper(n_components=16).fit(events).loss_curve_
    assert converged(losses, 0.005)
    assert not converged(losses[:-1], 0.005)
    longer = tne.MTNE.paper(n_components=16, n_epochs=2 * len(losses)).fit(events).loss_curve_
    assert len(longer) == 2 * len(losses)
    assert losses[-10:].mean() - longer[-10:].mean() < 0.02 * (losses[0] - longer[-1])


def test_a_fit_that_ends_before_it_converges_says_so(network, monkeypatch, caplog):
    monkeypatch.setattr(defaults, "MAX_EPOCHS", 3)
    tne.MTNE.paper().fit(network.events)
    assert "had not converged after 3 epochs" in caplog.text


def test_a_huge_network_seeks_triads_among_its_latest_events(network, monkeypatch):
    whole = tne.MTNE().fit(network.events)
    monkeypatch.setattr(defaults, "_FULL_HISTORY", 100)
    model = tne.MTNE().fit(network.events)
    assert whole.loss_curve_[-1] < model.loss_curve_[-1]
    assert node_classification(model.embedding_, model.nodes_, network.labels)["f1"] > 0.95
    assert 0 < model.half_life_table()["n_events"].sum() < len(network.events) / 4


def test_triads_lower_the_loss(network):
    with_triads = tne.MTNE().fit(network.events).loss_curve_
    without = tne.MTNE(max_triads=0).fit(network.events).loss_curve_
    assert with_triads[-1] < without[-1] < without[0]


def test_heavy_events_pull_harder():
    ring = pd.DataFrame({"source": range(20), "target": [*range(1, 20), 0], "time": 0})
    model = tne.MTNE().fit(ring.assign(weight=[10, 1] * 10))
    gaps = np.square(model.transform(ring["source"]) - model.transform(ring["target"])).sum(axis=1)
    assert gaps[::2].max() < gaps[1::2].min()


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
    "triad_dropout": 0.5,
    "open_triads_only": True,
    "lookback": 4,
    "max_repeats": 1,
    "anneal": False,
    "init_passes": 3,
    "smoothing": 2,
    "random_state": 1,
}


def test_every_parameter_changes_the_result(network):
    assert set(tne.MTNE().get_params()) == {*CHANGES, "tol", "n_jobs", "verbose"}
    settings = [{}, *({name: value} for name, value in CHANGES.items())]
    fits = [tne.MTNE(n_epochs=2).set_params(**change).fit(network.events) for change in settings]
    assert len({fit.embedding_.tobytes() for fit in fits}) == len(settings)


def test_the_published_term_trains_every_sample_with_its_triads(network):
    auto, none = (
        tne.MTNE(n_epochs=2, triad_term="published", triad_dropout=share).fit(network.events)
        for share in ("auto", 0)
    )
    assert auto.embedding_.tobytes() == none.embedding_.tobytes()


def test_the_start_does_not_collapse_on_a_cycle_with_two_sides():
    cycle = pd.DataFrame({"source": range(4), "target": [1, 2, 3, 0], "time": range(4)})
    u = tne.MTNE(4, n_epochs=1).fit(cycle).transform(range(4))
    assert np.linalg.norm(u[0] - u[2]) > np.linalg.norm(u[0] - u[1]) > 0.1


def test_a_larger_network_never_has_fewer_samples_with_triads():
    sizes = np.geomspace(1e3, 1e8, 40).astype(int)
    shares = 1 - np.array([defaults.auto_triad_dropout(n) for n in sizes])
    assert (np.diff(shares * sizes) > -1e-6).all()
    assert shares[[0, -1]] == pytest.approx([0.15, 0.08])
