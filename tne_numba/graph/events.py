"""Who interacted with whom, and when: the one form that every model takes."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tne_numba.errors import InputError
from tne_numba.graph.clock import Clock
from tne_numba.graph.ids import NodeIndex, id_order


@dataclass(frozen=True, eq=False, repr=False)
class Events:
    """Interactions in canonical order. Make them with `read_events` or `as_events`.

    Events are sorted by time, source, target and weight. Nodes are numbered by first appearance,
    ties by id, so the order of the input's rows changes nothing and the nodes seen by any time
    are the first rows. Every node has an event. Self-loops are kept.

    Attributes:
        nodes: The user's ids; int64 or objects.
        source: int32 rows of `nodes`. In an undirected network, source <= target.
        target: int32 rows of `nodes`.
        time: int64 or float64, on `clock`.
        weight: Positive float32 weights, or None if each event counts once.
        directed: Whether (a, b) differs from (b, a).
        clock: What the times mean.
        is_target: In a bipartite network, which nodes are on the targets' side; else None.
        notes: What the reader has to say of columns and dropped rows.
    """

    nodes: np.ndarray
    source: np.ndarray
    target: np.ndarray
    time: np.ndarray
    weight: np.ndarray | None = None
    directed: bool = True
    clock: Clock = field(default_factory=Clock)
    is_target: np.ndarray | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.time)

    def __repr__(self) -> str:
        return f"<Events: {len(self):,} among {self.n_nodes:,} nodes>"

    def __getitem__(self, which: Any) -> Events:
        """The events chosen by a slice, a mask or positions, among their own nodes alone."""
        return self._take(which).canonical()

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    @cached_property
    def index(self) -> NodeIndex:
        return NodeIndex(self.nodes)

    def _take(self, which: Any) -> Events:
        return replace(
            self,
            source=self.source[which],
            target=self.target[which],
            time=self.time[which],
            weight=None if self.weight is None else self.weight[which],
        )

    def canonical(self) -> Events:
        """The same events in canonical order, from any order of rows and nodes."""
        first = np.full(self.n_nodes, self.time.max(initial=0), dtype=self.time.dtype)
        used = np.zeros(self.n_nodes, dtype=bool)
        for ends in (self.source, self.target):
            np.minimum.at(first, ends, self.time)
            used[ends] = True
        kept = id_order(self.nodes)
        kept = kept[used[kept]]
        kept = kept[np.argsort(first[kept], kind="stable")]
        row = np.empty(self.n_nodes, dtype=np.int32)
        row[kept] = np.arange(len(kept))
        return replace(
            self,
            nodes=self.nodes[kept],
            source=row[self.source],
            target=row[self.target],
            is_target=None if self.is_target is None else self.is_target[kept],
        )._sorted()

    def _sorted(self) -> Events:
        source, target = self.source, self.target
        if not self.directed:
            source, target = np.minimum(source, target), np.maximum(source, target)
        pair = source.astype(np.int64) * self.n_nodes + target
        keys = (pair, self.time) if self.weight is None else (self.weight, pair, self.time)
        return replace(self, source=source, target=target)._take(np.lexsort(keys))

    def without_loops(self) -> Events:
        """The events between two different nodes; nodes seen only in self-loops go too."""
        kept = self.source != self.target
        if not kept.any():
            raise InputError("every event is a self-loop, so there is nothing to embed")
        return self if kept.all() else self[kept]

    def extend(self, later: Events) -> Events:
        """These events and `later` together. Old nodes keep their rows; new ones follow."""
        time = self.clock.read(later.clock.show(later.time))
        nodes, row = self.index.extend(later.nodes)
        weight = is_target = None
        if self.weight is not None or later.weight is not None:
            weight = np.concatenate([self.weights(), later.weights()])
        if self.is_target is not None:
            is_target = np.zeros(len(nodes), dtype=bool)
            is_target[: self.n_nodes] = self.is_target
            is_target[row[later.target]] = True
        return replace(
            self,
            nodes=nodes,
            source=np.concatenate([self.source, row[later.source]]),
            target=np.concatenate([self.target, row[later.target]]),
            time=np.concatenate([self.time, time]),
            weight=weight,
            is_target=is_target,
        )._sorted()

    def weights(self) -> np.ndarray:
        """Each event's weight; ones where none were given."""
        return np.ones(len(self), dtype=np.float32) if self.weight is None else self.weight

    def adjacency(self) -> sparse.csr_array:
        """The symmetric float32 matrix of each pair's total weight, without self-loops."""
        ends = (self.source, self.target)
        weight = self.weights() * (self.source != self.target)
        one_way = sparse.csr_array((weight, ends), shape=(self.n_nodes, self.n_nodes))
        return one_way + one_way.T

    def to_frame(self) -> pd.DataFrame:
        """Columns source, target, time and, if given, weight, in the user's ids and time."""
        columns = {
            "source": self.nodes[self.source],
            "target": self.nodes[self.target],
            "time": self.clock.show(self.time),
        }
        return pd.DataFrame(columns if self.weight is None else {**columns, "weight": self.weight})
