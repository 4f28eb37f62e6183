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
    excite,
    fade,
    move_decay,
    prefetch_side,
    respond,
)
from tne_numba.engine import Batch, inline, kernel
from tne_numba.engine.rows import add_scaled, distance, dot, padded
from tne_numba.engine.scalars import HALF, ONE, ZERO, sigmoid
from tne_numba.graph.events import Events

SHARED_PACE = 0.1  # every event moves a, a′ and s, so they move at this share of the rate
_OWN, _NEAR, _WORTH = range(3)  # the rows of `shared`: a, a′ and s


class _Notes(NamedTuple):
    """What the forward pass leaves for the backward pass, for an event's two sides."""

    kappa: np.ndarray  # (2, H)
    logit: np.ndarray  # (2, H): a·u_x + a′·u_h
    gate: np.ndarray  # (2, H): σ(κ · logit)
    alpha: np.ndarray  # (2, H)
    worth: np.ndarray  # (2, H): s·u_h
    mean_age: np.ndarray  # (2,)
    mean_worth: np.ndarray  # (2,): Σ α s·u_h


class MicroDynamics(Hawkes):
    """A sample is an event: sides 2i and 2i + 1. `shared` is a, a′ and s, as padded rows."""

    both_ways = False

    def __init__(
        self, events: Events, vectors: np.ndarray, n_neighbours: int, n_negatives: int
    ) -> None:
        super().__init__(events, vectors, n_neighbours, n_negatives)
        self.shared = np.zeros((3, vectors.shape[1]))

    def step(self, batch: Batch, rate: float, shared: np.ndarray) -> float:
        real, size = self.nodes.vectors.dtype, 2 * len(batch.pair)
        node, partner = np.empty((2, size), np.int32)
        node[::2] = partner[1::2] = batch.source
        node[1::2] = partner[::2] = batch.target
        ends = np.column_stack([partner, batch.negatives.reshape(size, -1)])
        sides = self.sides(np.repeat(batch.pair, 2), node, ends)
        moves, rows = self.defer(batch, sides, n_anchors=3), padded(shared, real)
        notes = _Notes(*np.empty((5, 2, self.n_neighbours), real), *np.empty((2, 2), real))
        loss = _step(sides, self.nodes, rows, moves, real.type(rate), notes)
        shared[:] = rows
        moves.anchors.reshape(3, size, -1)[1:] = rows[[_NEAR, _WORTH], None]
        return loss


@kernel
def _step(
    sides: Sides, nodes: Nodes, shared: np.ndarray, moves: Moves, rate: float, notes: _Notes
) -> float:
    loss = 0.0
    for first in range(0, len(sides.node), 2):
        lead = ZERO * rate  # b of the first side, less b of the second
        for s in range(first, first + 2):
            prefetch_side(sides, s + 2, nodes)
            b = _attend(sides, s, nodes, shared, notes)
            lead += b if s == first else -b
        both = distance(nodes.vectors, sides.node[first], nodes.vectors, sides.node[first + 1])
        for s in range(first, first + 2):
            beta = sigmoid(lead if s == first else -lead)
            for h in range(sides.n_near[s]):
                sides.influence[s, h] = beta * notes.alpha[s & 1, h] * notes.kappa[s & 1, h]
            excite(sides, s, nodes)
            both += sides.intensity[s, 0]  # each side's λ holds the base rate; the sum, once

        by_lead = ZERO * rate
        for s in range(first, first + 2):
            sides.intensity[s, 0] = both
            loss += respond(sides, s, nodes, moves, rate, HALF)
            by_log_beta = sigmoid(-lead) if s == first else -sigmoid(lead)  # ∂ log β / ∂lead
            for h in range(sides.n_near[s]):
                by_lead += sides.by_influence[s, h] * sides.influence[s, h] * by_log_beta
        for s in range(first, first + 2):
            _attend_gradient(
                sides, s, nodes, shared, moves, notes, rate, by_lead if s == first else -by_lead
            )
    return loss


@inline
def _attend(sides: Sides, s: int, nodes: Nodes, shared: np.ndarray, notes: _Notes) -> float:
    """Fill in the notes of side s, and return its b."""
    x, side, count = sides.node[s], s & 1, sides.n_near[s]
    decay, own = math.exp(nodes.log_decay[x]), dot(shared, _OWN, nodes.vectors, x)
    total = age = worth = ZERO * decay
    for h in range(count):
        notes.kappa[side, h] = fade(decay, sides.age[s, h])
        notes.logit[side, h] = own + dot(shared, _NEAR, nodes.frozen, sides.near[s, h])
        notes.worth[side, h] = dot(shared, _WORTH, nodes.frozen, sides.near[s, h])
        notes.gate[side, h] = sigmoid(notes.kappa[side, h] * notes.logit[side, h])
        notes.alpha[side, h] = math.exp(notes.gate[side, h])
        total += notes.alpha[side, h]
        age += sides.age[s, h]
    for h in range(count):
        notes.alpha[side, h] /= total
        worth += notes.alpha[side, h] * notes.worth[side, h]
    notes.mean_age[side], notes.mean_worth[side] = age / max(count, 1), worth
    return fade(decay, notes.mean_age[side]) * worth


@inline
def _attend_gradient(
    sides: Sides,
    s: int,
    nodes: Nodes,
    shared: np.ndarray,
    moves: Moves,
    notes: _Notes,
    rate: float,
    by_b: float,
) -> None:
    """The step for all that α, κ and b depend on. `by_b` is ∂loss/∂b."""
    x, side, pace = sides.node[s], s & 1, SHARED_PACE * rate
    decay = math.exp(nodes.log_decay[x])
    by_mean_worth = by_b * fade(decay, notes.mean_age[side])
    through_alpha = by_mean_worth * notes.mean_worth[side]  # to be Σ α ∂loss/∂α
    aged = through_alpha * notes.mean_age[side]  # to be Σ age · κ ∂loss/∂κ
    by_own = ZERO * rate
    for h in range(sides.n_near[s]):
        through_alpha += sides.influence[s, h] * sides.by_influence[s, h]
    for h in range(sides.n_near[s]):
        direct, gate = sides.influence[s, h] * sides.by_influence[s, h], notes.gate[side, h]
        by_worth = by_mean_worth * notes.alpha[side, h]
        by_gate = direct + by_worth * notes.worth[side, h] - notes.alpha[side, h] * through_alpha
        by_logit = by_gate * gate * (ONE - gate) * notes.kappa[side, h]
        by_own += by_logit
        aged += sides.age[s, h] * (direct + by_logit * notes.logit[side, h])
        moves.step[1, s, h], moves.step[2, s, h] = -rate * by_logit, -rate * by_worth
        add_scaled(shared, _NEAR, nodes.frozen, sides.near[s, h], -pace * by_logit)
        add_scaled(shared, _WORTH, nodes.frozen, sides.near[s, h], -pace * by_worth)
    add_scaled(shared, _OWN, nodes.vectors, x, -pace * by_own)
    add_scaled(nodes.vectors, x, shared, _OWN, -rate * by_own)
    move_decay(nodes, x, rate * decay * aged)
