from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import tne_numba as tne
from tests.base.released.make import HERE
from tne_numba.datasets import load, make_network
from tne_numba.evaluation.nodes import node_classification


def after_fifty_updates(frame):
    """A fit on the first half and 50 updates, and the vectors of that first fit."""
    cuts = np.linspace(len(frame) // 2, len(frame), 51).astype(int)
    model = tne.MTNE().fit(frame[: cuts[0]])
    first = model.embedding_
    for start, stop in pairwise(cuts):
        model.partial_fit(frame[start:stop], overlap="keep")
    return model, first


def recall(model, future):
    """The mean share of a sender's next partners that are among its ten nearest nodes."""
    pairs = future[["source", "target"]].drop_duplicates()
    pairs = pairs[pairs.isin(model.nodes_).all(axis=1)]
    near = model.most_similar(pairs["source"].unique())
    offered = pd.MultiIndex.from_frame(near[["node", "candidate"]])
    hits = pd.Series(pd.MultiIndex.from_frame(pairs).isin(offered))
    return hits.groupby(pairs["source"].to_numpy()).mean().mean()


def test_fifty_updates_are_as_good_as_one_fit():
    network = make_network(n_nodes=500, n_events=25_000, n_communities=8, mixing=0.3)
    frame = network.events.to_frame()
    past, future = frame[:15_000], frame[15_000:]
    whole, (model, first) = tne.MTNE().fit(past), after_fifty_updates(past)
    assert recall(model, future) > 0.95 * recall(whole, future)
    f1 = [node_classification(m.embedding_, m.nodes_, network.labels)["f1"] for m in (model, whole)]
    assert f1[0] > 0.95 * f1[1]
    assert model.half_lives().median() == pytest.approx(whole.half_lives().median(), rel=0.05)
    labels = network.labels[model.nodes_]
    old_classifier = LogisticRegression().fit(first, labels[: len(first)])
    assert old_classifier.score(model.embedding_, labels) > 0.95


def test_fifty_updates_on_uci(real_data):
    frame = load("uci").events.to_frame()
    past, future = frame[:45_000], frame[45_000:]
    whole, (model, _) = tne.MTNE().fit(past), after_fifty_updates(past)
    assert recall(model, future) > 0.95 * recall(whole, future)
    assert model.half_lives().median() == pytest.approx(whole.half_lives().median(), rel=0.05)


def test_an_update_places_new_nodes_where_an_old_classifier_expects_them():
    network = make_network(n_nodes=200, n_events=6000, n_communities=4)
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


def test_a_small_update_moves_the_vectors_little():
    frame = make_network(n_nodes=500, n_events=10_000).events.to_frame()
    model = tne.MTNE().fit(frame)
    before = model.embedding_
    model.partial_fit(pd.DataFrame({"source": [0], "target": [999], "time": [frame["time"].max()]}))
    assert np.linalg.norm(model.embedding_[:-1] - before) < 0.1 * np.linalg.norm(before)
    assert model.most_similar([999], k=1)["candidate"].tolist() == [0]


def test_an_update_goes_on_after_a_list_of_snapshots():
    steps = [tne.as_events(np.array([[0, 1, 0], [1, 2, 0]])).adjacency()] * 2
    model = tne.MTNE().fit(steps).partial_fit(steps, overlap="keep")
    assert model.events_.time.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize("name", ["mtne.dates", "mtne-paper.dates"])
def test_a_file_from_before_triad_dropout_goes_on_without_it(name):
    model = tne.load(HERE / "format-1" / f"{name}.npz")
    assert model.triad_dropout == 0
