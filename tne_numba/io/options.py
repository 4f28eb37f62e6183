"""The arguments of `read_events` and `as_events`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tne_numba.errors import InputError
from tne_numba.graph.clock import Clock
from tne_numba.graph.events import Events
from tne_numba.graph.reading import Reading
from tne_numba.io.patterns import ORDERS
from tne_numba.io.tables.header import is_event_header
from tne_numba.io.tables.table import Places, Row

ENDS = ("source", "target")
EVENT_ROLES = (*ENDS, "time", "weight", "date", "cc", "bcc")
Columns = str | Sequence[str] | Mapping[str, Any] | None


@dataclass(frozen=True)
class Choice:
    """The value of `--columns`: roles by place, or by name. The name "_" leaves a role out."""

    by_place: Places = field(default_factory=dict)
    by_name: dict[str, Any] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.by_place or self.by_name)

    @classmethod
    def parse(cls, columns: Columns, roles: Sequence[str]) -> Choice:
        if columns is None:
            return cls()
        if isinstance(columns, Mapping):
            items = list(columns.items())
        elif isinstance(columns, Sequence):
            parts = columns.split(",") if isinstance(columns, str) else map(str, columns)
            halves = (map(str.strip, part.partition("=")) for part in parts)
            items = [(role, name if sign else None) for role, sign, name in halves]
        else:
            raise InputError(f"columns must be text, a list or a dictionary, not {columns!r:.80}")
        items = [(role if role in roles else str(role).lower(), name) for role, name in items]
        given = [role for role, _ in items if role != "_"]
        for role in given:
            if role not in roles:
                raise InputError(
                    f"--columns: {role!r} is not a role. List roles in file order, from "
                    f"{', '.join(roles)} and _, or map them to names, as in {roles[0]}={role}"
                )
            if given.count(role) > 1:
                raise InputError(f"--columns names {role} twice")
        if not given or len({name is None for _, name in items}) > 1:
            raise InputError("--columns needs either roles in file order or role=name pairs")
        if items[0][1] is None:
            return cls(by_place={role: at for at, (role, _) in enumerate(items) if role != "_"})
        return cls(by_name=dict(items))

    def names_all(self, cells: Sequence[Any]) -> bool:
        """Whether a row holds every name that was chosen, and so is the header."""
        wanted = {str(name).casefold() for name in self.by_name.values()} - {"_"}
        return bool(wanted) and wanted <= {str(cell).lstrip("#% ").casefold() for cell in cells}


@dataclass
class Options:
    """Checked before any work. Those not given are taken from `like`, the earlier events.

    Attributes:
        choice: `columns`, parsed.
        earlier: How the earlier events, or else the first of these tables, were read.
        pattern: `date_format`, if it is a `strptime` pattern.
    """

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
        self.earlier = Reading()
        if self.like is not None:
            self._inherit(self.like)
        self.choice = Choice.parse(self.columns, (*EVENT_ROLES, *self.values))
        self.pattern = None if self.date_format in ORDERS else self.date_format

    def is_header(self, cells: Row) -> bool:
        """Whether a row has the chosen, the earlier or the usual names."""
        choices = self.choice, Choice(by_name=self.earlier.names)
        return any(choice.names_all(cells) for choice in choices) or is_event_header(cells)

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
            if not isinstance(name, str) or name in (*EVENT_ROLES, "_"):
                raise InputError(
                    f"values cannot be called {name!r}: choose another name, "
                    f"as in --values amount --columns amount={name}"
                )

    def _inherit(self, like: Events) -> None:
        if self.directed and not like.directed:
            raise InputError("the earlier events were undirected, so these cannot be directed")
        if self.bipartite is False and like.is_target is not None:
            raise InputError("the earlier events were bipartite, so these must be too")
        for name in set(self.values) - set(like.values):
            raise InputError(f"the earlier events have no values {name!r}: fit anew to add them")
        self.earlier, self.values = like.reading, tuple(like.values)
        self.encoding = self.encoding or self.earlier.encoding
        self.date_format = self.date_format or self.earlier.date_format
        if self.earlier.stray_times == "drop":  # "keep" is not inherited: it would hide new jumps
            self.stray_times = self.stray_times or "drop"
