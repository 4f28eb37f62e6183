"""Rows to `Events`: the last step for files, DataFrames, matrices and graphs alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tne_numba.errors import InputError
from tne_numba.graph.clock import Clock
from tne_numba.graph.events import Events
from tne_numba.graph.order import sorted_times
from tne_numba.graph.strays import joined_range, jump, usual_range
from tne_numba.io.cells import located, refuse
from tne_numba.io.columns import header, mail
from tne_numba.io.columns.numbers import read_values, read_weights
from tne_numba.io.columns.roles import ENDS, REMOVAL, Places, describe_roles, reading_of
from tne_numba.io.columns.times import Times, read_times, unpack_dates
from tne_numba.io.kind import ends_are_sorted, is_bipartite, is_symmetric
from tne_numba.io.options import Options
from tne_numba.io.rows import Rows
from tne_numba.io.summary import counted
from tne_numba.io.tables.table import Table

Tables = Sequence[tuple[Table, Places]]


def timed_events(tables: Tables, options: Options, notes: Sequence[str] = ()) -> Events:
    """`Events` from tables that have times, each with the place of each role."""
    rows = _collect(tables, options)
    with located(rows.where):
        events = _in_table_order(rows, times_of(rows, options), options, notes)
    return _finished(events, _declared_direction(rows, options), options)


def snapshot_events(tables: Tables, options: Options, notes: Sequence[str] = ()) -> Events:
    """`Events` from a table a snapshot. If all list each edge both ways, it counts once."""
    if options.time_unit or options.date_format or options.stray_times:
        raise InputError("snapshots have no times, so they take no option about times")
    rows = _collect(tables, options)
    times = Times(np.repeat(np.arange(len(tables)), rows.sizes), Clock(steps=len(tables)))
    with located(rows.where):
        events = _in_table_order(rows, times, options, notes)
    directed, like = _declared_direction(rows, options), options.like
    if directed is None and like is not None and (like.directed or like.is_target is not None):
        directed = True
    if not directed and events.is_target is None and is_symmetric(events):
        note = "every edge is listed both ways, and counts once"
        events = replace(events, directed=False, notes=(*events.notes, note))
        events, directed = events[events.source <= events.target], False
    return _finished(events, directed, options)


def _collect(tables: Tables, options: Options) -> Rows:
    """The tables' rows, of which there must be some."""
    earlier = options.earlier
    inherits_places = options.columns is None and earlier.chosen and not earlier.names
    rows = Rows(tables, options.date_format, bool(options.choice.by_place) or inherits_places)
    if not len(rows):
        name, others = tables[0][0].name, ", nor do the others" * (len(tables) > 1)
        raise InputError(f"{name} holds no events{others}" if name else "there are no events")
    return rows


def times_of(rows: Rows, options: Options) -> Times:
    """The rows' times. Their unit is the option's, the header's, or KONECT's seconds."""
    names = [table.names[places["time"]] for table, places in rows.tables if table.names]
    named = {unit: name for name in names if (unit := header.unit_in(name))}
    if len(named) > 1:
        raise InputError("the files' headers name different units of time")
    for unit, name in named.items():
        if options.time_unit not in (None, unit):
            wrong = options.time_unit
            raise InputError(f"the column {name!r} is not in {wrong!r}: give --time-unit {unit}")
    table, like = rows.tables[0][0], options.like
    time_unit = options.time_unit or next(iter(named), "s" if table.konect else None)
    times = read_times(rows.parts.pop("time"), time_unit, options.date_format)
    may_be_dates = bool(table.name) if like is None else like.clock.dated
    return unpack_dates(times) if may_be_dates else times


def _in_table_order(rows: Rows, times: Times, options: Options, notes: Sequence[str]) -> Events:
    """Directed events, not yet sorted. They take over the rows' arrays."""
    table, places = rows.tables[0]
    names = [table.names[places[end]] for end in ENDS] if table.names else []
    is_mail = len(rows.codes) > 2 or options.earlier.mail
    is_mail = is_mail or mail.looks_like_mail(rows.nodes, any(map(header.is_recipient, names[1:])))
    nodes, columns, dropped = _event_columns(rows, times, is_mail, options)
    said = [*notes, *(n for t, at in rows.tables for n in (describe_roles(t, at), *t.notes))]
    said += [times.note, "read as mail: an event for each recipient" * is_mail, *dropped]
    reading = replace(
        reading_of(table, places, chosen=options.columns is not None),
        encoding=options.encoding,
        date_format=times.date_format,
        mail=is_mail,
        stray_times=options.stray_times,
    )
    source, target, time = (columns.pop(role) for role in (*ENDS, "time"))
    weight = columns.pop("weight", None)
    weight = None if weight is None or (weight == 1).all() else weight
    events = Events(nodes, source, target, time, weight, clock=times.clock, values=columns)
    two_sided = options.bipartite
    if two_sided is None and options.like is None:  # later events get their sides in `conform`
        two_sided = "bip" in _declared(rows) or is_bipartite(events, names)
    events = events.as_bipartite() if two_sided else events
    said.append("the sides share ids, so 7 is now user:7 or item:7" * (events.n_nodes > len(nodes)))
    return replace(events, notes=tuple(dict.fromkeys(filter(None, said))), reading=reading)


def _event_columns(
    rows: Rows, times: Times, is_mail: bool, options: Options
) -> tuple[np.ndarray, dict[str, np.ndarray], list[str]]:
    """The nodes, each role's array with an entry per event, and notes of the dropped rows."""
    refuse(rows.codes["source"] < 0, "the source is missing")
    columns = {name: read_values(rows.parts.pop(name), name) for name in options.values}
    columns["time"] = times.values
    if "weight" in rows.parts:
        columns["weight"] = read_weights(rows.parts.pop("weight"), REMOVAL in rows.parts)
    dropped = _dropped_rows(rows, columns, times.clock, options)
    if is_mail:
        nodes, row, source, target = mail.expand(rows.nodes, rows.codes)
        dropped["with no recipient"] = np.bincount(row, minlength=len(rows)) == 0
        columns = {name: column[row] for name, column in columns.items()}
    else:
        nodes, row, source, target = rows.nodes, None, rows.codes["source"], rows.codes["target"]
        refuse(target < 0, "the target is missing")
    columns |= {"source": source, "target": target}
    dropped = {why: mask for why, mask in dropped.items() if mask.any()}
    notes = [f"dropped {counted(mask.sum(), 'row')} {why}" for why, mask in dropped.items()]
    if dropped:
        kept = ~np.any(list(dropped.values()), axis=0)
        if not kept.any():
            raise InputError(f"no events are left: {notes[-1]}")
        columns = {name: c[kept if row is None else kept[row]] for name, c in columns.items()}
    return nodes, columns, notes


def _dropped_rows(
    rows: Rows, columns: dict[str, np.ndarray], clock: Clock, options: Options
) -> dict[str, np.ndarray]:
    """The rows that are no events, as a mask for each reason. Refuses stray times by default."""
    dropped = {}
    if "weight" in columns:
        dropped["of weight 0"] = columns["weight"] == 0
    if REMOVAL in rows.parts:
        third = read_values(rows.parts.pop(REMOVAL), "weight")
        dropped["of weight −1, which removes an edge"] = third < 0
    if clock.steps or options.stray_times == "keep":
        return dropped
    time, like = columns["time"], options.like
    if like is not None and like.clock.steps is None:
        time, clock = like.clock.convert(time, clock), like.clock
        low, high = joined_range(like.time, sorted_times(time), clock)
        usual = like.time[0], like.time[-1]
    else:
        low, high = usual = usual_range(sorted_times(time), clock)
    stray = (time < low) | (time > high)
    if stray.any() and (options.stray_times is None or stray.all()):
        refuse(stray, jump(time[stray.argmax()], *usual, clock))
    return dropped | {"with a stray time": stray}


def _declared(rows: Rows) -> set[str]:
    declared = {table.declared for table, _ in rows.tables if table.declared}
    if len(declared) > 1:
        raise InputError("some of the tables are directed or bipartite, and some are not")
    return declared


def _declared_direction(rows: Rows, options: Options) -> bool | None:
    """Whether the events are directed, as the user or else the table says; None if neither does."""
    if options.like is not None and options.like.is_target is not None:
        return True  # the sides are told by the direction, which `conform` then drops if need be
    if options.directed is not None:
        return bool(options.directed)
    return next((kind != "sym" for kind in _declared(rows)), None)


def _finished(events: Events, directed: bool | None, options: Options) -> Events:
    """The events with their direction, in canonical order, as more of any earlier ones."""
    if directed is None and options.like is None and ends_are_sorted(events):
        note = "the lower id comes first, which is no direction (--directed overrides)"
        events, directed = replace(events, notes=(*events.notes, note)), False
    events = replace(events, directed=directed is not False).canonical(copy=False)
    return events if options.like is None else options.like.conform(events)
