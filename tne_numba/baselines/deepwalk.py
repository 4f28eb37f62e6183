"""DeepWalk (Perozzi, Al-Rfou and Skiena, KDD 2014): skip-gram on random walks."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from tne_numba.base.embedding import EmbeddingModel
from tne_numba.base.params import Rule, whole
from tne_numba.baselines.sampling import count_epochs
from tne_numba.baselines.scaling import unit_rows
from tne_numba.baselines.skipgram import SkipGram
from tne_numba.baselines.walks import Walker, window_pairs
from tne_numba.engine import Schedule, Trainer, random_rows
from tne_numba.engine.random import derive
from tne_numba.engine.rows import zero_rows
from tne_numba.graph.events import Events


class DeepWalk(EmbeddingModel):
    """Vectors of unit norm that are close for nodes which meet on random walks.

    Time and direction are ignored. A step follows an edge in proportion to its total weight.

    Args:
        n_components: The embedding dimension.
        walk_length: The nodes of a walk.
        window: The most steps between a node and its context.
        n_epochs: The walks from each node, or "auto".
        n_negatives: Negatives a sample.
        learning_rate: The initial learning rate; it decays linearly to zero.
        batch_size: Samples a kernel call.
        random_state: The seed.
        n_jobs: Threads; -1 is one a core. The result does not depend on it.
        verbose: Whether to show progress.
    """

    _rules: ClassVar[dict[str, Rule]] = {"walk_length": whole(2, 10**4), "window": whole(1, 10**4)}

    def __init__(
        self,
        n_components: int = 64,
        *,
        walk_length: int = 20,
        window: int = 10,
        n_epochs: int | str = "auto",
        n_negatives: int = 3,
        learning_rate: float = 0.06,
        batch_size: int = 8192,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.walk_length = walk_length
        self.window = window
        self.n_epochs = n_epochs
        self.n_negatives = n_negatives
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _walker(self, events: Events) -> Walker:
        return Walker(events.adjacency(), self.walk_length, p=1, q=1)

    def _fit(self, events: Events, trainer: Trainer) -> None:
        n = events.n_nodes
        vectors = random_rows(n, self.n_components, trainer.seed, 0.1)
        objective = _OnWalks(vectors, self._walker(events), self.window, self.n_negatives)
        n_epochs = count_epochs(self.n_epochs, 800 * n + 2e5, objective.n_samples)
        self.loss_curve_ = objective.train(trainer, n_epochs, self.learning_rate, self.batch_size)
        self.embedding_ = unit_rows(vectors[:, : self.n_components])

    def _memory(self, events: Events) -> int:
        return super()._memory(events) + 32 * events.n_nodes * self.walk_length


class _OnWalks(SkipGram):
    """Skip-gram on one new walk from each node an epoch."""

    def __init__(self, vectors: np.ndarray, walker: Walker, window: int, n_negatives: int) -> None:
        super().__init__(vectors, zero_rows(*vectors.shape))
        self.walker, self.window, self.n_negatives = walker, window, n_negatives
        self.n_samples = 2 * len(vectors) * (walker.length - 1)

    def draw(self, seed: int, trainer: Trainer) -> Schedule:
        pairs = window_pairs(self.walker.walks(seed, trainer), self.window, derive(seed))
        return Schedule(*pairs, len(self.vectors), self.n_negatives)
