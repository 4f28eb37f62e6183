"""M2DNE's micro-dynamics: both ends' latest neighbours excite an event, under two attentions.

In the terms of hawkes.py, with κ_h = exp(−δ_x · age_h), and κ̄ the same for the mean age:

    α   = softmax_h σ(κ_h (a·u_x + a′·u_h))        local attention, over a side's neighbours
    b   = κ̄ Σ_h α_h s·u_h                          what the side's past is worth
    β   = σ(b − the other side's b)                global attention, over the two sides
    I_h = β α_h κ_h

The true pair's λ holds both sides' excitation; a negative's holds that of the end which stays.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from tne_numba.baselines.hawkes import (
    Hawkes,
    Moves,
    Nodes,
    Sides,
    backward,
    decay_kernel,
    forward,
    move_decay,
    prefetch_side,
)
from tne_numba.engine import Batch, inline, kernel
from tne_numba.engine.rows import add_scaled, distance, dot, padded
from tne_numba.engine.scalars import HALF, ONE, ZERO, sigmoid
from tne_numba.graph.events import Events

SHARED_MULTIPLIER = 0.1  # of the learning rate, since every event moves a, a′ and s
_OWN, _NEAR, _VALUE = range(3)  # the rows of `shared`: a, a′ and s


class _Cache(NamedTuple):
    """What the forward pass leaves for the backward pass, for an event's two sides."""

    kappa: np.ndarray  # (2, H)
    logit: np.ndarray  # (2, H): a·u_x + a′·u_h
    gate: np.ndarray  # (2, H): σ(κ · logit)
    alpha: np.ndarray  # (2, H)
    value: np.ndarray  # (2, H): s·u_h
    mean_age: np.ndarray  # (2,)
    mean_value: np.ndarray  # (2,): Σ α s·u_h


class MicroDynamics(Hawkes):
    """A sample is an event: sides 2i and 2i + 1. `shared` is a, a′ and s, as padded rows."""

    both_ways = False

    def __init__(
        self, events: Events, vectors: np.ndarray, n_neighbours: int, n_negatives: int
    ) -> None:
        super().__init__(events, vectors, n_neighbours, n_negatives)
        self.shared = np.zeros((3, vectors.shape[1]))

    def step(self, batch: Batch, learning_rate: float, shared: np.ndarray) -> float:
        real, size = self.nodes.vectors.dtype, 2 * len(batch.pair)
        node, partner = np.empty((2, size), np.int32)
        node[::2] = partner[1::2] = batch.source
        node[1::2] = partner[::2] = batch.target
        ends = np.column_stack([partner, batch.negatives.reshape(size, -1)])
        sides = self.sides(np.repeat(batch.pair, 2), node, ends)
        moves, rows = self.defer(batch, sides, n_anchors=3), padded(shared, real)
        cache = _Cache(*np.empty((5, 2, self.n_neighbours), real), *np.empty((2, 2), real))
        loss = _step(sides, self.nodes, rows, moves, real.type(learning_rate), cache)
        shared[:] = rows
        moves.anchors.reshape(3, size, -1)[1:] = rows[[_NEAR, _VALUE], None]
        return loss


@kernel
def _step(
    sides: Sides,
    nodes: Nodes,
    shared: np.ndarray,
    moves: Moves,
    learning_rate: float,
    cache: _Cache,
) -> float:
    loss = 0.0
    for first in range(0, len(sides.node), 2):
        lead = ZERO * learning_rate  # b of the first side, less b of the second
        for s in range(first, first + 2):
            prefetch_side(sides, s + 2, nodes)
            b = _attend(sides, s, nodes, shared, cache)
            lead += b if s == first else -b
        both = distance(nodes.vectors, sides.node[first], nodes.vectors, sides.node[first + 1])
        for s in range(first, first + 2):
            beta = sigmoid(lead if s == first else -lead)
            for h in range(sides.n_neighbours[s]):
                sides.influence[s, h] = beta * cache.alpha[s & 1, h] * cache.kappa[s & 1, h]
            forward(sides, s, nodes)
            both += sides.intensity[s, 0]  # each side's λ holds the base rate; the sum, once

        grad_lead = ZERO * learning_rate
        for s in range(first, first + 2):
            sides.intensity[s, 0] = both
            loss += backward(sides, s, nodes, moves, learning_rate, HALF)
            grad_log_beta = sigmoid(-lead) if s == first else -sigmoid(lead)  # ∂ log β / ∂lead
            for h in range(sides.n_neighbours[s]):
                grad_lead += sides.grad_influence[s, h] * sides.influence[s, h] * grad_log_beta
        for s in range(first, first + 2):
            _attend_gradient(
                sides,
                s,
                nodes,
                shared,
                moves,
                cache,
                learning_rate,
                grad_lead if s == first else -grad_lead,
            )
    return loss


@inline
def _attend(sides: Sides, s: int, nodes: Nodes, shared: np.ndarray, cache: _Cache) -> float:
    """Fill in the cache of side s, and return its b."""
    x, side, count = sides.node[s], s & 1, sides.n_neighbours[s]
    decay, own = math.exp(nodes.log_decay[x]), dot(shared, _OWN, nodes.vectors, x)
    total = age = value = ZERO * decay
    for h in range(count):
        cache.kappa[side, h] = decay_kernel(decay, sides.age[s, h])
        cache.logit[side, h] = own + dot(shared, _NEAR, nodes.frozen, sides.neighbours[s, h])
        cache.value[side, h] = dot(shared, _VALUE, nodes.frozen, sides.neighbours[s, h])
        cache.gate[side, h] = sigmoid(cache.kappa[side, h] * cache.logit[side, h])
        cache.alpha[side, h] = math.exp(cache.gate[side, h])
        total += cache.alpha[side, h]
        age += sides.age[s, h]
    for h in range(count):
        cache.alpha[side, h] /= total
        value += cache.alpha[side, h] * cache.value[side, h]
    cache.mean_age[side], cache.mean_value[side] = age / max(count, 1), value
    return decay_kernel(decay, cache.mean_age[side]) * value


@inline
def _attend_gradient(
    sides: Sides,
    s: int,
    nodes: Nodes,
    shared: np.ndarray,
    moves: Moves,
    cache: _Cache,
    learning_rate: float,
    grad_b: float,
) -> None:
    """The step for all that α, κ and b depend on. `grad_b` is ∂loss/∂b."""
    x, side, shared_rate = sides.node[s], s & 1, SHARED_MULTIPLIER * learning_rate
    decay = math.exp(nodes.log_decay[x])
    grad_mean_value = grad_b * decay_kernel(decay, cache.mean_age[side])
    through_alpha = grad_mean_value * cache.mean_value[side]  # to be Σ α ∂loss/∂α
    aged = through_alpha * cache.mean_age[side]  # to be Σ age · κ ∂loss/∂κ
    grad_own = ZERO * learning_rate
    for h in range(sides.n_neighbours[s]):
        through_alpha += sides.influence[s, h] * sides.grad_influence[s, h]
    for h in range(sides.n_neighbours[s]):
        direct, gate = sides.influence[s, h] * sides.grad_influence[s, h], cache.gate[side, h]
        grad_value = grad_mean_value * cache.alpha[side, h]
        grad_gate = (
            direct + grad_value * cache.value[side, h] - cache.alpha[side, h] * through_alpha
        )
        grad_logit = grad_gate * gate * (ONE - gate) * cache.kappa[side, h]
        grad_own += grad_logit
        aged += sides.age[s, h] * (direct + grad_logit * cache.logit[side, h])
        moves.step[1, s, h], moves.step[2, s, h] = (
            -learning_rate * grad_logit,
            -learning_rate * grad_value,
        )
        add_scaled(shared, _NEAR, nodes.frozen, sides.neighbours[s, h], -shared_rate * grad_logit)
        add_scaled(shared, _VALUE, nodes.frozen, sides.neighbours[s, h], -shared_rate * grad_value)
    add_scaled(shared, _OWN, nodes.vectors, x, -shared_rate * grad_own)
    add_scaled(nodes.vectors, x, shared, _OWN, -learning_rate * grad_own)
    move_decay(nodes, x, learning_rate * decay * aged)
