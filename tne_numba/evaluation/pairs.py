"""Sets of unordered node pairs, each held as sorted int64 keys: low row × 2³² + high row."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from tne_numba.evaluation.classifier import TooFewSamplesError

MIN_SAMPLES = 20  # pairs of each kind; with fewer, a score would be noise
ATTEMPTS = 50  # rounds of drawing, after which a network counts as having no non-edge to give


def keys(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The key of each pair of rows, in either order."""
    return (np.minimum(first, second).astype(np.int64) << 32) | np.maximum(first, second)


def ends(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The low and the high row of each key."""
    return pairs >> 32, pairs & 0xFFFFFFFF


def edges(adjacency: sparse.csr_array) -> np.ndarray:
    """The sorted keys of a symmetric matrix's pairs, without self-loops."""
    upper = sparse.triu(adjacency, k=1, format="coo")
    return np.sort(keys(upper.row, upper.col))


def among(pairs: np.ndarray, sorted_keys: np.ndarray) -> np.ndarray:
    """Which of `pairs` are in `sorted_keys`."""
    if not len(sorted_keys):
        return np.zeros(pairs.shape, dtype=bool)
    return sorted_keys.take(np.searchsorted(sorted_keys, pairs), mode="clip") == pairs


def at_most(count: int, items: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`count` of the items at random, or all there are, in their order."""
    if len(items) <= count:
        return items
    return items[np.sort(rng.choice(len(items), count, replace=False))]


def two_classes(count: int) -> np.ndarray:
    """The classes of `count` pairs of one kind followed by as many of the other."""
    if count < MIN_SAMPLES:
        raise TooFewSamplesError(
            f"it needs {MIN_SAMPLES} pairs of each kind, and there are {count}"
        )
    return np.repeat([0, 1], count)


def abs_differences(vectors: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Both papers' features of a pair: |u_i − u_j|."""
    low, high = ends(pairs)
    return np.abs(vectors[low] - vectors[high])
