"""How a network's table was read, kept so that later tables are read the same way."""

from __future__ import annotations

from dataclasses import dataclass, field

from tne_numba.errors import InputError


@dataclass(frozen=True)
class Reading:
    """What the options and the data settled about the first table. It is saved with a model.

    Attributes:
        places: The column of each role, counted from 0. Empty if the events came from no table.
        names: The header's name for each role. Empty if there was no header.
        width: The number of columns.
        chosen: Whether the user gave the roles with `--columns`.
        in_file: Whether the table was a file, and not a Python object.
        encoding: As the user gave it.
        date_format: As the user gave it, or the order of day and month that the dates showed.
        mail: Whether the cells were read as lists of mail addresses.
        stray_times: "keep" or "drop", if the user gave it.
    """

    places: dict[str, int] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    width: int = 0
    chosen: bool = False
    in_file: bool = False
    encoding: str | None = None
    date_format: str | None = None
    mail: bool = False
    stray_times: str | None = None

    def check_later(self, later: Reading) -> None:
        """Refuse events that were read by default from a table like the one that needed options."""
        alike = (self.width, self.in_file) == (later.width, later.in_file)
        alike = alike and set(later.names.values()) <= set(self.names.values())
        alike = alike and bool(self.names) == bool(later.names)
        differ = (self.names or self.places) != (later.names or later.places)
        if alike and differ and self.chosen and not later.chosen:
            raise InputError(
                f"the earlier events were read with columns={spelled(self.places)!r}, and the new "
                f"ones as {spelled(later.places)!r}: read them with like=model.events_"
            )


def spelled(places: dict[str, int]) -> str:
    """Roles as a `--columns` value, such as source,target,_,time."""
    by_place = {place: role for role, place in reversed(places.items())}
    return ",".join(by_place.get(place, "_") for place in range(max(by_place) + 1))
