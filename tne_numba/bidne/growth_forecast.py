"""How many never-seen edges the next snapshot brings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tne_numba.bidne.growth import Growth
from tne_numba.bidne.loss import mean_affinity
from tne_numba.bidne.sampling import measured_edges
from tne_numba.bidne.settings import Settings
from tne_numba.bidne.training import Trained
from tne_numba.graph.snapshots import Snapshots

_STEPS, _DECAY = 20, 0.85  # rules are judged on so many past steps, and older ones count less
_SHARPNESS = 3  # a rule's weight falls with this power of its past error
_RECENT = 7  # snapshots that tell what is usual
_MAX_RATIO = 1.5  # by which a rule may leave the range of their counts
_MIN_FINISHED = 0.8


def law_forecast(
    graphs: Snapshots, trained: Sequence[Trained], growth: Growth, settings: Settings, a: int
) -> float:
    """Δe′(a), with the law as it stood after snapshot a. It is 0 if that snapshot is empty."""
    i, j, _ = graphs.edges(a)
    if not len(i):
        return 0.0
    measured = np.flatnonzero(growth.affinity[:a])
    if settings.causal and len(measured):
        # The law was fitted to each s as the next snapshot's vectors give it. Take the latest.
        s = growth.affinity[measured[-1]]
    else:
        ends = np.searchsorted(graphs.active(a), measured_edges(np.array([i, j]))).astype("i4", "C")
        u = settings.split(np.asarray(trained[a].vectors))[0]
        s = mean_affinity(u, ends[0], ends[1], settings.scale)
    at_a = replace(
        growth,
        edges=np.full(a + 1, len(i)),
        affinity=np.full(a + 1, s),
        law=trained[a].law,
    )
    return float(at_a.fitted(np.array([a]))[0])


def blended_forecast(
    graphs: Snapshots, trained: Sequence[Trained], growth: Growth, settings: Settings, a: int
) -> float:
    """A geometric mean of the law and three plain rules, weighted by their recent errors.

    The rules are the last count, the median of the last seven, and the last count times its recent
    growth. No single one suits growing, steady and periodic networks alike. Each is kept near the
    recent counts, since a law that was fitted to a few steps may be off a thousandfold.
    """
    if is_unfinished(graphs, a):
        a -= 1  # the counts of a period that has only begun would look like a collapse
    if not a:
        return float(growth.pairs[0])
    counts, reach = np.log(np.maximum(growth.real[:a], 0.5)), np.log(_MAX_RATIO)

    def forecasts(b: int) -> np.ndarray:
        past, law = counts[:b][-_RECENT:], law_forecast(graphs, trained, growth, settings, b)
        trend = np.median(np.diff(past[-5:])) if b > 1 else 0
        rules = [np.log(max(law, 0.5)), past[-1], np.median(past), past[-1] + trend]
        return np.clip(rules, past.min() - reach, past.max() + reach)

    steps = np.arange(max(a - _STEPS, 1), a + 1)
    made = np.array(list(map(forecasts, steps.tolist())))
    errors = _DECAY ** (a - steps[:-1]) @ np.abs(made[:-1] - counts[steps[:-1], None]) + 1e-9
    return float(np.exp(np.average(made[-1], weights=(errors.min() / errors) ** _SHARPNESS)))


def is_unfinished(graphs: Snapshots, a: int) -> bool:
    """Whether snapshot a is the last, and many of its events are still to come."""
    return a == len(graphs) - 1 and _finished_share(graphs) < _MIN_FINISHED


def _finished_share(graphs: Snapshots) -> float:
    """The share of their events that earlier snapshots had, as far in as the last one has got."""
    time, earlier = graphs.events.time, slice(-_RECENT - 1, -1)
    first, last = graphs.stretches[earlier].T
    if graphs.events.clock.steps or not (last - first).any():
        return 1.0
    same_point = graphs.bounds[earlier, 0] + (time[-1] - graphs.bounds[-1, 0])
    reached = np.clip(np.searchsorted(time, same_point, "right"), first, last)
    return float((reached - first).sum() / (last - first).sum())
