"""Matrices of node vectors, and the few operations on their rows that all gradients are made of.

Rows are padded with zeros to whole cache lines. No operation here moves a zero column, so the
padding changes no result; `vectors[:, :n_components]` takes it off.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from tne_numba.engine.jit import inline
from tne_numba.engine.simd import SIMD_WIDTH, load, prefetch, prefetch_write, store, total


def zero_rows(n_rows: int, n_components: int, dtype: Any = np.float32) -> np.ndarray:
    """A zero matrix whose rows are padded to, and start on, 64-byte lines."""
    width = -(-n_components // SIMD_WIDTH) * SIMD_WIDTH
    memory = np.zeros(n_rows * width + SIMD_WIDTH, dtype=dtype)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + n_rows * width].reshape(n_rows, width)


def padded(values: np.ndarray, dtype: Any = None) -> np.ndarray:
    """A copy of `values` in the layout of `zero_rows`."""
    rows = zero_rows(len(values), values.shape[1], dtype or values.dtype)
    rows[:, : values.shape[1]] = values
    return rows


@inline
def distance(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    """The squared distance ‖a[i] − b[j]‖²."""
    gap = load(a, i, 0) - load(b, j, 0)
    squares = gap * gap
    for column in range(SIMD_WIDTH, a.shape[1], SIMD_WIDTH):
        gap = load(a, i, column) - load(b, j, column)
        squares = squares + gap * gap
    return total(squares)


@inline
def dot(a: np.ndarray, i: int, b: np.ndarray, j: int) -> float:
    """The inner product a[i] · b[j]."""
    products = load(a, i, 0) * load(b, j, 0)
    for column in range(SIMD_WIDTH, a.shape[1], SIMD_WIDTH):
        products = products + load(a, i, column) * load(b, j, column)
    return total(products)


@inline
def pull(vectors: np.ndarray, i: int, j: int, strength: float) -> None:
    """A spring: move rows i and j each `strength` of the way to the other (apart, if negative).

    For a loss L of d = ‖u_i − u_j‖², this is an SGD step with strength = 2 · learning rate · ∂L/∂d.
    Derived in docs/gradients/first-spring.md.
    """
    for column in range(0, vectors.shape[1], SIMD_WIDTH):
        u, v = load(vectors, i, column), load(vectors, j, column)
        move = strength * (v - u)
        store(vectors, i, column, u + move)
        store(vectors, j, column, v - move)


@inline
def pull_toward(a: np.ndarray, i: int, b: np.ndarray, j: int, strength: float) -> None:
    """One end of a spring: move a[i] `strength` of the way to b[j], which stays."""
    for column in range(0, a.shape[1], SIMD_WIDTH):
        u = load(a, i, column)
        store(a, i, column, u + strength * (load(b, j, column) - u))


@inline
def add_scaled(a: np.ndarray, i: int, b: np.ndarray, j: int, factor: float) -> None:
    """a[i] += factor · b[j]."""
    for column in range(0, a.shape[1], SIMD_WIDTH):
        store(a, i, column, load(a, i, column) + factor * load(b, j, column))


@inline
def prefetch_row(vectors: np.ndarray, i: int) -> None:
    """Prefetch a row that a later sample reads."""
    for column in range(0, vectors.shape[1], SIMD_WIDTH):
        prefetch(vectors, i * vectors.shape[1] + column)


@inline
def prefetch_row_write(vectors: np.ndarray, i: int) -> None:
    """Prefetch a row that a later sample writes."""
    for column in range(0, vectors.shape[1], SIMD_WIDTH):
        prefetch_write(vectors, i * vectors.shape[1] + column)
