"""Skip-gram with negative sampling (Mikolov et al. 2013): the loss of DeepWalk, node2vec and LINE.

For a node x with vector u, a context y and negatives n, each with a context vector c:

    loss = −log σ(u_x · c_y) − Σ_n log σ(−u_x · c_n)

With g = σ(u_x · c) − [c is the true context], ∂loss/∂c = g u_x and ∂loss/∂u_x = Σ g c.
"""

from __future__ import annotations

import math

import numpy as np

from tne_numba.baselines.sampling import Sampled
from tne_numba.engine import Batch, dot, inline, kernel, sigmoid
from tne_numba.engine.rows import prefetch_row_write
from tne_numba.engine.simd import SIMD_WIDTH, load, store

_AHEAD = 3  # samples between asking for a row and using it


class SkipGram(Sampled):
    """The loss above. `contexts` may be `vectors` itself, which is LINE's first order."""

    def __init__(self, vectors: np.ndarray, contexts: np.ndarray) -> None:
        self.vectors, self.contexts = vectors, contexts

    def step(self, batch: Batch, learning_rate: float, shared: np.ndarray) -> float:
        ends = np.column_stack([batch.target, batch.negatives])
        grad = np.empty(ends.shape[1], self.vectors.dtype)
        return _step(self.vectors, self.contexts, batch.source, ends, learning_rate, grad)


@kernel
def _step(
    vectors: np.ndarray,
    contexts: np.ndarray,
    source: np.ndarray,
    ends: np.ndarray,
    learning_rate: float,
    grad: np.ndarray,
) -> float:
    """Each row of `ends` is a true context and then its negatives, with −1 for none."""
    loss, likelihood = 0.0, 1.0
    for i in range(len(source)):
        ahead = min(i + _AHEAD, len(source) - 1)
        prefetch_row_write(vectors, source[ahead])
        x = source[i]
        for k in range(len(grad)):
            prefetch_row_write(contexts, ends[ahead, k])
            grad[k] = dot(vectors, x, contexts, ends[i, k]) if ends[i, k] >= 0 else 0
        for k in range(len(grad)):
            if ends[i, k] >= 0:
                p = sigmoid(grad[k] if k == 0 else -grad[k])
                grad[k] = p - 1 if k == 0 else 1 - p
                likelihood *= np.float64(p)
                if likelihood < 1e-200:  # one logarithm serves hundreds of terms
                    loss, likelihood = loss - math.log(likelihood), 1.0
        for k in range(len(grad)):
            if ends[i, k] >= 0:
                _exchange(vectors, x, contexts, ends[i, k], -learning_rate * grad[k])
    return loss - math.log(likelihood)


@inline
def _exchange(a: np.ndarray, i: int, b: np.ndarray, j: int, factor: float) -> None:
    """Add `factor` times each of a[i] and b[j] to the other: the step for their inner product."""
    for column in range(0, a.shape[1], SIMD_WIDTH):
        u, c = load(a, i, column), load(b, j, column)
        store(a, i, column, u + factor * c)
        store(b, j, column, c + factor * u)
