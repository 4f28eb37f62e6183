"""Sorting events by time, source, target and weight, quickly and in little memory."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

_PIECE_BITS = 20


def sort_events(
    source: np.ndarray, target: np.ndarray, time: np.ndarray, *numbers: np.ndarray
) -> list[np.ndarray]:
    """The columns as new arrays, sorted by time, source, target and then the float32 `numbers`."""
    columns = [source, target, time, *numbers]
    if (time[1:] >= time[:-1]).all():
        columns = [column.copy() for column in columns]
    else:
        order = _time_order(time)
        columns = [column[order] for column in columns]
    source, target, time, *rest = columns
    is_new = np.ones(len(time), dtype=bool)
    np.not_equal(time[1:], time[:-1], out=is_new[1:])
    if not is_new.all():
        _sort_ties(is_new, source, target, rest)
    return columns


def _time_order(time: np.ndarray) -> np.ndarray:
    if time.dtype.kind == "i" and int(time.max()) - int(time.min()) < 2**16:
        return np.argsort((time - time.min()).astype(np.uint16), kind="stable")  # a radix sort
    return np.argsort(time)


def _sort_ties(
    is_new: np.ndarray, source: np.ndarray, target: np.ndarray, numbers: list[np.ndarray]
) -> None:
    """Sort, in place, the events that share a time. `is_new` marks the first of each time.

    A piece of the events holds so few times that (time's rank, source, target) fits one int64,
    and plain numbers sort many times faster than `np.lexsort` sorts three columns.
    """
    bits = int(max(source.max(), target.max())).bit_length()
    times_a_piece = 1 << min(_PIECE_BITS, 63 - 2 * bits)
    cuts = [*np.flatnonzero(is_new)[::times_a_piece].tolist(), len(is_new)]
    for start, stop in pairwise(cuts):
        piece = slice(start, stop)
        key = is_new[piece].astype(np.int64)
        key[0] = 0
        np.cumsum(key, out=key)
        for ends in (source, target):
            key <<= bits
            key |= ends[piece]
        if numbers:
            order = _tie_order(key, [column[piece] for column in numbers])
            for column in numbers:
                column[piece] = column[piece][order]
        key.sort()
        for ends in (target, source):
            np.bitwise_and(key, (1 << bits) - 1, out=ends[piece], casting="unsafe")
            key >>= bits


def _tie_order(key: np.ndarray, numbers: list[np.ndarray]) -> np.ndarray:
    """The permutation that sorts by `key`, then by the bits of each float32 column in turn."""
    order = np.argsort(key)
    key = key[order]
    for column in numbers:  # positive floats sort as their bits do
        rank = np.cumsum(np.diff(key, prepend=key[0]) != 0)
        key = rank << 32 | column[order].view(np.uint32)
        within = np.argsort(key, kind="stable")
        order, key = order[within], key[within]
    return order
