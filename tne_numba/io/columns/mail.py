"""Mail logs: an event for each recipient, and a node for each address."""

from __future__ import annotations

import re
from email.utils import getaddresses

import numpy as np
import pandas as pd

from tne_numba.graph.ids import ADDRESS
from tne_numba.io.cells import refuse
from tne_numba.io.tables.header import is_recipient

_NAMED_OR_LISTED = re.compile(rf"<{ADDRESS.pattern}>|@[\w.-]+ *[,;] *{ADDRESS.pattern}")
_BETWEEN_SEMICOLONS = re.compile(r'(?:"[^"]*"|[^;])+')


def looks_like_mail(cells: np.ndarray, target_name: object) -> bool:
    """Whether these distinct cells are senders and recipients rather than plain ids.

    Under a header such as From and To, any address or list says so. Elsewhere it takes a cell
    that would be misread as an id: `Name <address>`, a list, or an address in two spellings.
    """
    if pd.api.types.infer_dtype(cells, skipna=False) != "string":
        return False
    text, mail_header = "\n".join(cells), is_recipient(target_name)
    if mail_header and ";" in text:
        return True
    if "@" not in text:
        return False
    addresses = [cell.lower() for cell in cells if ADDRESS.fullmatch(cell)]
    if any(_NAMED_OR_LISTED.search(cell) for cell in cells if "@" in cell):
        return True
    return bool(addresses) if mail_header else len(set(addresses)) < len(addresses)


def expand(cells: np.ndarray, codes: dict[str, np.ndarray]) -> tuple[np.ndarray, ...]:
    """The nodes, and each event's row, source and target, for columns of `codes` into `cells`.

    Someone named twice in one message gets one event.
    """
    row_of: dict[str, int] = {}
    lists = [[row_of.setdefault(name, len(row_of)) for name in _people(str(c))] for c in cells]
    counts = np.array([*map(len, lists), 0])  # the last is that of an empty cell
    starts = np.cumsum(counts) - counts
    people = np.array([person for names in lists for person in names], dtype=np.int64)
    unread = np.array(["@" in str(cell) for cell in cells] + [False]) & (counts == 0)
    sender, *recipients = codes.values()
    refuse(counts[sender] != 1, "the sender {} is not one address", cells[sender])
    keys = []
    for column in recipients:
        refuse(unread[column], "cannot read the addresses in {}", cells[column])
        count = counts[column]
        rows = np.repeat(np.arange(len(column)), count)
        nth = np.arange(len(rows)) - (np.cumsum(count) - count)[rows]
        keys.append(rows * len(row_of) + people[starts[column][rows] + nth])
    rows, target = np.divmod(np.unique(np.concatenate(keys)), len(row_of))
    return np.array(list(row_of), dtype=object), rows, people[starts[sender[rows]]], target


def _people(cell: str) -> list[str]:
    """The addresses in a cell, in lower case; someone without an address goes by their name."""
    if ADDRESS.fullmatch(cell):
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
