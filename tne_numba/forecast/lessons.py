"""The two questions that the forecaster learns to answer, each with its samples and its loss.

*Next event*: is this pair, at this moment, a real event, a random pair or an old pair?
*Outlook*: of these candidates, which will the node meet in the time to come?
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tne_numba.forecast.features import ALLOCATION, PAIR, PAIR_BACK
from tne_numba.forecast.network import cross_entropy
from tne_numba.graph.events import Events

REAL, RANDOM, HISTORICAL = range(3)  # the next-event network's outputs
Describe = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
T = dict(
    win=200,
    glob=0,
    dedup=0,
    nr=3,
    nh=1,
    skip=0.1,
    tilt=1.0,
    group=4,
    ahead=0.25,
    nodew=1.0,
    rep=1.0,
)


class NextEvent(NamedTuple):
    """Groups of pairs at one moment: an event, its random negatives, and its historical ones."""

    inputs: np.ndarray  # (groups, pairs, features)
    kinds: np.ndarray  # REAL, RANDOM or HISTORICAL, for each pair of a group

    def loss(self, groups: np.ndarray, outputs: np.ndarray) -> tuple[float, np.ndarray]:
        """Each pair chooses among the three kinds. Derived under "Next event"."""
        delta = np.zeros_like(outputs)
        value, delta[:, :3] = cross_entropy(
            outputs[:, :3] + np.log(np.bincount(self.kinds), dtype=outputs.dtype),
            np.tile(self.kinds, len(groups)),
        )
        return value, delta


class Outlook(NamedTuple):
    """Groups of candidates for one node: a partner to come, then some that were drawn."""

    inputs: np.ndarray  # (groups, candidates, features)
    log_q: np.ndarray  # (groups, candidates): the log of each one's chance of being drawn

    def loss(self, groups: np.ndarray, outputs: np.ndarray) -> tuple[float, np.ndarray]:
        """Each group chooses among its candidates. Derived under "Outlook"."""
        logits = outputs[:, 0].reshape(len(groups), -1) - self.log_q[groups]
        value, slopes = cross_entropy(logits, np.zeros(len(groups), dtype=np.intp))
        delta = np.zeros_like(outputs)
        delta[:, 0] = slopes.ravel()
        return value, delta


def link_score(outputs: np.ndarray, historical_share: float) -> np.ndarray:
    """The log odds of a real event against a mix of the two kinds of negative."""
    with np.errstate(divide="ignore"):
        random, old = np.log([1 - historical_share, historical_share]).tolist()
    against = np.logaddexp(outputs[:, RANDOM] + random, outputs[:, HISTORICAL] + old)
    return outputs[:, REAL] - against


def next_event(
    events: Events, describe: Describe, n_groups: int, n_negatives: int, rng: np.random.Generator
) -> NextEvent:
    """At most `n_groups` events, the later ones by preference, with their negatives."""
    first = int(T["skip"] * len(events))
    odds = np.linspace(0.05, 1, len(events) - first) ** T["tilt"]
    chosen = first + _sample(odds, n_groups, rng)
    ends = _oriented(events, rng)
    kinds = np.repeat([REAL, RANDOM, HISTORICAL], [1, n_negatives, T["nh"]])
    source = np.repeat(ends[0, chosen, None], len(kinds), axis=1)
    target = rng.choice(np.flatnonzero(np.bincount(ends[1])).astype(np.int32), source.shape)
    target[:, 0] = ends[1, chosen]

    pair = events.source.astype(np.int64) << 32 | events.target
    debut = np.sort(np.unique(pair, return_index=True)[1])
    ids = np.unique(pair, return_inverse=True)[1]
    occ = np.sort(ids * len(events) + np.arange(len(events)))
    n_seen = np.searchsorted(events.time[debut], events.time[chosen])
    old = debut[rng.integers(np.maximum(n_seen, 1), size=(T["nh"], len(chosen))).T]
    off = rng.integers(T["win"] + 1, size=len(chosen))
    lo = np.searchsorted(events.time, events.time[np.maximum(chosen - off, 0)])[:, None]
    hi = np.searchsorted(
        events.time, events.time[np.minimum(chosen - off + T["win"], len(events) - 1)], "right"
    )[:, None]
    for _ in range(3 if T["win"] else 0):
        bad = np.searchsorted(occ, ids[old] * len(events) + lo) < np.searchsorted(
            occ, ids[old] * len(events) + hi
        )
        old = np.where(
            bad, debut[rng.integers(np.maximum(n_seen, 1), size=(T["nh"], len(chosen))).T], old
        )
    source[:, kinds == HISTORICAL], target[:, kinds == HISTORICAL] = ends[:, old]
    inputs = describe(source.ravel(), target.ravel(), np.repeat(events.time[chosen], len(kinds)))
    return NextEvent(inputs.reshape(*source.shape, -1), kinds)


def outlook(
    events: Events,
    describe: Describe,
    cuts: list[tuple[int, np.number]],
    allowed: np.ndarray | None,
    n_groups: int,
    rng: np.random.Generator,
) -> Outlook | None:
    """Groups from each cut: a number of past events, and the time from which to look ahead."""
    lessons = []
    for stop, now in cuts:
        source, target = _partners_to_come(events, stop, allowed, n_groups // len(cuts), rng)
        if len(source):
            draw = _Proposal(events, stop, allowed)
            target = np.column_stack([target, draw(source, rng)]).astype(np.int32)
            sources = np.repeat(source, target.shape[1])
            inputs = describe(sources, target.ravel(), np.full(target.size, now))
            inputs = inputs.reshape(*target.shape, -1)
            lessons.append((inputs, draw.log_chance(source, target, inputs)))
    return Outlook(*map(np.concatenate, zip(*lessons, strict=True))) if lessons else None


def _oriented(events: Events, rng: np.random.Generator) -> np.ndarray:
    """Sources and targets; in an undirected network, each event in a random direction."""
    ends = np.stack([events.source, events.target])
    return ends if events.directed else np.where(rng.random(len(events)) < 0.5, ends, ends[::-1])


def _sample(odds: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """At most `count` distinct positions, in order, drawn by their odds."""
    if len(odds) <= count:
        return np.arange(len(odds))
    return np.sort(np.argpartition(rng.exponential(size=len(odds)) / odds, count)[:count])


def _partners_to_come(
    events: Events, stop: int, allowed: np.ndarray | None, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of known nodes that meet after the first `stop` events. Each node counts alike."""
    n_known = max(events.source[:stop].max(), events.target[:stop].max()) + 1
    end = np.searchsorted(
        events.time, events.time[stop:][: 1 + int(T["ahead"] * len(events))][-1], "right"
    )
    x, y = events.source[stop:end], events.target[stop:end]
    x, y = np.r_[x, y], np.r_[y, x]
    keep = (np.maximum(x, y) < n_known) & (x != y) & (True if allowed is None else allowed[y])
    keys = np.sort(x[keep].astype(np.int64) << 32 | y[keep])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    if len(keys):
        odds = 1 / np.bincount(keys >> 32)[keys >> 32] ** T["nodew"]
        keys = np.sort(rng.choice(keys, min(count, 2 * len(keys)), p=odds / odds.sum()))
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


class _Proposal:
    """Draws a node's rivals of a true partner: partners, their partners, busy nodes and any node."""

    def __init__(self, events: Events, stop: int, allowed: np.ndarray | None) -> None:
        x, y = events.source[:stop], events.target[:stop]
        n = int(max(x.max(), y.max())) + 1
        linked = sparse.csr_array((x != y, (x, y)), shape=(n, n))
        self.linked = linked + linked.T
        self.linked.eliminate_zeros()
        self.degree = np.diff(self.linked.indptr)
        eligible = np.ones(n) if allowed is None else allowed[:n].astype(float)
        recent = slice(-max(1, stop // 10), None)
        busy = eligible * (np.bincount(np.r_[x[recent], y[recent]], minlength=n) + 1e-3)
        self.anyone = (eligible / eligible.sum() + busy / busy.sum()) / 2
        self.counts = (2, 5, 8)

    def __call__(self, source: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        near, far, anyone = (np.repeat(source[:, None], n, axis=1) for n in self.counts)
        anyone = rng.choice(len(self.anyone), anyone.shape, p=self.anyone)
        return np.hstack([self._walk(near, rng), self._walk(self._walk(far, rng), rng), anyone])

    def log_chance(self, source: np.ndarray, target: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        """log q of each target. A node is no rival of itself: there, q is as good as infinite."""
        one_step = inputs[..., PAIR] + inputs[..., PAIR_BACK] > 0
        two_steps = np.expm1(inputs[..., ALLOCATION]) / 100
        near, far, anyone = self.counts
        walks = (near * one_step + far * two_steps) / np.maximum(self.degree[source, None], 1)
        log_q = np.log(walks + anyone * self.anyone[target] + 1e-30)
        out = (target == source[:, None]) | (self.anyone[target] == 0)
        return np.where(out, 1e4, log_q).astype(np.float32)

    def _walk(self, nodes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A random partner of each node; the node itself if it has none."""
        moved, can = nodes.copy(), self.degree[nodes] > 0
        entry = self.linked.indptr[nodes[can]] + rng.integers(self.degree[nodes[can]])
        moved[can] = self.linked.indices[entry]
        return moved
