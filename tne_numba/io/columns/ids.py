"""Columns of ids as codes into their distinct values."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.graph.ids import id_array, merge_ids
from tne_numba.io.columns.cells import among, refuse

_ODD = np.uint64(0x9E3779B97F4A7C15)


class Coded(NamedTuple):
    """Row i holds `values[codes[i]]`, or nothing where its code is −1. Values may go unused."""

    codes: np.ndarray
    values: np.ndarray


def code_series(column: pd.Series) -> Coded:
    """A DataFrame's ids, in their own type. Whole floats are whole numbers; "" is missing."""
    if column.dtype == np.int64 or column.dtype == np.int32:
        numbers = column.to_numpy()
        if len(numbers) and numbers.min() >= 0 and (top := numbers.max()) < 2 * len(numbers):
            return Coded(numbers, np.arange(top + 1))  # small numbers are their own codes
    try:
        codes, distinct = pd.factorize(column)
    except TypeError as error:
        raise InputError(f"ids must be text, numbers or tuples: {error}") from error
    values = id_array(distinct)
    if values.dtype == object:
        with among(codes):
            values = _whole_floats(values, 24 if column.dtype.name.lower() == "float32" else 53)
        codes = np.where(np.append(values == "", True)[codes], -1, codes)
    return Coded(codes, values)


def _whole_floats(values: np.ndarray, exact_bits: int) -> np.ndarray:
    if pd.api.types.infer_dtype(values) != "floating":
        return values
    numbers = values.astype(np.float64)
    message = "the id {} is a float that may have lost digits: give ids as integers or text"
    refuse(np.abs(numbers) >= 2**exact_bits, message, numbers)
    return numbers.astype(np.int64) if (numbers % 1 == 0).all() else values


def unite(columns: Sequence[Coded]) -> list[Coded]:
    """The same columns, as int32 codes into one array of distinct values."""
    arrays = {id(column.values): column.values for column in columns}
    if len(arrays) == 1:
        return list(columns)
    values, rows = merge_ids(list(arrays.values()))
    row = {key: np.append(part, np.int32(-1)) for key, part in zip(arrays, rows, strict=True)}
    return [Coded(row[id(column.values)].take(column.codes), values) for column in columns]


class TextCoder:
    """Codes for a file's ids, a piece at a time. Ids stay exact text: 007 is not 7.

    A piece is an array of `str`, or of fixed-width bytes, which spares pandas a Python object for
    each cell and lets ids be hashed as machine words.
    """

    def __init__(self) -> None:
        self._known: np.ndarray | None = None

    def codes(self, cells: np.ndarray) -> np.ndarray:
        """The code of each cell. Earlier codes stay valid."""
        known = cells[:0] if self._known is None else self._known
        cells = np.concatenate([known, cells])
        codes = _factorize_bytes(cells) if cells.dtype.kind == "S" else pd.factorize(cells)[0]
        self._known = cells[_firsts(codes)]
        return codes[len(known) :].astype(np.int32)

    def finish(self, columns: list[np.ndarray]) -> list[Coded]:
        """The columns of codes with their texts, less the spaces around them."""
        known = np.empty(0, object) if self._known is None else self._known
        texts = (
            list(map(bytes.decode, known.tolist())) if known.dtype.kind == "S" else known.tolist()
        )
        stripped = _one_spelling(list(map(str.strip, texts)))
        values = np.array(stripped, dtype=object)
        if stripped == texts and "" not in stripped:
            return [Coded(codes, values) for codes in columns]
        values[values == ""] = None
        row, values = pd.factorize(values)
        return [Coded(row.astype(np.int32)[codes], values) for codes in columns]


def _one_spelling(texts: list[str]) -> list[str]:
    """Where ë is found both as one character and as e with a mark, the first form for both."""
    if all(map(str.isascii, texts)):
        return texts
    known = set(texts)
    composed = (unicodedata.normalize("NFC", text) for text in texts)
    return [one if one in known else text for one, text in zip(composed, texts, strict=True)]


def _firsts(codes: np.ndarray) -> np.ndarray:
    """Where each code first comes, for codes that are given out in order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def _factorize_bytes(cells: np.ndarray) -> np.ndarray:
    words = cells.view(np.uint64).reshape(len(cells), cells.itemsize // 8)
    key, hashed = words[:, 0], False
    for word in words.T[1:]:
        if word.any():
            key, hashed = (key ^ key >> np.uint64(29)) * _ODD + word, True
    # Mixing is one to one, and spreads the few bits in which digits differ over the hash table.
    codes = pd.factorize(key * _ODD)[0]
    if hashed and not np.array_equal(words[_firsts(codes)].take(codes, axis=0), words):
        return pd.factorize(cells.astype(object))[0]  # two ids share a hash
    return codes
