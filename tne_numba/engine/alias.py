"""Drawing in proportion to weights in constant time (Walker's alias method)."""

from __future__ import annotations

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.random import bits

_SURE = 2**31 - 1


def alias_table(
    weights: np.ndarray, values: np.ndarray | None = None, bounds: np.ndarray | None = None
) -> np.ndarray:
    """A table from which `draw` gives `values[i]` (by default i) in proportion to `weights[i]`.

    Each range `bounds[k]:bounds[k + 1]` is a distribution of its own; by default there is one.
    A row holds a value, its alias and the first one's probability, so a draw reads one cache line.
    """
    table = np.empty((len(weights), 3), dtype=np.int32)
    table[:, 0] = table[:, 1] = np.arange(len(weights)) if values is None else values
    table[:, 2] = _SURE
    edges = np.array([0, len(weights)] if bounds is None else bounds, dtype=np.int64)
    _pair_up(table, np.array(weights, dtype=np.float64), edges, np.empty(len(weights), np.int32))
    return table


@kernel
def _pair_up(table: np.ndarray, share: np.ndarray, bounds: np.ndarray, work: np.ndarray) -> None:
    for k in range(len(bounds) - 1):
        start, stop = bounds[k], bounds[k + 1]
        mass = 0.0
        for i in range(start, stop):
            mass += share[i]
        small_top, large_top = start, stop  # two stacks in `work`, growing toward each other
        for i in range(start, stop):
            share[i] = share[i] * (stop - start) / mass if mass > 0 else 1.0
            if share[i] < 1:
                work[small_top] = i
                small_top += 1
            else:
                large_top -= 1
                work[large_top] = i
        while small_top > start and large_top < stop:
            small, large = work[small_top - 1], work[large_top]
            table[small, 1] = table[large, 0]
            table[small, 2] = int(share[small] * _SURE)
            share[large] -= 1 - share[small]
            if share[large] < 1:
                work[small_top - 1] = large
                large_top += 1
            else:
                small_top -= 1


@inline
def draw(table: np.ndarray, start: int, stop: int, seed: int, counter: int) -> int:
    """One value from the distribution in rows `start:stop` of an `alias_table`."""
    random = bits(seed, counter)
    row = np.uint32(start + ((random >> 31) * int(stop - start) >> 32))
    return table[row, np.uint8(random & _SURE >= table[row, 2])]
