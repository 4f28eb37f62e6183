"""Pointing at the cell that is at fault. Whoever knows the table turns its row into a place."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tne_numba.errors import InputError


class CellError(InputError):
    """A fault in one row, counted from 0."""

    row = 0


def refuse(is_bad: Any, message: str, values: Any = None) -> None:
    """Raise for the first bad row, if any. Its value takes the place of {} in the message."""
    is_bad = np.asarray(is_bad)
    if is_bad.any():
        row = int(is_bad.argmax())
        if values is not None:
            message = message.replace("{}", f"{str(np.asarray(values)[row])[:60]!r}")
        error = CellError(message)
        error.row = row
        raise error


@contextmanager
def among(codes: np.ndarray) -> Iterator[None]:
    """For work on a column's distinct values: blame the first row that holds the bad one."""
    try:
        yield
    except CellError as error:
        error.row = int((codes == error.row).argmax())
        raise


@contextmanager
def located(where: Callable[[int], str]) -> Iterator[None]:
    """Put the place of a bad cell before its message."""
    try:
        yield
    except CellError as error:
        raise InputError(f"{where(error.row)}: {error}") from None


@contextmanager
def among_rows(rows: np.ndarray) -> Iterator[None]:
    """For work on some of a column's rows: blame the row of the whole column."""
    try:
        yield
    except CellError as error:
        error.row = int(rows[error.row])
        raise
