"""Error messages that name the cell at fault, or its file."""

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
def renumbered(row_of: Callable[[int], Any]) -> Iterator[None]:
    """For work on a part of a column, or on its distinct values: report the whole column's row."""
    try:
        yield
    except CellError as error:
        error.row = int(row_of(error.row))
        raise


@contextmanager
def located(where: Callable[[int], str]) -> Iterator[None]:
    """Put the place of a bad cell before its message."""
    try:
        yield
    except CellError as error:
        raise InputError(f"{where(error.row)}: {error}") from None


@contextmanager
def in_file(name: str) -> Iterator[None]:
    """Put a file's name, if there is one, before the message of an error."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}" if name else str(error)) from None
