"""Files of node labels."""

from __future__ import annotations

import logging
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.graph.ids import id_texts
from tne_numba.io.account import counted
from tne_numba.io.columns import header
from tne_numba.io.columns.cells import located, refuse
from tne_numba.io.columns.roles import Choice, Columns, Places, listed
from tne_numba.io.files import blaming, read_parquet
from tne_numba.io.options import Reading
from tne_numba.io.text.sources import find_sources
from tne_numba.io.text.table import Table

_ROLES = ("node", "label")


def read_labels(path: Any, *, columns: Columns = None, encoding: str | None = None) -> pd.Series:
    """Each node's label, by id; both are text. A node with an empty label is left out.

    Args:
        path: A delimited or Parquet file, as for `read_events`.
        columns: "node,_,label" in file order, or "node=id,label=class" by the header's names.
            By default the header tells; without one, the first two columns are node and label.
        encoding: The text's encoding; UTF-8 by default.

    Examples:
        >>> from io import StringIO
        >>> read_labels(StringIO("ana red\\nbo blue\\n")).to_dict()
        {'ana': 'red', 'bo': 'blue'}
    """
    choice = Choice.parse(columns, _ROLES)
    source, *more = find_sources(path, Reading(encoding=encoding).encoding)
    if more:
        raise InputError(f"{path} holds several files: give the one with the labels")
    if source.suffix == ".parquet":
        frame = read_parquet(source)
        with blaming(source.name):
            places = _roles(choice, list(frame.columns), frame.shape[1])
        nodes, labels = (frame.iloc[:, places[role]].astype("string").fillna("") for role in _ROLES)
        with located(lambda row: f"{source.name}, row {row + 1}"):
            return _by_node(nodes, labels, source.name)
    table = Table(source, encoding, 2, lambda row: choice.names_all(row) or _is_header(row))
    if not table.layout.sample:
        raise InputError(f"{source.name} holds no labels")
    with blaming(source.name):
        places = _roles(choice, table.layout.names, table.layout.width)
    dtypes = dict.fromkeys(places.values(), object)
    frame = pd.concat(table.pieces(dtypes, ragged=bool(choice.by_place)))
    with located(table.where):
        return _by_node(frame[places["node"]], frame[places["label"]], source.name)


def _is_header(cells: list[str]) -> bool:
    """Whether a row names the nodes' column, or ends a name of its own in id and names a label."""
    meanings, first = [header.meaning(cell) for cell in cells], header.words(cells[0])
    names_nodes = "node" in meanings or meanings[0] == "user" or first in (["name"], ["person"])
    names_both = "label" in meanings[1:] and first[-1:] in (["id"], ["name"])
    return len(cells) > 1 and (names_nodes or names_both)


def _roles(choice: Choice, names: list[Any] | None, width: int) -> Places:
    if width < 2:
        raise InputError("labels need two columns, a node and its label")
    places = choice.places(names, width)
    if choice.by_place and len(places) < 2:
        raise InputError("the columns of labels must name the node and the label")
    if names is None:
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
        raise InputError(
            f"cannot tell which of {listed(names)} is the {' and the '.join(lacking)}: give "
            f"--label-columns {','.join(f'{role}=NAME' for role in lacking)}"
        )
    return places | dict(zip(lacking, free, strict=False))


def _by_node(nodes: pd.Series, labels: pd.Series, name: str) -> pd.Series:
    ids, texts = (
        np.array([text.strip() for text in id_texts(column.to_numpy(object))], dtype=object)
        for column in (nodes, labels)
    )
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
