"""M2DNE (Lu, Wang, Shi, Yu and Ye, CIKM 2019): micro- and macro-dynamics.

The micro-dynamics are in micro.py. The macro-dynamics are the growth law that Bi-DNE took over
(bidne/growth.py). With s(a) the mean of σ(−d) over the m(a) events of period a:

    Δe′(a) = n(a) · s(a) / a^ε · φ · (n(a) − 1)^ω        loss = β Σ_a m(a) log²(Δe′(a) / Δe(a))
"""

from __future__ import annotations

from dataclasses import replace
from typing import ClassVar

import numpy as np

from tne_numba.base.params import Rule, number
from tne_numba.baselines.hawkes import Hawkes
from tne_numba.baselines.htne import HTNE
from tne_numba.baselines.micro import MicroDynamics
from tne_numba.bidne.growth import count_growth
from tne_numba.bidne.loss import affinity, mean_affinity
from tne_numba.engine import Batch, Schedule, Trainer, clip, distance, kernel, pull
from tne_numba.graph.events import Events
from tne_numba.graph.snapshots import cut


class M2DNE(HTNE):
    """Like `HTNE`, with both ends' latest partners and a law for the network's growth.

    It takes the same parameters, and one more.

    Args:
        beta_growth: The weight of the growth law; 0 switches it off.
    """

    _rules: ClassVar[dict[str, Rule]] = {**HTNE._rules, "beta_growth": number(0)}

    def __init__(
        self,
        n_components: int = 64,
        *,
        n_neighbours: int = 5,
        beta_growth: float = 0.1,
        n_epochs: int | str = "auto",
        n_negatives: int = 2,
        learning_rate: float = 0.15,
        batch_size: int = 8192,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            n_components,
            n_neighbours=n_neighbours,
            n_epochs=n_epochs,
            n_negatives=n_negatives,
            learning_rate=learning_rate,
            batch_size=batch_size,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        self.beta_growth = beta_growth

    def _objective(self, events: Events, vectors: np.ndarray) -> Hawkes:
        return Dynamics(events, vectors, self.n_neighbours, self.n_negatives, self.beta_growth)


class Dynamics(MicroDynamics):
    """Both scales. Each draw fits the law to its events, and sees what that asks of each."""

    def __init__(
        self, events: Events, vectors: np.ndarray, n_neighbours: int, n_negatives: int, beta: float
    ) -> None:
        super().__init__(events, vectors, n_neighbours, n_negatives)
        periods = cut(events)
        growth = count_growth(periods, logarithmic=True)
        self.growth = replace(growth, edges=growth.pairs[:-1])  # the link rate is a mean, not a sum
        self.beta, self.stretches = beta, periods.stretches[:-1]

    def draw(self, seed: int, trainer: Trainer) -> Schedule:
        schedule = super().draw(seed, trainer)
        self.measure(schedule)
        self.growth.learn()
        self.backward()
        return schedule

    def measure(self, schedule: Schedule) -> None:
        """Set s(a) from the drawn events."""
        for a, (start, stop) in enumerate(np.searchsorted(self.drawn, self.stretches)):
            ends = schedule.source[start:stop], schedule.target[start:stop]
            self.growth.affinity[a] = mean_affinity(self.nodes.vectors, *ends, 1.0)

    def backward(self) -> None:
        """Give each drawn event its period's loss and ∂loss/∂σ(−d)."""
        self.loss, self.grad_affinity = np.zeros((2, len(self.drawn)))
        for a, (start, stop) in enumerate(np.searchsorted(self.drawn, self.stretches)):
            loss, grad_affinity = self.growth.edge_gradient(a)
            self.loss[start:stop], self.grad_affinity[start:stop] = (
                self.beta * loss,
                self.beta * grad_affinity,
            )

    def step(self, batch: Batch, learning_rate: float, shared: np.ndarray) -> float:
        _growth_step(batch, self.nodes.vectors, self.grad_affinity, learning_rate)
        return super().step(batch, learning_rate, shared) + self.loss[batch.pair].sum()


@kernel
def _growth_step(
    batch: Batch, vectors: np.ndarray, grad_affinity: np.ndarray, learning_rate: float
) -> None:
    for i in range(len(batch.pair)):
        x, y = batch.source[i], batch.target[i]
        grad_d = grad_affinity[batch.pair[i]] * affinity(distance(vectors, x, vectors, y))[1]
        pull(vectors, x, y, clip(2 * learning_rate * grad_d, 0.5))
