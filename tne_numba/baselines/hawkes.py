"""What HTNE and M2DNE share: a node's latest neighbours excite its next link.

A *side* is one end x of an event, with its latest neighbours h strictly before the event and its
candidates y: the true partner, then the negatives. Given each neighbour's influence I_h,

    λ(y) = −d(x,y) − Σ_h I_h d(h,y)        loss = −log σ(λ(true)) − Σ log σ(−λ(negative))

A neighbour may belong to another block. Its row is read from a frozen copy, and its update is
deferred until the draw's blocks are done.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from tne_numba.baselines.sampling import Sampled, SystematicSampler
from tne_numba.engine import Batch, Schedule, Trainer, inline, kernel
from tne_numba.engine.deferred import DeferredUpdates, apply_deferred, freeze
from tne_numba.engine.rows import (
    add_scaled,
    distance,
    padded,
    prefetch_row,
    prefetch_row_write,
    pull,
    pull_toward,
    zero_rows,
)
from tne_numba.engine.scalars import HALF, ONE, TWO, clip, sigmoid
from tne_numba.engine.workers import Workers
from tne_numba.graph.events import Events
from tne_numba.graph.history import History, build_history, end_before, ticks

_MAX_STEP = 2.0  # of a row's deferred updates together
_LOG_DECAY_LIMIT = 12.0
_FADED: Any = np.float32(25)


class Nodes(NamedTuple):
    vectors: np.ndarray  # u
    frozen: np.ndarray  # u when the draw began
    log_decay: np.ndarray  # ρ: a neighbour of age t counts κ = exp(−δ t), with δ = e^ρ


class Sides(NamedTuple):
    """A batch's sides, with room for what the forward pass leaves to the backward pass."""

    node: np.ndarray  # x
    ends: np.ndarray  # (sides, 1 + K): the candidates; −1 for none
    n_neighbours: np.ndarray  # how many neighbours x has, up to H
    neighbours: np.ndarray  # (sides, H): the neighbours, latest first
    age: np.ndarray  # (sides, H), as a share of the whole period
    influence: np.ndarray  # (sides, H): I
    grad_influence: np.ndarray  # (sides, H): ∂loss/∂I
    distances: np.ndarray  # (2, 1 + K, H): d(h, y), for the two latest sides
    intensity: np.ndarray  # (sides, 1 + K): λ


class Moves(NamedTuple):
    """The deferred updates of a batch's neighbours. Neighbour h of side s is to get

        Σ_t step[t, s, h] · anchors[t, s] − shrink[s, h] · u_h

    Side s's first anchor is Σ_y g_y u_y, with g = ∂loss/∂λ. Any others are the model's.
    """

    step: np.ndarray
    shrink: np.ndarray
    anchors: np.ndarray  # row t · (number of sides) + s


class Hawkes(Sampled):
    """Trains `nodes` in place, on events drawn by their weight. A subclass writes `step`."""

    both_ways = True  # whether the two sides of an event are samples of their own

    def __init__(
        self, events: Events, vectors: np.ndarray, n_neighbours: int, n_negatives: int
    ) -> None:
        n = events.n_nodes
        self.events, self.n_neighbours, self.n_negatives = events, n_neighbours, n_negatives
        self.nodes = Nodes(vectors, padded(vectors), np.zeros(n, vectors.dtype))
        self.tick, times = ticks(events.time)
        elapsed = times - times[0]
        self.clock = elapsed / (elapsed[-1] or 1)
        self.history = build_history(events, self.tick)
        self.noise = np.diff(self.history.indptr) ** 0.75
        # Short draws keep the frozen rows fresh, and the deferred updates few.
        self.sampler, self.drawn = (
            SystematicSampler(events.weights(), max(2 * n, 8192)),
            np.arange(len(events)),
        )
        self.n_draws = self.sampler.n_draws
        self.n_samples = self.sampler.size * (2 if self.both_ways else 1)
        self._deferred: dict[int, DeferredUpdates] = {}

    def draw(self, seed: int, trainer: Trainer) -> Schedule:
        self.drawn = self.sampler.draw(seed)
        return Schedule(
            self.events.source[self.drawn],
            self.events.target[self.drawn],
            self.events.n_nodes,
            self.n_negatives * (1 if self.both_ways else 2),
            noise=self.noise,
            both_ways=self.both_ways,
        )

    def sides(self, pair: np.ndarray, node: np.ndarray, ends: np.ndarray) -> Sides:
        """The sides of the nodes `node`, at the times of the drawn events `pair`."""
        real, shape = self.nodes.vectors.dtype, (len(node), self.n_neighbours)
        age, influence, grad_influence = np.zeros((3, *shape), real)
        n_neighbours, neighbours = np.empty(len(node), np.int32), np.zeros(shape, np.int32)
        distances, intensity = (
            np.empty((2, ends.shape[1], shape[1]), real),
            np.empty(ends.shape, real),
        )
        sides = Sides(
            node,
            ends,
            n_neighbours,
            neighbours,
            age,
            influence,
            grad_influence,
            distances,
            intensity,
        )
        _find_neighbours(sides, self.tick[self.drawn[pair]], self.history, self.clock)
        return sides

    def defer(self, batch: Batch, sides: Sides, n_anchors: int) -> Moves:
        """Empty `Moves` for this batch, which `end_epoch` applies."""
        vectors, (n_sides, width) = self.nodes.vectors, sides.neighbours.shape
        step, shrink = np.zeros((2, n_anchors, n_sides, width), vectors.dtype)
        anchors = zero_rows(n_anchors * n_sides, vectors.shape[1], vectors.dtype)
        indptr = np.arange(len(anchors) + 1, dtype=np.int32) * np.int32(width)
        row = np.tile(sides.neighbours.ravel(), n_anchors)
        updates = DeferredUpdates(indptr, row, step.ravel(), shrink.ravel(), anchors)
        self._deferred[batch.seed] = updates
        return Moves(step, shrink[0], anchors)

    def end_epoch(self, workers: Workers) -> None:
        records = [self._deferred.pop(key) for key in sorted(self._deferred)]
        apply_deferred(self.nodes.vectors, records, _MAX_STEP, workers)
        freeze(self.nodes.vectors, self.nodes.frozen, workers)


@kernel
def _find_neighbours(sides: Sides, tick: np.ndarray, history: History, clock: np.ndarray) -> None:
    for s in range(len(sides.node)):
        end = end_before(history, sides.node[s], tick[s])
        sides.n_neighbours[s] = min(end - history.indptr[sides.node[s]], sides.neighbours.shape[1])
        for h in range(sides.n_neighbours[s]):
            sides.neighbours[s, h] = history.partner[end - 1 - h]
            sides.age[s, h] = clock[tick[s]] - clock[history.tick[end - 1 - h]]


@inline
def prefetch_side(sides: Sides, s: int, nodes: Nodes) -> None:
    """Prefetch the rows of side s, if there is one."""
    if s < len(sides.node):
        prefetch_row_write(nodes.vectors, sides.node[s])
        for k in range(sides.ends.shape[1]):
            prefetch_row_write(nodes.vectors, sides.ends[s, k])
        for h in range(sides.n_neighbours[s]):
            prefetch_row(nodes.frozen, sides.neighbours[s, h])


@inline
def decay_kernel(decay: float, age: float) -> float:
    """κ = exp(−δ · age), held above the subnormal numbers, on which arithmetic is slow."""
    return math.exp(-min(decay * age, _FADED))


@inline
def forward(sides: Sides, s: int, nodes: Nodes) -> None:
    """Set λ for each candidate of side s, from the influences."""
    for k in range(sides.ends.shape[1]):
        y = sides.ends[s, k]
        if y >= 0:
            intensity = -distance(nodes.vectors, sides.node[s], nodes.vectors, y)
            for h in range(sides.n_neighbours[s]):
                sides.distances[s & 1, k, h] = distance(
                    nodes.frozen, sides.neighbours[s, h], nodes.vectors, y
                )
                intensity -= sides.influence[s, h] * sides.distances[s & 1, k, h]
            sides.intensity[s, k] = intensity


@inline
def backward(
    sides: Sides, s: int, nodes: Nodes, moves: Moves, learning_rate: float, part: float
) -> float:
    """Make the step for all the distances in λ, set ∂loss/∂I, and return the side's loss.

    `part` is how much of the true pair's loss and base rate is this side's.
    """
    loss, likelihood = 0.0, 1.0
    for k in range(sides.ends.shape[1]):
        y = sides.ends[s, k]
        if y < 0:
            continue
        p = sigmoid(sides.intensity[s, k] if k == 0 else -sides.intensity[s, k])
        g = p - ONE if k == 0 else ONE - p  # ∂loss/∂λ
        if k == 0:
            loss = -part * math.log(p)
        else:
            likelihood *= np.float64(p)
        strength = -TWO * learning_rate * g
        add_scaled(moves.anchors, s, nodes.vectors, y, g)
        pull(nodes.vectors, sides.node[s], y, clip(strength * (part if k == 0 else ONE), HALF))
        for h in range(sides.n_neighbours[s]):
            influence = sides.influence[s, h]
            pull_toward(
                nodes.vectors, y, nodes.frozen, sides.neighbours[s, h], strength * influence
            )
            moves.shrink[s, h] += strength * influence
            moves.step[0, s, h] = -TWO * learning_rate * influence
            sides.grad_influence[s, h] -= g * sides.distances[s & 1, k, h]
    return loss - math.log(likelihood + 1e-300)


@inline
def move_decay(nodes: Nodes, x: int, step: float) -> None:
    """ρ_x += step, within the range where e^ρ is of any use."""
    nodes.log_decay[x] = clip(nodes.log_decay[x] + step, _LOG_DECAY_LIMIT)
