from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tne_numba as tne
from tne_numba.graph.clock import Clock
from tne_numba.graph.snapshots import cut


def chain(times, **options):
    """Event k joins nodes k and k + 1."""
    k = np.arange(len(times))
    return tne.as_events(pd.DataFrame({"source": k, "target": k + 1, "time": times}), **options)


def sizes(snapshots):
    return [graph.nnz // 2 for graph in snapshots]


@pytest.mark.parametrize(
    "convert",
    [
        lambda t: t,
        lambda t: t * 86_400 * 10**9 + 1_600_000_000_000_000_001,
        lambda t: t * 0.1,
        lambda t: t / 7 + 1e6,
        lambda t: t - 500,
        lambda t: pd.Timestamp("2020-01-01") + pd.to_timedelta(t, "h"),
    ],
)
def test_equal_spans_ignore_unit_and_origin(convert):
    assert sizes(cut(chain(convert(np.arange(101))), 10)) == [10] * 9 + [11]
    assert sizes(cut(chain(convert(np.arange(101))))) == [10] * 9 + [11]
    assert sizes(cut(chain(convert(np.array([0, 1, 1, 4]))))) == [1, 2, 0, 0, 1]


def test_overlapping_spans():
    assert sizes(cut(chain(np.arange(36)), "4 steps", 2)) == [4] * 17
    assert sizes(cut(chain(np.arange(10) / 10), "0.3 units")) == [3, 3, 3, 1]
    days = chain(np.arange(10) * 86_400, time_unit="s")
    assert sizes(cut(days, "4D", "3D")) == [4, 4, 4]


def test_calendar_units_follow_the_local_clock():
    days = pd.date_range("2021-01-30 00:30", "2021-04-02 00:30", tz="Europe/Paris")
    months = cut(chain(days), "month")
    assert sizes(months) == [2, 28, 31, 2]
    assert months.to_frame()["start"][3] == pd.Timestamp("2021-04-01", tz="Europe/Paris")
    assert sizes(cut(chain(days), "2 months", "month")) == [30, 59, 33]
    assert sizes(cut(chain(days), "quarter")) == [61, 2]
    assert sizes(cut(chain(days), "week"))[:2] == [2, 7]
    assert sizes(cut(chain(days), "day")) == [1] * 63


def test_a_single_instant():
    assert sizes(cut(chain([5, 5, 5]))) == [3]
    assert sizes(cut(chain([5.0, 5.0]), 3)) == [2, 0, 0]


def test_given_steps_keep_their_empty_ends():
    assert sizes(cut(replace(chain([1, 1, 2]), clock=Clock(steps=5)))) == [0, 2, 1, 0, 0]


def test_weights_add_up_both_ways_and_loops_are_left_out():
    rows = [("a", "b", 0, 1.0), ("b", "a", 0, 2.0), ("b", "b", 0, 9.0), ("b", "c", 1, 4.0)]
    graphs = cut(tne.as_events(pd.DataFrame(rows, columns=["source", "target", "time", "weight"])))
    assert graphs[0].toarray().tolist() == [[0, 3, 0], [3, 0, 0], [0, 0, 0]]
    assert graphs.active(1).tolist() == [1, 2]
    assert graphs.local(1).toarray().tolist() == [[0, 4], [4, 0]]
    assert graphs.n_seen.tolist() == [2, 3]


def test_head_is_cut_the_same_way():
    graphs = cut(chain(np.arange(36)), "4 steps", 2)
    head = cut(graphs.head(5))
    n = graphs.n_seen[4]
    assert len(head) == 5
    assert head.events.n_nodes == n
    assert all((head[a] != graphs[a][:n, :n]).nnz == 0 for a in range(5))


@pytest.mark.parametrize(
    ("spec", "stride", "words"),
    [
        ("1 units", None, "1,000,000,001 snapshots"),
        (10**7, None, "10,000,000 snapshots"),
        ("0", None, "must be a count"),
        ("soon", None, "must be a count"),
        ("2.5", None, "must be a count"),
        ("-3D", None, "must be a count"),
        ("30D", None, "time-unit"),
        ("month", None, "time-unit"),
        (4, 2, "stride needs"),
        ("1e8 units", 2e8, "left out"),
        ("month", "1e8 units", "does not fit"),
    ],
)
def test_refusals(spec, stride, words):
    with pytest.raises(tne.InputError, match=words):
        cut(chain([0, 10**9]), spec, stride)
