"""The small network that the baselines' cases share."""

from __future__ import annotations

import numpy as np

from tne_numba.engine import Batch
from tne_numba.graph.events import Events

N_NODES, N_COMPONENTS = 6, 3
# (source, target, time). Pairs repeat, times tie, triads close, and node 1 is silent at time 2.
EVENTS = [
    *[(0, 1, 0), (0, 2, 0), (0, 2, 0), (1, 3, 0), (2, 3, 0)],
    *[(0, 1, 1), (0, 3, 1), (1, 4, 1), (2, 3, 1), (3, 4, 1)],
    *[(0, 2, 2), (0, 4, 2), (2, 5, 2), (4, 5, 2)],
    *[(0, 5, 3), (1, 2, 3), (1, 5, 3), (3, 4, 3)],
]


def events() -> Events:
    """`EVENTS`, in their order and with ids that are their rows."""
    source, target, time = np.transpose(EVENTS)
    return Events(np.arange(N_NODES), source.astype(np.int32), target.astype(np.int32), time.copy())


def normal(seed: int, *shape: int) -> np.ndarray:
    """Values small enough that no σ saturates."""
    return np.random.default_rng(seed).normal(0, 0.5, shape)


def batch(
    source: np.ndarray, target: np.ndarray, n_nodes: int, n_negatives: int, both_ways: bool = True
) -> Batch:
    """Every pair with seeded negatives, as the engine would hand them to a step."""
    ways = 1 + both_ways
    pair, flipped = np.divmod(np.arange(ways * len(source), dtype=np.int32), ways)
    x, y = np.array([source, target], dtype=np.int32)[[flipped, 1 - flipped], pair]
    negatives = np.random.default_rng(0).integers(n_nodes, size=(len(x), n_negatives), dtype="i4")
    negatives[(negatives == x[:, None]) | (negatives == y[:, None])] = -1
    return Batch(pair, x, y, flipped == 1, negatives, 0)


def gap(u: np.ndarray, i: int, j: int) -> float:
    """d(i,j)."""
    return np.sum((u[i] - u[j]) ** 2)


def logistic(x: np.ndarray | float) -> np.ndarray:
    """σ(x)."""
    return 1 / (1 + np.exp(-x))
