"""Learning on from new events without unlearning the old ones."""

from __future__ import annotations

import numpy as np

from tne_numba.engine.jit import kernel
from tne_numba.engine.rows import padded, pull_toward
from tne_numba.engine.schedule import Batch
from tne_numba.engine.trainer import Objective
from tne_numba.engine.workers import Workers


class Anchored(Objective):
    """An objective whose old events are replaced by an anchor on each old node.

    After each epoch a node goes back toward where it was before the update, by the share of its
    events that are old. A node with no new event stays exactly, and a new node is free.
    """

    def __init__(self, inner: Objective, vectors: np.ndarray, old_share: np.ndarray) -> None:
        self.inner, self.shared = inner, inner.shared
        self.vectors, self.anchors, self.old_share = vectors, padded(vectors), old_share

    def step(self, batch: Batch, rate: float, shared: np.ndarray) -> float:
        return self.inner.step(batch, rate, shared)

    def end_epoch(self, workers: Workers) -> None:
        self.inner.end_epoch(workers)
        workers.ranges(_pull_back, len(self.old_share), self.vectors, self.anchors, self.old_share)


@kernel
def _pull_back(
    start: int, stop: int, vectors: np.ndarray, anchors: np.ndarray, share: np.ndarray
) -> None:
    for i in range(start, stop):
        pull_toward(vectors, i, anchors, i, share[i])
