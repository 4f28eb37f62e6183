"""What every table offers, and a DataFrame as one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from tne_numba.graph.ids import id_texts
from tne_numba.io.tables.header import columns_by_meaning
from tne_numba.io.tables.profile import Profile, profiles

Row = list[str]
Places = dict[str, int]  # each role's column, counted from 0
Kind = Literal["id", "time", "number", "text"]  # what a column is expected to hold
_SAMPLE_ROWS = 1000
_RATED = {"signed", "multisigned", "weighted", "multiweighted"}  # KONECT's words for ratings


class Table:
    """A table whose shape is known, and whose columns can be read once their roles are.

    Attributes:
        name: The file's name; "" for a Python object.
        names: The header's cells; empty if there is none.
        width: The number of columns.
        is_empty: Whether it has no rows.
        places: The roles of its columns, once they are assigned.
        declared: What the file says of its network: "sym", "asym", "bip" or None.
        konect: The words of a KONECT file's first line, such as sym and unweighted.
        notes: What to tell the user, once the rows have been read.
    """

    def __init__(self, name: str, names: list[Any], width: int, is_empty: bool) -> None:
        self.name, self.names, self.width, self.is_empty = name, names, width, is_empty
        self.places: Places = {}
        self.declared: str | None = None
        self.konect: tuple[str, ...] = ()
        self.notes: list[str] = []

    @property
    def has_removals(self) -> bool:
        """Whether −1 in the third column removes an edge, as in KONECT's unrated networks."""
        return bool(self.konect) and self.width > 3 and not _RATED.intersection(self.konect)

    @cached_property
    def profiles(self) -> list[Profile]:
        """What each of the first columns looks like."""
        return profiles(self.sample(), self.width)

    def name_of(self, role: str) -> Any:
        """The header's name for a role; "" without a header."""
        return self.names[self.places[role]] if self.names else ""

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
        names, width = list(frame.columns), frame.shape[1]
        super().__init__(name, [] if names == [*range(width)] else names, width, frame.empty)
        self.frame, self._where = frame, where

    def sample(self) -> list[Row]:
        rows = self.frame.iloc[:: len(self.frame) // _SAMPLE_ROWS + 1, :20]
        return [list(map(str, row)) for row in rows.to_numpy(object).tolist()]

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
    has_time = "time" in columns_by_meaning(frame.columns)
    if isinstance(frame.index, pd.DatetimeIndex) and not has_time:
        return frame.assign(time=frame.index)
    return frame
