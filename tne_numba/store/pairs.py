"""A hash table that numbers the unordered pairs of nodes as they appear."""

from __future__ import annotations

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.graph.order import chunks
from tne_numba.store.timelines import int64

_LOW, _HIGH, NUMBER = range(3)  # a slot's columns; all are -1 while it is free


class PairTable:
    """Open addressing with linear probing. At most half of the slots are taken."""

    def __init__(self) -> None:
        self.slots = np.full((1024, 3), -1, dtype=np.int32)
        self.count = 0

    def find(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The number of each pair of int32 rows, or -1."""
        number = np.full(len(x), -1, dtype=np.int32)
        for part in chunks(len(x)):
            _probe(self.slots, x[part], y[part], number[part], -1)
        return number

    def add(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The number of each pair. New pairs get the next numbers, in order."""
        number, done = np.full(len(x), -1, dtype=np.int32), 0
        while done < len(x):
            if self.count > 0.45 * len(self.slots):
                self._double()
            part = slice(done, done + min(len(self.slots) // 2 - self.count, 1 << 20))
            self.count = _probe(self.slots, x[part], y[part], number[part], self.count)
            done = part.stop
        return number

    def _double(self) -> None:
        larger = np.empty((2 * len(self.slots), 3), dtype=np.int32)
        for part in chunks(len(larger)):
            larger[part] = -1
        for part in chunks(len(self.slots)):
            taken = self.slots[part][self.slots[part, NUMBER] >= 0]
            low, high, number = np.ascontiguousarray(taken.T)
            _probe(larger, low, high, number, 0)
        self.slots = larger


def distinct_pairs(source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lower and higher row of each pair of different nodes, once however often it met."""
    keys = np.minimum(source, target).astype(np.int64) << 32 | np.maximum(source, target)
    keys = np.sort(keys[source != target])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


@inline
def find_slot(slots: np.ndarray, x: int, y: int) -> int:
    """Where the pair is, or would go."""
    (low, high), mask = (x, y) if x < y else (y, x), len(slots) - 1
    mixed = int(low) * 0x5BD1E995 + int(high) * 0x2C1B3C6D
    slot = (((mixed ^ (mixed >> 29)) & 0xFFFFFFFF) * 0x7FEB352D >> 24) & mask
    while slots[slot, NUMBER] >= 0 and (slots[slot, _LOW] != low or slots[slot, _HIGH] != high):
        slot = (slot + 1) & mask
    return slot


@kernel
def _probe(slots: np.ndarray, x: np.ndarray, y: np.ndarray, number: np.ndarray, count: int) -> int:
    """Fill in each pair's number, and return the new `count` of pairs.

    Unless `count` is -1, a missing pair is inserted: with its `number`, or if that is -1 the next.
    """
    for i in range(len(x)):
        low, high = (x[i], y[i]) if x[i] < y[i] else (y[i], x[i])
        slot = find_slot(slots, int64(low), int64(high))
        if slots[slot, NUMBER] < 0 <= count:
            slots[slot, _LOW], slots[slot, _HIGH] = low, high
            slots[slot, NUMBER] = count if number[i] < 0 else number[i]
            count += 1
        number[i] = slots[slot, NUMBER]
    return count
