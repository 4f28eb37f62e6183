"""HTNE (Zuo et al., KDD 2018): a Hawkes process over the source's latest neighbours.

In the terms of hawkes.py, a neighbour's influence is its attention weight times its decay:

    I_h = w_h κ_h        w = softmax(−d(x,h))        κ_h = exp(−δ_x · age_h)
"""

from __future__ import annotations

import math
from typing import ClassVar

import numpy as np

from tne_numba.base.embedding import EmbeddingModel
from tne_numba.base.params import Rule, whole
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
from tne_numba.baselines.sampling import count_epochs
from tne_numba.engine import Batch, Trainer, inline, kernel, random_rows
from tne_numba.engine.rows import add_scaled, distance, pull_toward
from tne_numba.engine.scalars import HALF, ONE, TWO, clip
from tne_numba.graph.events import Events


class HTNE(EmbeddingModel):
    """Vectors in which a node's next partner is near it and near its latest partners.

    Direction is ignored: each event trains from both ends.

    Args:
        n_components: The embedding dimension.
        n_neighbours: How many of a node's latest events excite its next one.
        n_epochs: How many times to draw as many events as there are, or "auto".
        n_negatives: Negatives for each end of an event.
        learning_rate: The initial learning rate; it decays linearly to zero.
        batch_size: Samples a kernel call.
        random_state: The seed.
        n_jobs: Threads; -1 is one a core. The result does not depend on it.
        verbose: Whether to show progress.
    """

    _rules: ClassVar[dict[str, Rule]] = {"n_neighbours": whole(0, 100)}

    def __init__(
        self,
        n_components: int = 64,
        *,
        n_neighbours: int = 5,
        n_epochs: int | str = "auto",
        n_negatives: int = 3,
        learning_rate: float = 0.15,
        batch_size: int = 8192,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.n_neighbours = n_neighbours
        self.n_epochs = n_epochs
        self.n_negatives = n_negatives
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _objective(self, events: Events, vectors: np.ndarray) -> Hawkes:
        return HTNEObjective(events, vectors, self.n_neighbours, self.n_negatives)

    def _fit(self, events: Events, trainer: Trainer) -> None:
        vectors = random_rows(events.n_nodes, self.n_components, trainer.seed, 0.5)
        objective = self._objective(events, vectors)
        n_epochs = count_epochs(self.n_epochs, 100 * events.n_nodes + 1e5, len(events))
        self.loss_curve_ = objective.train(trainer, n_epochs, self.learning_rate, self.batch_size)
        self.embedding_ = vectors[:, : self.n_components].copy()

    def _memory(self, events: Events) -> int:
        deferred = 4 * events.n_nodes * (8 * self.n_components + 32 * self.n_neighbours)
        return super()._memory(events) + deferred


class HTNEObjective(Hawkes):
    """A sample is one side. A neighbour's second anchor is u_x, for the attention's spring."""

    def step(self, batch: Batch, learning_rate: float, shared: np.ndarray) -> float:
        vectors = self.nodes.vectors
        ends = np.column_stack([batch.target, batch.negatives])
        sides = self.sides(batch.pair, batch.source, ends)
        moves = self.defer(batch, sides, n_anchors=2)
        attention = np.empty(self.n_neighbours, vectors.dtype)
        return _step(sides, self.nodes, moves, vectors.dtype.type(learning_rate), attention)


@kernel
def _step(
    sides: Sides, nodes: Nodes, moves: Moves, learning_rate: float, attention: np.ndarray
) -> float:
    loss = 0.0
    for s in range(len(sides.node)):
        prefetch_side(sides, s + 1, nodes)
        _influence(sides, s, nodes, attention)
        forward(sides, s, nodes)
        loss += backward(sides, s, nodes, moves, learning_rate, ONE)
        _influence_gradient(sides, s, nodes, moves, learning_rate, attention)
    return loss


@inline
def _influence(sides: Sides, s: int, nodes: Nodes, w: np.ndarray) -> None:
    x, nearest, total = sides.node[s], math.inf, 0.0
    for h in range(sides.n_neighbours[s]):
        w[h] = distance(nodes.vectors, x, nodes.frozen, sides.neighbours[s, h])
        nearest = min(nearest, w[h])
    for h in range(sides.n_neighbours[s]):
        w[h] = math.exp(nearest - w[h])
        total += w[h]
    decay = math.exp(nodes.log_decay[x])
    for h in range(sides.n_neighbours[s]):
        w[h] /= total
        sides.influence[s, h] = w[h] * decay_kernel(decay, sides.age[s, h])


@inline
def _influence_gradient(
    sides: Sides, s: int, nodes: Nodes, moves: Moves, learning_rate: float, w: np.ndarray
) -> None:
    """With b_h = I_h ∂L/∂I_h: ∂L/∂ρ = −δ Σ b_h age_h and ∂L/∂d(x,h) = w_h Σ b − b_h."""
    x, total, aged = sides.node[s], 0.0, 0.0
    for h in range(sides.n_neighbours[s]):
        b = sides.influence[s, h] * sides.grad_influence[s, h]
        total, aged = total + b, aged + b * sides.age[s, h]
    add_scaled(moves.anchors, len(sides.node) + s, nodes.vectors, x, ONE)
    for h in range(sides.n_neighbours[s]):
        grad_d = w[h] * total - sides.influence[s, h] * sides.grad_influence[s, h]
        strength = clip(TWO * learning_rate * grad_d, HALF)
        pull_toward(nodes.vectors, x, nodes.frozen, sides.neighbours[s, h], strength)
        moves.shrink[s, h] += strength
        moves.step[1, s, h] = strength
    move_decay(nodes, x, learning_rate * math.exp(nodes.log_decay[x]) * aged)
