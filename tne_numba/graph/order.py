"""Sorting events by time, source, target and weight, quickly and in little memory."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

_PIECE_BITS = 20


def sort_events(
    source: np.ndarray, target: np.ndarray, time: np.ndarray, weight: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None]:
    """The four columns, sorted by time first and then by the others, as new arrays."""
    if (time[1:] >= time[:-1]).all():
        source, target, time = source.copy(), target.copy(), time.copy()
        weight = None if weight is None else weight.copy()
    else:
        order = _time_order(time)
        source, target, time = source[order], target[order], time[order]
        weight = None if weight is None else weight[order]
    is_new = np.ones(len(time), dtype=bool)
    np.not_equal(time[1:], time[:-1], out=is_new[1:])
    if not is_new.all():
        _sort_ties(is_new, source, target, weight)
    return source, target, time, weight


def _time_order(time: np.ndarray) -> np.ndarray:
    if time.dtype.kind == "i" and int(time.max()) - int(time.min()) < 2**16:
        return np.argsort((time - time.min()).astype(np.uint16), kind="stable")  # a radix sort
    return np.argsort(time)


def _sort_ties(
    is_new: np.ndarray, source: np.ndarray, target: np.ndarray, weight: np.ndarray | None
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
        if weight is not None:
            weight[piece] = _in_order(weight[piece], key)
        key.sort()
        for ends in (target, source):
            np.bitwise_and(key, (1 << bits) - 1, out=ends[piece], casting="unsafe")
            key >>= bits


def _in_order(weight: np.ndarray, key: np.ndarray) -> np.ndarray:
    """Positive float32 weights, sorted by their keys and then by themselves."""
    order = np.argsort(key)
    key = key[order]
    rank = np.cumsum(np.diff(key, prepend=key[0]) != 0)
    both = np.sort(rank << 32 | weight[order].view(np.int32))  # such floats sort as their bits do
    return both.astype(np.int32).view(np.float32)
