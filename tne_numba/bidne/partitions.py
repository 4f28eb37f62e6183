"""The communities that training uses: found by the Leiden method, or the user's own."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tne_numba.base.params import Rule
from tne_numba.changes.communities import track_communities
from tne_numba.engine.adjacency import adjacency
from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.graph.ids import id_array, id_texts
from tne_numba.graph.leiden import leiden
from tne_numba.graph.snapshots import Snapshots

# From a snapshot's number and matrix to an int32 community for each active node; −1 for none.
Finder = Callable[[int, sparse.csr_array], np.ndarray]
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


def community_finder(communities: Any, graphs: Snapshots) -> Finder:
    """The function that gives what the parameter `communities` asks for."""
    events = graphs.events
    if _is_partition(communities):
        fixed = _by_row(communities, events)
        return lambda a, graph: fixed[graphs.active(a)]
    if callable(communities):
        return lambda a, graph: _called(communities, graph)
    if communities == UNSAVED:
        raise InputError(
            "this model's communities came from a function, which no file can hold: "
            "give it again with set_params(communities=...)"
        )
    if isinstance(communities, str):
        return lambda a, graph: _detected(graph)
    if len(communities) < len(graphs):
        raise InputError(
            f"communities lists {len(communities)} partitions for {len(graphs)} snapshots"
        )
    return lambda a, graph: _by_row(communities[a], events)[graphs.active(a)]


def lasting_labels(communities: Any, graphs: Snapshots, used: list[np.ndarray]) -> list[np.ndarray]:
    """The user's communities, which training `used`, with numbers that last over time."""
    if _is_partition(communities):
        return used
    return list(track_communities(graphs, given=used.__getitem__))


def _detected(graph: sparse.csr_array) -> np.ndarray:
    """Those of this snapshot alone. Steadier ones would hold back a node that has just moved."""
    scaled = np.maximum(graph.data / graph.data.max(), 1e-20, dtype=np.float32)  # sums stay finite
    return leiden(adjacency(graph)._replace(weight=scaled))


def _called(function: Callable[[sparse.csr_array], Any], graph: sparse.csr_array) -> np.ndarray:
    labels = function(graph.copy())
    listed = isinstance(labels, list | tuple | np.ndarray | pd.Series)
    if not listed or len(labels) != graph.shape[0] or not all(map(pd.api.types.is_scalar, labels)):
        raise InputError("the communities function must return a label for each matrix row")
    return _codes(labels)


def _by_row(partition: Any, events: Events) -> np.ndarray:
    rows = events.index.find(partition.keys())
    if not (rows >= 0).any():
        raise InputError("communities names none of the network's nodes")
    community = np.full(events.n_nodes, -1, dtype=np.int32)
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
