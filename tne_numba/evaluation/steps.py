"""A network as the edges of each snapshot, and models fitted to the first so many of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from tne_numba.base.snapshot import SnapshotModel
from tne_numba.errors import InputError
from tne_numba.evaluation import pairs
from tne_numba.evaluation.classifier import TooFewSamplesError
from tne_numba.graph.clock import Clock
from tne_numba.graph.events import Events
from tne_numba.graph.snapshots import cut

# A row of features at snapshot a for each pair's key.
PairFeatures = Callable[[int, np.ndarray], np.ndarray]


class Steps:
    """The snapshots of a network.

    Attributes:
        events: The network without self-loops. Pairs are keyed by the rows of its nodes.
        edges: The sorted keys of each snapshot's edges.
        debut: The first snapshot in which each node has an edge.
    """

    def __init__(self, events: Events, snapshots: Any, stride: Any = None) -> None:
        self.events = events.without_loops()
        matrices = cut(self.events, snapshots, stride)
        if len(matrices) < 2:
            raise TooFewSamplesError("the snapshot tasks need at least two snapshots")
        self.edges, self._weights = [], []
        self.debut = np.full(self.events.n_nodes, len(matrices))
        for a in range(len(matrices)):
            matrix = matrices[a]
            edges, weights = pairs.weighted_edges(matrix)
            self.edges.append(edges)
            self._weights.append(weights)
            self.debut[(np.diff(matrix.indptr) > 0) & (self.debut > a)] = a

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
            if model != "adjacency":
                raise InputError(f'the look-up row is called "adjacency", not {model!r}')
            return lambda a, keys: pairs.among(keys, self.edges[a])[:, None].astype(np.float32)
        if isinstance(model, SnapshotModel):
            return self._fit_together(model, count)
        return self._fit_each_alone(model) if hasattr(model, "fit") else model

    def _fit_together(self, model: SnapshotModel, count: int) -> PairFeatures:
        fitted = clone(model).set_params(snapshots=count, stride=None).fit(self.part(0, count))
        row = fitted.events_.index.find(self.events.nodes)
        return lambda a, keys: _gaps(fitted.vectors_at(a), row, keys)

    def _fit_each_alone(self, model: Any) -> PairFeatures:
        @cache
        def embed(a: int) -> tuple[np.ndarray, np.ndarray]:
            if not len(self.edges[a]):
                width = embed(int(self.debut.min()))[0].shape[1]
                return np.zeros((1, width), np.float32), np.full(self.events.n_nodes, -1)
            part = self.part(a, a + 1)
            return clone(model).fit(part).transform(part.nodes), part.index.find(self.events.nodes)

        return lambda a, keys: _gaps(*embed(a), keys)

    def part(self, start: int, stop: int) -> Events:
        """Some snapshots as a network of their own, with the times 0, 1, 2, …"""
        edges = self.edges[start:stop]
        low, high = pairs.ends(np.concatenate(edges))
        return replace(
            self.events,
            source=low.astype(np.int32),
            target=high.astype(np.int32),
            time=np.repeat(np.arange(len(edges)), list(map(len, edges))),
            weight=np.concatenate(self._weights[start:stop]),
            directed=False,
            clock=Clock(steps=len(edges)),
            is_target=None,
        ).canonical()


def _gaps(vectors: np.ndarray, row: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """|u_i − u_j|, where node i's vector is in `row[i]`, or is zero if that is -1."""
    first, second = (vectors[row[end]] * (row[end] >= 0)[:, None] for end in pairs.ends(keys))
    return np.abs(first - second)
