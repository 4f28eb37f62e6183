"""Files that ask about a network: queries, and lists of ids or pairs."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.graph.sides import PREFIXES
from tne_numba.io.cells import located, refuse
from tne_numba.io.columns import mail
from tne_numba.io.columns.roles import assign_roles, chosen_places, listed
from tne_numba.io.options import ENDS, Choice, Columns, Options
from tne_numba.io.rows import Rows
from tne_numba.io.tables import header
from tne_numba.io.tables.formats import only_source, open_table
from tne_numba.io.tables.layout import SEPARATORS, SPACE
from tne_numba.io.tables.table import Row, Table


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
    table = open_table(only_source(path, options.encoding), options.is_header)
    if table.is_empty:
        raise InputError(f"{table.name} holds no queries")
    earlier = options.earlier
    places, width = _of_queries(earlier.places), earlier.width
    if not table.names and table.width == len(places):  # the same order, less other columns
        places = {role: sorted(places.values()).index(at) for role, at in places.items()}
        width = table.width
    options.earlier = replace(earlier, places=places, names=_of_queries(earlier.names), width=width)
    options.values = ()
    table.places = _of_queries(assign_roles(table, options).places)
    rows = Rows([table], options)
    with located(rows.where):
        for end in ENDS:
            refuse(rows.codes[end] < 0, f"the {end} is missing")
        times, nodes, codes = rows.take_times(), rows.nodes, rows.codes
        if earlier.mail:
            nodes, row, source, target = mail.expand(nodes, codes)
            is_one = np.bincount(row, minlength=len(rows)) == 1
            refuse(~is_one, "a query needs exactly one recipient: give each a row of its own")
            codes = {"source": source, "target": target}
    ends = {end: like.on_side(nodes, end == "target")[codes[end]] for end in ENDS}
    time = like.clock.show(like.clock.convert(times.values, times.clock))
    return pd.DataFrame(ends | {"time": time})


def _of_queries(by_role: dict[str, Any]) -> dict[str, Any]:
    return {role: value for role, value in by_role.items() if role in (*ENDS, "time", "date")}


def read_ids_or_pairs(
    path: Any, like: Events, *, encoding: str | None = None
) -> np.ndarray | pd.DataFrame:
    """A file of one column as an array of ids; one of pairs as a frame of source and target.

    Where the sides of `like` share ids, a list's header may say which side it holds.
    """
    source = only_source(path, encoding or like.reading.encoding)
    ends = _named_ends(like)

    def is_header(cells: Row) -> bool:
        if (like.index.find(cells) >= 0).any():
            return False
        is_named = any(header.meaning(cell) in (*ENDS, "node", "user", "item") for cell in cells)
        return is_named or bool({*ends.by_name.values(), "candidate"} & set(cells))

    has_spaces = like.nodes.dtype == object and any(SPACE in str(node) for node in like.nodes)
    table = open_table(source, is_header, 2, SEPARATORS.strip(SPACE) if has_spaces else SEPARATORS)
    if table.is_empty:
        return np.empty(0, dtype=object)
    places = _id_columns(table, like, ends)
    columns = [_unguarded(ids, like) for ids in table.texts(places)]
    with located(table.where):
        refuse(np.any([ids == "" for ids in columns], axis=0), "an id is missing")
    if len(columns) == 1:
        side = side_named(table.names[places[0]], like) if table.names else None
        return like.index.respell(columns[0]) if side is None else like.on_side(columns[0], side)
    if not table.names and table.width == 2 and places[0] > places[1]:
        _refuse_if_either_order(table, like, columns[0])
    pairs = zip(ENDS, columns, strict=True)
    return pd.DataFrame({end: like.on_side(ids, end == "target") for end, ids in pairs})


def side_named(name: Any, like: Events) -> bool | None:
    """Whether a column of this name holds targets of `like`, or sources; None if it is not said."""
    if str(name).startswith(PREFIXES):
        return None
    for end, own in _named_ends(like).by_name.items():
        if header.words(name) == header.words(own):
            return end == "target"
    sides = {"source": False, "user": False, "target": True, "item": True}
    return sides.get(header.meaning(name) or "")


def _unguarded(ids: np.ndarray, like: Events) -> np.ndarray:
    """The ids less the apostrophe that `write_table` puts before a node such as =1+1."""
    bare = np.array([text.removeprefix("'") for text in ids], dtype=object)
    return np.where((like.index.find(ids) < 0) & (like.index.find(bare) >= 0), bare, ids)


def _named_ends(like: Events) -> Choice:
    return Choice(by_name={end: name for end, name in like.reading.names.items() if end in ENDS})


def _refuse_if_either_order(table: Table, like: Events, ids: np.ndarray) -> None:
    """Bare pairs may follow the events' header, which named the target first, or be node first."""
    if like.reading.names and like.has_prefixes() and not str(ids[0]).startswith(PREFIXES):
        source, target = (like.reading.names[end] for end in ENDS)
        raise InputError(
            f"{table.name}: either column could be the {source}: add a header, such as "
            f"{source},{target}"
        )


def _id_columns(table: Table, like: Events, ends: Choice) -> list[int]:
    """The place of the ids, or those of the sources and the targets."""
    names, earlier = table.names, [like.reading.places.get(end, at) for at, end in enumerate(ENDS)]
    if table.width == 1:
        return [0]
    if not names:
        if table.width == 2:
            return [0, 1] if earlier[0] < earlier[1] else [1, 0]
        if table.width == like.reading.width:
            return earlier
        raise InputError(f"{table.name} has {table.width} columns: name two source and target")
    if ends.names_all(names):
        return [chosen_places(table, ends)[end] for end in ENDS]
    if {"node", "candidate"} <= set(names):  # as `recommend` writes them
        return [names.index("node"), names.index("candidate")]
    found = header.columns_by_meaning(names)
    for meanings in (ENDS, ["target"], ["node"]):
        if all(len(found.get(meaning, [])) == 1 for meaning in meanings):
            return [found[meaning][0] for meaning in meanings]
    raise InputError(f"{table.name}: name one of {listed(names)} node, or two source and target")
