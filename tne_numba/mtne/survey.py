"""Settings that suit a network: from its size, and from a look at some events' triads."""

from __future__ import annotations

import math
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


def auto_epochs(n_nodes: int, n_samples: int) -> int:
    """A few hundred samples a node, fewer on large networks, and 300,000 in all on small ones."""
    by_nodes = min(1900 * n_nodes**0.83 / n_samples, 50)
    least = 1 if n_samples > 1000 * n_nodes else 2
    return max(least, round(by_nodes), round(min(3e5 / n_samples, 100)))


def auto_rate(samples_per_node: float) -> float:
    """SGD's usual 1/√steps, capped where a spring would overshoot.

    On a dense network it is lower still: there, more movement adds only noise.
    """
    return min(0.2, 2.7 / math.sqrt(samples_per_node), 70 / samples_per_node)


def type_pace(type_share: np.ndarray, n_samples: int) -> np.ndarray:
    """The type scores' rate, as a multiple of the vectors', for a fit of `n_samples` in all.

    A rare type, or a short fit, has few samples to learn from, so each of them counts for more.
    """
    return 0.01 / (type_share + 0.02) * max(1.0, math.sqrt(5e6 / n_samples))
