"""How the user wants a table read."""

from __future__ import annotations

import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tne_numba.errors import InputError
from tne_numba.graph.clock import Clock
from tne_numba.io.columns.dates import ORDERS
from tne_numba.io.columns.roles import EVENT_ROLES, Choice, Columns


@dataclass(frozen=True)
class Reading:
    """The arguments of `read_events` and `as_events`. A bad one fails by name, before any work."""

    columns: Columns = None
    encoding: str | None = None
    directed: bool | None = None
    bipartite: bool | None = None
    time_unit: str | None = None
    date_format: str | None = None
    values: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        Choice.parse(self.columns, (*EVENT_ROLES, *self.values))
        Clock(self.time_unit)
        for name in ("directed", "bipartite"):
            if not isinstance(value := getattr(self, name), bool | np.bool_ | None):
                raise InputError(f"{name} must be True, False or None, not {value!r:.80}")
        if self.date_format not in (None, *ORDERS) and "%" not in str(self.date_format):
            raise InputError(
                "date_format must be dayfirst, monthfirst or a pattern such as '%d/%m/%Y', "
                f"not {self.date_format!r:.80}"
            )
        try:
            io.TextIOWrapper(io.BytesIO(), "utf-8" if self.encoding is None else self.encoding)
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"encoding {self.encoding!r:.80} is not a text encoding") from error

    @cached_property
    def choice(self) -> Choice:
        choice = Choice.parse(self.columns, (*EVENT_ROLES, *self.values))
        named = {name: name for name in self.values if name not in choice.by_place}
        return Choice(choice.by_place, named | choice.by_name)
