"""Fitting and updating MTNE: the start, the call of the engine's epoch loop, and smoothing."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from tne_numba.engine.averaging import averaging_weights, smooth, spread_out
from tne_numba.engine.random import derive, random_rows
from tne_numba.engine.schedule import Schedule
from tne_numba.engine.trainer import Objective, Trainer, ensure_finite
from tne_numba.graph.events import Events
from tne_numba.graph.history import build_history, elapsed, ticks
from tne_numba.mtne import defaults
from tne_numba.mtne.objective import MTNEObjective
from tne_numba.mtne.sampling import Positives
from tne_numba.mtne.search import Search
from tne_numba.mtne.triads import TYPE_NAMES, TriadFinder
from tne_numba.mtne.update import Anchored

_INITIAL_NORM = 1e-3  # SGD at a low learning rate never works off a large random start


@dataclass(frozen=True)
class Settings:
    """The estimator's parameters, with "auto" resolved."""

    n_components: int
    n_epochs: int
    n_negatives: int
    learning_rate: float
    anneal: bool
    batch_size: int
    lifting: bool
    search: Search
    init_passes: int
    smoothing: int


@dataclass(frozen=True)
class State:
    """What training has learned."""

    vectors: np.ndarray  # u, before smoothing
    log_decay: np.ndarray  # ρ
    scores: np.ndarray  # s
    time_scale: float  # the model's unit of time, in that of the events; 0 until it is chosen
    losses: np.ndarray


def fit(events: Events, settings: Settings, trainer: Trainer) -> tuple[State, np.ndarray]:
    """Train from random vectors. Returns the state and the embedding."""
    neighbours = averaging_weights(events.adjacency())
    n = events.n_nodes
    vectors = random_rows(n, settings.n_components, derive(trainer.seed), _INITIAL_NORM)
    vectors = spread_out(vectors, neighbours, settings.init_passes, trainer)
    state = State(vectors, np.zeros(n, np.float32), np.zeros(len(TYPE_NAMES)), 0.0, np.empty(0))
    state = _train(state, events, None, 0, settings, trainer, trainer.seed)
    return _finish(state, neighbours, settings, trainer)


def update(
    state: State, events: Events, later: Events, settings: Settings, trainer: Trainer
) -> tuple[State, np.ndarray]:
    """Train on from `state` with the events `later`, which `events` already includes."""
    n_old, seed = len(state.vectors), derive(trainer.seed, len(events))
    neighbours = averaging_weights(events.adjacency())
    vectors = random_rows(events.n_nodes, settings.n_components, seed, _INITIAL_NORM)
    vectors[:n_old, : settings.n_components] = state.vectors
    vectors = smooth(vectors, neighbours, settings.init_passes, trainer, first=n_old)
    log_decay = np.pad(state.log_decay, (0, events.n_nodes - n_old))
    state = replace(state, vectors=vectors, log_decay=log_decay)
    state = _train(state, events, later, n_old, settings, trainer, seed)
    return _finish(state, neighbours, settings, trainer)


def _train(state, events, later, n_old, settings, trainer, seed) -> State:  # type: ignore[no-untyped-def]
    tick, tick_time = ticks(events.time)
    history = build_history(events, tick)
    source, target, weight = events.source, events.target, events.weight
    if later is not None:
        row = events.index.rows(later.nodes)
        source, target, weight = row[later.source], row[later.target], later.weights()
        tick = np.searchsorted(tick_time, events.times_of(later)).astype(np.int32)
    if events.weight is not None and np.ptp(events.weight):
        weight = (weight / events.weight.mean(dtype=np.float64)).astype(np.float32)
    else:
        weight = None
    positives = Positives(source.astype(np.int32), target.astype(np.int32), tick, weight)
    finder = TriadFinder(history, elapsed(tick_time), settings.search)
    samples = positives.evenly_spaced(4096)
    triads = finder(samples)
    leg_age = defaults.median_leg_age(samples, triads, finder) if settings.lifting else 0.0
    time_scale = state.time_scale or leg_age or float(finder.clock[-1]) or 1.0
    finder.clock /= time_scale
    multiplier = defaults.score_multiplier(triads, 2 * len(events) * settings.n_epochs)
    objective: Objective = MTNEObjective(
        positives,
        finder,
        state.vectors,
        state.log_decay,
        state.scores,
        settings.lifting,
        multiplier if settings.lifting else 1.0,
    )
    degree = np.diff(history.indptr)
    schedule = Schedule(source, target, events.n_nodes, settings.n_negatives, noise=degree**0.75)
    if later is not None:
        objective = Anchored(objective, state.vectors, 1 - schedule.degree[:n_old] / degree[:n_old])
    losses = trainer.train(
        objective,
        schedule,
        settings.n_epochs,
        settings.learning_rate,
        final_learning_rate=0.0 if settings.anneal else settings.learning_rate,
        batch_size=settings.batch_size,
        seed=seed,
    )
    ensure_finite(state.log_decay)
    losses = np.concatenate([state.losses, losses])
    return replace(state, scores=objective.shared, time_scale=time_scale, losses=losses)


def _finish(state, neighbours, settings, trainer):  # type: ignore[no-untyped-def]
    smoothed = smooth(state.vectors, neighbours, settings.smoothing, trainer)
    vectors, embedding = (
        np.ascontiguousarray(rows[:, : settings.n_components]) for rows in (state.vectors, smoothed)
    )
    return replace(state, vectors=vectors), embedding
