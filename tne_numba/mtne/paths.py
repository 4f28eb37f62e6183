"""The motif of a bipartite network, which has no triads: the path x–m–m′–y.

x has met m, m has met m′, and m′ has met y, all strictly before the sample's time. The outer two
links are the motif's legs, so the loss treats it as a triad with two middle nodes. Derived in
docs/gradients/mtne-links.md.
"""

from __future__ import annotations

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.graph.history import History, end_before
from tne_numba.mtne.sampling import Samples
from tne_numba.mtne.search import CANDIDATE, SAMPLE, X_LEG, Y_LEG, Search
from tne_numba.mtne.triads import TriadFinder

# The one type of path, directed or not, by the name of the triad type that has the same legs.
PATH_NAMES = {"x→m→y": "x→m←m′→y", "x↔m↔y": "x↔m↔m′↔y"}
MAX_MIDDLES = 8  # m is one of x's latest partners; each has a bit of a uint8


class PathFinder(TriadFinder):
    """Gives each candidate of a batch at most H paths: by y's latest legs, then by x's.

    Each node on a path is searched through its latest `lookback` events only, so a sample reads at
    most `lookback` · (2 · MAX_MIDDLES + K + 2) entries, however large its hubs.
    """

    def find_legs(self, samples: Samples) -> np.ndarray:
        scratch = vars(self._thread)
        if not scratch:
            scratch["reached"] = np.zeros(len(self.history.indptr) - 1, np.uint8)
        legs = np.empty((samples.candidates.size * self.search.max_triads, 4), np.int32)
        x_legs = np.empty(MAX_MIDDLES, np.int32)
        return legs[: _find(samples, self.history, self.search, scratch["reached"], x_legs, legs)]


@kernel
def _find(
    samples: Samples,
    history: History,
    search: Search,
    reached: np.ndarray,
    x_legs: np.ndarray,
    legs: np.ndarray,
) -> int:
    """Meet in the middle: mark each m′ from x's side once, then look up each candidate's partners.

    Bit b of `reached[m′]` says that x's b-th middle has met m′. All bits end at zero.
    """
    found = 0
    for i in range(len(samples.source)):
        x, tick = samples.source[i], samples.tick[i]
        if tick == 0:
            continue
        n_middles = _latest_legs(history, x, tick, search.lookback, x_legs)
        for b in range(n_middles):
            start, stop = _window(history, history.partner[x_legs[b]], tick, search.lookback)
            for entry in range(start, stop):
                reached[history.partner[entry]] |= 1 << b
        reached[x] = 0  # the four nodes differ

        for k in range(samples.candidates.shape[1] if n_middles else 0):
            y, first = samples.candidates[i, k], found
            if y >= 0:
                found = _join(history, search, reached, x_legs, n_middles, y, tick, legs, first)
            for j in range(first, found):
                legs[j, SAMPLE], legs[j, CANDIDATE] = i, k

        for b in range(n_middles):
            start, stop = _window(history, history.partner[x_legs[b]], tick, search.lookback)
            for entry in range(start, stop):
                reached[history.partner[entry]] = 0
    return found


@inline
def _window(history: History, node: int, tick: int, lookback: int) -> tuple[int, int]:
    """The start and stop of a node's latest entries strictly before `tick`."""
    stop = end_before(history, node, tick)
    return max(history.indptr[node], stop - lookback), stop


@inline
def _latest_legs(history: History, x: int, tick: int, lookback: int, x_legs: np.ndarray) -> int:
    """Fill `x_legs` with x's last entry with each of its latest partners; return how many."""
    start, stop = _window(history, x, tick, lookback)
    count = 0
    for entry in range(stop - 1, start - 1, -1):
        b = 0
        while b < count and history.partner[x_legs[b]] != history.partner[entry]:
            b += 1
        if b == count and count < len(x_legs):
            x_legs[count] = entry
            count += 1
    return count


@inline
def _join(
    history: History,
    search: Search,
    reached: np.ndarray,
    x_legs: np.ndarray,
    n_middles: int,
    y: int,
    tick: int,
    legs: np.ndarray,
    first: int,
) -> int:
    """Write the legs of y's paths from row `first` on; return the row after them."""
    usable = (1 << n_middles) - 1
    for b in range(n_middles):
        if history.partner[x_legs[b]] == y:  # the pair has met: y cannot be its own middle
            usable = 0 if search.open_only else usable ^ (1 << b)
    if not usable:
        return first
    start, stop = _window(history, y, tick, search.lookback)
    found, full = first, first + search.max_triads
    for y_leg in range(stop - 1, start - 1, -1):
        bits = reached[history.partner[y_leg]] & usable
        if not bits:
            continue
        j = first
        while j < found and history.partner[legs[j, Y_LEG]] != history.partner[y_leg]:
            j += 1
        if j < found:  # an earlier event of a leg that is already listed
            continue
        for b in range(n_middles):
            if bits >> b & 1:
                legs[found, X_LEG], legs[found, Y_LEG] = x_legs[b], y_leg
                found += 1
                if found == full:
                    return found
    return found
