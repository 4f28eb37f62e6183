import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import tne_numba as tne
from tne_numba.baselines.untrained import MEMORIES, Activity, AdamicAdar, EdgeBank, Recency
from tne_numba.errors import InputError
from tne_numba.evaluation.streaming import (
    average_precision,
    evaluate_streaming,
    mean_reciprocal_rank,
)

SMALL = pd.DataFrame(
    [("a", "b", 0), ("a", "b", 1), ("a", "b", 2), ("c", "b", 6), ("c", "d", 9), ("d", "a", 10)],
    columns=["source", "target", "time"],
)


@pytest.fixture(scope="module")
def events():
    return tne.datasets.make_network(n_nodes=100, n_events=4000).events


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (EdgeBank(), [1, 0, 1, 1, 0]),
        (EdgeBank("window"), [0, 0, 1, 1, 0]),
        (EdgeBank("interval"), [0, 0, 0, 1, 0]),
        (EdgeBank("frequent"), [1, 0, 0, 0, 0]),
        (Activity(share=0.2), [0, 1, 2, 1, 1]),
        (Activity(share=1), [4, 4, 2, 4, 2]),
        (AdamicAdar(), [0, 0, 0, 0, 2 / np.log(2)]),
    ],
    ids=str,
)
def test_rules_by_hand(rule, expected):
    assert rule.fit(SMALL).score_links(list("abcda"), list("badac"), 11) == pytest.approx(expected)


def test_recency_puts_pairs_before_targets():
    found = Recency().fit(SMALL).score_links(list("dcabbb"), list("adbadc"), 11)
    assert (np.diff(found) < 0).all()


@pytest.mark.parametrize("rule", [EdgeBank(), Recency(), Activity(), AdamicAdar()], ids=str)
@pytest.mark.parametrize("new_only", [False, True])
def test_rules_recommend_their_best_scores(events, rule, new_only):
    table = rule.fit(events[:600]).recommend(k=4, new_only=new_only)
    nodes, linked = rule.nodes_, rule.events_.adjacency().toarray() > 0
    for row, node in enumerate(nodes[:20]):
        others = nodes[(nodes != node) & ~(linked[row] & new_only)]
        best = np.sort(rule.score_links(node, others))[::-1][:4]
        np.testing.assert_allclose(table[table["node"] == node]["score"], best, rtol=1e-6)


def test_average_precision_is_scikit_learns_with_ties():
    positive, negative = np.random.default_rng(0).integers(5, size=(2, 50))
    expected = average_precision_score(np.repeat([1, 0], 50), np.r_[positive, negative])
    assert average_precision(positive, negative) == pytest.approx(expected)


def test_ties_count_half_and_nan_is_refused():
    assert mean_reciprocal_rank(np.array([1.0]), np.array([[2.0, 1, 1, 0]])) == 1 / 3
    with pytest.raises(InputError, match="NaN"):
        mean_reciprocal_rank(np.array([np.nan]), np.zeros((1, 2)))


def test_the_protocol_hides_nodes_and_draws_old_pairs(events):
    calls = {}

    class Spy:
        def fit(self, events):
            calls["fit"] = events.to_frame()

        def observe(self, events):
            calls["observe"] = events.to_frame()

        def score_links(self, sources, targets, times):
            calls.setdefault("score", []).append(np.reshape([sources, targets, times], (3, -1, 3)))
            return np.zeros(len(times))

    result = evaluate_streaming(Spy(), events, part="validation", n_candidates=1)
    assert (result["ap_random"], result["mrr"]) == pytest.approx((0.5, 1 / 1.5))
    frame = events.to_frame()
    first, second = frame["time"].quantile([0.7, 0.85])
    assert calls["fit"]["time"].max() <= first
    assert len(np.unique(calls["fit"][["source", "target"]])) <= 90
    assert len(calls["fit"]) + len(calls["observe"]) == (frame["time"] <= second).sum()
    for source, target, time in calls["score"]:
        assert first < time.min() and time.max() <= second
        assert (source[:, 0] == source[:, 2]).all()
        real, old = (set(zip(source[:, k], target[:, k], strict=True)) for k in (0, 1))
        earlier = {(x, y) for x, y, t in frame.values if t < time.min()}
        assert len(old) == len(source) and old <= earlier - real


def test_uniformly_random_events_score_at_chance():
    source, target = np.random.default_rng(0).integers(100, size=(2, 8000))
    noise = pd.DataFrame({"source": source, "target": target, "time": np.arange(8000)})
    assert evaluate_streaming(tne.Forecaster(), noise)["ap_random"] == pytest.approx(0.5, abs=0.04)


def test_frozen_vectors_are_scored_too(events):
    result = evaluate_streaming(tne.MTNE(n_components=16), events, max_events=400)
    assert result["ap_random"] > 0.55 and result["n_events"] <= 400


def test_one_time_cannot_be_cut():
    with pytest.raises(InputError, match="too few"):
        evaluate_streaming(Recency(), SMALL.assign(time=0))


@pytest.mark.parametrize(("name", "row"), [("uci", (76.20, 65.50)), ("enron", (83.53, 76.53))])
def test_edgebank_matches_its_published_row(real_data, name, row):
    events = tne.datasets.load(name).events
    runs = [
        evaluate_streaming(EdgeBank(memory), events, n_candidates=1, batch_memory=True)
        for memory in MEMORIES
    ]
    best = [100 * max(run[key] for run in runs) for key in ("ap_random", "ap_historical")]
    assert best == pytest.approx(row, abs=1.5)
