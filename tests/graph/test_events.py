"""The order of events, their checks, and joining later ones to them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tne_numba import Events, InputError, as_events
from tne_numba.graph import events as events_module
from tne_numba.graph.clock import Clock
from tne_numba.graph.order import sort_events

SMALL = st.integers(0, 5)
ROWS = st.lists(st.tuples(SMALL, SMALL, SMALL, st.integers(1, 3)), min_size=1, max_size=30)
STEP = np.array([[0, 1], [1, 0]])


def listed(events):
    return list(events.to_frame().itertuples(index=False, name=None))


def is_sorted(events):
    keys = (events.weights(), events.target, events.source, events.time)
    return np.array_equal(np.lexsort(keys), np.arange(len(events)))


@given(ROWS, st.booleans(), st.randoms(use_true_random=False))
def test_row_order_and_id_type_change_nothing(rows, directed, random):
    events = as_events(rows, directed=directed)
    texts = [(str(u), str(v), *rest) for u, v, *rest in random.sample(rows, len(rows))]
    other = as_events(texts, directed=directed)
    assert is_sorted(events)
    assert [(str(u), str(v), *rest) for u, v, *rest in listed(events)] == listed(other)


@pytest.mark.parametrize("top", [3, 2**31 - 1])
@pytest.mark.parametrize("scale", [1, 2**40, 0.5])
@pytest.mark.parametrize("chunk", [70, 1000])
def test_sorting_agrees_with_lexsort(top, scale, chunk, monkeypatch):
    monkeypatch.setattr("tne_numba.graph.order._CHUNK", chunk)
    rng = np.random.default_rng(0)
    source, target = rng.choice([0, 1, top], (2, 500)).astype(np.int32)
    columns = source, target, rng.integers(-9, 9, 500) * scale, rng.random(500, dtype=np.float32)
    order = np.lexsort((columns[3], target, source, columns[2]))
    expected = [column[order] for column in columns]
    for _ in range(2):  # the second time, the times are in order
        sort_events(*columns)
        assert all(map(np.array_equal, columns, expected))


@given(ROWS, ROWS)
def test_extend_keeps_rows_and_order(first, second):
    earlier = as_events(first)
    before = listed(earlier)
    both = earlier.extend(as_events(second))
    assert is_sorted(both)
    assert listed(earlier) == before
    assert both.nodes[: earlier.n_nodes].tolist() == earlier.nodes.tolist()
    assert listed(both.canonical()) == listed(as_events(first + second))


def test_extend_matches_numbers_and_text():
    assert as_events([(7, 8, 1)]).extend(as_events([("7", "9", 2)])).nodes.tolist() == [7, 8, 9]
    assert as_events([("7", "a", 1)]).extend(as_events([(7, 9, 2)])).nodes.tolist() == list("7a9")
    assert as_events([(7, 8, 1)]).extend(as_events([("007", 8, 2)])).n_nodes == 3


def test_extend_converts_units_and_zones():
    seconds = as_events([(1, 2, 10)], time_unit="s")
    assert seconds.extend(as_events([(1, 2, 10_500)], time_unit="ms")).time.tolist() == [10, 10.5]
    assert seconds.extend(as_events([(1, 2, pd.Timestamp(60, unit="s"))])).time.tolist() == [10, 60]
    noon = pd.Timestamp("2024-03-02 12:00")
    rome = as_events([(1, 2, noon.tz_localize("Europe/Rome"))])
    assert len(set(rome.extend(as_events([(1, 2, noon)])).time)) == 1


def test_later_snapshots_continue():
    both = as_events([STEP, 0 * STEP]).extend(as_events([STEP]))
    assert (both.time.tolist(), both.clock.steps) == ([0, 2], 3)
    assert both.extend(as_events([(0, 1, 4)])).clock.steps == 5


@pytest.mark.parametrize("directed", [True, False])
def test_later_events_take_the_earlier_sides(directed):
    earlier = as_events([(0, 0, 1)], bipartite=True, directed=directed)
    later = earlier.conform(as_events([(1, 1, 2), (0, 1, 3)]))
    both = earlier.extend(later)
    assert sorted(both.nodes) == ["item:0", "item:1", "user:0", "user:1"]
    assert sorted(both.nodes[both.is_target]) == ["item:0", "item:1"]


@pytest.mark.parametrize(
    ("earlier", "later", "words"),
    [
        ({}, {"directed": False}, "undirected"),
        ({}, {"bipartite": True}, "bipartite"),
        ({"bipartite": True}, {"data": [(2, 3, 2)]}, "'2' is now on both sides"),
        ({}, {"data": [(1, 2, "2024-03-02")]}, "dates"),
        ({"data": [(1, 2, "2024-03-02")]}, {}, "numbers"),
        ({"data": [(1, 2, "2024-03-02")]}, {"data": [(1, 2, "2024-03-03T00:00Z")]}, "time zone"),
        ({}, {"data": [np.triu(STEP)]}, "snapshots"),
        ({"data": [STEP]}, {"data": [(0, 1, 1_700_000_000)]}, "snapshots"),
        ({"data": [(1, 2, 2**56)]}, {"data": [(1, 2, 0.5)]}, "one unit"),
    ],
)
def test_what_cannot_be_matched_is_refused(earlier, later, words):
    earlier, later = (as_events(**{"data": [(1, 2, 1)], **given}) for given in (earlier, later))
    with pytest.raises(InputError, match=words):
        earlier.extend(later)


@pytest.mark.parametrize(
    "change",
    [
        {"source": [2]},
        {"source": [-1]},
        {"source": [2**32]},
        {"target": [0.5]},
        {"target": [0, 1]},
        {"time": [np.nan]},
        {"time": ["x"]},
        {"weight": [0]},
        {"weight": [np.inf]},
        {"is_target": [True]},
        {"clock": Clock(steps=3)},
        {"nodes": [7, "7"]},
    ],
)
def test_hand_built_events_are_checked(change):
    with pytest.raises(InputError):
        as_events(replace(Events(["a", "b"], [0], [1], [5]), **change))


def test_hand_built_events_get_the_kernels_form():
    columns = np.array([[2, 1, 9], [1, 2, 5]], dtype=np.int16)
    columns.flags.writeable = False
    events = as_events(Events(["unused", "a", "b"], *columns.T))
    assert listed(events) == [("a", "b", 5), ("b", "a", 9)]
    assert (events.n_nodes, events.source.dtype, events.time.dtype) == (2, np.int32, np.int64)
    assert events.source.flags.c_contiguous


def test_too_many_events_are_refused(monkeypatch):
    monkeypatch.setattr(events_module, "MAX_EVENTS", 1)
    with pytest.raises(InputError, match="limit is 1"):
        as_events([(1, 2, 1), (1, 2, 2)])


@pytest.mark.parametrize(
    "fields",
    [
        {"unit": "fortnight"},
        {"unit": "s", "dated": True},
        {"zone": "UTC"},
        {"unit": "ns", "dated": True, "zone": "Nowhere/Land"},
        {"unit": "ns", "dated": True, "zone": "dateutil/UTC"},
        {"steps": 0},
        {"steps": 10**12},
    ],
)
def test_an_impossible_clock_is_refused(fields):
    with pytest.raises(InputError):
        Clock(**fields)


@pytest.mark.parametrize("times", [[np.nan], ["x"], [pd.Timestamp("2024")], [None], [2**70]])
def test_a_clock_of_numbers_reads_only_numbers(times):
    with pytest.raises(InputError):
        Clock().read(times)
