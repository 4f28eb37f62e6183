"""What the forecaster knows of a pair (x, y) at time t, from events strictly before t.

Every feature is log(1 + q) of a quantity q ≥ 0 that is 0 where there is no history. An age
enters as its *recency*, the longest time scale over the age, so that no unit shows.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tne_numba.engine.jit import kernel
from tne_numba.engine.simd import SIMD_WIDTH, store
from tne_numba.forecast import sequence
from tne_numba.graph.order import chunks
from tne_numba.store import paths, walks
from tne_numba.store.index import MET, RECEIVED, SENT, EventIndex
from tne_numba.store.paths import N_SCALES
from tne_numba.store.timelines import Timelines, after, decayed_simd, search, trimmed_period

_SCALES = [f"decayed_{scale}" for scale in range(N_SCALES)]
# A timeline's columns: its count; the recency of its first entry, and of its last four distinct
# times; how many entries share the last time; and its decayed sum at each time scale.
_TIMELINE = ["count", "first", "last", "last_2", "last_3", "last_4", "ties", *_SCALES]
_ROLES = ("sent", "received", "met")


def _names(prefixes: Sequence[str], endings: Sequence[str]) -> list[str]:
    return [f"{prefix}_{ending}" for prefix in prefixes for ending in endings]


_GROUPS = {
    "source activity": _names(_names(["source"], _ROLES), _TIMELINE),
    "target activity": [
        *_names(_names(["target"], _ROLES), _TIMELINE),
        *_names(["target_lately"], _ROLES),  # entries during the last tenth of all events
    ],
    "shared contacts": [*paths.COLUMNS, *walks.COLUMNS],
    "pair history": [
        *_names(["pair", "back"], _TIMELINE),  # from x to y, and from y to x
        *_names(["pair", "back"], ["since_sent", "since_received"]),  # 100 / (1 + later events)
        *sequence.COLUMNS,
        "self_loop",
    ],
}
NAMES = tuple(name for names in _GROUPS.values() for name in names)
GROUPS = {
    group: slice(NAMES.index(names[0]), NAMES.index(names[-1]) + 1)
    for group, names in _GROUPS.items()
}
N_FEATURES, _LINE = len(NAMES), len(_TIMELINE)
SOURCE, TARGET, CONTACTS, PAIR = (columns.start for columns in GROUPS.values())
PAIR_BACK, ALLOCATION = NAMES.index("back_count"), NAMES.index("allocation")
_WALKS = NAMES.index(walks.COLUMNS[0])
_MIN_AGE = 1e-15  # in longest time scales; it keeps a recency finite


class Reach(NamedTuple):
    """How many of a node's latest partners or events each search reads; 0 leaves it out."""

    path_width: int  # three-step paths
    max_contacts: int  # triads
    walk_width: int  # random walks


def time_scales(time: np.ndarray, step: float) -> np.ndarray:
    """Scales in even ratios, from twice the usual gap between times to a third of the period."""
    period = trimmed_period(time, step)
    return np.geomspace(min(2 * step, period / 100), period / 3, N_SCALES)


def features(
    index: EventIndex,
    source: np.ndarray,
    target: np.ndarray,
    time: np.ndarray,
    reach: Reach,
    out: np.ndarray | None = None,
) -> np.ndarray:
    """A float32 row for each (source, target, time). Negative rows are nodes with no history.

    Consecutive rows with one source and time share their work. `out` is a matrix to fill;
    further columns of it become zero.
    """
    out = np.empty((len(source), N_FEATURES), np.float32) if out is None else out
    for part in chunks(len(source), 4096):
        x, y, t, rows = source[part], target[part], time[part], out[part]
        is_first = np.ones(len(x), bool)
        is_first[1:] = (x[1:] != x[:-1]) | (t[1:] != t[:-1])
        of_sources = _timeline_columns(index, *_node_entries(index, x[is_first], t[is_first]))
        rows[:, SOURCE:TARGET] = of_sources.reshape(-1, 3 * _LINE)[np.cumsum(is_first) - 1]
        is_now = t[0] > index.times[-1] and (t == t[0]).all()
        rows[:, TARGET:CONTACTS] = (_target_columns_now if is_now else _target_columns)(index, y, t)
        rows[:, CONTACTS:_WALKS] = paths.path_counts(index, x, y, t, *reach[:2])
        rows[:, _WALKS:] = 0
        if reach.walk_width:
            rows[:, _WALKS:PAIR] = walks.walk_sums(index, x, y, t, reach.walk_width)
        if len(met := np.flatnonzero(index.have_met(x, y))):
            rows[met, PAIR : N_FEATURES - 1] = _pair_columns(index, x[met], y[met], t[met])
        rows[:, N_FEATURES - 1] = x == y
        _log1p(rows)
    return out


def _node_entries(index: EventIndex, nodes: np.ndarray, t: np.ndarray) -> tuple[np.ndarray, ...]:
    """The start, stop and time of each node's three timelines in turn."""
    roles, t = np.tile(np.array([SENT, RECEIVED, MET], np.int32), len(nodes)), t.repeat(3)
    return *index.node_entries(nodes.repeat(3), roles, t), t


def _timeline_columns(index: EventIndex, *entries: np.ndarray) -> np.ndarray:
    """The `_TIMELINE` columns for each start, stop and time."""
    rows = np.zeros((len(entries[0]), _LINE), np.float32)
    _describe(index.timelines, np.empty((1, SIMD_WIDTH), np.float32), rows, *entries)
    return rows


def _target_columns(index: EventIndex, y: np.ndarray, t: np.ndarray) -> np.ndarray:
    start, stop, times = _node_entries(index, y, t)
    n_seen = np.searchsorted(index.times, t)
    lately = stop - _node_entries(index, y, np.minimum(index.times[n_seen * 9 // 10], t))[1]
    timelines = _timeline_columns(index, start, stop, times).reshape(len(y), -1)
    return np.hstack([timelines, lately.reshape(-1, 3)], dtype=np.float32, casting="unsafe")


def _target_columns_now(index: EventIndex, y: np.ndarray, t: np.ndarray) -> np.ndarray:
    """`_target_columns` at one time after the last event, computed once for each node."""
    time, table, known = index.derived.get("targets now", (None, None, None))
    if time is None or time != t[0]:
        table = np.zeros((index.n_nodes + 2, CONTACTS - TARGET), np.float32)
        known = np.zeros(index.n_nodes + 2, bool)  # the last two are the unseen rows −2 and −1
        index.derived["targets now"] = t[0], table, known
    if len(missing := np.unique(y[~known[y]])):
        table[missing] = _target_columns(index, missing, t[: len(missing)])
        known[missing] = True
    return table.take(y, axis=0)


def _pair_columns(index: EventIndex, x: np.ndarray, y: np.ndarray, t: np.ndarray) -> np.ndarray:
    """The group "pair history" but its last column. Arrays hold x to y, then y to x, for each."""
    sender, receiver = np.column_stack([x, y]).ravel(), np.column_stack([y, x]).ravel()
    times, timelines = t.repeat(2), index.timelines
    start, stop = index.pair_entries(sender, receiver, times)
    after_last = after(timelines.time[stop - 1], 0)
    since, own = np.empty((len(sender), 2), np.float32), []
    for role, nodes in ((SENT, sender), (RECEIVED, receiver)):
        own.append(index.node_entries(nodes, role, times))
        n_later = own[role][1] - index.node_entries(nodes, role, after_last)[1]
        since[:, role] = 100 * (stop > start) / (1 + np.maximum(n_later, 0))
    ranks = sequence.sequence_columns(index, y, t, (start, stop), *own)
    columns = _timeline_columns(index, start, stop, times), since, ranks
    return np.hstack([part.reshape(len(x), -1) for part in columns])


@kernel
def _describe(
    timelines: Timelines,
    sums: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    time: np.ndarray,
) -> None:
    times, rate = timelines.time, timelines.rates[N_SCALES - 1]
    for i in range(len(rows)):
        start, stop, t = starts[i], stops[i], time[i]
        if stop == start:
            continue
        rows[i, 0], rows[i, 1] = stop - start, 1 / (rate * (t - times[start]) + _MIN_AGE)
        end = stop
        for k in range(4):
            latest = times[end - 1]
            rows[i, 2 + k] = 1 / (rate * (t - latest) + _MIN_AGE)
            end = search(times, start, end - 1, latest)
            if k == 0:
                rows[i, 6] = stop - end
            if end == start:
                break
        store(sums, 0, 0, 10.0 * decayed_simd(timelines, start, stop, t))
        for scale in range(N_SCALES):
            rows[i, 7 + scale] = sums[0, scale]


_ONE, _LN2, _C1, _C3, _C5, _C7 = np.array([1, math.log(2), 2, 2 / 3, 2 / 5, 2 / 7], np.float32)
_SQRT_HALF = int(np.float32(math.sqrt(0.5)).view(np.int32))


@kernel
def _log1p(rows: np.ndarray) -> None:
    """log(1 + q) in place, to float32's precision, several times as fast as `np.log1p`.

    With 1 + q = 2ᵉ m and m near 1, log m = 2 artanh s for s = (m − 1) / (m + 1), a short series.
    """
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            bits = np.float32(_ONE + rows[i, j]).view(np.int32)
            e = np.int32(np.int32(bits - _SQRT_HALF) >> 23)
            m = np.int32(bits - (e << 23)).view(np.float32)
            s = (m - _ONE) / (m + _ONE)
            z = s * s
            rows[i, j] = np.float32(e) * _LN2 + s * (_C1 + z * (_C3 + z * (_C5 + z * _C7)))
