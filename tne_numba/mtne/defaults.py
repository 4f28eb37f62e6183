"""Settings that depend on the data: on the network's size, and on a sample of its triads."""

from __future__ import annotations

import math

import numpy as np

from tne_numba.mtne.sampling import Samples
from tne_numba.mtne.search import SAMPLE, X_LEG, Y_LEG, Search
from tne_numba.mtne.triads import TYPE, TYPE_NAMES, TriadFinder, Triads

_FULL_HISTORY = 10_000_000  # events
MAX_EPOCHS, MAX_UPDATE_EPOCHS = 1000, 200  # of training to convergence
UPDATE_MULTIPLIER = 0.25  # of the "auto" learning rate: a fit's would undo what is learned


def auto_epochs(n_nodes: int, n_samples: int) -> int:
    """A few hundred samples a node, fewer on large networks, and 300,000 in all on small ones."""
    by_nodes = min(1050 * n_nodes**0.83 / n_samples, 30)
    least = 1 if n_samples > 1000 * n_nodes else 2
    return max(least, round(by_nodes), round(min(3e5 / n_samples, 100)))


def auto_learning_rate(samples_per_node: float) -> float:
    """SGD's usual 1/√steps, capped where a spring would overshoot.

    On a dense network it is lower still: there, more movement adds only noise.
    """
    return min(0.35, 4.5 / math.sqrt(samples_per_node), 70 / samples_per_node)


def auto_triad_dropout(n_events: int) -> float:
    """Triads for 15% of the samples, and for down to 8% where that leaves 300,000 an epoch.

    The nine type weights need no more, and on a large network each search misses the cache.
    """
    return min(max(0.85, 1 - 150_000 / n_events), 0.92)


def history_size(n_events: int, triad_dropout: float) -> int:
    """Among how many of the latest events triads are sought. This bounds a huge fit's memory."""
    return min(n_events, max(_FULL_HISTORY, math.ceil(n_events * (1 - triad_dropout))))


def max_batch_size(n_components: int, n_negatives: int, search: Search) -> int:
    """The samples that a kernel finishes in about 0.3 s at worst, so that Ctrl-C is prompt."""
    triad = 2 * n_components + search.lookback + 40 * search.max_repeats  # in nanoseconds
    return 1 + 300_000_000 // ((1 + n_negatives) * (50 + n_components + search.max_triads * triad))


def score_multiplier(triads: Triads, n_steps: float) -> np.ndarray:
    """The type scores' learning rate, as a multiple of the vectors', for a fit of `n_steps`.

    A rare type, or a short fit, has few samples to learn from, so each of them counts for more.
    """
    counts = np.bincount(triads.table[:, TYPE], minlength=len(TYPE_NAMES))
    return 0.01 / (counts / (len(triads.indptr) - 1) + 0.02) * max(1.0, math.sqrt(5e6 / n_steps))


def median_leg_age(samples: Samples, triads: Triads, finder: TriadFinder) -> float:
    """The median age of a leg's last event, on the finder's clock; 0 if there are no triads."""
    table, clock = triads.table, finder.clock
    then = clock[finder.history.tick[table[:, [X_LEG, Y_LEG]]]]
    ages = np.sort(clock[samples.tick[table[:, [SAMPLE]]]] - then, axis=None)
    return float(ages[len(ages) // 2]) if len(ages) else 0.0
