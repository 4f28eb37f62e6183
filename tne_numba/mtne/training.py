"""Fitting and updating MTNE: the start, the call of the engine's epoch loop, and smoothing."""

from __future__ import annotations

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tne_numba.engine.adjacency import Adjacency
from tne_numba.engine.averaging import averaging_weights, smooth, spread_out
from tne_numba.engine.random import derive, random_rows
from tne_numba.engine.schedule import Partition, Schedule
from tne_numba.engine.trainer import Epoch, Trainer, converged, ensure_finite
from tne_numba.graph.events import Events
from tne_numba.graph.history import build_history, elapsed, ticks
from tne_numba.mtne import defaults
from tne_numba.mtne.objective import MTNEObjective
from tne_numba.mtne.paths import PathFinder
from tne_numba.mtne.sampling import (
    Positives,
    degrees,
    later_positives,
    relative_weights,
    with_replay,
)
from tne_numba.mtne.search import Search
from tne_numba.mtne.triads import TYPE_NAMES, TriadFinder

log = logging.getLogger("tne_numba")
_INITIAL_NORM = 1e-3  # SGD at a low learning rate never works off a large random start


@dataclass(frozen=True)
class Settings:
    """The estimator's parameters, with "auto" resolved."""

    n_components: int
    n_epochs: int
    tol: float | None
    n_negatives: int
    learning_rate: float
    anneal: bool
    batch_size: int
    lifting: bool
    paths: bool  # four-node paths take the place of triads
    triad_dropout: float
    search: Search
    init_passes: int
    smoothing: int

    @property
    def epoch_loop(self) -> dict[str, Any]:
        """The arguments of `Trainer.run_epochs`."""
        return {
            "n_epochs": self.n_epochs,
            "learning_rate": self.learning_rate,
            "final_learning_rate": 0.0 if self.anneal else self.learning_rate,
            "tol": self.tol,
        }


@dataclass(frozen=True)
class State:
    """What training has learned."""

    vectors: np.ndarray  # u, before smoothing
    log_decay: np.ndarray  # ρ
    scores: np.ndarray  # s
    time_scale: float  # the model's unit of time, in that of the events
    losses: np.ndarray


def fit(events: Events, settings: Settings, trainer: Trainer) -> tuple[State, np.ndarray]:
    """Train from random vectors. Returns the state and the embedding."""
    n = events.n_nodes
    neighbours = averaging_weights(events.adjacency()) if settings.init_passes else None
    vectors = random_rows(n, settings.n_components, derive(trainer.seed), _INITIAL_NORM)
    if neighbours:
        vectors = spread_out(vectors, neighbours, settings.init_passes, trainer)
    del neighbours  # as large as the events, so it is built again for smoothing

    log_decay, scores = np.zeros(n, np.float32), np.zeros(len(TYPE_NAMES))
    objective, time_scale = _objective(events, vectors, log_decay, scores, settings)
    schedule = Schedule(events.source, events.target, n, settings.n_negatives)
    batch_size = _batch_size(objective, settings)
    losses = trainer.train(objective, schedule, batch_size=batch_size, **settings.epoch_loop)
    if settings.tol and not converged(losses, settings.tol):
        log.warning(
            "the loss had not converged after %d epochs: set n_epochs for more", len(losses)
        )
    state = State(vectors, log_decay, objective.shared, time_scale, losses)
    del objective, schedule

    neighbours = averaging_weights(events.adjacency()) if settings.smoothing else None
    return _finish(state, neighbours, settings, trainer)


def update(
    state: State, events: Events, later: Events, settings: Settings, trainer: Trainer
) -> tuple[State, np.ndarray]:
    """Train on from `state` with the events `later`, which `events` already includes.

    A new node starts among its neighbours. Each epoch takes the new events and a fresh sample of
    all events, so that the old ones are not forgotten.
    """
    n, n_old, seed = events.n_nodes, len(state.vectors), derive(trainer.seed, len(events))
    neighbours = averaging_weights(events.adjacency())
    vectors = random_rows(n, settings.n_components, seed, _INITIAL_NORM)
    vectors[:n_old, : settings.n_components] = state.vectors
    vectors = smooth(vectors, neighbours, settings.init_passes, trainer, first=n_old)

    log_decay = np.pad(state.log_decay, (0, n - n_old))
    objective, time_scale = _objective(events, vectors, log_decay, state.scores, settings)
    everything, batch_size = objective.positives, _batch_size(objective, settings)
    new, noise = later_positives(everything, events, later), degrees(events) ** 0.75

    def run_epoch(epoch: Epoch) -> float:
        objective.positives = chosen = with_replay(new, everything, derive(seed, epoch.number, 0))
        schedule = Schedule(chosen.source, chosen.target, n, settings.n_negatives, noise=noise)
        partition = Partition(schedule, derive(seed, epoch.number, 1))
        return trainer.sgd_pass(objective, partition, epoch, batch_size) / schedule.n_samples

    losses = np.concatenate([state.losses, trainer.run_epochs(run_epoch, **settings.epoch_loop)])
    state = State(vectors, log_decay, objective.shared, time_scale, losses)
    return _finish(state, neighbours, settings, trainer)


def triad_finder(events: Events, settings: Settings) -> tuple[TriadFinder, np.ndarray]:
    """A finder of motifs among the latest events, and each event's tick; 0 for earlier events."""
    latest = slice(-defaults.history_size(len(events), settings.triad_dropout), None)
    tick = np.zeros(len(events), np.int32)
    tick[latest], tick_time = ticks(events.time[latest])
    finder = PathFinder if settings.paths else TriadFinder
    return finder(build_history(events, tick[latest]), elapsed(tick_time), settings.search), tick


def _objective(
    events: Events,
    vectors: np.ndarray,
    log_decay: np.ndarray,
    scores: np.ndarray,
    settings: Settings,
) -> tuple[MTNEObjective, float]:
    """The objective on all events, and its unit of time.

    That unit is by default the median age of a leg, and as published the whole period.
    """
    lifting, dropout = settings.lifting, settings.triad_dropout
    finder, tick = triad_finder(events, settings)
    samples = Positives(events.source, events.target, tick).evenly_spaced(2048)
    triads = finder(samples)
    leg_age = defaults.median_leg_age(samples, triads, finder) if lifting else 0.0
    time_scale = leg_age or float(finder.clock[-1]) or 1.0
    finder.clock /= time_scale
    n_steps = 2 * len(events) * settings.n_epochs
    multiplier = defaults.score_multiplier(triads, n_steps) / (1 - dropout) if lifting else 1.0
    weight = relative_weights(events, events)
    positives = Positives(events.source, events.target, tick, weight, dropout)
    objective = MTNEObjective(positives, finder, vectors, log_decay, scores, lifting, multiplier)
    return objective, time_scale


def _batch_size(objective: MTNEObjective, settings: Settings) -> int:
    search = objective.find_triads.search
    most = defaults.max_batch_size(settings.n_components, settings.n_negatives, search)
    return min(settings.batch_size, most)


def _finish(
    state: State, neighbours: Adjacency | None, settings: Settings, trainer: Trainer
) -> tuple[State, np.ndarray]:
    """Smooth the vectors into the embedding, and take the rows' padding off."""
    ensure_finite(state.log_decay)
    smoothed = state.vectors
    if neighbours:
        smoothed = smooth(state.vectors, neighbours, settings.smoothing, trainer)
    vectors, embedding = (
        np.ascontiguousarray(rows[:, : settings.n_components]) for rows in (state.vectors, smoothed)
    )
    return replace(state, vectors=vectors), embedding
