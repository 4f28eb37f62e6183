"""The community term: linked nodes draw together, and unlinked ones keep a margin.

    L_c = Σ_pairs max(0, ξ_ij · g_ij · d(i,j) + γ)        g = +1 if linked, −1 if not

Derived in docs/gradients/bidne.md, "The community hinge".
"""

from __future__ import annotations

import numpy as np

from tne_numba.engine.jit import inline
from tne_numba.engine.scalars import ONE, ZERO


@inline
def influence(community: np.ndarray, i: int, j: int, alpha: float) -> float:
    """ξ_ij = 1 − α within a community and α across two. Community −1 is none."""
    return ONE - alpha if community[i] == community[j] and community[i] >= 0 else alpha


@inline
def hinge(d: float, g: float, xi: float, gamma: float) -> tuple[float, float]:
    """The loss max(0, ξ·g·d + γ) of one pair, and ∂L/∂d: ξ·g where the loss is positive, else 0."""
    loss = xi * g * d + gamma
    return (ZERO, ZERO) if loss <= ZERO else (loss, xi * g)
