"""Sets of unordered node pairs, each held as sorted int64 keys: low row × 2³² + high row."""

from __future__ import annotations

import numpy as np
from scipy import sparse

ATTEMPTS = 50  # rounds of drawing, after which a network counts as having no non-edge to give


def keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The key of each pair of rows, in either order."""
    return (np.minimum(first, second).astype(np.int64) << 32) | np.maximum(first, second)


def ends(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The low and the high row of each key."""
    return pairs >> 32, pairs & 0xFFFFFFFF


def edges(adjacency: sparse.csr_array) -> np.ndarray:
    """The sorted keys of a symmetric matrix's pairs, without self-loops."""
    return weighted_edges(adjacency)[0]


def weighted_edges(adjacency: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The keys that `edges` gives, and the weight of each."""
    upper = sparse.triu(adjacency.sorted_indices(), k=1, format="coo")
    return keys(upper.row, upper.col), upper.data.astype(np.float32)


def among(pairs: np.ndarray, sorted_keys: np.ndarray) -> np.ndarray:
    """Which of `pairs` are in `sorted_keys`."""
    if not len(sorted_keys):
        return np.zeros(len(pairs), dtype=bool)
    return sorted_keys.take(np.searchsorted(sorted_keys, pairs), mode="clip") == pairs


def at_most(count: int, items: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`count` of the items at random, or all there are, in their order."""
    if len(items) <= count:
        return items
    return items[np.sort(rng.choice(len(items), count, replace=False))]


def gaps(vectors: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Both papers' features of a pair: |u_i − u_j|."""
    low, high = ends(pairs)
    return np.abs(vectors[low] - vectors[high])
