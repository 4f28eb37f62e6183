"""A hash table that numbers the unordered pairs of nodes as they appear."""

from __future__ import annotations

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.random import bits

_KEY, _NUMBER = 0, 1  # a slot's columns; both are -1 while it is free


class PairTable:
    """Pair p owns two timelines: 2p from its lower row to its higher, and 2p + 1 back."""

    def __init__(self) -> None:
        self.slots = np.full((2, 2), -1, dtype=np.int64)
        self.count = 0

    def lines(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """The timeline of each (source, target), numbering the pairs that are new."""
        line = np.empty(len(source), dtype=np.int64)
        source, target = source.astype(np.int32), target.astype(np.int32)
        done = 0
        while True:
            done, self.count = _number(self.slots, self.count, source, target, done, line)
            if done == len(line):
                return line
            larger = np.full((2 * len(self.slots), 2), -1, dtype=np.int64)
            _rehash(self.slots, larger)
            self.slots = larger


def distinct_pairs(source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lower and higher row of each pair of different nodes, once however often it met."""
    keys = np.minimum(source, target).astype(np.int64) << 32 | np.maximum(source, target)
    keys = np.sort(keys[source != target])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


@inline
def pair_line(slots: np.ndarray, x: int, y: int) -> int:
    """The timeline of events from x to y; `line ^ 1` is from y to x. Negative if they never met."""
    if x < 0 or y < 0:
        return -1
    return 2 * slots[_slot(slots, _key(x, y)), _NUMBER] + (x > y)


@inline
def _key(x: int, y: int) -> int:
    return int(np.int64(min(x, y)) << 32 | np.int64(max(x, y)))


@inline
def _slot(slots: np.ndarray, key: int) -> int:
    """Where the key is, or would go. At most half the slots are taken, so the search ends."""
    mask = len(slots) - 1
    slot = bits(key, 0) & mask
    while slots[slot, _KEY] != key and slots[slot, _KEY] >= 0:
        slot = (slot + 1) & mask
    return slot


@kernel
def _number(
    slots: np.ndarray,
    count: int,
    source: np.ndarray,
    target: np.ndarray,
    start: int,
    line: np.ndarray,
) -> tuple[int, int]:
    """Go on until the table is half full; return how far that was, and the number of pairs."""
    for e in range(start, len(source)):
        key = _key(source[e], target[e])
        slot = _slot(slots, key)
        if slots[slot, _KEY] < 0:
            if 2 * count >= len(slots):
                return e, count
            slots[slot, _KEY], slots[slot, _NUMBER] = key, count
            count += 1
        line[e] = 2 * slots[slot, _NUMBER] + (source[e] > target[e])
    return len(source), count


@kernel
def _rehash(slots: np.ndarray, larger: np.ndarray) -> None:
    for old in range(len(slots)):
        if slots[old, _KEY] >= 0:
            new = _slot(larger, slots[old, _KEY])
            larger[new, _KEY], larger[new, _NUMBER] = slots[old, _KEY], slots[old, _NUMBER]
