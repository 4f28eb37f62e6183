"""A temporal network as a row of undirected weighted graphs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tne_numba.graph.clock import Clock
from tne_numba.graph.events import Events
from tne_numba.graph.periods import Periods, plan, rounding

_HEAVIEST = np.finfo(np.float32).max


def cut(events: Events, spec: Any = None, stride: Any = None) -> Snapshots:
    """Cut events into snapshots.

    Args:
        events: The network. Self-loops are in no snapshot.
        spec: A count of equal spans (10); a span ("30D"); a span in the times' own numbers
            ("4 steps", "3600 units"); or a calendar unit ("hour", "day", "week", "month",
            "quarter", "year", "6 months"). By default, a snapshot for each given matrix, or for
            each tick of coarse times such as years, and else 10.
        stride: From one snapshot's start to the next one's, if they are to overlap.
    """
    return Snapshots(events, plan(events.time, events.clock, spec, stride))


class Snapshots:
    """The graphs of consecutive periods. Each is built when it is asked for.

    Attributes:
        events: The events that were cut. Their rows number the nodes of every snapshot.
        periods: The rule for the boundaries, which also says where later events belong.
        bounds: Each snapshot's start and exclusive end on the events' clock, (T, 2).
        stretches: Each snapshot's first and past-the-last event, (T, 2).
    """

    def __init__(self, events: Events, periods: Periods) -> None:
        self.events, self.periods = events, periods
        time, last_step = events.time, (events.clock.steps or 0) - 1
        last = max(time[-1].item(), last_step) if events.clock.steps else time[-1].item()
        bounds = periods.bounds(last, events.clock, time.dtype)
        edges = bounds if time.dtype.kind == "i" else bounds - rounding(bounds)
        count = min(max(np.count_nonzero(edges[:, 1] <= last) + 1, periods.count), len(bounds))
        self.bounds, self.stretches = bounds[:count], np.searchsorted(time, edges[:count])
        self.stretches[-1, 1] = len(time)
        self._active: dict[int, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.bounds)

    def __repr__(self) -> str:
        return f"<Snapshots: {len(self):,} of {self.events.n_nodes:,} nodes>"

    def __iter__(self) -> Iterator[sparse.csr_array]:
        return (self[a] for a in range(len(self)))

    def __getitem__(self, a: int) -> sparse.csr_array:
        """The symmetric float32 n × n matrix of each pair's total weight in snapshot a."""
        return _symmetric(*self._events(a), self.events.n_nodes)

    def active(self, a: int) -> np.ndarray:
        """The rows, ascending, of the nodes that have an event in snapshot a."""
        if a not in self._active:
            source, target, _ = self._events(a)
            present = np.zeros(self.events.n_nodes, dtype=bool)
            present[source] = present[target] = True
            self._active[a] = np.flatnonzero(present).astype(np.int32)
        return self._active[a]

    def local(self, a: int) -> sparse.csr_array:
        """Snapshot a among its active nodes alone: row r is node `active(a)[r]`."""
        source, target, weight = self._events(a)
        active = self.active(a)
        row = np.empty(self.events.n_nodes, dtype=np.int32)
        row[active] = np.arange(len(active))
        return _symmetric(row[source], row[target], weight, len(active))

    def local_rows(self, a: int, rows: np.ndarray) -> np.ndarray:
        """Where each of these rows of all nodes stands in `local(a)`; −1 if it is silent there."""
        active = self.active(a)
        place = np.searchsorted(active, rows).astype(np.int32)
        place[np.append(active, -1)[place] != rows] = -1
        return place

    def edges(self, a: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Snapshot a's distinct pairs i < j in order, as rows of all nodes, and their weights."""
        i, j, weight = upper_triangle(self.local(a))
        return self.active(a)[i], self.active(a)[j], weight

    @cached_property
    def n_seen(self) -> np.ndarray:
        """For each snapshot, how many nodes have appeared by its end. They are the first rows."""
        return np.maximum.accumulate([self.active(a).max(initial=-1) + 1 for a in range(len(self))])

    def head(self, count: int) -> Events:
        """The first `count` snapshots as events with times 0, 1, 2, …, and nothing of the rest.

        A snapshot model with default `snapshots` and `stride` cuts them as they were cut here.
        Nodes keep their rows.
        """
        steps = [self.edges(a) for a in range(count)]
        source, target, weight = map(np.concatenate, zip(*steps, strict=True))
        time = np.repeat(np.arange(count), [len(step[0]) for step in steps])
        n, is_target = self.n_seen[count - 1], self.events.is_target
        sides = None if is_target is None else is_target[:n]
        nodes = self.events.nodes[:n]
        return Events(nodes, source, target, time, weight, False, Clock(steps=count), sides)

    def to_frame(self) -> pd.DataFrame:
        """Each snapshot's start and exclusive end, in the user's time."""
        start, end = map(self.events.clock.show, self.bounds.T)
        return pd.DataFrame({"start": start, "end": end}).rename_axis("snapshot")

    def _events(self, a: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        events, stretch = self.events, slice(*self.stretches[a])
        source, target = events.source[stretch], events.target[stretch]
        weight = np.ones_like(source, "f4") if events.weight is None else events.weight[stretch]
        kept = source != target
        return (
            (source, target, weight) if kept.all() else (source[kept], target[kept], weight[kept])
        )


def upper_triangle(graph: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows i, columns j > i and values of a symmetric matrix."""
    rows = np.repeat(np.arange(graph.shape[0], dtype=np.int32), np.diff(graph.indptr))
    upper = rows < graph.indices
    return rows[upper], graph.indices[upper], graph.data[upper]


def _symmetric(i: np.ndarray, j: np.ndarray, weight: np.ndarray, n: int) -> sparse.csr_array:
    half = sparse.csr_array((weight, (np.minimum(i, j), np.maximum(i, j))), shape=(n, n))
    np.minimum(half.data, _HEAVIEST, out=half.data)
    return half + half.T
