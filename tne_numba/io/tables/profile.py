"""What a sample of a column looks like, alone and beside another."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from tne_numba.graph.strays import epoch_unit
from tne_numba.io.patterns import TIME_OF_DAY, is_date, is_number


class Profile:
    def __init__(self, cells: list[str]) -> None:
        self.cells = np.array(cells, dtype=object)
        self.distinct = set(cells)
        self._some = [cell for cell in cells[:: max(1, len(cells) // 50)] if cell]

    def _mostly(self, test: Callable[[str], object]) -> bool:
        return 2 * sum(map(bool, map(test, self._some))) > len(self._some)

    @cached_property
    def is_numeric(self) -> bool:
        return self._mostly(is_number)

    @cached_property
    def is_time_of_day(self) -> bool:
        return self._mostly(TIME_OF_DAY.fullmatch)

    @cached_property
    def is_date(self) -> bool:
        return not self.is_numeric and not self.is_time_of_day and self._mostly(is_date)

    @cached_property
    def numbers(self) -> np.ndarray:
        """The cells that are numbers, if most are."""
        if not self.is_numeric:
            return np.empty(0)
        cells = [cell.replace(",", ".") for cell in self.cells]
        numbers = pd.to_numeric(np.array(cells, dtype=object), errors="coerce").astype(np.float64)
        return numbers[np.isfinite(numbers)]

    @cached_property
    def is_stamp(self) -> bool:
        """Dates, or numbers that are the years 1980 to 2049 in s, ms, µs or ns since 1970."""
        if not len(self.numbers):
            return self.is_date
        return epoch_unit(*np.quantile(self.numbers, [0.02, 0.98])) is not None

    @cached_property
    def is_sorted(self) -> bool:
        steps = np.diff(self.numbers)
        return bool(steps.any() and ((steps >= 0).all() or (steps <= 0).all()))

    @cached_property
    def has_fractions(self) -> bool:
        return bool((self.numbers % 1).any())

    @property
    def can_be_time(self) -> bool:
        return self.is_numeric or self.is_date

    def overlap(self, other: Profile) -> float:
        """The share of the two columns' values that is in both. Two ends have much in common."""
        return len(self.distinct & other.distinct) / len(self.distinct | other.distinct)

    def spans_like(self, other: Profile, tolerance: float) -> bool:
        """Whether both are numbers whose least and greatest agree, to a share of the range."""
        if not (len(self.numbers) and len(other.numbers)):
            return False
        mine, theirs = (
            np.array([side.numbers.min(), side.numbers.max()]) for side in (self, other)
        )
        return bool(np.abs(mine - theirs).max() <= tolerance * max(np.ptp(mine), np.ptp(theirs)))

    def avoids(self, other: Profile) -> bool:
        """Whether the columns are never equal in a row, though chance would often make them."""
        mine, theirs = (pd.Series(side.cells).value_counts() for side in (self, other))
        expected = mine.mul(theirs, fill_value=0).sum() / len(self.cells)
        return bool(expected >= 8 and not (self.cells == other.cells).any())


def profiles(rows: list[list[str]], width: int) -> list[Profile]:
    """The profile of each of the first columns."""
    places = range(min(width, 20))
    return [Profile([row[i] if i < len(row) else "" for row in rows]) for i in places]
