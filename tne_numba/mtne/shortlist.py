"""The first pass of the triad search: ruling out most candidates by a signature of their partners.

Most negatives share no partner with the source, and learning that from their histories would cost
more than the arithmetic of a step. The signatures lose no triad.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.schedule import Batch
from tne_numba.engine.simd import SIMD_WIDTH, prefetch
from tne_numba.graph.history import History, end_before
from tne_numba.mtne.triads import Search, Triads, candidate

# The columns of the shortlist. START:STOP is the source's stretch of history or, for a real event
# whose triads are known, their lines.
SAMPLE, K, NODE, START, STOP, TICK = range(6)
WORDS = 16  # of a signature: 1,024 bits
AHEAD = 4  # samples between fetching and using


class Index(NamedTuple):
    """What the search looks things up in."""

    history: History
    pair_tick: np.ndarray
    signatures: np.ndarray
    known: Triads  # of every real event, or empty
    stops: np.ndarray  # likewise: where its source's and its target's earlier history ends


@kernel
def find_stops(
    start: int, stop: int, source: np.ndarray, target: np.ndarray, index: Index, stops: np.ndarray
) -> None:
    """Fill `Index.stops` for a range of pairs."""
    for pair in range(start, stop):
        stops[pair, 0] = end_before(index.history, source[pair], index.pair_tick[pair])
        stops[pair, 1] = end_before(index.history, target[pair], index.pair_tick[pair])


@kernel
def sign_all(history: History, signatures: np.ndarray) -> None:
    """Give each node the signature of all its partners."""
    for node in range(len(signatures)):
        _sign(signatures, node, history, history.indptr[node], history.indptr[node + 1])


@inline
def _sign(signatures: np.ndarray, row: int, history: History, start: int, stop: int) -> None:
    """Set a bit for the partner of each entry. Nodes that share no bit share no partner."""
    for word in range(WORDS):
        signatures[row, word] = 0
    for entry in range(start, stop):
        partner = history.partner[entry]
        signatures[row, partner & (WORDS - 1)] |= 1 << (partner >> 4 & 63)


@kernel
def shortlist(
    batch: Batch, index: Index, search: Search, own: np.ndarray, listed: np.ndarray
) -> int:
    """List the candidates whose signature meets that of the source's latest partners."""
    history, signatures, known = index.history, index.signatures, index.known.indptr
    width, last, count = batch.negatives.shape[1] + 1, len(batch.source) - 1, 0
    first_unknown = 1 if len(known) else 0
    for i in range(len(batch.source)):
        soon, later = min(i + 1, last), min(i + AHEAD, last)
        prefetch(index.pair_tick, batch.pair[later])
        prefetch(known, batch.pair[later])
        prefetch(history.indptr, batch.source[later])
        if first_unknown:
            prefetch(index.stops, 2 * batch.pair[later])
            stop = index.stops[batch.pair[min(i + 2, last)], int(batch.flipped[min(i + 2, last)])]
            prefetch(history.partner, stop - 1)
            prefetch(history.partner, stop - SIMD_WIDTH)
        else:
            prefetch_history(history, history.indptr[batch.source[min(i + 2, last)]])
        for k in range(first_unknown, width):
            prefetch(signatures, candidate(batch, soon, k) * WORDS)
            prefetch(signatures, candidate(batch, soon, k) * WORDS + WORDS // 2)

        x, pair = batch.source[i], batch.pair[i]
        tick = index.pair_tick[pair]
        if first_unknown:
            stop = index.stops[pair, int(batch.flipped[i])]
        else:
            stop = end_before(history, x, tick)
        start = max(history.indptr[x], stop - search.lookback)
        if start == stop:
            continue
        # Lines are always written, and kept by the count: a branch could not be predicted.
        if first_unknown:
            _write(listed, count, i, 0, batch.target[i], known[pair], known[pair + 1], tick)
            count += int(known[pair] < known[pair + 1])
        _sign(own, 0, history, start, stop)
        for k in range(first_unknown, width):
            y, shared = candidate(batch, i, k), 0
            for word in range(WORDS):
                shared |= own[0, word] & signatures[max(y, 0), word]
            _write(listed, count, i, k, y, start, stop, tick)
            count += int((shared != 0) & (y >= 0))
    return count


@inline
def _write(
    listed: np.ndarray, line: int, i: int, k: int, y: int, start: int, stop: int, tick: int
) -> None:
    listed[line, SAMPLE], listed[line, K], listed[line, NODE] = i, k, y
    listed[line, START], listed[line, STOP], listed[line, TICK] = start, stop, tick


@inline
def prefetch_history(history: History, entry: int) -> None:
    """Start fetching the history from `entry` on."""
    prefetch(history.leg, entry)
    for ahead in range(0, 3 * SIMD_WIDTH, SIMD_WIDTH):
        prefetch(history.tick, entry + ahead)
        prefetch(history.partner, entry + ahead)
