"""One snapshot's share of L = Σ_a L_c + β0·L_t + β1·L_m, as SGD steps.

The hinge and the growth law are springs between two rows, and run in the engine's blocks. Closure
runs beside them on z = θ·u. Derived in docs/gradients/bidne.md, "From formula to kernel".
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tne_numba.bidne.closure import ClosureStep
from tne_numba.bidne.growth import Growth, mean_affinity
from tne_numba.bidne.layout import SLOW_MARGIN, part_distance, part_pull
from tne_numba.bidne.loss import affinity, hinge, influence
from tne_numba.bidne.sampling import Pairs, SnapshotData
from tne_numba.bidne.settings import Settings
from tne_numba.engine.adjacency import Adjacency, position
from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.rows import distance, prefetch_row_write, pull_toward
from tne_numba.engine.scalars import ONE, TWO, ZERO, clip
from tne_numba.engine.schedule import Batch, Partition
from tne_numba.engine.trainer import Epoch, Objective, Trainer

THETA_MULTIPLIER = 100.0  # θ follows the mean gradient of a pair, at this multiple of the rate
_AHEAD = 4  # samples between fetching rows and using them


@dataclass
class Shared:
    """The parameters that belong to no node."""

    theta: np.ndarray  # a matrix of one padded row
    growth: Growth


class Anchors(NamedTuple):
    """What `smoothness` holds a snapshot's first rows to: row i to `vectors[rows[i]]`."""

    vectors: np.ndarray
    rows: np.ndarray


class Part(NamedTuple):
    """The constants of the hinge on the columns `first:last`."""

    first: int
    last: int
    weight: np.ndarray  # of each pair
    n_negatives: int
    any_node: bool  # whether linked nodes too are negatives
    alpha: float
    gamma: float
    scale: float  # of the margin, and of the distances that the growth law reads
    grad_affinity: float  # the growth law's ∂L/∂σ(−d) for a counted edge


class SnapshotObjective(Objective):
    """Trains `vectors`, the rows of a snapshot's data, in place.

    Args:
        step_number: The entry of the growth law that the snapshot's counted edges stand for.
    """

    def __init__(
        self,
        data: SnapshotData,
        vectors: np.ndarray,
        anchors: Anchors,
        common: Shared,
        step_number: int,
        settings: Settings,
    ) -> None:
        self.data, self.vectors, self.anchors = data, vectors, anchors
        self.common, self.step_number, self.settings = common, step_number, settings
        self._growth_loss = self._growth_slope = 0.0

    def run_epoch(self, trainer: Trainer, epoch: Epoch, seed: int) -> float:
        """One epoch on every term; returns the mean loss of a sample."""
        data, common, settings = self.data, self.common, self.settings
        self.measure_growth()
        learning_rate = (epoch.first_rate + epoch.last_rate) / 2
        closure = ClosureStep(
            data.triads, self.vectors, common.theta, settings.beta_triad, learning_rate, trainer
        )
        loss = trainer.sgd_pass(self, Partition(data.schedule, seed), epoch, settings.batch_size)
        closure_loss, common.theta = closure.finish(data.pairs.n_active, THETA_MULTIPLIER)
        loss += closure_loss + self._growth_loss
        if smoothness := float(settings.smoothness):
            args = self.vectors, self.anchors, data.pairs.graph, smoothness, learning_rate
            loss += sum(trainer.ranges(smooth_step, len(self.anchors.rows), *args))
        return loss / max(data.schedule.n_samples, 1)

    def step(self, batch: Batch, learning_rate: float, shared: np.ndarray) -> float:
        u, pairs, settings = self.vectors, self.data.pairs, self.settings
        real, split, width = u.dtype.type, pairs.split, u.shape[1]
        alpha, gamma, growth = real(settings.alpha), real(settings.gamma), real(self._growth_slope)
        today, many = pairs.current.astype(u.dtype), batch.negatives.shape[1]
        if split:
            parts = [
                Part(
                    0, split, pairs.lasting, 1, pairs.dense, alpha, gamma, real(SLOW_MARGIN), growth
                ),
                Part(split, width, today, many, False, real(0.5), gamma, real(1), real(0)),
            ]
        else:
            parts = [Part(0, width, today, many, False, alpha, gamma, real(1), growth)]
        return sum(spring_step(batch, u, pairs, part, real(learning_rate)) for part in parts)

    def measure_growth(self) -> None:
        """Fit the law to the vectors as they are, and see what it then asks of each edge."""
        growth, count, beta = self.common.growth, self.data.n_counted, self.settings.beta_growth
        self._growth_loss = self._growth_slope = 0.0
        if count:
            growth.edges[self.step_number] = count
            split = self.data.pairs.split
            read = (split, float(SLOW_MARGIN)) if split else (self.vectors.shape[1], 1.0)
            mean = mean_affinity(self.vectors, *self.data.measured, *read)
            growth.affinity[self.step_number] = mean
            growth.learn()
            loss, slope = growth.edge_gradient(self.step_number)
            self._growth_loss, self._growth_slope = 2 * beta * count * read[1] * loss, beta * slope


@kernel
def spring_step(
    batch: Batch, u: np.ndarray, pairs: Pairs, part: Part, learning_rate: float
) -> float:
    """For each edge (i, j): its spring, from the hinge and the growth law, then i's negatives."""
    total, size, n_active = 0.0, len(batch.pair), pairs.n_active
    first, last, margin = part.first, part.last, part.scale * part.gamma
    for s in range(size):
        _prefetch(batch, min(s + _AHEAD, size - 1), u, pairs)
        i, j, pair = batch.source[s], batch.target[s], batch.pair[s]
        d, weight = part_distance(u, i, j, first, last), part.weight[pair]
        loss, grad_d = hinge(d, ONE, influence(pairs.community, i, j, part.alpha), margin)
        grad_d *= weight
        if pairs.counted[pair]:
            grad_d += part.grad_affinity * affinity(d / part.scale)[1]
        part_pull(u, i, j, first, last, n_active, TWO * learning_rate * grad_d)
        for k in range(part.n_negatives if weight > ZERO and i < n_active else 0):
            n = batch.negatives[s, k]
            d = part_distance(u, i, max(n, 0), first, last)
            apart, grad_d = hinge(
                d, -ONE, influence(pairs.community, i, max(n, 0), part.alpha), margin
            )
            if n >= 0 and apart > ZERO and (part.any_node or position(pairs.graph, i, n) < 0):
                part_pull(u, i, n, first, last, n_active, TWO * learning_rate * weight * grad_d)
                loss += apart
        total += weight * loss
    return total


@kernel
def smooth_step(
    start: int,
    stop: int,
    u: np.ndarray,
    anchors: Anchors,
    graph: Adjacency,
    smoothness: float,
    rate: float,
) -> float:
    """The loss λ·N_i·‖u_i − u′_i‖² of a node with N_i neighbours and its earlier self: a spring."""
    total = 0.0
    for i in range(start, stop):
        grad_d = smoothness * (graph.indptr[i + 1] - graph.indptr[i])
        total += grad_d * distance(u, i, anchors.vectors, anchors.rows[i])
        pull_toward(u, i, anchors.vectors, anchors.rows[i], clip(2 * rate * grad_d, 1.0))
    return total


@inline
def _prefetch(batch: Batch, s: int, u: np.ndarray, pairs: Pairs) -> None:
    prefetch_row_write(u, batch.source[s])
    prefetch_row_write(u, batch.target[s])
    for k in range(batch.negatives.shape[1] if pairs.current[batch.pair[s]] else 1):
        prefetch_row_write(u, batch.negatives[s, k])
