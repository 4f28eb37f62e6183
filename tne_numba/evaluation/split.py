"""The cuts in time: MTNE's at 80% of the period, and DyGLib's at 70% and 85% of the events."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tne_numba.base.params import either, one_of, whole
from tne_numba.evaluation import pairs
from tne_numba.evaluation.classifier import TooFewSamplesError
from tne_numba.graph.events import Events

OPTIONAL_COUNT = either(whole(1), one_of(None))


@dataclass(frozen=True)
class Split:
    """A network's past, and what its future adds among the nodes of that past.

    Attributes:
        past: The events of the first 80% of the period, without self-loops. Fit on these.
        new: Keys of the pairs of `past.nodes` that are first linked after the cut.
    """

    past: Events
    new: np.ndarray


def split_in_time(events: Events) -> Split:
    """Cut at 80% of the period; an event right at the cut belongs to the past."""
    events = events.without_loops()
    first, last = events.time[0].item(), events.time[-1].item()
    if first == last:
        raise TooFewSamplesError("all events have the same time, so none is later")
    # The margin keeps rounding from moving an event at the cut when the time unit changes.
    reach = (last - first) * 4 // 5 if isinstance(first, int) else (last - first) * (0.8 + 1e-12)
    count = int(np.searchsorted(events.time, first + reach, side="right"))
    past = events[:count]
    row = past.index.find(events.nodes)
    source, target = row[events.source[count:]], row[events.target[count:]]
    known = (source >= 0) & (target >= 0)
    later = np.unique(pairs.keys(source[known], target[known]))
    return Split(past, later[~pairs.among(later, pairs.edges(past.adjacency()))])


def part_positions(events: Events, part: str | None) -> range:
    """The positions of the "validation" or "test" events; for None, of both.

    The cuts are at the 0.70 and 0.85 quantiles of time. An event right at a cut lies before it.
    """
    one_of("test", "validation", None).check("part", part)
    cuts = events.time[(np.array([0.70, 0.85]) * (len(events) - 1)).astype(int)]
    first, second = np.searchsorted(events.time, cuts, side="right").tolist()
    found = range(
        second if part == "test" else first, second if part == "validation" else len(events)
    )
    if not found:
        raise TooFewSamplesError("too few events or distinct times to cut off a later part")
    return found
