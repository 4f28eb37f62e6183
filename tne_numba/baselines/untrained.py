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
from tne_numba.graph.order import chunks
from tne_numba.store.activity import recent_partners
from tne_numba.store.candidates import Pairs, top_candidates
from tne_numba.store.index import MET, RECEIVED, SENT, IndexArrays, degree, leg, node_entries
from tne_numba.store.paths import PATH_WEIGHT, path_counts
from tne_numba.store.timelines import int64

_PATH_WIDTH = 128  # each step of a path takes so many of a node's latest partners
_SHARE = number(0, 1)
_FLAG = Rule(lambda value: isinstance(value, bool), "True or False")
_SHARE_OR_NONE = Rule(lambda value: value is None or _SHARE.holds(value), "None or from 0 to 1")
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
                keys = np.unique(owner[which].astype(np.int64) << 32 | reached)
                owner, reached = keys >> 32, keys.astype(np.int32)
                found.append((owner, reached))
            owners, targets = zip(*found, strict=True)
            return np.concatenate(owners), np.concatenate(targets)

        return candidates

    def _history(self, start: np.ndarray, stop: np.ndarray, time: np.ndarray) -> Pairs:
        """How many entries each range has, and the age of its last."""
        last = self.store_.index.timelines.time[stop - 1]
        return stop - start, np.where(stop > start, time - last, np.inf)

    def _pair_history(self, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> Pairs:
        return self._history(*self.store_.index.pair_entries(source, target, time), time)

    def _window_start(self, time: np.ndarray, share: float) -> np.ndarray:
        """When the latest `share` of the events before each time began."""
        times = self.store_.index.times
        seen = np.searchsorted(times, time)
        return times[np.minimum((1 - share) * seen, np.maximum(seen - 1, 0)).astype(int)]

    def _popularity(self, target: np.ndarray, time: np.ndarray, share: float) -> np.ndarray:
        return recent_partners(self.store_.index, target, time, self._window_start(time, share))

    def _times_popularity(
        self, evidence: np.ndarray, target: np.ndarray, time: np.ndarray, share: float | None
    ) -> np.ndarray:
        """The product, in which popularity also ranks the pairs that have no evidence."""
        if share is None:
            return evidence
        return (evidence + 1e-4) * np.sqrt(1 + self._popularity(target, time, share))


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
        count, age = self._pair_history(source, target, time)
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
    """Pairs by how lately they met; after them, other pairs by how lately the target received.

    Args:
        either_way: Whether events from the target count too: to the source, and to anyone.
    """

    _rules: ClassVar[dict[str, Rule]] = {"either_way": _FLAG}

    def __init__(self, either_way: bool = False) -> None:
        self.either_way = either_way

    def _rule(self, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> np.ndarray:
        index, ages = self.store_.index, np.full((2, len(source)), np.inf)
        for x, y, role in [(source, target, RECEIVED), (target, source, SENT)][
            : 1 + self.either_way
        ]:
            of_node = self._history(*index.node_entries(target, role, time), time)[1]
            ages = np.minimum(ages, [self._pair_history(x, y, time)[1], of_node])
        pair, node = 1 / (1 + np.log1p(ages / self.step_))
        return np.where(pair > 0, 1 + pair, node)


class Activity(_Untrained):
    """The target's number of events, sent or received, in the latest part of the history.

    Args:
        share: That part, as a share of all events so far.
    """

    _rules: ClassVar[dict[str, Rule]] = {"share": _SHARE}
    _hops = 0

    def __init__(self, share: float = 0.1) -> None:
        self.share = share

    def _rule(self, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> np.ndarray:
        index, counts = self.store_.index, np.zeros(len(target))
        since = np.minimum(self._window_start(time, self.share), time)
        for role in (SENT, RECEIVED)[: 1 + index.directed]:
            first, last = (index.node_entries(target, role, t)[1] for t in (since, time))
            counts += last - first
        return counts


class Popularity(Activity):
    """The target's number of distinct partners in the latest part of the history.

    Args:
        share: That part, as a share of all events so far.
    """

    def _rule(self, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> np.ndarray:
        return self._popularity(target, time, self.share)


class AdamicAdar(_Untrained):
    """Σ 1 / log(degree) over the contacts that two nodes share (Adamic and Adar 2003).

    Args:
        share: Only contacts count that both nodes met in this latest share of the events.
        popularity: If given, the sum is multiplied by √(1 + `Popularity`) with this share.
    """

    _rules: ClassVar[dict[str, Rule]] = {"share": _SHARE, "popularity": _SHARE_OR_NONE}
    _hops = 2

    def __init__(self, share: float = 1.0, popularity: float | None = None) -> None:
        self.share, self.popularity = share, popularity

    def _rule(self, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> np.ndarray:
        sums, max_age = np.zeros(len(source)), (time - self._window_start(time, self.share)) * 1.0
        for part in chunks(len(source), 1024):
            queries = source[part].astype(np.int64), target[part].astype(np.int64), time[part]
            _adamic_adar(self.store_.index.arrays, *queries, max_age[part], sums[part])
        return self._times_popularity(sums, target, time, self.popularity)


class ThreeStepPaths(_Untrained):
    """Σ 1 / √(degree(m) · degree(m′)) over the paths x – m – m′ – y, scaled by popularity.

    It stands in for `AdamicAdar` in a bipartite network, where two sides share no contact. Each
    step takes a node's 128 latest partners.

    Args:
        popularity: The sum is multiplied by √(1 + `Popularity`) with this share, unless it is None.
    """

    _rules: ClassVar[dict[str, Rule]] = {"popularity": _SHARE_OR_NONE}
    _hops = 3

    def __init__(self, popularity: float | None = 0.03) -> None:
        self.popularity = popularity

    def _rule(self, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> np.ndarray:
        sums = np.empty(len(source))
        for part in chunks(len(source), 1 << 14):
            queries = source[part], target[part], time[part]
            sums[part] = path_counts(self.store_.index, *queries, _PATH_WIDTH)[:, PATH_WEIGHT]
        return self._times_popularity(sums / 10, target, time, self.popularity)


def reference_rules(bipartite: bool) -> dict[str, list[LinkModel]]:
    """For each kind of rule, the settings to choose among on validation data."""
    rules: dict[str, list[LinkModel]] = {
        "recency": [Recency(), Recency(either_way=True)],
        "popularity": [Popularity(share) for share in (0.01, 0.03, 0.1, 0.3, 1.0)],
    }
    if bipartite:
        rules["three-step paths"] = [ThreeStepPaths(share) for share in (None, 0.01, 0.03, 0.1)]
    else:
        settings = (1.0, None), (0.3, None), (1.0, 0.03), (1.0, 0.3), (0.3, 0.1)
        rules["Adamic-Adar"] = [AdamicAdar(*setting) for setting in settings]
    return rules


@kernel
def _adamic_adar(
    index: IndexArrays,
    source: np.ndarray,
    target: np.ndarray,
    time: np.ndarray,
    max_age: np.ndarray,
    sums: np.ndarray,
) -> None:
    for i in range(len(source)):
        x, y, t = source[i], target[i], time[i]
        if degree(index, y, t) < degree(index, x, t):
            x, y = y, x
        start, stop = node_entries(index, x, MET, t)
        for entry in range(start, stop):
            m = int64(index.timelines.label[entry])
            if m != y and leg(index, y, m, t)[1] <= max_age[i] >= leg(index, x, m, t)[1]:
                sums[i] += 1 / math.log(max(degree(index, m, t), 2))
