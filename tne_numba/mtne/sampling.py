"""MTNE's training samples: an event seen from one of its ends, with its negatives."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from tne_numba.engine.schedule import Batch
from tne_numba.graph.events import Events


class Samples(NamedTuple):
    """A batch, as the loss reads it."""

    source: np.ndarray  # int32: x
    candidates: np.ndarray  # int32 (samples, 1 + K): the target y, then negatives; −1 is none
    tick: np.ndarray  # int32: the event's time, as in `History`; triads lie strictly before it
    flipped: np.ndarray  # bool: x is the event's receiver
    weight: np.ndarray  # float32: multiplies the sample's loss


class Positives(NamedTuple):
    """The events that are trained on."""

    source: np.ndarray
    target: np.ndarray
    tick: np.ndarray
    weight: np.ndarray | None = None  # about 1; None if all are equal
    triad_dropout: float = 0.0  # the share of samples that are trained without their triads

    def samples(self, batch: Batch) -> Samples:
        """The samples of a batch that a `Schedule` of these events gave."""
        candidates = np.column_stack([batch.target, batch.negatives])
        weight = np.ones(len(candidates), np.float32)
        if self.weight is not None:
            weight = self.weight.take(batch.pair)
        # A batch is in random order, so its first samples are a random choice. The others get
        # tick 0, before which there are no triads.
        tick = np.zeros(len(candidates), np.int32)
        kept = math.ceil(len(tick) * (1 - self.triad_dropout))
        tick[:kept] = self.tick.take(batch.pair[:kept])
        return Samples(batch.source, candidates, tick, batch.flipped, weight)

    def evenly_spaced(self, count: int) -> Samples:
        """At most `count` of the events, from their senders and without negatives."""
        pair = np.arange(0, len(self.source), -(-len(self.source) // count))
        flipped, negatives = np.zeros(len(pair), bool), np.empty((len(pair), 0), np.int32)
        return self.samples(
            Batch(pair, self.source[pair], self.target[pair], flipped, negatives, seed=0)
        )


def degrees(events: Events) -> np.ndarray:
    """Each node's number of events."""
    n = events.n_nodes
    return np.bincount(events.source, minlength=n) + np.bincount(events.target, minlength=n)


def relative_weights(some: Events, events: Events) -> np.ndarray | None:
    """The weights of `some` over the mean of all `events`; None if these all weigh the same."""
    if events.weight is None or not np.ptp(events.weight):
        return None
    return some.weights() / np.float32(events.weight.mean(dtype=np.float64))


def later_positives(everything: Positives, events: Events, later: Events) -> Positives:
    """The events `later`, in the rows and ticks of all `events`, which include them."""
    row = events.index.rows(later.nodes).astype(np.int32)
    return everything._replace(
        source=row[later.source],
        target=row[later.target],
        tick=everything.tick[np.searchsorted(events.time, events.times_of(later))],
        weight=relative_weights(later, events),
    )


def with_replay(new: Positives, everything: Positives, seed: int) -> Positives:
    """The `new` events, and eight times as many drawn from `everything`, but at most a tenth."""
    n = len(everything.source)
    drawn = np.random.default_rng(seed).integers(n, size=min(8 * len(new.source), n // 10))
    source, target, tick = (
        np.append(getattr(new, name), getattr(everything, name)[drawn])
        for name in ("source", "target", "tick")
    )
    weight = None
    if new.weight is not None and everything.weight is not None:
        weight = np.append(new.weight, everything.weight[drawn])
    return Positives(source, target, tick, weight, new.triad_dropout)
