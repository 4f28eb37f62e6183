"""The conditional logit: a softmax over alternatives that share one weight for each feature.

    P(i chooses c) = softmax_c(w · x[i, c] + offset[i, c])

It has so few parameters that Newton's method fits it in a few passes, from few samples.
"""

from __future__ import annotations

import numpy as np
from scipy.special import log_softmax

_MAX_STEPS = 50
_TOLERANCE = 1e-5  # of the expected gain in log-likelihood, per sample


def fit_conditional_logit(
    features: np.ndarray,
    chosen: np.ndarray,
    prior: np.ndarray,
    penalty: float | np.ndarray,
    offset: float | np.ndarray = 0.0,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """The w that minimises −Σ log P(chosen) + penalty/2 · ‖w − prior‖².

    Args:
        features: Of shape (samples, alternatives, features).
        chosen: The alternative that each sample chose.
        prior: The weights to shrink towards, and the answer where there are no samples.
        penalty: The strength of that shrinkage, for all weights or for each.
        offset: Added to the logits; −inf marks an alternative that a sample does not have.
        start: Where the search begins; by default at the prior.
    """
    n, _, width = features.shape
    flat, samples = features.reshape(-1, width), np.arange(n)
    observed = features[samples, chosen].sum(axis=0, dtype=np.float64)

    def forward(w: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (flat @ w.astype(flat.dtype)).reshape(features.shape[:2]) + offset
        log_p = log_softmax(logits, axis=1)
        shrinkage = np.sum(penalty * (w - prior) ** 2) / 2
        return shrinkage - log_p[samples, chosen].sum(dtype=np.float64), np.exp(log_p)

    w = np.array(prior if start is None or not n else start, dtype=np.float64)
    if not n:
        return w
    loss, p = forward(w)
    for _ in range(_MAX_STEPS):
        # The gradient is expected minus observed features; the Hessian is their covariance.
        p = p.astype(flat.dtype, copy=False)
        expected = (p[:, None, :] @ features)[:, 0]
        spread = ((features - expected[:, None]) * np.sqrt(p)[..., None]).reshape(-1, width)
        gradient = expected.sum(axis=0, dtype=np.float64) - observed + penalty * (w - prior)
        step = np.linalg.solve(spread.T @ spread + penalty * np.eye(width), gradient)
        while gradient @ step > _TOLERANCE * n and (trial := forward(w - step))[0] > loss:
            step /= 2
        if not gradient @ step > _TOLERANCE * n:
            break
        w, (loss, p) = w - step, trial
    return w
