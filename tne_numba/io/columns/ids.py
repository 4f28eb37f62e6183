"""Columns of ids as codes into their distinct values."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.graph.ids import WHOLE_NUMBER, id_array, id_texts, merge_ids
from tne_numba.graph.order import chunks
from tne_numba.io.cells import refuse, renumbered

Codes = dict[str, np.ndarray]
_ODD = np.uint64(0x9E3779B97F4A7C15)
_FEWEST_CELLS, _MOST_CELLS = 1 << 19, 1 << 22  # that are hashed at a time
_NEVER_IDS = {"\\N", "#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "<NA>"}
_NOT_AMONG_NUMBERS = {"NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "Total", "TOTAL"}


class IdCoder:
    """Gives the same id the same code in every column, some rows at a time.

    A file's cells come as fixed-width bytes, which spares a Python object for each and lets them
    be hashed as machine words. A Series is factorized by pandas, whatever its type.
    """

    def __init__(self, roles: Sequence[str]) -> None:
        self._codes = {role: bytearray() for role in roles}
        self._known: list[np.ndarray] = []  # the distinct ids so far, once there are any
        self._waiting: list[tuple[str, np.ndarray, np.ndarray | None]] = []
        self._n_waiting = 0

    def add(self, cells: dict[str, Any]) -> None:
        """Take the next rows of each role. A role that is absent has empty cells."""
        for role in self._codes:
            column = cells.get(role)
            if column is None:
                ids, index = np.empty(0, object), np.full(len(cells["source"]), -1)
            else:
                ids, index = _factorize(column) if isinstance(column, pd.Series) else (column, None)
            self._waiting.append((role, ids, index))
            self._n_waiting += len(ids)
        # Each round hashes the known ids again, so it waits for more cells than that.
        if self._n_waiting > np.clip(2 * sum(map(len, self._known)), _FEWEST_CELLS, _MOST_CELLS):
            self._code_waiting()

    def _code_waiting(self) -> None:
        arrays = [*self._known, *(ids for _, ids, _ in self._waiting)]
        arrays = [ids for ids in arrays if len(ids)] or [np.empty(0, object)]
        if len({ids.dtype.kind for ids in arrays}) > 1:
            arrays = list(map(decoded, arrays))
        cells = np.concatenate(arrays)
        codes = factorize_bytes(cells) if cells.dtype.kind == "S" else pd.factorize(cells)[0]
        start = sum(map(len, self._known))
        self._known = [cells[first_places(codes)]]
        for role, ids, index in self._waiting:
            part = codes[start : start + len(ids)].astype(np.int32)
            start += len(ids)
            self._codes[role] += (part if index is None else _or_missing(part)[index]).data
        self._waiting, self._n_waiting = [], 0

    def finish(self, as_text: bool) -> tuple[np.ndarray, Codes]:
        """The distinct ids, and each role's codes: −1 where the cell is empty."""
        self._code_waiting()
        codes = {role: np.frombuffer(data, np.int32) for role, data in self._codes.items()}
        ids = decoded(self._known[0])
        if as_text:
            texts = id_texts(ids)
            spelled = _one_spelling(list(map(str.strip, texts)))
            is_distinct = spelled == texts and (self._known[0].dtype != object)
            ids = np.array(spelled, dtype=object)
        else:
            is_distinct = ids.dtype.kind == "i"
        if ids.dtype == object and not (is_distinct and all(ids)):
            ids = _merged(ids, codes)
        if as_text:
            _refuse_false_ids(ids, codes)
        return ids, codes


def _merged(ids: np.ndarray, codes: Codes) -> np.ndarray:
    """The ids without "" and without repeats, such as 7 and "7". Renumbers `codes` in place."""
    filled = ids != ""
    row = np.full(len(ids) + 1, -1, np.int32)
    ids, (row[:-1][filled],) = merge_ids([ids[filled]])
    for column in codes.values():
        for chunk in chunks(len(column)):
            column[chunk] = row.take(column[chunk])
    return ids


def _or_missing(codes: np.ndarray) -> np.ndarray:
    return np.append(codes, np.int32(-1))


def decoded(cells: np.ndarray) -> np.ndarray:
    """Fixed-width bytes as Python strings; other arrays as they are."""
    if cells.dtype.kind != "S":
        return cells
    return np.fromiter(map(bytes.decode, cells.tolist()), object, len(cells))


def _factorize(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A Series' distinct ids, in their own type, and its codes. Whole floats are integers."""
    try:
        codes, distinct = pd.factorize(column)
    except TypeError as error:
        raise InputError(f"ids must be text, numbers or tuples: {error}") from error
    ids = id_array(distinct)
    if ids.dtype == object and pd.api.types.infer_dtype(ids) == "floating":
        numbers = ids.astype(np.float64)
        exact = 2 ** (24 if column.dtype.name.lower() == "float32" else 53)
        message = "the id {} is a float that may have lost digits: give ids as integers or text"
        with renumbered(lambda code: (codes == code).argmax()):
            refuse(np.abs(numbers) >= exact, message, numbers)
        ids = numbers.astype(np.int64) if (numbers % 1 == 0).all() else ids
    return ids, codes.astype(np.int32)


def _one_spelling(texts: list[str]) -> list[str]:
    """One spelling where both are found: 7 and 7.0 among whole numbers; ë, and e with a mark."""
    joined = "\n".join(texts) + "\n"
    has_both = 0 < joined.count(".0\n") < len(texts) - texts.count("")
    if has_both and all(map(WHOLE_NUMBER.fullmatch, filter(None, texts))):
        return [text.removesuffix(".0") for text in texts]
    if joined.isascii():
        return texts
    known = set(texts)
    composed = (unicodedata.normalize("NFC", text) for text in texts)
    return [one if one in known else text for one, text in zip(composed, texts, strict=True)]


def _refuse_false_ids(ids: np.ndarray, codes: Codes) -> None:
    """Refuse what only looks like an id: lines joined by a stray quote, or a mark for "missing".

    "NA" and "null" are ids like any other, except where all the others are numbers.
    """

    def refuse_ids(is_bad: Any, message: str) -> None:
        is_bad = np.append(is_bad, False)
        refuse(is_bad[codes["source"]] | is_bad[codes["target"]], message)

    if "\n" in "".join(ids):  # only lists of addresses may be folded so
        broken = ["\n" in text and "@" not in text for text in ids]
        refuse_ids(broken, "an id runs over several lines: is a quote left open?")
    marks = (_NEVER_IDS | _NOT_AMONG_NUMBERS).intersection(ids)
    if marks and (len(ids) < 10 or not all(text.isdigit() or text in marks for text in ids)):
        marks &= _NEVER_IDS
    for mark in sorted(marks):
        refuse_ids(ids == mark, f"{mark!r} stands where an id should: mend or drop the row")


def first_places(codes: np.ndarray) -> np.ndarray:
    """Where each code first comes, for codes that are given out in order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def factorize_bytes(cells: np.ndarray) -> np.ndarray:
    """Codes, in order of first appearance, for cells whose width is a multiple of 8 bytes."""
    words = cells.view(np.uint64).reshape(len(cells), cells.itemsize // 8)
    key, hashed = words[:, 0], False
    for word in words.T[1:]:
        if word.any():
            key, hashed = (key ^ key >> np.uint64(29)) * _ODD + word, True
    # Mixing is one to one, and spreads the few bits in which digits differ over the hash table.
    codes = pd.factorize(key * _ODD)[0]
    if hashed and not np.array_equal(words[first_places(codes)].take(codes, axis=0), words):
        return pd.factorize(cells.astype(object))[0]  # two ids share a hash
    return codes
