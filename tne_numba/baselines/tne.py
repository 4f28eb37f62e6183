"""TNE (Zhu, Guo, Yin, Ver Steeg and Galstyan, TKDE 2016): a temporal latent space.

Each snapshot's matrix G is factored into non-negative rows Z of unit norm, which stay near
their last values Z⁻:

    loss = ‖G − Z Zᵀ‖² + λ Σ_i (1 − z_i · z⁻_i)        ∂loss/∂Z = 4 (Z ZᵀZ − G Z) − λ Z⁻

This is the paper's local algorithm: projected gradient descent on one snapshot after another.
"""

from __future__ import annotations

from typing import ClassVar

import numpy as np
from scipy import sparse

from tne_numba.base.params import Rule, number
from tne_numba.base.snapshot import SnapshotModel
from tne_numba.baselines.blas import serial_blas
from tne_numba.baselines.scaling import damped, unit_rows
from tne_numba.engine import Trainer, random_rows
from tne_numba.engine.workers import Workers
from tne_numba.graph.snapshots import Snapshots

_DENSITY = 0.8
_SLAB = 2048  # rows a task
_TINY = np.float32(1e-9)  # in place of zero, so that every row has a direction


class TNE(SnapshotModel):
    """Non-negative unit vectors for each snapshot. Causal: no later snapshot changes them.

    Args:
        n_components: The embedding dimension.
        snapshots: How to cut time: a count, a span such as "30D", or a unit such as "month".
        stride: From one snapshot's start to the next one's, if they are to overlap.
        smoothness: The pull of a node's last vector, as a share of the pull of all its edges.
        n_epochs: Gradient steps for each snapshot, or "auto".
        random_state: The seed.
        n_jobs: Threads; -1 is one a core. The result does not depend on it.
        verbose: Whether to show progress.
    """

    _rules: ClassVar[dict[str, Rule]] = {**SnapshotModel._rules, "smoothness": number(0, 1e6)}

    def __init__(
        self,
        n_components: int = 48,
        *,
        snapshots: int | str | None = None,
        stride: float | str | None = None,
        smoothness: float = 0.1,
        n_epochs: int | str = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.snapshots = snapshots
        self.stride = stride
        self.smoothness = smoothness
        self.n_epochs = n_epochs
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _embed(self, graphs: Snapshots, trainer: Trainer) -> list[np.ndarray]:
        n, size = graphs.events.n_nodes, self.n_components
        n_epochs = 20 if isinstance(self.n_epochs, str) else self.n_epochs
        # The fourth power leaves few large entries, so that rows start far apart.
        latest = unit_rows(random_rows(n, size, trainer.seed)[:, :size] ** 4)
        vectors, losses = [], []
        with serial_blas(), trainer.progress(len(graphs), "snapshots") as bar:
            for a in range(len(graphs)):
                rows = graphs.active(a)
                factors = latest[rows]
                if len(rows):
                    known = rows < (graphs.n_seen[a - 1] if a else 0)
                    pull = np.float32(4 * _DENSITY * len(rows) * self.smoothness) * known
                    problem = Factorisation(_rescaled(graphs.local(a)), factors, pull, trainer)
                    losses.append([problem.descend(factors) for _ in range(n_epochs)])
                latest[rows] = factors
                vectors.append(factors)
                bar.update()
        self.loss_curve_ = np.mean(losses, axis=0)
        return vectors


def _rescaled(graph: sparse.csr_array) -> sparse.csr_array:
    """G: the damped weights over the root of both ends' degrees, with a mean entry of `_DENSITY`.

    Z Zᵀ is dense. Beside it a sparse graph's raw weights count for nothing, and every row would
    run to one axis whatever its edges.
    """
    graph = damped(graph)
    scale = sparse.diags_array(graph.sum(axis=1) ** -0.5)
    graph = scale @ graph @ scale
    return (graph * (_DENSITY * graph.shape[0] ** 2 / graph.sum())).astype(np.float32).tocsr()


class Factorisation:
    """One snapshot's loss. `pull` is each row's λ, which is zero for a new node."""

    def __init__(
        self, graph: sparse.csr_array, earlier: np.ndarray, pull: np.ndarray, workers: Workers
    ) -> None:
        self.anchor, self.workers = pull[:, None] * earlier, workers
        self.constant = np.square(graph.data, dtype=np.float64).sum() + pull.sum(dtype=np.float64)
        self.slabs = [slice(start, start + _SLAB) for start in range(0, len(pull), _SLAB)]
        self.graph = {slab.start: graph[slab] for slab in self.slabs}

    def descend(self, factors: np.ndarray) -> float:
        """Take one projected step in place. Returns the loss before it, as a share of ‖G‖² + Σλ."""
        gram = self.gram(factors)
        step_size = 1 / (4 * gram.sum(axis=1).max())  # a row sum bounds the largest eigenvalue

        def project(slab: slice) -> tuple[np.ndarray, float]:
            gradient, reward = self.gradient(factors, gram, slab)
            return unit_rows(np.maximum(factors[slab] - step_size * gradient, _TINY)), reward

        moved, rewards = zip(*self.workers.map(project, self.slabs), strict=True)
        np.concatenate(moved, out=factors)
        return 1 + (np.square(gram, dtype=np.float64).sum() - sum(rewards)) / self.constant

    def gram(self, factors: np.ndarray) -> np.ndarray:
        """ZᵀZ."""
        parts = self.workers.map(lambda slab: factors[slab].T @ factors[slab], self.slabs)
        return np.sum(parts, axis=0)

    def gradient(self, z: np.ndarray, gram: np.ndarray, slab: slice) -> tuple[np.ndarray, float]:
        """Some rows of ∂loss/∂Z, and what their edges and their past take off the loss."""
        linked, anchor = self.graph[slab.start] @ z, self.anchor[slab]
        reward = 2 * np.vdot(linked, z[slab]) + np.vdot(anchor, z[slab])
        return 4 * (z[slab] @ gram - linked) - anchor, float(reward)
