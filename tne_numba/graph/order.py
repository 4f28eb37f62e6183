"""Sorting and scanning events with little extra memory, in steps short enough for Ctrl-C."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

_CHUNK = 1 << 18


def chunks(length: int, size: int | None = None) -> Iterator[slice]:
    """Slices that cover an array. Indexing by a whole int32 array would copy it to int64."""
    size = size or _CHUNK
    return (slice(start, min(start + size, length)) for start in range(0, length, size))


def chunks_of_ties(values: np.ndarray) -> Iterator[slice]:
    """Slices that cover a sorted array and never part equal values."""
    starts = np.unique(np.searchsorted(values, values[::_CHUNK])).tolist()
    return (slice(*ends) for ends in pairwise([*starts, len(values)]))


def is_sorted(values: np.ndarray) -> bool:
    return bool((values[1:] >= values[:-1]).all())


def occurs(rows: np.ndarray, n_nodes: int) -> np.ndarray:
    """Which nodes are among `rows`."""
    found = np.zeros(n_nodes, dtype=bool)
    for chunk in chunks(len(rows)):
        found[rows[chunk]] = True
    return found


def sort_events(
    source: np.ndarray, target: np.ndarray, time: np.ndarray, *numbers: np.ndarray
) -> None:
    """Sort the columns in place by time, source, target and then the float32 `numbers`."""
    columns = [time, source, target, *numbers]
    if len(time) <= _CHUNK:
        parts = [slice(None)] if len(time) > 1 else []
    else:
        parts = list(chunks_of_ties(time)) if is_sorted(time) else _partition(columns)
    for part in parts:
        _sort_part([column[part] for column in columns])


def sorted_times(time: np.ndarray) -> np.ndarray:
    """The times in order; the same array if they are."""
    if is_sorted(time):
        return time
    time = time.copy()
    for part in _partition([time]) if len(time) > _CHUNK else [slice(None)]:
        time[part].sort()
    return time


def _partition(columns: list[np.ndarray]) -> list[slice]:
    """Move the events into consecutive ranges of time, as a counting sort does."""
    time = columns[0]
    edges = np.unique(np.sort(time[:: _CHUNK // 64 or 1])[::64])
    bucket = np.empty(len(time), np.uint16)
    sizes = np.zeros(len(edges) + 1, np.int64)
    for chunk in chunks(len(time)):
        bucket[chunk] = np.searchsorted(edges, time[chunk], side="right")
        sizes += np.bincount(bucket[chunk], minlength=len(sizes))
    free, place = np.cumsum(sizes) - sizes, np.empty(len(time), np.int32)
    for chunk in chunks(len(time)):
        order = np.argsort(bucket[chunk], kind="stable")
        count = np.bincount(bucket[chunk], minlength=len(sizes))
        place[chunk][order] = np.arange(len(order)) + (free + count - count.cumsum()).repeat(count)
        free += count
    for column in columns:
        old = column.copy()
        for chunk in chunks(len(time)):
            column[place[chunk]] = old[chunk]
        del old
    return [slice(end - size, end) for end, size in zip(free, sizes, strict=True) if size]


def _sort_part(columns: list[np.ndarray]) -> None:
    time, source, target, *numbers = columns
    if not is_sorted(time):
        _permute(columns, np.argsort(time))
    key = _ranks(time)
    if key[-1] == len(key) - 1:
        return
    bits = int(max(source.max(), target.max())).bit_length()
    if int(key[-1]).bit_length() + 2 * bits > 63:
        _permute(columns[1:], _order(key, columns[1:]))
        return
    # (time's rank, source, target) fits one int64, which sorts 7 times faster than np.lexsort.
    key = (key << bits | source) << bits | target
    if numbers:
        _permute(columns[1:], _order(key, numbers))
        return
    key.sort()
    source[:], target[:] = key >> bits & (1 << bits) - 1, key & (1 << bits) - 1


def _order(key: np.ndarray, columns: list[np.ndarray]) -> np.ndarray:
    """The permutation that sorts by `key`, then by the bits of each 32-bit column in turn."""
    order = np.argsort(key)
    key = key[order]
    for column in columns:  # positive floats sort as their bits do
        key = _ranks(key) << 32 | column[order].view(np.uint32)
        within = np.argsort(key, kind="stable")
        order, key = order[within], key[within]
    return order


def _ranks(values: np.ndarray) -> np.ndarray:
    """0, 0, 1, 2, 2 for the sorted values 5, 5, 7, 9, 9."""
    return np.cumsum(np.append(False, values[1:] != values[:-1]), dtype=np.int64)


def _permute(columns: list[np.ndarray], order: np.ndarray) -> None:
    for column in columns:
        column[:] = column[order]
