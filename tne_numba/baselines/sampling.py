"""Training on pairs that are drawn anew each time: from walks, or from edges by their weight."""

from __future__ import annotations

import numpy as np

from tne_numba.engine import Epoch, Objective, Partition, Schedule, Trainer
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

    def train(
        self, trainer: Trainer, n_epochs: int, learning_rate: float, batch_size: int
    ) -> np.ndarray:
        """Run SGD with linear decay of the learning rate; return each epoch's mean loss."""

        def run_draw(draw: Epoch) -> float:
            schedule = self.draw(derive(trainer.seed, draw.number, 1), trainer)
            partition = Partition(schedule, derive(derive(trainer.seed, draw.number, 2), 0))
            return trainer.sgd_pass(self, partition, draw, batch_size) / schedule.n_samples

        losses = trainer.run_epochs(run_draw, n_epochs * self.n_draws, learning_rate)
        return losses.reshape(n_epochs, -1).mean(axis=1)


class SystematicSampler:
    """Draws positions in proportion to `weights`, with low variance.

    The picks are evenly spaced along the summed weights (systematic sampling), so as many picks
    as there are equal weights give each position once.

    Attributes:
        size: The picks of one draw; at most `max_size`.
        n_draws: The draws that give about as many picks as there are weights.
    """

    def __init__(self, weights: np.ndarray, max_size: int) -> None:
        self.summed = np.cumsum(weights, dtype=np.float64)
        self.n_draws = -(-len(weights) // max_size)
        self.size = -(-len(weights) // self.n_draws)

    def draw(self, seed: int) -> np.ndarray:
        """`size` positions, in rising order."""
        marks = (np.arange(self.size) + np.random.default_rng(seed).random()) / self.size
        return np.searchsorted(self.summed[:-1], marks * self.summed[-1], side="right")


def count_epochs(n_epochs: int | str, wanted: float, per_epoch: int, most: int = 200) -> int:
    """`n_epochs`, or for "auto" as many as give about `wanted` samples."""
    if isinstance(n_epochs, str):
        return int(np.clip(np.ceil(wanted / per_epoch), 2, most))
    return n_epochs
