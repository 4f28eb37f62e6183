"""A network as the edges of each snapshot, and models fitted to the first so many of them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from tne_numba.base.snapshot import SnapshotModel
from tne_numba.errors import InputError
from tne_numba.evaluation import pairs
from tne_numba.evaluation.classifier import TooFewSamplesError
from tne_numba.evaluation.interfaces import Estimator
from tne_numba.evaluation.vectors import GivenVectors
from tne_numba.graph.events import Events
from tne_numba.graph.snapshots import cut

ADJACENCY = "adjacency"
# A row of features at snapshot a for each pair's key.
PairFeatures = Callable[[int, np.ndarray], np.ndarray]


class Steps:
    """The snapshots of a network.

    Attributes:
        events: The network without self-loops. Pairs are keyed by the rows of its nodes.
        graphs: Its `Snapshots`.
        edges: The sorted keys of each snapshot's edges.
    """

    def __init__(self, events: Events, snapshots: Any, stride: Any = None) -> None:
        self.events = events.without_loops()
        self.graphs = cut(self.events, snapshots, stride)
        if len(self.graphs) < 2:
            raise TooFewSamplesError("there is only one snapshot")
        self.edges = [pairs.keys(*self.graphs.edges(a)[:2]) for a in range(len(self.graphs))]

    def __len__(self) -> int:
        return len(self.edges)

    @cached_property
    def changes(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The edges gained, and the edges lost, from each snapshot to the next."""
        moves = list(zip(self.edges, self.edges[1:], strict=False))
        gained = [after[~pairs.among(after, before)] for before, after in moves]
        return gained, [before[~pairs.among(before, after)] for before, after in moves]

    @cached_property
    def new_pairs(self) -> np.ndarray:
        """For each snapshot, how many of its edges no earlier snapshot has."""
        first = np.unique(np.concatenate(self.edges), return_index=True)[1]
        snapshot = np.repeat(np.arange(len(self)), [len(edges) for edges in self.edges])
        return np.bincount(snapshot[first], minlength=len(self))

    def fit(self, model: Any, count: int) -> PairFeatures:
        """The features that `model` gives after seeing only the first `count` snapshots."""
        if isinstance(model, str):
            if model != ADJACENCY:
                raise InputError(f"the look-up row is called {ADJACENCY!r}, not {model!r}")
            return lambda a, keys: pairs.among(keys, self.edges[a])[:, None].astype(np.float32)
        if isinstance(model, GivenVectors):
            model.check_snapshots(count, len(self))
            return lambda a, keys: pairs.abs_differences(model.of(self.events.nodes, a), keys)
        if isinstance(model, SnapshotModel):
            return self.features(self.fit_head(model, count))
        return self.features(self.fit_each(model, count)) if isinstance(model, Estimator) else model

    def fit_head(self, model: SnapshotModel, count: int) -> SnapshotModel:
        """A copy of a snapshot model, fitted on the first `count` snapshots."""
        return clone(model).set_params(snapshots=None, stride=None).fit(self.graphs.head(count))

    def fit_each(self, model: Any, count: int) -> dict[int, Any]:
        """For each of the first `count` snapshots that has edges, a copy fitted on it alone."""
        fitted = {a: clone(model) for a in range(count) if len(self.edges[a])}
        if not fitted:
            raise TooFewSamplesError("the snapshots are empty")
        for a, copy in fitted.items():
            copy.fit(self._events_of(a))
        return fitted

    def features(self, fitted: SnapshotModel | dict[int, Any]) -> PairFeatures:
        """The features from `fit_head`, or from `fit_each`, where a silent node gets zeros."""
        if isinstance(fitted, SnapshotModel):
            row = fitted.events_.index.find(self.events.nodes)
            return lambda a, keys: _abs_differences(fitted.vectors_at(a), row, keys)
        found = {}
        for a, model in fitted.items():
            part = self._events_of(a)
            found[a] = np.asarray(model.transform(part.nodes)), part.index.find(self.events.nodes)
        nothing = next(iter(found.values()))[0], np.full(self.events.n_nodes, -1)
        return lambda a, keys: _abs_differences(*found.get(a, nothing), keys)

    def _events_of(self, a: int) -> Events:
        return self.events[slice(*self.graphs.stretches[a])]


def _abs_differences(vectors: np.ndarray, row: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """|u_i − u_j|, where node i's vector is in `row[i]`, or is zero if that is -1."""
    first, second = (vectors[row[end]] * (row[end] >= 0)[:, None] for end in pairs.ends(keys))
    return np.abs(first - second)
