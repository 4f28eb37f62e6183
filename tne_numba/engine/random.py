"""Random numbers as a hash of (seed, counter): no state, so no order of threads can matter."""

from __future__ import annotations

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.rows import zero_rows


def derive(seed: int, *labels: int) -> int:
    """An independent non-negative 63-bit seed for the purpose that `labels` name."""
    return int(np.random.SeedSequence([seed, *labels]).generate_state(1, np.uint64)[0]) >> 1


@inline
def bits(seed: int, counter: int) -> int:
    """63 random bits, by the SplitMix64 finaliser (Steele, Lea and Flood 2014). Also a new seed."""
    x = np.uint64(seed) + (np.uint64(counter) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64((x ^ (x >> np.uint64(31))) >> np.uint64(1)))


@inline
def below(seed: int, counter: int, n: int) -> int:
    """A whole number in [0, n), for n < 2³¹."""
    return (bits(seed, counter) >> 31) * int(n) >> 32


@inline
def uniform(seed: int, counter: int) -> float:
    """A float64 in [0, 1)."""
    return (bits(seed, counter) >> 10) * 2.0**-53


@inline
def shuffle(values: np.ndarray, start: int, stop: int, seed: int) -> None:
    """Put `values[start:stop]` in random order."""
    for i in range(start + 1, stop):
        j = start + below(seed, i, i - start + 1)
        values[i], values[j] = values[j], values[i]


def random_rows(n_rows: int, n_components: int, seed: int, length: float = 1.0) -> np.ndarray:
    """Padded float32 vectors of norm about `length`. Row i depends on the seed and i alone."""
    rows = zero_rows(n_rows, n_components)
    _fill_uniform(rows, n_components, seed, length * (12 / n_components) ** 0.5)
    return rows


@kernel
def _fill_uniform(rows: np.ndarray, n_components: int, seed: int, width: float) -> None:
    for i in range(len(rows)):
        for column in range(n_components):
            rows[i, column] = width * (uniform(seed, i * n_components + column) - 0.5)
