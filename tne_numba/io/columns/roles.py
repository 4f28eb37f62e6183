"""Which column is what: as the user says, else as earlier, else as the header or the data say."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from tne_numba.errors import InputError
from tne_numba.graph.reading import Reading, spelled
from tne_numba.io.cells import in_file
from tne_numba.io.columns import header
from tne_numba.io.columns.guess import USUAL, Profile, ask, guess_roles, guess_rows, profiles
from tne_numba.io.tables.table import Table

EVENT_ROLES = ("source", "target", "time", "weight", "date", "cc", "bcc")
ENDS = ("source", "target")
ID_ROLES = (*ENDS, "cc", "bcc")
REMOVAL = "weight or removal"  # the role of KONECT's third column, where −1 removes an edge
_SIGNED = {"signed", "multisigned", "weighted", "multiweighted"}  # KONECT's words for ratings
Places = dict[str, int]
Columns = str | Sequence[str] | Mapping[str, Any] | None


@dataclass(frozen=True)
class Choice:
    """The value of `--columns`: roles by place, or by name. The name "_" leaves a role out."""

    by_place: Places
    by_name: dict[str, Any]

    @classmethod
    def parse(cls, columns: Columns, roles: Sequence[str] = EVENT_ROLES) -> Choice:
        if columns is None:
            return cls({}, {})
        if isinstance(columns, Mapping):
            items = [(str(role), name) for role, name in columns.items()]
        elif isinstance(columns, Sequence):
            parts = columns.split(",") if isinstance(columns, str) else map(str, columns)
            halves = (part.partition("=") for part in parts)
            items = [
                (
                    role.strip() if role.strip() in roles else role.strip().lower(),
                    name.strip() if sign else None,
                )
                for role, sign, name in halves
            ]
        else:
            raise InputError(f"columns must be text, a list or a dictionary, not {columns!r:.80}")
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
            return cls({role: i for i, (role, _) in enumerate(items) if role != "_"}, {})
        return cls({}, dict(items))

    def names_all(self, cells: Sequence[str]) -> bool:
        """Whether a row holds every name that was chosen, and so is the header."""
        wanted = {str(name).casefold() for name in self.by_name.values()} - {"_"}
        return bool(wanted) and wanted <= {cell.lstrip("#% ").casefold() for cell in cells}

    def places(self, table: Table) -> Places:
        """The places of the roles that were chosen."""
        width = table.width
        names = table.names if table.names or table.name else range(width)
        if max(self.by_place.values(), default=-1) >= width:
            count = max(self.by_place.values()) + 1
            raise InputError(f"--columns names {count} columns, and the table has {width}")
        named = {role: name for role, name in self.by_name.items() if name != "_"}
        places = self.by_place | {role: _place(name, names) for role, name in named.items()}
        taken = [place for role, place in places.items() if role in (*EVENT_ROLES, "node", "label")]
        if len(set(taken)) < len(taken):
            raise InputError("--columns gives one column two roles")
        return places


def _place(name: Any, names: Sequence[Any] | None) -> int:
    if names is None:
        raise InputError(
            f"no header names the column {name!r}: give --columns as roles in file order"
        )
    for form in (str, lambda text: str(text).casefold()):
        found = [place for place, other in enumerate(names) if form(other) == form(name)]
        if len(found) > 1:
            raise InputError(
                f"two columns are called {name!r}: give --columns as roles in file order"
            )
        if found:
            return found[0]
    raise InputError(f"there is no column {name!r} among {listed(names)}")


def listed(names: Sequence[Any]) -> str:
    """Some names for a message."""
    shown = [repr(str(name)[:40]) for name in dict.fromkeys(names)]
    return ", ".join(shown[:12]) + (", …" if len(shown) > 12 else "")


def find_roles(
    table: Table,
    choice: Choice,
    earlier: Reading,
    values: Sequence[str] = (),
    timed: bool = True,
) -> Places:
    """The place of each role and of each of the `values`. Unless `timed`, the time may lack."""
    look = cache(lambda: profiles(table.sample(), table.width))
    with in_file(table.name):
        if inherits := not (choice.by_place or choice.by_name):
            choice = _as_earlier(table, earlier, look)
        unplaced = {name: name for name in values if name not in choice.by_place}
        places = Choice(choice.by_place, unplaced | choice.by_name).places(table)
        if table.names is not None and not choice.by_place:
            places = _by_header(choice, places, table.names, look, timed)
        elif not places:
            places = guess_roles(look(), bool(table.konect)) if table.name else guess_rows(look())
        if "date" in places and "time" not in places:
            places["time"] = places.pop("date")
        for role in (*ENDS, "time")[: 2 + timed]:
            if role not in places:
                raise InputError(f"--columns must name the {role}")
        if inherits and earlier.chosen and "weight" in earlier.places.keys() - places.keys():
            raise InputError("the earlier events had weights: give --columns, with or without them")
    if table.konect and table.width > 3 and not _SIGNED.intersection(table.konect):
        places[REMOVAL] = 2
    return places


def reading_of(table: Table, places: Places, chosen: bool) -> Reading:
    """What to remember of a table's columns."""
    places = {role: place for role, place in places.items() if role != REMOVAL}
    names = {role: str(table.names[at]) for role, at in places.items()} if table.names else {}
    return Reading(places, names, table.width, chosen, bool(table.name))


def _as_earlier(table: Table, earlier: Reading, look: Callable[[], list[Profile]]) -> Choice:
    """The earlier table's roles, as a choice for this one; no choice if they do not bear on it."""
    nothing, by_place = Choice({}, {}), Choice(earlier.places, {})
    differs = "its columns are not those of the earlier events: give --columns"
    if table.names is not None:
        names = [str(name) for name in table.names]
        by_name = Choice({}, dict.fromkeys(EVENT_ROLES * earlier.chosen, "_") | earlier.names)
        if by_name.names_all(names) and len(set(earlier.names.values())) == len(earlier.names):
            repeats = any(names.count(name) > 1 for name in earlier.names.values())
            return by_place if repeats and table.width == earlier.width else by_name
        if earlier.chosen and earlier.names and not set(USUAL) <= set(names):
            raise InputError(differs)
        return nothing
    if (
        not earlier.places
        or bool(table.name) != earlier.in_file
        or (table.konect and not earlier.chosen)
    ):
        return nothing
    if earlier.chosen and table.width == earlier.width:
        return by_place
    if earlier.chosen and (table.name or not earlier.names):
        raise InputError(f"{differs}, such as {spelled(earlier.places)}")
    if table.width != earlier.width or not table.name:
        return nothing
    # Neither table's roles were given. The earlier ones hold unless the data speak against them.
    guessed = earlier.places
    with suppress(InputError):
        guessed = guess_roles(look())
    is_plain = look()[guessed.get("time", 0)].is_stamp
    if guessed == earlier.places or (guessed == USUAL and not (is_plain or earlier.names)):
        return by_place
    if earlier.names and is_plain and guessed["time"] != earlier.places.get("time"):
        return nothing
    ask("its columns look unlike the earlier ones", earlier.places, guessed)


def describe_roles(table: Table, places: Places) -> str:
    """For the summary: the role of each column, and the columns left out."""
    places = {role: place for role, place in places.items() if role != REMOVAL}
    if table.names is None:
        return f"columns {spelled(places)}" + ",_" * min(table.width - max(places.values()) - 1, 9)
    names, order = table.names, sorted(places, key=places.__getitem__)
    used = (r if names[places[r]] == r else f"{r}={names[places[r]]}" for r in order)
    left = [name for place, name in enumerate(names) if place not in places.values() and name != ""]
    return f"columns {','.join(used)}" + (f" (not used: {listed(left)})" if left else "")


def _by_header(
    choice: Choice,
    places: Places,
    names: Sequence[Any],
    look: Callable[[], list[Profile]],
    timed: bool,
) -> Places:
    found = header.columns_by_meaning(names)
    for role in EVENT_ROLES:
        free = [place for place in found.get(role, []) if place not in places.values()]
        if role in choice.by_name or role in places or not free:
            continue
        if role in ("cc", "bcc") and not _is_copy(free[0], places, names, look):
            continue
        timely = sorted({*free, *found.get("moment", [])} - set(places.values()))
        if role == "time" and len(timely) == 2 and (both := _date_and_time(timely, look())):
            places |= both
            continue
        exact = [place for place in free if names[place] == role]
        if len(exact) == 1 and all(usual in names for usual in (*ENDS, "time")):
            free = exact
        if len(free) > 1:
            options = " or ".join(f"--columns '{role}={names[place]}'" for place in free[:3])
            twice = len({names[place] for place in free}) == 1
            raise InputError(
                f"several columns may be the {role}: give "
                + ("--columns as roles in file order" if twice else options)
            )
        places[role] = free[0]
    missing = [role for role in (*ENDS, "time")[: 2 + timed] if role not in places]
    return _completed(places, missing, names, look()) if missing else places


def _is_copy(
    place: int, places: Places, names: Sequence[Any], look: Callable[[], list[Profile]]
) -> bool:
    """Whether a column called cc holds recipients, and not, say, country codes."""
    if "target" in places and header.is_recipient(names[places["target"]]):
        return True
    return any("@" in cell for column in look()[place:][:1] for cell in column.distinct)


def _date_and_time(free: list[int], columns: list[Profile]) -> Places:
    """A date and a time of day in two columns."""
    if max(free) < len(columns):
        for date, time in (free, free[::-1]):
            if columns[date].is_date and columns[time].is_time_of_day:
                return {"date": date, "time": time}
    return {}


def _completed(
    places: Places, missing: list[str], names: Sequence[Any], columns: list[Profile]
) -> Places:
    """Roles for a header of unusual names, where the columns that are left allow one reading."""
    free = [
        place
        for place, name in enumerate(names[: len(columns)])
        if place not in places.values()
        and not header.is_index(name)
        and header.meaning(name) not in ("amount", "label", "weight")
    ]
    if len(free) == len(missing) == 3:
        guessed = guess_roles([columns[place] for place in free])
        places = places | {role: free[place] for role, place in guessed.items()}
    elif "time" in missing:
        stamps = [place for place in free if columns[place].is_stamp]
        if len(stamps) == 1 or (len(missing) == len(free) == 1):
            places = places | {"time": (stamps or free)[0]}
    free = [place for place in free if place not in places.values()]
    ends = [role for role in ENDS if role not in places]
    if ends and len(free) == len(ends) and ("time" in places or "time" not in missing):
        places = places | dict(zip(ends, free, strict=True))
    lacking = [role for role in missing if role not in places]
    if lacking:
        raise InputError(
            f"found no {' and no '.join(lacking)} among the columns {listed(names)}: give "
            f"--columns {','.join(f'{role}=NAME' for role in lacking)}"
        )
    if "time" in missing:
        time = columns[places["time"]]
        if not (time.is_stamp or time.is_sorted):
            ask(f"the column {names[places['time']]!r} may not be the time; if it is", places)
    return places
