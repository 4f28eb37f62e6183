"""Streaming link forecasts, by the protocol of DyGLib (Yu et al. 2023).

Time is cut at its 0.70 and 0.85 quantiles. A model is fitted on the first part, less the events of
a hidden tenth of the nodes. It then scores a later part in batches of 200, with its weights fixed
and all earlier events, hidden or not, as history.
"""

from __future__ import annotations

import random
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from tne_numba.base.params import whole
from tne_numba.evaluation.classifier import Scores, TooFewSamplesError
from tne_numba.evaluation.metrics import average_precision, mean_reciprocal_rank
from tne_numba.evaluation.replay import BATCH_SIZE, Replay
from tne_numba.evaluation.split import OPTIONAL_COUNT, part_positions
from tne_numba.forecast.sampling import oriented
from tne_numba.graph.events import Events
from tne_numba.graph.ids import id_texts
from tne_numba.io.frames import as_events

HIDING_SEED = 2020
# The columns of a batch: the event, then its negatives. All from RANDOM on are random ones.
EVENT, HISTORICAL, INDUCTIVE, NEW_NODE, RANDOM = range(5)


class Batch(NamedTuple):
    """Some events' positions, and for each a row of pairs to score."""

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
    scheduler: str | None = None,
) -> Scores:
    """Fit a copy of `model` and score its forecasts.

    Args:
        model: Anything with `fit`, `observe` and `score_links`. MTNE's history stays that of
            its training. A model with vectors alone is scored frozen, by −distance², with the
            lowest score for a node that it has not seen.
        events: The whole network.
        part: "test" for the last 15%, or "validation" for the 15% before it.
        seed: Chooses the negatives. The hidden nodes are always DyGLib's.
        n_candidates: How many random targets each event is ranked against for the MRR.
        max_events: Score only about so many events, in evenly spaced batches.
        batch_memory: Let history grow only between batches, as DyGLib does for EdgeBank.
        scheduler: The address of a Dask scheduler, whose workers then score the batches.

    Returns:
        `ap_random`, `ap_historical` and `ap_inductive`, the mean of the batches' average precision
        against one such negative an event; `ap_new_node`, the first of these over the events with
        a node that training lacked, if there are any; `mrr` and its `n_negatives`; `n_events`
        scored; and `fit_seconds`.
    """
    whole(1).check("n_candidates", n_candidates)
    OPTIONAL_COUNT.check("max_events", max_events)
    events, rng = as_events(events), np.random.default_rng(seed)
    scored, trained = part_positions(events, part), training_mask(events)
    known = np.zeros(events.n_nodes, dtype=bool)
    known[events.source[trained]] = known[events.target[trained]] = True
    has_new_node = ~known[events.source] | ~known[events.target]

    sampler = _NegativeSampler(events, scored, has_new_node, rng)
    chosen = _batches(np.array(scored))[:: -(-len(scored) // (max_events or len(scored)))]
    batches = [sampler.batch(positions, n_candidates) for positions in chosen]
    replay = Replay(model, events, trained, scored, batch_memory)
    scores = replay.map(_score, batches, scheduler)

    every = np.concatenate(scores)
    columns = {"ap_random": RANDOM, "ap_historical": HISTORICAL, "ap_inductive": INDUCTIVE}
    found = {name: _mean_precision(scores, column) for name, column in columns.items()}
    if len(new := every[has_new_node[np.concatenate(chosen)]]):
        found["ap_new_node"] = _mean_precision(_batches(new), NEW_NODE)
    return found | {
        "mrr": mean_reciprocal_rank(every[:, EVENT], every[:, RANDOM:]),
        "n_negatives": n_candidates,
        "n_events": len(every),
        "fit_seconds": replay.fit_seconds,
    }


def training_mask(events: Events) -> np.ndarray:
    """The first 70% of the events, less those of DyGLib's hidden nodes.

    DyGLib samples them from a Python set of whole-number ids, so the set's order is part of its
    protocol. Nodes with other ids are numbered by first appearance.
    """
    first = part_positions(events, None).start
    number = np.arange(events.n_nodes)
    with suppress(ValueError, OverflowError):
        number = np.array([int(text) for text in id_texts(events.nodes)], dtype=np.int64)
    sources, targets = (set(number[end[first:]].tolist()) for end in (events.source, events.target))
    later = list(sources | targets)
    drawn = random.Random(HIDING_SEED).sample(later, min(events.n_nodes // 10, len(later)))
    hidden = np.isin(number, drawn)
    trained = ~hidden[events.source] & ~hidden[events.target]
    trained[first:] = False
    if not trained.any():
        raise TooFewSamplesError("too few events are left to train on without the hidden nodes")
    return trained


def _batches(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, range(BATCH_SIZE, len(rows), BATCH_SIZE))


def _score(replay: Replay, batch: Batch) -> np.ndarray:
    return replay.score(*batch)


def _mean_precision(scores: list[np.ndarray], column: int) -> float:
    return float(np.mean([average_precision(s[:, EVENT], s[:, column]) for s in scores]))


class _NegativeSampler:
    """Draws each batch's negatives."""

    def __init__(
        self, events: Events, scored: range, has_new_node: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.events, self.rng = events, rng
        self.ends = oriented(events, rng)
        key = events.source.astype(np.int64) * events.n_nodes + events.target
        _, first, pair = np.unique(key, return_index=True, return_inverse=True)
        self.first_event = np.sort(first)  # of each pair; pairs are numbered in this order
        self.pair = np.searchsorted(self.first_event, first)[pair]
        self.first_time = events.time[self.first_event]
        self.n_old_pairs = np.searchsorted(self.first_event, scored.start)
        self.sources, self.targets = (np.unique(end) for end in self.ends)
        self.new_node_targets = np.unique(self.ends[1, scored][has_new_node[scored]])

    def batch(self, positions: np.ndarray, n_random: int) -> Batch:
        source = np.repeat(self.ends[0, positions, None], RANDOM + n_random, axis=1)
        target = self.rng.choice(self.targets, source.shape)
        target[:, EVENT] = self.ends[1, positions]
        if len(self.new_node_targets):
            target[:, NEW_NODE] = self.rng.choice(self.new_node_targets, len(positions))
        for column, lowest in ((HISTORICAL, 0), (INDUCTIVE, self.n_old_pairs)):
            pairs = np.hstack([self._seen_pairs(positions, lowest), self._random_pairs(positions)])
            source[:, column], target[:, column] = pairs[:, : len(positions)]
        return Batch(positions, source, target)

    def _seen_pairs(self, positions: np.ndarray, lowest: Any) -> np.ndarray:
        """Distinct pairs from number `lowest` on, seen before the batch's period and not in it."""
        time = self.events.time
        first, last = time[positions[[0, -1]]]
        during = self.pair[np.searchsorted(time, first) : np.searchsorted(time, last, "right")]
        n_seen = np.searchsorted(self.first_time, first) - lowest
        size = min(n_seen, len(positions) + len(during))
        drawn = lowest + self.rng.choice(n_seen, size, replace=False)
        return self.ends[:, self.first_event[drawn[~np.isin(drawn, during)]]]

    def _random_pairs(self, positions: np.ndarray) -> np.ndarray:
        """Pairs to fill up with where seen ones run out; those that the batch lacks come first."""
        size = 4 * len(positions)
        drawn = np.stack([self.rng.choice(side, size) for side in (self.sources, self.targets)])
        key = np.array([self.events.n_nodes, 1])
        in_batch = np.isin(key @ drawn, key @ self.ends[:, positions])
        return drawn[:, np.argsort(in_batch, kind="stable")]
