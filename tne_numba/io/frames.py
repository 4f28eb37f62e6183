"""Python objects to `Events`: DataFrames, arrays and lists of rows; matrices and graphs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.io.build import build_events
from tne_numba.io.columns.earlier import check_names_tell
from tne_numba.io.columns.roles import assign_roles
from tne_numba.io.options import Columns, Options
from tne_numba.io.tables.graphs import graph_table, is_graph, is_matrix, matrix_table
from tne_numba.io.tables.table import FrameTable, Table, with_index


def as_events(
    data: Any,
    *,
    directed: bool | None = None,
    time_unit: str | None = None,
    columns: Columns = None,
    bipartite: bool | None = None,
    date_format: str | None = None,
    values: Iterable[str] = (),
    stray_times: str | None = None,
    like: Events | None = None,
) -> Events:
    """`Events` from data in memory, which is never changed. Ids keep their type.

    Args:
        data: A DataFrame or a dictionary of columns; an array or a list of rows (source, target,
            time and perhaps weight); a list of SciPy matrices or NetworkX graphs, one a
            snapshot; a NetworkX graph whose edges have times; or `Events`.
        directed, time_unit, columns, bipartite, date_format, values, stray_times, like: As in
            `read_events`.

    Examples:
        >>> as_events([("ana", "bo", 1), ("bo", "cy", 2)])
        <Events: 2 among 3 nodes>
    """
    options = Options(
        columns, None, directed, bipartite, time_unit, date_format, values, stray_times, like
    )
    if isinstance(data, Events):
        if columns is not None or date_format or values or stray_times:
            raise InputError("Events are read already: only their kind and time unit can be set")
        events = _adjusted(data.checked(), options)
        return events if like is None else like.conform(events)
    if isinstance(data, str | bytes | os.PathLike):
        raise InputError(f"{data!r:.80} is not events: open a file with read_events")
    if sparse.issparse(data):
        raise InputError("one matrix has no times: give a list of matrices, one a snapshot")
    if is_graph(data):
        table = graph_table(data)
        if not table.is_empty and set(table.names) <= {"source", "target", "weight"}:
            raise InputError(
                "the graph's edges have no 'time': add one, or give a list of snapshots"
            )
        return build_events([assign_roles(table, options)], options)
    if isinstance(data, Iterable) and not isinstance(data, Mapping) and not hasattr(data, "shape"):
        data = list(data)
        if data and all(map(is_graph, data)):
            tables = [graph_table(graph, f"snapshot {i}, edge") for i, graph in enumerate(data)]
            return _snapshots(tables, options)
    if isinstance(data, list | np.ndarray) and len(data) and is_matrix(data[0]):
        return _snapshots([matrix_table(m, f"snapshot {i}") for i, m in enumerate(data)], options)
    table = FrameTable(_as_frame(data))
    if isinstance(data, pd.DataFrame) and like is not None and columns is None:
        check_names_tell(table, like.reading)
    return build_events([assign_roles(table, options)], options)


def _snapshots(tables: list[Table], options: Options) -> Events:
    roles = ("source", "target", "weight", *options.values)
    for table in tables:
        table.places = {name: at for at, name in enumerate(table.names) if name in roles}
    return build_events(tables, options, snapshots=True)


def _adjusted(events: Events, options: Options) -> Events:
    """Ready `Events`, with what can still be changed about them."""
    if not len(events):
        raise InputError("there are no events")
    if options.directed and not events.directed:
        raise InputError("undirected Events cannot be made directed")
    if options.bipartite is not None and not options.bipartite and events.is_target is not None:
        raise InputError(
            "bipartite Events cannot be made one-sided: read them with bipartite=False"
        )
    if options.time_unit and not events.clock.dated and options.time_unit != events.clock.unit:
        if events.clock.unit:
            raise InputError(f"the times of these Events are in {events.clock.unit!r} already")
        events = replace(events, clock=replace(events.clock, unit=options.time_unit))
    if options.bipartite and events.is_target is None:
        events = events.as_bipartite().canonical()
    if options.directed is not None and options.directed != events.directed:
        events = replace(events, directed=False).canonical()
    return events


def _as_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return with_index(data)
    is_rows = isinstance(data, list) and all(isinstance(row, tuple | list) for row in data)
    if is_rows and len(set(map(len, data))) > 1:
        raise InputError("the rows are not all of one length")
    try:
        if isinstance(data, np.ndarray | list | Mapping):
            return pd.DataFrame(data)
        names = getattr(data, "column_names", None) or data.columns  # Arrow's table, or Polars'
        return pd.DataFrame({name: np.asarray(data[name]) for name in names})
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(
            f"cannot take this {type(data).__name__} as events: give a DataFrame, rows of "
            "(source, target, time), or a list of matrices or graphs"
        ) from error
