"""Replaying events to a fitted model, so that no score can depend on the future."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

from tne_numba.base.capabilities import FiltersByTime
from tne_numba.base.model import Model
from tne_numba.cluster import map_chunks
from tne_numba.evaluation.interfaces import LinkScorer
from tne_numba.graph.events import Events

BATCH_SIZE = 200  # of DyGLib and of TGB
T = TypeVar("T")


class Replay:
    """A copy of `model`, fitted on the events of the mask `trained`, that scores later ones.

    The history of a query is all events strictly before its time. With `batch_memory` it is all
    events before its batch instead; batches are counted from the start of `scored`. A model that
    is a `FiltersByTime` is given all events at once. Any other gets each only once it is history.

    Attributes:
        fit_seconds: The wall-clock time of the fit.
    """

    def __init__(
        self, model: Any, events: Events, trained: np.ndarray, scored: range, batch_memory: bool
    ) -> None:
        model, started = copy.deepcopy(model), perf_counter()
        training = events[trained]
        model.fit(training)
        self.fit_seconds = perf_counter() - started
        scores_links = isinstance(model, LinkScorer | FiltersByTime)
        self._model: Any = model if scores_links else _Frozen(model, training)
        self._events, self._scored, self._batch_memory = without_steps(events), scored, batch_memory
        self._observes = isinstance(model, LinkScorer)
        self._waiting = np.flatnonzero(~trained)
        self._in_order = batch_memory or not isinstance(self._model, FiltersByTime)
        if not self._in_order:
            self._reveal(scored.stop)

    def map(
        self, function: Callable[[Replay, Any], T], chunks: Sequence[Any], scheduler: str | None
    ) -> list[T]:
        """`function(self, chunk)` for each chunk. The chunks must be in the order of time.

        A model whose history grows between the chunks is scored here, whatever the scheduler.
        """
        return list(map_chunks(function, self, chunks, None if self._in_order else scheduler))

    def score(self, positions: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """The scores of tables of node rows. Row i is asked at the time of event `positions[i]`."""
        time = self._events.time[positions]
        if not self._in_order:
            return self._ask(source, target, time)
        if self._batch_memory:
            history = positions - (positions - self._scored.start) % BATCH_SIZE
            last = self._events.time[history - 1]  # it counts even at the very time of the query
            time = np.maximum(
                time, last + 1 if last.dtype.kind == "i" else np.nextafter(last, np.inf)
            )
        else:
            history = np.searchsorted(self._events.time, time)
        scores = np.empty(source.shape)
        for start, stop in pairwise([*np.unique(history, return_index=True)[1], len(history)]):
            self._reveal(history[start])
            scores[start:stop] = self._ask(source[start:stop], target[start:stop], time[start:stop])
        return scores

    def _reveal(self, stop: int) -> None:
        """Add the events before the position `stop` to the model's history."""
        due, self._waiting = np.split(self._waiting, [np.searchsorted(self._waiting, stop)])
        if len(due) and self._observes:
            # A batch may end amid equal events, which our models would take for a retry.
            options = {"overlap": "keep"} if isinstance(self._model, Model) else {}
            self._model.observe(self._events[due], **options)

    def _ask(self, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> np.ndarray:
        sources, targets = (self._events.nodes[end.ravel()] for end in (source, target))
        times = self._events.clock.show(np.repeat(time, source.shape[1]))
        return np.reshape(self._model.score_links(sources, targets, times), source.shape)


def without_steps(events: Events) -> Events:
    """The events with plain times. A model would append a list of snapshots after its own."""
    return replace(events, clock=replace(events.clock, steps=None))


class _Frozen(FiltersByTime):
    """Vectors as a link scorer: −distance², and the lowest score for unseen nodes and loops."""

    def __init__(self, model: Any, training: Events) -> None:
        known = training.without_loops()
        self.index, self.vectors = known.index, np.asarray(model.transform(known.nodes))

    def score_links(self, sources: Any, targets: Any, times: Any = None) -> np.ndarray:
        x, y = self.index.find(sources), self.index.find(targets)
        distance = np.square(self.vectors[x] - self.vectors[y]).sum(axis=1)
        return np.where((x < 0) | (y < 0) | (x == y), -np.inf, -distance)
