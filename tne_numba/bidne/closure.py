"""The closure term: a common neighbour k may introduce i and j.

    D_ijk = c_i · (u_k − u_i) + c_j · (u_k − u_j)         c_i = ξ_ij · w_ik / deg_k
    P_ijk = σ(θ · D_ijk)
    L_t   = −Σ_closes log(1 − Π_k (1 − P_ijk)) − Σ_stays open Σ_k log(1 − P_ijk)

The vectors enter only as the numbers z = θ·u, so the triads are trained on those, and each vector
moves once an epoch. Derived in docs/gradients/bidne.md, "Triadic closure".
"""

from __future__ import annotations

import math

import numpy as np

from tne_numba.bidne.triads import Triads
from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.rows import add_scaled, dot
from tne_numba.engine.scalars import clip, sigmoid, softplus

_LEAST = 1e-200  # keeps the logarithm finite for a closure that was given no chance


@inline
def logit(triads: Triads, t: int, z: np.ndarray) -> float:
    """x = θ·D = c_i · (z_k − z_i) + c_j · (z_k − z_j) for triad t."""
    i, j, k = triads.nodes[t, 0], triads.nodes[t, 1], triads.nodes[t, 2]
    return triads.ties[t, 0] * (z[k] - z[i]) + triads.ties[t, 1] * (z[k] - z[j])


@inline
def noisy_or(q: float, closes: bool) -> tuple[float, float]:
    """A pair's loss and ∂L/∂q, where q = Σ_k softplus(x_k) = −log Π_k (1 − P_k).

    Staying open has probability e^−q, so L = q. Closing has L = −log(1 − e^−q).
    """
    if not closes:
        return q, 1.0
    chance = max(-math.expm1(-q), _LEAST)
    return -math.log(chance), (chance - 1) / chance


@kernel
def closure_step(triads: Triads, z: np.ndarray, slope: np.ndarray, rate: float) -> float:
    """One SGD pass over the pairs, on z alone. Adds ∂L/∂z to `slope` and returns the loss.

    ∂L/∂x = ∂L/∂q · σ(x), and x has slopes −c_i, −c_j and c_i + c_j in z_i, z_j and z_k.
    """
    total = 0.0
    for pair in range(len(triads.closes)):
        first, last = triads.bounds[pair], triads.bounds[pair + 1]
        q = 0.0
        for t in range(first, last):
            q += softplus(logit(triads, t, z))
        loss, dl_dq = noisy_or(q, triads.closes[pair])
        total += loss
        for t in range(first, last):
            dl_dx = clip(dl_dq * sigmoid(logit(triads, t, z)), 2.0)
            c_i, c_j = triads.ties[t, 0], triads.ties[t, 1]
            for role, dx_dz in enumerate((-c_i, -c_j, c_i + c_j)):
                node = triads.nodes[t, role]
                slope[node] += dl_dx * dx_dz
                z[node] -= rate * dl_dx * dx_dz
    return total


@kernel
def project(start: int, stop: int, vectors: np.ndarray, theta: np.ndarray, z: np.ndarray) -> None:
    """z = θ·u for a range of rows. `theta` is a matrix of one row."""
    for i in range(start, stop):
        z[i] = dot(vectors, i, theta, 0)


@kernel
def spread(
    start: int,
    stop: int,
    vectors: np.ndarray,
    n_moving: int,
    theta: np.ndarray,
    slope: np.ndarray,
    rate: float,
    dl_dtheta: np.ndarray,
) -> None:
    """Back from z to the vectors: ∂L/∂θ = Σ_i ∂L/∂z_i · u_i, and ∂L/∂u_i = ∂L/∂z_i · θ."""
    for i in range(start, stop):
        add_scaled(dl_dtheta, 0, vectors, i, slope[i])
        if i < n_moving:
            add_scaled(vectors, i, theta, 0, -clip(rate * slope[i], 1.0))
