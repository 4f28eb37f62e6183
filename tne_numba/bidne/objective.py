"""One snapshot's share of the loss, as SGD steps on the engine.

The hinge and the growth law are springs between two rows, and run in the engine's blocks. The
parts of a vector train side by side, and closure beside them. See docs/gradients/bidne.md,
"From formula to kernel".
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tne_numba.bidne.closure import ClosureStep
from tne_numba.bidne.growth import Growth
from tne_numba.bidne.loss import (
    Hinge,
    is_active,
    linked_step,
    mean_affinity,
    smoothness_step,
    unlinked_step,
)
from tne_numba.bidne.sampling import LinkedPairs, SnapshotData
from tne_numba.bidne.settings import Settings
from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.random import derive
from tne_numba.engine.rows import distance, prefetch_row_write
from tne_numba.engine.scalars import ONE
from tne_numba.engine.schedule import Batch, Partition, Schedule, count_parts
from tne_numba.engine.simd import prefetch
from tne_numba.engine.trainer import Epoch, Objective, SgdPass
from tne_numba.engine.workers import Workers

THETA_MULTIPLIER = 100.0  # θ follows the mean gradient of a pair, at this times the learning rate
_MIN_BLOCKED_PAIRS = 150_000  # with fewer, blocks are too short to be worth a thread's waking
_AHEAD = 8  # samples between prefetching rows and using them


@dataclass
class Shared:
    """The parameters that belong to no node."""

    theta: list[np.ndarray]  # for each part, a matrix of one padded row
    growth: Growth


class Previous(NamedTuple):
    """Where smoothness holds a snapshot's first rows: row i of a part at `parts[p][rows[i]]`."""

    parts: list[np.ndarray]
    rows: np.ndarray


class PartObjective(Objective):
    """The springs on one part `u` of the vectors. An epoch takes each pair `repeats` times.

    Attributes:
        grad_affinity: The growth law's ∂L/∂σ(−d) for each edge that it counts.
        decay: How much the learning rate falls from one sample to the next.
    """

    def __init__(self, u: np.ndarray, pairs: LinkedPairs, repeats: int) -> None:
        self.u, self.hinge, self.grad_affinity, self.decay = u, pairs.hinge, 0.0, 0.0
        n, size = len(u), len(pairs.source)
        n_parts = count_parts(n, size // 2) if size >= _MIN_BLOCKED_PAIRS else 1
        self.schedule = Schedule(
            pairs.source,
            pairs.target,
            n,
            1,
            noise=np.ones(n),
            both_ways=pairs.both_ways,
            repeats=repeats,
            n_parts=n_parts,
        )

    def start(self, workers: Workers, epoch: Epoch, seed: int, batch_size: int) -> SgdPass:
        """Queue an epoch's blocks."""
        self.decay = (epoch.first_rate - epoch.last_rate) / max(self.schedule.n_samples, 1)
        return SgdPass(workers, self, Partition(self.schedule, seed), epoch, batch_size)

    def step(self, batch: Batch, learning_rate: float, shared: np.ndarray) -> float:
        if self.schedule.ways == 1:  # the samples are shuffled, so each starts from a random end
            batch.source[::2], batch.target[::2] = batch.target[::2], batch.source[::2].copy()
        size, real = len(batch.pair), self.u.dtype.type
        rates = real(learning_rate) - real(self.decay) * np.arange(size, dtype=real)
        return sgd_step(batch, self.u, self.hinge, real(self.grad_affinity), rates)


@kernel
def sgd_step(
    batch: Batch, u: np.ndarray, term: Hinge, grad_affinity: float, learning_rates: np.ndarray
) -> float:
    """For each sample: the linked pair (i, j), and then i's negatives.

    A sample draws one new negative and shares the others with the samples just before it, so
    their rows are in the cache already.
    """
    total, size = 0.0, len(batch.pair)
    reach = term.scale * term.gamma / min(term.alpha, ONE - term.alpha)  # beyond it, no loss
    for s in range(size):
        _prefetch(batch, min(s + _AHEAD, size - 1), u, term)
        i, j, pair = batch.source[s], batch.target[s], batch.pair[s]
        learning_rate = learning_rates[s]
        total += linked_step(u, term, pair, i, j, grad_affinity, learning_rate)
        for k in range(term.n_negatives if is_active(term, i) else 0):
            n = batch.negatives[max(s - k, 0), 0]
            if n >= 0 and distance(u, i, u, n) < reach and n != i:
                total += unlinked_step(u, term, pair, i, n, learning_rate)
    return total


@inline
def _prefetch(batch: Batch, s: int, u: np.ndarray, term: Hinge) -> None:
    for node in (batch.source[s], batch.target[s], batch.negatives[s, 0]):
        prefetch_row_write(u, node)
        prefetch(term.community, node)
    prefetch(term.weight, batch.pair[s])
    prefetch(term.counted, batch.pair[s])
    prefetch(term.graph.indptr, batch.negatives[s, 0])
    sooner = batch.negatives[max(s - _AHEAD // 2, 0), 0]
    if sooner >= 0 and is_active(term, sooner):
        prefetch(term.graph.indices, term.graph.indptr[sooner])


class SnapshotObjective:
    """Trains one snapshot's vectors in place.

    Args:
        data: Its training data.
        parts: For each part of the vectors, the rows of `data.nodes`.
        previous: The returning nodes' vectors before this snapshot.
        shared: θ and the growth law, which it trains too.
        step: The entry of the growth law that the counted edges stand for.
        repeats: How many times an epoch takes each pair.
    """

    def __init__(
        self,
        data: SnapshotData,
        parts: list[np.ndarray],
        previous: Previous,
        shared: Shared,
        step: int,
        repeats: int,
        settings: Settings,
    ) -> None:
        self.data, self.parts, self.previous = data, parts, previous
        self.shared, self.step, self.repeats, self.settings = shared, step, repeats, settings
        self.springs = [
            PartObjective(*each, repeats) for each in zip(parts, data.parts, strict=True)
        ]
        self._growth_loss = 0.0

    def measure_growth(self) -> None:
        """The growth law's forward pass, from the vectors as they are to s."""
        if self.data.n_counted:
            growth, (i, j) = self.shared.growth, self.data.measured
            growth.edges[self.step] = self.data.n_counted
            growth.affinity[self.step] = mean_affinity(self.parts[0], i, j, self.settings.scale)

    def growth_backward(self) -> None:
        """Its backward pass, from the loss to each edge's σ(−d). Later epochs use the result."""
        if self.data.n_counted:
            loss, grad_affinity = self.shared.growth.edge_gradient(self.step)
            beta = self.settings.beta_growth
            samples = self.springs[0].schedule.ways * self.data.n_counted
            self._growth_loss = samples * beta * self.settings.scale * loss
            self.springs[0].grad_affinity = beta * grad_affinity

    def run_epoch(self, workers: Workers, epoch: Epoch, seed: int) -> float:
        """One epoch on every term; returns the loss of one pass, over the number of samples."""
        data, shared, settings = self.data, self.shared, self.settings
        learning_rate = (epoch.first_rate + epoch.last_rate) / 2
        loss = self._growth_loss + self.smooth(workers, learning_rate)
        closure = ClosureStep(
            data.triads, self.parts, shared.theta, settings.beta_triad, learning_rate, workers
        )
        seed = derive(seed, epoch.number)
        # A part of one block is queued first, or it would run last with the other threads idle.
        parts = sorted(enumerate(self.springs), key=lambda each: each[1].schedule.n_parts)
        passes = {k: part.start(workers, epoch, seed ^ k, settings.batch_size) for k, part in parts}
        loss += sum(passes[k].finish() for k in sorted(passes)) / self.repeats
        closure_loss, shared.theta = closure.finish(len(data.community), THETA_MULTIPLIER)
        return (loss + closure_loss) / max(self.springs[0].schedule.n_samples // self.repeats, 1)

    def smooth(self, workers: Workers, learning_rate: float) -> float:
        """One step on the smoothness term for all of an epoch's passes; returns its loss."""
        loss, rows, smoothness = 0.0, self.previous.rows, float(self.settings.smoothness)
        if smoothness and len(rows):
            for part, previous in zip(self.springs, self.previous.parts, strict=True):
                length = learning_rate * self.repeats
                args = part.u, previous, rows, part.hinge.graph, smoothness, length
                loss += sum(workers.ranges(smoothness_step, len(rows), *args, grain=32768))
        return loss
