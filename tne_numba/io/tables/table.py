"""What every table offers, and a DataFrame as one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np
import pandas as pd

from tne_numba.graph.ids import id_texts
from tne_numba.io.columns.header import columns_by_meaning

Row = list[str]
Kind = Literal["id", "time", "number", "text"]  # what a column is expected to hold
_SAMPLE_ROWS = 1000


class Table:
    """A table whose shape is known, and whose columns can be read once their roles are.

    Attributes:
        name: The file's name; "" for a Python object.
        names: The header's cells, or None.
        width: The number of columns.
        is_empty: Whether it has no rows.
        declared: What the file says of its network: "sym", "asym", "bip" or None.
        konect: The words of a KONECT file's first line, such as sym and unweighted.
        notes: What to tell the user, once the rows have been read.
    """

    name: str
    names: list[Any] | None
    width: int
    is_empty: bool
    notes: list[str]
    declared: str | None = None
    konect: tuple[str, ...] = ()

    def sample(self) -> list[Row]:
        """Rows from all over the table, in its order, as text."""
        raise NotImplementedError

    def read(self, kinds: dict[int, Kind], ragged: bool = False) -> Iterator[dict[int, Any]]:
        """These columns by position, some rows at a time. `ragged` rows may have further cells."""
        raise NotImplementedError

    def texts(self, places: list[int], ragged: bool = False) -> list[np.ndarray]:
        """These columns whole, as text without spaces around it; "" where a cell is missing."""
        parts = list(self.read(dict.fromkeys(places, "text"), ragged))
        columns = [np.concatenate([np.asarray(p[at], object) for p in parts]) for at in places]
        texts = (id_texts(np.where(pd.isna(cells), "", cells)) for cells in columns)
        return [np.array(list(map(str.strip, column)), dtype=object) for column in texts]

    def where(self, row: int) -> str:
        """The place of a row, for a message."""
        raise NotImplementedError


class FrameTable(Table):
    """A DataFrame. Columns called 0, 1, 2, … count as having no header."""

    def __init__(
        self, frame: pd.DataFrame, name: str = "", where: Callable[[int], str] | None = None
    ) -> None:
        self.frame, self.name, self.width, self.notes = frame, name, frame.shape[1], []
        self.names = None if list(frame.columns) == [*range(self.width)] else list(frame.columns)
        self.is_empty, self._where = frame.empty, where

    def sample(self) -> list[Row]:
        rows = (
            self.frame.iloc[:: len(self.frame) // _SAMPLE_ROWS + 1, :20].to_numpy(object).tolist()
        )
        return [list(map(str, row)) for row in rows]

    def read(self, kinds: dict[int, Kind], ragged: bool = False) -> Iterator[dict[int, Any]]:
        yield {place: self.frame.iloc[:, place] for place in kinds}

    def where(self, row: int) -> str:
        if self._where:
            return self._where(row)
        return f"{self.name}, row {row + 1}" if self.name else f"row {self.frame.index[row]}"


def with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its index among the columns, where that is named or holds the only dates."""
    names = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if names and not {"source", "target", "time"} <= set(frame.columns):
        return frame.assign(**{str(name): frame.index.get_level_values(name) for name in names})
    if isinstance(frame.index, pd.DatetimeIndex) and "time" not in columns_by_meaning(
        frame.columns
    ):
        return frame.assign(time=frame.index)
    return frame
