"""DynamicTriad (Zhou, Yang, Ren, Wu and Zhuang, AAAI 2018): homophily, closure and smoothness.

    loss = Σ_a [ Σ_edges w_ij Σ_n max(0, d(i,j) − d(i,n) + margin) + β₀ L_t(a) ]
           + β₁ Σ_a Σ_i ‖u_i(a+1) − u_i(a)‖²

n is a node that i has no edge to. L_t is the closure term that Bi-DNE took over
(bidne/closure.py), with the plain weights c_i = w_ik.
"""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from tne_numba.base.params import POSITIVE, Rule, number, whole
from tne_numba.base.snapshot import SnapshotModel
from tne_numba.baselines.triad_terms import TriadModel
from tne_numba.engine import Epoch, Partition, Trainer
from tne_numba.engine.convergence import run_to_convergence
from tne_numba.engine.random import derive
from tne_numba.graph.events import Events
from tne_numba.graph.snapshots import Snapshots


class DynamicTriad(SnapshotModel):
    """A vector for each snapshot. Retrospective, as published: later snapshots shape earlier ones.

    Args:
        n_components: The embedding dimension.
        snapshots: How to cut time: a count, a span such as "30D", or a unit such as "month".
        stride: From one snapshot's start to the next one's, if they are to overlap.
        margin: How much nearer than an unlinked node a neighbour should be, in squared distance.
        beta_triad: β₀, the weight of triadic closure.
        smoothness: β₁, the weight of staying near the vectors before and after.
        init_passes: Passes of neighbour averaging over the whole period that give all snapshots
            their common start; at 0 it is random.
        n_epochs: Passes through all snapshots, or "auto" to train until the loss has converged.
        n_negatives: Negatives for each end of an edge.
        learning_rate: Its first value; it decays linearly to zero.
        batch_size: Samples a kernel call.
        random_state: The seed.
        n_jobs: Threads; -1 is one a core. The result does not depend on it.
        verbose: Whether to show progress.

    Attributes:
        converged_: After `fit`, whether the rule on the loss ended training; None if the epochs
            were fixed.
    """

    converged_: bool | None = None
    _rules: ClassVar[dict[str, Rule]] = {
        **SnapshotModel._rules,
        "margin": POSITIVE,
        "beta_triad": number(0),
        "smoothness": number(0),
        "init_passes": whole(0, 1000),
    }

    def __init__(
        self,
        n_components: int = 48,
        *,
        snapshots: int | str | None = None,
        stride: float | str | None = None,
        margin: float = 1.0,
        beta_triad: float = 0.1,
        smoothness: float = 1.0,
        init_passes: int = 20,
        n_epochs: int | str = "auto",
        n_negatives: int = 2,
        learning_rate: float = 0.05,
        batch_size: int = 8192,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.snapshots = snapshots
        self.stride = stride
        self.margin = margin
        self.beta_triad = beta_triad
        self.smoothness = smoothness
        self.init_passes = init_passes
        self.n_epochs = n_epochs
        self.n_negatives = n_negatives
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _embed(self, graphs: Snapshots, trainer: Trainer) -> list[np.ndarray]:
        model = TriadModel(
            graphs,
            self.n_components,
            self.n_negatives,
            self.margin,
            trainer,
            init_passes=self.init_passes,
        )
        n_samples = sum(snapshot.schedule.n_samples for snapshot in model.snapshots)

        def run_epoch(epoch: Epoch) -> float:
            loss, learning_rate = 0.0, (epoch.first_rate + epoch.last_rate) / 2
            for snapshot in model.snapshots:
                seed = derive(derive(trainer.seed, epoch.number, snapshot.first), 0)
                partition = Partition(snapshot.schedule, seed)
                loss += trainer.sgd_pass(snapshot, partition, epoch, self.batch_size)
                loss += model.close(snapshot, self.beta_triad, learning_rate)
                loss += model.smooth(snapshot, self.smoothness, learning_rate)
            return loss / n_samples

        if isinstance(self.n_epochs, str):
            self.loss_curve_, self.converged_ = run_to_convergence(
                trainer, run_epoch, self.learning_rate, 0.5
            )
        else:
            self.loss_curve_ = trainer.run_epochs(run_epoch, self.n_epochs, self.learning_rate)
            self.converged_ = None
        return [rows[:, : self.n_components] for rows in model.by_snapshot()]

    def _memory(self, events: Events) -> int:
        return 2 * super()._memory(events) + 64 * len(events)
