from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.forecast import naive
from tne_numba import as_events
from tne_numba.forecast.features import CONTACTS, Reach, features
from tne_numba.store.event_store import EventStore

SCALES = np.geomspace(0.5, 20, 6)
REACH = Reach(path_width=16, max_contacts=128, walk_width=64)


def events_of(listed, directed=True):
    frame = pd.DataFrame(listed, columns=["source", "target", "time", "weight"])
    return as_events(frame, directed=directed)


def describe(store, queries):
    x, y, t = np.transpose(queries)
    return features(
        store.index, store.find(x), np.where(y == 99, np.int32(-2), store.find(y)), t.copy(), REACH
    )


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize(("n_events", "n_batches"), [(10, 1), (30, 4), (90, 3)])
def test_features_match_their_plain_twin_in_any_order_of_arrival(n_events, n_batches, directed):
    rng = np.random.default_rng(n_events)
    columns = rng.integers([7, 7, 13], size=(n_events, 3)).tolist()
    listed = [(*row, rng.choice([1, 0.3, 2])) for row in columns]
    store = EventStore(events_of(listed[::n_batches], directed), 1 / SCALES)
    for start in range(1, n_batches):
        store.add(events_of(listed[start::n_batches], directed))
    if not directed:
        listed = listed + [(y, x, t, w) for x, y, t, w in listed if x != y]
    known = store.nodes.tolist()
    queries = [(x, y, t) for t in (0, 7, 12, 13) for x in [*known[:3], 98] for y in [*known, 99]]
    row = {node: row for row, node in enumerate([*known, 98, 99])}
    listed = [(row[x], row[y], t, w) for x, y, t, w in listed]
    expected = [naive.features(listed, SCALES, row[x], row[y], t, directed) for x, y, t in queries]
    np.testing.assert_allclose(describe(store, queries), expected, atol=5e-4)


def test_rows_at_one_late_time_match_those_among_other_times():
    rng = np.random.default_rng(0)
    store = EventStore(events_of([(*rng.integers(9, size=3), 1.0) for _ in range(60)]), 1 / SCALES)
    for t, later in ((20, (1, 2, 19, 1.0)), (20, (3, 77, 19, 1.0)), (30, (1, 2, 29, 1.0))):
        store.add(events_of([later]))
        queries = [(x, y, t) for x in range(3) for y in [*range(9), 77, 99]]
        mixed = describe(store, [*queries, (0, 0, 0)])[:-1]
        np.testing.assert_array_equal(describe(store, queries), mixed)


def test_the_search_between_two_hubs_is_bounded():
    listed = [(hub, m, m, 1.0) for hub in (0, 1) for m in range(2, 1000)]
    found = describe(EventStore(events_of(listed), 1 / SCALES), [(0, 1, 1000)])
    assert np.expm1(found[0, CONTACTS]) == pytest.approx(128)


def test_adding_an_event_moves_no_old_array():
    rng = np.random.default_rng(0)
    listed = [(*rng.integers(200, size=2), t, 1.0) for t in range(5000)]
    store = EventStore(events_of(listed), 1 / SCALES)
    before = store.index.arrays
    store.add(events_of([(3, 4, 5000, 1.0), (5, 777, 17, 1.0)]))
    after = store.index.arrays
    assert after.timelines.time is before.timelines.time and after.slots is before.slots
    assert len(store.events) == 5002


def test_nanoseconds_stay_in_order():
    start = 1_700_000_000 * 10**9
    events = events_of([(0, 1, 0, 1.0), (0, 1, 1, 1.0)])
    store = EventStore(replace(events, time=np.array([0, start])), 1 / SCALES)
    at, after = describe(store, [(0, 1, start), (0, 1, start + 1)])
    assert np.expm1([at[0], after[0]]) == pytest.approx([1, 2])
