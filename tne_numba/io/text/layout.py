"""Where a file's table starts, what parts its cells, and whether it has a header."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

SPACE = " "  # as a separator: any run of spaces and tabs
_SEPARATORS = ("\t", ";", ",", "|")
_ROWS_TO_JUDGE = 200
# What people write for a number, a date or a time of day: digits, with little else.
_TIME_LIKE = re.compile(
    r"[-+]?[.,]?\d[-+\d.,:/' \xa0\u202feTZ]*(?i:[ap]m|utc)?|.*\d:\d\d.*"
    r"|(?i:\W*(\w+\W+){0,2}(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W+(\w+\W+)?\d+)"
)
TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?(?i:[ap]m)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)?")
COMMENT = r"[#%]+(?:[ \t][^\"\n]*)?"
Row = list[str]


@dataclass(frozen=True)
class Layout:
    """The shape of a delimited file.

    Attributes:
        separator: One character; `SPACE` for any white space.
        preamble: The lines before the first row of data, the header among them.
        names: The header's cells, one a column, or None.
        width: The number of columns.
        sample: The first rows of data.
    """

    separator: str
    preamble: list[str]
    names: Row | None
    width: int
    sample: list[Row]

    @property
    def weight_comes_third(self) -> bool:
        """KONECT and Matrix Market files say so in their first line."""
        first = self.preamble[0] if self.preamble else ""
        return re.match(r"% *(a?sym|bip)\b|%%MatrixMarket", first) is not None


def is_time_like(cell: str) -> bool:
    """Whether a cell looks like a number or a date."""
    return len(cell) < 80 and _TIME_LIKE.fullmatch(cell) is not None


def split_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, Row]]:
    """Each row that is not empty, as its first line's index and its cells up to the last filled."""
    if separator == SPACE:
        lines = (line.replace("\t", " ") for line in lines)
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    while True:
        try:
            cells = [cell.strip() for cell in next(reader)]
        except (StopIteration, csv.Error):  # a cell too long for csv is left to pandas
            return
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield start, cells
        start = reader.line_num


def find_layout(lines: list[str], needed: int, is_header: Callable[[Row], bool]) -> Layout:
    """The layout of a file that starts with `lines` and should have `needed` columns.

    `is_header` knows a header by its names. One that it does not know is told by having words
    where the rows below have numbers.
    """
    skip = re.compile(rf"\s*(?:{COMMENT}|[-+=| ]*)\s*").fullmatch
    plain = ["\n" if skip(line) else line for line in lines]
    separator = _find_separator(plain, needed)
    rows = list(split_rows(plain, separator))
    if lines and lines[0].startswith("%%MatrixMarket"):
        rows = rows[2:]  # the banner and the matrix's size
    first, names = _find_start([cells for _, cells in rows[:_ROWS_TO_JUDGE]], needed, is_header)
    preamble = lines[: rows[first][0]] if first < len(rows) else lines
    sample = [cells for _, cells in rows[first:]]
    width = _usual_width(sample)
    names = names or _commented_header(preamble, separator, width, is_header)
    names = _aligned(names, sample, width, separator) if names and sample else names
    return Layout(separator, preamble, names, len(names) if names else width, sample)


def _usual_width(rows: list[Row]) -> int:
    counts = Counter(map(len, rows[:_ROWS_TO_JUDGE]))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _find_separator(lines: list[str], needed: int) -> str:
    """The character that cuts most rows into enough cells; white space only where none does."""
    rows = {
        separator: [cells for _, cells in islice(split_rows(lines, separator), _ROWS_TO_JUDGE)]
        for separator in (*_SEPARATORS, SPACE)
    }
    for least in range(needed, 1, -1):
        wide = {sep: sum(len(cells) >= least for cells in rows[sep]) for sep in rows}
        # Commas also stand inside cells, so the others win unless commas cut far more rows.
        for separator in _SEPARATORS:
            if wide[separator] > 0.7 * max(wide[other] for other in _SEPARATORS):
                if separator == "\t" and all(_two_ids(cells) for cells in rows[separator][-5:]):
                    return SPACE
                if 2 * wide[separator] >= wide[SPACE]:
                    return separator
        if 2 * wide[SPACE] > len(rows[SPACE]):
            return SPACE
    return SPACE


def _two_ids(cells: Row) -> bool:
    """Some edge lists put a space between the ids and tabs between the rest."""
    return re.fullmatch(r"\d+ +\d+", cells[0]) is not None


def _find_start(
    rows: list[Row], needed: int, is_header: Callable[[Row], bool]
) -> tuple[int, Row | None]:
    """The place of the first row of data, and the header above it, if there is one."""
    body = rows[len(rows) // 2 :]
    width = _usual_width(body)
    full = [cells for cells in body if len(cells) == width]
    timed = [
        i for i in range(min(width, 20)) if 2 * sum(is_time_like(c[i]) for c in full) > len(full)
    ]

    def matches(cells: Row) -> int:
        return sum(i < len(cells) and is_time_like(cells[i]) for i in timed)

    for place, cells in enumerate(rows[:50]):
        if is_header(cells):
            return place + 1, cells
        if timed and matches(cells) == len(timed) and len(cells) == width:
            break
    names = None
    for place, cells in enumerate(rows):
        is_title = len(cells) == 1 < width or (
            len(cells) != width and 2 * matches(cells) < len(timed)
        )
        recurs = any(
            cell and cell in later[:width]
            for later in rows[place + 1 :]
            if later != cells
            for cell in cells[:2]
        )
        if len(cells) > 1 and (recurs or not timed or (matches(cells) and not is_title)):
            return place, names
        if width == 1:
            return place, None
        if len(cells) >= min(needed, width):
            names = cells if len(cells) >= width or not matches(cells) else None
    return len(rows), names


def _commented_header(
    preamble: list[str], separator: str, width: int, is_header: Callable[[Row], bool]
) -> Row | None:
    """SNAP and others name the columns in the last comment."""
    for line in [line for line in preamble if line.strip()][-1:]:
        for candidate in (separator, SPACE, ","):
            for _, cells in split_rows([line.lstrip("#% \t")], candidate):
                if len(cells) == width and is_header(cells):
                    return cells
    return None


def _aligned(names: Row, sample: list[Row], width: int, separator: str) -> Row | None:
    """The header with a name for each column, where its writer is known to leave some out."""
    names = [names[0].lstrip("#% "), *names[1:]]
    if width > len(names) and "feature" in names[-1].lower():  # JODIE
        return names + names[-1:] * (width - len(names))
    if width == len(names) + 1:
        if separator == SPACE:  # a date and its time of day under one name
            for place, cell in enumerate(sample[0][1:width]):
                if TIME_OF_DAY.fullmatch(cell):
                    return [*names[:place], "date", "time", *names[place + 1 :]]
        if all(cells[0] == str(row + 1) for row, cells in enumerate(sample)) and len(sample) > 2:
            return ["", *names]  # R's row names
    return None if separator == SPACE and width < len(names) - 1 else names
