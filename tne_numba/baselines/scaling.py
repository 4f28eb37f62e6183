"""Putting weights and vectors on a scale that the methods can work with."""

from __future__ import annotations

import numpy as np
from scipy import sparse


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """The rows scaled to length 1, so that distance ranks as the cosine does. Zero rows stay."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    return vectors / np.maximum(lengths, 1e-30).astype(vectors.dtype)[:, None]


def damped(graph: sparse.csr_array) -> sparse.csr_array:
    """The graph with weights log₂(1 + w / median), so that a few heavy pairs do not rule it."""
    weight = graph.data.astype(np.float64)
    weight = np.log1p(weight / np.median(weight)) / np.log(2)
    return sparse.csr_array((weight, graph.indices, graph.indptr), shape=graph.shape)
