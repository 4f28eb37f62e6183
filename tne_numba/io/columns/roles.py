"""Which column is what: as the user says, else as earlier, else as the header or the data say."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tne_numba.errors import InputError
from tne_numba.graph.reading import spelled
from tne_numba.io.cells import in_file
from tne_numba.io.columns.earlier import as_earlier
from tne_numba.io.columns.guess import guess_roles, guess_rows
from tne_numba.io.options import ENDS, EVENT_ROLES, Choice, Options
from tne_numba.io.tables import header
from tne_numba.io.tables.table import Places, Table


def assign_roles(table: Table, options: Options, needed: Sequence[str] = (*ENDS, "time")) -> Table:
    """The table, with the `places` of the needed roles, the values and any other roles set."""
    if table.is_empty:
        return table
    with in_file(table.name):
        choice = options.choice or as_earlier(table, options.earlier)
        values = {name: name for name in options.values if name not in choice.by_place}
        places = chosen_places(table, Choice(choice.by_place, values | choice.by_name))
        if table.names and not choice.by_place:
            places = _by_header(table, places, [r for r in EVENT_ROLES if r not in choice.by_name])
        elif not places and table.name:
            places = guess_roles(table.profiles, weight_comes_third=bool(table.konect))
        elif not places:
            places = guess_rows(table.profiles)
        if "date" in places and "time" not in places:
            places["time"] = places.pop("date")
        if table.names and not choice.by_place:
            places = _completed(table, places, needed)
        for role in needed:
            if role not in places:
                raise InputError(f"--columns must name the {role}")
    table.places = places
    return table


def chosen_places(table: Table, choice: Choice) -> Places:
    """The places of the roles that were chosen."""
    if (count := max(choice.by_place.values(), default=-1) + 1) > table.width:
        raise InputError(f"--columns names {count} columns, and the table has {table.width}")
    named = {role: _place(table, name) for role, name in choice.by_name.items() if name != "_"}
    taken = [place for role, place in named.items() if role in (*EVENT_ROLES, "node", "label")]
    if len(set(taken)) < len(taken):
        raise InputError("--columns gives one column two roles")
    return choice.by_place | named


def _place(table: Table, name: Any) -> int:
    """The column of this name, in this case or else in any. A frame's may be called 0, 1, 2."""
    in_order = "give --columns as roles in file order"
    if table.name and not table.names:
        raise InputError(f"no header names the column {name!r}: {in_order}")
    names = table.names or range(table.width)
    found = [at for at, other in enumerate(names) if str(other) == str(name)]
    found = found or [at for at, n in enumerate(names) if str(n).casefold() == str(name).casefold()]
    if len(found) > 1:
        raise InputError(f"two columns are called {name!r}: {in_order}")
    if not found:
        raise InputError(f"there is no column {name!r} among {listed(names)}")
    return found[0]


def _by_header(table: Table, places: Places, roles: list[str]) -> Places:
    """The `places` with those of the `roles` that the header has a usual name for."""
    names, found = table.names, header.columns_by_meaning(table.names)
    for role in roles:
        free = [at for at in found.get(role, []) if at not in places.values()]
        if role in places or not free:
            continue
        if role in ("cc", "bcc") and not _holds_recipients(table, free[0], places):
            continue
        timely = {*free, *found.get("moment", [])} - {*places.values()}
        if role == "time" and (both := _date_and_time(table, sorted(timely))):
            places |= both
            continue
        if {*ENDS, "time"} <= set(names):  # beside our own names, "date" is just a column
            free = [at for at in free if names[at] == role] or free
        if len(free) > 1:
            options = " or ".join(f"--columns '{role}={names[at]}'" for at in free[:3])
            if len({names[at] for at in free}) == 1:
                options = "--columns as roles in file order"
            raise InputError(f"several columns may be the {role}: give {options}")
        places[role] = free[0]
    return places


def _holds_recipients(table: Table, place: int, places: Places) -> bool:
    """Whether a column called cc holds recipients, and not, say, country codes."""
    if "target" in places and header.is_recipient(table.names[places["target"]]):
        return True
    return place < len(table.profiles) and "@" in "".join(table.profiles[place].distinct)


def _date_and_time(table: Table, timely: list[int]) -> Places:
    """The two columns' roles, if they are a date and a time of day."""
    if len(timely) == 2 and max(timely) < len(table.profiles):
        for date, time in (timely, timely[::-1]):
            if table.profiles[date].is_date and table.profiles[time].is_time_of_day:
                return {"date": date, "time": time}
    return {}


def _completed(table: Table, places: Places, needed: Sequence[str]) -> Places:
    """Roles for columns of unusual names: the one of times, and then the only ones left."""
    free = [
        at
        for at, name in enumerate(table.names)
        if at not in places.values()
        and not header.is_index(name)
        and header.meaning(name) not in ("amount", "label", "weight")
    ]
    lacking = [role for role in needed if role not in places]
    if "time" in lacking:
        columns = {at: column for at, column in enumerate(table.profiles) if at in free}
        times = [at for at, column in columns.items() if column.is_stamp]
        if not times and len(columns) == len(lacking) and columns[max(columns)].is_sorted:
            times = [max(columns)]  # a counter, in the usual place
        if len(times) != 1:
            raise not_found(table, lacking)
        places["time"] = times[0]
        free.remove(times[0])
        lacking.remove("time")
    if lacking and len(free) != len(lacking):
        raise not_found(table, lacking)
    return places | dict(zip(lacking, free, strict=False))


def not_found(table: Table, roles: list[str], option: str = "--columns") -> InputError:
    """The error for roles that the header does not settle."""
    return InputError(
        f"found no {' and no '.join(roles)} among the columns {listed(table.names)}: "
        f"give {option} {','.join(f'{role}=NAME' for role in roles)}"
    )


def describe_roles(table: Table) -> str:
    """For the summary: the role of each column, and the columns left out."""
    names, places = table.names, table.places
    if not names:
        return f"columns {spelled(places)}" + ",_" * min(table.width - max(places.values()) - 1, 9)
    order = sorted(places, key=places.__getitem__)
    used = (r if names[places[r]] == r else f"{r}={names[places[r]]}" for r in order)
    left = [name for at, name in enumerate(names) if at not in places.values() and name != ""]
    return f"columns {','.join(used)}" + (f" (not used: {listed(left)})" if left else "")


def listed(names: Sequence[Any]) -> str:
    """Some names for a message."""
    shown = [repr(str(name)[:40]) for name in dict.fromkeys(names)]
    return ", ".join(shown[:12]) + (", …" if len(shown) > 12 else "")
