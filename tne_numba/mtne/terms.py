"""The pieces of MTNE's intensity, each returned with its derivatives.

Derived in docs/gradients/mtne.md, with the same symbols.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tne_numba.engine.jit import inline
from tne_numba.engine.scalars import ONE, ZERO
from tne_numba.graph.history import History

_FORGOTTEN = np.float32(30)  # e^−30 is nothing beside 1, and keeps float32 from going subnormal


@inline
def memory(
    history: History, clock: np.ndarray, entry: int, now: float, decay: float, max_repeats: int
) -> tuple[float, float]:
    """S = Σ exp(−δ·Δ) over a pair's latest events, and ∂S/∂ρ = −Σ δ·Δ·exp(−δ·Δ), for δ = e^ρ."""
    total = slope = ZERO * decay
    for _ in range(max_repeats):
        exponent: Any = decay * np.float32(now - clock[history.tick[entry]])
        if exponent > _FORGOTTEN:
            break
        kappa = math.exp(-exponent)
        total += kappa
        slope -= exponent * kappa
        entry = history.previous[entry]
        if entry < 0:
            break
    return total, slope


@inline
def published_leg(d: float, s: float, ds_drho: float) -> tuple[float, float, float]:
    """The paper's leg η = −d·S, with ∂η/∂d and ∂η/∂ρ. A triad is the sum of its two legs."""
    return -d * s, -s, -d * ds_drho


@inline
def lifting_leg(d: float, s: float, ds_drho: float, decay: float) -> tuple[float, float, float]:
    """The default leg η = c·r, with ∂η/∂d and ∂η/∂ρ. A triad is the product of its two legs.

    Closeness c = 1 / (1 + d) and recency r = δS / (1 + δS) both lie in [0, 1]. The factor δ gives
    each event's kernel unit area, so a node cannot gain by merely never forgetting.
    """
    c = ONE / (ONE + d)
    rest = ONE / (ONE + decay * s)
    r = decay * s * rest
    return c * r, -c * c * r, c * rest * rest * decay * (s + ds_drho)


def attention(scores: np.ndarray) -> np.ndarray:
    """w = softmax(s)."""
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


def type_lifts(scores: np.ndarray, lifting: bool) -> np.ndarray:
    """Each type's factor a in λ: w as published; by default A·w = e^s, with the gain A = Σ e^s."""
    return np.exp(scores) if lifting else attention(scores)


def score_gradient(lifts: np.ndarray, by_lift: np.ndarray, lifting: bool) -> np.ndarray:
    """∂L/∂s from ∂L/∂a. Through the softmax it is w_j · (∂L/∂w_j − Σ_k w_k · ∂L/∂w_k)."""
    return lifts * (by_lift if lifting else by_lift - (lifts * by_lift).sum())
