import numpy as np
import pandas as pd
import pytest

from tne_numba import as_events
from tne_numba.store import motifs
from tne_numba.store.activity import recent_partners
from tne_numba.store.candidates import CandidateGenerator
from tne_numba.store.event_store import EventStore
from tne_numba.store.index import MET, RECEIVED, SENT, EventIndex
from tne_numba.store.motifs import PATHS, TRIADS, motif_counts

RATES = 1 / np.geomspace(0.5, 200, 6)


def random_frame(n_nodes, n_events, seed=0):
    rng = np.random.default_rng(seed)
    source, target = (n_nodes * rng.random((2, n_events)) ** 2).astype(int)
    time, weight = rng.integers(300, size=n_events), rng.choice([0.5, 1, 3], n_events)
    return pd.DataFrame({"source": source, "target": target, "time": time, "weight": weight})


def store_of(rows):
    return EventStore(as_events(pd.DataFrame(rows, columns=["source", "target", "time"])), RATES)


def contents(index, n_nodes):
    nodes = np.arange(n_nodes)
    found = [index.node_entries(nodes, role, 250) for role in (SENT, RECEIVED, MET)]
    found.append(index.pair_entries(nodes.repeat(n_nodes), np.tile(nodes, n_nodes), 250))
    entries = np.concatenate(
        [np.arange(*span) for part in found for span in zip(*part, strict=True)]
    )
    sums = [index.decayed(*part, 250) for part in found]
    return [index.times, *sums, *(array[entries] for array in index.timelines[:3])]


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("in_order", [True, False])
def test_batches_in_any_order_give_the_bytes_of_one_build(directed, in_order):
    frame = random_frame(60, 4000)
    frame = frame.sort_values("time") if in_order else frame
    store = EventStore(as_events(frame[:50], directed=directed), RATES)
    for start in range(50, len(frame), 190):
        store.add(store.conform(as_events(frame[start : start + 190], directed=directed)))
    grown, whole = store.index, EventStore(store.events, RATES).index
    for one, other in zip(contents(grown, 60), contents(whole, 60), strict=True):
        np.testing.assert_array_equal(one, other)


def test_a_long_stream_is_no_jump_in_time_and_keeps_one_spelling():
    store = store_of([("a@x.org", "b@x.org", 0), ("a@x.org", "b@x.org", 1)])
    for power in range(1, 14):
        name = "New@x.org" if power % 2 else "new@x.org"
        store.add(store.conform([("a@x.org", name, 2**power)]))
    assert (len(store.events), store.n_nodes) == (15, 3)


def test_decayed_sums_match_their_definition():
    frame = random_frame(10, 2000)
    store = EventStore(as_events(frame), RATES)
    for t in (0, 5, 120, 400):
        past = frame[(frame["time"] < t) & (frame["source"] == 3)]
        expected = past["weight"].to_numpy() @ np.exp(np.outer(past["time"] - t, RATES))
        entries = store.index.node_entries(store.find([3, 99]), SENT, t)
        found = store.index.decayed(*entries, t)
        np.testing.assert_allclose(found, [expected, 0 * expected], rtol=1e-5, atol=1e-9)


def test_more_events_than_one_chunk():
    n = 300_000
    source, target = np.random.default_rng(0).integers(700, size=(2, n), dtype=np.int32)
    index = EventIndex(np.int64, RATES[-1:], True)
    index.add(source, target, np.arange(n), np.ones(n, np.float32))
    start, stop = index.pair_entries(source, target)
    key = source * 700 + target
    np.testing.assert_array_equal(stop - start, np.bincount(key)[key])
    linked = np.zeros((700, 700), bool)
    linked[source, target] = linked[target, source] = source != target
    np.testing.assert_array_equal(index.sizes(MET, 700), linked.sum(axis=1))


def test_recent_partners_count_once_in_either_direction():
    store = store_of([(0, 1, 0), (0, 2, 1), (2, 0, 3), (0, 2, 4), (3, 0, 4), (0, 0, 4), (0, 4, 5)])
    nodes = store.find([0, 99, 0])
    assert recent_partners(store.index, nodes, 5).tolist() == [3, 0, 3]
    assert recent_partners(store.index, nodes, [5, 5, 4], since=1).tolist() == [2, 0, 1]
    assert recent_partners(store.index, nodes, 5, rate=np.log(2))[0] == pytest.approx(1 + 1 / 32)


@pytest.mark.parametrize("width", [0, 4, 1000])
def test_paths_through_hubs_are_bounded_by_the_width(width):
    middle = [(("m", m), ("n", n)) for m in range(30) for n in range(30)]
    ends = [("x", ("m", m)) for m in range(30)] + [(("n", n), "y") for n in range(30)]
    store = store_of([(str(a), str(b), t) for t, (a, b) in enumerate(ends + middle)])
    found = motif_counts(store.index, store.find(["x"]), store.find(["y"]), np.array([999]), width)
    assert (found[0, TRIADS], found[0, PATHS]) == (0, min(width, 30) ** 2)


def test_a_triad_has_the_type_and_the_counts_of_its_legs():
    store = store_of([("x", "m", 0), ("x", "m", 1), ("m", "y", 2), ("m", "y", 2), ("y", "m", 3)])
    ends = store.find(["x", "y"]), store.find(["y", "x"])
    found = motifs.motif_counts(store.index, *ends, np.array([4, 4]), 0)
    by_scale = 10 / np.log(2) * np.exp(-3 * RATES)
    np.testing.assert_allclose(
        found[0, :12], [1, 1 / np.log(2), 50, 100, 1, 150, *by_scale], atol=2e-3
    )
    assert found[:, motifs.TRIADS_BY_TYPE :][:, :9].argmax(axis=1).tolist() == [2, 6]


@pytest.mark.parametrize("new_only", [False, True])
def test_candidates_are_near_distinct_and_allowed(new_only):
    chain = [(node, node + 1, 0) for node in range(1000, 1004)]
    store = store_of(chain + random_frame(200, 2000).iloc[:, :3].values.tolist())
    pool = np.flatnonzero(store.nodes != 0)
    generate = CandidateGenerator(store, pool, 5, 3, new_only)
    owner, found = generate(store.find([1000, 5, "unseen", 1000]))
    first, busy, unseen, again = (store.nodes[found[owner == i]].tolist() for i in range(4))
    assert first == again and first[: 3 - new_only] == [1001, 1002, 1003][new_only:]
    assert all(len(set(nodes) - {0}) == 20 for nodes in (first, busy, unseen))
    partners = store.nodes[store.index.partners(store.find([5]))[1]]
    assert 5 not in busy and np.isin(busy, partners).any() != new_only


def test_a_pair_that_never_met_has_the_same_empty_range_at_any_time():
    index = store_of([(0, 1, 0), (2, 3, 1), (1, 0, 2)]).index
    x, y = np.array([0, -1]), np.array([3, 1])
    np.testing.assert_array_equal(index.pair_entries(x, y), index.pair_entries(x, y, 5))
