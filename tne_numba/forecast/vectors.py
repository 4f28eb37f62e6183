"""Node vectors that never know the events they help to forecast.

They are learned in stages. Each stage sees the events up to some time, starts from the stage
before, and serves only queries after that time.

    loss = −log σ(b − d(x, y)) − Σ_n log σ(d(x, n) − b)        d(x, y) = ‖u_x − u_y‖², b = 2
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tne_numba.engine import Batch, Objective, Schedule, Trainer, distance, inline, kernel, pull
from tne_numba.engine.random import derive, random_rows
from tne_numba.engine.rows import padded
from tne_numba.engine.scalars import sigmoid, softplus
from tne_numba.graph.events import Events
from tne_numba.io.model_file import Saved
from tne_numba.store.pairs import distinct_pairs

REACH = 2.0  # b: the squared distance at which a link is as likely as not
STAGES = (0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)  # the share of the events that each sees
_SAMPLES = 600_000  # a stage's budget, in from 1 to 10 epochs
_MAX_PAIRS = 1_000_000  # a stage trains on so many of its latest events


class Vectors(NamedTuple):
    """Stage s knows the events up to `until[s]`; its vectors are `rows[first[s]:first[s + 1]]`."""

    until: np.ndarray
    first: np.ndarray  # int64
    rows: np.ndarray  # padded float32


def learn_vectors(events: Events, n_components: int, trainer: Trainer) -> Vectors:
    """Train the stages, each on the nodes seen by its time."""
    until = np.unique(events.time[(np.array(STAGES) * (len(events) - 1)).astype(int)])
    vectors = random_rows(events.n_nodes, n_components, derive(trainer.seed, 0), 0.3)
    stages: list[np.ndarray] = []
    for stop in np.searchsorted(events.time, until, side="right"):
        source, target = events.source[:stop], events.target[:stop]
        n_nodes = int(max(source.max(), target.max())) + 1
        source, target = distinct_pairs(source[-_MAX_PAIRS:], target[-_MAX_PAIRS:])
        if len(source):
            schedule = Schedule(source, target, n_nodes, 2)
            n_epochs = int(np.clip(_SAMPLES / schedule.n_samples, 1, 10))
            seed = derive(trainer.seed, 1, len(stages))
            trainer.train(Springs(vectors), schedule, n_epochs, 0.1, seed=seed)
        stages.append(vectors[:n_nodes].copy())
    first = np.cumsum([0, *map(len, stages)], dtype=np.int64)
    return Vectors(until, first, padded(np.concatenate(stages)))


def restore_vectors(saved: Saved) -> Vectors:
    """The stages of a saved model, checked."""
    until = saved.times("vectors.until")
    first = saved.array("vectors.first", np.int64, (len(until) + 1,))
    rows = saved.array("vectors.rows", np.float32, (int(first[-1]), None))
    saved.require(first[0] == 0 and (first[1:] >= first[:-1]).all(), "vectors.first")
    saved.require(rows.size and np.abs(rows).max() < 1e9, "vectors.rows")
    return Vectors(until, first, padded(rows))


class Springs(Objective):
    """The loss above. Derived in docs/gradients/forecaster.md, "The vectors"."""

    def __init__(self, vectors: np.ndarray) -> None:
        self.vectors = vectors

    def step(self, batch: Batch, rate: float, shared: np.ndarray) -> float:
        return _step(self.vectors, batch, rate)


@kernel
def _step(vectors: np.ndarray, batch: Batch, rate: float) -> float:
    loss = 0.0
    for i in range(len(batch.source)):
        x, y = batch.source[i], batch.target[i]
        d = distance(vectors, x, vectors, y)
        loss += softplus(d - REACH)
        pull(vectors, x, y, 2 * rate * sigmoid(d - REACH))
        for n in batch.negatives[i]:
            if n >= 0:
                d = distance(vectors, x, vectors, n)
                loss += softplus(REACH - d)
                pull(vectors, x, n, -2 * rate * sigmoid(REACH - d))
    return loss


@inline
def distance_at(vectors: Vectors, x: int, y: int, time: float) -> float:
    """d(x, y) in the last stage that ends before `time`; -1 if that lacks either node."""
    for stage in range(len(vectors.until) - 1, -1, -1):
        if vectors.until[stage] < time:
            first = vectors.first[stage]
            if min(x, y) >= 0 and first + max(x, y) < vectors.first[stage + 1]:
                return distance(vectors.rows, first + x, vectors.rows, first + y)
            break
    return -1.0
