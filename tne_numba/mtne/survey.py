"""A look at a few thousand events' triads before training, to set scales that suit the network."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tne_numba.mtne.search import TriadFinder
from tne_numba.mtne.triads import TYPE, TYPE_NAMES, X_LEG, Y_LEG

_SAMPLE = 4096


class Survey(NamedTuple):
    """What the triads of real events look like."""

    leg_age: float  # the median age of a leg, on the events' clock; 0 if there are no triads
    type_share: np.ndarray  # triads of each type, per event


def elapsed(times: np.ndarray) -> np.ndarray:
    """Sorted times as float64 from the first, subtracted exactly if they are whole numbers."""
    if times.dtype.kind == "i":
        times = times.view(np.uint64)
    return (times - times[0]).astype(np.float64)


def survey(
    source: np.ndarray, target: np.ndarray, find_triads: TriadFinder, tick_time: np.ndarray
) -> Survey:
    """Search the triads of evenly spaced pairs among those that `find_triads` serves."""
    pair = np.arange(0, len(source), -(-len(source) // _SAMPLE))
    triads = find_triads.of_pairs(pair, source, target)
    table = triads.table
    history = find_triads.history
    now = tick_time[find_triads.pair_tick[pair]].repeat(np.diff(triads.indptr))
    ages = np.sort(now[:, None] - tick_time[history.tick[table[:, [X_LEG, Y_LEG]]]], axis=None)
    share = np.bincount(table[:, TYPE], minlength=len(TYPE_NAMES)) / len(pair)
    return Survey(float(ages[len(ages) // 2]) if len(ages) else 0.0, share)
