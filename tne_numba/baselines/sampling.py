"""Training on pairs that are drawn anew each time: from walks, or from edges by their weight."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from tne_numba.engine import Objective, Schedule, Trainer
from tne_numba.engine.random import derive


class Sampled(Objective):
    """An objective that draws its own pairs.

    Attributes:
        n_samples: How many samples one draw gives.
        n_draws: How many draws make an epoch.
    """

    n_samples: int
    n_draws = 1

    def draw(self, seed: int, trainer: Trainer) -> Schedule:
        """The pairs to train on next."""
        raise NotImplementedError

    def train(self, trainer: Trainer, n_epochs: int, rate: float, batch_size: int) -> np.ndarray:
        """Run SGD with the rate falling linearly; return each epoch's mean loss a sample."""
        losses = np.empty(n_epochs * self.n_draws)
        rates = np.linspace(rate, 0, len(losses) + 1)
        with trainer.progress(len(losses) * self.n_samples) as bar:
            for turn in range(len(losses)):
                (losses[turn],) = trainer.train(
                    self,
                    self.draw(derive(trainer.seed, turn, 1), trainer),
                    1,
                    rates[turn],
                    final_rate=rates[turn + 1],
                    batch_size=batch_size,
                    seed=derive(trainer.seed, turn, 2),
                    progress=bar,
                )
        return losses.reshape(n_epochs, -1).mean(axis=1)


class Wheel:
    """Draws positions in proportion to `weights`, with the least noise that can be had.

    The picks are evenly spaced along the summed weights (systematic sampling), so as many picks
    as there are equal weights give each position once.
    """

    def __init__(self, weights: np.ndarray) -> None:
        self.summed = np.cumsum(weights, dtype=np.float64)

    def spin(self, size: int, seed: int) -> np.ndarray:
        """`size` positions, in rising order."""
        marks = (np.arange(size) + np.random.default_rng(seed).random()) * (self.summed[-1] / size)
        return np.searchsorted(self.summed[:-1], marks, side="right")


def count_epochs(n_epochs: int | str, wanted: float, per_epoch: int, most: int = 200) -> int:
    """`n_epochs`, or for "auto" as many as give about `wanted` samples."""
    if isinstance(n_epochs, str):
        return int(np.clip(np.ceil(wanted / per_epoch), 2, most))
    return n_epochs


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """The rows scaled to length 1, so that distance ranks as the cosine does. Zero rows stay."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    return vectors / np.maximum(lengths, 1e-30).astype(vectors.dtype)[:, None]


def damped(graph: sparse.csr_array) -> sparse.csr_array:
    """The graph with weights log₂(1 + w / median), so that a few heavy pairs do not rule it."""
    weight = graph.data.astype(np.float64)
    weight = np.log1p(weight / np.median(weight)) / np.log(2)
    return sparse.csr_array((weight, graph.indices, graph.indptr), shape=graph.shape)
