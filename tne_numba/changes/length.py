"""A snapshot length that suits a network."""

from __future__ import annotations

import numpy as np

from tne_numba.graph.events import Events
from tne_numba.graph.periods import FEW_TICKS
from tne_numba.graph.snapshots import cut

COUNT = (4, 50)  # of non-empty snapshots, the fewest and the most
ENOUGH_PARTNERS = 3  # of an active node in a snapshot, on average
LENGTHS = {  # and about how many hours each is
    "1min": 1 / 60,
    "10min": 1 / 6,
    "hour": 1,
    "6h": 6,
    "day": 24,
    "week": 168,
    "month": 730,
    "quarter": 2191,
    "year": 8766,
    "5 years": 43_830,
}
_MOST_PERIODS = 2000  # empty ones included


def suitable_snapshots(events: Events) -> int | str | None:
    """The parameter `snapshots`: the shortest length that gives few enough, and full enough, ones.

    If none is full enough, the longest that gives twice the fewest. None means the default cut.
    """
    sizes = {}
    for spec in _candidates(events):
        count = np.count_nonzero(np.diff(cut(events, spec).stretches))
        if COUNT[0] <= count <= COUNT[1]:
            sizes[count] = spec  # of two lengths that give the same number, the longer
    if "day" in sizes.values():  # parts of a day differ by the daily rhythm alone
        sizes = {count: spec for count, spec in sizes.items() if LENGTHS[str(spec)] >= 24}
    for spec in sizes.values():
        graphs = cut(events, spec)
        entries, nodes = np.sum(
            [(graphs.local(a).nnz, len(graphs.active(a))) for a in range(len(graphs))], 0
        )
        if entries >= ENOUGH_PARTNERS * nodes:
            return spec
    enough = [count for count in sizes if count >= 2 * COUNT[0]]
    return sizes[min(enough) if enough else max(sizes)] if sizes else None


def _candidates(events: Events) -> list[int | str]:
    """From short to long."""
    clock = events.clock
    if clock.unit:
        hours = (events.time[-1] - events.time[0]) / clock.span("1h")
        return [name for name, each in LENGTHS.items() if 1 <= hours / each <= _MOST_PERIODS]
    ticks = clock.steps or np.count_nonzero(np.diff(events.time)) + 1
    return [24, 12, 6] if ticks > FEW_TICKS else []
