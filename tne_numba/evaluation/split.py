"""The cut in time that "later" tasks share: learn from the first 80% of the period."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tne_numba.evaluation import pairs
from tne_numba.evaluation.classifier import TooFewSamplesError
from tne_numba.graph.events import Events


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
