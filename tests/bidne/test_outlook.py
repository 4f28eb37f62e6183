import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import tne_numba as tne
from tne_numba.bidne import open_pairs
from tne_numba.cli import main
from tne_numba.datasets import make_network
from tne_numba.graph.snapshots import cut


@pytest.fixture(scope="module")
def graphs():
    return list(cut(make_network(120, 4000, 4).events, 6))


@pytest.fixture(scope="module")
def model(graphs):
    return tne.BiDNE(n_jobs=1).fit(graphs)


def all_open(graph):
    w = graph.toarray()
    return np.nonzero(np.triu((w @ w > 0) & (w == 0), 1))


def test_the_raw_probability_is_the_published_formula(graphs):
    community = {node: node % 3 for node in range(120)}
    model = tne.BiDNE(n_jobs=1, communities=community).fit(graphs)
    w, z = graphs[-1].toarray(), model.transform(range(120)) @ model.theta_
    pairs, expected = list(combinations(range(25), 2)), []
    for i, j in pairs:
        k, xi = np.flatnonzero(w[i] * w[j]), 0.6 if i % 3 == j % 3 else 0.4
        x = xi * (w[i, k] * (z[k] - z[i]) + w[j, k] * (z[k] - z[j])) / w[k].sum(axis=1)
        expected.append(1 - np.prod(1 - expit(x)) if len(k) and not w[i, j] else np.nan)
    found = model.closure_proba(*zip(*pairs, strict=True), raw=True)
    assert found == pytest.approx(expected, abs=1e-5, nan_ok=True)
    assert 0 < np.isnan(found).sum() < len(found)


def test_the_default_probability_is_calibrated_and_informative(model, graphs):
    i, j = all_open(graphs[4])
    chance, closes = model.closure_proba(i, j, snapshot=4), graphs[5].toarray()[i, j] > 0
    assert chance.mean() == pytest.approx(closes.mean(), rel=0.4)
    assert roc_auc_score(closes, chance) > 0.7
    assert model.closure_proba(j, i, snapshot=4) == pytest.approx(chance)


def test_with_no_earlier_step_it_is_a_modest_informative_prior(model, graphs):
    i, j = all_open(graphs[0])
    chance, closes = model.closure_proba(i, j, snapshot=0), graphs[1].toarray()[i, j] > 0
    assert 0.3 < chance.mean() / closes.mean() < 3
    assert roc_auc_score(closes, chance) > 0.6


def test_answers_read_nothing_later_and_survive_saving(model, graphs, tmp_path):
    tne.BiDNE(n_jobs=1).fit(graphs[:4]).save(tmp_path / "early.npz")
    early = tne.load(tmp_path / "early.npz")
    for raw in (False, True):
        assert early.closing_triads(raw=raw).equals(model.closing_triads(snapshot=3, raw=raw))
        assert early.forecast_growth(raw=raw) == model.forecast_growth(3, raw=raw)


def test_the_list_holds_the_likeliest_pairs(model, graphs, monkeypatch):
    monkeypatch.setattr(open_pairs, "_CHUNK", 2000)
    i, j = all_open(graphs[-1])
    chance = model.closure_proba(i, j)
    assert model.closing_triads(k=7)["probability"].tolist() == pytest.approx(-np.sort(-chance)[:7])
    own = model.closing_triads([i[0]], k=1000)
    assert (own["source"] == i[0]).all()
    assert sorted(own["target"]) == sorted([*j[i == i[0]], *i[j == i[0]]])


def test_a_hub_lists_only_its_heaviest_neighbours(monkeypatch):
    monkeypatch.setattr(open_pairs, "_MAX_PATHS", 0)
    star = sparse.csr_array((np.arange(1.0, 400), ([0] * 399, range(1, 400))), shape=(400, 400))
    i, _ = np.hstack(list(open_pairs.OpenPairs(star + star.T).listed()))
    assert 1000 < len(i) <= 8 * 399
    assert i.min() > 300


def growing_path(time, snapshots=None):
    """A model of a network in which every event is a new edge."""
    node = np.arange(len(time))
    frame = pd.DataFrame({"source": node, "target": node + 1, "time": time})
    return tne.BiDNE(snapshots, n_jobs=1).fit(frame)


def test_growth_follows_a_steady_rise():
    counts = np.rint(30 * 1.3 ** np.arange(9)).astype(int)
    model = growing_path(np.repeat(np.arange(8), counts[:-1]))
    assert model.forecast_growth() == pytest.approx(counts[-1], rel=0.05)


def test_a_law_fitted_to_a_sudden_start_does_not_run_away():
    model = growing_path(np.repeat([0, 1], [2, 600]))
    assert model.forecast_growth(raw=True) > 10_000
    assert 400 < model.forecast_growth() < 900


def test_a_period_that_has_only_begun_does_not_lower_the_forecast():
    model = growing_path(pd.date_range("2024-01-01", "2024-07-03", freq="6h"), "month")
    assert model.growth_["real"].iloc[-1] == 9
    assert model.forecast_growth() == pytest.approx(122, rel=0.1)


@pytest.mark.parametrize("make", [tne.BiDNE, tne.BiDNE.paper])
def test_thin_and_empty_snapshots(make):
    table = pd.DataFrame({"source": list("aacc"), "target": list("bcde"), "time": [0, 0, 3, 3]})
    model = make(snapshots=4).fit(table)
    assert [len(model.closing_triads(snapshot=a)) for a in range(4)] == [1, 0, 0, 1]
    assert np.isfinite([model.forecast_growth(a, raw) for a in range(4) for raw in (0, 1)]).all()
    assert np.isnan(model.closure_proba(["a", "d"], ["b", "e"])).tolist() == [True, False]
    with pytest.raises(tne.InputError, match="2 sources and 1 targets"):
        model.closure_proba(["a", "b"], ["c"])
    with pytest.raises(tne.InputError, match="nobody"):
        model.closing_triads(["nobody"])


def test_the_command(model, tmp_path, capsys):
    model.save(path := str(tmp_path / "model.npz"))
    assert main(["outlook", path, "-k", "3", "--after", "4"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    pd.testing.assert_frame_equal(table, model.closing_triads(k=3, snapshot=4))
    assert main(["outlook", path, "--growth"]) == 0
    assert capsys.readouterr().out == f"new_edges\n{model.forecast_growth():.1f}\n"
    assert main(["outlook", "absent.csv", "--model", "mtne"]) == 2
    assert "needs the model bidne" in capsys.readouterr().err


def test_closure_from_a_period_that_has_only_begun_gets_a_notice(caplog):
    frame = make_network(60, 2000, 3).events.to_frame()
    frame["time"] = pd.date_range("2024-01-01", "2024-04-02", periods=len(frame))
    begun = tne.BiDNE("month", n_epochs=1, n_jobs=1).fit(frame)
    begun.closing_triads(snapshot=-2)
    assert "unfinished" not in caplog.text
    begun.closing_triads()
    assert "unfinished" in caplog.text
