"""MTNE's training samples: an event seen from one of its ends, with its negatives."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tne_numba.engine.schedule import Batch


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
    weight: np.ndarray | None  # about 1; None if all are equal

    def samples(self, batch: Batch) -> Samples:
        """The samples of a batch that a `Schedule` of these events gave."""
        candidates = np.column_stack([batch.target, batch.negatives])
        weight = np.ones(len(candidates), np.float32)
        if self.weight is not None:
            weight = self.weight.take(batch.pair)
        return Samples(batch.source, candidates, self.tick.take(batch.pair), batch.flipped, weight)

    def evenly_spaced(self, count: int) -> Samples:
        """At most `count` of the events, from their senders and without negatives."""
        pair = np.arange(0, len(self.source), -(-len(self.source) // count))
        flipped, negatives = np.zeros(len(pair), bool), np.empty((len(pair), 0), np.int32)
        return self.samples(
            Batch(pair, self.source[pair], self.target[pair], flipped, negatives, seed=0)
        )
