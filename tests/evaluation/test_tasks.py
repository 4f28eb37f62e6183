from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tne_numba as tne
from tne_numba import evaluation
from tne_numba.baselines import LINE
from tne_numba.evaluation import pairs
from tne_numba.evaluation.links import _non_edges
from tne_numba.evaluation.snapshots import TASKS, SnapshotTasks


@pytest.fixture(scope="module")
def network():
    return tne.datasets.make_network(400, 8000)


def events_of(*rows):
    return tne.as_events(pd.DataFrame(rows, columns=["source", "target", "time"]))


def test_labels_are_found_and_shuffled_ones_score_at_chance(network):
    model = LINE(n_components=16).fit(network.events)
    labels = network.labels
    shuffled = pd.Series(np.random.default_rng(0).permutation(labels), index=labels.index)
    real, chance = (
        evaluation.node_classification(model.embedding_, model.nodes_, classes)["f1"]
        for classes in (labels, shuffled)
    )
    assert real > 0.8
    assert chance == pytest.approx(1 / 5, abs=0.06)


def test_the_cut_is_at_four_fifths_of_the_period_and_keeps_only_new_pairs_of_known_nodes():
    early = [("a", "b", 0), ("b", "c", 1), ("c", "d", 80), ("e", "e", 3)]
    late = [("b", "a", 81), ("c", "a", 82), ("a", "c", 83), ("a", "e", 90), ("d", "z", 100)]
    split = evaluation.split_in_time(events_of(*early, *late))
    assert len(split.past) == 3
    assert [split.past.nodes[end].tolist() for end in pairs.ends(split.new)] == [["a"], ["c"]]


@pytest.mark.parametrize(("unit", "origin"), [(10**16, 10**18), (0.1, 0.3), (1 / 3, -7.0)])
def test_the_cut_ignores_the_unit_and_origin_of_time(unit, origin):
    events = events_of(*[(t, t + 1, origin + t * unit) for t in range(101)])
    assert len(evaluation.split_in_time(events).past) == 81


def test_recommendation_by_hand():
    chain = [(i, i + 1, 0) for i in range(29)]
    split = evaluation.split_in_time(events_of(*chain, (0, 2, 10), (0, 8, 10)))
    scores = evaluation.recommendation(split.past.nodes[:, None].astype(np.float32), split)
    # Node 0 ranks 2 first and 8 seventh. Node 2 ranks 0 in its top two, node 8 13th or 14th.
    assert scores["recall@5"] == pytest.approx((1 / 2 + 1 + 0) / 3)
    assert scores["precision@10"] == pytest.approx((2 + 1 + 0) / 30)
    assert scores["recall@15"] == 1


def test_vectors_and_their_model_recommend_alike(network):
    split = evaluation.split_in_time(network.events)
    model = LINE(n_components=16).fit(split.past)
    by_vectors = evaluation.recommendation(model.embedding_, split)
    assert evaluation.recommendation(model, split) == by_vectors


def test_non_edges_are_distinct_unlinked_and_across_the_sides():
    events = events_of(*[(u, 100 + i, 0) for u in range(9) for i in range(9) if (u + i) % 3])
    events = replace(events, is_target=events.nodes >= 100)
    linked = pairs.edges(events.adjacency())
    found = _non_edges(54, linked, events, np.random.default_rng(0))
    low, high = pairs.ends(found)
    assert len(set(found) - set(linked)) == len(found) == 27
    assert (events.is_target[low] != events.is_target[high]).all()


def test_looking_up_the_adjacency_solves_all_but_prediction(network):
    tasks = SnapshotTasks(network.events, 5)
    published, held_out = tasks.as_published("adjacency"), tasks.held_out("adjacency")
    assert {task for task in TASKS if published[task]["f1"] < 1} == {"prediction"}
    assert held_out["changed-reconstruction"]["f1"] == 1
    assert held_out["changed-prediction"]["precision"] == 0.5


def test_a_forecast_asks_only_about_known_nodes_at_the_snapshot_before_the_last(network):
    frame = network.events.to_frame()
    late = frame.tail(300).assign(source=10_000 + np.arange(300))
    tasks, asked = SnapshotTasks(tne.as_events(pd.concat([frame, late])), 5), []

    def spy(a, keys):
        asked.append((a, tasks.steps.events.nodes[pairs.ends(keys)[1]].max()))
        return np.zeros((len(keys), 1))

    tasks.held_out(spy, tasks=["prediction", "changed-prediction"])
    assert [a for a, _ in asked] == [3, 3]
    assert max(node for _, node in asked) < 10_000


@pytest.mark.parametrize("name", ["line", "bidne"])
def test_the_last_snapshot_never_reaches_a_held_out_fit(network, name):
    model = tne.registry.model_class(name)
    model = getattr(model, "paper", model)().set_params(n_components=8, n_epochs=3)
    frame = network.events.to_frame()
    changed = frame.copy()
    changed.loc[frame.index[-200:], "target"] = frame["target"].to_numpy()[:200]
    features = []
    for events in (frame, changed):
        steps = SnapshotTasks(tne.as_events(events), 5).steps
        features.append(steps.fit(model, 4)(3, steps.edges[0]))
    assert features[0].any()
    np.testing.assert_array_equal(*features)


def test_an_empty_snapshot_is_passed_over(noise):
    frame = noise.to_frame()
    gapped = tne.as_events(frame[~frame["time"].between(2000, 6000)])
    assert set(SnapshotTasks(gapped, 6).as_published(LINE(n_components=8))) == set(TASKS)
