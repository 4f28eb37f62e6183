"""Columns of ids as codes into their distinct values."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.graph.ids import WHOLE_NUMBER, id_array, id_texts, merge_ids
from tne_numba.graph.order import chunks
from tne_numba.io.cells import refuse, renumbered
from tne_numba.io.columns.hashing import BytesTable

ID_ROLES = ("source", "target", "cc", "bcc")
Codes = dict[str, np.ndarray]
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d")
_NEVER_IDS = {"\\N", "#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "<NA>"}
_NOT_AMONG_NUMBERS = {"NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "Total", "TOTAL"}


class IdCoder:
    """Gives the same id the same code in every column, some rows at a time.

    A file's cells come as fixed-width bytes, which spares a Python object for each. Until
    `finish`, those have the codes 0, 1, 2, …, other ids −2, −3, …, and an empty cell −1.
    """

    def __init__(self, roles: Sequence[str]) -> None:
        self._codes = {role: bytearray() for role in roles}
        self._bytes = BytesTable()
        self._objects: dict[Any, int] = {}

    def add(self, cells: dict[str, Any]) -> None:
        """Take the next rows of each role. A role that is absent has empty cells."""
        for role, codes in self._codes.items():
            if role in cells:
                codes += self._coded(cells[role]).data
            else:
                codes += np.full(len(cells["source"]), -1, np.int32).data

    def _coded(self, cells: np.ndarray | pd.Series) -> np.ndarray:
        if cells.dtype.kind == "S":
            return self._bytes.codes(cells)
        ids, rows = _factorize(cells)
        known = self._objects
        codes = [known.setdefault(node, -2 - len(known)) for node in ids.tolist()]
        return np.array([*codes, -1], np.int32).take(rows)

    def finish(self, as_text: bool) -> tuple[np.ndarray, Codes]:
        """The distinct ids, and each role's codes into them: −1 where the cell is empty."""
        codes = {role: np.frombuffer(data, np.int32) for role, data in self._codes.items()}
        count = len(self._objects)
        ids = np.append(decoded(self._bytes.keys), np.fromiter(self._objects, object, count))
        is_changed = count > 0
        if as_text:
            texts = id_texts(ids)
            spelled = _one_spelling(list(map(str.strip, texts)))
            ids, is_changed = np.array(spelled, dtype=object), is_changed or spelled != texts
        if is_changed or not all(ids):  # drop "", and merge such ids as 7 and "7"
            filled, row = ids != "", np.full(len(ids) + 1, -1, np.int32)
            ids, (row[:-1][filled],) = merge_ids([id_array(ids[filled])])
            row[-1 - count : -1] = row[-1 - count : -1][::-1]
            for column in codes.values():
                for chunk in chunks(len(column)):
                    column[chunk] = row.take(column[chunk])
        if as_text and len(ids):
            _refuse_false_ids(ids, codes)
        return ids, codes


def decoded(cells: np.ndarray) -> np.ndarray:
    """Fixed-width bytes as Python strings."""
    return np.fromiter(map(bytes.decode, cells.tolist()), object, len(cells))


def _factorize(column: np.ndarray | pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A column's distinct ids, in their own type, and its codes. Whole floats are integers."""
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
    return ids, codes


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

    joined = "".join(ids)
    if "\n" in joined:  # only lists of addresses may be folded so
        broken = ["\n" in text and "@" not in text for text in ids]
        refuse_ids(broken, "an id runs over several lines: is a quote left open?")
    if "E+" in joined and all(text.isdigit() or _ROUNDED.fullmatch(text) for text in ids):
        rounded = [not text.isdigit() for text in ids]
        refuse_ids(
            rounded, "an id such as 1.2E+15 was rounded by a spreadsheet: export ids as text"
        )
    marks = (_NEVER_IDS | _NOT_AMONG_NUMBERS).intersection(ids)
    if marks and (len(ids) < 10 or not all(text.isdigit() or text in marks for text in ids)):
        marks &= _NEVER_IDS
    for mark in sorted(marks):
        refuse_ids(ids == mark, f"{mark!r} stands where an id should: mend or drop the row")
