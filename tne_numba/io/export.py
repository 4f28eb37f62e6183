"""Tables out: .csv, .tsv, .parquet and word2vec's .emb, with the checks that come before work."""

from __future__ import annotations

import logging
import os
import re
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from tne_numba.engine.workers import Workers
from tne_numba.errors import InputError, require
from tne_numba.graph.ids import id_texts
from tne_numba.io.atomic import StrPath, is_stream, replacing
from tne_numba.io.digits import format_rows

SEPARATORS = {"csv": ",", "tsv": "\t", "emb": " "}
_CELLS_A_PIECE = 1 << 19
_FORMULA = re.compile(r"=|[-+@].*[(!|]", re.DOTALL)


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


def write_table(table: pd.DataFrame, path: StrPath | None = None, n_jobs: int | None = 1) -> None:
    """Write a table atomically, in the format of its suffix; with no path, to standard output.

    In .csv and .tsv, text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    form = table_format(path)
    if path is None or path == "-":
        sys.stdout.flush()
        dump_table(table, sys.stdout.buffer, form, n_jobs)
        sys.stdout.buffer.flush()
        return
    with replacing(path) as file:
        dump_table(table, file, form, n_jobs)


def dump_table(table: pd.DataFrame, file: BinaryIO, form: str, n_jobs: int | None = 1) -> None:
    """Write a table to an open binary file in a format that `table_format` gave."""
    if form == "parquet":
        mixed = table.select_dtypes(object).columns
        texts = {name: id_texts(table[name].to_numpy()) for name in mixed}
        table.assign(**texts).to_parquet(file, index=False)
        return
    separator, n_keys = SEPARATORS[form], _key_columns(table)
    if form == "emb":
        if n_keys != 1:
            raise InputError(".emb holds only an id and a vector a row: write .csv or .parquet")
        _check_words(table.iloc[:, 0].to_numpy())
        file.write(f"{len(table)} {table.shape[1] - 1}\n".encode())
    else:
        file.write(f"{separator.join(_cells(table.columns.to_series(), form))}\n".encode())
    keys = [_cells(table.iloc[:, place], form) for place in range(n_keys)]
    values = table.iloc[:, n_keys:].to_numpy(np.float32)
    step = max(1, _CELLS_A_PIECE // table.shape[1])

    def lines(start: int) -> memoryview:
        rows = slice(start, start + step)
        heads = map(separator.join, zip(*(key[rows] for key in keys), strict=True))
        return format_rows(list(heads), values[rows], separator)

    starts = range(0, len(table), step)
    with Workers(n_jobs) as workers:
        for first in range(0, len(starts), 4 * workers.count):
            tasks = [workers.submit(lines, start) for start in starts[first:][: 4 * workers.count]]
            file.writelines(task.result() for task in tasks)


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
    """How many columns come before the closing run of finite float32 ones; at least one."""
    count = table.shape[1]
    while count > 1:
        column = table.iloc[:, count - 1]
        if column.dtype != np.float32 or not np.isfinite(column.to_numpy()).all():
            break
        count -= 1
    return count


def _cells(column: pd.Series, form: str) -> np.ndarray:
    """A column's cells as they stand in the file. A missing value is an empty cell."""
    codes, values = pd.factorize(column)
    if column.dtype.kind != "O":
        texts = values.astype(str).tolist()
    else:
        texts = id_texts(np.asarray(values, dtype=object))
        if form != "emb":
            texts = _quoted(_defused(texts), SEPARATORS[form])
    return np.array([*texts, ""], dtype=object)[codes]


def _defused(texts: list[str]) -> list[str]:
    formulas = set(filter(_FORMULA.match, texts))
    if not formulas:
        return texts
    logging.getLogger("tne_numba").warning(
        "wrote a leading apostrophe on %d value(s) that a spreadsheet would run, such as %r; "
        ".parquet and saved models keep them exact",
        len(formulas),
        min(formulas),
    )
    return [f"'{text}" if text in formulas else text for text in texts]


def _quoted(texts: list[str], separator: str) -> list[str]:
    special = re.compile(f'[{separator}"\r\n]').search
    if not special("".join(texts)):
        return texts
    return ['"' + text.replace('"', '""') + '"' if special(text) else text for text in texts]
