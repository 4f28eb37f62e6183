"""Python objects to `Events`: DataFrames, arrays and lists of rows; matrices and graphs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.io.columns.cells import located
from tne_numba.io.columns.guess import profiles
from tne_numba.io.columns.header import columns_by_meaning
from tne_numba.io.columns.ids import code_series, unite
from tne_numba.io.columns.roles import Columns, Places, find_roles
from tne_numba.io.graphs import graph_frame, graph_steps, is_graph, matrix_steps
from tne_numba.io.options import Reading
from tne_numba.io.records import ID_ROLES, Records, describe_roles, stepped_events, timed_events

_USUAL = ("source", "target", "time", "weight")
_ROWS_TO_JUDGE = 1000


def as_events(
    data: Any,
    *,
    directed: bool | None = None,
    time_unit: str | None = None,
    columns: Columns = None,
    bipartite: bool | None = None,
    date_format: str | None = None,
    values: Iterable[str] = (),
) -> Events:
    """`Events` from data in memory, which is never changed. Ids keep their type.

    Args:
        data: A DataFrame or a dictionary of columns; an array or a list of rows (source, target,
            time and perhaps weight); a list of SciPy matrices or NetworkX graphs, one a
            snapshot; a NetworkX graph whose edges have times; or `Events`.
        directed, time_unit, columns, bipartite, date_format: As in `read_events`.

    Examples:
        >>> as_events([("ana", "bo", 1), ("bo", "cy", 2)])
        <Events: 2 among 3 nodes>
    """
    reading = Reading(columns, None, directed, bipartite, time_unit, date_format, tuple(values))
    if isinstance(data, Events):
        return _adjusted(data.checked(), reading)
    if isinstance(data, str | bytes | os.PathLike):
        raise InputError(f"{data!r:.80} is not events: open a file with read_events")
    if sparse.issparse(data):
        raise InputError("one matrix has no times: give a list of matrices, one a snapshot")
    if is_graph(data):
        if directed is None:
            reading = replace(reading, directed=data.is_directed())
        return _from_frame(graph_frame(data), reading)
    if isinstance(data, Iterable) and not isinstance(data, Mapping) and not hasattr(data, "shape"):
        data = list(data)
        if data and all(map(is_graph, data)):
            return stepped_events(graph_steps(data), reading, any(g.is_directed() for g in data))
    if isinstance(data, list | np.ndarray) and len(data) and _is_matrix(data[0]):
        steps, is_square = matrix_steps(list(data))
        return stepped_events(steps, reading if is_square else replace(reading, bipartite=True))
    return _from_frame(_as_frame(data), reading)


def _is_matrix(item: Any) -> bool:
    return sparse.issparse(item) or (isinstance(item, np.ndarray) and item.ndim == 2)


def _adjusted(events: Events, reading: Reading) -> Events:
    """Ready `Events`, with what can still be changed about them."""
    if reading.columns is not None or reading.date_format:
        raise InputError("Events are read already: columns and date_format do not apply")
    if not len(events):
        raise InputError("there are no events")
    if reading.directed and not events.directed:
        raise InputError("undirected Events cannot be made directed")
    if reading.bipartite is not None and not reading.bipartite and events.is_target is not None:
        raise InputError(
            "bipartite Events cannot be made one-sided: read them with bipartite=False"
        )
    if reading.time_unit and not events.clock.dated and reading.time_unit != events.clock.unit:
        if events.clock.unit:
            raise InputError(f"the times of these Events are in {events.clock.unit!r} already")
        events = replace(events, clock=replace(events.clock, unit=reading.time_unit))
    if reading.bipartite and events.is_target is None:
        events = events.as_bipartite().canonical()
    if reading.directed is not None and reading.directed != events.directed:
        events = replace(events, directed=False).canonical()
    return events


def _as_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return with_index(data)
    if isinstance(data, np.ndarray | list) and not len(data):
        raise InputError("there are no events")
    if (
        isinstance(data, list)
        and all(isinstance(row, tuple | list) for row in data)
        and len(set(map(len, data))) > 1
    ):
        raise InputError("the rows are not all of one length")
    try:
        if isinstance(data, np.ndarray | list | Mapping):
            return pd.DataFrame(data)
        return pd.DataFrame(
            {
                name: np.asarray(data[name])
                for name in getattr(data, "column_names", None) or data.columns
            }
        )
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(
            f"cannot take this {type(data).__name__} as events: give a DataFrame, rows of "
            "(source, target, time), or a list of matrices or graphs"
        ) from error


def with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its index among the columns, where that is named or holds the only dates."""
    names = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if names and not set(_USUAL[:3]) <= set(frame.columns):
        return frame.assign(**{str(name): frame.index.get_level_values(name) for name in names})
    if isinstance(frame.index, pd.DatetimeIndex) and "time" not in columns_by_meaning(
        frame.columns
    ):
        return frame.assign(time=frame.index)
    return frame


def _from_frame(frame: pd.DataFrame, reading: Reading) -> Events:
    if not len(frame):
        raise InputError("there are no events")
    names: list[Any] | None = list(frame.columns)
    if names == list(range(frame.shape[1])) and not reading.choice.by_name:
        names = None
    width = frame.shape[1]
    if names is None and reading.columns is None and width in (3, 4):
        places = _in_usual_order(frame)
    else:
        places = find_roles(
            reading.choice, names, width, lambda: profiles(frame_sample(frame), width)
        )
    records = frame_records(frame, places, lambda row: f"row {frame.index[row]}", names)
    return timed_events(records, reading)


def _in_usual_order(frame: pd.DataFrame) -> Places:
    """Rows without names are source, target, time and weight, unless another column is dates."""
    places = dict(zip(_USUAL, range(frame.shape[1]), strict=False))
    columns = profiles(frame_sample(frame), frame.shape[1])
    if not columns[2].is_stamp:
        for place, order in ((0, "time,source,target"), (3, "source,target,weight,time")):
            if place < len(columns) and columns[place].is_stamp and not columns[1].is_stamp:
                raise InputError(
                    f"column {place} looks like the time: give columns={order!r}, "
                    f"or columns={','.join(places)!r} if it is not"
                )
    return places


def frame_sample(frame: pd.DataFrame) -> list[list[str]]:
    """Rows from all over the frame, as text."""
    rows = frame.iloc[:: len(frame) // _ROWS_TO_JUDGE + 1, :20].to_numpy(object).tolist()
    return [list(map(str, row)) for row in rows]


def frame_records(
    frame: pd.DataFrame, places: Places, where: Callable[[int], str], names: list[Any] | None
) -> Records:
    """The rows of a frame whose columns have these roles."""
    columns = {role: frame.iloc[:, place] for role, place in places.items()}
    roles = [role for role in ID_ROLES if role in places]
    with located(where):
        ids = dict(zip(roles, unite([code_series(columns[role]) for role in roles]), strict=True))
    values = {role: column for role, column in columns.items() if role not in ids}
    named = {role: names[place] for role, place in places.items()} if names else {}
    return Records(ids, values, named, where, [describe_roles(places, names, frame.shape[1])])
