"""Training an MLP by minibatch Adam. Samples are described a chunk at a time, and not kept."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tne_numba.engine.trainer import Epoch, Trainer
from tne_numba.engine.workers import Workers
from tne_numba.forecast.mlp import MLP, N_OUTPUTS
from tne_numba.forecast.sampling import Groups, Samples

Loss = Callable[[np.ndarray, np.ndarray], tuple[float, np.ndarray]]
_CHUNK = 8192  # about so many pairs have their features in memory at a time


class Settings(NamedTuple):
    """How to train an MLP."""

    n_epochs: int
    learning_rate: float
    batch_size: int  # in pairs, counting a group's empty places
    weight_decay: float


class Adam:
    """Adam (Kingma and Ba 2015) with decoupled weight decay. It moves `params` in place."""

    def __init__(self, params: np.ndarray, weight_decay: float) -> None:
        self.params, self.weight_decay, self.n_steps = params, weight_decay, 0
        self.m, self.v = np.zeros_like(params), np.zeros_like(params)

    def step(self, grad: np.ndarray, learning_rate: float) -> None:
        self.n_steps += 1
        grad = grad + 1e-15  # keeps a dead unit's averages from going subnormal
        self.m += 0.1 * (grad - self.m)
        self.v += 0.01 * (grad * grad - self.v)
        m, v = self.m / (1 - 0.9**self.n_steps), self.v / (1 - 0.99**self.n_steps)
        self.params -= learning_rate * (m / (np.sqrt(v) + 1e-8) + self.weight_decay * self.params)


def gradient(mlp: MLP, loss: Loss, batch: Groups) -> tuple[float, np.ndarray]:
    """A minibatch's loss and ∂L/∂params: forward through the MLP and the loss, and back."""
    h = mlp.forward(batch.inputs)
    z = np.zeros((*batch.present.shape, N_OUTPUTS), h[-1].dtype)
    z[batch.present] = h[-1]
    value, grad_z = loss(z, batch.labels)
    return value, mlp.backward(h, grad_z[batch.present])


def train(
    mlp: MLP, loss: Loss, samples: Samples, settings: Settings, trainer: Trainer, leading: bool
) -> np.ndarray:
    """Train `mlp` in place, on standardised features; return each epoch's mean loss.

    The `leading` MLP trains on the caller's thread. It shows progress, and has the trainer's
    threads describe each chunk while the one before is learned.
    """
    rng, adam = samples.rng, Adam(mlp.params, settings.weight_decay)
    batch_size = max(1, settings.batch_size // samples.group_size)
    chunk_size = batch_size * max(1, _CHUNK // (batch_size * samples.group_size))
    pilot = samples.groups(rng.integers(len(samples), size=2 * _CHUNK // samples.group_size)).inputs
    mean, scale = pilot.mean(axis=0), pilot.std(axis=0) + 0.2  # the floor keeps rare features tame
    mlp.layers()[0][0][mean == 0] = 0  # a feature that is never seen says nothing

    def standardised(chosen: np.ndarray) -> Groups:
        chunk = samples.groups(chosen)
        np.subtract(chunk.inputs, mean, out=chunk.inputs)
        np.divide(chunk.inputs, scale, out=chunk.inputs)
        return chunk

    def batches() -> Iterator[Groups]:
        order, workers = rng.permutation(len(samples)), trainer if leading else Workers()
        upcoming = workers.submit(standardised, order[:chunk_size])
        for stop in range(chunk_size, len(order) + chunk_size, chunk_size):
            chunk = upcoming.result()
            if trainer.stopping.is_set():
                return
            if stop < len(order):
                upcoming = workers.submit(standardised, order[stop : stop + chunk_size])
            yield from chunk.split(batch_size)

    def run_epoch(epoch: Epoch) -> float:
        n_batches, total = -(-len(samples) // batch_size), 0.0
        rates = np.linspace(epoch.first_rate, epoch.last_rate, n_batches, endpoint=False)
        for batch, learning_rate in zip(batches(), rates.tolist(), strict=False):
            value, grad = gradient(mlp, loss, batch)
            adam.step(grad, learning_rate)
            total += value
        return total / n_batches

    with np.errstate(all="ignore"):  # divergence is caught by its result
        losses = trainer.run_epochs(
            run_epoch, settings.n_epochs, settings.learning_rate, progress=leading
        )
        mlp.fold_standardisation(mean, scale)
    return losses
