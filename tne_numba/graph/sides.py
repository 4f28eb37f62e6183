"""Bipartite networks: keeping user 7 and item 7 apart.

Where the two sides share an id, every source is renamed "user:7" and every target "item:7".
Where they share none, the ids stay as they are.
"""

from __future__ import annotations

import numpy as np

from tne_numba.graph.ids import id_texts
from tne_numba.graph.order import occurs

PREFIXES = ("user:", "item:")


def with_prefix(ids: np.ndarray, is_target: np.ndarray, unless_present: bool = False) -> np.ndarray:
    """Each id with its side's prefix."""
    sides = zip(is_target.tolist(), id_texts(ids), strict=True)
    texts = [
        text if unless_present and text.startswith(PREFIXES) else PREFIXES[side] + text
        for side, text in sides
    ]
    return np.array(texts, dtype=object)


def without_prefix(ids: np.ndarray) -> np.ndarray:
    """Each id as text, less any side's prefix."""
    texts = [t.partition(":")[2] if t.startswith(PREFIXES) else t for t in id_texts(ids)]
    return np.array(texts, dtype=object)


def has_prefix(ids: np.ndarray, is_target: np.ndarray) -> bool:
    """Whether every id starts with its side's prefix."""
    sides = zip(is_target, ids, strict=True)
    return all(str(node).startswith(PREFIXES[int(side)]) for side, node in sides)


def split_sides(
    nodes: np.ndarray, source: np.ndarray, target: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Nodes, source, target and is_target, with a row for each side on which an id is found."""
    sends, receives = occurs(source, len(nodes)), occurs(target, len(nodes))
    if not (sends & receives).any():
        return nodes, source, target, receives
    is_target = np.repeat([False, True], len(nodes))
    return with_prefix(np.tile(nodes, 2), is_target), source, target + len(nodes), is_target
