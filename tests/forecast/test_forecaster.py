import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tne_numba as tne
from tne_numba.baselines.untrained import Activity, AdamicAdar, EdgeBank, Recency
from tne_numba.errors import InputError, TrainingError
from tne_numba.evaluation.streaming import evaluate_streaming
from tne_numba.gradcheck import forecaster


def frame_of(rows):
    return pd.DataFrame(rows, columns=["source", "target", "time"])


@pytest.fixture(scope="module")
def frame():
    frame = tne.datasets.make_network(n_nodes=80, n_events=3000).events.to_frame()
    return frame.assign(time=np.arange(len(frame)) // 2)


@pytest.fixture(scope="module")
def fitted(frame):
    return tne.Forecaster().fit(frame[:2000])


@pytest.fixture
def model(fitted):
    return copy.deepcopy(fitted)


def scores(model, frame):
    return model.score_links(frame["source"], frame["target"], frame["time"])


@pytest.mark.parametrize("case", forecaster.cases(), ids=lambda case: case.term)
def test_gradients(case):
    assert max(case.errors().values()) < 1e-6


@pytest.fixture(scope="module")
def every_kind(frame, fitted):
    rules = [
        Recency(),
        Activity(),
        AdamicAdar(),
        *map(EdgeBank, ("window", "interval", "frequent")),
    ]
    return [fitted, *(rule.fit(frame[:2000]) for rule in rules)]


@given(
    t=st.integers(0, 1300),
    future=st.lists(
        st.tuples(st.integers(0, 90), st.integers(0, 90), st.integers(0, 3)), min_size=1
    ),
)
def test_no_event_at_or_after_t_moves_a_score_at_t(frame, every_kind, t, future):
    later = frame[2000:]
    changed = pd.concat([later[later["time"] < t], frame_of([(x, y, t + d) for x, y, d in future])])
    queries = frame_of([(x, y, t) for x, y, _ in future + later[:50].values.tolist()])
    for model in every_kind:
        one, other = (copy.deepcopy(model).observe(events) for events in (later, changed))
        np.testing.assert_array_equal(scores(one, queries), scores(other, queries))


def test_an_earlier_event_does_move_it(model):
    before = model.score_links("ana", "bo", 2000)
    assert model.observe(frame_of([("ana", "bo", 1999)])).score_links("ana", "bo", 2000) > before


def test_observing_in_any_order_gives_the_same_scores(frame, fitted, model):
    later = frame[2000:]
    for start in (3, 0, 4, 1, 2):
        model.observe(later[start::5], overlap="keep")
    at_once = copy.deepcopy(fitted).observe(later)
    np.testing.assert_allclose(scores(model, later), scores(at_once, later), atol=1e-4)
    np.testing.assert_array_equal(model.heads_.next_event.params, fitted.heads_.next_event.params)


def test_observed_events_survive_saving_and_pickling(frame, model, tmp_path):
    later = pd.concat([frame[2000:], frame_of([("new", 3, 5), (4, "newer", 1200.5)])])
    model.observe(later).save(tmp_path / "model.npz")
    for twin in (tne.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(scores(twin, later), scores(model, later))
        pd.testing.assert_frame_equal(twin.recommend(), model.recommend())


def test_a_score_depends_on_no_other_query_and_no_thread_count(frame, model):
    together = scores(model.set_params(n_jobs=3), frame)
    model.set_params(n_jobs=1)
    apart = [scores(model, frame[start:stop]) for start, stop in ((0, 1), (1, 8), (8, None))]
    np.testing.assert_array_equal(np.concatenate(apart), together)


def test_unseen_ids_are_alike_and_self_loops_are_kept(model):
    one, other, loop = model.score_links(["p", "r", "p"], ["q", "s", "p"], 500)
    assert one == other != loop
    model.observe(frame_of([("p", "p", 499)]))
    assert model.score_links("p", "p", 500) != loop
    assert "p" not in model.recommend("p", k=1000)["candidate"].tolist()


def test_strangers_score_below_most_real_events(frame, fitted):
    usual = np.percentile(scores(fitted, frame[1500:2000]), 25)
    assert fitted.score_links(["p", 3], ["q", "q"], 1000).max() < usual


def test_time_keeps_mattering_after_the_last_event():
    rng, time = np.random.default_rng(0), np.arange(3000)
    pairs = rng.integers(60, size=(400, 2))[
        time // 10 + rng.integers(20, size=3000)
    ]  # each is brief
    model = tne.Forecaster().fit(frame_of(np.c_[pairs, time]))
    means = [model.score_links(*pairs[-50:].T, 3000 + t).mean() for t in (1, 30, 700, 10**6)]
    assert (np.diff(means) < 0).all()


def test_it_beats_recency(frame):
    ours, theirs = (evaluate_streaming(model, frame) for model in (tne.Forecaster(), Recency()))
    assert ours["ap_random"] > theirs["ap_random"]
    assert ours["ap_historical"] > theirs["ap_historical"]


def test_score_foretells_and_leaves_the_model_alone(frame, model):
    assert model.score(frame[2000:]) > 0.75
    assert len(model.events_) == 2000


def test_recommend_ranks_all_by_the_timeless_score(fitted):
    node, others = fitted.nodes_[0], fitted.nodes_[1:]
    table, every = fitted.recommend([node], k=5), fitted.score_links(node, others)
    assert table["candidate"].tolist() == others[np.argsort(-every)[:5]].tolist()
    np.testing.assert_array_equal(table["score"], np.sort(every)[::-1][:5])


def test_new_only_leaves_out_partners_in_both_directions(frame, model):
    table = model.observe(frame[2000:]).recommend(k=1000, new_only=True)
    linked = {(x, y) for a, b, _ in frame.values for x, y in ((a, b), (b, a))}
    unlinked = {(x, y) for x in model.nodes_ for y in model.nodes_ if x != y} - linked
    assert set(zip(table["node"], table["candidate"], strict=True)) == unlinked


def test_candidate_generation_finds_nearly_the_same_partners(model):
    full = model.recommend(k=3)
    short = model.set_params(n_candidates=40).recommend(k=3)
    assert len(short) == len(full)
    assert len(short.merge(full, on=["node", "candidate"])) > 0.8 * len(full)


def test_candidate_generation_never_runs_out_of_new_partners():
    star = frame_of([(0, leaf, leaf) for leaf in range(1, 300)] + [(1, 300, 0), (301, 302, 0)])
    table = tne.Forecaster(n_candidates=10).fit(star).recommend([0], k=3, new_only=True)
    assert set(table["candidate"]) == {300, 301, 302}


@pytest.mark.parametrize("declared", [False, True])
def test_bipartite_networks_recommend_only_targets(frame, declared):
    sides = frame.assign(source="user:" + frame["source"].astype(str))
    events = tne.as_events(frame).as_bipartite().canonical() if declared else sides
    model = tne.Forecaster(n_epochs=1).fit(events)
    table = model.recommend(k=100).astype(str)
    assert table["node"].str.startswith("user:").all()
    assert not table["candidate"].str.startswith("user:").any()
    if declared:
        assert model.score_links(3, 3, 900) == model.score_links("user:3", "item:3", 900)


@pytest.mark.parametrize("bipartite", [False, True])
def test_undirected_scores_are_symmetric(frame, bipartite):
    frame = frame.assign(target=frame["target"] + 1000 * bipartite)
    model = tne.Forecaster(n_epochs=1).fit(
        tne.as_events(frame, directed=False, bipartite=bipartite)
    )
    ids = [*model.nodes_, "stranger", "another"]
    x, y = np.random.default_rng(0).choice(np.array(ids, object), (2, len(frame)))
    for times in (frame["time"], None):
        np.testing.assert_array_equal(
            model.score_links(x, y, times), model.score_links(y, x, times)
        )
    np.testing.assert_array_equal(model.predict_proba(x, y, 50), model.predict_proba(y, x, 50))


@pytest.mark.parametrize(
    "rows",
    [[(1, 2, 0)], [(1, 1, 0)], [(1, 2, 5), (2, 3, 5)], [(1, 2, 2001), (2, 3, 2002), (1, 3, 2003)]],
)
def test_tiny_networks_get_finite_answers(rows):
    model = tne.Forecaster().fit(frame_of(rows))
    assert np.isfinite(model.score_links([1, 9], [2, 1], 3000)).all()
    assert np.isfinite(model.recommend()["score"]).all()


def test_a_network_with_one_time_recommends_friends_of_friends():
    static = frame_of([(1, 2, 0), (3, 4, 0), (4, 5, 0), (5, 6, 0)])
    best = tne.Forecaster().fit(static).recommend([3], k=2)
    assert best["candidate"].tolist() == [4, 5]


def test_dates_and_units_change_nothing(frame, fitted):
    dated = frame.assign(time=pd.Timestamp("2024-01-01") + pd.to_timedelta(frame["time"], "h"))
    model = tne.Forecaster().fit(dated[:2000])
    np.testing.assert_allclose(scores(model, dated), scores(fitted, frame), atol=1e-3)
    assert model.explain(*dated.iloc[1500]).contacts["source_age"].dtype.kind == "m"


@pytest.mark.parametrize("time", [None, 700])
def test_an_explanation_adds_up_and_names_the_shared_contacts(frame, fitted, time):
    x, y, _ = frame.iloc[1999]
    why = fitted.explain(x, y, time)
    assert why.score == fitted.score_links(x, y, time)[0]
    assert why.parts.sum() == pytest.approx(why.score, abs=1e-5)
    past = frame[frame["time"] < (time or 1000)].values
    met = [{b for e in past for a, b in (e[:2], e[1::-1]) if a == end} for end in (x, y)]
    assert set(why.contacts["contact"]) == met[0] & met[1] - {x, y} != set()
    assert "pair history" in str(why)
    assert fitted.explain(x, "stranger", time).parts["shared contacts"] == 0


@pytest.mark.parametrize("time", [None, 700])
def test_many_pairs_are_explained_as_each_is_alone(frame, fitted, time):
    x, y = [*frame["source"][1990:2000], "stranger"], [*frame["target"][1990:2000], 3]
    many = fitted.explain(x, y, time)
    np.testing.assert_array_equal(many.score, fitted.score_links(x, y, time))
    for pair in range(len(x)):
        one = fitted.explain(x[pair], y[pair], time)
        np.testing.assert_array_equal(many.parts.iloc[pair], one.parts)
        assert (
            many.contacts.query("pair == @pair").values[:, 1:].tolist()
            == one.contacts.values.tolist()
        )
    assert "pair history" in str(many)
    assert fitted.explain([], []).parts.empty


def test_a_newcomer_is_given_those_who_gain_partners():
    rng = np.random.default_rng(0)
    hub = np.where(rng.random(1500) < 0.5, rng.integers(3, size=1500), rng.integers(100, size=1500))
    model = tne.Forecaster().fit(frame_of([(t // 2 + 100, y, t) for t, y in enumerate(hub)]))
    assert set(model.recommend(["nobody"], k=3)["candidate"]) == {0, 1, 2}


def test_excluded_pairs_leave_a_full_list(model):
    node = model.nodes_[0]
    most = model.recommend([node], k=70)
    rest = model.set_params(n_candidates=10).recommend([node], k=2, exclude=most)
    assert len(rest) == 2 and not set(rest["candidate"]) & set(most["candidate"])


def test_a_retried_batch_is_observed_once(frame, model):
    model.observe(frame[2000:2500]).observe(frame[2400:]).observe(frame[2400:])
    assert len(model.events_) == len(frame)
    assert len(model.observe(frame[2900:], overlap="keep").events_) == len(frame) + 100


def test_partial_fit_learns_from_everything(frame, model):
    whole = tne.Forecaster().fit(frame)
    np.testing.assert_array_equal(
        scores(model.partial_fit(frame[2000:]), frame), scores(whole, frame)
    )


def test_partial_fit_learns_from_events_that_were_only_observed(frame, model, tmp_path):
    trained = copy.deepcopy(model).partial_fit(frame[2000:])
    model.observe(frame[2000:]).save(tmp_path / "model.npz")
    later = tne.load(tmp_path / "model.npz").partial_fit(frame[2000:])
    np.testing.assert_array_equal(scores(later, frame), scores(trained, frame))


def test_score_reads_events_as_the_first_were_read(frame, fitted):
    table = frame.rename(columns={"source": "b", "target": "a"})[["a", "b", "time"]]
    model = tne.Forecaster().fit(tne.as_events(table[:2000], columns="source=b,target=a,time=time"))
    assert model.score(table[2000:]) == fitted.score(frame[2000:])


@pytest.mark.parametrize(
    "change",
    [
        {"n_hidden": 32},
        {"n_components": 16},
        {"n_epochs": 1},
        {"n_negatives": 1},
        {"historical_share": 1},
        {"max_samples": 500},
        {"learning_rate": 0.001},
        {"batch_size": 2000},
        {"random_state": 1},
    ],
    ids=str,
)
def test_every_parameter_matters(frame, fitted, change):
    other = scores(tne.Forecaster(**change).fit(frame[:2000]), frame)
    assert np.isfinite(other).all() and not np.allclose(other, scores(fitted, frame))


def test_mistakes_are_named_and_change_nothing(frame, model):
    with pytest.raises(InputError, match="differ in length"):
        model.score_links([1, 2], [1, 2, 3], 0)
    with pytest.raises(InputError, match="missing"):
        model.score_links(1, 2, np.nan)
    with pytest.raises(InputError, match="missing"):
        model.score_links([1, None], 2, 0)
    with pytest.raises(InputError, match=r"dates|numbers"):
        model.observe(frame_of([("a", "b", pd.Timestamp("2024-01-01"))]))
    with pytest.raises(TrainingError):
        model.set_params(learning_rate=1e30).partial_fit(frame[2000:])
    assert len(model.events_) == 2000
    assert model.score_links([], [], []).shape == (0,)
