import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tne_numba import InputError
from tne_numba.datasets import generator, make_network

DATA = Path(__file__).parents[2] / "data"


def share_inside(frame, community):
    return np.mean(frame["source"].map(community) == frame["target"].map(community))


def clustering(events):
    linked = (events.adjacency() > 0).astype(float)
    degree = linked.sum(axis=1)
    return ((linked @ linked) * linked).sum() / (degree * (degree - 1)).sum()


def test_sizes_are_as_asked():
    network = make_network(100, 5000, 4)
    events = network.events
    assert (events.n_nodes, len(events)) == (100, 5000)
    assert network.labels.value_counts().tolist() == [25] * 4
    assert (events.source != events.target).all()
    assert 0 <= events.time[0] < events.time[-1] < generator.SECONDS
    assert network.switched is None and network.switch_time is None


def test_the_seed_alone_decides(monkeypatch):
    first = make_network(random_state=3).events.to_frame()
    monkeypatch.setattr(generator, "STEP", 777)
    assert first.equals(make_network(random_state=3).events.to_frame())
    assert not first.equals(make_network(random_state=4).events.to_frame())


@pytest.mark.parametrize("mixing", [0, 0.3, 1])
def test_mixing_sets_the_share_of_events_across_communities(mixing):
    network = make_network(mixing=mixing)
    inside = share_inside(network.events.to_frame(), network.labels)
    assert inside == pytest.approx(1 - mixing * 4 / 5, abs=0.03)


def test_closure_makes_triangles():
    without, closing = (make_network(3000, 20_000, skew=0, closure=c).events for c in (0, 0.5))
    assert clustering(closing) > 5 * clustering(without)


@pytest.mark.parametrize("bursts", [0, 0.5])
def test_bursts_repeat_a_pair_soon(bursts):
    frame = make_network(3000, 20_000, closure=0, skew=0, bursts=bursts).events.to_frame()
    ends = np.sort(frame[["source", "target"]], axis=1)
    pause = frame.groupby([ends[:, 0], ends[:, 1]])["time"].diff()
    assert np.mean(pause < 2 * 86_400) == pytest.approx(bursts, abs=0.02)


def test_skew_makes_hubs():
    flat, skewed = (make_network(skew=s).events.adjacency().sum(axis=1) for s in (0, 1))
    assert flat.max() < 2 * np.median(flat)
    assert skewed.max() > 20 * np.median(skewed)


@pytest.mark.parametrize("readable", [False, True])
def test_known_nodes_switch_at_the_known_time(readable):
    network = make_network(mixing=0, n_switching=20, switch_at=0.25, readable=readable)
    frame, switched = network.events.to_frame(), network.switched
    early = frame["time"] < network.switch_time
    assert early.mean() == pytest.approx(0.25, abs=0.001)
    assert len(switched) == 20 and (switched != network.labels[switched.index]).all()
    assert share_inside(frame[early], network.labels) == 1
    assert share_inside(frame[~early], {**network.labels, **switched}) == 1


def test_readable_changes_only_the_names():
    plain, readable = make_network().events, make_network(readable=True).events
    assert readable.nodes.tolist() == [f"user{i:03}" for i in plain.nodes]
    assert np.array_equal(readable.target, plain.target)
    assert readable.to_frame()["time"][0].date() == pd.Timestamp("2024-01-01").date()


@pytest.mark.parametrize("seed", range(8))
def test_tiny_and_lopsided_networks_have_no_self_loops(seed):
    network = make_network(4, 200, 2, skew=2, n_switching=seed % 5, random_state=seed)
    assert (network.events.source != network.events.target).all()


def test_nodes_without_an_event_get_no_label():
    network = make_network(1000, 10)
    assert sorted(network.labels.index) == sorted(network.events.nodes)


@pytest.mark.parametrize(
    "bad",
    [{"n_nodes": 1}, {"n_events": 0}, {"n_communities": 200}, {"mixing": 2}, {"n_switching": 301}],
)
def test_a_bad_parameter_fails_by_name(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        make_network(**bad)


def test_the_samples_match_the_generator(tmp_path):
    runpy.run_path(str(DATA / "make_samples.py"))["write_samples"](tmp_path)
    fresh = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert fresh == {path.name: path.read_text() for path in DATA.glob("*.csv")}
    assert sum(map(len, fresh.values())) < 300_000
