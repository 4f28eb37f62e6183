"""Files of node labels."""

from __future__ import annotations

import logging
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.graph.sides import PREFIXES
from tne_numba.io.cells import in_file, located, refuse
from tne_numba.io.columns.roles import chosen_places, not_found
from tne_numba.io.options import ENDS, Choice, Columns
from tne_numba.io.queries import side_named
from tne_numba.io.summary import counted
from tne_numba.io.tables import header
from tne_numba.io.tables.formats import only_source, open_table
from tne_numba.io.tables.table import Places, Row, Table

_ROLES = ("node", "label")


def read_labels(
    path: Any, *, columns: Columns = None, encoding: str | None = None, like: Events | None = None
) -> pd.Series:
    """Each node's label, by id; both are text. A node with an empty label is left out.

    Args:
        path: A file with one table, as for `read_events`.
        columns: "node,_,label" in file order, or "node=id,label=class" by the header's names.
            By default the header tells; without one, the first two columns are node and label.
        encoding: The text's encoding; UTF-8 by default.
        like: The labelled events. Their encoding holds, and where their sides share ids, a header
            such as user_id says which side is labelled.

    Examples:
        >>> from io import StringIO
        >>> read_labels(StringIO("ana red\\nbo blue\\n")).to_dict()
        {'ana': 'red', 'bo': 'blue'}
    """
    choice = Choice.parse(columns, _ROLES)
    source = only_source(path, encoding or (like.reading.encoding if like is not None else None))
    sided = like if like is not None and like.has_prefixes() else None

    def is_header(row: Row) -> bool:
        names_side = sided is not None and side_named(row[0], sided) is not None
        return choice.names_all(row) or _is_header(row) or names_side

    table = open_table(source, is_header, needed=2)
    if table.is_empty:
        raise InputError(f"{source.name} holds no labels")
    with in_file(source.name):
        places = _roles(choice, table)
    nodes, labels = table.texts([places[role] for role in _ROLES], bool(choice.by_place))
    with located(table.where):
        by_node = _by_node(nodes, labels, source.name)
    if sided is None:
        return by_node
    return by_node.set_axis(pd.Index(_on_side(by_node.index, table, places, sided), name="node"))


def _on_side(ids: pd.Index, table: Table, places: Places, like: Events) -> np.ndarray:
    """Bare ids as those of the side that the header names."""
    side = side_named(table.names[places["node"]], like) if table.names else None
    if side is None and not any(node.startswith(PREFIXES) for node in ids):
        source, target = (like.reading.names.get(end, end) for end in ENDS)
        raise InputError(
            f"{table.name}: the network's two sides share ids, so name the column of ids {source} "
            f"or {target}, or write them as {PREFIXES[0]}{ids[0]} or {PREFIXES[1]}{ids[0]}"
        )
    return ids.to_numpy() if side is None else like.on_side(ids.to_numpy(), side)


def _is_header(cells: list[str]) -> bool:
    """Whether a row names the nodes' column, or ends a name of its own in id and names a label."""
    meanings, first = [header.meaning(cell) for cell in cells], header.words(cells[0])
    names_nodes = "node" in meanings or meanings[0] == "user" or first in (["name"], ["person"])
    names_both = "label" in meanings[1:] and first[-1:] in (["id"], ["name"])
    return len(cells) > 1 and (names_nodes or names_both)


def _roles(choice: Choice, table: Table) -> Places:
    names, width = table.names, table.width
    if width < 2:
        raise InputError("labels need two columns, a node and its label")
    places = chosen_places(table, choice)
    if choice.by_place and len(places) < 2:
        raise InputError("the columns of labels must name the node and the label")
    if not names:
        return places or {"node": 0, "label": 1}
    found = header.columns_by_meaning(names)
    for role in _ROLES:
        named = [place for place in found.get(role, []) if place not in places.values()]
        exact = [place for place in named if header.words(names[place]) == [role]]
        if role not in places and len(exact or named) == 1:
            places[role] = (exact or named)[0]
    free = [place for place in range(width) if place not in places.values()]
    if len(free) > 2 - len(places):
        free = [place for place in free if not header.is_index(names[place])]
    lacking = [role for role in _ROLES if role not in places]
    if lacking and len(free) != len(lacking):
        raise not_found(table, lacking, "--label-columns")
    return places | dict(zip(lacking, free, strict=False))


def _by_node(ids: np.ndarray, texts: np.ndarray, name: str) -> pd.Series:
    refuse(ids == "", "the node is missing")
    refuse(
        ["\n" in text for text in ids + texts],
        "a cell runs over several lines: is a quote left open?",
    )
    table = pd.DataFrame({"node": ids, "label": texts}, dtype=object)
    kept = table[texts != ""].drop_duplicates()
    again = table.index.isin(kept.index[kept["node"].duplicated()])
    refuse(again, "the node {} has another label above; a node may have only one", ids)
    if kept.empty:
        raise InputError(f"{name} holds no labels")
    if empty := int(np.sum(texts == "")):
        logging.getLogger("tne_numba").info(
            "%s: left out %s with no label", name, counted(empty, "row")
        )
    return kept.set_index("node")["label"]
