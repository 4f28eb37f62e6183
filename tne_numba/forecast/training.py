"""Fitting a network to a lesson, by Adam on shuffled batches of groups."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tne_numba.engine.lanes import LANES
from tne_numba.engine.trainer import Trainer
from tne_numba.forecast.features import CONTACTS, N_FEATURES, PAIR, PAIR_BACK
from tne_numba.forecast.lessons import Lesson
from tne_numba.forecast.network import Adam, Network, count_params, random_network


class Plan(NamedTuple):
    """How to train a network."""

    n_hidden: int
    n_epochs: int
    learning_rate: float
    batch_size: int
    weight_decay: float


def layer_sizes(n_hidden: int) -> tuple[int, ...]:
    """Two hidden layers, the second half as wide, and a row of outputs of which few are used."""
    first, second = (-(-width // LANES) * LANES for width in (n_hidden, n_hidden // 2))
    return N_FEATURES, first, second, LANES


def train(
    lesson: Lesson, plan: Plan, rng: np.random.Generator, trainer: Trainer, bar: Any
) -> tuple[Network, np.ndarray]:
    """A trained network, and each epoch's mean loss. Standardises the lesson in place."""
    n_groups, group_size, _ = lesson.inputs.shape
    center, spread = _standardise(lesson.inputs.reshape(-1, N_FEATURES), rng)
    network = random_network(layer_sizes(plan.n_hidden), rng)
    network.layers(network.params)[0][0][center == 0] = 0  # a feature never seen says nothing
    adam = Adam(network.params, plan.weight_decay)
    n_batches = -(-n_groups * group_size // max(plan.batch_size, group_size))
    rates = np.linspace(plan.learning_rate, 0, plan.n_epochs * n_batches, endpoint=False)
    losses = np.zeros(plan.n_epochs)
    with np.errstate(all="ignore"):  # divergence is caught by its result
        for epoch in range(plan.n_epochs):
            for groups in np.array_split(rng.permutation(n_groups), n_batches):
                if trainer.stopping.is_set():
                    return network, losses
                inputs = lesson.inputs[groups].reshape(-1, N_FEATURES)
                loss, gradient = network.gradient(inputs, partial(lesson.loss, groups))
                adam.step(gradient, float(rates[adam.n_steps]))
                losses[epoch] += loss / n_batches
            bar.update(1)
        network.absorb(center, spread)
    return network, losses


def rule_of_thumb(n_hidden: int) -> Network:
    """For events that teach nothing: the pair's events, plus its shared contacts, in logs."""
    sizes = layer_sizes(n_hidden)
    network = Network(sizes, np.zeros(count_params(sizes), dtype=np.float32))
    first, *others = (W for W, _ in network.layers(network.params))
    first[[PAIR, PAIR_BACK, CONTACTS + 1], 0] = 2, 2, 1
    for W in others:
        W[0, 0] = 1
    return network


def _standardise(inputs: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Centre and scale the columns in place. A floor on the spread keeps rare features tame."""
    sample = inputs[rng.integers(len(inputs), size=20_000)]
    center, spread = sample.mean(axis=0), sample.std(axis=0) + 0.2
    inputs -= center
    inputs /= spread
    return center, spread
