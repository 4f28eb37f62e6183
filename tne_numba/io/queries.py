"""Files that ask about a network: queries, and lists of ids or pairs."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.io.build import times_of
from tne_numba.io.cells import located, refuse
from tne_numba.io.columns import header
from tne_numba.io.columns.roles import ENDS, Choice, Columns, find_roles, listed
from tne_numba.io.options import Options
from tne_numba.io.rows import Rows
from tne_numba.io.tables.formats import only_source, open_table
from tne_numba.io.tables.layout import SEPARATORS, SPACE
from tne_numba.io.tables.table import Row, Table

_QUERY_ROLES = (*ENDS, "time", "date")


def read_queries(
    path: Any,
    like: Events,
    *,
    columns: Columns = None,
    encoding: str | None = None,
    time_unit: str | None = None,
    date_format: str | None = None,
) -> pd.DataFrame:
    """A file's source, target and time, in its own order, read as the events `like` were.

    Ids are spelled as in `like`, and times are of its kind. Other columns are ignored.
    """
    options = Options(columns, encoding, None, None, time_unit, date_format, like=like)
    table, earlier = options.open(only_source(path, options.encoding)), options.earlier
    if table.is_empty:
        raise InputError(f"{table.name} holds no queries")
    places = {role: at for role, at in earlier.places.items() if role in _QUERY_ROLES}
    names = {role: name for role, name in earlier.names.items() if role in _QUERY_ROLES}
    width = earlier.width
    if table.names is None and table.width == len(places):  # the same order, less other columns
        places = {role: sorted(places.values()).index(at) for role, at in places.items()}
        width = table.width
    earlier = replace(earlier, places=places, names=names, width=width)
    places = find_roles(table, options.choice, earlier)
    places = {role: at for role, at in places.items() if role in _QUERY_ROLES}
    rows = Rows([(table, places)], options.date_format, bool(options.choice.by_place))
    with located(rows.where):
        for end in ENDS:
            refuse(rows.codes[end] < 0, f"the {end} is missing")
        times = times_of(rows, options)
    ends = {end: like.on_side(rows.nodes, end == "target")[rows.codes[end]] for end in ENDS}
    time = like.clock.show(like.clock.convert(times.values, times.clock))
    return pd.DataFrame(ends | {"time": time})


def read_ids_or_pairs(
    path: Any, like: Events, *, encoding: str | None = None
) -> np.ndarray | pd.DataFrame:
    """A file of one column as an array of ids; one of pairs as a frame of source and target.

    Ids are spelled as in `like`. In a bipartite network, a list holds targets.
    """
    encoding = Options(encoding=encoding, like=like).encoding
    ends = Choice({}, {end: name for end, name in like.reading.names.items() if end in ENDS})

    def is_header(cells: Row) -> bool:
        if (like.index.find(cells) >= 0).any():
            return False
        is_named = any(header.meaning(cell) in (*ENDS, "node", "user", "item") for cell in cells)
        return is_named or bool({*ends.by_name.values(), "candidate"} & set(cells))

    has_spaces = like.nodes.dtype == object and any(SPACE in str(node) for node in like.nodes)
    separators = SEPARATORS[:-1] if has_spaces else SEPARATORS
    table = open_table(only_source(path, encoding), encoding, 2, is_header, separators)
    if table.is_empty:
        return np.empty(0, dtype=object)
    columns = table.texts(_id_columns(table, like, ends))
    with located(table.where):
        refuse(np.any([ids == "" for ids in columns], axis=0), "an id is missing")
    if len(columns) == 1:
        return like.on_side(columns[0], True)
    pairs = zip(ENDS, columns, strict=True)
    return pd.DataFrame({end: like.on_side(ids, end == "target") for end, ids in pairs})


def _id_columns(table: Table, like: Events, ends: Choice) -> list[int]:
    """The place of the ids, or those of the sources and the targets."""
    names, earlier = table.names, [like.reading.places.get(end, at) for at, end in enumerate(ENDS)]
    if table.width == 1:
        return [0]
    if names is None:
        if table.width == 2:
            return [0, 1] if earlier[0] < earlier[1] else [1, 0]
        if table.width == like.reading.width:
            return earlier
        raise InputError(f"{table.name} has {table.width} columns: name two source and target")
    if ends.names_all(list(map(str, names))):
        return [ends.places(table)[end] for end in ENDS]
    if {"node", "candidate"} <= set(names):  # as `recommend` writes them
        return [names.index("node"), names.index("candidate")]
    found = header.columns_by_meaning(names)
    for meanings in (ENDS, ["target"], ["node"]):
        if all(len(found.get(meaning, [])) == 1 for meaning in meanings):
            return [found[meaning][0] for meaning in meanings]
    raise InputError(f"{table.name}: name one of {listed(names)} node, or two source and target")
