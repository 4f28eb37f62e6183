"""The user's node ids, and their rows.

An id is known by its text: the number 7 and the text "7" are one node, and "007" is another.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.errors import UnknownNodeError


def id_array(ids: Iterable[Any] | str | int) -> np.ndarray:
    """Ids as a flat array: int64 if all are whole numbers that fit, else objects."""
    if isinstance(ids, str) or not isinstance(ids, Iterable):
        ids = [ids]
    if isinstance(ids, (np.ndarray, pd.Series, pd.Index)) and ids.dtype.kind == "i":
        return np.asarray(ids, dtype=np.int64).ravel()
    values = np.fromiter(ids.tolist() if hasattr(ids, "tolist") else ids, dtype=object)
    if pd.api.types.infer_dtype(values, skipna=False) == "integer":
        try:
            return values.astype(np.int64)
        except OverflowError:
            pass
    return values


def id_texts(ids: np.ndarray) -> list[str]:
    """The text by which each id is known; 7.0 reads as 7."""
    return [str(int(i) if isinstance(i, float) and i.is_integer() else i) for i in ids.tolist()]


def id_order(ids: np.ndarray) -> np.ndarray:
    """The permutation that sorts ids by the length of their text, then by the text.

    Two ids keep their order whatever other ids there are, and whether they are numbers or text.
    """
    if ids.dtype.kind == "i" and ids.min(initial=0) >= 0:
        return np.argsort(ids)
    keys = [(len(text), text) for text in id_texts(ids)]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.int64)


class NodeIndex:
    """Finds the rows of ids among `nodes`."""

    def __init__(self, nodes: np.ndarray) -> None:
        self.nodes = nodes

    @cached_property
    def _by_number(self) -> pd.Index:
        return pd.Index(self.nodes)

    @cached_property
    def _by_text(self) -> pd.Index:
        return pd.Index(id_texts(self.nodes), dtype=object)

    def find(self, ids: Iterable[Any] | str | int) -> np.ndarray:
        """The row of each id, or -1 for an id that is not a node."""
        ids = id_array(ids)
        if ids.dtype.kind == self.nodes.dtype.kind == "i":
            return self._by_number.get_indexer(ids).astype(np.int32)
        return self._by_text.get_indexer(pd.Index(id_texts(ids), dtype=object)).astype(np.int32)

    def rows(self, ids: Iterable[Any] | str | int) -> np.ndarray:
        """The row of each id; an unknown id raises, naming it."""
        ids = id_array(ids)
        rows = self.find(ids)
        unknown = ids[rows < 0].tolist()
        if unknown:
            more = f" and {len(unknown) - 5} more" if len(unknown) > 5 else ""
            raise UnknownNodeError(f"unknown node {', '.join(map(repr, unknown[:5]))}{more}")
        return rows

    def extend(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nodes with the unknown ones among the distinct `ids` appended, and each id's row."""
        rows = self.find(ids)
        new = np.flatnonzero(rows < 0)
        rows[new] = len(self.nodes) + np.arange(len(new))
        return np.concatenate([self.nodes, ids[new]]) if len(new) else self.nodes, rows
