"""The three terms of DynamicTriad's loss as SGD steps. The formula is in dynamictriad.py."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from tne_numba.baselines.scaling import damped
from tne_numba.bidne.closure import ClosureStep
from tne_numba.bidne.loss import Triads
from tne_numba.bidne.triads import sample_triads
from tne_numba.engine import Batch, Objective, Schedule, Trainer, kernel, random_rows
from tne_numba.engine.adjacency import Adjacency, adjacency, position
from tne_numba.engine.averaging import averaging_weights, spread_out
from tne_numba.engine.random import derive
from tne_numba.engine.rows import add_scaled, distance, dot, prefetch_row_write, pull, zero_rows
from tne_numba.engine.scalars import HALF, TWO, clip
from tne_numba.engine.workers import Workers
from tne_numba.graph.snapshots import Snapshots, upper_triangle

THETA_MULTIPLIER = (
    10.0  # θ follows the mean gradient of a pair, at this multiple of the learning rate
)
_AHEAD = 3  # samples between prefetching a row and using it


class SnapshotRanking(Objective):
    """One snapshot, whose `step` is the ranking hinge.

    Attributes:
        first: Where its `vectors` start among the model's.
        triads: A sample of its open triads; None where no snapshot with edges comes next.
    """

    def __init__(self, graphs: Snapshots, a: int, model: TriadModel) -> None:
        self.first, self.margin = int(model.starts[a]), model.margin
        self.vectors = model.vectors[self.first : model.starts[a + 1]]
        graph = damped(graphs.local(a))
        self.number, self.graph = a, adjacency(graph)
        source, target, weight = upper_triangle(graph)
        self.weight, n = weight.astype(self.vectors.dtype), len(self.vectors)
        self.schedule = Schedule(source, target, n, model.n_negatives, noise=np.ones(n))
        self.triads: Triads | None = None

    def step(self, batch: Batch, learning_rate: float, shared: np.ndarray) -> float:
        real = self.vectors.dtype.type
        return _rank(
            batch, self.vectors, self.graph, self.weight, real(self.margin), real(learning_rate)
        )

    def end_epoch(self, workers: Workers) -> None:
        # The hinge fixes no scale: left free, each snapshot would grow to a size of its own.
        workers.ranges(_into_unit_ball, len(self.vectors), self.vectors, grain=8192)


class TriadModel:
    """The vectors of each snapshot's active nodes, one snapshot after another.

    Attributes:
        snapshots: The snapshots that have edges.
        earlier: For each row, the same node's last row before it, or −1.
        spring_weight: One over the snapshots between those two rows. It is all that is left of the
            smoothness term once a silent node's vectors take their best values, on the line.
    """

    def __init__(
        self,
        graphs: Snapshots,
        n_components: int,
        n_negatives: int,
        margin: float,
        trainer: Trainer,
        dtype: type = np.float32,
        init_passes: int = 0,
    ) -> None:
        self.n_negatives, self.margin = n_negatives, margin
        active = [graphs.active(a) for a in range(len(graphs))]
        self.starts = np.cumsum([0, *map(len, active)])
        fresh = random_rows(graphs.events.n_nodes, n_components, trainer.seed, 0.5)
        if init_passes:
            everything = averaging_weights(graphs.events.adjacency())
            fresh = 0.5 * spread_out(fresh, everything, init_passes, trainer)
        self.vectors = zero_rows(self.starts[-1], n_components, dtype)
        self.theta: np.ndarray = random_rows(1, n_components, derive(trainer.seed), 0.1).astype(
            dtype
        )
        last_row, last_seen = np.full((2, len(fresh)), -1)
        self.earlier, self.spring_weight = (
            np.empty(len(self.vectors), int),
            np.empty(len(self.vectors)),
        )
        for a, nodes in enumerate(active):
            rows = slice(*self.starts[a : a + 2])
            self.vectors[rows] = fresh[nodes]
            self.earlier[rows], self.spring_weight[rows] = (
                last_row[nodes],
                1 / (a - last_seen[nodes]),
            )
            last_row[nodes], last_seen[nodes] = np.arange(rows.start, rows.stop), a
        numbers = np.flatnonzero(np.diff(self.starts)).tolist()
        self.snapshots = trainer.map(lambda a: SnapshotRanking(graphs, a, self), numbers)
        trainer.map(lambda pair: self._find_triads(trainer.seed, *pair), pairwise(self.snapshots))

    def by_snapshot(self) -> list[np.ndarray]:
        """Each snapshot's rows."""
        return np.split(self.vectors, self.starts[1:-1])

    def close(self, snapshot: SnapshotRanking, beta: float, learning_rate: float) -> float:
        """A step on a snapshot's β₀ L_t, for its vectors and θ. Returns that loss."""
        if snapshot.triads is None:
            return 0.0
        step = ClosureStep(
            snapshot.triads, [snapshot.vectors], [self.theta], beta, learning_rate, Workers()
        )
        loss, (self.theta,) = step.finish(len(snapshot.vectors), THETA_MULTIPLIER)
        return loss

    def smooth(self, snapshot: SnapshotRanking, beta: float, learning_rate: float) -> float:
        """A step on the springs from a snapshot's rows back in time. Returns their loss."""
        rows = snapshot.first, snapshot.first + len(snapshot.vectors)
        return _smooth(
            *rows, self.vectors, self.earlier, self.spring_weight, float(beta), learning_rate
        )

    def _find_triads(
        self, seed: int, snapshot: SnapshotRanking, following: SnapshotRanking
    ) -> None:
        if following.number != snapshot.number + 1:
            return
        n, graph = len(snapshot.vectors), snapshot.graph
        came_from = self.earlier[following.first :][: len(following.vectors)] - snapshot.first
        later_row, no_community = np.full((2, n), -1, dtype=np.int32)
        later_row[came_from[came_from >= 0]] = np.flatnonzero(came_from >= 0)
        count, seed = len(snapshot.weight), derive(seed, snapshot.number)
        found = sample_triads(graph, following.graph, later_row, no_community, 1.0, count, seed)
        # Bi-DNE divides the weights by the middle node's degree; DynamicTriad does not.
        found.c[:] *= np.bincount(graph.indices, graph.weight)[found.nodes[:, 2:]]
        snapshot.triads = found


@kernel
def _rank(
    batch: Batch,
    u: np.ndarray,
    graph: Adjacency,
    weight: np.ndarray,
    margin: float,
    learning_rate: float,
) -> float:
    """Where the hinge is positive, ∂loss/∂d(i,j) = w and ∂loss/∂d(i,n) = −w."""
    loss, size = 0.0, len(batch.pair)
    for s in range(size):
        ahead = min(s + _AHEAD, size - 1)
        prefetch_row_write(u, batch.source[ahead])
        prefetch_row_write(u, batch.target[ahead])
        i, j, w = batch.source[s], batch.target[s], weight[batch.pair[s]]
        strength = clip(TWO * learning_rate * w, HALF)
        for k in range(batch.negatives.shape[1]):
            prefetch_row_write(u, batch.negatives[ahead, k])
            n = batch.negatives[s, k]
            if n >= 0:
                excess = distance(u, i, u, j) - distance(u, i, u, n) + margin
                if excess > 0 and position(graph, i, n) < 0:
                    loss += w * excess
                    pull(u, i, j, strength)
                    pull(u, i, n, -strength)
    return loss


@kernel
def _into_unit_ball(start: int, stop: int, u: np.ndarray) -> None:
    for row in range(start, stop):
        add_scaled(u, row, u, row, 1 / math.sqrt(max(dot(u, row, u, row), 1.0)) - 1)


@kernel
def _smooth(
    start: int,
    stop: int,
    u: np.ndarray,
    earlier: np.ndarray,
    spring_weight: np.ndarray,
    beta: float,
    learning_rate: float,
) -> float:
    loss = 0.0
    for row in range(start, stop):
        if earlier[row] >= 0:
            loss += beta * spring_weight[row] * distance(u, row, u, earlier[row])
            pull(u, row, earlier[row], clip(2 * learning_rate * beta * spring_weight[row], 0.5))
    return loss
