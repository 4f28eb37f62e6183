"""Springs that reach outside a block.

A block owns its nodes' rows, but a node's past partner may lie in any part. A step reads such a
partner from a copy frozen when the epoch began, moves its own end of the spring at once, and
leaves the far end's move as a number on the history entry that joins them. That entry is the
block's alone, so nothing races. Between epochs each node takes the moves left for it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.rows import padded, pull_toward
from tne_numba.engine.workers import Workers
from tne_numba.graph.history import History

_MAX_PULL = 0.5  # springs saved up over an epoch move a node at most half way to its partners


class Tension(NamedTuple):
    """The frozen vectors, and the strength owed on each history entry."""

    frozen: np.ndarray
    owed: np.ndarray


def slack(vectors: np.ndarray, history: History) -> Tension:
    """A frozen copy of `vectors`, with nothing owed."""
    return Tension(padded(vectors), np.zeros(len(history.partner), dtype=vectors.dtype))


@inline
def pull_partner(
    vectors: np.ndarray, tension: Tension, node: int, partner: int, entry: int, strength: float
) -> None:
    """`pull` between `node` and the `partner` of its history `entry`, who moves in `release`."""
    pull_toward(vectors, node, tension.frozen, partner, strength)
    tension.owed[entry] += strength


def release(vectors: np.ndarray, tension: Tension, history: History, workers: Workers) -> None:
    """Freeze the vectors anew, and make the moves that are owed."""
    grain = max(4096, len(vectors) // 64)
    workers.ranges(_freeze, len(vectors), vectors, tension.frozen, grain=grain)
    workers.ranges(_release, len(vectors), vectors, tension, history, grain=grain)


def _freeze(start: int, stop: int, vectors: np.ndarray, frozen: np.ndarray) -> None:
    frozen[start:stop] = vectors[start:stop]


@kernel
def _release(
    start: int, stop: int, vectors: np.ndarray, tension: Tension, history: History
) -> None:
    for node in range(start, stop):
        first, last = history.indptr[node], history.indptr[node + 1]
        load = 0.0
        for entry in range(first, last):
            load += abs(tension.owed[history.twin[entry]])
        if load == 0:
            continue
        share = min(1.0, _MAX_PULL / load)
        for entry in range(first, last):
            strength = share * tension.owed[history.twin[entry]]
            if strength != 0:
                pull_toward(vectors, node, tension.frozen, history.partner[entry], strength)
                tension.owed[history.twin[entry]] = 0
