"""A model's growing record of events, in the user's ids and time."""

from __future__ import annotations

import threading
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.forecast.past import RECEIVED, SENT, Archive
from tne_numba.graph.events import Events
from tne_numba.graph.ids import id_array, id_texts

_HEAVIEST = 1e12  # keeps sums of weights within float32


class Memory:
    """Events that can be added to without touching those already there.

    Args:
        events: The events to start from.
        rates: One over each time scale at which the archive keeps Hawkes sums.
        usual_weight: The weight that counts as one event.

    Attributes:
        end: The time of the latest event.
        lock: Held by whoever adds to the archive or runs a kernel on it.
    """

    def __init__(self, events: Events, rates: Any = (), usual_weight: float = 1.0) -> None:
        self.rates, self.usual_weight = np.array(rates, dtype=np.float64), usual_weight
        self.clock, self.directed = events.clock, events.directed
        self.end = events.time[-1]
        self.lock = threading.RLock()
        self._settled = events
        self._batches: list[Events] = []  # added since, with this memory's rows
        self._newcomers: dict[str, int] = {}  # rows of the ids that `_settled` lacks, by text
        self._new_ids: list[Any] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Memory, (self.events, self.rates, self.usual_weight)

    @property
    def n_nodes(self) -> int:
        return self._settled.n_nodes + len(self._new_ids)

    @property
    def nodes(self) -> np.ndarray:
        """The ids, by row."""
        old = self._settled.nodes
        return np.concatenate([old, id_array(self._new_ids)]) if self._new_ids else old

    @property
    def events(self) -> Events:
        """All events as one `Events`. After an addition this costs a sort of them all."""
        with self.lock:
            if self._batches:
                self._settled = self._joined([self._settled, *self._batches])
                self._batches, self._newcomers, self._new_ids = [], {}, []
            return self._settled

    @cached_property
    def archive(self) -> Archive:
        events = self.events
        archive = Archive(events.time.dtype, self.rates, self.directed)
        self._file(archive, events)
        return archive

    def find(self, ids: Any) -> np.ndarray:
        """The row of each id, or -1."""
        ids = id_array(ids)
        rows = self._settled.index.find(ids)
        if self._newcomers:
            missing = np.flatnonzero(rows < 0)
            codes, distinct = pd.factorize(ids[missing], use_na_sentinel=False)
            found = [self._newcomers.get(text, -1) for text in id_texts(distinct)]
            rows[missing] = np.array(found, dtype=np.int32)[codes]
        return rows

    def rows(self, ids: Any) -> np.ndarray:
        """The row of each id; an unknown id raises, naming it."""
        ids = id_array(ids)
        rows = self.find(ids)
        self._settled.index.rows(ids[rows < 0])
        return rows

    def times(self, times: Any) -> np.ndarray:
        """The user's times as kernels take them."""
        time = self.clock.read(times)
        if not np.isfinite(time).all() or (time == np.iinfo(np.int64).min).any():
            raise InputError("a time is missing or not finite")
        return np.array(time, dtype=np.result_type(time, self.end))

    def targets(self) -> np.ndarray | None:
        """In a bipartite network, which nodes are targets; else None.

        A network is bipartite if it was read as such, or if no node both sends and receives.
        """
        if self._settled.is_target is not None and not self.directed:
            return self.events.is_target
        sends, receives = (self.archive.sizes(role, self.n_nodes) > 0 for role in (SENT, RECEIVED))
        return None if self._settled.is_target is None and (sends & receives).any() else receives

    def add(self, events: Events) -> None:
        """Take in more events, of any time."""
        time = self.times(events.clock.show(events.time))
        archive, row = self.archive, self.find(events.nodes)
        fresh = np.flatnonzero(row < 0)
        row[fresh] = self.n_nodes + np.arange(len(fresh))
        self._newcomers.update(zip(id_texts(events.nodes[fresh]), row[fresh].tolist(), strict=True))
        self._new_ids += events.nodes[fresh].tolist()
        batch = replace(events, source=row[events.source], target=row[events.target], time=time)
        self._batches.append(batch)
        self.end = np.maximum(self.end, time.max())
        if time.dtype == archive.nodes.time.dtype:
            self._file(archive, batch)
        else:  # the first fraction among whole times: file everything anew, as floats
            del self.archive

    def _file(self, archive: Archive, events: Events) -> None:
        weight = np.minimum(events.weights() / np.float64(self.usual_weight), _HEAVIEST)
        archive.add(events.source, events.target, events.time, weight.astype(np.float32))

    def _joined(self, parts: list[Events]) -> Events:
        settled, later = parts[0], parts[1:]
        columns = {
            name: np.concatenate([getattr(part, name) for part in later])
            for name in ("source", "target", "time")
        }
        weight = None
        if any(part.weight is not None for part in later):
            weight = np.concatenate([part.weights() for part in later])
        return settled.extend(Events(self.nodes, **columns, weight=weight, clock=self.clock))
