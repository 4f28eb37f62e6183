"""What the header and the data say of a network's kind: its direction and its sides."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.graph.ids import id_texts
from tne_numba.graph.order import chunks, occurs
from tne_numba.io.options import ENDS, Options
from tne_numba.io.tables.header import count_sides
from tne_numba.io.tables.table import Table

_MANY_PAIRS, _MANY_ROWS = 50, 1000
_FEW_EXCEPTIONS = 0.02  # sorted contacts from SocioPatterns have up to 0.9%


def with_sides(events: Events, tables: Sequence[Table], options: Options) -> Events:
    """The events on two sides, if the user, else the file or else its header says so."""
    two_sided = options.bipartite
    if two_sided is None and options.like is None:  # later events get their sides in `conform`
        two_sided = _declared(tables) == "bip" or _names_two_sides(events, tables[0])
    if not two_sided:
        return events
    sided = events.as_bipartite()
    if sided.n_nodes == events.n_nodes:
        return sided
    return sided.noted("the sides share ids, so 7 is now user:7 or item:7")


def with_direction(events: Events, tables: Sequence[Table], options: Options) -> Events:
    """The events made undirected, if the user, else the file or else the data say so."""
    directed, like = options.directed, options.like
    if like is not None and like.is_target is not None:
        return events  # the direction tells the sides; `conform` then drops it if need be
    if directed is None and (declared := _declared(tables)):
        directed = declared != "sym"
    if directed or (directed is None and like is not None and like.directed):
        return events
    if events.clock.steps and events.is_target is None and _is_symmetric(events):
        once = replace(events, directed=False)[events.source <= events.target]
        return once.noted("every edge is listed both ways, and counts once")
    if directed is None:
        if like is not None or not _ends_are_sorted(events):
            return events
        events = events.noted("the lower id is first, which is no direction (--directed overrides)")
    return replace(events, directed=False)


def _declared(tables: Sequence[Table]) -> str | None:
    declared = {table.declared for table in tables if table.declared}
    if len(declared) > 1:
        raise InputError("some of the tables are directed or bipartite, and some are not")
    return next(iter(declared), None)


def _names_two_sides(events: Events, table: Table) -> bool:
    """Unknown names over numbers found at both ends are refused: bee 3 may not be flower 3."""
    source, target = map(table.name_of, ENDS)
    sides = count_sides(source, target)
    shared = events.nodes[_at_both_ends(events)] if sides is None else events.nodes[:0]
    if len(shared) and all(text.isdigit() for text in id_texts(shared)):
        raise InputError(
            f"the id {shared[0]} is under both {source!r} and {target!r}: give "
            "--bipartite if those are two kinds of node, or --no-bipartite if they are one"
        )
    return sides == 2


def _ends_are_sorted(events: Events) -> bool:
    """Whether the writer of a one-sided network put the lower id of each pair first.

    That takes many pairs and no exception. A long file may have a few exceptions, if most nodes are
    at both ends: else the low ids may be customers, and the high ones shops that seldom pay.
    """
    step = len(events) // 2000 + 1  # nearly every directed network fails on this sample
    pairs = np.unique([events.source[::step], events.target[::step]], axis=1)
    pairs = pairs[:, pairs[0] != pairs[1]]
    if events.is_target is not None or pairs.shape[1] < _MANY_PAIRS:
        return False
    rows, ends = np.unique(pairs.ravel(), return_inverse=True)
    if _share_unsorted(events.nodes[rows], *ends.reshape(2, -1)) > 0.1:
        return False
    unsorted = _share_unsorted(events.nodes, events.source, events.target)
    at_both = _at_both_ends(events).mean()
    if not unsorted:
        return bool(at_both)
    return bool(len(events) >= _MANY_ROWS and unsorted <= _FEW_EXCEPTIONS and at_both > 0.5)


def _share_unsorted(ids: np.ndarray, source: np.ndarray, target: np.ndarray) -> float:
    """Among rows with two different ends, the share with source > target, as numbers or as text."""
    texts = np.array(id_texts(ids), dtype=object)
    numbers = pd.to_numeric(texts, errors="coerce")
    counts = []
    for keys in [texts] if pd.isna(numbers).any() else [numbers, texts]:
        rank = pd.factorize(keys, sort=True)[0]
        counts.append(sum(np.sum(rank[source[c]] > rank[target[c]]) for c in chunks(len(source))))
        if not counts[-1]:
            break
    return float(min(counts) / np.sum(source != target))


def _at_both_ends(events: Events) -> np.ndarray:
    return occurs(events.source, events.n_nodes) & occurs(events.target, events.n_nodes)


def _is_symmetric(events: Events) -> bool:
    """Whether every event has a twin in the other direction, with the same time and weight."""
    if np.sum(events.source < events.target) != np.sum(events.source > events.target):
        return False
    one = events.canonical()
    other = replace(events, source=events.target, target=events.source).canonical()
    ends = np.array_equal(one.source, other.source) and np.array_equal(one.target, other.target)
    return ends and np.array_equal(one.weights(), other.weights())
