"""A vector's two parts: a slow one for lasting structure, and a fast one for today's edges.

One hinge cannot serve both. Telling a snapshot's edges from its non-edges takes many negatives,
and they scatter a community anew in each snapshot. So each part has a hinge of its own. The slow
part remembers old edges, draws one negative and has a wider margin, so it leads in any distance.
The published model has no slow part. See docs/gradients/bidne.md, "Two parts of a vector".
"""

from __future__ import annotations

from typing import Any

import numpy as np

from tne_numba.engine.jit import inline
from tne_numba.engine.random import random_rows
from tne_numba.engine.rows import zero_rows
from tne_numba.engine.scalars import HALF, ZERO, clip
from tne_numba.engine.simd import SIMD_WIDTH, load, store, total

SLOW_MARGIN: Any = np.float32(16)  # times γ


class Layout:
    """Where the parts lie in a training row. Each is padded to whole cache lines.

    Attributes:
        split: The column at which the fast part starts.
    """

    def __init__(self, n_components: int, slow_share: float) -> None:
        self.n_components, self.n_slow = n_components, int(n_components * slow_share + 1e-9)
        self.split = -(-self.n_slow // SIMD_WIDTH) * SIMD_WIDTH
        self.end = self.split + n_components - self.n_slow

    def random(self, n_rows: int, seed: int, length: float) -> np.ndarray:
        """Random training rows of about `length`."""
        rows = random_rows(n_rows, self.end, seed, length * (self.end / self.n_components) ** 0.5)
        rows[:, self.n_slow : self.split] = 0
        return rows

    def widen(self, vectors: np.ndarray) -> np.ndarray:
        """Vectors as training rows."""
        rows = zero_rows(len(vectors), self.end, vectors.dtype)
        rows[:, : self.n_slow] = vectors[:, : self.n_slow]
        rows[:, self.split : self.end] = vectors[:, self.n_slow :]
        return rows

    def narrow(self, rows: np.ndarray) -> np.ndarray:
        """Training rows as vectors: a copy without the padding."""
        return np.hstack([rows[:, : self.n_slow], rows[:, self.split : self.end]])


@inline
def part_distance(u: np.ndarray, i: int, j: int, first: int, last: int) -> float:
    """d(i,j) over the columns `first:last`."""
    squares = ZERO * load(u, i, 0)
    for column in range(first, last, SIMD_WIDTH):
        gap = load(u, i, column) - load(u, j, column)
        squares = squares + gap * gap
    return total(squares)


@inline
def part_pull(
    u: np.ndarray, i: int, j: int, first: int, last: int, n_active: int, strength: float
) -> None:
    """`engine.pull` over the columns `first:last`. Rows from `n_active` on are silent and stay.

    At a strength of ½ the two ends meet, so none is greater.
    """
    strength = clip(strength, HALF)
    of_i, of_j = strength if i < n_active else ZERO, strength if j < n_active else ZERO
    for column in range(first, last, SIMD_WIDTH):
        a, b = load(u, i, column), load(u, j, column)
        store(u, i, column, a + of_i * (b - a))
        store(u, j, column, b - of_j * (b - a))
