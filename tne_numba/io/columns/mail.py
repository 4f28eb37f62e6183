"""Mail logs: an event for each recipient, and a node for each address."""

from __future__ import annotations

import re
from email.utils import getaddresses

import numpy as np
import pandas as pd

from tne_numba.io.columns.cells import among, refuse
from tne_numba.io.columns.ids import Coded

_ADDRESS = r"[^\s@<>,;:\"()]+@[^\s@<>,;:\"()]+"
_PLAIN = re.compile(_ADDRESS)
_DRESSED = re.compile(rf"<{_ADDRESS}>|@[\w.-]+ *[,;] *{_ADDRESS}")
_BETWEEN_SEMICOLONS = re.compile(r'(?:"[^"]*"|[^;])+')


def looks_like_mail(cells: np.ndarray, mail_header: bool) -> bool:
    """Whether these distinct cells are senders and recipients rather than plain ids.

    Under a header such as From and To, any address or list says so. Elsewhere it takes a cell
    that would be misread as an id: `Name <address>`, a list, or an address in two spellings.
    """
    if pd.api.types.infer_dtype(cells, skipna=False) != "string":
        return False
    text = "\n".join(cells)
    if mail_header and ";" in text:
        return True
    if "@" not in text:
        return False
    addresses = [cell.lower() for cell in cells if _PLAIN.fullmatch(cell)]
    if any(_DRESSED.search(cell) for cell in cells if "@" in cell):
        return True
    return bool(addresses) if mail_header else len(set(addresses)) < len(addresses)


def expand(sender: Coded, recipients: list[Coded]) -> tuple[np.ndarray, Coded, Coded]:
    """Each event's row, source and target. The columns must share their values.

    Someone named twice in one message gets one event.
    """
    row_of: dict[str, int] = {}
    lists = [
        [row_of.setdefault(name, len(row_of)) for name in _people(str(cell))]
        for cell in sender.values
    ]
    counts = np.array([*map(len, lists), 0])  # the last is that of a missing cell
    starts = np.cumsum(counts) - counts
    people = np.array([person for names in lists for person in names], dtype=np.int64)
    has_address = np.array(["@" in str(cell) for cell in sender.values] + [False])
    with among(sender.codes):
        sends = np.isin(np.arange(len(counts)), sender.codes)
        refuse(sends & (counts != 1), "the sender {} is not one address", [*sender.values, ""])
    keys = []
    for codes, values in recipients:
        unread = (has_address & (counts == 0))[codes]
        refuse(unread, "cannot read the addresses in {}", values[codes] if unread.any() else None)
        count = counts[codes]
        rows = np.repeat(np.arange(len(codes)), count)
        nth = np.arange(len(rows)) - (np.cumsum(count) - count)[rows]
        keys.append(rows * len(row_of) + people[starts[codes][rows] + nth])
    rows, target = np.divmod(np.unique(np.concatenate(keys)), len(row_of))
    nodes = np.array(list(row_of), dtype=object)
    return rows, Coded(people[starts[sender.codes[rows]]], nodes), Coded(target, nodes)


def _people(cell: str) -> list[str]:
    """The addresses in a cell, in lower case; someone without an address goes by their name."""
    if _PLAIN.fullmatch(cell):
        return [cell.lower()]
    people = []
    for piece in _BETWEEN_SEMICOLONS.findall(cell):
        piece = " ".join(piece.split()).strip(", ")
        if "@" not in piece:
            is_group = piece.endswith(":")  # as in "undisclosed-recipients:;"
            people += [piece] if piece and not is_group else []
            continue
        found = [address for _, address in getaddresses([piece]) if "@" in address]
        if not found:
            return []
        people += [address.lower() for address in found]
    return people
