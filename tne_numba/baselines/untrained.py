"""Rules that need no training. They show what a forecasting task is worth.

Each has the forecaster's `fit`, `observe`, `score_links` and `recommend`, and like it reads only
events strictly before the time of a query.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from tne_numba.base.link import LinkModel
from tne_numba.base.params import Rule, number, one_of
from tne_numba.engine.jit import kernel
from tne_numba.engine.workers import Workers
from tne_numba.store.candidates import Pairs, top_candidates
from tne_numba.store.index import (
    MET,
    RECEIVED,
    SENT,
    IndexArrays,
    degree,
    fewer_partners,
    leg,
    node_entries,
)
from tne_numba.store.pairs import pair_line
from tne_numba.store.timelines import before

MEMORIES = ("unlimited", "window", "interval", "frequent")


class _Untrained(LinkModel):
    """A rule. Beyond `_hops` steps from the source, its score depends on the target alone."""

    _hops = 1

    def _rule(self, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _score(
        self, source: np.ndarray, target: np.ndarray, time: np.ndarray | None, workers: Workers
    ) -> np.ndarray:
        return self._rule(source, target, self._now(len(source)) if time is None else time)

    def _candidates(self, allowed: np.ndarray, k: int, new_only: bool) -> Callable[..., Pairs]:
        index, pool = self.store_.index, np.flatnonzero(allowed).astype(np.int32)
        to_a_stranger = self._score(np.full_like(pool, -1), pool, None, Workers())
        ranked = pool[np.argsort(-to_a_stranger, kind="stable")]
        n_partners = index.sizes(MET, len(allowed))

        def candidates(rows: np.ndarray) -> Pairs:
            found = [top_candidates(len(rows), ranked, k + 1 + n_partners[rows])]
            owner, reached = np.arange(len(rows)), rows
            for _ in range(self._hops):
                which, reached = index.partners(reached)
                owner = owner[which]
                found.append((owner, reached))
            owners, targets = zip(*found, strict=True)
            return np.concatenate(owners), np.concatenate(targets)

        return candidates

    def _pair_history(self, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> np.ndarray:
        """Rows: the pair's number of events, its last one's age, and the target's last one's."""
        found = np.empty((3, len(source)))
        _look_up(self.store_.index.arrays, source, target, time, found)
        return found


class EdgeBank(_Untrained):
    """1 for a pair that is remembered, else 0 (Poursafaei et al. 2022).

    Args:
        memory: Which pairs are remembered. "unlimited": all. "window": those among the latest 15%
            of the events. "interval": those seen within the mean gap between a pair's events.
            "frequent": those with at least the mean number of events.
    """

    _rules: ClassVar[dict[str, Rule]] = {"memory": one_of(*MEMORIES)}

    def __init__(self, memory: str = "unlimited") -> None:
        self.memory = memory

    def _rule(self, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> np.ndarray:
        count, age, _ = self._pair_history(source, target, time)
        remembered = count > 0
        if self.memory != "unlimited":
            times = self.events_.time
            seen = np.maximum(np.searchsorted(times, time), 1)
            if self.memory == "window":
                remembered &= age <= time - times[(0.85 * (seen - 1)).astype(int)]
            elif self.memory == "interval":
                remembered &= age <= time - times[seen - 1] + self._means()[1][seen - 1]
            else:
                remembered &= count >= self._means()[0][seen - 1]
        return remembered.astype(np.float64)

    def _means(self) -> tuple[np.ndarray, np.ndarray]:
        """After each event, the mean over pairs of their count and of their mean gap."""
        events = self.events_
        if getattr(self, "_means_of", (None,))[0] is not events:
            pair = events.source.astype(np.int64) * events.n_nodes + events.target
            by_pair = events.to_frame().assign(time=events.time - events.time[0]).groupby(pair)
            repeat = by_pair.cumcount().to_numpy()
            gap = (by_pair.obj["time"] - by_pair["time"].transform("first")) / repeat.clip(1)
            change = gap - gap.groupby(pair).shift(fill_value=0)
            n_pairs = np.cumsum(repeat == 0)
            counts = np.arange(1, len(events) + 1) / n_pairs
            self._means_of = events, (counts, change.cumsum().to_numpy() / n_pairs)
        return self._means_of[1]


class Recency(_Untrained):
    """Pairs by how lately they met; after them, other pairs by how lately the target received."""

    def _rule(self, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> np.ndarray:
        count, *ages = self._pair_history(source, target, time)
        pair, node = 1 / (1 + np.log1p(np.array(ages) / self.step_))
        return np.where(count > 0, 1 + pair, node)


class Activity(_Untrained):
    """The target's number of events, sent or received, in the latest part of the history.

    Args:
        share: That part, as a share of all events so far.
    """

    _rules: ClassVar[dict[str, Rule]] = {"share": number(0, 1)}
    _hops = 0

    def __init__(self, share: float = 0.1) -> None:
        self.share = share

    def _rule(self, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> np.ndarray:
        times = self.store_.index.times
        seen = np.searchsorted(times, time)
        since = times[np.minimum((1 - self.share) * seen, np.maximum(seen - 1, 0)).astype(int)]
        counts = np.empty(len(target))
        _count_between(self.store_.index.arrays, target, since, time, counts)
        return counts if self.store_.directed else counts / 2


class AdamicAdar(_Untrained):
    """Σ 1 / log(degree) over the contacts that two nodes share (Adamic and Adar 2003)."""

    _hops = 2

    def _rule(self, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> np.ndarray:
        sums = np.zeros(len(source))
        _adamic_adar(self.store_.index.arrays, source, target, time, sums)
        return sums


@kernel
def _look_up(
    index: IndexArrays, source: np.ndarray, target: np.ndarray, time: np.ndarray, found: np.ndarray
) -> None:
    for i in range(len(source)):
        start, stop = before(index.pairs, pair_line(index.slots, source[i], target[i]), time[i])
        found[0, i] = stop - start
        found[1, i] = time[i] - index.pairs.time[stop - 1] if stop > start else np.inf
        start, stop = node_entries(index, target[i], RECEIVED, time[i])
        found[2, i] = time[i] - index.nodes.time[stop - 1] if stop > start else np.inf


@kernel
def _count_between(
    index: IndexArrays, node: np.ndarray, since: np.ndarray, time: np.ndarray, counts: np.ndarray
) -> None:
    for i in range(len(node)):
        counts[i] = 0
        for role in (SENT, RECEIVED):
            stop = node_entries(index, node[i], role, time[i])[1]
            counts[i] += max(stop - node_entries(index, node[i], role, since[i])[1], 0)


@kernel
def _adamic_adar(
    index: IndexArrays, source: np.ndarray, target: np.ndarray, time: np.ndarray, sums: np.ndarray
) -> None:
    for i in range(len(source)):
        start, stop, other = fewer_partners(index, source[i], target[i], time[i])
        for entry in range(start, stop):
            middle = index.nodes.label[entry]
            if middle != other and leg(index, other, middle, time[i])[0] >= 0:
                sums[i] += 1 / math.log(max(degree(index, middle, time[i]), 2))
