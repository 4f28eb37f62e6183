"""LINE (Tang et al., WWW 2015): skip-gram on edges, drawn by their weight."""

from __future__ import annotations

from typing import ClassVar

import numpy as np
from scipy import sparse

from tne_numba.base.embedding import EmbeddingModel
from tne_numba.base.params import Rule, one_of
from tne_numba.baselines.sampling import SystematicSampler, count_epochs
from tne_numba.baselines.scaling import unit_rows
from tne_numba.baselines.skipgram import SkipGram
from tne_numba.engine import Schedule, Trainer, random_rows
from tne_numba.engine.random import derive
from tne_numba.engine.rows import zero_rows
from tne_numba.engine.workers import Workers
from tne_numba.graph.events import Events


class LINE(EmbeddingModel):
    """Vectors that are close for linked nodes (first order) or for nodes with like links (second).

    Time and direction are ignored. Each order's part of a vector has unit norm.

    Args:
        n_components: The embedding dimension.
        order: "first", "second", or "both", which gives each half of the components.
        n_epochs: How many times to draw as many edges as there are, or "auto".
        n_negatives: Negatives a sample.
        learning_rate: The initial learning rate; it decays linearly to zero.
        batch_size: Samples a kernel call.
        random_state: The seed.
        n_jobs: Threads; -1 is one a core. The result does not depend on it.
        verbose: Whether to show progress.
    """

    _rules: ClassVar[dict[str, Rule]] = {"order": one_of("first", "second", "both")}

    def __init__(
        self,
        n_components: int = 64,
        *,
        order: str = "first",
        n_epochs: int | str = "auto",
        n_negatives: int = 1,
        learning_rate: float = 0.3,
        batch_size: int = 8192,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.order = order
        self.n_epochs = n_epochs
        self.n_negatives = n_negatives
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _fit(self, events: Events, trainer: Trainer) -> None:
        n, size = events.n_nodes, self.n_components
        second = {"first": 0, "second": size, "both": size // 2}[self.order]
        edges = sparse.triu(events.adjacency(), format="coo")
        n_epochs = count_epochs(self.n_epochs, 850 * n + 1e5, 2 * edges.nnz)
        parts, self.loss_curve_ = [], np.zeros(n_epochs)
        for order, width in ((1, size - second), (2, second)):
            if width:
                vectors = random_rows(n, width, derive(trainer.seed, order), 0.1)
                contexts = vectors if order == 1 else zero_rows(n, width)
                objective = _OnEdges(vectors, contexts, edges, self.n_negatives)
                self.loss_curve_ += objective.train(
                    trainer, n_epochs, self.learning_rate, self.batch_size
                )
                parts.append(unit_rows(vectors[:, :width]))
        self.embedding_ = np.hstack(parts)


class _OnEdges(SkipGram):
    """Skip-gram on edges. A heavy edge is drawn more often, so no step is larger than another."""

    def __init__(
        self, vectors: np.ndarray, contexts: np.ndarray, edges: sparse.coo_array, n_negatives: int
    ) -> None:
        super().__init__(vectors, contexts)
        self.edges, self.n_negatives = edges, n_negatives
        self.sampler = SystematicSampler(
            edges.data, max(8 * len(vectors), 1024)
        )  # `end_epoch` must come often
        self.n_samples, self.n_draws = 2 * self.sampler.size, self.sampler.n_draws

    def draw(self, seed: int, trainer: Trainer) -> Schedule:
        edges, drawn = self.edges, self.sampler.draw(seed)
        return Schedule(edges.row[drawn], edges.col[drawn], len(self.vectors), self.n_negatives)

    def end_epoch(self, workers: Workers) -> None:
        # Left free, first-order norms grow until each edge is fitted and nothing is smoothed.
        if self.contexts is self.vectors:
            self.vectors[:] = unit_rows(self.vectors)
