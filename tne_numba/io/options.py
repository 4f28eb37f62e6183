"""The arguments of `read_events` and `as_events`."""

from __future__ import annotations

import io
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tne_numba.errors import InputError
from tne_numba.graph.clock import Clock
from tne_numba.graph.events import Events
from tne_numba.graph.reading import Reading
from tne_numba.io.columns.dates import ORDERS
from tne_numba.io.columns.header import is_event_header
from tne_numba.io.columns.roles import EVENT_ROLES, REMOVAL, Choice, Columns
from tne_numba.io.tables.formats import open_table
from tne_numba.io.tables.sources import Source
from tne_numba.io.tables.table import Row, Table


@dataclass
class Options:
    """Checked before any work. Those not given are taken from `like`, the earlier events."""

    columns: Columns = None
    encoding: str | None = None
    directed: bool | None = None
    bipartite: bool | None = None
    time_unit: str | None = None
    date_format: str | None = None
    values: Iterable[str] = ()
    stray_times: str | None = None
    like: Events | None = None

    def __post_init__(self) -> None:
        self.values = (self.values,) if isinstance(self.values, str) else tuple(self.values or ())
        self._check()
        self.earlier = Reading() if self.like is None else self.like.reading
        if self.like is not None:
            self._inherit(self.like)
        self.choice = Choice.parse(self.columns, (*EVENT_ROLES, *self.values))

    def open(self, source: Source, needed: int = 3) -> Table:
        """A file's table. A row is its header if it has the chosen, the earlier or usual names."""
        choices = self.choice, Choice({}, self.earlier.names)

        def is_header(cells: Row) -> bool:
            return any(choice.names_all(cells) for choice in choices) or is_event_header(cells)

        return open_table(source, self.encoding, needed, is_header)

    def _check(self) -> None:
        Clock(self.time_unit)
        for name in ("directed", "bipartite"):
            if not isinstance(value := getattr(self, name), bool | np.bool_ | None):
                raise InputError(f"{name} must be True, False or None, not {value!r:.80}")
        if self.date_format not in (None, *ORDERS) and "%" not in str(self.date_format):
            raise InputError(
                "date_format must be dayfirst, monthfirst or a pattern such as '%d/%m/%Y', "
                f"not {self.date_format!r:.80}"
            )
        if self.stray_times not in (None, "keep", "drop"):
            raise InputError(f"stray_times must be keep or drop, not {self.stray_times!r:.80}")
        if not isinstance(self.like, Events | None):
            raise InputError("like must be Events, such as a fitted model's events_")
        for name in self.values:
            if not isinstance(name, str) or name in (*EVENT_ROLES, "_", REMOVAL):
                raise InputError(
                    f"values cannot be called {name!r}: choose another name, "
                    f"as in --values amount --columns amount={name}"
                )
        try:
            io.TextIOWrapper(io.BytesIO(), "utf-8" if self.encoding is None else self.encoding)
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"encoding {self.encoding!r:.80} is not a text encoding") from error

    def _inherit(self, like: Events) -> None:
        if self.directed and not like.directed:
            raise InputError("the earlier events were undirected, so these cannot be directed")
        if self.bipartite is False and like.is_target is not None:
            raise InputError("the earlier events were bipartite, so these must be too")
        for name in set(self.values) - set(like.values):
            raise InputError(f"the earlier events have no values {name!r}: fit anew to add them")
        self.values = tuple(like.values)
        self.encoding = self.encoding or like.reading.encoding
        self.date_format = self.date_format or like.reading.date_format
        if like.reading.stray_times == "drop":  # "keep" is not inherited: it would hide new jumps
            self.stray_times = self.stray_times or "drop"
