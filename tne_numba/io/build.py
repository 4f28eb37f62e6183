"""Tables with roles to `Events`: the last step for files, DataFrames, matrices and graphs alike."""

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
from tne_numba.io.columns import mail
from tne_numba.io.columns.earlier import check_nothing_lost, reading_of
from tne_numba.io.columns.numbers import read_values, read_weights
from tne_numba.io.columns.roles import describe_roles
from tne_numba.io.columns.times import Times
from tne_numba.io.kind import with_direction, with_sides
from tne_numba.io.options import ENDS, Options
from tne_numba.io.rows import REMOVAL, Rows
from tne_numba.io.summary import counted
from tne_numba.io.tables.table import Table

Arrays = dict[str, np.ndarray]


def build_events(
    tables: Sequence[Table], options: Options, notes: Sequence[str] = (), snapshots: bool = False
) -> Events:
    """Canonical `Events` from tables that have times, or from a table a snapshot."""
    if snapshots and (options.time_unit or options.date_format or options.stray_times):
        raise InputError("snapshots have no times, so they take no option about times")
    rows = Rows(tables, options)
    with located(rows.where):
        events = _in_table_order(rows, options, notes, snapshots)
    events = with_sides(events, rows.tables, options)
    events = with_direction(events, rows.tables, options).canonical(copy=False)
    if options.like is None:
        return events
    events = options.like.conform(events)
    if not options.choice:
        check_nothing_lost(rows.tables, options.like, events)
    return events


def _in_table_order(rows: Rows, options: Options, notes: Sequence[str], snapshots: bool) -> Events:
    """Directed, one-sided events, not yet sorted. They take over the rows' arrays."""
    if snapshots:
        steps = len(rows.sizes)
        times = Times(np.repeat(np.arange(steps), rows.sizes), Clock(steps=steps))
    else:
        times = rows.take_times()
    refuse(rows.codes["source"] < 0, "the source is missing")
    columns, dropped = _numbers(rows, options)
    columns["time"] = times.values
    if not snapshots and options.stray_times != "keep":
        dropped["with a stray time"] = _stray_rows(times, options)

    first = rows.tables[0]
    is_mail = options.earlier.mail or len(rows.codes) > 2
    is_mail = is_mail or mail.looks_like_mail(rows.nodes, first.name_of("target"))
    if is_mail:
        nodes, row, source, target = mail.expand(rows.nodes, rows.codes)
        dropped["with no recipient"] = np.bincount(row, minlength=len(rows)) == 0
        columns = {name: column[row] for name, column in columns.items()}
    else:
        nodes, row, source, target = rows.nodes, None, rows.codes["source"], rows.codes["target"]
        refuse(target < 0, "the target is missing")
    columns, counts = _without(dropped, columns | {"source": source, "target": target}, row)

    reading = replace(
        reading_of(first, chosen=bool(options.choice)),
        encoding=options.encoding,
        date_format=times.date_format,
        mail=is_mail,
        stray_times=options.stray_times,
    )
    source, target, time = (columns.pop(role) for role in (*ENDS, "time"))
    weight = columns.pop("weight", None)
    weight = None if weight is None or (weight == 1).all() else weight
    events = Events(
        nodes, source, target, time, weight, clock=times.clock, values=columns, reading=reading
    )
    of_tables = (note for table in rows.tables for note in (describe_roles(table), *table.notes))
    of_mail = "read as mail: an event for each recipient" if is_mail else ""
    return events.noted(*notes, *of_tables, times.note, of_mail, *counts)


def _numbers(rows: Rows, options: Options) -> tuple[Arrays, Arrays]:
    """The values and weights, and for each reason to drop rows by their weight, a mask."""
    columns, dropped = {name: read_values(rows.take(name), name) for name in options.values}, {}
    is_removal = None
    if REMOVAL in rows:
        is_removal = read_values(rows.take(REMOVAL), "weight") < 0
        dropped["of weight −1, which removes an edge"] = is_removal
    if "weight" in rows:
        columns["weight"] = read_weights(rows.take("weight"), is_removal)
        dropped["of weight 0"] = columns["weight"] == 0
    return columns, dropped


def _stray_rows(times: Times, options: Options) -> np.ndarray:
    """Which times are far from the others, or from the earlier ones. Refused unless to drop."""
    time, clock, like = times.values, times.clock, options.like
    if like is not None and like.clock.steps is None:
        time, clock = like.clock.convert(time, clock), like.clock
        low, high = joined_range(like.time, sorted_times(time), clock)
        usual = like.time[0], like.time[-1]
    else:
        low, high = usual = usual_range(sorted_times(time), clock)
    stray = (time < low) | (time > high)
    if stray.any() and (options.stray_times is None or stray.all()):
        refuse(stray, jump(time[stray.argmax()], *usual, clock))
    return stray


def _without(dropped: Arrays, columns: Arrays, row: np.ndarray | None) -> tuple[Arrays, list[str]]:
    """The events less those of dropped rows, and notes. `row` is each event's, in a mail log."""
    dropped = {why: mask for why, mask in dropped.items() if mask.any()}
    notes = [f"dropped {counted(mask.sum(), 'row')} {why}" for why, mask in dropped.items()]
    if not dropped:
        return columns, notes
    kept = ~np.any(list(dropped.values()), axis=0)
    if not kept.any():
        raise InputError(f"no events are left: {notes[-1]}")
    kept = kept if row is None else kept[row]
    return {name: column[kept] for name, column in columns.items()}, notes
