"""Tables out: .csv, .tsv, .parquet and word2vec's .emb, with the checks that come before work."""

from __future__ import annotations

import io
import logging
import os
import re
import sys
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np
import pandas as pd

from tne_numba.engine.workers import Workers
from tne_numba.errors import InputError, require
from tne_numba.graph.ids import id_texts
from tne_numba.graph.order import chunks
from tne_numba.io.atomic import StrPath, is_stream, replacing
from tne_numba.io.digits import format_few_rows, format_rows
from tne_numba.io.summary import counted

Tables: TypeAlias = pd.DataFrame | Iterable[pd.DataFrame]
SEPARATORS = {"csv": ",", "tsv": "\t", "emb": " "}
_CELLS_A_PIECE, _CELLS_A_ROW_GROUP = 1 << 19, 1 << 22
_FEW_CELLS = 1 << 18
_FORMULA = re.compile(
    r"[\s\x00-\x1f\ufeff]*(=|[-+@].*[(!|])", re.DOTALL
)  # leading space is trimmed


def table_format(path: StrPath | None) -> str:
    """The format that a name asks for. Standard output, pipes and devices get "csv"."""
    suffix = Path(path or "").suffix.lower()[1:]
    if suffix == "parquet":
        require("pyarrow", "parquet")
    if suffix in (*SEPARATORS, "parquet"):
        return suffix
    if is_stream(path):
        return "csv"
    raise InputError(f"cannot write {str(path)!r}: end its name in .csv, .tsv, .parquet or .emb")


def check_output(path: StrPath | None, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse a path that cannot be written, or that is one of `inputs` or in a folder of them."""
    if path is None or is_stream(path):
        return
    target = Path(os.path.realpath(path))
    if target.is_dir() or os.fspath(path).endswith(os.sep):
        raise InputError(f"cannot write {path}: it is a folder")
    for source in inputs:
        for mine, what in ((target, "an input"), (target.parent, "in an input folder")):
            if _same_file(source, mine):
                raise InputError(f"will not write {path}: it is {what}")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    try:
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def check_ids(path: StrPath | None, nodes: np.ndarray) -> None:
    """Refuse ids that the format of `path` cannot hold."""
    if table_format(path) == "emb":
        _check_words(nodes)


def write_table(table: Tables, path: StrPath | None = None, n_jobs: int | None = 1) -> None:
    """Write a table atomically, in the format of its suffix; with no path, to standard output.

    A large table may come as several frames with the same columns. In .csv and .tsv, text that a
    spreadsheet would run as a formula gets a leading apostrophe.
    """
    form = table_format(path)
    if path is None or path == "-":
        _print_table(table, n_jobs)
        return
    with replacing(path) as file:
        dump_table(table, file, form, n_jobs)


def _print_table(table: Tables, n_jobs: int | None) -> None:
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):
        dump_table(table, sys.stdout.buffer, "csv", n_jobs)
    else:  # a notebook's output takes only text
        dump_table(table, held := io.BytesIO(), "csv", n_jobs)
        sys.stdout.write(held.getvalue().decode())
    sys.stdout.flush()


def dump_table(table: Tables, file: BinaryIO, form: str, n_jobs: int | None = 1) -> None:
    """Write a table to an open binary file, in a format that `table_format` gave."""
    frames = [table] if isinstance(table, pd.DataFrame) else table
    if form == "parquet":
        _dump_parquet(frames, file)
        return
    if form == "emb":  # its first line counts the rows
        frames = [pd.concat(frames)]
    text = _Text(form)
    with Workers(n_jobs) as workers:
        for place, frame in enumerate(frames):
            if place == 0:
                file.write(text.header(frame).encode())
            for lines in text.lines(frame, workers):
                while len(lines):  # an unbuffered pipe may take only a part
                    lines = lines[file.write(lines) :]
    if text.formulas:
        logging.getLogger("tne_numba").warning(
            "put an apostrophe before %s that a spreadsheet would run, such as %r; "
            ".parquet and saved models keep ids exact",
            counted(len(text.formulas), "value"),
            min(text.formulas),
        )


def _dump_parquet(frames: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    with ExitStack() as stack:
        writer = None
        for frame in (part for whole in frames for part in _row_groups(whole)):
            mixed = [name for name, kind in frame.dtypes.items() if kind == np.dtype(object)]
            frame = frame.assign(**{name: id_texts(frame[name].to_numpy()) for name in mixed})
            part = arrow.Table.from_pandas(frame, preserve_index=False)
            writer = writer or stack.enter_context(
                parquet.ParquetWriter(file, part.schema, use_dictionary=False)
            )
            writer.write_table(part)


def _row_groups(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Arrow copies a table of vectors column by column, so it gets only some rows at a time."""
    step = max(1, _CELLS_A_ROW_GROUP // frame.shape[1])
    return (frame.iloc[rows] for rows in chunks(max(1, len(frame)), step))


class _Text:
    """Frames as lines of text: key columns through Python, and vectors through a kernel."""

    def __init__(self, form: str) -> None:
        self.is_emb, self.separator = form == "emb", SEPARATORS[form]
        self.formulas: set[str] = set()
        self._n_cells = 0

    def header(self, frame: pd.DataFrame) -> str:
        if not self.is_emb:
            return self.separator.join(self._cells(frame.columns.to_series())) + "\n"
        if _key_columns(frame) != 1:
            raise InputError(".emb holds only an id and a vector a row: write .csv or .parquet")
        _check_words(frame.iloc[:, 0].to_numpy())
        return f"{len(frame)} {frame.shape[1] - 1}\n"

    def lines(self, frame: pd.DataFrame, workers: Workers) -> Iterator[memoryview]:
        """The rows in pieces, of which only a few are held at a time."""
        n_keys = _key_columns(frame)
        keys = [self._cells(frame.iloc[:, place]) for place in range(n_keys)]
        values = frame.iloc[:, n_keys:].to_numpy(np.float32)
        step = max(1, _CELLS_A_PIECE // frame.shape[1])
        self._n_cells += values.size
        formatter = format_few_rows if self._n_cells <= _FEW_CELLS else format_rows

        def piece(rows: slice) -> memoryview:
            heads = map(self.separator.join, zip(*(key[rows] for key in keys), strict=True))
            return formatter(list(heads), values[rows], self.separator)

        waiting: deque[Future[memoryview]] = deque()
        for rows in chunks(len(frame), step):
            waiting.append(workers.submit(piece, rows))
            if len(waiting) > 2 * workers.count:
                yield waiting.popleft().result()
        yield from (task.result() for task in waiting)

    def _cells(self, column: pd.Series) -> np.ndarray:
        """A column's cells as they stand in the file. A missing value is an empty cell."""
        codes, values = pd.factorize(column)
        if column.dtype.kind in "iu" or column.dtype == np.float64:
            texts = list(map(str, values.tolist()))
        elif column.dtype.kind != "O":
            texts = values.astype(str).tolist()
        else:
            texts = id_texts(np.asarray(values, dtype=object))
            if not self.is_emb:
                texts = _quoted(self._defused(texts), self.separator)
        return np.array([*texts, ""], dtype=object)[codes]

    def _defused(self, texts: list[str]) -> list[str]:
        formulas = set(filter(_FORMULA.match, texts))
        self.formulas |= formulas
        return [f"'{text}" if text in formulas else text for text in texts] if formulas else texts


def _same_file(source: StrPath, path: Path) -> bool:
    try:
        status = os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
        return os.path.samestat(status, path.stat())
    except OSError:
        return False


def _check_words(ids: np.ndarray) -> None:
    if ids.dtype.kind != "i":
        for text in id_texts(ids):
            if text.split() != [text]:
                raise InputError(
                    f".emb cannot hold the id {text!r}, as it has a space: write .csv or .parquet"
                )


def _key_columns(table: pd.DataFrame) -> int:
    """How many columns come before the closing run of float32 ones without inf; at least one."""
    count = table.shape[1]
    while count > 1:
        column = table.iloc[:, count - 1]
        if column.dtype != np.float32 or np.isinf(column.to_numpy()).any():
            break
        count -= 1
    return count


def _quoted(texts: list[str], separator: str) -> list[str]:
    special = re.compile(f'[{separator}"\r\n]').search
    if not special("".join(texts)):
        return texts
    return ['"' + text.replace('"', '""') + '"' if special(text) else text for text in texts]
