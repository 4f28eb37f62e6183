"""Deferred updates: SGD steps for rows that belong to another block.

A block owns its nodes' rows, but a node's past partner may lie in any part. A step reads such a
row from a frozen copy and records its update, in a place that is the block's alone, so nothing
races. When the epoch ends, `apply_deferred` adds the updates to the rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.rows import padded, prefetch_row_write, pull_toward
from tne_numba.engine.simd import SIMD_WIDTH, load, store
from tne_numba.engine.workers import Workers

_CHUNK = 2**21  # entries a kernel call, so that Ctrl-C is prompt


class DeferredUpdates(NamedTuple):
    """Updates in CSR form. Entry j, from `indptr[a]` up to `indptr[a + 1]`, stands for

        u[row[j]] += step[j] · anchors[a] − shrink[j] · u[row[j]]

    For a spring to the anchor, `shrink` is `step`.
    """

    indptr: np.ndarray  # int32
    row: np.ndarray  # int32
    step: np.ndarray
    shrink: np.ndarray
    anchors: np.ndarray


def deferred_springs(vectors: np.ndarray, indptr: np.ndarray, other: np.ndarray) -> DeferredUpdates:
    """A spring of no strength for each entry of a CSR graph. Its anchors are the frozen copy."""
    strength = np.zeros(len(other), dtype=vectors.dtype)
    return DeferredUpdates(indptr, other, strength, strength, padded(vectors))


@inline
def pull_deferred(
    vectors: np.ndarray, springs: DeferredUpdates, i: int, j: int, entry: int, strength: float
) -> None:
    """`pull` along row i's `entry`, whose other end is j: i moves now, and j when it is applied."""
    pull_toward(vectors, i, springs.anchors, j, strength)
    springs.step[entry] += strength


def freeze(vectors: np.ndarray, frozen: np.ndarray, workers: Workers) -> None:
    """Bring the frozen copy up to date."""

    def copy(start: int, stop: int) -> None:
        frozen[start:stop] = vectors[start:stop]

    workers.ranges(copy, len(vectors), grain=max(16384, len(vectors) // 64))


def apply_deferred(
    vectors: np.ndarray, records: Sequence[DeferredUpdates], max_step: float, workers: Workers
) -> None:
    """Apply the updates and clear them.

    A hub collects many, so they are clipped: a row's steps are scaled down to add up to at most
    `max_step`. Each row takes its updates in one order, however the threads share the rows.
    """
    norm = np.zeros(len(vectors), dtype=vectors.dtype)

    def apply(start: int, stop: int) -> None:
        for updates in records:
            _add_norms(start, stop, updates, norm)
        norm[start:stop] = max_step / np.maximum(norm[start:stop], max_step)
        for updates in records:
            cuts = updates.indptr.searchsorted(range(0, len(updates.row), _CHUNK)).tolist()
            for first, last in zip(cuts, [*cuts[1:], len(updates.indptr) - 1], strict=False):
                if not workers.stopping.is_set():
                    _apply(start, stop, first, last, updates, norm, vectors)

    workers.ranges(apply, len(vectors), grain=max(4096, -(-len(vectors) // workers.count)))
    for updates in records:
        updates.step[:] = updates.shrink[:] = 0


@kernel
def _add_norms(start: int, stop: int, updates: DeferredUpdates, norm: np.ndarray) -> None:
    for j in range(len(updates.row)):
        if (updates.step[j] != 0) & (start <= updates.row[j]) & (updates.row[j] < stop):
            norm[updates.row[j]] += abs(updates.step[j])


@kernel
def _apply(
    start: int,
    stop: int,
    first: int,
    last: int,
    updates: DeferredUpdates,
    scale: np.ndarray,
    vectors: np.ndarray,
) -> None:
    """Update the rows `start:stop` from the anchors `first:last`."""
    for a in range(first, last):
        for j in range(updates.indptr[a], updates.indptr[a + 1]):
            i, soon = updates.row[j], min(j + 8, len(updates.row) - 1)
            if updates.step[soon] != 0 and start <= updates.row[soon] < stop:
                prefetch_row_write(vectors, updates.row[soon])
            if (updates.step[j] != 0 or updates.shrink[j] != 0) and start <= i < stop:
                step, shrink = scale[i] * updates.step[j], scale[i] * updates.shrink[j]
                for column in range(0, vectors.shape[1], SIMD_WIDTH):
                    u, anchor = load(vectors, i, column), load(updates.anchors, a, column)
                    store(vectors, i, column, u + step * anchor - shrink * u)
