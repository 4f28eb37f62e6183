"""Data in memory."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from tne_numba import InputError, as_events

ROWS = [(1, 2, 10), (2, 3, 20), (3, 1, 30)]
FRAME = pd.DataFrame(ROWS, columns=["source", "target", "time"])


@pytest.mark.parametrize(
    "data",
    [
        FRAME.set_axis([5, 5, 0]),
        FRAME[::-1],
        FRAME.astype("Int64"),
        FRAME.astype("uint8"),
        FRAME.astype(float),
        FRAME.astype(object),
        FRAME.astype("category"),
        FRAME.set_index("time"),
        FRAME.set_index(["source", "target"]),
        FRAME.set_axis(["src", "dst", "ts"], axis=1),
        FRAME.assign(date=7, sender="x"),
        FRAME.to_dict("list"),
        FRAME.to_dict("records"),
        FRAME.to_records(index=False),
        np.array(ROWS),
        np.array(ROWS, dtype=float),
        ROWS,
    ],
)
def test_one_table_in_many_forms(rows, data):
    events = as_events(data)
    assert rows(events) == ROWS
    assert events.nodes.dtype == np.int64


def test_numbered_columns_can_be_chosen_by_number(rows):
    reversed_rows = [row[::-1] for row in ROWS]
    assert rows(as_events(reversed_rows, columns={"source": 2, "target": 1, "time": 0})) == ROWS


def test_the_callers_data_is_neither_changed_nor_shared():
    array = np.array(ROWS)
    array.flags.writeable = False
    frame = FRAME.copy()
    events = as_events(frame, directed=False)
    assert frame.equals(FRAME)
    assert not np.shares_memory(events.time, frame["time"].to_numpy())
    assert as_events(array).time.flags.writeable


@pytest.mark.parametrize("dtype", ["int64", "float64", "Int64", "M8[ns]", "m8[ns]"])
def test_sorting_leaves_the_callers_columns(dtype):
    numbers = np.float32([3, 2, 1])
    frame = FRAME.assign(time=pd.Series([3, 2, 1]).astype(dtype), weight=numbers, x=numbers)
    before = frame.copy(deep=True)
    assert as_events(frame, values=["x"]).values["x"].tolist() == [1, 2, 3]
    assert frame.equals(before)


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_ids_stay_exact(dtype):
    frame = pd.DataFrame({"source": ["007", " a"], "target": ["7", "NA"]}, dtype=dtype)
    assert set(as_events(frame.assign(time=1)).nodes) == {"007", " a", "7", "NA"}


def test_a_number_and_its_text_are_one_node():
    assert as_events([(7, "8", 1), ("7", 8, 2), (7.0, "007", 3)]).n_nodes == 3


def test_large_ids_keep_their_digits():
    big = [2**53 + 1, 2**53, 2**64 - 1, 2**70]
    assert set(as_events([(big[0], big[1], 0.5), (big[2], big[3], 1)]).nodes) == set(big)
    with pytest.raises(InputError, match="lost digits"):
        as_events(np.array([[2.0**53, 1, 0.5]]))


@pytest.mark.parametrize(
    "time",
    [
        pd.date_range("2024-03-30", periods=3, tz="Europe/Rome"),
        pd.date_range("2024-03-30", periods=3).as_unit("s"),
        pd.date_range("2024-03-30", periods=3).date,
        pd.period_range("2024-03-30", periods=3, freq="D"),
        ["2024-03-30", "2024-03-31", "2024-04-01"],
    ],
)
def test_dates_come_back_as_given(time):
    assert as_events(FRAME.assign(time=time)).to_frame()["time"].dt.day.tolist() == [30, 31, 1]


def test_dates_in_the_index_and_durations():
    dated = FRAME.drop(columns="time").set_axis(pd.date_range("2024", periods=3))
    assert as_events(dated).clock.dated
    events = as_events(FRAME.assign(time=pd.to_timedelta([1, 2, 3], unit="h")))
    assert events.time[0] == events.clock.span("1h")


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (FRAME.assign(source=[1, None, 3]).set_axis(list("xyz")), "row y: the source is missing"),
        (FRAME.assign(target=["a", "b", ""]), "row 2: the target is missing"),
        (FRAME.assign(time=pd.array([1, None, 3])), "row 1: the time is missing"),
        (FRAME.assign(time=pd.to_datetime(["2024", None, "2025"])), "row 1: the time is missing"),
        (FRAME.assign(time=[1, np.inf, 2]), "row 1"),
        (FRAME.assign(time=[-(2**62) - 1, 0, 2**62]), "too far apart"),
        (FRAME.assign(weight=[1, np.nan, 2]), "row 1: the weight is missing"),
        (FRAME.assign(source=[[1], [2], [3]]), "ids must be"),
        (FRAME.drop(columns="time"), "no time"),
        (FRAME[:0], "no events"),
        ([], "no events"),
        ([(1, 2, 3), (1, 2)], "one length"),
        ([(1, 2), (2, 3)], "no time"),
        ([(1_700_000_000, 1, 2)], "columns='time,source,target'"),
        ("events.csv", "read_events"),
        (None, "cannot take"),
        (np.zeros((3, 50)), "column"),
        (sparse.eye(3), "list of matrices"),
    ],
)
def test_bad_data_is_refused(data, words):
    with pytest.raises(InputError, match=words):
        as_events(data)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.coo_matrix, sparse.lil_array, np.array])
def test_a_symmetric_matrix_counts_each_edge_once(rows, form):
    matrix = np.array([[0, 2, 0], [2, 0, 1], [0, 1, 0]])
    events = as_events([form(matrix), form(0 * matrix)])
    assert rows(events) == [(0, 1, 0, 2), (1, 2, 0, 1)]
    assert (events.directed, events.clock.steps) == (False, 2)
    assert len(as_events([form(matrix)], directed=True)) == 4
    assert as_events([form(matrix), form(np.triu(matrix))]).directed


def test_a_matrix_is_left_as_it_was():
    matrix = sparse.csr_array(([1.0, 0.0, 2.0], [1, 0, 1], [0, 3, 3]), shape=(2, 2))
    assert as_events([matrix]).weight.tolist() == [3]
    assert matrix.data.tolist() == [1, 0, 2]


def test_a_matrix_that_is_not_square_has_two_sides():
    assert as_events([sparse.csr_array(np.ones((2, 3)))]).is_target.sum() == 3


def test_networkx(rows):
    nx = pytest.importorskip("networkx")
    graph = nx.MultiDiGraph([(u, v, {"time": t}) for u, v, t in [*ROWS, (1, 2, 40)]])
    assert rows(as_events(graph)) == sorted([*ROWS, (1, 2, 40)])
    steps = as_events(
        [nx.grid_2d_graph(2, 2), nx.Graph(), nx.Graph([((0, 0), "x", {"weight": 3})])]
    )
    assert (len(steps), steps.n_nodes, steps.directed, steps.clock.steps) == (5, 5, False, 3)
    assert steps.weight[-1] == 3
    with pytest.raises(InputError, match="no 'time'"):
        as_events(nx.path_graph(3))
