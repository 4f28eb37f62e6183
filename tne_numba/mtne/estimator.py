"""The MTNE estimator."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tne_numba.base.embedding import EmbeddingModel
from tne_numba.base.params import FLAG, POSITIVE, Rule, either, one_of, whole
from tne_numba.engine.trainer import Trainer
from tne_numba.graph.events import Events
from tne_numba.io.model_file import Saved
from tne_numba.mtne import defaults, training
from tne_numba.mtne.loss import LOG_DECAY_LIMIT, attention
from tne_numba.mtne.objective import SCORE_LIMIT
from tne_numba.mtne.search import Search
from tne_numba.mtne.triads import TYPE_NAMES


class MTNE(EmbeddingModel):
    """Motif-preserving temporal network embedding: a Hawkes process over triads.

    Two nodes are likely to interact if their vectors are near, and more so if both have lately
    met a third. See docs/mtne.md.

    Args:
        n_components: The embedding dimension.
        n_epochs: Passes over the events; "auto" suits the network's size.
        n_negatives: K, the negative samples for each event.
        max_triads: H, the most recent triads that count for a pair; 0 leaves triads out.
        learning_rate: The initial learning rate; "auto" is lower where a node has more samples.
        batch_size: Samples between two moves of the type weights.
        triad_term: "lifting", which raises the intensity, or "published", which lowers it.
        open_triads_only: Whether a pair that has already met has no triads.
        lookback: How many of a node's latest events are searched for triads.
        max_repeats: How many of a leg's latest events count.
        anneal: Whether the learning rate decays linearly to zero.
        init_passes: Passes of neighbour averaging that turn random vectors into the start.
        smoothing: Passes of neighbour averaging after training.
        random_state: The seed. One seed gives the same bytes at any `n_jobs`.
        n_jobs: Threads; -1 is one a core.
        verbose: Whether to show a progress bar.

    Attributes:
        nodes_: The user's ids.
        embedding_: A float32 row for each node.
        type_weights_: The attention over the nine triad types.
        decay_: Each node's rate of forgetting δ, per unit of the user's time (dates: per second).
        loss_curve_: The mean loss of a sample in each epoch, updates included.

    Examples:
        >>> import pandas as pd
        >>> events = pd.DataFrame({"source": ["ana", "bo", "cy"], "target": ["bo", "cy", "ana"],
        ...                        "time": [1, 2, 3]})
        >>> MTNE(n_components=8).fit(events).transform(["cy", "ana"]).shape
        (2, 8)
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "max_triads": whole(0, 1000),
        "learning_rate": either(POSITIVE, one_of("auto")),
        "triad_term": one_of("lifting", "published"),
        "open_triads_only": FLAG,
        "lookback": whole(1),
        "max_repeats": whole(1),
        "anneal": FLAG,
        "init_passes": whole(0, 1000),
        "smoothing": whole(0, 1000),
    }
    _fixed = ("n_components", "triad_term")

    def __init__(
        self,
        n_components: int = 64,
        *,
        n_epochs: int | str = "auto",
        n_negatives: int = 5,
        max_triads: int = 5,
        learning_rate: float | str = "auto",
        batch_size: int = 8192,
        triad_term: str = "lifting",
        open_triads_only: bool = False,
        lookback: int = 32,
        max_repeats: int = 4,
        anneal: bool = True,
        init_passes: int = 20,
        smoothing: int = 1,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.n_epochs = n_epochs
        self.n_negatives = n_negatives
        self.max_triads = max_triads
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.triad_term = triad_term
        self.open_triads_only = open_triads_only
        self.lookback = lookback
        self.max_repeats = max_repeats
        self.anneal = anneal
        self.init_passes = init_passes
        self.smoothing = smoothing
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @classmethod
    def paper(cls, **params: Any) -> MTNE:
        """The published objective and settings; `params` override them."""
        published = {
            "n_epochs": 40,
            "learning_rate": 0.003,
            "batch_size": 1000,
            "triad_term": "published",
            "lookback": 1024,
            "max_repeats": 16,
            "anneal": False,
            "init_passes": 0,
            "smoothing": 0,
        }
        return cls(**{**published, **params})

    def partial_fit(self, events: Any, y: None = None) -> MTNE:
        """Learn from further events. New nodes get rows at the end; old rows stay comparable.

        The events may be older than the model's last: they take their place in the history.
        """
        return self._partial_fit(events)

    @property
    def type_weights_(self) -> pd.Series:
        """softmax(s) by type. By default, types that training never met get no weight."""
        check_is_fitted(self)
        met = self._learned.scores != 0
        absent = ~met if self.triad_term == "lifting" and met.any() else False
        weights = attention(np.where(absent, -np.inf, self._learned.scores))
        return pd.Series(weights, index=pd.Index(TYPE_NAMES, name="type"), name="weight")

    @property
    def decay_(self) -> np.ndarray:
        check_is_fitted(self)
        per_tick = np.exp(self._learned.log_decay, dtype=np.float64) / self._learned.time_scale
        return per_tick * 1e9 if self.events_.clock.dated else per_tick

    def half_lives(self) -> pd.Series:
        """By id, the time in which an event's weight in a node's memory halves."""
        lives = math.log(2) / self.decay_
        if self.events_.clock.dated:
            lives = pd.to_timedelta(np.minimum(lives, 9e9), unit="s")  # pandas ends at 292 years
        return pd.Series(lives, index=pd.Index(self.nodes_, name="node"), name="half_life")

    def describe(self) -> dict[str, str]:
        facts = super().describe()
        weights = self.type_weights_.sort_values(ascending=False)
        facts["triad types"] = ", ".join(f"{name} {w:.3f}" for name, w in weights.items() if w)
        life = self.half_lives().median()
        dated = self.events_.clock.dated
        facts["median half-life"] = str(life.round("s")) if dated else f"{life:,.4g}"
        return facts

    def _fit(self, events: Events, trainer: Trainer) -> None:
        self._keep(*training.fit(events, self._settings(), trainer))

    def _update(self, earlier: Events, later: Events, trainer: Trainer) -> None:
        self._keep(*training.update(self._learned, self.events_, later, self._settings(), trainer))

    def _keep(self, learned: training.State, embedding: np.ndarray) -> None:
        self._learned, self.embedding_, self.loss_curve_ = learned, embedding, learned.losses

    def _settings(self) -> training.Settings:
        n_nodes, n_samples = self.events_.n_nodes, 2 * len(self.events_)
        n_epochs, learning_rate = self.n_epochs, self.learning_rate
        if n_epochs == "auto":
            n_epochs = defaults.auto_epochs(n_nodes, n_samples)
        if learning_rate == "auto":
            learning_rate = defaults.auto_learning_rate(int(n_epochs) * n_samples / n_nodes)
        limits = int(self.max_triads), int(self.lookback), int(self.max_repeats)
        return training.Settings(
            n_components=self.n_components,
            n_epochs=int(n_epochs),
            n_negatives=self.n_negatives,
            learning_rate=float(learning_rate),
            anneal=self.anneal,
            batch_size=self.batch_size,
            lifting=self.triad_term == "lifting",
            search=Search(*limits, bool(self.open_triads_only)),
            init_passes=self.init_passes,
            smoothing=self.smoothing,
        )

    def _memory(self, events: Events) -> int:
        scratch = 40 * min(self.batch_size, 2 * len(events)) * (self.n_negatives + 1)
        per_node = 12 * (self.n_components + 15) + 200
        return per_node * events.n_nodes + 90 * len(events) + scratch * (self.max_triads + 1)

    def _state(self) -> dict[str, Any]:
        return super()._state() | {
            "unsmoothed": self._learned.vectors,
            "log_decay": self._learned.log_decay,
            "type_scores": self._learned.scores,
            "time_scale": self._learned.time_scale,
        }

    def _restore(self, saved: Saved) -> None:
        super()._restore(saved)
        n = self.events_.n_nodes
        self._learned = learned = training.State(
            vectors=saved.array("unsmoothed", np.float32, (n, self.n_components)),
            log_decay=saved.array("log_decay", np.float32, (n,)),
            scores=saved.array("type_scores", np.float64, (len(TYPE_NAMES),)),
            time_scale=saved.value("time_scale", float),
            losses=self.loss_curve_,
        )
        saved.require(np.abs(learned.log_decay).max() <= LOG_DECAY_LIMIT, "log_decay")
        saved.require(learned.scores.max() <= SCORE_LIMIT + 1e-9, "type_scores")
        saved.require(learned.time_scale > 0, "time_scale")
