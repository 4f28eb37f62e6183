"""What every model that scores links from their history can do."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from tne_numba.base.capabilities import FiltersByTime
from tne_numba.base.model import Updatable
from tne_numba.base.params import one_of
from tne_numba.base.ranking import pair_matrix
from tne_numba.base.recommender import Ids, Ranker, Recommender, Request
from tne_numba.engine.jit import kernel
from tne_numba.engine.topk import Ranking, empty_ranking, offer
from tne_numba.engine.trainer import Trainer
from tne_numba.engine.workers import Workers
from tne_numba.graph.events import Events
from tne_numba.graph.overlap import without_held
from tne_numba.store.candidates import Pairs, top_candidates
from tne_numba.store.event_store import EventStore
from tne_numba.store.index import MET
from tne_numba.store.timelines import after

L = TypeVar("L", bound="LinkModel")


class LinkModel(Recommender, Updatable, FiltersByTime):
    """A model that remembers events and scores pairs as of any time.

    A subclass writes `_score`, and `_candidates` to say which pairs `recommend` should score.

    Attributes:
        step_: The usual gap between two distinct times. "Now" is one step after the last event.
    """

    _keeps_loops = True
    step_: int | float

    @property
    def events_(self) -> Events:
        return self.store_.events

    @events_.setter
    def events_(self, events: Events) -> None:
        self.store_ = EventStore(events)

    @property
    def nodes_(self) -> np.ndarray:
        """The user's ids, in the order in which the model met them."""
        check_is_fitted(self)
        return self.store_.nodes

    def observe(self: L, events: Any, *, overlap: str = "auto") -> L:
        """Add events to the history, in any order. What was learned stays as it is.

        `overlap` says what to do with events that the model holds already, as in `partial_fit`.
        """
        check_is_fitted(self)
        one_of("auto", "skip", "keep").check("overlap", overlap)
        if isinstance(events, pd.DataFrame | Events) and len(events) == 0:
            return self
        store = self.store_
        with store.lock:
            later = store.read(events)
            if overlap != "keep" and self._may_hold(later):
                later = without_held(self.events_, later, overlap)
            if len(later):
                store.add(store.conform(later))
        return self

    def score_links(self, sources: Ids, targets: Ids, times: Any = None) -> np.ndarray:
        """A score for each (source, target, time), from events strictly before that time.

        Higher is likelier. A single id or time serves all pairs, and an id that was never seen is
        a node with no history. Without times these are the scores that `recommend` ranks by.
        """
        check_is_fitted(self)
        with self._reading() as workers:
            source, target, time = self.store_.queries(sources, targets, times)
            return self._score(source, target, time, workers)

    def score(self, events: Any, y: None = None) -> float:
        """How well the model foretells `events`, for parameter searches: 0.5 is chance, 1 perfect.

        The share of events that score above the same source with a random target; ties count
        half. Each is scored with the earlier ones as history. The model is left as it was.
        """
        check_is_fitted(self)
        later = self.store_.conform(events)
        trial = copy.copy(self)
        trial.store_ = EventStore(self.events_, self.store_.rates, self.store_.usual_weight)
        unseen = later.time > self.store_.end
        if unseen.any():
            trial.store_.add(later[unseen])
        frame = later.to_frame()
        pool = trial.nodes_[np.unique(trial.events_.target)]
        others = np.random.default_rng(0).choice(pool, len(frame))
        true, false = (
            trial.score_links(frame["source"], ends, frame["time"])
            for ends in (frame["target"], others)
        )
        return float(np.mean(np.sign(true - false) + 1) / 2)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "store_")

    @contextmanager
    def _reading(self) -> Iterator[Workers]:
        """Threads that may read the index, while nobody adds to it."""
        with self.store_.lock, Workers(self.n_jobs) as workers:
            _ = self.store_.index  # building it takes the lock, so no worker may be the first
            yield workers

    def _now(self, n: int) -> np.ndarray:
        """The time from which `recommend` looks ahead, n times over."""
        return np.full(n, after(self.store_.end, self.step_))

    def _may_hold(self, later: Events) -> bool:
        """Whether some of these events might be held. Knowing for sure would sort all events."""
        store = self.store_
        if store.clock.steps is not None or later.time.dtype != store.index.times.dtype:
            return True
        early = slice(np.searchsorted(later.time, store.end, side="right"))
        row, time = store.find(later.nodes), later.time[early]
        ends = row[later.source[early]], row[later.target[early]]
        before, through = (store.index.pair_entries(*ends, t)[1] for t in (time, after(time, 0)))
        return bool((before < through).any())

    def _sides(self) -> np.ndarray | None:
        return self.store_.targets()

    def _find(self, ids: np.ndarray) -> np.ndarray:
        return self.store_.find(ids)

    def _partners(self, rows: np.ndarray) -> sparse.csr_array:
        with self._reading():
            return pair_matrix(*self.store_.index.partners(rows), (len(rows), self.store_.n_nodes))

    def _ranker(self, request: Request) -> Ranker:
        allowed, k = request.allowed, request.k
        pool = np.flatnonzero(allowed).astype(np.int32)

        @cache
        def generator(n_spare: int) -> Callable[..., Pairs]:
            if request.exact or len(pool) <= k + n_spare:
                return lambda rows: top_candidates(len(rows), pool, len(pool))
            return self._candidates(allowed, k + n_spare, request.new_only)

        def rank(rows: np.ndarray, excluded: sparse.csr_array, workers: Workers) -> Ranking:
            best, scores = empty_ranking(len(rows), k)

            def rank_some(start: int, stop: int, places: np.ndarray, candidates: Any) -> None:
                places = places[start:stop]
                owner, target = candidates(rows[places])
                owner, target = _eligible(owner, target, allowed, excluded[places])
                score = self._score_candidates(rows[places][owner], target, request.reverse)
                _keep_best(places[owner], target, score.astype(np.float32), best, scores)

            with self._reading():
                # A node needs a spare candidate for each pair that the user excludes, rounded up
                # to a power of two so that few generators are made.
                n_excluded = np.diff(excluded.indptr) - (rows >= 0)
                if request.new_only:
                    first, last = self.store_.index.node_entries(rows, MET)
                    n_excluded -= last - first
                n_spare = 2 ** np.frexp(n_excluded)[1] - 1
                grain = max(1, min(32, 2**18 // len(pool))) if request.exact else 32
                for count in np.unique(n_spare).tolist():
                    places = np.flatnonzero(n_spare == count)
                    workers.ranges(rank_some, len(places), places, generator(count), grain=grain)
            return best, scores

        return rank

    def _score_candidates(
        self, node: np.ndarray, candidate: np.ndarray, reverse: bool
    ) -> np.ndarray:
        """What `recommend` ranks by. With `reverse`, nodes are a bipartite network's targets."""
        source, target = (candidate, node) if reverse else (node, candidate)
        return self._score(source, target, None, Workers())

    def _fit(self, events: Events, trainer: Trainer) -> None:
        gaps = np.diff(events.time)
        gaps = np.sort(gaps[gaps > 0])
        self.step_ = gaps[len(gaps) // 2].item() if len(gaps) else 1
        if events.time.dtype.kind == "i":  # every event's age must fit in an int64
            self.step_ = min(self.step_, max(2**63 - 1 - int(gaps.sum()), 1))

    def _update(self, earlier: Events, later: Events, trainer: Trainer) -> None:
        self.events_ = self.events_.canonical()  # as a fresh fit would number the nodes
        self._fit(self.events_, trainer)

    def _memory(self, events: Events) -> int:
        return 170 * len(events)  # the index, if no pair repeats

    def _score(
        self, source: np.ndarray, target: np.ndarray, time: np.ndarray | None, workers: Workers
    ) -> np.ndarray:
        """The scores of pairs of rows at their times, or from now on. Negative rows are unseen."""
        raise NotImplementedError

    def _candidates(self, allowed: np.ndarray, k: int, new_only: bool) -> Callable[..., Pairs]:
        """A function from some rows to their candidates: (position in the rows, candidate).

        Row −1 is a newcomer. The k best allowed nodes should be among a row's candidates, not
        counting the node itself or, with `new_only`, its partners.
        """
        raise NotImplementedError


def _eligible(
    owner: np.ndarray, target: np.ndarray, allowed: np.ndarray, excluded: sparse.csr_array
) -> Pairs:
    """The distinct (row of `excluded`, candidate) that may be recommended, in order."""
    keys = np.sort((owner.astype(np.int64) << 32 | target)[allowed[target]])
    keep = np.diff(keys, prepend=-1) > 0
    row = np.repeat(np.arange(excluded.shape[0]), np.diff(excluded.indptr))
    banned = row << 32 | excluded.indices
    place = np.searchsorted(keys, banned)
    keep[place[np.r_[keys, -1][place] == banned]] = False
    keys = keys[keep]
    return keys >> 32, keys.astype(np.int32)


@kernel
def _keep_best(
    row: np.ndarray, target: np.ndarray, score: np.ndarray, best: np.ndarray, scores: np.ndarray
) -> None:
    for i in range(len(row)):
        offer(best, scores, row[i], target[i], score[i])
