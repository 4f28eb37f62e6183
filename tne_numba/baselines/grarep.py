"""GraRep (Cao, Lu and Xu, CIKM 2015): factors of the k-step transition matrices.

With P the transition matrix and Γ the column sums of P^k, step k gives U √Σ from the SVD of

    X_ij = max(0, log(P^k_ij / Γ_j) − log(n_negatives / n))
"""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Future
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from tne_numba.base.embedding import EmbeddingModel
from tne_numba.base.params import Rule, whole
from tne_numba.baselines.blas import serial_blas
from tne_numba.baselines.scaling import unit_rows
from tne_numba.engine import Trainer, inline, kernel
from tne_numba.engine.random import derive
from tne_numba.engine.workers import Workers
from tne_numba.graph.events import Events


class GraRep(EmbeddingModel):
    """Vectors made of one unit-norm part for each number of steps from 1 to `n_steps`.

    Time and direction are ignored.

    Args:
        n_components: The embedding dimension; the steps share it evenly.
        n_steps: The highest power of the transition matrix.
        max_entries: How many of its largest entries each row of a power keeps.
        n_negatives: The negatives of the skip-gram loss that the factorisation stands for.
        random_state: The seed of the randomised SVD.
        n_jobs: Threads; -1 is one a core. The result does not depend on it.
        verbose: Whether to show progress.
    """

    _rules: ClassVar[dict[str, Rule]] = {"n_steps": whole(1, 100), "max_entries": whole(1)}

    def __init__(
        self,
        n_components: int = 64,
        *,
        n_steps: int = 4,
        max_entries: int = 100,
        n_negatives: int = 1,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.n_steps = n_steps
        self.max_entries = max_entries
        self.n_negatives = n_negatives
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _fit(self, events: Events, trainer: Trainer) -> None:
        widths = np.diff(self.n_components * np.arange(self.n_steps + 1) // self.n_steps)
        powers = transition_powers(events.adjacency(), self.max_entries, trainer)
        tasks: list[Future[np.ndarray]] = []
        with serial_blas(), trainer.progress(self.n_steps, "steps") as bar:
            for width, power in zip(widths.tolist(), powers, strict=False):
                seed = derive(trainer.seed, len(tasks)) % 2**32
                tasks.append(trainer.submit(_factor, power, width, self.n_negatives, seed))
                tasks[-1].add_done_callback(lambda _: bar.update())
            self.embedding_ = np.hstack([task.result() for task in tasks])
        self.loss_curve_ = np.empty(0)

    def _memory(self, events: Events) -> int:
        entries = events.n_nodes * min(self.max_entries, events.n_nodes)
        return super()._memory(events) + (32 + 8 * self.n_steps) * entries


def _factor(power: sparse.csr_array, width: int, n_negatives: int, seed: int) -> np.ndarray:
    """U √Σ of the shifted logarithm, with unit rows. Columns past the rank stay zero."""
    n = power.shape[0]
    vectors = np.zeros((n, width), dtype=np.float32)
    shifted = power.copy()
    expected = np.bincount(power.indices, power.data, n) * n_negatives / n
    shifted.data = np.log(np.maximum(power.data / expected[power.indices], 1), dtype=np.float32)
    shifted.eliminate_zeros()
    if width and shifted.nnz:
        left, values, _ = randomized_svd(shifted, min(width, n), n_iter=4, random_state=seed)
        vectors[:, : len(values)] = left * np.sqrt(values)
    return unit_rows(vectors)


class _Rows(NamedTuple):
    """A sparse matrix whose row i is entries start[i]:stop[i]."""

    start: np.ndarray
    stop: np.ndarray
    column: np.ndarray
    value: np.ndarray


def transition_powers(
    adjacency: sparse.csr_array, max_entries: int, workers: Workers
) -> Iterator[sparse.csr_array]:
    """P, P², P³, …, where each row keeps its `max_entries` largest entries."""
    n = adjacency.shape[0]
    indptr, column = adjacency.indptr.astype(np.int64), adjacency.indices.astype(np.int32)
    strength = np.repeat(np.bincount(column, adjacency.data), np.diff(indptr))
    full = _Rows(indptr[:-1], indptr[1:], column, (adjacency.data / strength).astype(np.float32))
    rows = np.arange(n)
    identity = _Rows(rows, rows + 1, rows.astype(np.int32), np.ones(n, np.float32))
    power = step = _pruned_product(identity, full, min(max_entries, n), workers)
    while True:
        used = power.value > 0
        indptr = np.concatenate([[0], np.cumsum(power.stop - power.start)])
        yield sparse.csr_array((power.value[used], power.column[used], indptr), shape=(n, n))
        power = _pruned_product(power, step, min(max_entries, n), workers)


def _pruned_product(left: _Rows, right: _Rows, keep: int, workers: Workers) -> _Rows:
    n = len(left.start)
    start = np.arange(n) * keep
    out = _Rows(start, start.copy(), np.empty(n * keep, np.int32), np.zeros(n * keep, np.float32))

    def multiply(first: int, last: int) -> None:
        sums, work = np.zeros((2, n + 1), np.float32)
        _multiply(first, last, left, right, keep, out, sums, work, np.empty(n + 1, np.int32))

    workers.ranges(multiply, n)
    return out


@kernel
def _multiply(
    first: int,
    last: int,
    left: _Rows,
    right: _Rows,
    keep: int,
    out: _Rows,
    sums: np.ndarray,
    work: np.ndarray,
    touched: np.ndarray,
) -> None:
    """Rows `first:last` of the product, one at a time, so that no unpruned matrix ever exists."""
    for row in range(first, last):
        count = 0
        for a in range(left.start[row], left.stop[row]):
            middle, share = left.column[a], left.value[a]
            for b in range(right.start[middle], right.stop[middle]):
                column, term = right.column[b], share * right.value[b]
                touched[count] = column
                count += (sums[column] == 0) & (term > 0)
                sums[column] += term
        for k in range(count):
            work[k] = sums[touched[k]]
        least = _largest(work, count, keep) if count > keep else 0.0
        ties = keep
        for k in range(count):
            ties -= sums[touched[k]] > least
        for k in range(count):
            value, sums[touched[k]] = sums[touched[k]], 0
            if value > least or (value == least and ties > 0):
                ties -= value == least
                out.column[out.stop[row]], out.value[out.stop[row]] = touched[k], value
                out.stop[row] += 1


@inline
def _largest(values: np.ndarray, count: int, rank: int) -> float:
    """The `rank`-th largest of `values[:count]`, which it reorders (Hoare's selection)."""
    low, high = 0, count - 1
    while low < high:
        pivot, i, j = values[rank - 1], low, high
        while i <= j:
            while values[i] > pivot:
                i += 1
            while values[j] < pivot:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i, j = i + 1, j - 1
        low, high = (i if j < rank - 1 else low), (j if i > rank - 1 else high)
    return values[rank - 1]
