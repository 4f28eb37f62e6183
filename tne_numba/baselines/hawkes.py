"""What HTNE and M2DNE share: a node's latest neighbours excite its next link.

A *side* is one end x of an event, with its latest neighbours h strictly before the event and its
candidates y: the true partner, then the negatives. Given each neighbour's influence I_h,

    λ(y) = −d(x,y) − Σ_h I_h d(h,y)        loss = −log σ(λ(true)) − Σ log σ(−λ(negative))

A neighbour may belong to another block. Its row is read from a frozen copy, and its move is
written down and made once the draw's blocks are done.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from tne_numba.baselines.sampling import Sampled, SystematicSampler
from tne_numba.engine import Batch, Schedule, Trainer, inline, kernel
from tne_numba.engine.rows import (
    add_scaled,
    distance,
    padded,
    prefetch_row,
    prefetch_row_write,
    pull,
    pull_toward,
)
from tne_numba.engine.scalars import HALF, ONE, TWO, clip, sigmoid
from tne_numba.engine.workers import Workers
from tne_numba.graph.events import Events
from tne_numba.graph.history import History, build_history, end_before, ticks

_MAX_LOAD = 2.0  # a hub is many sides' neighbour: the moves saved up for it are scaled to this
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
    n_near: np.ndarray  # how many neighbours x has, up to H
    near: np.ndarray  # (sides, H): the neighbours, latest first
    age: np.ndarray  # (sides, H), as a share of the whole period
    influence: np.ndarray  # (sides, H): I
    by_influence: np.ndarray  # (sides, H): ∂loss/∂I
    gaps: np.ndarray  # (2, 1 + K, H): d(h, y), for the two latest sides
    intensity: np.ndarray  # (sides, 1 + K): λ


class Owed(NamedTuple):
    """Neighbour h of side s is owed own[s, h] · u_h + Σ_t factor[s, h, t] · rows[anchor[s, t]].

    The first anchor is Σ_y g_y u_y, with g = ∂loss/∂λ. The others are the model's.
    """

    own: np.ndarray
    factor: np.ndarray
    anchor: np.ndarray
    rows: np.ndarray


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
        # Short draws keep the frozen rows fresh, and the moves that are owed few.
        self.sampler, self.drawn = (
            SystematicSampler(events.weights(), max(2 * n, 8192)),
            np.arange(len(events)),
        )
        self.n_draws = self.sampler.n_draws
        self.n_samples = self.sampler.size * (2 if self.both_ways else 1)
        self._owed: dict[int, tuple[np.ndarray, np.ndarray, Owed]] = {}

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
        age, influence, by_influence = np.zeros((3, *shape), real)
        n_near, near = np.empty(len(node), np.int32), np.zeros(shape, np.int32)
        gaps, intensity = np.empty((2, ends.shape[1], shape[1]), real), np.empty(ends.shape, real)
        sides = Sides(node, ends, n_near, near, age, influence, by_influence, gaps, intensity)
        _recall(sides, self.tick[self.drawn[pair]], self.history, self.clock)
        return sides

    def owe(self, batch: Batch, sides: Sides, anchor: np.ndarray, rows: np.ndarray) -> Owed:
        """A blank record of the moves that `end_epoch` is to make for this batch."""
        factor = np.zeros((*sides.near.shape, anchor.shape[1]), rows.dtype)
        owed = Owed(np.zeros_like(sides.age), factor, anchor, rows)
        self._owed[batch.seed] = sides.n_near, sides.near, owed
        return owed

    def end_epoch(self, workers: Workers) -> None:
        records = [self._owed.pop(key) for key in sorted(self._owed)]
        vectors, load = self.nodes.vectors, np.zeros_like(self.nodes.log_decay)

        def repay(start: int, stop: int) -> None:
            for moving in (False, True):
                for record in records:
                    _repay(start, stop, *record, self.nodes, load, moving)
            self.nodes.frozen[start:stop] = vectors[start:stop]

        # Each row takes its moves in one order, however the rows are shared out.
        workers.ranges(repay, len(vectors), grain=max(4096, -(-len(vectors) // workers.count)))


@kernel
def _recall(sides: Sides, tick: np.ndarray, history: History, clock: np.ndarray) -> None:
    for s in range(len(sides.node)):
        end = end_before(history, sides.node[s], tick[s])
        sides.n_near[s] = min(end - history.indptr[sides.node[s]], sides.near.shape[1])
        for h in range(sides.n_near[s]):
            sides.near[s, h] = history.partner[end - 1 - h]
            sides.age[s, h] = clock[tick[s]] - clock[history.tick[end - 1 - h]]


@kernel
def _repay(
    start: int,
    stop: int,
    n_near: np.ndarray,
    near: np.ndarray,
    owed: Owed,
    nodes: Nodes,
    load: np.ndarray,
    moving: bool,
) -> None:
    """For the rows `start:stop`: add up the load on each or, if `moving`, make its moves."""
    for s in range(len(n_near)):
        for h in range(n_near[s]):
            node = near[s, h]
            if start <= node < stop and moving:
                share = _MAX_LOAD / max(load[node], _MAX_LOAD)
                add_scaled(nodes.vectors, node, nodes.frozen, node, share * owed.own[s, h])
                for t in range(owed.anchor.shape[1]):
                    factor = share * owed.factor[s, h, t]
                    add_scaled(nodes.vectors, node, owed.rows, owed.anchor[s, t], factor)
            elif start <= node < stop:
                for t in range(owed.anchor.shape[1]):
                    load[node] += abs(owed.factor[s, h, t])


@inline
def prefetch_side(sides: Sides, s: int, nodes: Nodes) -> None:
    """Start fetching the rows of side s, if there is one."""
    if s < len(sides.node):
        prefetch_row_write(nodes.vectors, sides.node[s])
        for k in range(sides.ends.shape[1]):
            prefetch_row_write(nodes.vectors, sides.ends[s, k])
        for h in range(sides.n_near[s]):
            prefetch_row(nodes.frozen, sides.near[s, h])


@inline
def fade(decay: float, age: float) -> float:
    """κ = exp(−δ · age), held above the subnormal numbers, on which arithmetic is slow."""
    return math.exp(-min(decay * age, _FADED))


@inline
def excite(sides: Sides, s: int, nodes: Nodes) -> None:
    """Set λ for each candidate of side s, from the influences."""
    for k in range(sides.ends.shape[1]):
        y = sides.ends[s, k]
        if y >= 0:
            intensity = -distance(nodes.vectors, sides.node[s], nodes.vectors, y)
            for h in range(sides.n_near[s]):
                sides.gaps[s & 1, k, h] = distance(nodes.frozen, sides.near[s, h], nodes.vectors, y)
                intensity -= sides.influence[s, h] * sides.gaps[s & 1, k, h]
            sides.intensity[s, k] = intensity


@inline
def respond(sides: Sides, s: int, nodes: Nodes, owed: Owed, rate: float, part: float) -> float:
    """Make the step for all the distances in λ, set ∂loss/∂I, and return the side's loss.

    `part` is how much of the true pair's loss and base rate is this side's.
    """
    loss, likelihood = 0.0, 1.0
    for k in range(sides.ends.shape[1]):
        y = sides.ends[s, k]
        if y < 0:
            continue
        right = sigmoid(sides.intensity[s, k] if k == 0 else -sides.intensity[s, k])
        g = right - ONE if k == 0 else ONE - right  # ∂loss/∂λ
        if k == 0:
            loss = -part * math.log(right)
        else:
            likelihood *= np.float64(right)
        strength = -TWO * rate * g
        add_scaled(owed.rows, owed.anchor[s, 0], nodes.vectors, y, g)
        pull(nodes.vectors, sides.node[s], y, clip(strength * (part if k == 0 else ONE), HALF))
        for h in range(sides.n_near[s]):
            influence = sides.influence[s, h]
            pull_toward(nodes.vectors, y, nodes.frozen, sides.near[s, h], strength * influence)
            owed.own[s, h] -= strength * influence
            owed.factor[s, h, 0] = -TWO * rate * influence
            sides.by_influence[s, h] -= g * sides.gaps[s & 1, k, h]
    return loss - math.log(likelihood + 1e-300)


@inline
def move_decay(nodes: Nodes, x: int, step: float) -> None:
    """ρ_x += step, within the range where e^ρ is of any use."""
    nodes.log_decay[x] = clip(nodes.log_decay[x] + step, _LOG_DECAY_LIMIT)
