from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator

import tne_numba as tne
from tne_numba.baselines import LINE
from tne_numba.baselines.untrained import Recency
from tne_numba.evaluation import evaluate
from tne_numba.io.export import write_table


@pytest.fixture(scope="module")
def network():
    return tne.datasets.make_network(150, 3000)


@pytest.fixture(scope="module")
def fitted(network):
    return LINE(n_components=8).fit(network.events)


class Spy(BaseEstimator):
    """An estimator from outside the package, which notes the last time that it is shown."""

    shown: ClassVar[list] = []

    def fit(self, events):
        self.shown.append(events.time[-1])

    def transform(self, nodes):
        return np.random.default_rng(0).normal(size=(len(nodes), 4))


def test_the_table_has_mean_spread_and_what_the_model_saw(network):
    model = LINE(n_components=8)
    table = evaluate(model, network.events, network.labels, repeats=2)
    assert not hasattr(model, "events_")
    assert set(table.model) == {"LINE", "AdamicAdar", "Activity", "Best paths", "Best popularity"}
    assert set(table.seeds) == {2}
    own = table[table.model == "LINE"]
    assert own.groupby(["task", "protocol"]).saw_scored.first().to_dict() == {
        ("classification", "as published"): "no",
        ("links", "as published"): "yes",
        ("links", "held out"): "no",
        ("recommendation", "held out"): "no",
    }
    single = [
        evaluate(model, network.events, tasks="links", repeats=1, random_state=seed)["mean"].iloc[
            -1
        ]
        for seed in (0, 1)
    ]
    row = own.query("task == 'links' and protocol == 'as published' and metric == 'f1'").iloc[0]
    assert single[0] != single[1]
    assert (row["mean"], row["std"]) == pytest.approx((np.mean(single), np.std(single, ddof=1)))


def test_held_out_tasks_share_one_fit_that_ends_at_the_cut(network):
    Spy.shown.clear()
    evaluate(Spy(), network.events, tasks=["later-links", "recommendation"], repeats=1)
    first, last = network.events.time[[0, -1]]
    assert len(Spy.shown) == 1
    assert 0.79 < (Spy.shown[0] - first) / (last - first) <= 0.8


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".emb", ".npz", None])
def test_finished_vectors_score_as_their_model_does(network, fitted, tmp_path, suffix):
    vectors = fitted.to_frame().sample(frac=1, random_state=0)
    source = tmp_path / f"vectors{suffix}" if suffix else vectors.set_index("node")
    if suffix:
        fitted.save(source) if suffix == ".npz" else write_table(vectors, source)
    given = evaluate(source, network.events, network.labels, repeats=1)
    own = evaluate(
        fitted, network.events, network.labels, tasks=["classification", "links"], repeats=1
    )
    assert given["mean"].tolist() == pytest.approx(own["mean"].tolist())
    assert set(given.query("task == 'links'").saw_scored) == {"unknown"}


def test_finished_snapshot_vectors_score_as_their_model_does(network):
    model = tne.BiDNE(n_components=8, snapshots=4)
    models = {"model": model, "table": model.fit(network.events).to_frame()}
    table = evaluate(models, network.events, tasks="snapshots", repeats=1)
    means = table.groupby("model")["mean"].agg(list)
    assert means["table"] == pytest.approx(means["model"])
    with pytest.raises(tne.InputError, match="snapshots 0 to 5, but the vectors end at snapshot 3"):
        evaluate(models["table"], network.events, snapshots=6)


def test_a_link_model_gets_recommendation_and_streaming(network):
    table = evaluate(Recency(), network.events, repeats=1, references=False)
    assert set(table.task) == {"recommendation", "streaming"}
    assert table.set_index("metric")["mean"]["ap_random"] > 0.6


def test_a_task_without_samples_is_left_out_unless_it_was_asked_for(network, caplog):
    timeless = network.events.to_frame().assign(time=0)
    assert set(evaluate(Spy(), timeless, repeats=1).task) == {"links"}
    assert "left out recommendation" in caplog.text
    with pytest.raises(tne.InputError, match="cannot score recommendation: all events have"):
        evaluate(Spy(), timeless, tasks="recommendation")


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (Spy(), {"tasks": "clustering"}, "unknown task 'clustering'"),
        (Spy(), {"tasks": "classification"}, "needs labels"),
        (Spy(), {"labels": {"nobody": 1}}, "no label belongs to a node"),
        (Spy(), {"labels": {i: i / 7 for i in range(150)}}, "are not classes"),
        (Spy(), {"labels": [0, 1] * 75}, "Series or dict by id"),
        (Spy(), {"repeats": 0}, "repeats must be"),
        (Spy, {}, "give an estimator"),
        (Recency(), {"tasks": "links"}, "links does not apply to Recency"),
        (pd.DataFrame({"node": ["x"], "a": [1.0]}), {}, "no vector belongs to a node"),
        (pd.DataFrame({"node": [1, "1"], "a": [1.0, 2.0]}), {}, "more than one vector"),
        (pd.DataFrame({"node": [1], "a": [np.nan]}), {}, "missing or infinite"),
        (pd.DataFrame({"node": [1], "a": ["red"]}), {}, "an id and then numbers"),
    ],
)
def test_mistakes_are_named(network, model, options, message):
    with pytest.raises(tne.InputError, match=message):
        evaluate(model, network.events, **options)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("v.csv", "1,0.5,0.25\n2,0.1,0.2\n", "must be a header"),
        ("v.emb", "3 2\n1 0.5 0.25\n2 0.1 0.2\n", "counts of its rows"),
        ("v.emb", "", "cannot read vectors"),
    ],
)
def test_a_damaged_file_of_vectors_is_refused(network, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(tne.InputError, match=message):
        evaluate(tmp_path / name, network.events)
