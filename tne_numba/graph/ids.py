"""The user's node ids, and their rows.

An id is known by its text: the number 7 and the text "7" are one node, and "007" is another.
Three kinds of id have several spellings, which all find the same node: 7 and 7.0 where every id is
a whole number, a mail address in any case, and an accent written as one character or as two.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.errors import InputError, UnknownNodeError

_PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
WHOLE_NUMBER = re.compile(r"((?:user:|item:)?(?:0|-?[1-9][0-9]*))(\.0)?")
_DIGITS = re.compile(r"(user:|item:|)([0-9]+)")
_SAMPLE = 200  # nodes that are looked at for leading zeros
_STRIPPED = 10  # so many ids that differ from nodes by leading zeros are no coincidence
ADDRESS = re.compile(r'[^\s@<>,;:"()]+@[^\s@<>,;:"()]+')
_MAILBOX = re.compile(rf"(user:|item:)?(?:({ADDRESS.pattern})|[^<>]*<({ADDRESS.pattern})>)")


def id_array(ids: Iterable[Any] | str | int) -> np.ndarray:
    """Ids as a flat array: int64 if all are whole numbers that fit, else objects."""
    if isinstance(ids, np.ndarray):
        ids = ids.ravel()
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        ids = [ids]
    dtype = getattr(ids, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind == "i":
        return np.asarray(ids, dtype=np.int64)
    values = np.fromiter(ids.tolist() if hasattr(ids, "tolist") else ids, dtype=object)
    if pd.api.types.infer_dtype(values, skipna=False) == "integer":
        try:
            return values.astype(np.int64)
        except OverflowError:
            pass
    return values


def id_texts(ids: np.ndarray) -> list[str]:
    """The text by which each id is known; 7.0 reads as 7."""
    if pd.api.types.infer_dtype(ids, skipna=False) in ("string", "integer"):
        return list(map(str, ids.tolist()))
    floats = (float, np.floating)
    return [str(int(i) if isinstance(i, floats) and i.is_integer() else i) for i in ids.tolist()]


def merge_ids(parts: Sequence[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The distinct ids of several arrays, and for each array its ids' int32 rows among them."""
    ids = np.concatenate(parts)
    keys = ids if ids.dtype.kind == "i" else np.array(id_texts(ids), dtype=object)
    rows = pd.factorize(keys)[0].astype(np.int32)
    nodes = np.empty(rows.max(initial=-1) + 1, dtype=ids.dtype)
    nodes[rows[::-1]] = ids[::-1]
    return id_array(nodes), np.split(rows, np.cumsum([len(part) for part in parts[:-1]]))


def id_order(ids: np.ndarray) -> np.ndarray:
    """The permutation that sorts ids by the length of their text, then by the text.

    Two ids keep their order whatever other ids there are, and whether they are numbers or text.
    """
    if ids.dtype.kind == "i" and ids.min(initial=0) >= 0:
        return np.argsort(ids)
    texts = id_texts(ids)
    order = np.array(sorted(range(len(texts)), key=texts.__getitem__), dtype=np.int64)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return order[np.argsort(lengths[order], kind="stable")]


def normal_form(text: str) -> str:
    """The one spelling of an address, and of accents."""
    if found := _MAILBOX.fullmatch(text):
        text = (found[1] or "") + (found[2] or found[3]).lower()
    return unicodedata.normalize("NFC", text)


class NodeIndex:
    """Finds the rows of ids among `nodes`."""

    def __init__(self, nodes: np.ndarray) -> None:
        self.nodes = nodes

    @cached_property
    def _by_number(self) -> pd.Index:
        return _ready(pd.Index(self.nodes))

    @cached_property
    def _by_text(self) -> pd.Index:
        return _ready(pd.Index(id_texts(self.nodes), dtype=object))

    def check_distinct(self) -> None:
        """Refuse nodes among which an id comes twice."""
        index = self._by_number if self.nodes.dtype.kind == "i" else self._by_text
        if not index.is_unique:
            raise InputError(f"the id {str(index[index.duplicated()][0])!r} is in `nodes` twice")

    def find(self, ids: Iterable[Any] | str | int) -> np.ndarray:
        """The row of each id, or -1 for an id that is not a node."""
        ids = id_array(ids)
        rows = self._find_exactly(ids)
        unknown = ids[rows < 0]
        if (respelled := self._respell_unknown(unknown)) is not unknown:
            rows[rows < 0] = self._find_exactly(respelled)
        return rows

    def respell(self, ids: np.ndarray) -> np.ndarray:
        """The ids as the nodes spell them, such as 7 for 7.0; the same array if none changes."""
        is_unknown = self._find_exactly(ids) < 0
        unknown = ids[is_unknown]
        if (respelled := self._respell_unknown(unknown)) is unknown:
            return ids
        ids = ids.astype(object)
        ids[is_unknown] = respelled
        return ids

    def _respell_unknown(self, ids: np.ndarray) -> np.ndarray:
        if not len(ids) or ids.dtype.kind == self.nodes.dtype.kind == "i":
            return ids
        texts = id_texts(ids)
        respelled = list(map(self._spelling, texts))
        return ids if respelled == texts else np.array(respelled, dtype=object)

    def _spelling(self, text: str) -> str:
        if "@" in text or not text.isascii():
            return self._by_normal_form.get(normal_form(text), text)
        found = WHOLE_NUMBER.fullmatch(text)
        return text if not found or self._suffix is None else found[1] + self._suffix

    @cached_property
    def _by_normal_form(self) -> dict[str, str]:
        texts = reversed(self._by_text.tolist())
        return {normal_form(text): text for text in texts if "@" in text or not text.isascii()}

    @cached_property
    def _suffix(self) -> str | None:
        """If all nodes are whole numbers, written one way: "" for 7 and ".0" for 7.0."""
        if self.nodes.dtype.kind == "i":
            return ""
        suffixes = set()
        for found in map(WHOLE_NUMBER.fullmatch, self._by_text.tolist()):
            if not found:
                return None
            suffixes.add(found[2] or "")
        return suffixes.pop() if len(suffixes) == 1 else None

    def _find_exactly(self, ids: np.ndarray) -> np.ndarray:
        if ids.dtype.kind == self.nodes.dtype.kind == "i":
            return self._by_number.get_indexer(ids).astype(np.int32)
        return self._by_text.get_indexer(pd.Index(id_texts(ids), dtype=object)).astype(np.int32)

    def rows(self, ids: Iterable[Any] | str | int) -> np.ndarray:
        """The row of each id; an unknown id raises, naming it."""
        ids = id_array(ids)
        rows = self.find(ids)
        unknown = ids[rows < 0].tolist()
        if unknown:
            more = f" and {len(unknown) - 5} more" if len(unknown) > 5 else ""
            sided = [side + id_texts(ids[rows < 0][:1])[0] for side in ("user:", "item:")]
            if sided := [text for text in sided if self.find(text)[0] >= 0]:
                more += f"; the two sides share ids, so write {' or '.join(sided)}"
            raise UnknownNodeError(f"unknown node {', '.join(map(repr, unknown[:5]))}{more}")
        return rows

    def check_zeros_kept(self, ids: np.ndarray) -> None:
        """Refuse ids of which many are nodes less their leading zeros, as after a spreadsheet."""
        matches = map(_DIGITS.fullmatch, id_texts(self.nodes[:_SAMPLE]))
        width = max((len(m[2]) for m in matches if m and m[2].startswith("0")), default=0)
        if width < 2:
            return
        new = list(filter(None, map(_DIGITS.fullmatch, id_texts(ids[self.find(ids) < 0]))))
        padded = np.array([m[1] + m[2].zfill(width) for m in new], dtype=object)
        lost = np.flatnonzero(self.find(padded) >= 0)
        if len(lost) >= max(_STRIPPED, len(new) / 2):
            raise InputError(
                f"{len(lost):,} new ids are known ones without their leading zeros, such as "
                f"{new[lost[0]][0]} for {padded[lost[0]]}: write them as text, or fit anew"
            )

    def extend(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nodes with the unknown ones among the distinct `ids` appended, and each id's row."""
        rows = self.find(ids)
        new = np.flatnonzero(rows < 0)
        rows[new] = len(self.nodes) + np.arange(len(new))
        if not len(new):
            return self.nodes, rows
        return np.concatenate([self.nodes, self._like_nodes(ids[new])]), rows

    def _like_nodes(self, ids: np.ndarray) -> np.ndarray:
        """New ids in the nodes' type where that loses nothing: "7" among numbers, 7 among text."""
        if self.nodes.dtype.kind == ids.dtype.kind == "i":
            return ids
        texts = id_texts(ids)
        if self.nodes.dtype.kind == "i" and all(map(_PLAIN_NUMBER.fullmatch, texts)):
            return id_array(list(map(int, texts)))
        if ids.dtype.kind == "i" and pd.api.types.infer_dtype(self.nodes) == "string":
            return np.array(texts, dtype=object)
        return ids


def _ready(index: pd.Index) -> pd.Index:
    """The index with its hash table built. pandas builds it on first use, with no lock."""
    index.get_indexer_for(index[:1])
    return index
