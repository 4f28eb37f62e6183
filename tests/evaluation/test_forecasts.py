import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.metrics import average_precision_score

import tne_numba as tne
from tne_numba.baselines import LINE
from tne_numba.baselines.untrained import MEMORIES, EdgeBank, Recency
from tne_numba.evaluation import (
    backtest,
    evaluate,
    evaluate_ranking,
    evaluate_streaming,
    mean_reciprocal_rank,
)
from tne_numba.evaluation.metrics import average_precision
from tne_numba.evaluation.streaming import EVENT, HISTORICAL, INDUCTIVE, RANDOM, training_mask


@pytest.fixture(scope="module")
def events():
    return tne.datasets.make_network(n_nodes=100, n_events=3000).events


def frame_of(*rows):
    return pd.DataFrame(rows, columns=["source", "target", "time"])


class SeenPairs(BaseEstimator):
    """A scorer from outside the package that pays no heed to time."""

    def fit(self, events):
        self.seen_ = set()
        return self.observe(events)

    def observe(self, events):
        self.seen_ |= set(zip(*events.nodes[[events.source, events.target]], strict=True))
        return self

    def score_links(self, sources, targets, times):
        return np.array([pair in self.seen_ for pair in zip(sources, targets, strict=True)], float)


def test_average_precision_is_scikit_learns_with_ties():
    positive, negative = np.random.default_rng(0).integers(5, size=(2, 50))
    expected = average_precision_score(np.repeat([1, 0], 50), np.r_[positive, negative])
    assert average_precision(positive, negative) == pytest.approx(expected)


def test_ties_count_half_and_nan_is_refused():
    assert mean_reciprocal_rank(np.array([1.0]), np.array([[2.0, 1, 1, 0]])) == 1 / 3
    with pytest.raises(tne.InputError, match="NaN"):
        mean_reciprocal_rank(np.array([np.nan]), np.zeros((1, 2)))


@pytest.mark.parametrize("protocol", [evaluate_streaming, evaluate_ranking])
def test_a_scorer_that_ignores_time_gets_only_the_past(events, protocol):
    frame = events.to_frame()
    frame["time"] = np.arange(len(frame)) // 3
    plain, careful = (protocol(model, frame) for model in (SeenPairs(), EdgeBank()))
    assert plain | {"fit_seconds": 0} == careful | {"fit_seconds": 0}


def test_streaming_hides_nodes_and_draws_each_kind_of_negative(events):
    calls = {"score": []}

    class Spy(tne.FiltersByTime):
        def fit(self, events):
            calls["fit"] = events.to_frame()

        def observe(self, events):
            calls["observe"] = events.to_frame()

        def score_links(self, sources, targets, times):
            calls["score"].append(np.reshape([sources, targets, times], (3, -1, RANDOM + 1)))
            return np.zeros(len(times))

    result = evaluate_streaming(Spy(), events, part="validation", n_candidates=1)
    assert (result["ap_random"], result["mrr"]) == pytest.approx((0.5, 1 / 1.5))
    frame = events.to_frame()
    first, second = frame["time"].quantile([0.7, 0.85])
    assert calls["fit"]["time"].max() <= first
    assert len(np.unique(calls["fit"][["source", "target"]])) <= 90
    assert len(calls["fit"]) + len(calls["observe"]) == (frame["time"] <= second).sum()
    old = {(x, y) for x, y, t in frame.values if t <= first}
    for source, target, time in calls["score"]:
        assert first < time.min() and time.max() <= second
        assert (source[:, EVENT] == source[:, RANDOM]).all()
        real, historical, inductive = (
            set(zip(source[:, k], target[:, k], strict=True))
            for k in (EVENT, HISTORICAL, INDUCTIVE)
        )
        earlier = {(x, y) for x, y, t in frame.values if t < time.min()} - real
        assert len(historical) == len(source) and historical <= earlier
        assert not inductive & real
        assert len(inductive & (earlier - old)) == min(len(source), len(earlier - old))


def test_full_ranking_by_hand():
    early = [("a", "x", t) for t in range(15)] + [("b", "y", 15), ("b", "z", 16)]
    late = [("a", "y", 20), ("a", "x", 20), ("b", "y", 21)]
    found = evaluate_ranking(EdgeBank(), frame_of(*early, *late))
    # At time 20, x and y do not compete: x is first, and y ties with z. Then y ties with z again.
    assert found["mrr"] == pytest.approx((1 + 1 / 1.5 + 1 / 1.5) / 3)
    assert (found["n_negatives"], found["n_events"]) == (2, 3)


def test_the_table_names_each_mrr_s_negatives(events):
    table = evaluate(Recency(), events, tasks=["streaming", "ranking"], repeats=1, max_events=200)
    negatives = table.query("model == 'Recency' and metric == 'mrr'")["negatives"]
    assert negatives.tolist() == [20, len(np.unique(events.target)) - 1]


def test_a_dask_cluster_gives_the_figures_of_one_machine(events):
    distributed = pytest.importorskip("distributed")
    models = [Recency(), LINE(n_components=8)]
    options = {
        "tasks": ["recommendation", "streaming", "ranking", "backtest"],
        "period": (events.time[-1] - events.time[0]).item() / 20,
        "repeats": 1,
        "references": False,
    }
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        spread = evaluate(models, events, scheduler=cluster.scheduler_address, **options)
        assert cluster.scheduler.n_tasks > 0
    assert spread.to_csv() == evaluate(models, events, **options).to_csv()


def test_frozen_vectors_are_scored_too(events):
    result = evaluate_streaming(LINE(n_components=16), events, max_events=400)
    assert result["ap_random"] > 0.55 and result["n_events"] <= 400


def test_one_time_cannot_be_cut(events):
    with pytest.raises(tne.InputError, match="too few"):
        evaluate_streaming(Recency(), events.to_frame().assign(time=0))


def test_a_backtest_by_hand():
    early = [("a", "b", t) for t in range(15)] + [("c", "d", 15), ("b", "c", 16)]
    late = [("a", "b", 17), ("a", "d", 18), ("a", "d", 20)]
    found = backtest(Recency(), frame_of(*early, *late), period=2, k=1)
    # First b is listed and is one of two partners. Then d, which was observed, is the only one.
    assert found.periods["recall@1"].tolist() == [0.5, 1]
    assert found.scores == {"precision@1": 1, "recall@1": 0.75} | {
        "new_precision@1": 0,
        "new_recall@1": 0,
    }


@pytest.mark.parametrize("dated", [False, True])
def test_a_backtest_tells_true_probabilities_from_false_ones(noise, dated):
    class Poisson(Recency):
        factor = 1

        def predict_proba(self, sources, targets, within):
            span = pd.Timedelta(within).total_seconds() if dated else within
            return np.full(len(sources), self.factor * -np.expm1(-span / 200**2))

    frame, bold = noise.to_frame(), Poisson()
    frame["time"] = pd.to_datetime(frame["time"], unit="s") if dated else frame["time"]
    bold.factor = 20
    right, wrong = (
        backtest(model, frame, period="600s" if dated else "600") for model in (Poisson(), bold)
    )
    assert right.scores["calibration_error"] < 0.01 and wrong.scores["calibration_error"] > 0.25
    assert right.calibration.groupby("lists").size().to_dict() == {"active": 10, "previous": 10}


def test_a_model_without_history_is_trained_on_in_a_backtest(events):
    assert backtest(LINE(n_components=16), events, max_periods=2).scores["recall@10"] > 0.2


def test_the_hidden_nodes_ignore_the_type_of_the_ids(events):
    as_text = tne.as_events(events.to_frame().astype({"source": str, "target": str}))
    assert (training_mask(events) == training_mask(as_text)).all()


@pytest.mark.parametrize(("name", "row"), [("uci", (76.20, 65.50)), ("enron", (83.53, 76.53))])
def test_edgebank_matches_dyglib_s_row(real_data, name, row):
    events = tne.datasets.load(name).events
    runs = [
        evaluate_streaming(EdgeBank(memory), events, n_candidates=1, batch_memory=True)
        for memory in MEMORIES
    ]
    best = [100 * max(run[key] for run in runs) for key in ("ap_random", "ap_historical")]
    assert best == pytest.approx(row, abs=1.7)


def test_the_rules_match_their_full_ranking_figures(real_data):
    events = tne.datasets.load("wikipedia").events
    edge_bank = evaluate_ranking(EdgeBank(), events, batch_memory=True)
    assert (edge_bank["mrr"], edge_bank["n_negatives"]) == pytest.approx((0.495, 999), abs=0.001)
    assert evaluate_ranking(Recency(), events)["mrr"] == pytest.approx(0.821, abs=0.002)
