"""A delimited file as a table, parsed by pandas a block of lines at a time.

Blocks bound the memory, and let comments be blanked and the width of the cells grow between calls,
which `read_csv`'s own `chunksize` does not.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.io.patterns import is_time_like
from tne_numba.io.summary import counted
from tne_numba.io.tables.layout import COMMENT, SPACE, find_layout, split_rows
from tne_numba.io.tables.sources import Source
from tne_numba.io.tables.table import Kind, Row, Table

_HEAD_CHARACTERS, _BLOCK_CHARACTERS = 1 << 15, 1 << 21
_EXCERPTS, _EXCERPT_CHARACTERS = 128, 1 << 9
_WIDEST_FIXED = 64  # bytes; longer cells are read as Python strings
_KONECT = re.compile(r"%[ \t]*(a?sym|bip)(\s|$)")  # as in "% sym unweighted"
_PLAIN_NUMBER = re.compile(r"[-+]?\d*\.?\d*(e[-+]?\d+)?", re.IGNORECASE)
_TOO_FINE = re.compile(r"\d{9,10}\.\d{8,9}|\d{16,}\.0*")  # for a float64


class DelimitedTable(Table):
    """A text file that should have `needed` columns. `is_header` knows a header by its names."""

    def __init__(
        self, source: Source, is_header: Callable[[Row], bool], needed: int, separators: str
    ) -> None:
        with source.text() as file:
            lines = file.readlines(_HEAD_CHARACTERS) + list(islice(file, 100))
        if any("\0" in line for line in lines[:100]):
            raise source.not_text()
        lines = [line.lstrip("\ufeff") for line in lines]
        is_konect = lines and _KONECT.match(lines[0])
        layout = find_layout(lines, needed, is_header, SPACE if is_konect else separators)
        super().__init__(source.name, layout.names, layout.width, is_empty=not layout.head)
        self.source, self.layout, self.head, self._comments = source, layout, layout.head, 0
        if is_konect:
            self.konect = tuple(lines[0][1:].split())
            self.declared = self.konect[0]
        titles = sum(bool(re.match(r"(?![#%]).*\w", line)) for line in layout.preamble)
        titles -= bool(self.names)
        self.notes = [f"skipped {counted(titles, 'line')} above the table"] * (titles > 0)

    def sample(self) -> list[Row]:
        """The first rows are not enough, for they may all share one time."""
        excerpts, size = [], 0
        for block in self._blocks():
            size += len(block)
            starts = range(0, len(block), max(_EXCERPT_CHARACTERS, len(block) // _EXCERPTS))
            excerpts += [block[start : start + _EXCERPT_CHARACTERS] for start in starts]
        if size <= _HEAD_CHARACTERS:
            return self.head
        excerpts = excerpts[:: max(1, len(excerpts) // _EXCERPTS)]
        rows = (split_rows(text.split("\n")[1:-1], self.layout.separator) for text in excerpts)
        widths = set(map(len, self.head))  # an excerpt may start inside a quoted cell
        return [row for found in rows for _, row in found if len(row) in widths] or self.head

    def read(self, kinds: dict[int, Kind], ragged: bool = False) -> Iterator[dict[int, Any]]:
        """Plain numbers come parsed. Ids and dates come as fixed-width bytes, if they are short."""
        dtypes = {place: self._dtype(place, kind) for place, kind in kinds.items()}
        blocks, multiline = self._blocks(), False
        for block in blocks:
            while (columns := self._parse(block, dtypes, ragged)) is None:
                more = "".join(islice(blocks, 1 + len(block) // _BLOCK_CHARACTERS))
                if not more:
                    last = max((index for index, _ in self._rows()), default=0)
                    raise InputError(f"{self._at(last)}: a quote is opened and never closed")
                block += more
            count = len(next(iter(columns.values())))
            multiline = multiline or ('"' in block and block.count("\n") > count)
            yield columns
        if self._comments:
            self.notes.append(f"skipped {counted(self._comments, 'comment')} among the rows")
        if multiline:
            self._refuse_swallowed_row()

    def where(self, row: int) -> str:
        found = next(islice(self._rows(), row, None), None)  # slow, but only for errors
        return self._at(found[0]) if found else f"{self.name}, row {row + 1}"

    def _at(self, index: int) -> str:
        return f"{self.name}, line {len(self.layout.preamble) + index + 1}"

    def _dtype(self, place: int, kind: Kind) -> np.dtype | None:
        """How to read a column; None leaves it to pandas."""
        cells = [row[place] for row in self.head[:200] if place < len(row)]
        is_plain = all(_PLAIN_NUMBER.fullmatch(c) and not _TOO_FINE.fullmatch(c) for c in cells)
        if kind in ("time", "number") and is_plain:
            grouped = self.layout.separator == ";" and any("." in cell for cell in cells)
            return np.dtype(object) if grouped else None  # 69.300 may be in thousands
        longest = max(map(len, map(str.encode, cells)), default=0)
        return _fixed(8 * (longest // 8 + 1)) if kind in ("id", "time") else np.dtype(object)

    def _parse(self, block: str, dtypes: dict[int, Any], ragged: bool) -> dict[int, Any] | None:
        """A block's columns, or None if it ends inside a quoted cell. Widens `dtypes` as needed."""
        separator = self.layout.separator
        count = max(dtypes) + 1 if ragged else max(self.width, self.layout.most_cells) + 1
        zeros = separator.join("0" * count) + "\n"  # pandas takes the width from the first row
        try:
            frame = pd.read_csv(
                BytesIO((zeros + block).encode()),
                sep=r"\s+" if separator == SPACE else separator,
                header=None,
                usecols=range(count) if ragged else None,
                dtype={i: dtype for i in range(count) if (dtype := dtypes.get(i, "S1"))},
                na_filter=False,
                skipinitialspace=True,
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            if "EOF inside string" in str(error):
                return None
            raise self._long_row() from error
        if any((frame[i].to_numpy("S1")[1:] != b"").any() for i in range(self.width, count)):
            raise self._long_row()
        columns = {place: frame[place].to_numpy(dtype)[1:] for place, dtype in dtypes.items()}
        for place, cells in columns.items():
            size = cells.itemsize
            if cells.dtype.kind == "S" and cells.view(np.uint8)[size - 1 :: size].any():
                dtypes[place] = _fixed(2 * size)  # a cell may have been cut
                return self._parse(block, dtypes, ragged)
        return columns

    def _blocks(self) -> Iterator[str]:
        """The text below the header, in whole lines, with the lines that are no rows left empty.

        Those are comments, rows of bare separators, rulers, and the header where it comes again.
        pandas' own `comment` would cut the id "C#" short.
        """
        preamble, separator = self.layout.preamble, re.escape(self.layout.separator)
        header = [line.strip() for line in preamble if line.strip()][-1:] if self.names else []
        patterns = [COMMENT, rf'(?:""|[{separator}\t \xa0\x1a])+', "[-+=| ]{3,}", r"\(\d+ rows?\)"]
        patterns += [rf"{re.escape(line)}[ \t]*" for line in header]
        patterns += [rf'[#%][^{separator}\t"\n]*']
        # The look-ahead lets the search pass a line of data at its first character.
        starts = re.escape('#%`"-+=|( \t\xa0\x1a' + "".join(h[0] for h in header)) + separator
        noise = re.compile(rf"\n(?=[{starts}])(?:{'|'.join(patterns)})(?=\n|\Z)")

        def blank(found: re.Match[str]) -> str:
            self._comments += found[0][1] in "#%"
            return "\n"

        self._comments = 0
        with self.source.text() as file:
            for _ in preamble:
                file.readline()
            while text := file.read(_BLOCK_CHARACTERS) + file.readline():
                if "\0" in text:
                    raise self.source.not_text()
                yield noise.sub(blank, f"\n{text}".replace("\n\ufeff", "\n"))[1:]

    def _rows(self) -> Iterator[tuple[int, Row]]:
        lines = (line for block in self._blocks() for line in re.findall(".*\n|.+", block))
        return split_rows(lines, self.layout.separator)

    def _long_row(self) -> InputError:
        for index, cells in self._rows():
            if len(cells) > self.width:
                return InputError(
                    f"{self._at(index)} has {len(cells)} cells, and the table has {self.width} "
                    "columns: quote cells that hold the separator, or give --columns as "
                    "roles in file order, which ignores further cells"
                )
        return InputError(f"{self.name} is not a regular table: give --columns in file order")

    def _refuse_swallowed_row(self) -> None:
        """A cell may run over several lines, but not over lines that are rows of the table."""
        usual = list(map(is_time_like, self.head[0][: self.width]))
        for index, cells in self._rows() if any(usual) else ():
            inner = [line for cell in cells for line in cell.split("\n")[1:]]
            for _, row in split_rows(inner, self.layout.separator) if inner else ():
                if list(map(is_time_like, row[: len(usual)])) == usual:
                    raise InputError(f"{self._at(index)}: a quote takes in the rows below it")


def _fixed(width: int) -> np.dtype:
    return np.dtype(f"S{width}" if width <= _WIDEST_FIXED else object)
