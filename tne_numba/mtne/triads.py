"""The triads of a batch: middle nodes that met both ends of a pair strictly before its time."""

from __future__ import annotations

import threading
from typing import NamedTuple

import numpy as np

from tne_numba.engine.jit import kernel
from tne_numba.graph.history import History
from tne_numba.mtne.sampling import Samples
from tne_numba.mtne.search import (
    CANDIDATE,
    SAMPLE,
    X_LEG,
    Y_LEG,
    Search,
    find_legs,
    partner_filters,
)

# Type 3a + b: the sender x's leg a and the receiver y's leg b are each OUT, IN or BOTH.
TYPE_NAMES = tuple(
    f"x{sender}m{receiver}y" for sender in ("→", "←", "↔") for receiver in ("←", "→", "↔")
)
X_MIDDLE, Y_MIDDLE, TYPE = 4, 5, 6  # the columns of `Triads.table` after those of the search
_COLUMNS = 7


class Triads(NamedTuple):
    """Sample i's triads are rows `indptr[i]:indptr[i + 1]` of the other arrays.

    A row of `table` holds the sample, its candidate's k, the source's and the candidate's last
    history entry with the middle node, that node as each leg's far end, and the type as seen from
    the event's sender.
    """

    indptr: np.ndarray
    table: np.ndarray
    x_ages: np.ndarray  # float32: the ages of the source's leg's latest events, padded with ∞
    y_ages: np.ndarray  # likewise for the candidate's leg


class TriadFinder:
    """Gives each candidate of a batch its at most H most recent triads. Any thread may call it.

    A triad is as recent as the older of its two legs. `clock` is the time of each tick.
    """

    def __init__(self, history: History, clock: np.ndarray, search: Search) -> None:
        self.history, self.clock = history, clock
        longest = int(np.diff(history.indptr).max())  # higher limits would only take memory
        max_triads, lookback, max_repeats = (min(limit, longest) for limit in search[:3])
        self.search = Search(max_triads, lookback, max_repeats, search.open_only)
        self._filters = partner_filters(history)
        self._thread = threading.local()

    def __call__(self, samples: Samples) -> Triads:
        legs = self.find_legs(samples) if self.search.max_triads else np.empty((0, 4), np.int32)
        indptr = np.zeros(len(samples.source) + 1, np.int32)
        ages = np.full((2, len(legs), self.search.max_repeats), np.inf, np.float32)
        table = np.empty((len(legs), _COLUMNS), np.int32)
        _describe(
            legs, samples.tick, samples.flipped, self.history, self.clock, indptr, table, ages
        )
        return Triads(np.cumsum(indptr, out=indptr), table, ages[0], ages[1])

    def find_legs(self, samples: Samples) -> np.ndarray:
        """int32 rows (SAMPLE, CANDIDATE, X_LEG, Y_LEG) of the triads, sorted by the first two."""
        scratch = vars(self._thread)
        if not scratch:
            scratch["marks"] = np.full(len(self._filters), -1, np.int32)
        return find_legs(samples, self.history, self._filters, self.search, scratch["marks"])


@kernel
def _describe(
    legs: np.ndarray,
    tick: np.ndarray,
    flipped: np.ndarray,
    history: History,
    clock: np.ndarray,
    counts: np.ndarray,
    table: np.ndarray,
    ages: np.ndarray,
) -> None:
    """Fill in each triad's row and ages, and count sample i's triads at i + 1."""
    for j in range(len(legs)):
        i = legs[j, SAMPLE]
        counts[i + 1] += 1
        table[j, SAMPLE], table[j, CANDIDATE] = i, legs[j, CANDIDATE]
        a, b = history.leg[legs[j, X_LEG]], history.leg[legs[j, Y_LEG]]
        table[j, TYPE] = 3 * b + a if flipped[i] else 3 * a + b
        for end in range(2):
            entry = legs[j, X_LEG + end]
            table[j, X_LEG + end], table[j, X_MIDDLE + end] = entry, history.partner[entry]
    # `legs` steps back through each leg's events. The legs take turns, so cache misses overlap.
    for event in range(ages.shape[2]):
        for j in range(len(legs)):
            now = clock[tick[legs[j, SAMPLE]]]
            for end in range(2):
                entry = legs[j, X_LEG + end]
                if entry >= 0:
                    ages[end, j, event] = now - clock[history.tick[entry]]
                    legs[j, X_LEG + end] = history.previous[entry]
