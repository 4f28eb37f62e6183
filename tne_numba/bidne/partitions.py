"""Each snapshot's communities: Louvain's, or the user's own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tne_numba.base.params import Rule
from tne_numba.errors import InputError
from tne_numba.graph.communities import louvain
from tne_numba.graph.events import Events
from tne_numba.graph.ids import id_array, id_texts

UNSAVED = "unsaved function"  # stands for the user's function in a model file


def _is_partition(value: Any) -> bool:
    return isinstance(value, Mapping | pd.Series)


def _is_valid(value: Any) -> bool:
    if isinstance(value, str):
        return value in ("louvain", UNSAVED)
    if isinstance(value, list | tuple):
        return all(map(_is_partition, value))
    return _is_partition(value) or callable(value)


COMMUNITIES = Rule(
    _is_valid, "'louvain', a dict or Series from id to community, a list of those, or a function"
)


class Partitions:
    """Gives the communities that the parameter `communities` asks for."""

    def __init__(self, communities: Any, events: Events, n_snapshots: int) -> None:
        self.communities, self.events = communities, events
        self.fixed = self._by_row(communities) if _is_partition(communities) else None
        if isinstance(communities, list | tuple) and len(communities) < n_snapshots:
            raise InputError(
                f"communities lists {len(communities)} partitions for {n_snapshots} snapshots"
            )
        if isinstance(communities, str) and communities == UNSAVED:
            raise InputError(
                "this model's communities came from a function, which no file can hold: "
                "give it again with set_params(communities=...)"
            )

    def find(self, a: int, nodes: np.ndarray, graph: sparse.csr_array, seed: int) -> np.ndarray:
        """An int32 community for each of snapshot a's active nodes; −1 for none."""
        if isinstance(self.communities, str) or not len(nodes):
            return louvain(graph, seed)
        if self.fixed is not None:
            return self.fixed[nodes]
        if not callable(self.communities):
            return self._by_row(self.communities[a])[nodes]
        labels = self.communities(graph.copy())
        listed = isinstance(labels, list | tuple | np.ndarray | pd.Series)
        if not listed or len(labels) != len(nodes) or not all(map(pd.api.types.is_scalar, labels)):
            raise InputError("the communities function must return a label for each matrix row")
        return _codes(labels)

    def _by_row(self, partition: Any) -> np.ndarray:
        rows = self.events.index.find(partition.keys())
        if not (rows >= 0).any():
            raise InputError("communities names none of the network's nodes")
        community = np.full(self.events.n_nodes, -1, dtype=np.int32)
        community[rows[rows >= 0]] = _codes([label for _, label in partition.items()])[rows >= 0]
        return community


def as_json(communities: Any) -> Any:
    """The parameter in a form that a model file can hold."""
    if isinstance(communities, list | tuple):
        return list(map(as_json, communities))
    if not _is_partition(communities):
        return UNSAVED if callable(communities) else communities
    codes = _codes([label for _, label in communities.items()]).tolist()
    ids = id_texts(id_array(communities.keys()))
    return {node: code for node, code in zip(ids, codes, strict=True) if code >= 0}


def _codes(labels: Any) -> np.ndarray:
    return pd.factorize(pd.Series(list(labels), dtype=object))[0].astype(np.int32)
