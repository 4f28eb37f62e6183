"""Bi-DNE's loss and its gradients, in the order and symbols of docs/gradients/bidne.md.

    L = Σ_snapshots (L_c + β0·L_t + β1·L_m)        d(i,j) = ‖u_i − u_j‖²

`grad_x` is ∂L/∂x. A term that reads the vectors only through d is a spring: its SGD step moves
the two ends together by the share 2 · learning rate · grad_d of their gap. The loop that calls
`linked_step` and `unlinked_step` for each sample is `sgd_step` in objective.py.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from tne_numba.engine.adjacency import Adjacency, position
from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.rows import add_scaled, distance, dot, pull, pull_toward
from tne_numba.engine.scalars import HALF, ONE, TWO, ZERO, clip, sigmoid, softplus

# The community hinge: linked nodes draw together, and unlinked ones keep a margin.
#
#     L_c = Σ_pairs max(0, ξ_ij · g_ij · d(i,j) + γ)        g = +1 if linked, −1 if not


class Hinge(NamedTuple):
    """The constants of L_c in one snapshot. The published model has weights and `scale` of 1."""

    weight: np.ndarray  # of each linked pair, and of the negatives drawn for it
    counted: np.ndarray  # bool: whether the growth law reads that pair
    community: np.ndarray  # int32, for each row
    graph: Adjacency  # among the active nodes, which are the first rows
    n_negatives: int
    skip_linked: bool  # whether a negative that turns out to be linked is passed over
    alpha: float
    gamma: float
    scale: float  # multiplies the margin γ


@inline
def influence(community: np.ndarray, i: int, j: int, alpha: float) -> float:
    """ξ_ij = 1 − α within a community and α across two. Community −1 is none."""
    return ONE - alpha if community[i] == community[j] and community[i] >= 0 else alpha


@inline
def hinge(d: float, g: float, xi: float, gamma: float) -> tuple[float, float]:
    """The loss max(0, ξ·g·d + γ) of one pair, and grad_d: ξ·g where that is positive, else 0."""
    loss = xi * g * d + gamma
    return (ZERO, ZERO) if loss <= ZERO else (loss, xi * g)


@inline
def linked_step(
    u: np.ndarray,
    term: Hinge,
    pair: int,
    i: int,
    j: int,
    grad_affinity: float,
    learning_rate: float,
) -> float:
    """An SGD step on the linked `pair` (i, j); returns its hinge loss.

    The growth law pulls on the same edge, so its grad_d is added: `grad_affinity`, which is
    ∂L/∂σ(−d), times the derivative of `affinity` below.
    """
    d = distance(u, i, u, j)
    xi = influence(term.community, i, j, term.alpha)
    loss, grad_d = hinge(d, ONE, xi, term.scale * term.gamma)
    grad_d *= term.weight[pair]
    if term.counted[pair]:
        grad_d += grad_affinity * affinity(d / term.scale)[1]
    spring_step(u, term, i, j, grad_d, learning_rate)
    return term.weight[pair] * loss


@inline
def unlinked_step(
    u: np.ndarray, term: Hinge, pair: int, i: int, n: int, learning_rate: float
) -> float:
    """An SGD step on node i and a negative n, drawn for its linked `pair`; returns the loss."""
    d = distance(u, i, u, n)
    xi = influence(term.community, i, n, term.alpha)
    loss, grad_d = hinge(d, -ONE, xi, term.scale * term.gamma)
    if loss == ZERO or (term.skip_linked and is_linked(term, i, n)):
        return ZERO
    spring_step(u, term, i, n, term.weight[pair] * grad_d, learning_rate)
    return term.weight[pair] * loss


@inline
def spring_step(
    u: np.ndarray, term: Hinge, i: int, j: int, grad_d: float, learning_rate: float
) -> None:
    """u_i −= learning rate · grad_d · 2(u_i − u_j), and the reverse for j. A silent end stays.

    At a strength of ½ the two ends meet, so the gradient is clipped there.
    """
    strength = clip(TWO * learning_rate * grad_d, HALF)
    if is_active(term, max(i, j)):
        pull(u, i, j, strength)
    else:
        pull_toward(u, min(i, j), u, max(i, j), strength)


@inline
def is_active(term: Hinge, i: int) -> bool:
    """Whether row i has an edge in the snapshot. If not, its vector is a constant."""
    return i < len(term.graph.indptr) - 1


@inline
def is_linked(term: Hinge, i: int, n: int) -> bool:
    """Whether the snapshot links i to a random node n, whose row is the shorter one to search."""
    return is_active(term, n) and position(term.graph, n, i) >= 0


# Triadic closure: a common neighbour k may introduce i and j.
#
#     x_k = θ · (c_i·(u_k − u_i) + c_j·(u_k − u_j))         c_i = ξ_ij · w_ik / deg_k
#     L_t = −Σ_closes log(1 − Π_k (1 − σ(x_k))) − Σ_stays open Σ_k log(1 − σ(x_k))
#
# With z = θ·u, forward is (u, θ) → z → x → q → L_t, and backward the same in reverse.

_MIN_CHANCE = 1e-200  # keeps the logarithm finite for a closure that was given no chance
_MAX_GRAD_X = 2.0  # |grad_x| ≤ 1 while z stands still, but a pair's earlier triads move z


class Triads(NamedTuple):
    """Triads i – k – j, grouped by their open pair (i, j)."""

    nodes: np.ndarray  # int32 (triads, 3): i, j, k
    c: np.ndarray  # (triads, 2): c_i and c_j
    bounds: np.ndarray  # int32: pair p has the triads bounds[p]:bounds[p + 1]
    closes: np.ndarray  # bool, for each pair


@kernel
def project(start: int, stop: int, u: np.ndarray, theta: np.ndarray, z: np.ndarray) -> None:
    """Add θ·u to z for a range of rows. `theta` is a matrix of one row."""
    for i in range(start, stop):
        z[i] += dot(u, i, theta, 0)


@inline
def logit(triads: Triads, t: int, z: np.ndarray) -> float:
    """x = c_i · (z_k − z_i) + c_j · (z_k − z_j) for triad t."""
    i, j, k = triads.nodes[t, 0], triads.nodes[t, 1], triads.nodes[t, 2]
    return triads.c[t, 0] * (z[k] - z[i]) + triads.c[t, 1] * (z[k] - z[j])


@inline
def noisy_or(q: float, closes: bool) -> tuple[float, float]:
    """A pair's loss and grad_q, where q = Σ_k softplus(x_k) = −log Π_k (1 − σ(x_k)).

    Staying open has probability e^−q, so L = q. Closing has L = −log(1 − e^−q).
    """
    if not closes:
        return q, 1.0
    chance = max(-math.expm1(-q), _MIN_CHANCE)
    return -math.log(chance), (chance - 1) / chance


@kernel
def closure_step(triads: Triads, z: np.ndarray, grad_z: np.ndarray, learning_rate: float) -> float:
    """One SGD pass over the pairs, on z alone. Adds to `grad_z` and returns the loss.

    grad_x = grad_q · σ(x), and ∂x/∂(z_i, z_j, z_k) = (−c_i, −c_j, c_i + c_j).
    """
    total = 0.0
    for pair in range(len(triads.closes)):
        first, last = triads.bounds[pair], triads.bounds[pair + 1]
        q = 0.0
        for t in range(first, last):
            q += softplus(logit(triads, t, z))
        loss, grad_q = noisy_or(q, triads.closes[pair])
        total += loss
        for t in range(first, last):
            grad_x = clip(grad_q * sigmoid(logit(triads, t, z)), _MAX_GRAD_X)
            c_i, c_j = triads.c[t, 0], triads.c[t, 1]
            for role, dx_dz in enumerate((-c_i, -c_j, c_i + c_j)):
                node = triads.nodes[t, role]
                grad_z[node] += grad_x * dx_dz
                z[node] -= learning_rate * grad_x * dx_dz
    return total


@kernel
def project_backward(
    start: int,
    stop: int,
    u: np.ndarray,
    n_active: int,
    theta: np.ndarray,
    grad_z: np.ndarray,
    learning_rate: float,
    grad_theta: np.ndarray,
) -> None:
    """grad_θ = Σ_i grad_z[i] · u_i, and an SGD step on the active rows: grad_u = grad_z[i] · θ."""
    for i in range(start, stop):
        add_scaled(grad_theta, 0, u, i, grad_z[i])
        if i < n_active:
            add_scaled(u, i, theta, 0, -clip(learning_rate * grad_z[i], 1.0))


# The growth law: L_m reads the vectors through s, the mean of σ(−d) over a snapshot's edges.
# growth.py has the rest of it, from s to L_m and back.


@inline
def affinity(d: float) -> tuple[float, float]:
    """An edge's σ(−d), and its derivative −σ(−d)·(1 − σ(−d)) in d."""
    near = sigmoid(-d)
    return near, -near * (ONE - near)


@kernel
def mean_affinity(u: np.ndarray, source: np.ndarray, target: np.ndarray, scale: float) -> float:
    """s, the mean of σ(−d / scale) over some edges."""
    total = 0.0
    for e in range(len(source)):
        total += affinity(distance(u, source[e], u, target[e]) / scale)[0]
    return total / max(len(source), 1)


# Smoothness, which the default adds: a node with N_i neighbours is held to its previous vector.
#
#     L_s = Σ_i λ · N_i · ‖u_i − u′_i‖²


@kernel
def smoothness_step(
    start: int,
    stop: int,
    u: np.ndarray,
    previous: np.ndarray,
    rows: np.ndarray,
    graph: Adjacency,
    smoothness: float,
    learning_rate: float,
) -> float:
    """A spring with grad_d = λ·N_i from u_i to the constant u′_i = `previous[rows[i]]`."""
    total = 0.0
    for i in range(start, stop):
        grad_d = smoothness * (graph.indptr[i + 1] - graph.indptr[i])
        total += grad_d * distance(u, i, previous, rows[i])
        pull_toward(u, i, previous, rows[i], clip(2 * learning_rate * grad_d, 1.0))
    return total
