"""What a fitted snapshot model says of change."""

import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import tne_numba as tne
from tne_numba.changes import scan as scan_module
from tne_numba.changes.communities import track_communities
from tne_numba.changes.detection import ChangeDetection
from tne_numba.changes.lifecycle import community_events
from tne_numba.graph.snapshots import cut


def fit(events, snapshots="month", **params):
    return tne.BiDNE(snapshots, n_components=16, n_epochs=5, n_jobs=1, **params).fit(events)


def detect(events, *cutting):
    graphs = cut(tne.as_events(events), *cutting)
    return ChangeDetection(graphs, list(track_communities(graphs)))


@pytest.fixture(scope="module")
def data():
    return tne.datasets.make_network(200, 12_000, 4, n_switching=4, readable=True)


@pytest.fixture(scope="module")
def model(data):
    return fit(data.events)


def test_moves_say_who_went_where_and_when(data, model):
    moves = model.moves()
    assert list(moves) == ["node", "snapshot", "time", "from_community", "to_community", "score"]
    assert set(moves["node"]) == set(data.switched.index)
    assert (moves["time"] == pd.Timestamp("2024-03-01")).all()
    assert moves["score"].is_monotonic_decreasing
    number = model.communities_[0].groupby(data.labels).median()
    assert moves["from_community"].tolist() == number[data.labels[moves["node"]]].tolist()
    assert moves["to_community"].tolist() == number[data.switched[moves["node"]]].tolist()
    assert model.moves(k=10)["node"].nunique() == 10
    assert set(model.movers(k=4)["node"]) == set(data.switched.index)


def test_a_reorganisation_is_the_one_change_point():
    found = detect(tne.datasets.make_network(200, 12_000, n_switching=60).events, 8)
    assert found.change_points()["snapshot"].tolist() == [4]
    assert len(found.change_points(k=10)) == 7


@pytest.mark.parametrize("cutting", [(4,), (60,), ("40D", "5D")])
def test_nothing_is_reported_where_nothing_changed(cutting):
    found = detect(tne.datasets.make_network(200, 12_000).events, *cutting)
    assert found.moves().empty
    assert found.change_points().empty


def test_the_scan_equals_its_formula_in_any_batches(data, monkeypatch):
    monkeypatch.setattr(scan_module, "_ENTRIES", 50)
    found = detect(data.events, 12)
    partners = found.partners
    for row in np.flatnonzero(np.isfinite(found.score))[::97]:
        first, last = partners.first_row[partners.node[row] + np.arange(2)]
        means, sizes = [], []
        for side in (range(row - 1, first - 1, -1), range(row, last)):
            lists = [partners.partner[partners.indptr[r] : partners.indptr[r + 1]] for r in side]
            counts = np.array(list(map(len, lists)))
            decays = np.cumprod([1, *(1 - 0.1 * np.minimum(counts / 4, 1))])[:-1]
            weights = np.repeat(decays, counts)
            means.append(np.average(found.vectors[np.concatenate(lists)], 0, weights))
            sizes.append(weights.sum() ** 2 / (weights**2).sum())
        squares, sizes = np.square(means).sum(axis=1), np.array(sizes)
        variance, q = (sizes @ (1 - squares) + 4) / (sizes.sum() + 2), (1 / sizes).sum()
        excess = np.square(means[0] - means[1]).sum() - variance * q
        excess *= 1 - 1 / (len(set(partners.partner[slice(*partners.indptr[[first, last]])])) + 1)
        assert found.score[row] == pytest.approx(
            excess / (squares.sum() + 0.05) / q**0.35, abs=1e-4
        )


def test_a_thin_snapshot_leads_neither_drift_nor_movers(data):
    frame = data.events.to_frame()
    a, b, c = data.labels.drop(data.switched.index).drop_duplicates().index[:3]
    thin = {"source": [a, b, "new"], "target": [b, c, c], "time": pd.Timestamp("2024-05-02")}
    model = fit(pd.concat([frame, pd.DataFrame(thin)]))
    assert model.drift()["relative"].idxmin() == 4
    assert set(model.movers(k=4)["node"]) == set(data.switched.index)


def test_movers_include_nodes_that_appear_later(data):
    early = pd.DataFrame({"source": ["x"], "target": ["y"], "time": pd.Timestamp("2023-12-02")})
    model = fit(pd.concat([early, data.events.to_frame()]))
    assert set(model.movers(k=4)["node"]) == set(data.switched.index)


def test_a_snapshot_may_be_a_date(model):
    for date in (
        "2024-02",
        "2024-02-29 23:00",
        datetime.date(2024, 2, 1),
        np.datetime64("2024-02-03"),
    ):
        assert np.array_equal(model.vectors_at(date), model.vectors_at(1))
    assert np.array_equal(model.transform(["user001"], "2024-01"), model.transform(["user001"], 0))
    pd.testing.assert_frame_equal(
        model.movers("2024-02", pd.Timestamp("2024-04-09")), model.movers(1, 3)
    )
    for wrong in ("2024-05-01", "2023-06-01", "soon", 4, 1.5, None):
        with pytest.raises(tne.InputError, match="snapshot"):
            model.vectors_at(wrong)


def test_births_splits_merges_and_ends():
    rows = [
        [0, 0, 0, 0, 0, 0, 1, 1, 1, -1, -1, -1],
        [0, 0, 0, 2, 2, 2, 1, 1, 1, -1, -1, -1],
        [0, 0, 0, 2, 2, 2, -1, -1, -1, 3, 3, 3],
        [0, 0, 0, 2, 2, 2, -1, -1, -1, 2, 2, 2],
    ]
    present = np.array(rows) >= 0
    graphs = cut(tne.as_events([sparse.csr_array(np.outer(p, p) * 1.0) for p in present]))
    table = community_events(
        graphs, [np.array(r)[p] for r, p in zip(rows, present, strict=True)], 3
    )
    assert table.drop(columns=["time", "size"]).fillna(-1).to_numpy().tolist() == [
        [0, "birth", 0, -1],
        [0, "birth", 1, -1],
        [1, "split", 2, 0],
        [2, "end", 1, -1],
        [2, "birth", 3, -1],
        [3, "merge", 3, 2],
    ]


@given(st.lists(st.tuples(*[st.integers(0, 5)] * 3), max_size=25), st.integers(1, 6))
def test_any_small_network_gets_answers(rows, count):
    model = fit(pd.DataFrame([(0, 1, 2), *rows], columns=["source", "target", "time"]), count)
    for table in (model.moves(k=3), model.change_points(k=3), model.movers(), model.drift()):
        assert np.isfinite(table.to_numpy(float)).all()
    assert model.change_points().empty
    assert len(model.moves()) <= 1
    assert set(model.community_events(1)["community"]) == set(pd.concat(model.communities_))
