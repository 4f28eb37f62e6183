"""Bi-DNE: a vector per node per snapshot, shaped by communities, closure and growth."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tne_numba.base.capabilities import Published
from tne_numba.base.model import Updatable
from tne_numba.base.params import FLAG, Rule, number, one_of
from tne_numba.base.snapshot import SnapshotModel
from tne_numba.bidne.growth import Growth, count_growth
from tne_numba.bidne.outlook import Outlook
from tne_numba.bidne.partitions import COMMUNITIES, as_json, community_finder, lasting_labels
from tne_numba.bidne.settings import Settings
from tne_numba.bidne.training import Trained, Training, memory_needed
from tne_numba.engine.trainer import Trainer, ensure_finite
from tne_numba.graph.events import Events
from tne_numba.graph.snapshots import Snapshots
from tne_numba.io.model_file import Saved

PAPER = {
    "n_components": 48,
    "n_negatives": 8,
    "alpha": 0.6,
    "gamma": 1.0,
    "beta_triad": 0.1,
    "beta_growth": 0.01,
    "causal": False,
    "slow_share": 0.0,
    "smoothness": 0.0,
    "growth_loss": "squared",
}


class BiDNE(Outlook, Updatable, Published):
    """Bi-DNE (Complex & Intelligent Systems, 2024), causal and aligned by default.

    `partial_fit` goes on with the snapshot boundaries of `fit`, and gives what one fit on all
    events would. Events may still fall in the latest snapshot, which is then trained again; older
    ones are refused. A model that is not causal trains all its snapshots again.

    Args:
        snapshots: A count of equal spans, a span such as "30D" or "4 steps", or a calendar unit
            such as "month". By default one for each given matrix or coarse tick, else 10.
        stride: From one snapshot's start to the next one's, if they are to overlap.
        n_components: The embedding dimension.
        n_epochs: Passes over each snapshot. "auto" gives small ones more, and trains a model that
            is not causal until its loss has converged.
        n_negatives: Unlinked pairs drawn for each end of an edge.
        learning_rate: Its value at a snapshot's first sample. It decays linearly to 0.
        batch_size: Samples in one kernel call.
        alpha: α, the weight of a pair across two communities; within one it is 1 − α.
            At 0.5, communities play no part.
        gamma: γ, the margin that unlinked pairs keep.
        beta_triad: β0, the weight of triadic closure; 0 switches it off.
        beta_growth: β1, the weight of the growth law; at 0 it is fitted but moves no vector.
        communities: "louvain", which is run with the Leiden refinement; a dict or Series from id to
            community; a list of those, one for each snapshot; or a function from a snapshot's
            sparse matrix to a label for each row.
        causal: Whether each snapshot starts from the one before and reads nothing later. If not,
            as published, each starts at random and is trained with the next one in view, so
            snapshots cannot be compared, and `fade` and `smoothness` do not apply.
        slow_share: The share of the dimensions, the first ones, that hold lasting structure. The
            rest hold the snapshot's own edges.
        fade: The share of its pull on the slow part that an edge keeps from snapshot to snapshot.
        smoothness: λ, how firmly a node is held to its previous vector, for each of its edges.
        growth_loss: "log" compares real and fitted growth by ratio, "squared" by difference.
        random_state: The seed. The result is the same at any number of threads.
        n_jobs: Threads; -1 is one for each core.
        verbose: Whether to show a progress bar.

    Attributes:
        theta_: θ, the direction along which a common neighbour's lead makes a triad close.
        phi_: φ, the growth law's scale.
        omega_: ω, its power of the number of nodes.
        epsilon_: ε, its power of decay with time.
        loss_curve_: The mean loss of a sample in each epoch, averaged over the snapshots.
        converged_: Whether the rule on the loss ended training; None if the epochs were fixed.

    Example:
        >>> from tne_numba.datasets import make_network
        >>> model = BiDNE(snapshots=4).fit(make_network(60, 2000).events)
        >>> model.transform(model.nodes_[:2], snapshot=3).shape
        (2, 48)
    """

    _rules: ClassVar[dict[str, Rule]] = {
        **SnapshotModel._rules,
        "alpha": number(0, 1),
        "gamma": number(0, 10**6),
        "beta_triad": number(0, 1000),
        "beta_growth": number(0, 1000),
        "communities": COMMUNITIES,
        "causal": FLAG,
        "slow_share": number(0, 0.9),
        "fade": number(0, 1),
        "smoothness": number(0, 10**6),
        "growth_loss": one_of("log", "squared"),
    }
    _fixed = ("n_components", "slow_share", "snapshots", "stride", "causal")

    def __init__(
        self,
        snapshots: int | str | None = None,
        *,
        stride: float | str | None = None,
        n_components: int = 48,
        n_epochs: int | str = "auto",
        n_negatives: int = 16,
        learning_rate: float = 0.42,
        batch_size: int = 16384,
        alpha: float = 0.4,
        gamma: float = 1.0,
        beta_triad: float = 0.1,
        beta_growth: float = 0.01,
        communities: Any = "louvain",
        causal: bool = True,
        slow_share: float = 1 / 3,
        fade: float = 0.85,
        smoothness: float = 0.035,
        growth_loss: str = "log",
        random_state: Any = 0,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.snapshots = snapshots
        self.stride = stride
        self.n_components = n_components
        self.n_epochs = n_epochs
        self.n_negatives = n_negatives
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.alpha = alpha
        self.gamma = gamma
        self.beta_triad = beta_triad
        self.beta_growth = beta_growth
        self.communities = communities
        self.causal = causal
        self.slow_share = slow_share
        self.fade = fade
        self.smoothness = smoothness
        self.growth_loss = growth_loss
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @classmethod
    def paper(cls, **params: Any) -> BiDNE:
        """The published model and settings, but for `params`.

        It is retrospective: a snapshot's vectors are trained with the next snapshot in view.
        """
        return cls(**{**PAPER, **params})

    @property
    def growth_(self) -> pd.DataFrame:
        """The real and the fitted number of never-seen edges in each snapshot from 1 on."""
        check_is_fitted(self)
        return self._growth.to_frame()

    def describe(self) -> dict[str, str]:
        """What was learned, by heading."""
        facts = super().describe()
        groups = [len(np.unique(labels[labels >= 0])) for labels in self._community_labels()]
        facts["communities"] = f"{min(groups):,} to {max(groups):,} in a snapshot"
        looking = "retrospective: each snapshot was trained with the next in view"
        facts["training"] = "causal" if self.causal else looking
        facts["closure"] = f"|theta| = {np.linalg.norm(self.theta_):.3g}"
        if len(self._growth.reached()):
            real, fitted = self.growth_.to_numpy().T
            facts["growth law"] = (
                f"phi = {self.phi_:.3g}, omega = {self.omega_:.3g}, epsilon = {self.epsilon_:.3g}; "
                f"off by {np.abs(fitted - real).mean():,.1f} of {real.mean():,.1f} new edges a step"
            )
        return facts

    def _community_labels(self) -> list[np.ndarray]:
        if isinstance(self.communities, str) and self.communities == "louvain":
            return super()._community_labels()
        used = [each.community for each in self._trained]
        return lasting_labels(self.communities, self.graphs_, used)

    def _fit(self, events: Events, trainer: Trainer) -> None:
        self.graphs_ = self._cut(events)
        self._train(trainer, [], None)

    def _update(self, earlier: Events, later: Events, trainer: Trainer) -> None:
        first = self._extend_snapshots(later)
        self._train(trainer, self._trained[:first] if self.causal else [], self._growth)

    def _train(self, trainer: Trainer, done: list[Trained], earlier: Growth | None) -> None:
        labels = community_finder(self.communities, self.graphs_)
        training = Training(self.graphs_, done, labels, Settings.of(self), trainer)
        trained, growth = training.run(earlier)
        self.converged_ = training.converged
        self._keep([each.vectors for each in trained])
        self._learned(trained, growth)

    def _learned(self, trained: list[Trained], growth: Growth) -> None:
        self._trained, self._growth = trained, growth
        self.theta_ = trained[-1].theta
        log_phi, self.omega_, self.epsilon_ = growth.law.tolist()
        with np.errstate(over="ignore"):
            self.phi_ = float(np.exp(log_phi))
        # Snapshots have their own numbers of epochs, so each curve is stretched to the longest.
        curves = [each.losses for each in trained if len(each.vectors)]
        along = np.linspace(0, 1, max(map(len, curves)))
        stretched = [np.interp(along, np.linspace(0, 1, len(curve)), curve) for curve in curves]
        self.loss_curve_ = np.mean(stretched, axis=0)

    def _memory(self, events: Events) -> int:
        updating = hasattr(self, "graphs_")
        graphs = Snapshots(events, self.graphs_.periods) if updating else self._cut(events)
        return memory_needed(graphs, Settings.of(self))

    def _check_result(self) -> None:
        super()._check_result()
        ensure_finite(self.theta_, self._growth.law, self.loss_curve_)

    def _saved_params(self) -> dict[str, Any]:
        return {**super()._saved_params(), "communities": as_json(self.communities)}

    def _state(self) -> dict[str, Any]:
        _, community, losses, theta, law = zip(*self._trained, strict=True)
        return {
            **super()._state(),
            "community": np.concatenate(community),
            "epochs": np.array(list(map(len, losses)), dtype=np.int32),
            "losses": np.concatenate(losses),
            "theta": np.stack(theta),
            "law": np.stack(law),
            "converged": self.converged_,
            "growth": np.stack([self._growth.edges, self._growth.affinity]),
        }

    def _restore(self, saved: Saved) -> None:
        super()._restore(saved)
        count, ends = len(self._vectors), np.cumsum(list(map(len, self._vectors)))
        community = np.split(saved.array("community", np.int32, (ends[-1],)), ends[:-1])
        saved.require(all((labels >= -1).all() for labels in community), "community")
        epochs = saved.rows("epochs", 10**6 + 1, (count,))
        saved.require(epochs.min() > 0 and ends[-1] > 0, "epochs")
        losses = np.split(saved.array("losses", np.float64, (epochs.sum(),)), epochs.cumsum()[:-1])
        theta = saved.array("theta", np.float32, (count, self.embedding_.shape[1]))
        law = saved.array("law", np.float64, (count, 3))
        growth = count_growth(self.graphs_, self.growth_loss == "log")
        growth.edges, growth.affinity = saved.array("growth", np.float64, (2, count - 1))
        saved.require((growth.nodes[growth.reached()] > 1).all(), "growth")
        growth.law, self.converged_ = law[-1], saved.value("converged", bool | None)
        self._learned(list(map(Trained, self._vectors, community, losses, theta, law)), growth)
