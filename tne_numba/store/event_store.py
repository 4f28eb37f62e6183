"""The event store: a model's growing list of events, in the user's ids and time."""

from __future__ import annotations

import threading
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.graph.ids import id_array, id_texts, normal_form
from tne_numba.graph.order import sort_events
from tne_numba.graph.sides import with_prefix
from tne_numba.io.frames import as_events
from tne_numba.store.index import RECEIVED, SENT, EventIndex

_MAX_WEIGHT = 1e12  # keeps sums of weights within float32


class EventStore:
    """Events that can be added to without touching those already there.

    Args:
        events: The events to start from.
        rates: One over each time scale at which the index keeps decayed sums.
        usual_weight: The weight that counts as one event.

    Attributes:
        end: The time of the latest event.
        lock: Held by whoever adds to the index or runs a kernel on it.
        derived: What readers have computed from the events and keep until the next addition.
    """

    def __init__(self, events: Events, rates: Any = (), usual_weight: float = 1.0) -> None:
        self.rates, self.usual_weight = np.array(rates, dtype=np.float64), usual_weight
        self.clock, self.directed = events.clock, events.directed
        self.end = events.time[-1]
        self.lock = threading.RLock()
        self.derived: dict[str, Any] = {}
        self._merged = events
        self._unipartite = events.is_target is None and not events.directed  # once true, for good
        self._batches: list[tuple[np.ndarray, Events]] = []  # added since, with their nodes' rows
        self._newcomers: dict[str, int] = {}  # rows of the ids that `_merged` lacks, by text
        self._new_ids: list[Any] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return EventStore, (self.events, self.rates, self.usual_weight)

    @property
    def n_nodes(self) -> int:
        return self._merged.n_nodes + len(self._new_ids)

    @property
    def nodes(self) -> np.ndarray:
        """The ids, by row."""
        old = self._merged.nodes
        return np.concatenate([old, id_array(self._new_ids)]) if self._new_ids else old

    @property
    def events(self) -> Events:
        """All events as one `Events`. After an addition this costs a sort of them all."""
        with self.lock:
            if self._batches:
                self._merged = self._joined()
                self._batches, self._newcomers, self._new_ids = [], {}, []
            return self._merged

    @cached_property
    def index(self) -> EventIndex:
        events = self.events
        index = EventIndex(events.time.dtype, self.rates, self.directed)
        index.add(events.source, events.target, events.time, self._weights(events))
        return index

    def find(self, ids: Any, side: bool | None = None) -> np.ndarray:
        """The row of each id, or -1. Given `side`, 7 finds "user:7" (False) or "item:7" (True)."""
        ids = id_array(ids)
        rows = self._merged.index.find(ids)
        if self._newcomers:
            missing = np.flatnonzero(rows < 0)
            codes, distinct = pd.factorize(ids[missing], use_na_sentinel=False)
            found = [self._newcomers.get(normal_form(text), -1) for text in id_texts(distinct)]
            rows[missing] = np.array(found, dtype=np.int32)[codes]
        if side is not None and self._merged.is_target is not None:
            missing = np.flatnonzero(rows < 0)
            rows[missing] = self.find(with_prefix(ids[missing], np.full(len(missing), side)))
        return rows

    def rows(self, ids: Any) -> np.ndarray:
        """The row of each id; an unknown id raises, naming it."""
        ids = id_array(ids)
        rows = self.find(ids, side=False)
        self._merged.index.rows(ids[rows < 0])
        return rows

    def times(self, times: Any) -> np.ndarray:
        """The user's times as kernels take them."""
        time = self.clock.read(times)
        return np.array(time, dtype=np.result_type(time, self.end))

    def queries(
        self, sources: Any, targets: Any, times: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Rows and times of equal length. An unseen source is -1; another unseen target, -2."""
        columns = [id_array(sources), id_array(targets)]
        columns += [] if times is None else [self.times(times)]
        lengths = [len(column) for column in columns]
        if len(set(lengths) - {1}) > 1:
            raise InputError(f"sources, targets and times differ in length: {lengths}")
        sources, targets, *time = np.broadcast_arrays(*columns)
        source, target = self.find(sources, side=False), self.find(targets, side=True)
        if pd.isna(sources[source < 0]).any() or pd.isna(targets[target < 0]).any():
            raise InputError("a source or target is missing (None or NaN)")
        unseen = np.flatnonzero((source < 0) & (target < 0))
        texts = zip(id_texts(sources[unseen]), id_texts(targets[unseen]), strict=True)
        apart = unseen[np.array([x != y for x, y in texts], dtype=bool)]
        target[apart] = -2
        return source, target, np.array(time[0]) if time else None

    def targets(self) -> np.ndarray | None:
        """In a bipartite network, which nodes are targets; else None.

        A network is bipartite if it was read as such, or if no node both sends and receives.
        """
        if self._unipartite:
            return None
        if not self.directed:
            return self.events.is_target
        if "targets" not in self.derived:
            sends, receives = (self.index.sizes(r, self.n_nodes) > 0 for r in (SENT, RECEIVED))
            self._unipartite = self._merged.is_target is None and bool((sends & receives).any())
            self.derived["targets"] = None if self._unipartite else receives
        return self.derived["targets"]

    def read(self, data: Any) -> Events:
        """What `as_events` takes, read as the earlier events were."""
        with suppress(InputError):  # a time may be far from the merged events, yet near the added
            return as_events(data, like=self._merged)
        return as_events(data, like=self.events)

    def conform(self, data: Any) -> Events:
        """`read`, for `add`: a list of snapshots follows the steps so far."""
        events = self.read(data)
        if self.clock.steps is None:
            return events
        time, clock = replace(self._merged[:1], clock=self.clock)._continued(events)
        return replace(events, time=time, clock=clock)

    def add(self, events: Events) -> None:
        """Take in more events, of any time, as `conform` gives them."""
        events = replace(events, time=events.time.astype(np.result_type(events.time, self.end)))
        index, row = self.index, self.find(events.nodes)
        fresh = np.flatnonzero(row < 0)
        row[fresh] = self.n_nodes + np.arange(len(fresh))
        texts = map(normal_form, id_texts(events.nodes[fresh]))
        self._newcomers.update(zip(texts, row[fresh].tolist(), strict=True))
        self._new_ids += events.nodes[fresh].tolist()
        self._batches.append((row, events))
        self.derived.clear()
        self.end = np.maximum(self.end, events.time.max())
        self.clock = self.clock if self.clock.steps is None else events.clock
        if events.time.dtype == index.times.dtype:
            ends = row[events.source], row[events.target]
            ends = ends if self.directed else (np.minimum(*ends), np.maximum(*ends))
            columns = *ends, events.time.copy(), self._weights(events)
            sort_events(*columns)
            index.add(*columns)
        else:  # the first fraction among whole times: index everything anew, as floats
            del self.index

    def _weights(self, events: Events) -> np.ndarray:
        if events.weight is None:
            return np.full(len(events), min(1 / self.usual_weight, _MAX_WEIGHT), np.float32)
        weight = events.weight.astype(float) / self.usual_weight
        return np.minimum(weight, _MAX_WEIGHT, out=weight).astype(np.float32)

    def _joined(self) -> Events:
        merged, batches = self._merged, self._batches
        source = np.concatenate([row[batch.source] for row, batch in batches])
        target = np.concatenate([row[batch.target] for row, batch in batches])
        time = np.concatenate([batch.time for _, batch in batches])
        weight = is_target = None
        if any(batch.weight is not None for _, batch in batches):
            weight = np.concatenate([batch.weights() for _, batch in batches])
        if merged.is_target is not None:
            is_target = np.resize(merged.is_target, self.n_nodes)
            for row, batch in batches:
                is_target[row] = batch.is_target
        clock = replace(self.clock, steps=None)
        values = {
            name: np.concatenate([batch.values[name] for _, batch in batches])
            for name in merged.values
        }
        columns: dict[str, Any] = {
            "source": source,
            "target": target,
            "time": time,
            "weight": weight,
        }
        added = replace(
            merged, nodes=self.nodes, clock=clock, is_target=is_target, values=values, **columns
        )
        return replace(merged, clock=self.clock).extend(added)
