"""A hash table of fixed-width bytes, filled by array operations.

`pd.factorize` keeps no table between calls, and needs a Python object for each cell. Among two
million ids this takes about half its time, in steps short enough for Ctrl-C.
"""

from __future__ import annotations

import numpy as np

from tne_numba.graph.order import chunks

_ODD = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ / the golden ratio


class BytesTable:
    """Numbers distinct cells 0, 1, 2, … by open addressing. Widths are multiples of 8 bytes."""

    def __init__(self) -> None:
        self._count = 0
        self._words = np.zeros((0, 1), np.uint64)  # the distinct cells, then room for more
        self._slots = np.empty(0, np.int32)  # rows of `_words`, or −1

    @property
    def keys(self) -> np.ndarray:
        """The distinct cells, by code."""
        return self._words[: self._count].view(f"S{8 * self._words.shape[1]}").ravel()

    def codes(self, cells: np.ndarray) -> np.ndarray:
        """The int32 code of each cell. Earlier codes stay valid."""
        start, stop, width = self._count, self._count + len(cells), cells.itemsize // 8
        if stop > len(self._words) or width > self._words.shape[1]:
            self._grow(stop, width)
        words = self._words[start:stop]
        words[:, :width], words[:, width:] = cells.view(np.uint64).reshape(-1, width), 0
        codes, slots = self._insert(slice(start, stop))
        is_new = codes == np.arange(start, stop)
        self._count += int(is_new.sum())
        self._words[start : self._count] = words[is_new]
        self._slots[slots[is_new]] = np.arange(start, self._count)
        fresh = codes >= start
        codes[fresh] = self._slots[slots[fresh]]
        return codes

    def _grow(self, count: int, width: int) -> None:
        old, size = self._words[: self._count], 1 << max(count, 8).bit_length()
        self._words = np.zeros((size, max(width, old.shape[1])), np.uint64)
        self._words[: len(old), : old.shape[1]] = old
        self._slots = np.full(4 * size, -1, np.int32)
        for rows in chunks(self._count):
            self._insert(rows)

    def _insert(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """For each of these rows of `_words`, the one that stands for its equals, and its slot."""
        words, mask = self._words[rows], len(self._slots) - 1
        hashed = np.zeros(len(words), np.uint64)
        for word in words.T[::-1]:  # backwards, so that padding with zeros changes nothing
            hashed = (hashed ^ word) * _ODD
            hashed ^= hashed >> np.uint64(32)
        slots = (hashed * _ODD >> np.uint64(64 - mask.bit_length())).view(np.int64)
        found, left = np.empty(len(words), np.int32), np.arange(len(words))
        while len(left):
            at = slots[left]
            held = self._slots.take(at)
            empty = np.flatnonzero(held < 0)
            self._slots[at[empty]] = rows.start + left[empty]  # one of the claimants wins
            held[empty] = self._slots[at[empty]]
            found[left] = held
            differs = (self._words.take(held, axis=0) != words).any(axis=1)
            left, words = left[differs], words[differs]
            slots[left] = (slots[left] + 1) & mask
        return found, slots
