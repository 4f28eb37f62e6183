"""What a report is made of. Text is plain, but for `code` between backticks."""

from __future__ import annotations

from typing import NamedTuple

HOLDS, CONTRADICTED, TIE = "holds", "contradicted", "a tie within the noise"
MIXED, UNTESTED = "mixed", "cannot be tested"


class Entry(NamedTuple):
    """A cell of a table: a figure, its spread, and the published figure that belongs beside it."""

    text: str = "–"
    spread: str = ""
    published: str = ""
    best: bool = False


class Row(NamedTuple):
    """`kind` is "ours", "reference" for a row that is no baseline, or empty."""

    label: str
    entries: list[Entry]
    kind: str = ""


class Table(NamedTuple):
    """`columns` are pairs of a group's name, perhaps empty, and a column's."""

    title: str
    note: str
    columns: list[tuple[str, str]]
    rows: list[Row]
    words: bool = False  # the entries are text rather than figures


class Plot(NamedTuple):
    name: str
    title: str
    note: str
    png: bytes


class Verdict(NamedTuple):
    """`model` is the version that was judged; empty if the claim is about neither."""

    model: str
    outcome: str
    evidence: str


class Claim(NamedTuple):
    text: str
    verdicts: list[Verdict]


class Claims(NamedTuple):
    title: str
    claims: list[Claim]


Block = str | Table | Plot | Claims


class Section(NamedTuple):
    title: str
    blocks: list[Block]
