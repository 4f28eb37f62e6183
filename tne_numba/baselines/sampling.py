"""Training on pairs that are drawn anew each time: from walks, or from edges by their weight."""

from __future__ import annotations

import numpy as np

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

    Attributes:
        size: The picks of one spin; at most `most`.
        n_spins: The spins that give about as many picks as there are weights.
    """

    def __init__(self, weights: np.ndarray, most: int) -> None:
        self.summed = np.cumsum(weights, dtype=np.float64)
        self.n_spins = -(-len(weights) // most)
        self.size = -(-len(weights) // self.n_spins)

    def spin(self, seed: int) -> np.ndarray:
        """`size` positions, in rising order."""
        marks = (np.arange(self.size) + np.random.default_rng(seed).random()) / self.size
        return np.searchsorted(self.summed[:-1], marks * self.summed[-1], side="right")


def count_epochs(n_epochs: int | str, wanted: float, per_epoch: int, most: int = 200) -> int:
    """`n_epochs`, or for "auto" as many as give about `wanted` samples."""
    if isinstance(n_epochs, str):
        return int(np.clip(np.ceil(wanted / per_epoch), 2, most))
    return n_epochs
