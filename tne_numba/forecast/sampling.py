"""The training sets of the two heads: a bounded number of positives, with their negatives."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tne_numba.forecast import features
from tne_numba.forecast.loss import HISTORICAL, RANDOM, REAL, NextEventSet, RankingSet
from tne_numba.graph.events import Events
from tne_numba.store.index import MET, EventIndex
from tne_numba.store.pairs import distinct_pairs
from tne_numba.store.timelines import after

_WARM_UP = 0.1  # the share of the events that is history only: little came before them
_UNSEEN = 0.02  # the share of random negatives with an unseen end, which training may lack
_QUIET = 200  # a historical negative has no event among so many around its moment
_CUTS = np.linspace(0.45, 0.95, 24)  # the shares of the events at which the ranking set is cut
_HORIZON = 0.25  # how far it looks ahead of a cut, as a share of the events
_REPEATS = 0.3  # how much a node's old partners count, against 1 for its new ones
_NEGATIVES = (2, 5, 8)  # how many are partners, partners' partners, and anyone
_MAX_SCANNED = 200_000  # events that one cut reads, on either side
_MASKED = 1e4  # a log q that takes a candidate out of its group


class Sampler:
    """Draws training sets from `events`, which `index` holds and `describe` turns into features."""

    def __init__(
        self, events: Events, index: EventIndex, describe: Callable[..., np.ndarray], seed: int
    ) -> None:
        self.events, self.index, self.describe = events, index, describe
        self.rng = np.random.default_rng(seed)

    def next_event(self, count: int, n_negatives: int) -> NextEventSet:
        """At most `count` events, later ones by preference, each with its negatives."""
        events, rng = self.events, self.rng
        chosen = np.arange(int(_WARM_UP * len(events)), len(events))
        if len(chosen) > count:
            keys = rng.exponential(size=len(chosen)) / np.linspace(0.05, 1, len(chosen))
            chosen = np.sort(chosen[np.argpartition(keys, count)[:count]])
        ends = oriented(events, rng)
        kinds = np.repeat([REAL, RANDOM, HISTORICAL], [1, n_negatives, 1])
        source = np.repeat(ends[0, chosen, None], len(kinds), axis=1)
        target = rng.choice(np.flatnonzero(np.bincount(ends[1])).astype(np.int32), source.shape)
        uniform = np.where(kinds == RANDOM, rng.random(source.shape), 1)
        target[uniform < _UNSEEN], source[uniform < _UNSEEN / 2] = -2, -1
        target[:, 0] = ends[1, chosen]
        source[:, -1], target[:, -1] = ends[:, self._historical(chosen)]
        time = np.repeat(events.time[chosen], len(kinds))
        inputs = self.describe(source.ravel(), target.ravel(), time)
        return NextEventSet(inputs.reshape(*source.shape, -1), kinds)

    def _historical(self, chosen: np.ndarray) -> np.ndarray:
        """For each event, an event of a pair that has met before, and is quiet if one is found."""
        events, rng = self.events, self.rng
        pair = events.source.astype(np.int64) << 32 | events.target
        first_event = np.sort(np.unique(pair, return_index=True)[1])
        n_seen = np.maximum(np.searchsorted(events.time[first_event], events.time[chosen]), 1)
        first = chosen - rng.integers(_QUIET, size=len(chosen))
        since, until = (events.time.take(end, mode="clip") for end in (first, first + _QUIET))
        old = first_event[rng.integers(n_seen)]
        for _ in range(3):
            busy = self._meet(events.source[old], events.target[old], since, until)
            old[busy] = first_event[rng.integers(n_seen[busy])]
        return old

    def ranking(self, count: int, allowed: np.ndarray | None, step: float) -> RankingSet | None:
        """About `count` groups, or None if no two known nodes meet after any cut."""
        time = self.events.time
        stops = np.searchsorted(time, time[(_CUTS * (len(time) - 1)).astype(int)], side="right")
        stops = np.unique(np.minimum(stops, np.searchsorted(time, time[-1])))
        stops = stops[stops > 0]
        allowed = np.ones(self.events.n_nodes, dtype=bool) if allowed is None else allowed
        parts = [self._cut(stop, -(-count // len(stops)), allowed, step) for stop in stops]
        found = [part for part in parts if part is not None]
        return RankingSet(*map(np.concatenate, zip(*found, strict=True))) if found else None

    def _cut(self, stop: int, count: int, allowed: np.ndarray, step: float) -> RankingSet | None:
        """The groups that look ahead from the first `stop` events."""
        events = self.events
        allowed = allowed[: max(events.source[:stop].max(), events.target[:stop].max()) + 1]
        source, partner = self._future_partners(stop, count, allowed)
        if not len(source):
            return None
        now = min(after(events.time[stop - 1], step), events.time[stop])
        node_q = self._node_distribution(stop, allowed)
        near, far, wide = (np.repeat(source[:, None], n, axis=1) for n in _NEGATIVES)
        near, far = self._walk(near, now), self._walk(self._walk(far, now), now)
        wide = self.rng.choice(len(node_q), wide.shape, p=node_q)
        target = np.column_stack([partner, near, far, wide]).astype(np.int32)
        sources = np.repeat(source, target.shape[1])
        inputs = self.describe(sources, target.ravel(), np.full(target.size, now))
        inputs = inputs.reshape(*target.shape, -1)
        possible = allowed[target] & (target != source[:, None])
        return RankingSet(inputs, _log_q(inputs, node_q[target], possible))

    def _future_partners(
        self, stop: int, count: int, allowed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of known nodes that meet after the cut, drawn so that each node counts alike."""
        events, time = self.events, self.events.time
        end = np.searchsorted(
            time, time.take(stop + int(_HORIZON * len(time)), mode="clip"), "right"
        )
        ahead = slice(stop, end, 1 + (end - stop) // _MAX_SCANNED)
        low, high = distinct_pairs(events.source[ahead], events.target[ahead])
        known = high < len(allowed)
        x, y = np.r_[low[known], high[known]], np.r_[high[known], low[known]]
        x, y = x[allowed[y]], y[allowed[y]]
        if not len(x):
            return x, y
        period = np.full(len(x), time[0]), np.full(len(x), time[stop - 1])
        old = self._meet(x, y, *period) | self._meet(y, x, *period)
        odds = np.where(old, _REPEATS, 1) / np.bincount(2 * x + old)[2 * x + old]
        drawn = self.rng.choice(len(x), min(count, len(x)), p=odds / odds.sum())
        return x[drawn], y[drawn]

    def _node_distribution(self, stop: int, allowed: np.ndarray) -> np.ndarray:
        """Each node's chance as a negative: half evenly, half by its recent events."""
        recent = slice(stop - min(1 + stop // 10, _MAX_SCANNED), stop)
        ends = np.r_[self.events.source[recent], self.events.target[recent]]
        busy = allowed * (np.bincount(ends, minlength=len(allowed)) + 1e-3)
        return (allowed / allowed.sum() + busy / busy.sum()) / 2

    def _walk(self, nodes: np.ndarray, time: float) -> np.ndarray:
        """For each node, a random one of its partners before `time`; itself if it has none."""
        start, stop = self.index.node_entries(nodes.ravel(), MET, time)
        entry = start + (self.rng.random(len(start)) * (stop - start)).astype(int)
        moved = np.where(stop > start, self.index.timelines.label[entry], nodes.ravel())
        return moved.reshape(nodes.shape)

    def _meet(
        self, x: np.ndarray, y: np.ndarray, since: np.ndarray, until: np.ndarray
    ) -> np.ndarray:
        first, last = (self.index.pair_entries(x, y, t)[1] for t in (since, after(until, 0)))
        return last > first


def _log_q(inputs: np.ndarray, node_q: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """log q of each candidate, up to a constant. Old partners are no negatives of a new one."""
    degree = np.maximum(np.expm1(inputs[..., features.SOURCE_DEGREE]), 1)
    one_step = inputs[..., features.PAIR] + inputs[..., features.PAIR_BACK] > 0
    two_steps = np.expm1(inputs[..., features.ALLOCATION]) / 100
    near, far, wide = _NEGATIVES
    q = (near * one_step + far * two_steps) / degree + wide * node_q
    valid = possible & (one_step[:, :1] | ~one_step)
    return np.where(valid, np.log(q + 1e-30), _MASKED).astype(np.float32)


def oriented(events: Events, rng: np.random.Generator) -> np.ndarray:
    """Rows of sources and of targets. Where events have no direction, each gets one at random."""
    ends = np.stack([events.source, events.target])
    if events.is_target is not None:
        return np.where(events.is_target[events.source], ends[::-1], ends)
    return ends if events.directed else np.where(rng.random(len(events)) < 0.5, ends, ends[::-1])
