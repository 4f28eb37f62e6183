"""Named features of any (source, target, time), for a model of the user's own.

Nothing here is learned or scaled by the data, so no event at or after a time can move a feature
at that time. docs/features.md describes every column. None is ever NaN: scikit-learn's
boosted trees fail on a column that is NaN throughout, as the pair's are where no pair repeats.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.cluster import map_chunks
from tne_numba.engine.workers import Workers
from tne_numba.errors import InputError
from tne_numba.graph.clock import Clock
from tne_numba.graph.events import Events
from tne_numba.graph.order import chunks
from tne_numba.store import motifs
from tne_numba.store.event_store import EventStore
from tne_numba.store.index import MET, RECEIVED, SENT, EventIndex, Ranges
from tne_numba.store.timelines import Timelines, decayed_all

Queries = tuple[np.ndarray, np.ndarray, np.ndarray]  # rows of sources and of targets, and times
Columns = Iterator[tuple[str, np.ndarray]]

_SPANS = ("1h", "1D", "7D", "30D", "365D")  # the default half-lives where times have a unit
_EVENT_COUNTS = ("10ev", "100ev", "1000ev", "10000ev", "100000ev")  # and where they have none
_MAX_HALF_LIVES = 15
_ROWS_A_FRAME = 1 << 16
_MAX_CONTACTS, _PATH_WIDTH = 1024, 32
_MOTIFS = {  # each one's column of `motif_counts`, and the factor that it has there
    "shared_contacts": (motifs.TRIADS, 1),
    "adamic_adar": (motifs.ADAMIC_ADAR, 1),
    "resource_allocation": (motifs.ALLOCATION, 100),
    "partner_cosine": (motifs.COSINE, 100),
    "paths": (motifs.PATHS, 1),
    "path_weight": (motifs.PATH_WEIGHT, 10),
}


def link_features(
    store: EventStore,
    sources: Any,
    targets: Any,
    times: Any,
    half_lives: Any = None,
    n_jobs: int | None = 1,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """The features of each (source, target, time), in the user's ids and time."""
    if times is None:
        raise InputError("features need the time of each pair")
    with store.lock:
        source, target, time = store.queries(sources, targets, times)
        assert time is not None
        wanted = _read_half_lives(half_lives, store.clock)
        table = store.derived.get("features")
        if table is None or table.half_lives != wanted:
            table = store.derived["features"] = FeatureTable(store.events, half_lives)
    frames = table.frames((source, target, time), n_jobs, scheduler)
    frame = pd.concat(frames, ignore_index=True)
    if isinstance(sources, pd.Series) and len(sources) == len(frame):
        frame.index = sources.index
    return frame


class FeatureTable:
    """Computes the features from an index of the events.

    Args:
        events: The history.
        half_lives: Those of the decayed columns: spans such as "7D", numbers in the unit of the
            times, or counts of the network's events such as "1000ev".
    """

    def __init__(self, events: Events, half_lives: Any = None) -> None:
        self.events, self.half_lives = events, _read_half_lives(half_lives, events.clock)
        lengths, self._by_count = self.half_lives
        self._suffixes = [f"_{name}" for name in lengths] + [""]
        self._rates = np.array([math.log(2) / length for length in lengths.values()] + [0])
        self._time = self._decay_time(events.time)
        self._index = self._indexed(np.ones(len(events), np.float32))
        weight = {} if events.weight is None else {"weight": events.weight}
        self._values = {
            name: self._value_timelines(value) for name, value in (weight | events.values).items()
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return FeatureTable, (self.events, list(self.half_lives[0]))

    def frames(
        self, queries: Queries, n_jobs: int | None = 1, scheduler: str | None = None
    ) -> Iterator[pd.DataFrame]:
        """A float32 row for each query, in order, in frames indexed by its position."""
        parts = (
            (part.start, tuple(array[part] for array in queries), 1 if scheduler else n_jobs)
            for part in chunks(max(len(queries[0]), 1), _ROWS_A_FRAME)
        )
        return map_chunks(FeatureTable._frame, self, parts, scheduler)

    def _frame(self, part: tuple[int, Any, int | None]) -> pd.DataFrame:
        first, queries, n_jobs = part
        names = [name for name, _ in self._columns(*(array[:0] for array in queries))]
        if len(set(names)) < len(names):
            raise InputError("a value's name makes two features share a name: rename the value")
        table = np.empty((len(names), len(queries[0])), np.float32)

        def fill(start: int, stop: int) -> None:
            columns = self._columns(*(array[start:stop] for array in queries))
            for place, (_, column) in enumerate(columns):
                table[place, start:stop] = column

        with Workers(n_jobs) as workers:
            workers.ranges(fill, table.shape[1])
        return pd.DataFrame(table.T, range(first, first + table.shape[1]), names, copy=False)

    def _decay_time(self, time: np.ndarray) -> np.ndarray:
        """The time in which sums decay: as it is, or as the number of strictly earlier events."""
        return np.searchsorted(self.events.time, time) if self._by_count else time

    def _indexed(self, weight: np.ndarray) -> EventIndex:
        index = EventIndex(self._time.dtype, self._rates, self.events.directed)
        index.add(self.events.source, self.events.target, self._time, weight)
        return index

    def _value_timelines(self, value: np.ndarray) -> tuple[Timelines, Timelines]:
        """Timelines weighted by the value, and by whether it is given. All share one layout."""
        plain, given = self._index.timelines, ~np.isnan(value)

        def weighted(weight: np.ndarray) -> Timelines:
            timelines = self._indexed(weight.astype(np.float32)).timelines
            return timelines._replace(time=plain.time, label=plain.label)

        return weighted(np.where(given, value, 0)), plain if given.all() else weighted(given)

    def _columns(self, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> Columns:
        index, t = self._index, self._decay_time(time)
        roles = {"sent": SENT, "received": RECEIVED} if index.directed else {"events": SENT}
        histories = {"pair": index.pair_entries(source, target, t)}
        if index.directed:
            histories["reverse"] = index.pair_entries(target, source, t)
        for end, nodes in (("source", source), ("target", target)):
            for name, role in (roles | {"partners": MET}).items():
                histories[f"{end}_{name}"] = index.node_entries(nodes, role, t)
        for history, entries in histories.items():
            yield from self._count_columns(history, entries, time, t)
        found = motifs.motif_counts(index, source, target, t, _PATH_WIDTH, False, _MAX_CONTACTS)
        for name, (column, factor) in _MOTIFS.items():
            yield name, found[:, column] / factor
        for name, timelines in self._values.items():
            for history, entries in histories.items():
                if not history.endswith("partners"):
                    yield from self._value_columns(f"{history}_{name}", *timelines, entries, t)

    def _count_columns(
        self, prefix: str, entries: Ranges, time: np.ndarray, t: np.ndarray
    ) -> Columns:
        start, stop = entries
        yield f"{prefix}_count", stop - start
        for name, entry in (("first_age", start), ("last_age", stop - 1)):
            then = self._index.timelines.time[np.where(stop > start, entry, 0)]
            age = time - (self.events.time[then] if self._by_count else then)
            age = age / 1e9 if self.events.clock.dated else age
            yield f"{prefix}_{name}", np.where(stop > start, age, -1)
        decayed = self._index.decayed(start, stop, t)
        for suffix, column in zip(self._suffixes[:-1], decayed.T, strict=False):
            yield f"{prefix}_count{suffix}", column

    def _value_columns(
        self, prefix: str, values: Timelines, given: Timelines, entries: Ranges, t: np.ndarray
    ) -> Columns:
        """A mean is taken at the last event: it is the same later, where both sums may vanish."""
        start, stop = entries
        last = np.where(stop > start, stop - 1, 0)
        then = np.where(stop > start, values.time[last], t)
        sums, counts = (decayed_all(timelines, start, stop, then) for timelines in (values, given))
        means = sums / np.where(counts > 0, counts, np.inf)
        sums *= np.exp(-np.minimum(np.outer(t - then, self._rates), 700))
        yield f"{prefix}_last", np.where(stop > start, values.weight[last], 0)
        for name, columns in (("sum", sums), ("mean", means)):
            for suffix, column in zip(self._suffixes, columns.T, strict=True):
                yield f"{prefix}_{name}{suffix}", column


def _read_half_lives(half_lives: Any, clock: Clock) -> tuple[dict[str, float], bool]:
    """Each one's name and length, shortest first; and whether they are counts of events."""
    if half_lives is None:
        half_lives = _SPANS if clock.unit else _EVENT_COUNTS
    many = isinstance(half_lives, Iterable) and not isinstance(half_lives, str)
    names = [str(name) for name in (half_lives if many else [half_lives])]
    if not 1 <= len(names) <= _MAX_HALF_LIVES:
        raise InputError(f"give from 1 to {_MAX_HALF_LIVES} half-lives, not {len(names)}")
    by_count = {name.endswith("ev") for name in names}
    if len(by_count) > 1:
        raise InputError("half-lives must all be counts of events, such as 1000ev, or none of them")
    lengths = {name: _length(name, clock) for name in names}
    return dict(sorted(lengths.items(), key=lambda item: item[1])), by_count.pop()


def _length(name: str, clock: Clock) -> float:
    try:
        length = float(name.removesuffix("ev"))
    except ValueError:
        length = clock.span(name)
    else:
        if clock.dated and not name.endswith("ev"):
            raise InputError(f"the times are dates, so the half-life {name} needs a unit, as in 7D")
    if not 1e-100 < length < math.inf:
        raise InputError(f"a half-life must be positive and finite, not {name}")
    return length
