"""Telling the events of a retried or overlapping batch from new ones."""

from __future__ import annotations

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.graph.events import Events

log = logging.getLogger("tne_numba")
_RETRY_SIZE = 10  # so many events, all of them held, are no coincidence
_CHOICE = (
    "give --overlap skip if the model has them already, or --overlap keep if they happened again "
    "(overlap= in Python)"
)


def without_held(held: Events, later: Events, overlap: str = "auto") -> Events:
    """The conforming `later`, less the events that are already among `held`.

    An event is held if one has the same ends and time, and the same weight and values where both
    have them; each held event accounts for one. With "auto" they are skipped if the batch is
    plainly a retry or an overlapping export. Where times are coarse enough for them to be true
    repeats, it is refused.
    """
    if overlap not in ("auto", "skip", "keep"):
        raise InputError(f"overlap must be 'auto', 'skip' or 'keep', not {overlap!r:.80}")
    if overlap == "keep" or not len(later):
        return later
    if held.clock.steps and later.clock.steps:
        return _without_repeated_snapshots(held, later, overlap)
    found = _found(held, later)
    if not found.any():
        return later
    counts = f"{found.sum():,} of the {len(later):,} new events"
    if overlap == "auto" and not _is_plain_overlap(held, later, found):
        first = later[found].to_frame().iloc[0]
        raise InputError(
            f"{counts} equal some of the model's, such as {first['source']} to {first['target']} "
            f"at {first['time']}, and may be true repeats: {_CHOICE}"
        )
    log.warning("skipped %s, which the model holds already; --overlap keep adds them", counts)
    return later[~found]


def _found(held: Events, later: Events) -> np.ndarray:
    """Which of `later` are among `held`. Only the stretch of time that they share is read."""
    window = slice(
        np.searchsorted(held.time, later.time[0]),
        np.searchsorted(held.time, later.time[-1], side="right"),
    )
    found = np.zeros(len(later), dtype=bool)
    if window.start == window.stop:
        return found
    early = slice(np.searchsorted(later.time, held.time[window.stop - 1], side="right"))
    row = held.index.find(later.nodes)
    old, new = _keys(held, window, None), _keys(later, early, row)
    shared = [name for name in old if name in new]
    old, new = _numbered(old[shared]), _numbered(new[shared])
    found[early] = new.merge(old, how="left", indicator=True)["_merge"] == "both"
    return found


def _keys(events: Events, which: slice, row: np.ndarray | None) -> pd.DataFrame:
    """What identifies each event: its ends and time, and any weight and values."""
    ends = np.array([events.source[which], events.target[which]])
    ends = ends if row is None else row[ends]
    source, target = ends if events.directed else np.sort(ends, axis=0)
    columns = {"source": source, "target": target, "time": events.time[which]}
    if events.weight is not None:
        columns["weight"] = events.weight[which]
    return pd.DataFrame(columns | {f"value {k}": v[which] for k, v in events.values.items()})


def _numbered(keys: pd.DataFrame) -> pd.DataFrame:
    """With each row's count of equal rows before it, so that rows match one to one."""
    return keys.assign(repeat=keys.groupby(list(keys), dropna=False, sort=False).cumcount())


def _is_plain_overlap(held: Events, later: Events, found: np.ndarray) -> bool:
    """Whether the batch is held whole, or has all the held events at half the times that match.

    A true repeat would bring only some of the events of its day or year along.
    """
    if found.all() and len(found) >= _RETRY_SIZE:
        return True
    times, matched = np.unique(later.time[found], return_counts=True)
    there = np.searchsorted(held.time, times, side="right") - np.searchsorted(held.time, times)
    return bool(np.mean(matched == there) >= 0.5)


def _without_repeated_snapshots(held: Events, later: Events, overlap: str) -> Events:
    """A list of snapshots has no times of its own, so only a repeat of the last ones shows."""
    steps, more = held.clock.steps or 0, later.clock.steps or 0
    for count in range(min(steps, more), 0, -1):
        shift, leading = steps - count, np.searchsorted(later.time, count)
        if not leading or leading != len(held) - np.searchsorted(held.time, shift):
            continue
        first = replace(later[:leading], clock=held.clock)
        if not _found(held, replace(first, time=first.time + shift)).all():
            continue
        what = f"the first {count:,} of the {more:,} new snapshots"
        if overlap == "auto" and leading < _RETRY_SIZE:
            raise InputError(f"{what} equal the model's last, and may be true repeats: {_CHOICE}")
        log.warning("skipped %s, which the model holds already; --overlap keep adds them", what)
        rest = later[leading:]
        if not len(rest):
            return rest
        return replace(rest, time=rest.time - count, clock=replace(rest.clock, steps=more - count))
    return later
