"""How fast each node forgets its contacts: the evidence in the timing of its events.

SGD's decays are no measurement: against random negatives, a young leg also betrays a busy node, so
they differ even when times are shuffled. Here the target y of an event from x is compared with
*controls*, the targets of x's next events. If timing means nothing, each is as likely to come
first. Otherwise their odds follow a Hawkes intensity,

    1 + a · Σ_m S(x, m) + b · S(x, y),    S = Σ 2^(−Δ / half-life),

over the middle nodes m that y shares with x, and over the pair's own earlier events. This
conditional likelihood is computed on a grid of half-lives, and averaged over the amplitudes a and
b. shrinkage.py turns it into estimates.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logsumexp

from tne_numba.engine.workers import Workers
from tne_numba.graph.history import History
from tne_numba.mtne.sampling import Samples
from tne_numba.mtne.search import CANDIDATE, SAMPLE, Search
from tne_numba.mtne.shrinkage import shrink
from tne_numba.mtne.triads import TriadFinder

TIMES = ("half_life", "low", "high", "network")  # the table's columns that hold times
SEARCH = Search(max_triads=32, lookback=32, max_repeats=4, open_only=False)
_CONTROLS = 8
_HORIZON = 32  # controls come from so many next events: later ones would measure turnover instead
_MAX_EVENTS = 512  # of a node, evenly spaced
_PERIOD = 64  # the most events in one period of a node
# Pairs (a, b), a column each.
_AMPLITUDES = np.array([[0.3, 1, 4, 16, 0, 0, 0, 1, 1], [0, 0, 0, 0, 2, 8, 32, 4, 32]], np.float32)


class Cases(NamedTuple):
    """Events with their controls, by node and then by time."""

    samples: Samples  # the candidates are the target, then the controls
    entry: np.ndarray  # in the history


def estimate(finder: TriadFinder, nodes: np.ndarray, workers: Workers) -> pd.DataFrame:
    """The columns of `MTNE.half_life_table` for the rising rows `nodes`, on the finder's clock."""
    gaps = np.diff(finder.clock) if len(finder.clock) > 1 else np.ones(1)
    longest = 2 * gaps.sum()
    n_grid = min(math.ceil(math.log2(2 * longest / np.median(gaps)) - 1e-6) + 1, 32)
    sent = np.flatnonzero(finder.history.sent)
    bounds = sent.searchsorted(finder.history.indptr)

    def evaluate(group: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        cases = _choose_cases(finder.history, group, sent, bounds)
        return _by_period(cases.samples.source, _log_ratio(finder, cases, longest, n_grid))

    cost = np.minimum(np.diff(bounds)[nodes], _MAX_EVENTS).cumsum()
    found = workers.map(evaluate, np.split(nodes, np.flatnonzero(np.diff(cost // 2048)) + 1))
    node, n_events, log_ratio = map(np.concatenate, zip(*found, strict=True))
    owner = nodes.searchsorted(node)
    posterior = shrink(log_ratio, owner, len(nodes), workers)
    centre = np.full(len(nodes), posterior.centre)
    halvings = posterior.mean, posterior.high, posterior.low, centre
    table = pd.DataFrame({name: longest * 0.5**h for name, h in zip(TIMES, halvings, strict=True)})
    return table.assign(
        n_events=np.bincount(owner, n_events, len(nodes)).astype(np.int64),
        evidence=posterior.evidence,
        differs=(table["low"] > table["network"]) | (table["high"] < table["network"]),
    )


def _choose_cases(
    history: History, nodes: np.ndarray, sent: np.ndarray, bounds: np.ndarray
) -> Cases:
    """Cases among the entries `sent`, of which node x's are `bounds[x]:bounds[x + 1]`.

    A node's events at one time, such as the copies of an e-mail, are one case.
    """
    random = np.random.default_rng(int(nodes[0]))
    node = np.repeat(nodes, np.minimum(bounds[nodes + 1] - bounds[nodes], _MAX_EVENTS))
    rank, size = np.arange(len(node)) - node.searchsorted(node), bounds[node + 1] - bounds[node]
    entry = sent[bounds[node] + rank * size // np.minimum(size, _MAX_EVENTS)]

    start = np.flatnonzero((np.diff(history.tick[entry], prepend=-1) != 0) | (rank == 0))
    node, ties = node[start], np.diff(start, append=len(entry))
    n_later = np.minimum(node.searchsorted(node, "right") - np.arange(len(node)) - 1, _HORIZON)
    case = np.flatnonzero(n_later)
    ahead = 1 + random.integers(n_later[case, None], size=(len(case), _CONTROLS))
    chosen = np.column_stack([case, case[:, None] + ahead])
    candidates = history.partner[entry[start[chosen] + random.integers(ties[chosen])]]
    source, entry, ones = node[case].astype(np.int32), entry[start[case]], np.ones(len(case), "f4")
    return Cases(Samples(source, candidates, history.tick[entry], ones == 0, ones), entry)


def _log_ratio(finder: TriadFinder, cases: Cases, longest: float, n_grid: int) -> np.ndarray:
    """The log likelihood ratio to "timing means nothing", by case, half-life and amplitudes.

    The half-lives are `longest` / 1, 2, 4, …
    """
    (samples, entry), history = cases, finder.history
    n, width = samples.candidates.shape

    def memory(candidate: np.ndarray, ages: np.ndarray) -> np.ndarray:
        halvings = np.outer(ages / longest, 2.0 ** np.arange(n_grid)).astype(np.float32)
        ones, columns = np.ones(len(ages), np.float32), np.arange(len(ages) + 1)
        sum_by_candidate = sparse.csc_array((ones, candidate, columns), (n * width, len(ages)))
        return (sum_by_candidate @ np.exp2(-np.minimum(halvings, 40))).reshape(n, width, n_grid, 1)

    triads = finder(samples)
    triad, event = np.nonzero(np.isfinite(triads.x_ages))
    candidate = triads.table[:, SAMPLE] * width + triads.table[:, CANDIDATE]
    of_middles = memory(candidate[triad], triads.x_ages[triad, event])

    earlier = entry[:, None] - 1 - np.arange(SEARCH.lookback)
    earlier = np.where(earlier < history.indptr[samples.source, None], entry[:, None], earlier)
    ages = finder.clock[samples.tick, None] - finder.clock[history.tick[earlier]]
    partner = np.where(ages > 0, history.partner[earlier], -1)
    i, k, event = np.nonzero(samples.candidates[:, :, None] == partner[:, None])
    of_pair = memory(i * width + k, ages[i, event])

    a, b = _AMPLITUDES
    target = 1 + a * of_middles[:, 0] + b * of_pair[:, 0]
    return np.log(target / (1 + a * of_middles.mean(axis=1) + b * of_pair.mean(axis=1)))


def _by_period(
    node: np.ndarray, log_ratio: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut each node's informative cases into even periods: their node, size and log ratio."""
    informative = (np.abs(log_ratio) > 1e-5).any(axis=(1, 2))
    node, log_ratio = node[informative], log_ratio[informative]
    first = node.searchsorted(node)
    rank, count = np.arange(len(node)) - first, node.searchsorted(node, "right") - first
    period = rank * np.maximum(-(-count // _PERIOD), 1) // count
    start = np.flatnonzero((np.diff(period, prepend=-1) != 0) | (rank == 0))
    totals = np.add.reduceat(log_ratio, start, dtype=np.float64)
    by_half_life = logsumexp(totals, axis=2) if len(start) else totals.sum(axis=2)
    # Even odds that both amplitudes are 0. Else a period without an effect would look like one with
    # a very short half-life.
    by_half_life = np.logaddexp(by_half_life - math.log(totals.shape[2]), 0) - math.log(2)
    return node[start], np.diff(start, append=len(node)), by_half_life
