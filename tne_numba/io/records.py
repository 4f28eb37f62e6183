"""A table's columns to `Events`: the one road for files, DataFrames, matrices and graphs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.graph.clock import Clock, join_times
from tne_numba.graph.events import Events, ensure_few_events
from tne_numba.io.account import counted
from tne_numba.io.columns import header, mail
from tne_numba.io.columns.cells import among, located, refuse
from tne_numba.io.columns.ids import Coded, unite
from tne_numba.io.columns.numbers import as_texts, parse_numbers
from tne_numba.io.columns.roles import ENDS, listed
from tne_numba.io.columns.times import Times, read_times, unpack_dates
from tne_numba.io.options import Reading

ID_ROLES = (*ENDS, "cc", "bcc")
LIGHTEST, HEAVIEST = 1e-30, 1e30  # so that a float32 holds them, and their sums
_WITHOUT_WEIGHTS = "or leave the weights out with --columns (_ in their place, or weight=_)"


@dataclass
class Records:
    """Rows as they were read, before their cells are given a meaning.

    Attributes:
        ids: Source, target and perhaps cc and bcc, as codes into one array of values.
        values: Time and perhaps date and weight. Snapshots have no time.
        names: The header's name for each role, where there was one.
        where: The place of a row, for messages.
        notes: What to tell the user of how the rows were read.
        declared: What the file says of its network: "sym", "asym" or "bip".
    """

    ids: dict[str, Coded]
    values: dict[str, pd.Series]
    names: dict[str, Any]
    where: Callable[[int], str]
    notes: list[str] = field(default_factory=list)
    declared: str | None = None

    def __len__(self) -> int:
        return len(self.ids["source"].codes)


def join_records(parts: Sequence[Records]) -> Records:
    """Several tables' rows end to end. A table without weights has ones."""
    filled = [part for part in parts if len(part)]
    if len(filled) <= 1:
        return (filled or parts)[0]
    starts = np.cumsum([0, *map(len, filled)])
    ensure_few_events(int(starts[-1]))
    roles = [role for role in ID_ROLES if any(role in part.ids for part in filled)]
    columns = unite(
        [
            part.ids.get(role) or Coded(np.full(len(part), -1), part.ids["source"].values)
            for role in roles
            for part in filled
        ]
    )
    codes = np.split(np.concatenate([column.codes for column in columns]), len(roles))
    ids = {role: Coded(codes[i], columns[0].values) for i, role in enumerate(roles)}
    values = {
        role: join_columns([p.values.get(role, pd.Series(np.full(len(p), fill))) for p in filled])
        for role, fill in (
            ("time", ""),
            ("date", ""),
            ("weight", 1),
            *((r, np.nan) for r in filled[0].values if r not in ("time", "date", "weight")),
        )
        if any(role in part.values for part in filled)
    }

    def where(row: int) -> str:
        place = int(np.searchsorted(starts, row, side="right")) - 1
        return filled[place].where(row - int(starts[place]))

    if len({header.unit_in(part.names.get("time")) for part in filled} - {None}) > 1:
        raise InputError("the files' headers name different units of time")
    notes = list(dict.fromkeys(note for part in filled for note in part.notes))
    declared = {part.declared for part in filled} - {None}
    if len(declared) > 1:
        raise InputError("the files' first lines declare different kinds of network")
    return Records(ids, values, filled[0].names, where, notes, next(iter(declared), None))


def join_columns(pieces: list[pd.Series]) -> pd.Series:
    """Pieces of a column end to end, with no whole number rounded on the way."""
    if len(pieces) == 1:
        return pieces[0]
    if all(piece.dtype in (np.int64, np.float64) for piece in pieces):
        return pd.Series(join_times([piece.to_numpy() for piece in pieces]), copy=False)
    if len({piece.dtype for piece in pieces}) > 1:
        zoned = all(isinstance(piece.dtype, pd.DatetimeTZDtype) for piece in pieces)
        pieces = [p.dt.tz_convert("UTC") if zoned else p.astype(object) for p in pieces]
    return pd.concat(pieces, ignore_index=True)


def timed_events(records: Records, reading: Reading, from_text: bool = False) -> Events:
    """`Events` from rows that have times."""
    _ensure_rows(records)
    column = records.values.pop("time")
    with located(records.where):
        _refuse_missing(records)
        if "date" in records.values:
            refuse(column.isna() | (column == ""), "the time is missing")
            column = records.values["date"].astype(str) + " " + column.astype(str).to_numpy()
        times = read_times(column, _time_unit(records, reading), reading.date_format)
    events = _unsorted(records, unpack_dates(times) if from_text else times, reading)
    del column, times
    directed = records.declared != "sym" if reading.directed is None else bool(reading.directed)
    return replace(events, directed=directed).canonical()


def stepped_events(
    steps: Sequence[Records], reading: Reading, directed: bool | None = None
) -> Events:
    """`Events` from a table a snapshot. `directed` is what their source says, if anything.

    Snapshots that list every edge both ways are undirected, and each edge counts once.
    """
    if reading.time_unit or reading.date_format:
        raise InputError("snapshots have no times, so they take no time unit or date format")
    records = join_records(steps)
    _ensure_rows(records)
    with located(records.where):
        _refuse_missing(records)
    time = np.repeat(np.arange(len(steps)), [len(step) for step in steps])
    events = _unsorted(records, Times(time, Clock(steps=len(steps))), reading)
    directed = False if records.declared == "sym" else directed
    directed = directed if reading.directed is None else bool(reading.directed)
    if not directed and events.is_target is None and _is_symmetric(events):
        note = "every edge is listed both ways, and counts once"
        events = replace(events, directed=False, notes=(*events.notes, note))
        return events[events.source <= events.target]
    return replace(events, directed=directed is not False).canonical()


def _time_unit(records: Records, reading: Reading) -> str | None:
    named = header.unit_in(records.names.get("time"))
    if named and reading.time_unit not in (None, named):
        raise InputError(
            f"the column {records.names['time']!r} is not in {reading.time_unit!r}: "
            f"give --time-unit {named}"
        )
    return named or reading.time_unit


def _ensure_rows(records: Records) -> None:
    if not len(records):
        raise InputError("there are no events")


def _refuse_missing(records: Records) -> None:
    refuse(records.ids["source"].codes < 0, "the source is missing")


def _is_symmetric(events: Events) -> bool:
    if np.sum(events.source < events.target) != np.sum(events.source > events.target):
        return False
    one = events.canonical()
    other = replace(events, source=events.target, target=events.source).canonical()
    pairs = (
        (one.source, other.source),
        (one.target, other.target),
        (one.weights(), other.weights()),
    )
    return all(np.array_equal(*pair) for pair in pairs)


def _unsorted(records: Records, times: Times, reading: Reading) -> Events:
    """Directed events in the table's order. Takes the records' ids, to free their memory."""
    notes, time, weight = [*records.notes, times.note], times.values, None
    source, *recipients = (records.ids.pop(role) for role in ID_ROLES if role in records.ids)
    target = recipients[0]
    values = {n: pd.to_numeric(records.values[n]).to_numpy(np.float32) for n in reading.values}
    with located(records.where):
        if "weight" in records.values:
            weight = _weights(records.values["weight"])
        mail_header = header.is_recipient(records.names.get("target"))
        if len(recipients) > 1 or mail.looks_like_mail(source.values, mail_header):
            rows, source, target = mail.expand(source, recipients)
            notes.append("read as mail: an event for each recipient")
            notes.append(_dropped(len(time) - len(np.unique(rows)), "with no recipient"))
            time, weight = time[rows], None if weight is None else weight[rows]
            values = {name: column[rows] for name, column in values.items()}
        refuse(target.codes < 0, "the target is missing")
    columns = [source.codes, target.codes, time]
    if weight is not None:
        notes.append(_dropped(int(np.sum(weight == 0)), "of weight 0"))
        if not weight.all():
            values = {name: column[weight > 0] for name, column in values.items()}
            columns, weight = [column[weight > 0] for column in columns], weight[weight > 0]
        weight = None if (weight == 1).all() else weight
    said = tuple(filter(None, notes))
    if not len(columns[0]):
        raise InputError(f"no events are left: {said[-1]}")
    events = Events(
        source.values,
        columns[0],
        columns[1],
        columns[2],
        weight,
        clock=times.clock,
        notes=said,
        values=values,
    )
    two_sided = records.declared == "bip" or header.is_bipartite(*map(records.names.get, ENDS))
    if two_sided if reading.bipartite is None else reading.bipartite:
        sided = events.as_bipartite()
        renamed = ("the sides share ids, so 7 is now user:7 or item:7",)
        return replace(sided, notes=said + renamed * (sided.n_nodes != events.n_nodes))
    return events


def _dropped(count: int, why: str) -> str:
    return f"dropped {counted(count, 'row')} {why}" if count else ""


def _weights(column: pd.Series) -> np.ndarray:
    """float32 weights: 0 for a row to drop. Missing and negative ones have no meaning here."""
    missing = f"the weight is missing: fill it in, {_WITHOUT_WEIGHTS}"
    refuse(column.isna(), missing)
    if column.dtype.kind in "iufb":
        weight = column.to_numpy(np.float64)
    else:
        codes, texts = as_texts(column)
        with among(codes):
            refuse(texts == "", missing)
            weight = parse_numbers(texts, "weight")[codes]
    refuse(weight < 0, f"the weight {{}} is negative: drop such rows, {_WITHOUT_WEIGHTS}", column)
    outside = (weight != 0) & ~((weight >= LIGHTEST) & (weight <= HEAVIEST))
    refuse(outside, f"the weight {{}} is not between {LIGHTEST} and {HEAVIEST}", column)
    return weight.astype(np.float32)


def describe_roles(places: dict[str, int], names: Sequence[Any] | None, width: int) -> str:
    """For the account of what was read: the role of each column, and the columns left out."""
    order = sorted(places, key=places.__getitem__)
    if names is None:
        by_place = {places[role]: role for role in order}
        return "columns " + ",".join(by_place.get(place, "_") for place in range(min(width, 12)))
    used = (
        role if names[places[role]] == role else f"{role}={names[places[role]]}" for role in order
    )
    left = [name for place, name in enumerate(names) if place not in places.values() and name != ""]
    return f"columns {','.join(used)}" + (f" (not used: {listed(left)})" if left else "")
