"""Who interacted with whom, and when: the one form that every model takes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tne_numba.errors import InputError
from tne_numba.graph.clock import MAX_STEPS, Clock, join_times, time_array, whole_if_exact
from tne_numba.graph.ids import NodeIndex, id_array, id_order, merge_ids
from tne_numba.graph.order import (
    chunks,
    chunks_of_ties,
    is_sorted,
    occurs,
    sort_events,
    sorted_times,
)
from tne_numba.graph.reading import Reading
from tne_numba.graph.sides import has_prefix, split_sides, with_prefix
from tne_numba.graph.strays import check_jump

MAX_EVENTS = 2**30 - 1  # a history lists each event twice, at int32 positions


def ensure_few_events(count: int) -> None:
    """Refuse more events than the kernels can number."""
    if count > MAX_EVENTS:
        raise InputError(f"there are {count:,} events or more, and the limit is {MAX_EVENTS:,}")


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
        values: Further numbers about each event, such as a rating, by name. They are float32, of
            any sign, and NaN where missing.
        reading: How the table was read. Later tables are read the same way.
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
    values: dict[str, np.ndarray] = field(default_factory=dict)
    reading: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        """Give each array the one form that kernels are compiled for, and check every index."""
        ensure_few_events(np.size(self.time))
        nodes, time = self.nodes, time_array(self.time)
        if not (isinstance(nodes, np.ndarray) and nodes.dtype == object and nodes.ndim == 1):
            nodes = id_array(nodes)
        _require(time.ndim == 1, "time", "a flat array")
        arrays = {"nodes": nodes, "time": time}
        for name in ("source", "target"):
            ends = np.asarray(getattr(self, name))
            _require(ends.shape == time.shape, name, "as long as time")
            fits = not len(ends) or (ends.dtype.kind in "iu" and _within(ends, 0, len(nodes) - 1))
            _require(fits, name, "rows of nodes")
            arrays[name] = np.require(ends, np.int32, ("C", "W"))
        if self.weight is not None:
            arrays["weight"] = weight = np.require(self.weight, np.float32, ("C", "W"))
            fits = weight.shape == time.shape and _within(weight, 1e-38, 3e38)
            _require(fits, "weight", "a positive, finite number for each event")
        if self.is_target is not None:
            arrays["is_target"] = np.require(self.is_target, bool, ("C", "W"))
            _require(arrays["is_target"].shape == nodes.shape, "is_target", "as long as nodes")
        if self.clock.dated:
            _require(time.dtype == np.int64, "time", "whole nanoseconds, on a clock of dates")
        if self.clock.steps is not None:
            _require(_within(time, 0, self.clock.steps - 1), "time", "from 0 to clock.steps − 1")
        values = {name: np.require(v, np.float32, ("C", "W")) for name, v in self.values.items()}
        for name, column in values.items():
            fits = column.shape == time.shape and not np.isinf(column).any()
            _require(fits, f"values[{name!r}]", "a finite number or NaN for each event")
        vars(self).update(arrays, values=values)

    def __len__(self) -> int:
        return len(self.time)

    def __repr__(self) -> str:
        return f"<Events: {len(self):,} among {self.n_nodes:,} nodes>"

    def __getitem__(self, which: Any) -> Events:
        """The events chosen by a slice, a mask or positions, among their own nodes alone."""
        taken = self._take(which)
        return taken.canonical(copy=np.may_share_memory(taken.time, self.time))

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    @cached_property
    def index(self) -> NodeIndex:
        return NodeIndex(self.nodes)

    def noted(self, *notes: str) -> Events:
        """These events with further notes. Empty and repeated ones are left out."""
        return replace(self, notes=tuple(dict.fromkeys(filter(None, (*self.notes, *notes)))))

    def _take(self, which: Any) -> Events:
        return self._mapped(lambda column: column[which])

    def _mapped(self, change: Callable[[np.ndarray], np.ndarray]) -> Events:
        """These events with `change` applied to every array that has an entry per event."""
        return replace(
            self,
            source=change(self.source),
            target=change(self.target),
            time=change(self.time),
            weight=None if self.weight is None else change(self.weight),
            values={name: change(column) for name, column in self.values.items()},
        )

    def _used(self) -> np.ndarray:
        """Which nodes have an event."""
        return occurs(self.source, self.n_nodes) | occurs(self.target, self.n_nodes)

    def checked(self) -> Events:
        """These events if they are fit to train on; put in order, if they were built out of it."""
        self.index.check_distinct()
        in_order = is_sorted(self.time) and self._used().all()
        if in_order and (self.directed or (self.source <= self.target).all()):
            return self
        return self.canonical()

    def canonical(self, copy: bool = True) -> Events:
        """The same events in canonical order, from any order of rows and nodes.

        Without `copy`, the result takes over these arrays, and this object must not be used again.
        """
        events = self._mapped(np.copy) if copy else self
        kept = self._by_first_time()
        row = np.empty(self.n_nodes, dtype=np.int32)
        row[kept] = np.arange(len(kept))
        for chunk in chunks(len(self)):
            for ends in (events.source, events.target):
                ends[chunk] = row.take(ends[chunk])
        events._sort()
        is_target = None if self.is_target is None else self.is_target[kept]
        return replace(events, nodes=self.nodes[kept], is_target=is_target)

    def _by_first_time(self) -> np.ndarray:
        """The rows of the nodes that have an event, by their first time and then by id."""
        never = np.iinfo(np.int64).max if self.time.dtype.kind == "i" else np.inf
        first = np.full(self.n_nodes, never, dtype=self.time.dtype)
        for chunk in chunks(len(self)):
            for ends in (self.source, self.target):
                np.minimum.at(first, ends[chunk], self.time[chunk])
        kept = np.flatnonzero(self._used() if self.time.max(initial=0) == never else first < never)
        kept = kept[np.argsort(first[kept])]
        for chunk in chunks_of_ties(first[kept]):
            rows = kept[chunk][id_order(self.nodes[kept[chunk]])]
            kept[chunk] = rows[np.argsort(first[rows], kind="stable")]
        return kept

    def _sort(self) -> None:
        """Sort the arrays in place. An undirected event gets the lower row as its source."""
        for chunk in () if self.directed else chunks(len(self)):
            source, target = self.source[chunk], self.target[chunk]
            source[:], target[:] = np.minimum(source, target), np.maximum(source, target)
        weight = () if self.weight is None else (self.weight,)
        sort_events(self.source, self.target, self.time, *weight, *self.values.values())

    def as_bipartite(self) -> Events:
        """The same events with sources and targets on two sides, even where they share an id."""
        if self.is_target is not None:
            return self
        if not self.directed:
            raise InputError("undirected events do not say which side a node is on")
        nodes, source, target, is_target = split_sides(self.nodes, self.source, self.target)
        return replace(self, nodes=nodes, source=source, target=target, is_target=is_target)

    def without_loops(self) -> Events:
        """The events between two different nodes; nodes seen only in self-loops go too."""
        kept = self.source != self.target
        if not len(self):
            raise InputError("there are no events")
        if not kept.any():
            raise InputError("every event is a self-loop, so there is nothing to embed")
        return self if kept.all() else self[kept]

    def conform(self, later: Events) -> Events:
        """`later` as more of this network: with its direction, sides, ids' spelling and time unit.

        What cannot be matched is refused. The steps of a list of snapshots stay as they are.
        """
        if self.directed and not later.directed:
            raise InputError(
                "the new events are undirected, and the earlier ones were directed: "
                "read both the same way (--directed or --undirected; directed= in Python)"
            )
        for name in self.values.keys() - later.values.keys():
            raise InputError(f"the new events lack the values {name!r} of the earlier ones")
        time = self.clock.convert(later.time, later.clock)
        if self.time.dtype.kind == "i":
            time = whole_if_exact(time)
        if later.reading is not self.reading:  # else they were read together, or are checked
            self.reading.check_later(later.reading)
            if later.reading.stray_times != "keep" and self.clock.steps is None and len(self):
                check_jump(self.time, sorted_times(time), self.clock)
        # Events of format 1 do not say how they were read, so the first `columns` given are kept.
        is_first_choice = later.reading.chosen and not self.reading.places
        later = replace(
            later,
            time=time,
            clock=replace(self.clock.joined(self.time, later.clock, time), steps=later.clock.steps),
            values={name: later.values[name] for name in self.values},
            reading=later.reading if is_first_choice else self.reading,
        )
        later = self._respelled(self._on_sides(later))
        self.index.check_zeros_kept(later.nodes)
        if later.directed != self.directed:
            later = replace(later, directed=False)._mapped(np.copy)
            later._sort()
        return later

    def _respelled(self, later: Events) -> Events:
        ids = self.index.respell(later.nodes)
        if ids is later.nodes:
            return later
        nodes, (row,) = merge_ids([ids])
        is_target = later.is_target
        if is_target is not None:
            is_target = np.bincount(row, is_target) > 0
        source, target = row[later.source], row[later.target]
        return replace(
            later, nodes=nodes, source=source, target=target, is_target=is_target
        ).canonical()

    def on_side(self, ids: np.ndarray, is_target: bool) -> np.ndarray:
        """Ids of sources or of targets as this network spells them: 7 may be "item:7"."""
        if self.has_prefixes():
            ids = with_prefix(ids, np.full(len(ids), is_target), unless_present=True)
        return self.index.respell(ids)

    def has_prefixes(self) -> bool:
        """Whether the two sides share ids, and so are spelled "user:7" and "item:7"."""
        ends = [*self.source[:1], *self.target[:1]]
        return self.is_target is not None and has_prefix(self.nodes[ends], self.is_target[ends])

    def _on_sides(self, later: Events) -> Events:
        if self.is_target is None:
            if later.is_target is not None:
                raise InputError(
                    "the new events are bipartite, and the earlier ones were not: "
                    "read both the same way (--no-bipartite, or bipartite= in Python)"
                )
            return later
        if later.is_target is None:
            later = later.as_bipartite().canonical()
        nodes, is_target = later.nodes, np.asarray(later.is_target)
        if self.has_prefixes():
            named = has_prefix(nodes, is_target)
            return later if named else replace(later, nodes=with_prefix(nodes, is_target))
        row = self.index.find(nodes)
        crossing = (row >= 0) & (self.is_target[row] != is_target)
        if crossing.any() or has_prefix(nodes, is_target):
            which = f"the id {str(nodes[crossing][0])!r}" if crossing.any() else "an id"
            raise InputError(
                f"{which} is now on both sides of the network, and the earlier events had no such "
                "id: fit anew on all the events, which keeps the sides apart"
            )
        return later

    def extend(self, later: Events) -> Events:
        """These events and `later` together. Old nodes keep their rows; new ones follow.

        A later list of snapshots continues after the last of these steps.
        """
        later = self.conform(later)
        time, clock = self._continued(later)
        nodes, row = self.index.extend(later.nodes)
        weight = is_target = None
        if self.weight is not None or later.weight is not None:
            weight = np.concatenate([self.weights(), later.weights()])
        if self.is_target is not None:
            is_target = np.zeros(len(nodes), dtype=bool)
            is_target[row] = later.is_target
            is_target[: self.n_nodes] = self.is_target
        source = np.concatenate([self.source, row[later.source]])
        target = np.concatenate([self.target, row[later.target]])
        time = join_times([self.time, time])
        values = {name: np.concatenate([v, later.values[name]]) for name, v in self.values.items()}
        both = Events(
            nodes, source, target, time, weight, self.directed, clock, is_target, (), values
        )
        if len(later):  # only events from the first new time on can be out of order
            start = np.searchsorted(time[: len(self)], time[len(self) :].min())
            both._take(slice(start, None))._sort()  # a view of the same arrays
        return replace(both, reading=later.reading)

    def times_of(self, later: Events) -> np.ndarray:
        """The times that the conforming `later` has in these events, which end with it.

        They are its own, except that a list of snapshots was shifted to follow the earlier ones.
        """
        steps, more = self.clock.steps, later.clock.steps
        return later.time + (steps - more) if steps and more else later.time

    def _continued(self, later: Events) -> tuple[np.ndarray, Clock]:
        """The times of the conforming `later` after these, and the clock of both together."""
        time, steps = later.time, self.clock.steps
        if steps is None:
            return time, later.clock
        if later.clock.steps is not None:
            return time + steps, replace(self.clock, steps=steps + later.clock.steps)
        if time.dtype.kind != "i" or not _within(time, 0, MAX_STEPS - 1):
            raise InputError(
                f"the earlier events were snapshots 0 to {steps - 1}: "
                f"give more snapshots, or times that count on from {steps}"
            )
        return time, replace(self.clock, steps=max(steps, int(time.max(initial=0)) + 1))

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
        """Columns source, target, time, any weight and the values, in the user's ids and time."""
        columns = {
            "source": self.nodes[self.source],
            "target": self.nodes[self.target],
            "time": self.clock.show(self.time),
        }
        weight = {} if self.weight is None else {"weight": self.weight}
        return pd.DataFrame(columns | weight | self.values)


def _within(values: np.ndarray, low: float, high: float) -> bool:
    return not values.size or bool(low <= values.min() and values.max() <= high)


def _require(holds: bool, name: str, wording: str) -> None:
    if not holds:
        raise InputError(f"Events.{name} must be {wording}")
