"""The MTNE estimator."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tne_numba.base.capabilities import Published
from tne_numba.base.model import Updatable
from tne_numba.base.params import FLAG, POSITIVE, Rule, either, number, one_of, whole
from tne_numba.engine.trainer import Trainer
from tne_numba.engine.workers import Workers
from tne_numba.graph.events import Events
from tne_numba.io.model_file import Saved
from tne_numba.mtne import defaults, half_lives, training
from tne_numba.mtne.loss import LOG_DECAY_LIMIT, attention
from tne_numba.mtne.objective import SCORE_LIMIT
from tne_numba.mtne.paths import PATH_NAMES
from tne_numba.mtne.scoring import IntensityModel
from tne_numba.mtne.search import Search
from tne_numba.mtne.triads import TYPE_NAMES


class MTNE(IntensityModel, Updatable, Published):
    """Motif-preserving temporal network embedding: a Hawkes process over triads.

    Two nodes are likely to interact if their vectors are near, and more so if both have lately
    met a third. See docs/mtne.md.

    Args:
        n_components: The embedding dimension.
        n_epochs: Passes over the events; "auto" suits the network's size.
        tol: If set, "auto" trains until the loss has converged, to this tolerance.
        n_negatives: K, the negative samples for each event.
        max_triads: H, the most recent triads that count for a pair; 0 leaves triads out.
        learning_rate: The initial learning rate; "auto" is lower where a node has more samples.
        batch_size: Samples between two moves of the type weights.
        triad_term: "lifting", which raises the intensity, or "published", which lowers it.
        triad_dropout: The share of samples that are trained without their triads, for speed.
            "auto" is 0.85, up to 0.92 on large networks, and 0 with the published term.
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
        decay_: Each node's trained decay δ, per unit of the user's time (dates: per second).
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
        "triad_dropout": either(number(0, 0.99), one_of("auto")),
        "tol": either(POSITIVE, one_of(None)),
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
        tol: float | None = None,
        n_negatives: int = 5,
        max_triads: int = 5,
        learning_rate: float | str = "auto",
        batch_size: int = 8192,
        triad_term: str = "lifting",
        triad_dropout: float | str = "auto",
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
        self.tol = tol
        self.n_negatives = n_negatives
        self.max_triads = max_triads
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.triad_term = triad_term
        self.triad_dropout = triad_dropout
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
        """The published objective and settings, trained to convergence; `params` override them."""
        published = {
            "tol": 0.005,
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

    @property
    def type_weights_(self) -> pd.Series:
        """softmax(s) by type. By default, types that training never met get no weight."""
        check_is_fitted(self)
        met = self._learned.scores != 0
        absent = ~met if self.triad_term == "lifting" and met.any() else False
        weights = attention(np.where(absent, -np.inf, self._learned.scores))
        named = pd.Series(weights, index=pd.Index(TYPE_NAMES, name="type"), name="weight")
        return named.rename(index=PATH_NAMES) if self._has_paths() else named

    @property
    def decay_(self) -> np.ndarray:
        check_is_fitted(self)
        per_tick = np.exp(self._learned.log_decay, dtype=np.float64) / self._learned.time_scale
        return per_tick * 1e9 if self.events_.clock.dated else per_tick

    def half_lives(self) -> pd.Series:
        """By id, the time in which a contact's power to bring the node a partner halves.

        This is the first column of `half_life_table`.
        """
        return self.half_life_table()["half_life"]

    def half_life_table(self) -> pd.DataFrame:
        """By id, each node's half-life and the evidence for it; computed anew at each call.

        Half-lives are estimated from the timing of the events alone, and shrunk towards the
        network's where that says little. Times are in the user's unit, or Timedeltas for dates.

        Returns:
            `half_life`; `low` and `high`, its 95% credible interval; `network`, the half-life of
            a typical node; `n_events`, the events that it rests on; `evidence`, from 0 (it is the
            network's value) to 1 (it is the node's own); and `differs`, whether the interval
            excludes the network's value.
        """
        check_is_fitted(self)
        return self._half_life_table(slice(None))

    def _half_life_table(self, rows: slice) -> pd.DataFrame:
        events = self.events_
        settings = replace(self._settings(update=False), search=half_lives.SEARCH)
        finder, _ = training.triad_finder(events, settings)
        with Workers(self.n_jobs) as workers:
            table = half_lives.estimate(finder, np.arange(events.n_nodes)[rows], workers)
        if events.clock.dated:
            for name in half_lives.TIMES:  # pandas ends at 292 years
                table[name] = pd.to_timedelta(np.minimum(table[name], 9e18), unit="ns")
        return table.set_axis(pd.Index(self.nodes_[rows], name="node"))

    def describe(self) -> dict[str, str]:
        facts = super().describe()
        weights = self.type_weights_.sort_values(ascending=False)
        facts["triad types"] = ", ".join(f"{name} {w:.3f}" for name, w in weights.items() if w)
        some = slice(None, None, len(self.nodes_) // 2000 + 1)
        life = self._half_life_table(some)["half_life"].median()
        dated = self.events_.clock.dated
        facts["median half-life"] = str(life.round("s")) if dated else f"{life:,.4g}"
        return facts

    def _fit(self, events: Events, trainer: Trainer) -> None:
        self._keep(*training.fit(events, self._settings(update=False), trainer))

    def _update(self, earlier: Events, later: Events, trainer: Trainer) -> None:
        settings = self._settings(update=True)
        self._keep(*training.update(self._learned, self.events_, later, settings, trainer))

    def _keep(self, learned: training.State, embedding: np.ndarray) -> None:
        self._learned, self.embedding_, self.loss_curve_ = learned, embedding, learned.losses

    def _has_paths(self) -> bool:
        """Whether the motif is the four-node path, as by default on a bipartite network."""
        return self.triad_term == "lifting" and self._sides() is not None

    def _triad_dropout(self, events: Events) -> float:
        if self.triad_dropout == "auto":
            return defaults.auto_triad_dropout(len(events)) if self.triad_term == "lifting" else 0.0
        return float(self.triad_dropout)

    def _settings(self, update: bool) -> training.Settings:
        n_nodes, n_samples = self.events_.n_nodes, 2 * len(self.events_)
        n_epochs, learning_rate = self.n_epochs, self.learning_rate
        tol = self.tol if n_epochs == "auto" else None
        if tol:
            n_epochs = defaults.MAX_UPDATE_EPOCHS if update else defaults.MAX_EPOCHS
        elif n_epochs == "auto":
            n_epochs = defaults.auto_epochs(n_nodes, n_samples)
        if learning_rate == "auto":
            learning_rate = defaults.auto_learning_rate(int(n_epochs) * n_samples / n_nodes)
            learning_rate *= defaults.UPDATE_MULTIPLIER if update else 1
        limits = int(self.max_triads), int(self.lookback), int(self.max_repeats)
        return training.Settings(
            n_components=self.n_components,
            n_epochs=int(n_epochs),
            tol=tol,
            n_negatives=self.n_negatives,
            learning_rate=float(learning_rate),
            anneal=self.anneal,
            batch_size=self.batch_size,
            lifting=self.triad_term == "lifting",
            paths=self._has_paths(),
            triad_dropout=self._triad_dropout(self.events_),
            search=Search(*limits, bool(self.open_triads_only)),
            init_passes=self.init_passes,
            smoothing=self.smoothing,
        )

    def _memory(self, events: Events) -> int:
        """Two copies of the vectors, and the larger of training's arrays and the adjacency."""
        n = len(events)
        in_history = defaults.history_size(n, self._triad_dropout(events))
        per_node = 8 * (self.n_components + 15) + 250
        batch = min(self.batch_size, 2 * n) * (self.n_negatives + 1) * (8 + 100 * self.max_triads)
        return per_node * events.n_nodes + max(24 * n + 50 * in_history, 40 * n) + min(batch, 10**9)

    def _state(self) -> dict[str, Any]:
        return super()._state() | {
            "unsmoothed": self._learned.vectors,
            "log_decay": self._learned.log_decay,
            "type_scores": self._learned.scores,
            "time_scale": self._learned.time_scale,
        }

    def _restore(self, saved: Saved) -> None:
        super()._restore(saved)
        if saved.version == 1:  # every sample was trained with its triads, and updates go on so
            self.triad_dropout = 0.0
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
