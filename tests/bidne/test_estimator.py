import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import tne_numba as tne
from tne_numba.bidne import growth, objective, training
from tne_numba.datasets import make_network
from tne_numba.graph.snapshots import cut
from tne_numba.io.disk_array import DiskArray


@pytest.fixture(scope="module")
def frame():
    """Times 0 to 99. A third of the nodes join only in the second half."""
    table = make_network(90, 4000, 3).events.to_frame()
    table["time"] = np.arange(len(table)) * 100 // len(table)
    return table[(table["time"] >= 50) | (table[["source", "target"]].max(axis=1) < 60)]


@pytest.fixture(scope="module")
def switching():
    data = make_network(400, 24_000, 4, n_switching=20)
    return data, tne.BiDNE(6, n_jobs=1).fit(data.events)


def small(**params):
    return tne.BiDNE(**{"snapshots": "20 units", "n_epochs": 3, "n_jobs": 1, **params})


def same(one, other):
    return one.to_frame().equals(other.to_frame())


def test_later_events_change_no_earlier_snapshot(frame):
    early = small(n_epochs="auto").fit(frame[frame["time"] < 40]).to_frame()
    whole = small(n_epochs="auto").fit(frame).to_frame()
    assert early.equals(whole[whole["snapshot"] < 2])


def test_the_published_model_does_look_ahead(frame):
    model = tne.BiDNE.paper(snapshots="20 units", n_epochs=3)
    early = model.fit(frame[frame["time"] < 40]).vectors_at(1)
    assert not np.array_equal(early, model.fit(frame).vectors_at(1)[: len(early)])
    assert "retrospective" in model.describe()["training"]


@pytest.mark.parametrize("params", [{}, {"stride": 10}, {"causal": False}])
@pytest.mark.parametrize("moment", [10, 40, 55])
def test_an_update_after_loading_equals_one_fit(frame, tmp_path, params, moment):
    small(**params).fit(frame[frame["time"] < moment]).save(tmp_path / "model.npz")
    updated = tne.load(tmp_path / "model.npz").partial_fit(frame[frame["time"] >= moment])
    whole = small(**params).fit(frame)
    assert same(updated, whole)
    assert updated.growth_.equals(whole.growth_)
    assert np.array_equal(updated.theta_, whole.theta_)


def test_an_update_goes_on_in_spans_of_the_first_fit(frame):
    model = small(snapshots=2).fit(frame[frame["time"] <= 40])
    before = model.vectors_at(1)
    model.partial_fit(frame[frame["time"] > 40])
    assert model.snapshots_["start"].tolist() == [0, 20, 41, 60, 80]
    assert np.array_equal(model.vectors_at(1)[: len(before)], before)


def test_more_matrices_follow_the_last(frame):
    graphs = list(cut(tne.as_events(frame), 4))
    updated = small(snapshots=None).fit(graphs[:2]).partial_fit(graphs[2:])
    assert same(updated, small(snapshots=None).fit(graphs))


def test_events_in_older_snapshots_are_refused(frame):
    model = small().fit(frame)
    with pytest.raises(tne.InputError, match=r"event at 30 is older.* from 80 on"):
        model.partial_fit(frame[frame["time"] == 30], overlap="keep")
    assert same(model, small().fit(frame))
    with pytest.raises(tne.InputError, match=r"event at 30 is older.* from 90 on"):
        small().fit(frame[frame["time"] >= 90]).partial_fit(frame[frame["time"] == 30])


@pytest.mark.parametrize("make", [tne.BiDNE, tne.BiDNE.paper])
def test_threads_change_nothing(make):
    events = make_network(300, 20_000).events
    one, four = (make(snapshots=3, n_epochs=2, n_jobs=n).fit(events) for n in (1, 4))
    assert same(one, four)


@pytest.mark.parametrize("make", [tne.BiDNE, tne.BiDNE.paper])
def test_silent_unborn_and_empty(make, tmp_path):
    table = pd.DataFrame({"source": list("aac"), "target": list("bcd"), "time": [0, 0, 3]})
    make().fit(table.assign(time=0))
    make(snapshots=4).fit(table).save(tmp_path / "model.npz")
    model = tne.load(tmp_path / "model.npz")
    assert model.to_frame()["snapshot"].tolist() == [0, 0, 0, 3, 3]
    assert np.array_equal(model.transform("a", snapshot=0), model.transform("a"))
    assert np.array_equal(model.transform(model.nodes_, snapshot=2), model.vectors_at(2))
    assert not model.transform("d", snapshot=2).any()
    path = model.trajectory("c")
    assert path["active"].tolist() == [True, False, False, True]
    assert np.array_equal(path.iloc[:, 2:], [model.transform("c", a)[0] for a in range(4)])
    assert model.trajectory("d")["snapshot"].tolist() == [3]
    assert model.movers(0, 3)["node"].tolist() == ["c", "a", "b"]
    assert model.drift()["nodes"].tolist() == [0, 0, 1]
    with pytest.raises(tne.InputError, match="from 0 to 3"):
        model.transform("a", snapshot=4)


@pytest.mark.parametrize(
    "change",
    [
        {"alpha": 0.5},
        {"gamma": 2},
        {"beta_triad": 0},
        {"beta_growth": 0},
        {"slow_share": 0},
        {"fade": 0},
        {"smoothness": 0},
        {"causal": False},
        {"growth_loss": "squared"},
        {"n_negatives": 2},
        {"batch_size": 50},
        {"learning_rate": 0.01},
        {"communities": lambda graph: np.zeros(graph.shape[0])},
    ],
    ids=lambda change: next(iter(change)),
)
def test_each_parameter_counts(frame, change):
    assert not same(small(**change).fit(frame), small().fit(frame))


def test_given_communities_are_used_and_saved(frame, tmp_path):
    teams = {str(node): "odd" if node % 2 else "even" for node in range(1, 90)}
    early, late = frame[frame["time"] < 60], frame[frame["time"] >= 60]
    for given in (teams, pd.Series(teams), [teams] * 5):
        small(communities=given).fit(early).save(tmp_path / "model.npz")
        model = tne.load(tmp_path / "model.npz").partial_fit(late)
        assert model.communities_[-1][[0, 1, 2, 3]].tolist() == [-1, 0, 1, 0]

    small(communities=lambda graph: [0] * graph.shape[0]).fit(early).save(tmp_path / "model.npz")
    with pytest.raises(tne.InputError, match="give it again"):
        tne.load(tmp_path / "model.npz").partial_fit(late)
    for bad in ({"nobody": 1}, [teams], lambda graph: [{0, 1}], "leiden"):
        with pytest.raises(tne.InputError, match="communities"):
            small(communities=bad).fit(frame)


def test_the_top_movers_are_the_nodes_that_switched(switching):
    data, model = switching
    for a, b in ((2, 3), (1, -1)):
        assert model.movers(a, b, k=20)["node"].isin(data.switched.index).mean() >= 0.9
    drift = model.drift()["distance"]
    assert drift[3] > max(drift[2], drift[5])


def test_an_unchanged_network_hardly_drifts(switching):
    graphs = [switching[1].graphs_[0]] * 4
    assert tne.BiDNE(n_jobs=1).fit(graphs).drift()["relative"].max() < 0.12
    assert small(snapshots=None, causal=False).fit(graphs).drift()["relative"].min() > 0.8


def test_a_classifier_works_on_later_snapshots(switching):
    data, model = switching
    stayed = data.labels.drop(data.switched.index)
    classifier = LogisticRegression().fit(model.transform(stayed.index, snapshot=1), stayed)
    for a in (2, 5):
        assert classifier.score(model.transform(stayed.index, snapshot=a), stayed) > 0.95


def test_weights_alone_can_carry_the_communities():
    team = np.arange(40) % 4
    complete = sparse.csr_array(np.where(team[:, None] == team, 20.0, 1.0) - 20 * np.eye(40))
    model = tne.BiDNE(n_jobs=1).fit([complete] * 2)
    similar = model.most_similar(k=3)
    assert np.array_equal(team[similar["node"]], team[similar["candidate"]])
    assert model.embedding_.std(axis=0).max() > 0.1


def growing(nodes, new_edges):
    """Each snapshot holds all earlier edges, a path through the new nodes, and more at random."""
    rng, graph, graphs, seen = np.random.default_rng(0), np.zeros((nodes[-1],) * 2), [], 1
    for n, count in zip(nodes, new_edges, strict=True):
        graph[np.arange(seen - 1, n - 1), np.arange(seen, n)] = 1
        i, j = np.nonzero(np.triu(graph[:n, :n] == 0, 1))
        chosen = rng.choice(len(i), count - (n - seen), replace=False)
        graph[i[chosen], j[chosen]], seen = 1, n
        graphs.append(sparse.csr_array(graph + graph.T))
    return graphs


@pytest.mark.parametrize("make", [tne.BiDNE, tne.BiDNE.paper])
def test_a_planted_growth_curve_is_followed(make):
    nodes = np.array([60, 120, 125, 130, 260, 265, 270, 400, 405])
    law = 0.4 * nodes * (nodes - 1) ** 0.5 / np.arange(1, 10) ** 0.8
    planted = [200, *law[:-1].astype(int).tolist()]
    model = make(n_jobs=1).fit(growing(nodes, planted))
    assert model.growth_["real"].tolist() == planted[1:]
    assert model.growth_["fitted"].to_numpy() == pytest.approx(planted[1:], rel=0.25)
    if model.causal:
        assert (model.omega_, model.epsilon_) == pytest.approx((0.5, 0.8), abs=0.2)


def test_theta_learns_which_triads_close():
    """Two kinds of stars: the leaves of one kind link up in every other snapshot."""
    stars, closed = np.zeros((2, 120, 120))
    for centre in range(0, 120, 3):
        stars[centre, [centre + 1, centre + 2]] = 1
        closed[centre + 1, centre + 2] = centre % 2
    graphs = [sparse.csr_array(g + g.T) for g in (stars, stars + closed) * 4]
    model = tne.BiDNE(n_jobs=1).fit(graphs)
    z = model.transform(range(120)) @ model.theta_
    lead = 2 * z[0::3] - z[1::3] - z[2::3]
    assert (lead[1::2, None] > lead[0::2]).mean() > 0.9


def test_the_published_model_trains_until_its_loss_has_converged(frame):
    model = tne.BiDNE.paper(snapshots=3, n_jobs=1).fit(frame)
    longer = tne.BiDNE.paper(snapshots=3, n_jobs=1, n_epochs=400).fit(frame)
    assert (model.converged_, longer.converged_) == (True, None)
    assert model.loss_curve_[-1] == pytest.approx(longer.loss_curve_[-1], rel=0.02)


def test_vectors_in_temporary_files_act_like_any_others(frame, tmp_path, monkeypatch):
    whole = small().fit(frame)
    monkeypatch.setattr(training, "_MAX_HELD_BYTES", 0)
    monkeypatch.setattr(training, "_MIN_FILE_BYTES", 1)
    model = small().fit(frame[frame["time"] < 55]).partial_fit(frame[frame["time"] >= 55])
    assert all(isinstance(rows, DiskArray) for rows in model._vectors)
    model.save(tmp_path / "model.npz")
    for other in (model, tne.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        assert same(other, whole)
        for ask in ("drift", "movers", "moves", "closing_triads"):
            assert getattr(other, ask)().equals(getattr(whole, ask)())
        assert other.trajectory(3).equals(whole.trajectory(3))


def test_blocks_change_nothing_across_threads(frame, monkeypatch):
    monkeypatch.setattr(objective, "_MIN_BLOCKED_PAIRS", 0)
    monkeypatch.setattr(objective, "count_parts", lambda *sizes: 4)
    monkeypatch.setattr(training, "_MIN_THREADED_EVENTS", 0)
    assert same(small().fit(frame), small(n_jobs=3).fit(frame))


def test_new_edges_are_counted_alike_in_groups(frame, monkeypatch):
    pairs = np.sort(frame[["source", "target"]], axis=1)
    first = frame["time"][~pd.DataFrame(pairs).duplicated().to_numpy()]
    monkeypatch.setattr(growth, "_GROUP_EVENTS", 500)
    assert small().fit(frame).growth_["real"].tolist() == np.bincount(first // 20)[1:].tolist()
