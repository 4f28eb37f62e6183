"""Where a file's table starts, what parts its cells, and whether it has a header."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from tne_numba.io.patterns import TIME_OF_DAY, is_time_like
from tne_numba.io.tables.table import Row

SPACE = " "  # as a separator: any run of spaces and tabs
SEPARATORS = "\t;,|" + SPACE  # where two fit, the earlier
_TWO_NUMBERS = re.compile(r"\d+ +\d+")  # some edge lists mix spaces and tabs
_ROWS_TO_JUDGE = 200
COMMENT = r"[#%]+(?: [^\"\n]*)?|```\w*"


@dataclass(frozen=True)
class Layout:
    """The shape of a delimited file.

    Attributes:
        separator: One character; `SPACE` for any white space.
        preamble: The lines before the first row of data, the header among them.
        names: The header's cells, one a column; empty if there is no header.
        width: The number of columns.
        most_cells: The most cells in one of the first rows, with the empty ones at its end.
        head: The first rows of data.
    """

    separator: str
    preamble: list[str]
    names: Row
    width: int
    most_cells: int
    head: list[Row]


def split_rows(
    lines: Iterable[str], separator: str, trim: bool = True
) -> Iterator[tuple[int, Row]]:
    """Each row that is not empty: its first line's index, and its cells up to the last filled."""
    if separator == SPACE:
        lines = (line.replace("\t", " ") for line in lines)
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    while True:
        try:
            cells = [cell.strip() for cell in next(reader)]
        except (StopIteration, csv.Error):  # a cell too long for csv is left to pandas
            return
        while trim and cells and not cells[-1]:
            cells.pop()
        if cells:
            yield start, cells
        start = reader.line_num


def find_layout(
    lines: list[str], needed: int, is_header: Callable[[Row], bool], separators: str
) -> Layout:
    """The layout of a file that starts with `lines` and should have `needed` columns.

    `is_header` knows a header by its names. One that it does not know is told by having words
    where the rows below have numbers.
    """
    skip = re.compile(rf"\s*(?:{COMMENT}|[#%](?: .*|\t\D*)|[-+=|][-+=| ]*)?").fullmatch
    plain = ["\n" if skip(line.rstrip()) else line for line in lines]
    separator = _find_separator(plain, needed, is_header, separators)
    rows = list(split_rows(plain, separator))
    first, names = _find_start([cells for _, cells in rows[:_ROWS_TO_JUDGE]], needed, is_header)
    preamble = lines[: rows[first][0]] if first < len(rows) else lines
    sample = [cells for _, cells in rows[first:]]
    width = _usual_width(sample)
    names = names or _commented_header(preamble, separator, width, is_header)
    names = _aligned(names, sample, width, separator) if names and sample else names
    untrimmed = islice(split_rows(plain[len(preamble) :], separator, trim=False), _ROWS_TO_JUDGE)
    most = max([*map(len, sample), *(len(cells) for _, cells in untrimmed)], default=0)
    return Layout(separator, preamble, names, len(names) if names else width, most, sample)


def _usual_width(rows: list[Row]) -> int:
    counts = Counter(map(len, rows[:_ROWS_TO_JUDGE]))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _find_separator(
    lines: list[str], needed: int, is_header: Callable[[Row], bool], separators: str
) -> str:
    """The separator that best makes a table of the lines. The others may stand inside cells."""
    tables = {
        separator: [cells for _, cells in islice(split_rows(lines, separator), _ROWS_TO_JUDGE)]
        for separator in separators
    }
    if all(_TWO_NUMBERS.fullmatch(cells[0]) for cells in tables.get("\t", [])[-5:]):
        return SPACE

    def merits(separator: str) -> tuple[bool, ...]:
        rows = tables[separator]
        body = rows[len(rows) // 2 :]  # below any title
        full = [row for row in body if len(row) >= needed]
        has_header = any(len(row) > 1 and is_header(row[:50]) for row in rows[:10])
        has_times = needed > 2 and 2 * sum(any(map(is_time_like, r[:20])) for r in full) > len(body)
        return 2 * len(full) > len(body), has_header, has_times, _usual_width(body) > 1

    return max(separators, key=merits)


def _find_start(rows: list[Row], needed: int, is_header: Callable[[Row], bool]) -> tuple[int, Row]:
    """The place of the first row of data, and the header above it, if there is one."""
    body = rows[(len(rows) + 1) // 2 :] or rows
    width = _usual_width(body)
    full = [cells[:20] for cells in body if len(cells) == width]
    shares = (sum(map(is_time_like, column)) / len(full) for column in zip(*full, strict=True))
    numeric = [place for place, share in enumerate(shares) if share > 0.5]

    def matches(cells: Row) -> int:
        return sum(place < len(cells) and is_time_like(cells[place]) for place in numeric)

    for place, cells in enumerate(rows[:50]):
        if is_header(cells) or (place == 0 and _is_numbering(cells, body[-1])):
            return place + 1, cells
        if numeric and matches(cells) == len(numeric) and len(cells) == width:
            break
    names: Row = []
    for place, cells in enumerate(rows):
        is_title = len(cells) != width and 2 * matches(cells) < len(numeric)
        is_data = not numeric or (matches(cells) and not is_title) or _has_ids(cells, rows[place:])
        if width == 1 or (len(cells) > 1 and is_data):
            return place, names
        if len(cells) >= min(needed, width):
            names = cells if len(cells) >= width or not matches(cells) else []
    return len(rows), names


def _is_numbering(cells: Row, row: Row) -> bool:
    """Whether 0,1,2 is pandas' header for unnamed columns: it is, above epochs or dates."""
    numbers = cells[1:] if cells[0] == "" else cells
    is_count = len(numbers) > 2 and numbers == list(map(str, range(len(numbers))))
    return is_count and (
        cells[0] == "" or (len(row[-1]) > 8 and "." not in row[-1][:3] and is_time_like(row[-1]))
    )


def _has_ids(cells: Row, below: list[Row]) -> bool:
    """Whether the row's first cells come again below, as ids do and names of columns do not."""
    firsts = set(filter(None, cells[:2]))
    return any(firsts.intersection(row[:3]) for row in below if row != cells)


def _commented_header(
    preamble: list[str], separator: str, width: int, is_header: Callable[[Row], bool]
) -> Row:
    """SNAP and others name the columns in the last comment."""
    for line in [line for line in preamble if line.strip()][-1:]:
        for candidate in (separator, SPACE, ","):
            for _, cells in split_rows([line.lstrip("#% \t")], candidate):
                if len(cells) == width and is_header(cells):
                    return cells
    return []


def _aligned(names: Row, sample: list[Row], width: int, separator: str) -> Row:
    """The header with a name for each column, where its writer is known to leave some out."""
    names = [names[0].lstrip("#% "), *names[1:]]
    if width > len(names) and "feature" in names[-1].lower():  # JODIE
        return names + names[-1:] * (width - len(names))
    if width == len(names) + 1 and separator == SPACE:  # a date and its time under one name
        for place, cell in enumerate(sample[0][1:width]):
            if TIME_OF_DAY.fullmatch(cell):
                return [*names[:place], "date", "time", *names[place + 1 :]]
    if width == len(names) + 1 and all(row[0] == str(i + 1) for i, row in enumerate(sample)):
        return ["", *names] if len(sample) > 2 else names  # R gives its row numbers no name
    return [] if separator == SPACE and width < len(names) - 1 else names
