"""What every model that scores links from their history can do."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tne_numba.base.embedding import Ids
from tne_numba.base.model import Model
from tne_numba.base.params import whole
from tne_numba.base.ranking import empty_ranking, offer, ranking_frame
from tne_numba.engine.jit import kernel
from tne_numba.engine.memory import ensure_memory
from tne_numba.engine.trainer import Trainer
from tne_numba.engine.workers import Workers
from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.graph.ids import id_array, id_texts
from tne_numba.io.frames import as_events
from tne_numba.store.candidates import Pairs
from tne_numba.store.event_store import EventStore
from tne_numba.store.timelines import after

L = TypeVar("L", bound="LinkModel")


class LinkModel(Model):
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

    def observe(self: L, events: Any) -> L:
        """Add events to the history, in any order. What was learned stays as it is."""
        check_is_fitted(self)
        if not (isinstance(events, pd.DataFrame | Events) and len(events) == 0):
            with self.store_.lock:
                self.store_.add(self.store_.conform(as_events(events)))
        return self

    def partial_fit(self: L, events: Any, y: None = None) -> L:
        """Add events to the history and learn again from all of it."""
        return self._partial_fit(events)

    def score_links(self, sources: Ids, targets: Ids, times: Any = None) -> np.ndarray:
        """A score for each (source, target, time), from events strictly before that time.

        Higher is likelier. A single id or time serves all pairs, and an id that was never seen is
        a node with no history. Without times these are the scores that `recommend` ranks by.
        """
        check_is_fitted(self)
        with self._reading() as workers:
            source, target, time = self._queries(sources, targets, times)
            return self._score(source, target, time, workers)

    def recommend(
        self, nodes: Ids | None = None, k: int = 10, new_only: bool = False
    ) -> pd.DataFrame:
        """Each node's k likeliest partners from now on: node, rank, candidate and score.

        In a bipartite network only targets are candidates. With `new_only`, nodes that were ever
        linked to the node, in either direction, are left out.
        """
        check_is_fitted(self)
        whole(1).check("k", k)
        store = self.store_
        with self._reading() as workers:
            is_target = store.targets()
            allowed = np.ones(store.n_nodes, dtype=bool) if is_target is None else is_target
            askers = allowed if is_target is None else ~is_target
            rows = np.flatnonzero(askers) if nodes is None else store.rows(nodes)
            k = min(k, store.n_nodes)
            ensure_memory(64 * len(rows) * k, f"listing {k:,} partners for {len(rows):,} nodes")
            best, scores = empty_ranking(len(rows), k)
            candidates = self._candidates(allowed, k, new_only)

            def rank(start: int, stop: int) -> None:
                asked = rows[start:stop].astype(np.int32)
                owner, target = self._eligible(asked, *candidates(asked), allowed, new_only)
                score = self._score(asked[owner], target, None, Workers())
                _keep_best(start + owner, target, score.astype(np.float32), best, scores)

            workers.ranges(rank, len(rows), grain=32)
            return ranking_frame(store.nodes, rows, best, scores)

    def score(self, events: Any, y: None = None) -> float:
        """How well the model foretells `events`, for parameter searches: 0.5 is chance, 1 perfect.

        The share of events that score above the same source with a random target; ties count
        half. Each is scored with the earlier ones as history. The model is left as it was.
        """
        check_is_fitted(self)
        later = self.store_.conform(as_events(events))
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
        with self.store_.lock, Workers(getattr(self, "n_jobs", 1)) as workers:
            _ = self.store_.index  # building it takes the lock, so no worker may be the first
            yield workers

    def _queries(
        self, sources: Ids, targets: Ids, times: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Rows and times of equal length. An unseen source is -1; another unseen target, -2."""
        store = self.store_
        columns = [id_array(sources), id_array(targets)]
        columns += [] if times is None else [store.times(times)]
        lengths = [len(column) for column in columns]
        if len(set(lengths) - {1}) > 1:
            raise InputError(f"sources, targets and times differ in length: {lengths}")
        sources, targets, *time = np.broadcast_arrays(*columns)
        source, target = store.find(sources, side=False), store.find(targets, side=True)
        unseen = np.flatnonzero((source < 0) & (target < 0))
        texts = zip(id_texts(sources[unseen]), id_texts(targets[unseen]), strict=True)
        apart = unseen[np.array([x != y for x, y in texts], dtype=bool)]
        target[apart] = -2
        return source, target, np.array(time[0]) if time else None

    def _now(self, n: int) -> np.ndarray:
        """The time from which `recommend` looks ahead, n times over."""
        return np.full(n, after(self.store_.end, self.step_))

    def _eligible(
        self,
        rows: np.ndarray,
        owner: np.ndarray,
        target: np.ndarray,
        allowed: np.ndarray,
        new_only: bool,
    ) -> Pairs:
        """The distinct (position in `rows`, candidate) that may be recommended, in order."""
        keep = allowed[target] & (target != rows[owner])
        keys = np.sort(owner[keep].astype(np.int64) << 32 | target[keep])
        keys = keys[np.diff(keys, prepend=-1) > 0]
        if new_only:
            owner, partner = self.store_.index.partners(rows)
            keys = keys[~np.isin(keys, owner << 32 | partner, assume_unique=True, kind="sort")]
        return keys >> 32, keys.astype(np.int32)

    def _fit(self, events: Events, trainer: Trainer) -> None:
        gaps = np.diff(events.time)
        gaps = np.sort(gaps[gaps > 0])
        self.step_ = gaps[len(gaps) // 2].item() if len(gaps) else 1

    def _update(self, earlier: Events, later: Events, trainer: Trainer) -> None:
        self.events_ = self.events_.canonical()  # as a fresh fit would number the nodes
        self._fit(self.events_, trainer)

    def _memory(self, events: Events) -> int:
        return 600 * len(events) * (1 if events.directed else 2)

    def _score(
        self, source: np.ndarray, target: np.ndarray, time: np.ndarray | None, workers: Workers
    ) -> np.ndarray:
        """The scores of pairs of rows at their times, or from now on. Negative rows are unseen."""
        raise NotImplementedError

    def _candidates(self, allowed: np.ndarray, k: int, new_only: bool) -> Callable[..., Pairs]:
        """A function from some rows to their candidates: (position in the rows, candidate)."""
        raise NotImplementedError


@kernel
def _keep_best(
    row: np.ndarray, target: np.ndarray, score: np.ndarray, best: np.ndarray, scores: np.ndarray
) -> None:
    for i in range(len(row)):
        offer(best, scores, row[i], target[i], score[i])
