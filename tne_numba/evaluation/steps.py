"""A network as the edges of each snapshot, and models fitted to the first so many of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from tne_numba.base.snapshot import SnapshotModel
from tne_numba.errors import InputError
from tne_numba.evaluation import pairs
from tne_numba.evaluation.classifier import TooFewSamplesError
from tne_numba.evaluation.vectors import GivenVectors
from tne_numba.graph.clock import Clock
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

    def fit(self, model: Any, count: int) -> PairFeatures:
        """The features that `model` gives after seeing only the first `count` snapshots."""
        if isinstance(model, str):
            if model != ADJACENCY:
                raise InputError(f"the look-up row is called {ADJACENCY!r}, not {model!r}")
            return lambda a, keys: pairs.among(keys, self.edges[a])[:, None].astype(np.float32)
        if isinstance(model, GivenVectors):
            model.check_snapshots(count, len(self))
            return lambda a, keys: pairs.gaps(model.of(self.events.nodes, a), keys)
        if isinstance(model, SnapshotModel):
            return self._fit_together(model, count)
        return self._fit_each_alone(model, count) if hasattr(model, "fit") else model

    def part(self, start: int, stop: int) -> Events:
        """Some snapshots as a network of their own, with the times 0, 1, 2, …"""
        head = self.graphs.head(stop)
        part = head[head.time >= start]
        return replace(part, time=part.time - start, clock=Clock(steps=stop - start))

    def _fit_together(self, model: SnapshotModel, count: int) -> PairFeatures:
        fitted = clone(model).set_params(snapshots=None, stride=None).fit(self.graphs.head(count))
        row = fitted.events_.index.find(self.events.nodes)
        return lambda a, keys: _gaps(fitted.vectors_at(a), row, keys)

    def _fit_each_alone(self, model: Any, count: int) -> PairFeatures:
        """Nodes that are silent in a snapshot get zeros there."""
        found = {a: self._embed(model, a) for a in range(count) if len(self.edges[a])}
        if not found:
            raise TooFewSamplesError("the snapshots are empty")
        nothing = next(iter(found.values()))[0], np.full(self.events.n_nodes, -1)
        return lambda a, keys: _gaps(*found.get(a, nothing), keys)

    def _embed(self, model: Any, a: int) -> tuple[np.ndarray, np.ndarray]:
        part, fitted = self.events[slice(*self.graphs.stretches[a])], clone(model)
        fitted.fit(part)
        return np.asarray(fitted.transform(part.nodes)), part.index.find(self.events.nodes)


def _gaps(vectors: np.ndarray, row: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """|u_i − u_j|, where node i's vector is in `row[i]`, or is zero if that is -1."""
    first, second = (vectors[row[end]] * (row[end] >= 0)[:, None] for end in pairs.ends(keys))
    return np.abs(first - second)
