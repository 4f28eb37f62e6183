"""MTNE's loss and its gradients. Symbols and steps are those of docs/gradients/mtne.md.

    L        = −log σ(λ(x,y,t)) − Σ_k log σ(−λ(x,n_k,t))
    λ(x,y,t) = −d(x,y) + Σ_m a[type(x,m,y)] · T(x,m,y,t)

                 published          default ("lifting")
    triad  T     η_x + η_y          η_x · η_y
    leg    η     −d·S               1/(1 + d) · δS/(1 + δS)
    lift   a     softmax(s)         e^s

A leg joins an end to the middle node m. Its d is their squared distance, and its memory is
S = Σ exp(−δ·Δ) over the ages Δ of their events, with the end's decay δ = e^ρ.

`grad_z` is ∂L/∂z, and `dy_dz` is the local derivative ∂y/∂z.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from tne_numba.engine.deferred import DeferredUpdates, pull_deferred
from tne_numba.engine.jit import inline
from tne_numba.engine.rows import distance, pull
from tne_numba.engine.scalars import HALF, ONE, TWO, ZERO, clip, sigmoid
from tne_numba.mtne.sampling import Samples
from tne_numba.mtne.search import CANDIDATE, X_LEG, Y_LEG
from tne_numba.mtne.triads import TYPE, X_MIDDLE, Y_MIDDLE, Triads

LOG_DECAY_LIMIT = 12.0
_MAX_EXPONENT = np.float32(30)  # e^−30 is nothing beside 1, and smaller terms are slow subnormals


class Parameters(NamedTuple):
    """What the forward pass reads and the backward pass moves."""

    vectors: np.ndarray  # u
    log_decay: np.ndarray  # ρ
    lift: np.ndarray  # a, by type
    lifting: bool  # the default triad term, not the published one


class Activations(NamedTuple):
    """What the forward pass keeps for the backward pass."""

    intensity: np.ndarray  # λ of each of the sample's candidates
    g: np.ndarray  # ∂L/∂λ of each
    triad: np.ndarray  # a row for each triad, with these columns:


T, DT_DD_X, DT_DD_Y, DT_DRHO_X, DT_DRHO_Y = range(5)


@inline
def memory(ages: np.ndarray, row: int, decay: float) -> tuple[float, float]:
    """S = Σ exp(−δ·Δ) over the rising ages Δ in a row, and ∂S/∂ρ = −Σ δ·Δ·exp(−δ·Δ)."""
    s = ds_drho = ZERO * decay
    for event in range(ages.shape[1]):
        exponent = decay * ages[row, event]
        if exponent > _MAX_EXPONENT:
            break
        kappa = math.exp(-exponent)
        s += kappa
        ds_drho -= exponent * kappa
    return s, ds_drho


@inline
def leg(
    d: float, s: float, ds_drho: float, decay: float, lifting: bool
) -> tuple[float, float, float]:
    """η, ∂η/∂d and ∂η/∂ρ.

    By default η = c·r, where closeness c and recency r both lie in [0, 1]. The factor δ in r gives
    each event's kernel unit area, so a node cannot gain by merely never forgetting.
    """
    if not lifting:
        return -d * s, -s, -d * ds_drho
    c = ONE / (ONE + d)
    one_minus_r = ONE / (ONE + decay * s)
    r = decay * s * one_minus_r
    return c * r, -c * c * r, c * one_minus_r * one_minus_r * decay * (s + ds_drho)


@inline
def forward(
    i: int,
    samples: Samples,
    triads: Triads,
    params: Parameters,
    frozen: np.ndarray,
    out: Activations,
) -> float:
    """Sample i's loss L, with its local derivatives. Middle nodes are read from `frozen`."""
    u, log_decay, lift, lifting = params
    intensity, g, triad = out
    x, candidates, table = samples.source[i], samples.candidates, triads.table
    width = candidates.shape[1]

    for k in range(width):  # the base rate; a candidate of −1 is none
        if candidates[i, k] >= 0:
            intensity[k] = -distance(u, x, u, candidates[i, k])

    for j in range(triads.indptr[i], triads.indptr[i + 1]):
        k = table[j, CANDIDATE]
        y = candidates[i, k]
        d_x = distance(u, x, frozen, table[j, X_MIDDLE])
        d_y = distance(u, y, frozen, table[j, Y_MIDDLE])
        decay_x, decay_y = math.exp(log_decay[x]), math.exp(log_decay[y])
        s_x, ds_drho_x = memory(triads.x_ages, j, decay_x)
        s_y, ds_drho_y = memory(triads.y_ages, j, decay_y)
        eta_x, deta_dd_x, deta_drho_x = leg(d_x, s_x, ds_drho_x, decay_x, lifting)
        eta_y, deta_dd_y, deta_drho_y = leg(d_y, s_y, ds_drho_y, decay_y, lifting)
        term = eta_x * eta_y if lifting else eta_x + eta_y
        intensity[k] += lift[table[j, TYPE]] * term

        dt_deta_x = eta_y if lifting else ONE  # step 3
        dt_deta_y = eta_x if lifting else ONE
        triad[j, T] = term
        triad[j, DT_DD_X], triad[j, DT_DRHO_X] = dt_deta_x * deta_dd_x, dt_deta_x * deta_drho_x
        triad[j, DT_DD_Y], triad[j, DT_DRHO_Y] = dt_deta_y * deta_dd_y, dt_deta_y * deta_drho_y

    likelihood = 1.0  # L = −log Π p, which takes one logarithm
    for k in range(width):
        if candidates[i, k] >= 0:
            sign = ONE if k == 0 else -ONE
            p = sigmoid(sign * intensity[k])
            likelihood *= p
            g[k] = samples.weight[i] * sign * (p - ONE)  # step 1: σ(λ) − 1, or σ(λ)
    return -samples.weight[i] * math.log(likelihood + 1e-300)


@inline
def backward(
    i: int,
    samples: Samples,
    triads: Triads,
    params: Parameters,
    deferred: DeferredUpdates,
    out: Activations,
    grad_lift: np.ndarray,
    learning_rate: float,
    decay_multiplier: float,
) -> None:
    """Take sample i's SGD step on u and ρ, with gradient clipping, and add to ∂L/∂a.

    A gradient in a squared distance d is a spring of strength 2 · learning rate · ∂L/∂d.
    """
    u, log_decay, lift, _ = params
    _, g, triad = out
    x, candidates, table = samples.source[i], samples.candidates, triads.table

    for k in range(candidates.shape[1]):
        if candidates[i, k] >= 0:  # ∂L/∂d = −g
            pull(u, x, candidates[i, k], clip(-TWO * learning_rate * g[k], HALF))

    for j in range(triads.indptr[i], triads.indptr[i + 1]):
        k = table[j, CANDIDATE]
        y = candidates[i, k]
        grad_lift[table[j, TYPE]] += g[k] * triad[j, T]  # step 2
        step = learning_rate * g[k] * lift[table[j, TYPE]]  # learning rate · ∂L/∂T
        spring_x = clip(TWO * step * triad[j, DT_DD_X], HALF)  # step 6
        spring_y = clip(TWO * step * triad[j, DT_DD_Y], HALF)
        pull_deferred(u, deferred, x, table[j, X_MIDDLE], table[j, X_LEG], spring_x)
        pull_deferred(u, deferred, y, table[j, Y_MIDDLE], table[j, Y_LEG], spring_y)
        step_x = clip(decay_multiplier * step * triad[j, DT_DRHO_X], HALF)  # step 7
        step_y = clip(decay_multiplier * step * triad[j, DT_DRHO_Y], HALF)
        log_decay[x] = clip(log_decay[x] - step_x, LOG_DECAY_LIMIT)
        log_decay[y] = clip(log_decay[y] - step_y, LOG_DECAY_LIMIT)


def attention(scores: np.ndarray) -> np.ndarray:
    """w = softmax(s)."""
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


def lift_forward(scores: np.ndarray, lifting: bool) -> np.ndarray:
    """Each type's factor a in λ: w as published; by default A·w = e^s, with the gain A = Σ e^s."""
    return np.exp(scores) if lifting else attention(scores)


def lift_backward(lift: np.ndarray, grad_lift: np.ndarray, lifting: bool) -> np.ndarray:
    """∂L/∂s from ∂L/∂a. Through the softmax it is w_j · (∂L/∂w_j − Σ_k w_k · ∂L/∂w_k)."""
    return lift * (grad_lift if lifting else grad_lift - (lift * grad_lift).sum())
