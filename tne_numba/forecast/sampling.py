"""The training samples of the forecaster's three MLPs. Their number is bounded."""

from __future__ import annotations

from collections.abc import Iterator
from threading import Event
from typing import NamedTuple

import numpy as np

from tne_numba.forecast import features
from tne_numba.forecast.hazard import hazard_labels
from tne_numba.forecast.inputs import ANYONE, Inputs
from tne_numba.forecast.loss import ABSENT, IGNORED
from tne_numba.forecast.mlp import N_OUTPUTS
from tne_numba.forecast.negatives import NOBODY, NegativeSampler, without_repeats
from tne_numba.graph.events import Events
from tne_numba.store.index import SENT
from tne_numba.store.pairs import distinct_pairs
from tne_numba.store.timelines import after

_WARM_UP = 0.1  # the share of the events that is history only: little came before them
_MAX_RECENT = 2_000_000  # next events and historical negatives come from so many of the latest
_UNSEEN = 0.1  # targets with no history, for each known one: later there will be such nodes
_STALE = 0.05  # the share of next events whose history ends long before them
_QUIET = 200  # a historical negative has no event among so many around its time
_CUTS = np.linspace(0.45, 0.97, 32)  # the shares of the events after which partners are predicted
_HORIZON = 0.25  # and how far ahead, as a share of the events
_OLD, _NEWCOMER = 0.3, 0.1  # the weights of a node's old partners and a newcomer's; new ones have 1
_MASKED = 0.02  # the share of nodes shown without history: training may have no real newcomer
_QUIET_NODES = 0.3  # the share of the hazard samples' nodes that are not chosen by their activity
_MAX_SCANNED = 200_000  # events that one cut reads


class Groups(NamedTuple):
    """Groups of pairs with one source each, as a loss takes them. Some places are empty."""

    inputs: np.ndarray  # a row for each place that is present
    present: np.ndarray  # bool (groups, places)
    labels: np.ndarray  # the loss's second argument: log π, or labels, by group and place

    def split(self, size: int) -> Iterator[Groups]:
        """Minibatches of so many groups."""
        row = 0
        for start in range(0, len(self.present), size):
            present = self.present[start : start + size]
            first, row = row, row + int(np.count_nonzero(present))
            yield Groups(self.inputs[first:row], present, self.labels[start : start + size])


class Samples:
    """Numbered (source, time) samples. `groups` draws fresh candidates for some, each time."""

    source: np.ndarray
    time: np.ndarray
    group_size: int

    def __init__(self, negatives: NegativeSampler, inputs: Inputs) -> None:
        self.negatives, self.inputs = negatives, inputs
        self.events, self.index, self.rng = negatives.events, negatives.index, negatives.rng

    def __len__(self) -> int:
        return len(self.source)

    def groups(self, chosen: np.ndarray) -> Groups:
        raise NotImplementedError

    def _meet(
        self, x: np.ndarray, y: np.ndarray, since: np.ndarray, until: np.ndarray
    ) -> np.ndarray:
        """Whether x has an event to y from `since` to `until`, both included."""
        stops = (self.index.pair_entries(x, y, time)[1] for time in (since, after(until, 0)))
        return np.less(*stops)

    def _now(self, last: np.ndarray) -> np.ndarray:
        """The time from which to look ahead, knowing the events up to the time `last`."""
        time = self.events.time
        following = time.take(np.searchsorted(time, last, side="right"), mode="clip")
        return np.minimum(after(last, self.inputs.step), following)

    def _masked(self, source: np.ndarray) -> np.ndarray:
        """The sources, a few of them as newcomers. Of two sides, a newcomer is never a target."""
        hidden, is_target = self.rng.random(len(source)) < _MASKED, self.negatives.is_target
        return np.where(hidden if is_target is None else hidden & ~is_target[source], -1, source)

    def _n_known(self, stop: np.ndarray) -> np.ndarray:
        """How many nodes the first `stop` events have, for stops in rising order."""
        ends = (self.events.source, self.events.target)
        highest = [np.maximum.reduceat(end, np.r_[0, stop])[:-1] for end in ends]
        return np.maximum.accumulate(np.maximum(*highest)) + 1


def _pair_evidence(inputs: np.ndarray, present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the features, by group and place: whether the two have met, and Σ 1 / degree."""
    met, allocation = np.zeros(present.shape, bool), np.zeros(present.shape)
    met[present] = inputs[:, features.PAIR] + inputs[:, features.PAIR_BACK] > 0
    allocation[present] = np.expm1(inputs[:, features.ALLOCATION]) / 100
    return met, allocation


def _flat(present: np.ndarray, *columns: np.ndarray) -> list[np.ndarray]:
    """Values by group, or by group and place, as one value for each place that is present."""
    shaped = (column.reshape(len(present), -1) for column in columns)
    return [np.broadcast_to(column, present.shape)[present] for column in shaped]


class NextEventSamples(Samples):
    """Distinct events, later ones by preference. A group is one, its negatives, and last a
    historical negative: a pair that has met before and is quiet now."""

    def __init__(self, negatives: NegativeSampler, inputs: Inputs, count: int) -> None:
        super().__init__(negatives, inputs)
        self.group_size = negatives.n_candidates + 2
        first = max(len(self.events) - _MAX_RECENT, 0)
        self.ends = oriented(self.events, self.rng, slice(first, None))
        self.times = time = self.events.time[first:]
        pair = self.events.source[first:].astype(np.int64) << 32 | self.events.target[first:]
        self.debut = np.sort(np.unique(pair, return_index=True)[1])  # each pair's first event
        repeat = np.r_[False, (pair[1:] == pair[:-1]) & (time[1:] == time[:-1])]
        chosen = np.flatnonzero(~repeat)
        chosen = chosen[int(_WARM_UP * len(chosen)) :]
        if len(chosen) > count:
            race = self.rng.exponential(size=len(chosen)) / np.linspace(0.2, 1, len(chosen))
            chosen = np.sort(chosen[np.argpartition(race, count)[:count]])
        self.position, self.time = chosen, time[chosen]
        self.source, self.target = self.ends[:, chosen]

    def groups(self, chosen: np.ndarray) -> Groups:
        source, time, n_nodes = self.source[chosen], self.time[chosen], self.events.n_nodes
        cutoff = self._cutoffs(time)
        drawn = self.negatives.draw(source, cutoff, n_nodes, _UNSEEN)
        target = without_repeats(np.column_stack([self.target[chosen], drawn]))
        others = target != NOBODY
        others[:, 0] = False
        x, y, t = _flat(others, source, target, time)
        others[others] = self._meet(x, y, t, t)
        target[others] = NOBODY  # the source's other true targets are no negatives

        old = self._historical(self.position[chosen])
        old[1, cutoff < time] = NOBODY
        sources = np.column_stack([np.repeat(source[:, None], target.shape[1], axis=1), old[0]])
        targets = np.column_stack([target, old[1]])
        present = targets != NOBODY
        inputs = self.inputs.next_event(*_flat(present, sources, targets, time, cutoff))

        met, allocation = (found[:, :-1] for found in _pair_evidence(inputs, present))
        n_pool = self.negatives.pools(source, n_nodes)[1] * (1 + _UNSEEN)
        log_pi = np.zeros(present.shape, np.float32)
        log_pi[:, :-1] = self.negatives.log_inclusion(
            source, cutoff, target, drawn, n_pool, met & (target != source[:, None]), allocation
        )
        log_pi[:, :-1] += np.log(n_pool)[:, None]  # so that z is 0 for a pair as likely as any
        return Groups(inputs, present, np.where(present, log_pi, np.float32(ABSENT)))

    def _cutoffs(self, time: np.ndarray) -> np.ndarray:
        """Where each sample's history ends: at its time or, for a few, long before it."""
        times, inputs = self.events.time, self.inputs
        lag = inputs.patience * (inputs.period / inputs.patience) ** self.rng.random(len(time))
        last = times[np.searchsorted(times, time - lag.astype(times.dtype))]
        stale = (self.rng.random(len(time)) < _STALE) & (time - last > inputs.patience)
        return np.where(stale & (last > times[0]), last, time)

    def _historical(self, position: np.ndarray) -> np.ndarray:
        """Sources and targets, as two rows. Half come from the newest fifth of the pairs."""
        rng, times = self.rng, self.times
        n_seen = np.searchsorted(self.debut, np.searchsorted(times, times[position]))
        reach = n_seen * rng.choice([1, 0.2], len(position))
        first = position - rng.integers(_QUIET, size=len(position))
        since, until = (times.take(end, mode="clip") for end in (first, first + _QUIET))
        old = np.full((2, len(position)), NOBODY, np.int32)
        for _ in range(4):
            todo = np.flatnonzero((old[1] == NOBODY) & (n_seen > 0))
            back = (rng.random(len(todo)) * reach[todo]).astype(np.int64)
            x, y = self.ends[:, self.debut[n_seen[todo] - 1 - back]]
            old[:, todo] = x, np.where(self._meet(x, y, since[todo], until[todo]), NOBODY, y)
        return old


class RankingSamples(Samples):
    """A node at a cut in time, and a partner that it meets afterwards, as sender or receiver.

    There are none if no known node has an event after any cut. `stopping` cuts the search short.
    """

    def __init__(
        self, negatives: NegativeSampler, inputs: Inputs, count: int, stopping: Event
    ) -> None:
        super().__init__(negatives, inputs)
        self.group_size = negatives.n_candidates + 1
        time = self.events.time
        stops = np.searchsorted(time, time[(_CUTS * (len(time) - 1)).astype(int)], side="right")
        stops = np.unique(np.minimum(stops, np.searchsorted(time, time[-1])))
        stops = stops[stops > 0]
        n_known = self._n_known(stops)
        cuts = (cut for cut in zip(stops, n_known, strict=True) if not stopping.is_set())
        pairs = [self._partners(*cut, -(-count // len(stops))) for cut in cuts]
        cut = np.repeat(np.arange(len(pairs)), [found.shape[1] for found in pairs])
        self.source, self.target = np.hstack([np.empty((2, 0), np.int32), *pairs])
        self.time, self.n_known = self._now(time[stops - 1])[cut], n_known[cut]

    def _partners(self, stop: int, n_known: int, count: int) -> np.ndarray:
        """Nodes, and known partners that they meet after the cut. Each node counts alike."""
        events, time, is_target = self.events, self.events.time, self.negatives.is_target
        horizon = time.take(stop + int(_HORIZON * len(time)), mode="clip")
        end = np.searchsorted(time, horizon, "right")
        ahead = slice(stop, end, 1 + (end - stop) // _MAX_SCANNED)
        low, high = distinct_pairs(events.source[ahead], events.target[ahead])
        pairs = np.array([np.r_[low, high], np.r_[high, low]])
        x, y = pairs = pairs[:, pairs[1] < n_known]
        if not len(x):
            return pairs
        ways = (self.index.pair_entries(*way, time[stop]) for way in ((x, y), (y, x)))
        old = np.logical_or(*(first < last for first, last in ways))
        _, kind, size = np.unique(2 * x + old, return_inverse=True, return_counts=True)
        weight = np.where(old, _OLD, np.where(x < n_known, 1, _NEWCOMER)) / size[kind]
        if is_target is not None:  # users ask for items far more often than the reverse
            weight *= np.where(is_target[x], 0.2, 1)
        return pairs[:, self.rng.choice(len(x), min(count, len(x)), p=weight / weight.sum())]

    def groups(self, chosen: np.ndarray) -> Groups:
        time, n_known = self.time[chosen], self.n_known[chosen]
        source = self._masked(self.source[chosen])
        drawn = self.negatives.draw(source, time, n_known)
        target = without_repeats(np.column_stack([self.target[chosen], drawn]))
        present = (target != NOBODY) & (target != source[:, None])
        inputs = self.inputs.ahead(*_flat(present, source, target, time))
        met, allocation = _pair_evidence(inputs, present)
        n_pool = self.negatives.pools(source, n_known)[1]
        log_pi = self.negatives.log_inclusion(source, time, target, drawn, n_pool, met, allocation)
        log_pi[met & ~met[:, :1]] = ABSENT  # a new partner competes with new ones only
        kept = present & (log_pi != ABSENT)
        return Groups(
            inputs[kept[present]], kept, np.where(kept, log_pi, ABSENT).astype(np.float32)
        )


class HazardSamples(Samples):
    """A node at a random cut, and how long it waits for its next event to each of its candidates.

    The last candidate is `ANYONE`.

    Neither is chosen by what happens after the cut, so the hazards need no correction. Cuts lie in
    the last `span` of time, as a daily job's would, and later ones are preferred.
    """

    def __init__(
        self,
        negatives: NegativeSampler,
        inputs: Inputs,
        count: int,
        bin_ends: np.ndarray,
        span: float,
    ) -> None:
        super().__init__(negatives, inputs)
        self.group_size, self.bin_ends = negatives.n_candidates + 1, bin_ends
        time, rng = self.events.time, self.rng
        end = time[-1 - len(time) // 1000]  # a stray last date would take all cuts
        span = min(span, float(end - time[int(_WARM_UP * len(time))]))
        cut = end - (span * (1 - np.sqrt(rng.random(count)))).astype(time.dtype)
        stop = np.minimum(np.searchsorted(time, cut), np.searchsorted(time, time[-1]))
        stop = np.sort(stop[stop > 0])
        self.last, self.n_known = time[stop - 1], self._n_known(stop)
        self.time = self._now(self.last)
        # The node sent one of the latest events: from a three-hundredth of them to all.
        reach = stop * 300 ** -rng.random(len(stop))
        event = stop - 1 - (rng.random(len(stop)) * reach).astype(np.int64)
        self.source = oriented(self.events, rng, event)[0]
        anyone = rng.integers(self.n_known)  # or it is any known source, however quiet
        swapped = rng.random(len(stop)) < _QUIET_NODES
        if negatives.is_target is not None:
            swapped &= ~negatives.is_target[anyone]
        self.source[swapped] = anyone[swapped]

    def groups(self, chosen: np.ndarray) -> Groups:
        source, time, last = self.source[chosen], self.time[chosen], self.last[chosen]
        shown = self._masked(source)
        target = without_repeats(self.negatives.draw(shown, time, self.n_known[chosen]))
        target = np.column_stack([target, np.full(len(target), ANYONE, np.int32)])
        present = target != NOBODY
        x, shown, y, t, origin = _flat(present, source, shown, target, time, last)
        following, stop = self.index.pair_entries(x, y, t)[1], self.index.pair_entries(x, y)[1]
        last_place = y == ANYONE
        following[last_place] = self.index.node_entries(source, SENT, time)[1]
        stop[last_place] = self.index.node_entries(source, SENT)[1]
        wait = self.index.timelines.time.take(following, mode="clip") - origin
        labels = np.full((*present.shape, N_OUTPUTS), IGNORED, np.int8)
        labels[present] = hazard_labels(
            np.where(following < stop, wait, np.inf), self.events.time[-1] - origin, self.bin_ends
        )
        return Groups(self.inputs.ahead(shown, y, t), present, labels)


def oriented(
    events: Events, rng: np.random.Generator, which: slice | np.ndarray = slice(None)
) -> np.ndarray:
    """Rows of sources and of targets. Where events have no direction, each gets one at random."""
    ends = np.stack([events.source[which], events.target[which]])
    if events.is_target is not None:
        return np.where(events.is_target[ends[0]], ends[::-1], ends)
    return ends if events.directed else np.where(rng.random(ends.shape[1]) < 0.5, ends, ends[::-1])
