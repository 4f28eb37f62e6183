"""One snapshot's share of L = Σ_a L_c + β0·L_t + β1·L_m, as SGD steps.

The hinge and the growth law are springs between two rows, and run in the engine's blocks. Closure
runs beside them on z = θ·u. Derived in docs/gradients/bidne.md, "From formula to kernel".
"""

from __future__ import annotations

from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tne_numba.bidne.bands import SLOW_MARGIN, band_distance, band_pull
from tne_numba.bidne.closure import closure_step, project, spread
from tne_numba.bidne.community import hinge, influence
from tne_numba.bidne.growth import Growth, affinity, mean_affinity
from tne_numba.bidne.scene import Pairs, Scene
from tne_numba.bidne.settings import Settings
from tne_numba.engine.adjacency import Adjacency, position
from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.rows import distance, prefetch_row_write, pull_toward
from tne_numba.engine.scalars import HALF, ONE, TWO, ZERO, clip
from tne_numba.engine.schedule import Batch
from tne_numba.engine.trainer import Objective, Trainer
from tne_numba.engine.workers import Workers

THETA_PACE = 100.0  # θ follows the mean gradient of a pair, at this multiple of the rate
_AHEAD = 4  # samples between fetching rows and using them
_GRAIN = 4096


@dataclass
class Shared:
    """The parameters that belong to no node."""

    theta: np.ndarray  # a matrix of one padded row
    growth: Growth


class Anchors(NamedTuple):
    """What `smoothness` holds a scene's first rows to: row i to `vectors[rows[i]]`."""

    vectors: np.ndarray
    rows: np.ndarray


class SnapshotObjective(Objective):
    """Trains `vectors`, the rows of a scene, in place.

    Args:
        step_number: The entry of the growth law that the scene's counted edges stand for.
    """

    def __init__(
        self,
        scene: Scene,
        vectors: np.ndarray,
        anchors: Anchors,
        common: Shared,
        step_number: int,
        settings: Settings,
    ) -> None:
        self.scene, self.vectors, self.anchors = scene, vectors, anchors
        self.common, self.step_number, self.settings = common, step_number, settings
        self._rates: list[float] = []
        self._other_losses: list[float] = []
        self._closing: Future[float]

    def run(self, trainer: Trainer, rates: np.ndarray, seed: int) -> np.ndarray:
        """Train an epoch from each of `rates` to the next; return the mean losses of a sample."""
        schedule = self.scene.schedule
        self.begin(trainer, ((rates[:-1] + rates[1:]) / 2).tolist())
        losses = trainer.train(
            self,
            schedule,
            len(rates) - 1,
            rates[0],
            final_learning_rate=rates[-1],
            batch_size=self.settings.batch_size,
            seed=seed,
            progress=False,
        )
        return losses + np.array(self._other_losses) / max(schedule.n_samples, 1)

    def begin(self, workers: Workers, rates: list[float]) -> None:
        """Prepare for epochs with these mean rates."""
        self._rates, self._other_losses = rates, []
        self._measure_growth()
        self._start_closure(workers)

    def step(self, batch: Batch, rate: float, shared: np.ndarray) -> float:
        real, settings = self.vectors.dtype.type, self.settings
        numbers = map(real, (settings.alpha, settings.gamma, self._growth_slope, rate))
        return spring_step(batch, self.vectors, self.scene.pairs, *numbers)

    def end_epoch(self, workers: Workers) -> None:
        rate = self._rates.pop(0)
        loss = self._finish_closure(workers, rate) + self._growth_loss
        if smoothness := self.settings.smoothness:
            args = self.vectors, self.anchors, self.scene.pairs.graph, float(smoothness), rate
            loss += sum(workers.ranges(smooth_step, len(self.anchors.rows), *args, grain=_GRAIN))
        self._other_losses.append(loss)
        measuring = workers.submit(self._measure_growth)
        if self._rates:
            self._start_closure(workers)
        measuring.result()

    def _measure_growth(self) -> None:
        """Fit the law to the vectors as they are, and see what it then asks of each edge."""
        growth, count, beta = self.common.growth, self.scene.n_counted, self.settings.beta_growth
        self._growth_loss = self._growth_slope = 0.0
        if count:
            growth.edges[self.step_number] = count
            split = self.scene.pairs.split
            read = (split, float(SLOW_MARGIN)) if split else (self.vectors.shape[1], 1.0)
            mean = mean_affinity(self.vectors, *self.scene.measured, *read)
            growth.affinity[self.step_number] = mean
            growth.learn()
            loss, slope = growth.edge_slope(self.step_number)
            self._growth_loss, self._growth_slope = 2 * beta * count * read[1] * loss, beta * slope

    def _start_closure(self, workers: Workers) -> None:
        theta, triads = self.common.theta, self.scene.triads
        if len(triads.closes) and self.settings.beta_triad:
            z, self._slope = np.zeros((2, len(self.vectors)))
            workers.ranges(project, len(z), self.vectors, theta, z, grain=_GRAIN)
            # Moving u by −rate·slope·θ moves z by ‖θ‖² times as much.
            rate = self._rates[0] * self.settings.beta_triad * np.square(theta, dtype=float).sum()
            self._closing = workers.submit(closure_step, triads, z, self._slope, rate)

    def _finish_closure(self, workers: Workers, rate: float) -> float:
        theta, n_pairs = self.common.theta, len(self.scene.triads.closes)
        if not (n_pairs and self.settings.beta_triad):
            return 0.0
        beta, loss = self.settings.beta_triad, self._closing.result()

        def spread_range(start: int, stop: int) -> np.ndarray:
            rows, dl_dtheta = (self.vectors, self.scene.pairs.n_moving), np.zeros_like(theta)
            spread(start, stop, *rows, theta, self._slope, float(rate * beta), dl_dtheta)
            return dl_dtheta

        dl_dtheta = np.sum(workers.ranges(spread_range, len(self.vectors), grain=_GRAIN), axis=0)
        self.common.theta = theta - rate * THETA_PACE / n_pairs * dl_dtheta
        return beta * loss


@kernel
def spring_step(
    batch: Batch,
    u: np.ndarray,
    pairs: Pairs,
    alpha: float,
    gamma: float,
    growth_slope: float,
    rate: float,
) -> float:
    """For each edge (i, j) and each part of the vectors: the edge's spring, then i's negatives.

    The spring's ∂L/∂d is the hinge's, times the edge's weight in that part, plus the growth law's.
    That reads the slow part, if there is one, as if shrunk to the plain margin.
    """
    total, size, n_moving = 0.0, len(batch.pair), pairs.n_moving
    for s in range(size):
        _prefetch(batch, min(s + _AHEAD, size - 1), u, pairs)
        i, j, pair = batch.source[s], batch.target[s], batch.pair[s]
        for part in range(2 if pairs.split and pairs.current[pair] else 1):
            if part:  # fast
                first, last, stretch, across = pairs.split, u.shape[1], ONE, HALF
                weight, n_negatives = ONE, batch.negatives.shape[1]
            elif pairs.split:  # slow
                first, last, stretch, across = 0, pairs.split, SLOW_MARGIN, alpha
                weight, n_negatives = pairs.lasting[pair], 1
            else:  # the whole vector, as published
                first, last, stretch, across = 0, u.shape[1], ONE, alpha
                weight, n_negatives = ONE if pairs.current[pair] else ZERO, batch.negatives.shape[1]
            any_node = pairs.dense and last == pairs.split
            d, margin = band_distance(u, i, j, first, last), stretch * gamma
            loss, dl_dd = hinge(d, ONE, influence(pairs.community, i, j, across), margin)
            dl_dd *= weight
            if pairs.counted[pair] and not part:
                dl_dd += growth_slope * affinity(d / stretch)[1]
            band_pull(u, i, j, first, last, n_moving, TWO * rate * dl_dd)
            for k in range(n_negatives if weight > ZERO and i < n_moving else 0):
                n = batch.negatives[s, k]
                if n >= 0:
                    d = band_distance(u, i, n, first, last)
                    apart, dl_dd = hinge(d, -ONE, influence(pairs.community, i, n, across), margin)
                    if apart > ZERO and (any_node or position(pairs.graph, i, n) < 0):
                        band_pull(u, i, n, first, last, n_moving, TWO * rate * weight * dl_dd)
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
        dl_dd = smoothness * (graph.indptr[i + 1] - graph.indptr[i])
        total += dl_dd * distance(u, i, anchors.vectors, anchors.rows[i])
        pull_toward(u, i, anchors.vectors, anchors.rows[i], clip(2 * rate * dl_dd, 1.0))
    return total


@inline
def _prefetch(batch: Batch, s: int, u: np.ndarray, pairs: Pairs) -> None:
    prefetch_row_write(u, batch.source[s])
    prefetch_row_write(u, batch.target[s])
    for k in range(batch.negatives.shape[1] if pairs.current[batch.pair[s]] else 1):
        prefetch_row_write(u, batch.negatives[s, k])
