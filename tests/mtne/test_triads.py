import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tne_numba as tne
from tne_numba.engine.schedule import Partition, Schedule
from tne_numba.gradcheck import mtne as plain
from tne_numba.graph.history import build_history, ticks
from tne_numba.mtne.sampling import Positives
from tne_numba.mtne.search import CANDIDATE, X_LEG, Y_LEG, Search
from tne_numba.mtne.triads import TYPE, TriadFinder
from tne_numba.mtne.triads import X_MIDDLE as MIDDLE


def random_events(seed, n_nodes, n_events, n_times, directed=True):
    random = np.random.default_rng(seed)
    source = random.integers(n_nodes, size=n_events)
    target = (source + random.integers(1, n_nodes, n_events)) % n_nodes
    time = random.integers(n_times, size=n_events)
    frame = pd.DataFrame({"source": source, "target": target, "time": time})
    return tne.as_events(frame, directed=directed)


def searched(events, search):
    """(sender, receiver, time, flipped, lines) for each candidate of one epoch, and the history."""
    tick, clock = ticks(events.time)
    history = build_history(events, tick)
    find = TriadFinder(history, clock.astype(float), search)
    positives = Positives(events.source, events.target, tick, None)
    partition = Partition(Schedule(events.source, events.target, events.n_nodes, 2), seed=1)
    found = []
    for start, stop in partition.batches(0, 50):
        batch = partition.batch(0, start, stop)
        triads = find(positives.samples(batch))
        for i, x in enumerate(batch.source):
            lines = triads.table[triads.indptr[i] : triads.indptr[i + 1]]
            for k, y in enumerate([batch.target[i], *batch.negatives[i]]):
                mine = lines[lines[:, CANDIDATE] == k]
                assert y >= 0 or not len(mine)
                if y >= 0:
                    found.append((x, y, events.time[batch.pair[i]], batch.flipped[i], mine))
    return found, history


def listed(events):
    return list(zip(events.source, events.target, events.time, strict=True))


@given(st.integers(0, 999), st.integers(3, 12), st.sampled_from([3, 1000]), st.integers(1, 4))
def test_search_matches_brute_force(seed, n_nodes, n_times, max_triads):
    events = random_events(seed, n_nodes, 40, n_times)
    rows, times = listed(events), np.unique(events.time)
    found, history = searched(events, Search(max_triads, 1000, 4, False))

    def last(a, m, t):
        return plain.meetings(rows, a, m, t)[-1][2]

    for x, y, t, flipped, lines in found:
        # Equally recent triads may stand in for each other, so compare how recent they are.
        expected = [
            min(last(x, m, t), last(y, m, t)) for m in plain.middles(rows, x, y, t, max_triads)
        ]
        assert [min(last(x, m, t), last(y, m, t)) for m in lines[:, MIDDLE]] == expected
        assert len(set(lines[:, MIDDLE])) == len(lines)
        sender, receiver = (y, x) if flipped else (x, y)
        for line in lines:
            m = line[MIDDLE]
            assert times[history.tick[line[X_LEG]]] == last(x, m, t)
            assert times[history.tick[line[Y_LEG]]] == last(y, m, t)
            legs = plain.leg_type(rows, sender, m, t), plain.leg_type(rows, receiver, m, t)
            assert line[TYPE] == 3 * legs[0] + legs[1]


def test_search_sees_just_the_latest_events_of_each_end():
    events = random_events(0, 8, 120, 10**6)
    rows = listed(events)

    def partners(node, t):
        return set([a + b - node for a, b, when in rows if node in (a, b) and when < t][-3:])

    found, _ = searched(events, Search(10, 3, 4, False))
    assert sum(len(lines) for *_, lines in found) > 100
    for x, y, t, _, lines in found:
        assert set(lines[:, MIDDLE]) == partners(x, t) & partners(y, t)


def test_the_strict_reading_drops_pairs_that_have_met():
    events = random_events(0, 10, 60, 1000)
    rows = listed(events)
    for x, y, t, _, lines in searched(events, Search(10, 1000, 4, True))[0]:
        expected = [] if plain.meetings(rows, x, y, t) else plain.middles(rows, x, y, t, 10)
        assert set(lines[:, MIDDLE]) == set(expected)


@pytest.mark.parametrize(("directed", "n_times", "types"), [(False, 1000, {8}), (True, 1, set())])
def test_undirected_triads_have_one_type_and_one_instant_has_none(directed, n_times, types):
    found, _ = searched(random_events(0, 8, 60, n_times, directed), Search(5, 32, 4, False))
    assert {kind for *_, lines in found for kind in lines[:, TYPE]} == types


def test_history_is_a_time_sorted_scipy_matrix():
    events = random_events(0, 6, 50, 20)
    tick, _ = ticks(events.time)
    history = build_history(events, tick)
    matrix = history.to_csr()
    assert np.shares_memory(matrix.data, history.tick)
    for node in range(6):
        row = slice(*matrix.indptr[node : node + 2])
        mine = (events.source == node) | (events.target == node)
        assert matrix.data[row].tolist() == tick[mine].tolist()
        assert (matrix.indices[row] == (events.source + events.target - node)[mine]).all()
