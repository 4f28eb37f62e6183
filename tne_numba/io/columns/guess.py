"""Which column is what, by the data alone.

Three columns are source, target, time unless the data speak against it. Another order is taken
only where nothing else fits. In between, the answer is a question that names the option.
"""

from __future__ import annotations

from typing import NoReturn

import numpy as np

from tne_numba.errors import InputError
from tne_numba.graph.reading import spelled
from tne_numba.io.tables.profile import Profile
from tne_numba.io.tables.table import Places

ENOUGH_ROWS = 12  # with fewer, a pattern may be chance
USUAL = {"source": 0, "target": 1, "time": 2}


def guess_roles(columns: list[Profile], weight_comes_third: bool = False) -> Places:
    """The place of each role, or an error that names the `--columns` value to use."""
    if len(columns) < 3 or (weight_comes_third and len(columns) == 3):
        raise InputError(
            "there is no time column: events need a source, a target and a time. Give a folder "
            "for snapshots without times, or --columns source,target,time if the third is one"
        )
    if weight_comes_third:
        return {"source": 0, "target": 1, "weight": 2, "time": 3}
    for place in range(1, len(columns)):
        if columns[place].is_time_of_day and columns[place - 1].is_date:
            roles = guess_roles(columns[:place] + columns[place + 1 :])
            roles = {role: at + (at >= place) for role, at in roles.items()}
            return (
                roles | {"date": place - 1, "time": place} if roles["time"] == place - 1 else roles
            )
    roles = _first_three(columns[0], columns[1], columns[2], alone=len(columns) == 3)
    return roles if len(columns) == 3 else _with_further(columns, roles)


def guess_rows(columns: list[Profile]) -> Places:
    """Python rows are source, target, time and weight, unless another column is plainly times."""
    if len(columns) not in (3, 4):
        return guess_roles(columns)
    places = USUAL | ({"weight": 3} if len(columns) == 4 else {})
    for place, order in ((0, "time,source,target"), (3, "source,target,weight,time")):
        is_time = place < len(columns) and columns[place].is_stamp
        if is_time and not (columns[1].is_stamp or columns[2].is_stamp):
            raise InputError(
                f"column {place} looks like the time: give columns={order!r}, "
                f"or columns={spelled(places)!r} if it is not"
            )
    return places


def _first_three(a: Profile, b: Profile, c: Profile, alone: bool) -> Places:
    for place, (time, one, other) in enumerate([(a, b, c), (b, a, c)]):
        if _is_rather_the_time(time, one, other):
            roles = {"time": place, "source": 1 - place, "target": 2}
            if not _is_surely_the_time(time, one, other):
                ask("the third column does not look like the time", roles, USUAL)
            return roles
    if alone and not c.can_be_time and not c.is_time_of_day and any(c.cells):
        raise InputError(
            f"no column holds times (the third starts with {c.cells[0][:40]!r}): "
            "give --columns, and --date-format for dates of an unusual form"
        )
    if alone and _is_rating(c, a, b):
        raise InputError(
            "the third column looks like ratings or weights, not times: "
            "if it is the time, give --columns source,target,time"
        )
    return dict(USUAL)


def _is_rather_the_time(time: Profile, end: Profile, third: Profile) -> bool:
    """Whether the data speak for `time` as the time, and for the third column as an end."""
    if not time.can_be_time or third.is_date:
        return False
    # First by the look of the cells: dates, fractions and seconds since 1970 are seldom ids.
    if time.is_date or (time.has_fractions and not third.has_fractions and not end.has_fractions):
        return True
    usual, rival = time.overlap(end), end.overlap(third)
    if time.is_stamp and not third.is_stamp and not end.is_stamp and usual <= rival:
        return not third.is_sorted or time.is_sorted or rival > 0
    if not third.can_be_time:
        return rival > usual
    if len(time.distinct) < 2 or (third.is_sorted and not time.is_sorted):
        return False
    if third.is_stamp and not end.is_stamp:
        return False
    # All three are plain numbers. The two ends share their values and their range.
    if len(time.cells) < ENOUGH_ROWS:
        return len(time.cells) > 2 and usual == 0 and rival >= 0.25
    if rival >= 0.1 and rival > 2 * usual:
        return True
    if end.spans_like(third, 0.02) and not time.spans_like(end, 0.5):
        return len(time.cells) >= 100  # among very many nodes, a sample shows little overlap
    if usual == 0 and time.is_sorted and not third.is_sorted and len(third.numbers):
        return bool(np.ptp(time.numbers) > 10 * np.ptp(third.numbers) and not third.has_fractions)
    return rival > 0 and end.avoids(third) and bool((time.cells == end.cells).any())


def _is_surely_the_time(time: Profile, end: Profile, third: Profile) -> bool:
    if time.is_date:
        return True
    if end.overlap(third) <= 5 * time.overlap(end):
        return False
    if not third.can_be_time or (time.is_stamp and not third.is_stamp):
        return True
    ticks = np.unique(np.diff(time.numbers))  # SocioPatterns' badges report every 20 seconds
    return time.is_sorted and len(time.distinct) >= ENOUGH_ROWS and not (ticks % 20).any()


def _is_rating(column: Profile, source: Profile, target: Profile) -> bool:
    """Whether a column looks like stars, signs or counts, and not like a few time steps."""
    values = column.numbers
    if len(values) < ENOUGH_ROWS or column.is_sorted or (values * 2 % 1).any():
        return False
    low, high = values.min(), values.max()
    if low == high:
        return bool(low == 1)
    if (low > 0 and high <= 5) or (-10 <= low < 0 < high <= 10):
        return True
    pairs_repeat = len(set(zip(source.cells, target.cells, strict=True))) < len(source.cells)
    return not pairs_repeat and low > 0 and bool(high <= 10 or np.mean(values == 1) > 0.4)


def _with_further(columns: list[Profile], roles: Places) -> Places:
    """Roles for more than three columns: beside the time, all others must be text or all ones."""
    ends = {role: roles[role] for role in ("source", "target")}
    others = [
        place
        for place, column in enumerate(columns)
        if place not in ends.values() and column.can_be_time and column.distinct != {"1"}
    ]
    if not others:
        raise InputError("no column holds times: give --columns, as in source,target,_,time")
    time = max(
        others,
        key=lambda at: (columns[at].is_stamp, at == roles["time"] < 2, len(columns[at].distinct)),
    )
    roles = ends | {"time": time}
    first, second, third = columns[:3]
    if third.overlap(second) > 2 * first.overlap(second) and roles["source"] == 0 and time > 2:
        ask("the first column may not be a node", {"source": 1, "target": 2, "time": time}, roles)
    for at in sorted(set(others) - {time}):
        other = ends | {"time": at} if columns[at].is_stamp else roles | {"weight": at}
        is_signed = columns[at].numbers.min(initial=0) < 0
        ask(f"no header says what column {at + 1} holds", roles, *[other] * (not is_signed))
    if _is_rating(columns[time], columns[ends["source"]], columns[ends["target"]]):
        ask(f"column {time + 1} looks like ratings or weights, not times", roles)
    return roles


def ask(reason: str, *choices: Places) -> NoReturn:
    """Refuse, naming the `--columns` values that would settle it."""
    options = " or ".join(f"--columns {spelled(roles)}" for roles in choices)
    raise InputError(f"{reason}: give {options}")
