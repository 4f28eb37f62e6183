"""Fitting an MLP to a training set, by Adam on shuffled batches of groups."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tne_numba.engine.simd import SIMD_WIDTH
from tne_numba.engine.trainer import Trainer
from tne_numba.forecast.features import CONTACTS, N_FEATURES, PAIR, PAIR_BACK
from tne_numba.forecast.loss import TrainingSet
from tne_numba.forecast.mlp import MLP, Adam, count_params, random_mlp


class TrainingSettings(NamedTuple):
    """How to train an MLP."""

    n_hidden: int
    n_epochs: int
    learning_rate: float
    batch_size: int
    weight_decay: float


def layer_sizes(n_hidden: int) -> tuple[int, ...]:
    """Two hidden layers, the second half as wide, and a row of outputs of which few are used."""
    first, second = (-(-width // SIMD_WIDTH) * SIMD_WIDTH for width in (n_hidden, n_hidden // 2))
    return N_FEATURES, first, second, SIMD_WIDTH


def train(
    training_set: TrainingSet,
    settings: TrainingSettings,
    rng: np.random.Generator,
    trainer: Trainer,
    bar: Any,
) -> tuple[MLP, np.ndarray]:
    """A trained MLP, and each epoch's mean loss. Standardises the training set in place."""
    n_groups, group_size, _ = training_set.inputs.shape
    center, spread = _standardise(training_set.inputs.reshape(-1, N_FEATURES), rng)
    mlp = random_mlp(layer_sizes(settings.n_hidden), rng)
    mlp.layers(mlp.params)[0][0][center == 0] = 0  # a feature never seen says nothing
    adam = Adam(mlp.params, settings.weight_decay)
    n_batches = -(-n_groups * group_size // max(settings.batch_size, group_size))
    rates = np.linspace(settings.learning_rate, 0, settings.n_epochs * n_batches, endpoint=False)
    losses = np.zeros(settings.n_epochs)
    with np.errstate(all="ignore"):  # divergence is caught by its result
        for epoch in range(settings.n_epochs):
            for groups in np.array_split(rng.permutation(n_groups), n_batches):
                if trainer.stopping.is_set():
                    return mlp, losses
                inputs = training_set.inputs[groups].reshape(-1, N_FEATURES)
                loss, gradient = mlp.gradient(inputs, partial(training_set.loss, groups))
                adam.step(gradient, float(rates[adam.n_steps]))
                losses[epoch] += loss / n_batches
            bar.update(1)
        mlp.fold_scaling(center, spread)
    return mlp, losses


def heuristic_mlp(n_hidden: int) -> MLP:
    """For when there is nothing to train on: log pair events plus log shared contacts."""
    sizes = layer_sizes(n_hidden)
    mlp = MLP(sizes, np.zeros(count_params(sizes), dtype=np.float32))
    first, *others = (W for W, _ in mlp.layers(mlp.params))
    first[[PAIR, PAIR_BACK, CONTACTS + 1], 0] = 2, 2, 1
    for W in others:
        W[0, 0] = 1
    return mlp


def _standardise(inputs: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Centre and scale the columns in place. A floor on the spread keeps rare features tame."""
    sample = inputs[rng.integers(len(inputs), size=20_000)]
    center, spread = sample.mean(axis=0), sample.std(axis=0) + 0.2
    inputs -= center
    inputs /= spread
    return center, spread
