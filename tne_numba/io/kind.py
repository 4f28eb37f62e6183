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
from tne_numba.io.columns.header import count_sides

_MANY_PAIRS = 50


def is_bipartite(events: Events, names: Sequence[object]) -> bool:
    """Whether the header's names for the two ends are of two kinds of node.

    Unknown names over numbers that occur at both ends are refused: student 3 may not be course 3.
    """
    sides = count_sides(*names) if names else 1
    shared = events.nodes[_at_both_ends(events)] if sides is None else events.nodes[:0]
    if len(shared) and all(text.isdigit() for text in id_texts(shared)):
        raise InputError(
            f"the id {shared[0]} is under both {names[0]!r} and {names[1]!r}: give "
            "--bipartite if those are two kinds of node, or --no-bipartite if they are one"
        )
    return sides == 2


def ends_are_sorted(events: Events) -> bool:
    """Whether many rows of a one-sided network all have source <= target, as numbers or as text."""
    if events.is_target is not None or len(events) < _MANY_PAIRS:
        return False
    start = slice(1000)  # nearly every directed network fails here, before all ids are sorted
    ends = np.concatenate([events.source[start], events.target[start]])
    if not _in_order(events.nodes[ends], *np.split(np.arange(len(ends)), 2)):
        return False
    if not (_in_order(events.nodes, events.source, events.target) and _at_both_ends(events).any()):
        return False
    pairs: set[int] = set()
    for chunk in chunks(len(events)):
        source, target = events.source[chunk].astype(np.int64), events.target[chunk]
        pairs.update(pd.unique((source << 32 | target)[source != target])[: 2 * _MANY_PAIRS])
        if len(pairs) >= _MANY_PAIRS:
            return True
    return False


def _in_order(ids: np.ndarray, source: np.ndarray, target: np.ndarray) -> bool:
    texts = np.array(id_texts(ids), dtype=object)
    numbers = pd.to_numeric(texts, errors="coerce")
    for keys in [texts] if pd.isna(numbers).any() else [numbers, texts]:
        rank = pd.factorize(keys, sort=True)[0]
        if all((rank[source[c]] <= rank[target[c]]).all() for c in chunks(len(source))):
            return True
    return False


def _at_both_ends(events: Events) -> np.ndarray:
    return occurs(events.source, events.n_nodes) & occurs(events.target, events.n_nodes)


def is_symmetric(events: Events) -> bool:
    """Whether every event has a twin in the other direction, with the same time and weight."""
    if np.sum(events.source < events.target) != np.sum(events.source > events.target):
        return False
    one = events.canonical()
    other = replace(events, source=events.target, target=events.source).canonical()
    ends = np.array_equal(one.source, other.source) and np.array_equal(one.target, other.target)
    return ends and np.array_equal(one.weights(), other.weights())
