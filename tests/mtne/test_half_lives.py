import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import tne_numba as tne
from tests.mtne.planted import closing_network
from tne_numba.datasets import load, make_network

FAST = np.arange(200) % 2 == 1


def table_of(events, **params):
    return tne.MTNE(n_epochs=1, **params).fit(events).half_life_table()


def shuffled(frame, seed):
    return frame.assign(time=np.random.default_rng(seed).permutation(frame["time"].to_numpy()))


@pytest.fixture(scope="module")
def planted():
    return closing_network(0, half_lives=np.where(FAST, 50, 1000))


def test_finds_the_nodes_that_were_made_to_forget_fast(planted):
    table = table_of(planted)
    assert roc_auc_score(FAST[table.index], -table["half_life"]) > 0.9


def test_enough_events_give_confident_differences():
    table = table_of(closing_network(0, half_lives=np.where(FAST, 50, 1000), n_events=40_000))
    sure = table[table["differs"]]
    assert len(sure) >= 30
    assert np.mean(FAST[sure.index] == (sure["half_life"] < sure["network"])) > 0.9


def test_equal_half_lives_are_found_and_not_told_apart():
    table = table_of(closing_network(0))
    assert not table["differs"].any()
    assert (table["low"] < 600).mean() > 0.9
    assert (table["high"] > 600).mean() > 0.9


@pytest.mark.parametrize("seed", range(2))
def test_shuffled_times_give_no_differences(planted, seed):
    skewed = make_network(n_nodes=150, n_events=8000, skew=1).events.to_frame()
    for frame in (planted, skewed):
        table = table_of(shuffled(frame, seed))
        assert not table["differs"].any()
        assert table["half_life"].max() < 1.2 * table["half_life"].min()
        assert table["evidence"].mean() < 0.05


def test_shuffled_enron_gives_no_differences(real_data):
    table = table_of(shuffled(load("enron").events.to_frame(), 0))
    assert not table["differs"].any()
    assert table["half_life"].max() < 1.2 * table["half_life"].min()


def test_a_node_without_evidence_has_the_networks_value(planted):
    newcomer = pd.DataFrame({"source": [0], "target": [999], "time": [12_000]})
    table = table_of(pd.concat([planted, newcomer]))
    row = table.loc[999]
    assert (row["n_events"], row["evidence"], row["differs"]) == (0, 0, False)
    assert row["half_life"] == pytest.approx(row["network"])
    assert table["half_life"].between(table["low"], table["high"]).all()


@pytest.mark.parametrize("times", [[5], [5, 5, 5], [1, 2, 3]])
def test_tiny_networks_have_half_lives(times):
    frame = pd.DataFrame({"source": range(len(times)), "target": 9, "time": times})
    table = table_of(frame)
    assert (table["half_life"] > 0).all()
    assert not table["differs"].any()


def test_half_lives_are_in_the_users_time(planted):
    frame = planted[:3000]
    ticks = tne.MTNE(n_epochs=1).fit(frame).half_lives()
    minutes = frame.assign(time=pd.Timestamp("2024-01-01") + pd.to_timedelta(frame["time"], "min"))
    dated = tne.MTNE(n_epochs=1, n_jobs=2).fit(minutes).half_lives()
    assert (dated.name, dated.index.name) == ("half_life", "node")
    np.testing.assert_allclose(dated.dt.total_seconds(), 60 * ticks, rtol=1e-4)
