from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.forecast import naive
from tne_numba import as_events
from tne_numba.engine import random_rows
from tne_numba.forecast.features import CONTACTS, MAX_CONTACTS, features
from tne_numba.forecast.vectors import Vectors
from tne_numba.store.event_store import EventStore

SCALES = np.geomspace(0.5, 20, 6)
NO_VECTORS = Vectors(np.array([10**6]), np.array([0, 1]), random_rows(1, 4, 0))
node = st.integers(0, 6)
rows = st.lists(
    st.tuples(node, node, st.integers(0, 12), st.sampled_from([1.0, 0.3, 2.0])),
    min_size=8,
    max_size=50,
)


def events_of(listed, directed=True):
    frame = pd.DataFrame(listed, columns=["source", "target", "time", "weight"])
    return as_events(frame, directed=directed)


def describe(store, queries, vectors=NO_VECTORS):
    x, y, t = np.transpose(queries)
    return features(store.index.arrays, vectors, store.find(x), store.find(y), t.copy())


@settings(max_examples=12)
@given(rows, st.booleans(), st.integers(1, 4))
def test_features_match_their_plain_twin_in_any_order_of_arrival(listed, directed, n_batches):
    store = EventStore(events_of(listed[::n_batches], directed), 1 / SCALES)
    for start in range(1, n_batches):
        store.add(events_of(listed[start::n_batches], directed))
    if not directed:
        listed = listed + [(y, x, t, w) for x, y, t, w in listed if x != y]
    known = store.nodes.tolist()
    queries = [(x, y, t) for t in (0, 7, 13) for x in known[:4] for y in [*known, 99]]
    expected = [naive.features(listed, SCALES, *query, None) for query in queries]
    np.testing.assert_allclose(describe(store, queries), expected, atol=2e-5)


def test_a_query_reads_the_last_stage_of_vectors_that_ends_before_it():
    listed = [(0, 1, 1, 1.0), (1, 2, 5, 1.0)]
    u = random_rows(5, 4, 0)
    vectors = Vectors(np.array([1, 5]), np.array([0, 2, 5]), u)
    cases = {(0, 1, 1): None, (0, 1, 5): (0, 1), (0, 2, 5): None, (0, 2, 6): (2, 4)}
    found = describe(EventStore(events_of(listed), 1 / SCALES), list(cases), vectors)
    for row, (query, ends) in zip(found, cases.items(), strict=True):
        distance = ends and np.sum((u[ends[0]] - u[ends[1]]) ** 2)
        np.testing.assert_allclose(row, naive.features(listed, SCALES, *query, distance), atol=2e-5)


def test_the_search_between_two_hubs_is_bounded():
    listed = [(hub, m, m, 1.0) for hub in (0, 1) for m in range(2, 1000)]
    found = describe(EventStore(events_of(listed), 1 / SCALES), [(0, 1, 1000)])
    assert np.expm1(found[0, CONTACTS]) == pytest.approx(MAX_CONTACTS)


def test_adding_an_event_moves_no_old_array():
    rng = np.random.default_rng(0)
    listed = [(*rng.integers(200, size=2), t, 1.0) for t in range(5000)]
    store = EventStore(events_of(listed), 1 / SCALES)
    before = store.index.arrays
    store.add(events_of([(3, 4, 5000, 1.0), (5, 777, 17, 1.0)]))
    after = store.index.arrays
    assert after.nodes.excitation is before.nodes.excitation and after.slots is before.slots
    assert after.nodes.used - before.nodes.used < 500
    assert len(store.events) == 5002


def test_nanoseconds_stay_in_order():
    start = 1_700_000_000 * 10**9
    events = events_of([(0, 1, 0, 1.0), (0, 1, 1, 1.0)])
    store = EventStore(replace(events, time=np.array([0, start])), 1 / SCALES)
    at, after = describe(store, [(0, 1, start), (0, 1, start + 1)])
    assert np.expm1([at[4], after[4]]) == pytest.approx([1, 2])
