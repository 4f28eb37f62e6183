"""Candidate triads: middle nodes that met both ends of a pair strictly before its time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tne_numba.engine.jit import inline
from tne_numba.engine.schedule import Batch
from tne_numba.graph.history import History, end_before

# Type 3a + b: the sender x's leg a and the receiver y's leg b are each OUT, IN or BOTH.
TYPE_NAMES = tuple(
    f"x{sender}m{receiver}y" for sender in ("→", "←", "↔") for receiver in ("←", "→", "↔")
)
# The columns of `Triads.table`.
X_LEG, Y_LEG, MIDDLE, TYPE, CANDIDATE = range(5)
_RECENCY = MIDDLE  # what that column holds while the lines are being ordered


class Search(NamedTuple):
    """The limits of the search."""

    max_triads: int  # H
    lookback: int  # how many of a node's latest events are searched
    open_only: bool  # whether two ends that have met within those events have no triads


class Triads(NamedTuple):
    """The triads of a batch: sample i's are lines `indptr[i]:indptr[i + 1]` of `table`.

    A line holds the source's and the candidate's last history entry with the middle node, that
    node, the type as seen from the event's sender, and the candidate's k.
    """

    indptr: np.ndarray
    table: np.ndarray


@inline
def candidate(batch: Batch, i: int, k: int) -> int:
    """Sample i's true target for k = 0, then its negatives."""
    return batch.target[i] if k == 0 else batch.negatives[i, k - 1]


@inline
def collect(
    history: History,
    search: Search,
    marks: np.ndarray,
    start: int,
    stop: int,
    y: int,
    tick: int,
    table: np.ndarray,
    first: int,
) -> int:
    """Walk back through y's events, keeping its most recent triads in order from line `first`."""
    last = end_before(history, y, tick)
    found, full = first, first + search.max_triads
    cutoff = -1  # once H are kept, the tick that a further one must beat
    for y_leg in range(last - 1, max(history.indptr[y], last - search.lookback) - 1, -1):
        middle = history.partner[y_leg]
        x_leg = marks[middle]
        if not start <= x_leg < stop:
            continue
        if history.tick[y_leg] <= cutoff:
            break
        recency = min(history.tick[x_leg], history.tick[y_leg])
        if recency <= cutoff or _is_kept(table, first, found, x_leg):
            continue
        found = min(found + 1, full)
        j = found - 1
        while j > first and table[j - 1, _RECENCY] < recency:
            for column in (X_LEG, Y_LEG, _RECENCY):
                table[j, column] = table[j - 1, column]
            j -= 1
        table[j, X_LEG], table[j, Y_LEG], table[j, _RECENCY] = x_leg, y_leg, recency
        if found == full:
            cutoff = table[full - 1, _RECENCY]
    return found


@inline
def _is_kept(table: np.ndarray, first: int, found: int, x_leg: int) -> bool:
    j = first
    while j < found and table[j, X_LEG] != x_leg:
        j += 1
    return j < found


@inline
def describe(
    history: History, table: np.ndarray, first: int, last: int, k: int, flipped: bool
) -> None:
    """Complete the lines that `collect` kept for candidate k."""
    for j in range(first, last):
        a, b = history.leg[table[j, X_LEG]], history.leg[table[j, Y_LEG]]
        table[j, MIDDLE] = history.partner[table[j, X_LEG]]
        table[j, TYPE] = 3 * b + a if flipped else 3 * a + b
        table[j, CANDIDATE] = k
