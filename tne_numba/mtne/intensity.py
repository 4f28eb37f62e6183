"""The log-intensity by which MTNE scores a pair at a time. See docs/mtne-links.md.

    log λ(x, y, t) = w · φ(x, y, t) + [x has met y] · v · ψ(x, y, t)

φ holds the base rate (distance, and both ends' activity) and the excitation by triads and paths;
ψ holds the pair's self-excitation. Every count is of events strictly before t.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from tne_numba.base.link import LinkModel
from tne_numba.engine.rows import padded
from tne_numba.engine.simd import SIMD_WIDTH
from tne_numba.engine.trainer import Trainer
from tne_numba.engine.workers import Workers
from tne_numba.graph.events import Events
from tne_numba.mtne.base_rate import BaseRate, BaseRateCandidates
from tne_numba.store import motifs
from tne_numba.store.candidates import CandidateGenerator, Pairs, top_candidates
from tne_numba.store.event_store import EventStore
from tne_numba.store.index import MET, RECEIVED, SENT
from tne_numba.store.timelines import trimmed_period

_SCALES = np.array([1 / 375, 1 / 75, 1 / 15, 1 / 3])  # of decay, as shares of the period
_RECENT, _LONG = 2, 3  # the two longest
_WIDTH = 64  # each step of a path takes so many of a node's latest partners
_FLOOR = 0.3  # added to a decayed count before its log
_N_BY_WALKS = 120  # of a node's candidates

# The features, with the weights that a network starts from: about the best for twelve at once.
BASE_RATE = {
    "distance": -0.3,
    "log distance": -0.9,
    "partners": 0.0,
    "recent new partners": 0.3,
    "recent events": 0.2,
    "decayed events": 0.1,
}
_MOTIF_COLUMNS = {
    "triads, Adamic-Adar": (motifs.ADAMIC_ADAR, -0.35),
    "triads, resource allocation": (motifs.ALLOCATION, 0.25),
    "triads, cosine": (motifs.COSINE, -0.25),
    "triads, repeated legs": (motifs.STRENGTH, -0.2),
    "triads, flow": (motifs.FLOW, 0.05),
    "triads, decayed": (motifs.TRIADS_BY_SCALE + _LONG, 0.0),
    "triads, recent": (motifs.TRIADS_BY_SCALE + _RECENT, 0.05),
    "paths": (motifs.PATHS, -0.25),
    "paths, normalised": (motifs.PATH_WEIGHT, 0.75),
    "paths, recent": (motifs.RECENT_PATHS, 0.15),
}
MOTIFS = {name: weight for name, (_, weight) in _MOTIF_COLUMNS.items()} | {"triads, by type": 0.3}
REPEATS = {
    "met": 1.6,
    "met: events": 0.05,
    **{f"met: events, scale {k}": weight for k, weight in enumerate((0.0, 0.0, 0.0, 0.2), 1)},
    "met: distance": 0.0,
    "met: log distance": -0.1,
    "met: partners": 0.1,
    "met: recent new partners": -0.3,
    "met: recent events": 0.0,
    "met: paths, normalised": -0.6,
}
PRIOR_WEIGHTS = BASE_RATE | MOTIFS | REPEATS
N_SHARED = len(BASE_RATE) + len(MOTIFS)  # φ; the rest is ψ
_ALSO_IF_MET = [i for i, name in enumerate(BASE_RATE | MOTIFS) if f"met: {name}" in REPEATS]


class Intensity(LinkModel):
    """Scores pairs by a fitted MTNE's vectors. `fit` only stores the events; it learns nothing.

    Args:
        vectors: A row for each node of the events.
        type_weights: The weight of each of the nine triad types; None leaves all motifs out.
        weights: w and v, in the order of `PRIOR_WEIGHTS`.
        n_jobs: Threads.
    """

    def __init__(
        self,
        vectors: np.ndarray,
        type_weights: np.ndarray | None,
        weights: np.ndarray,
        n_jobs: int | None = 1,
    ) -> None:
        self.vectors = vectors
        self.type_weights = type_weights
        self.weights = weights
        self.n_jobs = n_jobs

    def features(self, x: np.ndarray, y: np.ndarray, time: np.ndarray | None) -> np.ndarray:
        """φ and ψ, a column for each pair of rows at its time, or now. A negative row is unseen."""
        found = np.zeros((len(PRIOR_WEIGHTS), len(x)), np.float32)
        found[0] = self._distance(x, y)
        found[1] = np.log1p(found[0])
        for end in (x, y):
            activity = self._activity_now[end] if time is None else self._activity(end, time)
            found[2 : len(BASE_RATE)] += activity.T
        time = self._now(len(x)) if time is None else time
        if self.type_weights is not None:
            found[len(BASE_RATE) : N_SHARED] = np.log1p(self._motifs(x, y, time, self.type_weights))

        index = self.store_.index
        ways = [index.pair_entries(*ends, time) for ends in ((x, y), (y, x))[: 1 + index.directed]]
        count = np.sum([stop - start for start, stop in ways], axis=0)
        met = np.flatnonzero(count)
        decayed = sum(index.decayed(start[met], stop[met], time[met]) for start, stop in ways)
        own = np.ones(len(met)), np.log(count[met]), np.log1p(decayed / _FLOOR).T
        found[N_SHARED:, met] = np.vstack([*own, found[:, met][_ALSO_IF_MET]])
        return found

    def _distance(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """‖u_x − u_y‖². For an unseen node, its mean over all vectors that the node might have."""
        mean, variance = self._moments
        u, v = (self.vectors.take(end, axis=0, mode="clip") for end in (x, y))
        u[x < 0] = v[y < 0] = mean
        u -= v
        return np.einsum("ij,ij->i", u, u) + variance * (x < 0) + variance * (y < 0)

    @cached_property
    def _moments(self) -> tuple[np.ndarray, float]:
        return self.vectors.mean(axis=0), float(self.vectors.var(axis=0).sum())

    def _activity(self, nodes: np.ndarray, time: np.ndarray) -> np.ndarray:
        """The logs of each node's partners, recent new partners, and events at two scales."""
        index = self.store_.index
        start, stop = index.node_entries(nodes, MET, time)
        events = sum(
            index.decayed(*index.node_entries(nodes, role, time), time)[:, _RECENT:]
            for role in (SENT, RECEIVED)
        )
        counts = stop - start, index.decayed(start, stop, time)[:, _RECENT], events
        return np.log(np.column_stack(counts) + _FLOOR).astype(np.float32)

    @cached_property
    def _activity_now(self) -> np.ndarray:
        """By row. The last two are those of the unseen rows −2 and −1."""
        nodes = np.r_[: len(self.vectors), -1, -1]
        return self._activity(nodes, self._now(len(nodes)))

    def _motifs(
        self, x: np.ndarray, y: np.ndarray, time: np.ndarray, type_weights: np.ndarray
    ) -> np.ndarray:
        x, y = np.array([x, y], np.int32)
        counts = motifs.motif_counts(self.store_.index, x, y, time, _WIDTH, by_type=True).T
        types = counts[motifs.TRIADS_BY_TYPE :][: len(type_weights)]
        by_type = _weighted_sum(type_weights / type_weights.max(), types)
        return np.vstack([counts[[column for column, _ in _MOTIF_COLUMNS.values()]], by_type])

    def _fit(self, events: Events, trainer: Trainer) -> None:
        super()._fit(events, trainer)
        period = trimmed_period(events.time, self.step_)
        self.store_ = EventStore(events, 1 / (_SCALES * period), float(np.median(events.weights())))

    def _score(
        self, source: np.ndarray, target: np.ndarray, time: np.ndarray | None, workers: Workers
    ) -> np.ndarray:
        scores = self._one_way(source, target, time, workers)
        if self.store_.directed:
            return scores
        # The bounded search for paths depends on the end that it starts from.
        return (scores + self._one_way(target, source, time, workers)) / 2

    def _one_way(
        self, x: np.ndarray, y: np.ndarray, time: np.ndarray | None, workers: Workers
    ) -> np.ndarray:
        def score(start: int, stop: int) -> np.ndarray:
            part = slice(start, stop)
            found = self.features(x[part], y[part], None if time is None else time[part])
            return _weighted_sum(self.weights, found)

        return np.concatenate(workers.ranges(score, len(x), grain=8192))

    def _candidates(self, allowed: np.ndarray, k: int, new_only: bool) -> Callable[..., Pairs]:
        pool = np.flatnonzero(allowed)
        if len(pool) <= 2 * _N_BY_WALKS:
            return lambda rows: top_candidates(len(rows), pool, len(pool))
        by_walks = CandidateGenerator(self.store_, pool, _N_BY_WALKS // 4, 2 * k, new_only)
        by_base_rate = self._by_base_rate(allowed)

        def generate(rows: np.ndarray) -> Pairs:
            owner, target = np.hstack([by_walks(rows), by_base_rate(rows, 2 * k + 20)])
            keys = np.unique(owner << 32 | target)
            return keys >> 32, keys.astype(np.int32)

        if self.store_.directed:
            return generate

        def best(rows: np.ndarray) -> Pairs:
            """A first cut, since all the paths from one node cost little more than one pair's."""
            owner, target = generate(rows)
            order = np.lexsort((-self._one_way(rows[owner], target, None, Workers()), owner))
            kept = order[np.arange(len(owner)) - np.searchsorted(owner, owner) < 2 * k + 10]
            return owner[kept], target[kept]

        return best

    def _by_base_rate(self, allowed: np.ndarray) -> BaseRateCandidates:
        """The last one is kept, since making it takes far longer than one node's answer."""
        last_allowed, found = self.store_.derived.get("base rate", (None, None))
        if not np.array_equal(allowed, last_allowed):
            activity = _weighted_sum(self.weights[2 : len(BASE_RATE)], self._activity_now[:-2].T)
            activity[~allowed] = -np.inf
            vectors = padded(self.vectors) if self.vectors.shape[1] % SIMD_WIDTH else self.vectors
            rate = BaseRate(vectors, activity, *np.maximum(-self.weights[:2], 0).tolist())
            found = BaseRateCandidates(self.store_.index, rate)
            self.store_.derived["base rate"] = allowed.copy(), found
        return found


def _weighted_sum(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Row by row, so that a pair's rounding does not depend on its place in a batch."""
    total = np.zeros(rows.shape[1], np.float32)
    for weight, row in zip(weights.tolist(), rows, strict=True):
        total += weight * row
    return total
