"""A delimited file's columns, parsed by pandas a piece at a time."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from io import TextIOBase
from itertools import islice
from typing import Any, TextIO

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.io.text.layout import (
    COMMENT,
    SPACE,
    Layout,
    Row,
    find_layout,
    is_time_like,
    split_rows,
)
from tne_numba.io.text.sources import Source

_HEAD_CHARACTERS = 1 << 15
_GLIMPSES, _GLIMPSE_CHARACTERS = 128, 1 << 9
_BYTES_A_PIECE = 1 << 28
_BYTES_A_CELL = 32  # what pandas' tokenizer holds


class Table:
    """A delimited file whose layout is known."""

    def __init__(
        self, source: Source, encoding: str | None, needed: int, is_header: Callable[[Row], bool]
    ) -> None:
        self.source, self.name, self.encoding = source, source.name, encoding
        self.comments = 0  # among the rows; known once they have been read
        with source.text(encoding) as file:
            lines = file.readlines(_HEAD_CHARACTERS)
            lines += islice(file, 100)
        if any("\0" in line for line in lines[:100]):
            raise source.not_text(encoding)
        self.layout = find_layout([line.lstrip("\ufeff") for line in lines], needed, is_header)

    def spread(self) -> list[Row]:
        """Rows from all over the file, in its order. The first rows may all share one time."""
        glimpses: list[str] = []
        with self._data() as file:
            gap = _GLIMPSE_CHARACTERS
            while text := file.glimpse(_GLIMPSE_CHARACTERS, gap):
                glimpses.append(text)
                if len(glimpses) == 2 * _GLIMPSES:
                    glimpses, gap = glimpses[::2], 2 * gap + _GLIMPSE_CHARACTERS
        if gap == _GLIMPSE_CHARACTERS and len(glimpses) < _GLIMPSES // 4:
            return self.layout.sample  # it holds all of so small a file
        rows = (split_rows(text.split("\n"), self.layout.separator) for text in glimpses)
        widths = set(map(len, self.layout.sample))  # a glimpse may start inside a quoted cell
        whole = [cells for found in rows for _, cells in found if len(cells) in widths]
        return whole or self.layout.sample

    def pieces(
        self, dtypes: dict[int, Any], inferred: Collection[int] = (), ragged: bool = False
    ) -> Iterator[pd.DataFrame]:
        """Frames of the columns in `dtypes` and `inferred`, by position. Nothing is read as NaN.

        A row with a cell beyond the last column is refused, unless `ragged`.
        """
        wanted, count = {*dtypes, *inferred}, 0
        with self._data() as file:
            try:
                for frame in self._parse(file, dtypes, wanted, ragged):
                    if frame.empty:
                        continue
                    beyond = (place for place in frame if place >= self.layout.width)
                    if any((frame[i].to_numpy("S1") != b"").any() for i in beyond if not ragged):
                        self._refuse_long_row()
                    count += len(frame)
                    yield frame
            except (pd.errors.ParserError, IndexError) as error:  # the latter: no row at all
                if not ragged:
                    self._refuse_long_row()
                raise self._unparsable(error) from error
        self.comments = file.comments
        if file.lines > count:
            self._refuse_swallowed_row()

    def _parse(
        self, file: TextIO, dtypes: dict[int, Any], wanted: set[int], ragged: bool
    ) -> Iterator[pd.DataFrame]:
        layout = self.layout
        count = max(layout.width, layout.most_cells) + 1  # the last shows a row that is too long
        unused = {place: "S1" for place in range(count) if place not in wanted}
        row_bytes = count * _BYTES_A_CELL + sum(np.dtype(kind).itemsize for kind in dtypes.values())
        return pd.read_csv(
            file,
            sep=r"\s+" if layout.separator == SPACE else layout.separator,
            header=None,
            names=range(max(wanted) + 1 if ragged else count),
            usecols=range(max(wanted) + 1) if ragged else None,
            index_col=False,
            dtype=dtypes | unused,
            na_filter=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=max(1, _BYTES_A_PIECE // row_bytes),
        )

    def where(self, row: int) -> str:
        """The file and line of a row of data. It reads the file anew, so it is for errors."""
        with self._data() as file:
            found = next(islice(split_rows(file, self.layout.separator), row, None), None)
        return self._at(found[0]) if found else f"{self.name}, row {row + 1}"

    def _at(self, index: int) -> str:
        return f"{self.name}, line {len(self.layout.preamble) + index + 1}"

    @contextmanager
    def _data(self) -> Iterator[Any]:
        with self.source.text(self.encoding) as file:
            for _ in self.layout.preamble:
                file.readline()
            yield _Rows(file, self.layout, self.source.not_text(self.encoding))

    def _refuse_long_row(self) -> None:
        width = self.layout.width
        with self._data() as file:
            for index, cells in split_rows(file, self.layout.separator):
                if len(cells) > width:
                    raise InputError(
                        f"{self._at(index)} has {len(cells)} cells, and the table has {width} "
                        "columns: quote cells that hold the separator, or give --columns as "
                        "roles in file order, which ignores further cells"
                    )

    def _refuse_swallowed_row(self) -> None:
        """A cell may run over several lines, but not over lines that are rows of the table."""
        layout = self.layout
        usual = list(map(is_time_like, layout.sample[0][: layout.width]))
        with self._data() as file:
            for index, cells in split_rows(file, layout.separator):
                inner = [line for cell in cells for line in cell.split("\n")[1:]]
                for _, row in split_rows(inner, layout.separator):
                    if any(usual) and list(map(is_time_like, row[: len(usual)])) == usual:
                        raise InputError(f"{self._at(index)}: a quote takes in the rows below it")

    def _unparsable(self, error: Exception) -> InputError:
        if "EOF inside string" not in str(error):
            return InputError(f"{self.name} is not a regular table: {str(error).strip()}")
        with self._data() as file:
            last = max((index for index, _ in split_rows(file, self.layout.separator)), default=0)
        return InputError(f"{self._at(last)}: a quote is opened and never closed")


class _Rows(TextIOBase):
    """A file's text, with the lines that are no rows left empty.

    Those are comments, rows of bare separators, rulers, and the header where it comes again.
    pandas' own `comment` would cut the id "C#" short.
    """

    def __init__(self, file: TextIO, layout: Layout, not_text: InputError) -> None:
        self._file, self._not_text = file, not_text
        self.comments = 0
        self.lines = 0  # how many that were not empty `read` has given
        header = [line.strip() for line in layout.preamble if line.strip()][-1:]
        header = header if layout.names else []
        separator = re.escape(layout.separator)
        noise = [COMMENT, rf'(?:""|[{separator}\t \xa0\x1a])+', "[-+=| ]{3,}", r"\(\d+ rows?\)"]
        noise += [rf"{re.escape(line)}[ \t]*" for line in header]
        noise += [rf'[#%][^{separator}\t"\n]*']
        # The look-ahead lets the search pass a line of data at its first character.
        starts = re.escape(
            '#%`"-+=|( \t\xa0\x1a' + layout.separator + "".join(h[0] for h in header)
        )
        self._noise = re.compile(rf"\n(?=[{starts}])(?:{'|'.join(noise)})(?=\n|\Z)")

    def read(self, size: int | None = -1) -> str:
        text = self._cleaned(self._file.read(-1 if size is None else size) + self._file.readline())
        is_end = np.frombuffer(f"\n{text}".encode(errors="replace"), np.uint8) == ord("\n")
        self.lines += int(np.count_nonzero(is_end[:-1] & ~is_end[1:]))
        return text

    def glimpse(self, size: int, gap: int) -> str:
        """About `size` characters in whole lines; then about `gap` more are passed over."""
        text = self.read(size)
        self._file.read(gap)
        self._file.readline()
        return text

    def __iter__(self) -> Any:
        return (self._cleaned(line) for line in self._file)

    def _blank(self, noise: re.Match[str]) -> str:
        self.comments += noise[0][1] in "#%"
        return "\n"

    def _cleaned(self, text: str) -> str:
        if "\0" in text:
            raise self._not_text
        cleaned = self._noise.sub(self._blank, f"\n{text}".replace("\n\ufeff", "\n"))[1:]
        return cleaned or ("\n" if text else "")
