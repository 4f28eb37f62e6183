"""Streaming link forecasts, by the protocol of DyGLib (Yu et al. 2023).

Time is cut at its 0.70 and 0.85 quantiles. A model is fitted on the first part, less the events of
a hidden tenth of the nodes. It then scores a later part in batches of 200, with its weights fixed
and all earlier events, hidden or not, as history.
"""

from __future__ import annotations

import copy
from dataclasses import replace
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from tne_numba.base.params import one_of, whole
from tne_numba.errors import InputError
from tne_numba.forecast.sampling import oriented
from tne_numba.graph.events import Events
from tne_numba.graph.ids import NodeIndex
from tne_numba.io.frames import as_events

BATCH_SIZE = 200


class Trial(NamedTuple):
    """One batch. Column 0 of `source` and `target` is the event, column 1 its historical negative,
    and the rest are random negatives."""

    positions: np.ndarray
    source: np.ndarray
    target: np.ndarray


def evaluate_streaming(
    model: Any,
    events: Any,
    *,
    part: str = "test",
    seed: int = 0,
    n_candidates: int = 20,
    max_events: int | None = None,
    batch_memory: bool = False,
) -> dict[str, float]:
    """Fit a copy of `model` and score its forecasts.

    Args:
        model: Anything with `fit`, `observe` and `score_links`. An embedding model is scored
            frozen, by −distance², with the lowest score for a node that it has not seen.
        events: The whole network.
        part: "test" for the last 15%, or "validation" for the 15% before it.
        seed: Chooses the hidden nodes and the negatives.
        n_candidates: How many random targets each event is ranked against for the MRR.
        max_events: Score only about so many events, in evenly spaced batches.
        batch_memory: Let history grow only between batches, as DyGLib does for EdgeBank.

    Returns:
        `ap_random` and `ap_historical`, the mean of the batches' average precision against one
        negative an event; `mrr`; `n_events` scored; and `fit_seconds`.
    """
    one_of("test", "validation").check("part", part)
    whole(1).check("n_candidates", n_candidates)
    events, rng = as_events(events), np.random.default_rng(seed)
    trained, scored = split(events, part, rng)
    batches = np.split(scored, range(BATCH_SIZE, len(scored), BATCH_SIZE))
    batches = batches[:: -(-len(scored) // (max_events or len(scored)))]
    sampler = _Negatives(events, rng)
    trials = [sampler.trial(batch, n_candidates) for batch in batches]

    model, started = copy.deepcopy(model), perf_counter()
    model.fit(events[trained])
    fit_seconds = perf_counter() - started
    if not hasattr(model, "score_links"):
        model = _Frozen(model)
    scores = _score_trials(model, events, trained, trials, batch_memory)
    every = np.concatenate(scores)
    return {
        "ap_random": float(np.mean([average_precision(s[:, 0], s[:, 2]) for s in scores])),
        "ap_historical": float(np.mean([average_precision(s[:, 0], s[:, 1]) for s in scores])),
        "mrr": mean_reciprocal_rank(every[:, 0], every[:, 2:]),
        "n_events": len(every),
        "fit_seconds": fit_seconds,
    }


def split(events: Events, part: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A mask of the events to train on, and the positions of those to score."""
    cuts = events.time[(np.array([0.70, 0.85]) * (len(events) - 1)).astype(int)]
    first, second = np.searchsorted(events.time, cuts, side="right")
    active = np.union1d(events.source[first:], events.target[first:])
    hidden = np.zeros(events.n_nodes, dtype=bool)
    hidden[rng.permutation(active)[: events.n_nodes // 10]] = True
    trained = ~hidden[events.source] & ~hidden[events.target]
    trained[first:] = False
    scored = np.arange(second, len(events)) if part == "test" else np.arange(first, second)
    if not trained.any() or not len(scored):
        raise InputError(f"too few events or distinct times to cut a training and a {part} part")
    return trained, scored


def average_precision(positive: np.ndarray, negative: np.ndarray) -> float:
    """The mean, over positives, of the share of positives among all that score as high."""
    _refuse_nan(positive, negative)
    hits, misses = (len(s) - np.searchsorted(np.sort(s), positive) for s in (positive, negative))
    return float(np.mean(hits / (hits + misses)))


def mean_reciprocal_rank(positive: np.ndarray, negatives: np.ndarray) -> float:
    """The mean of 1 / rank, where rank = 1 + higher + ties / 2 among a row of `negatives`."""
    _refuse_nan(positive, negatives)
    own = np.asarray(positive)[:, None]
    return float(np.mean(1 / (1 + (negatives > own).sum(1) + (negatives == own).sum(1) / 2)))


def _refuse_nan(*scores: np.ndarray) -> None:
    if any(np.isnan(values).any() for values in scores):
        raise InputError("a score is NaN, so the scores cannot be ranked")


def _score_trials(
    model: Any, events: Events, trained: np.ndarray, trials: list[Trial], batch_memory: bool
) -> list[np.ndarray]:
    """Show the model its history and have it score each trial."""
    unseen, scores = ~trained, []
    events = replace(events, clock=replace(events.clock, steps=None))  # no further list of steps
    for trial in trials:
        stop = trial.positions[0] if batch_memory else trials[-1].positions[-1] + 1
        if unseen[:stop].any():
            model.observe(events[np.flatnonzero(unseen[:stop])])
            unseen[:stop] = False
        times = np.repeat(events.time[trial.positions], trial.source.shape[1])
        if batch_memory:  # all that was shown counts, even at the very time of the query
            times[:] = 2 * events.time[-1] - events.time[0]
        ends = (events.nodes[end.ravel()] for end in (trial.source, trial.target))
        found = model.score_links(*ends, events.clock.show(times))
        scores.append(np.reshape(found, trial.source.shape))
    return scores


class _Negatives:
    """Draws each batch's negatives."""

    def __init__(self, events: Events, rng: np.random.Generator) -> None:
        self.events, self.rng = events, rng
        self.ends = oriented(events, rng)
        key = events.source.astype(np.int64) * events.n_nodes + events.target
        _, first, pair = np.unique(key, return_index=True, return_inverse=True)
        self.debut = np.sort(first)  # each pair's first event; pairs are numbered in this order
        self.pair = np.searchsorted(self.debut, first)[pair]
        self.debut_time = events.time[self.debut]
        self.sources, self.targets = (np.unique(end) for end in self.ends)

    def trial(self, positions: np.ndarray, n_random: int) -> Trial:
        source = np.repeat(self.ends[0, positions, None], 2 + n_random, axis=1)
        target = self.rng.choice(self.targets, source.shape)
        target[:, 0] = self.ends[1, positions]
        source[:, 1] = self.rng.choice(self.sources, len(source))  # stays if old pairs run out
        old = self._historical(positions)
        source[: len(old), 1], target[: len(old), 1] = self.ends[:, self.debut[old]]
        return Trial(positions, source, target)

    def _historical(self, positions: np.ndarray) -> np.ndarray:
        """Distinct pairs seen before the batch's period and not within it, one for each event."""
        time = self.events.time
        first, last = time[positions[[0, -1]]]
        during = self.pair[np.searchsorted(time, first) : np.searchsorted(time, last, "right")]
        n_seen = np.searchsorted(self.debut_time, first)
        drawn = self.rng.choice(n_seen, min(n_seen, len(positions) + len(during)), replace=False)
        return drawn[~np.isin(drawn, during)][: len(positions)]


class _Frozen:
    """An embedding model in the shape of a forecaster."""

    def __init__(self, model: Any) -> None:
        self.index, self.vectors = NodeIndex(model.nodes_), model.embedding_

    def observe(self, events: Events) -> None:
        """Frozen vectors learn nothing."""

    def score_links(self, sources: np.ndarray, targets: np.ndarray, times: Any) -> np.ndarray:
        x, y = self.index.find(sources), self.index.find(targets)
        distance = np.square(self.vectors[x] - self.vectors[y]).sum(axis=1)
        return np.where((x < 0) | (y < 0), -np.inf, -distance)
