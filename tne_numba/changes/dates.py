"""From a user's number or date to a snapshot."""

from __future__ import annotations

import datetime
from numbers import Integral
from typing import Any

import numpy as np

from tne_numba.errors import InputError
from tne_numba.graph.clock import Clock
from tne_numba.graph.snapshots import Snapshots


def snapshot_number(graphs: Snapshots, snapshot: Any) -> int:
    """The number from 0 of a snapshot given by number, or of the last that starts by a date.

    Times that are numbers of a known unit count from 1970 in UTC. A date before the first event
    still means the first snapshot if it is less than a snapshot's length before it.
    """
    count, clock = len(graphs), graphs.events.clock
    if isinstance(snapshot, Integral) and -count <= snapshot < count:
        return int(snapshot) % count
    if not isinstance(snapshot, str | datetime.date | np.datetime64) or clock.unit is None:
        dates = ", or a date" if clock.unit else ""
        raise InputError(f"snapshot must be from 0 to {count - 1}{dates}, not {snapshot!r:.80}")
    dated = clock if clock.dated else Clock.of_dates("UTC")
    try:
        time = clock.convert(dated.read(snapshot), dated)[0].item()
    except InputError as error:
        raise InputError(f"snapshot {snapshot!r:.80} is no date of this network: {error}") from None
    (first, second), last = graphs.bounds[0].tolist(), graphs.bounds[-1, 1].item()
    if not 2 * first - second < time < last:
        start, end = dated.show(dated.convert(np.array([first, last]), clock))
        raise InputError(f"no snapshot holds {snapshot}: they run from {start} to {end}")
    return max(int(np.searchsorted(graphs.bounds[:, 0], time, side="right")) - 1, 0)
