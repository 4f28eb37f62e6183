import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tne_numba as tne
from tne_numba.evaluation.recommendation import recommendation
from tne_numba.evaluation.split import split_in_time
from tne_numba.mtne import scoring
from tne_numba.mtne.intensity import PRIOR_WEIGHTS, Intensity
from tne_numba.store.event_store import EventStore


@pytest.fixture(scope="module")
def frame():
    return tne.datasets.make_network(n_nodes=250, n_events=6000, skew=1.0).events.to_frame()


@pytest.fixture(scope="module")
def model(frame):
    return tne.MTNE(16, n_epochs=3).fit(frame)


def random_frame(random, n_events, first, last):
    source = random.integers(12, size=n_events)
    target = (source + random.integers(1, 12, n_events)) % 12
    time = random.integers(first, last, n_events)
    return pd.DataFrame({"source": source, "target": target, "time": time})


@given(st.integers(0, 1000), st.booleans(), st.integers(1, 20))
def test_no_event_at_or_after_t_moves_a_score_at_t(seed, directed, t):
    random = np.random.default_rng(seed)
    past, vectors = random_frame(random, 40, 0, t), random.normal(size=(12, 4)).astype(np.float32)
    weights = random.normal(size=len(PRIOR_WEIGHTS))
    seen = np.unique(past[["source", "target"]])
    x, y = (ends.ravel() for ends in np.meshgrid(seen, seen))

    def scores(*future):
        events = tne.as_events(pd.concat([past, *future]), directed=directed)
        intensity = Intensity(vectors[events.nodes], np.arange(1.0, 10), weights).fit(events)
        intensity.store_ = EventStore(events, 1 / np.array([1, 3, 9, 27]))  # fitted, like weights
        return intensity.score_links(x, y, t), intensity.score_links(x, y, t + 1)

    alone, together = scores(), scores(random_frame(random, 60, t, t + 2))
    np.testing.assert_array_equal(alone[0], together[0])
    assert (alone[1] != together[1]).any()


@pytest.mark.parametrize("directed", [True, False])
def test_recommend_ranks_by_score_links(frame, directed):
    model = tne.MTNE(16, n_epochs=3).fit(tne.as_events(frame, directed=directed))
    table = model.recommend(k=5, new_only=True)
    assert len(table) == 5 * len(model.nodes_)
    np.testing.assert_array_equal(table["score"], model.score_links(table.node, table.candidate))
    exact = model.recommend(k=5, new_only=True, exact=True)
    assert np.mean(table["candidate"] == exact["candidate"]) > 0.95
    if not directed:
        x, y, t = frame["source"], frame["target"][::-1], frame["time"]
        np.testing.assert_array_equal(model.score_links(x, y, t), model.score_links(y, x, t))


@pytest.mark.parametrize("directed", [True, False])
def test_candidates_hold_the_exact_top_ten_of_a_larger_network(directed):
    frame = tne.datasets.make_network(5000, 40_000, 20).events.to_frame()
    model = tne.MTNE(20, n_epochs=3).fit(tne.as_events(frame, directed=directed))
    nodes = model.nodes_[::125]
    for among in (None, model.nodes_[::2]):
        table, exact = (model.recommend(nodes, 10, True, among, exact=e) for e in (False, True))
        assert len(table.merge(exact, on=["node", "candidate"])) > 0.95 * len(exact)
    alone = model.recommend([nodes[3], "new"], 10, True, among)
    assert alone["candidate"][:10].tolist() == table["candidate"][30:40].tolist()
    assert len(alone) == 20


def test_unknown_ids_are_nodes_with_no_history(model, frame):
    busy, quiet = frame["target"].value_counts().index[[0, -1]]
    scores = model.score_links("new", [busy, quiet, "other"])
    assert np.isfinite(scores).all() and scores[0] > scores[1] > scores[2]
    assert model.score_links("another", busy) == scores[0]
    assert len(model.recommend(["new"], k=3)) == 3


def test_a_score_fades_with_time(model, frame):
    x, y, last = frame.iloc[-1][["source", "target", "time"]]
    period = last - frame["time"].min()
    soon, late = model.score_links(x, y, [last + period / 1000, last + period])
    assert soon > late


def test_paper_stays_with_distance(frame):
    model = tne.MTNE.paper(n_components=8, n_epochs=2).fit(frame)
    table = model.recommend(k=3)
    pd.testing.assert_frame_equal(table, model.most_similar(k=3))
    scores = model.score_links(table["node"], table["candidate"])
    np.testing.assert_allclose(scores, table["score"], rtol=1e-3, atol=1e-6)


def test_weights_are_learned_once_saved_and_renewed_by_an_update(frame, tmp_path, monkeypatch):
    model = tne.MTNE(16, n_epochs=3, random_state=None).fit(frame[:5000])
    model.save(tmp_path / "before.npz")
    table, weights = model.recommend(k=2), model.intensity_weights_
    pd.testing.assert_frame_equal(tne.load(tmp_path / "before.npz").recommend(k=2), table)
    model.save(tmp_path / "after.npz")
    with monkeypatch.context() as patch:
        patch.setattr(scoring, "learn_weights", None)
        for same in (model, tne.load(tmp_path / "after.npz"), pickle.loads(pickle.dumps(model))):
            pd.testing.assert_frame_equal(same.recommend(k=2), table)
    model.partial_fit(frame[5000:])
    assert not model.intensity_weights_.equals(weights)
    assert model.recommend(k=1)["node"].nunique() == len(model.nodes_)


def test_threads_change_nothing(frame):
    one, two = (tne.MTNE(16, n_epochs=3, n_jobs=n).fit(frame).recommend(k=3) for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


@pytest.mark.parametrize("time", [[0, 0, 0], [0, 0, 1], [0, 1, 1], [0, 1, 2]])
def test_too_few_events_to_learn_from(time):
    frame = pd.DataFrame({"source": [1, 2, 4], "target": [2, 3, 5], "time": time})
    table = tne.MTNE(4, n_epochs=2).fit(frame).recommend(k=2, new_only=True)
    assert len(table) == 10 and np.isfinite(table["score"]).all()


def test_paths_find_a_users_next_items():
    random = np.random.default_rng(0)
    user = random.integers(400, size=3000)
    item = 1000 + 10 * (user % 20) + random.integers(10, size=3000)
    events = tne.as_events(pd.DataFrame({"source": user, "target": item, "time": range(3000)}))
    model = tne.MTNE(16, n_epochs=5).fit(events)
    assert model.type_weights_["x→m←m′→y"] == 1
    table = model.recommend(k=1, new_only=True)
    assert np.mean((table["candidate"] - 1000) // 10 == table["node"] % 20) > 0.9
    assert model.recommend([1000], k=5)["candidate"].max() < 400


@pytest.mark.parametrize("kind", ["dates", "numbers", "sides", "steps"])
def test_a_format_1_file_answers(kind):
    model = tne.load(Path(__file__).parents[1] / f"base/released/format-1/mtne.{kind}.npz")
    table = model.recommend(k=2)
    np.testing.assert_array_equal(table["score"], model.score_links(table.node, table.candidate))


@pytest.mark.parametrize(("name", "least"), [("fb-messages", 0.15), ("wikipedia", 0.278)])
def test_recall_of_new_partners(real_data, name, least):
    split = split_in_time(tne.datasets.load(name).events)
    assert recommendation(tne.MTNE().fit(split.past), split)["recall@10"] > least
