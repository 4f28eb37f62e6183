"""The MTNE estimator."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tne_numba.base.embedding import EmbeddingModel
from tne_numba.base.params import FLAG, POSITIVE, Rule, either, one_of, whole
from tne_numba.engine.adjacency import Adjacency
from tne_numba.engine.averaging import averaging_weights, smooth, spread_out
from tne_numba.engine.random import derive, random_rows
from tne_numba.engine.schedule import Schedule
from tne_numba.engine.trainer import Objective, Trainer, ensure_finite
from tne_numba.graph.events import Events
from tne_numba.graph.history import build_history, ticks
from tne_numba.io.model_file import Saved
from tne_numba.mtne.objective import LOG_DECAY_LIMIT, SCORE_LIMIT, MTNEObjective, Network, Nodes
from tne_numba.mtne.search import TriadFinder
from tne_numba.mtne.survey import auto_epochs, auto_rate, elapsed, survey, type_pace
from tne_numba.mtne.terms import attention
from tne_numba.mtne.triads import TYPE_NAMES, Search
from tne_numba.mtne.update import Anchored

_START = 1e-3  # the first vectors' length: SGD at a low rate never works off a long random start


class MTNE(EmbeddingModel):
    """Motif-preserving temporal network embedding: a Hawkes process over triads.

    Two nodes are likely to interact if their vectors are near, and more so if both have lately
    met a third. See docs/mtne.md.

    Args:
        n_components: The length of a vector.
        n_epochs: Passes over the events; "auto" suits the network's size.
        n_negatives: K, the random nodes that each event is set against.
        max_triads: H, the most recent triads that count for a pair; 0 leaves triads out.
        learning_rate: The first SGD rate; "auto" is lower where a node has more samples.
        batch_size: Samples between two moves of the type weights.
        triad_term: "lifting", which raises the intensity, or "published", which lowers it.
        open_triads_only: Whether a pair that has already met has no triads.
        lookback: How many of a node's latest events are searched for triads.
        max_repeats: How many of a leg's latest events count.
        anneal: Whether the rate falls linearly to zero.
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
        met = self._scores != 0
        absent = ~met if self.triad_term == "lifting" and met.any() else False
        weights = attention(np.where(absent, -np.inf, self._scores))
        return pd.Series(weights, index=pd.Index(TYPE_NAMES, name="type"), name="weight")

    @property
    def decay_(self) -> np.ndarray:
        check_is_fitted(self)
        per_tick = np.exp(self._log_decay, dtype=np.float64) / self._time_scale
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
        self._log_decay = np.zeros(events.n_nodes, dtype=np.float32)
        self._scores = np.zeros(len(TYPE_NAMES))
        self._time_scale = 0.0
        self.loss_curve_ = np.empty(0)
        linked = trainer.submit(lambda: averaging_weights(events.adjacency()))
        prepared = trainer.submit(self._prepare, events)
        vectors = random_rows(events.n_nodes, self.n_components, derive(trainer.seed), _START)
        vectors = spread_out(vectors, linked.result(), self.init_passes, trainer)
        network, find_triads, pace, schedule = prepared.result()
        find_triads.remember(schedule.source, schedule.target, trainer)
        nodes = Nodes(vectors, self._log_decay)
        objective = MTNEObjective(network, find_triads, nodes, self._scores, pace)
        self._train(objective, schedule, trainer, trainer.seed)
        del objective, network, find_triads, schedule, prepared  # smoothing needs their memory
        self._finish(vectors, linked.result(), trainer)

    def _update(self, earlier: Events, later: Events, trainer: Trainer) -> None:
        events, n_old = self.events_, earlier.n_nodes
        seed = derive(trainer.seed, len(events))
        linked = trainer.submit(lambda: averaging_weights(events.adjacency()))
        network, find_triads, pace, schedule = self._prepare(later)
        vectors = random_rows(events.n_nodes, self.n_components, seed, _START)
        vectors[:n_old, : self.n_components] = self._unsmoothed
        vectors = smooth(vectors, linked.result(), self.init_passes, trainer, first=n_old)
        old_decay, self._log_decay = self._log_decay, np.zeros(events.n_nodes, dtype=np.float32)
        self._log_decay[:n_old] = old_decay
        find_triads.remember(schedule.source, schedule.target, trainer)
        nodes = Nodes(vectors, self._log_decay)
        objective = MTNEObjective(network, find_triads, nodes, self._scores, pace)
        old_share = 1 - schedule.degree[:n_old] / np.diff(network.history.indptr)[:n_old]
        self._train(Anchored(objective, vectors, old_share), schedule, trainer, seed)
        self._finish(vectors, linked.result(), trainer)

    def _prepare(self, pairs: Events) -> tuple[Network, TriadFinder, np.ndarray, Schedule]:
        """What training on `pairs`, all or some of `events_`, reads. Sets the time scale once."""
        events, lifting = self.events_, self.triad_term == "lifting"
        tick, tick_time = ticks(events.time)
        history = build_history(events, tick)
        source, target = pairs.source, pairs.target
        if pairs is not events:
            row = events.index.rows(pairs.nodes)
            steps, more = events.clock.steps, pairs.clock.steps  # new snapshots follow the old ones
            time = pairs.time + (steps - more if steps and more else 0)
            source, target = row[source], row[target]
            tick = np.searchsorted(tick_time, time).astype(np.int32)
        search = Search(int(self.max_triads), int(self.lookback), bool(self.open_triads_only))
        find_triads = TriadFinder(history, tick, search)
        clock = elapsed(tick_time)
        found = survey(source, target, find_triads, clock)
        self._time_scale = self._time_scale or lifting * found.leg_age or float(clock[-1]) or 1.0
        weight = np.empty(0, dtype=np.float32)
        if events.weight is not None and np.ptp(events.weight):
            weight = (pairs.weights() / events.weight.mean(dtype=np.float64)).astype(np.float32)
        network = Network(
            history, clock / self._time_scale, tick, weight, int(self.max_repeats), lifting
        )
        n_steps = 2 * len(events) * self._epochs()
        pace = type_pace(found.type_share, n_steps) if lifting else np.ones(len(TYPE_NAMES))
        noise = np.diff(history.indptr) ** 0.75
        schedule = Schedule(source, target, events.n_nodes, self.n_negatives, noise=noise)
        return network, find_triads, pace, schedule

    def _epochs(self) -> int:
        if self.n_epochs == "auto":
            return auto_epochs(self.events_.n_nodes, 2 * len(self.events_))
        return int(self.n_epochs)

    def _train(self, objective: Objective, schedule: Schedule, trainer: Trainer, seed: int) -> None:
        n_nodes, n_samples = self.events_.n_nodes, 2 * len(self.events_)
        epochs, rate = self._epochs(), self.learning_rate
        rate = auto_rate(epochs * n_samples / n_nodes) if rate == "auto" else float(rate)
        losses = trainer.train(
            objective,
            schedule,
            epochs,
            rate,
            final_learning_rate=0.0 if self.anneal else rate,
            batch_size=self.batch_size,
            seed=seed,
        )
        self._scores = objective.shared
        self.loss_curve_ = np.concatenate([self.loss_curve_, losses])

    def _finish(self, vectors: np.ndarray, neighbours: Adjacency, trainer: Trainer) -> None:
        ensure_finite(self._log_decay)
        smoothed = smooth(vectors, neighbours, self.smoothing, trainer)
        self._unsmoothed = np.ascontiguousarray(vectors[:, : self.n_components])
        self.embedding_ = np.ascontiguousarray(smoothed[:, : self.n_components])

    def _memory(self, events: Events) -> int:
        scratch = 40 * min(self.batch_size, 2 * len(events)) * (self.n_negatives + 1)
        per_node = 12 * (self.n_components + 15) + 200
        return per_node * events.n_nodes + 90 * len(events) + scratch * (self.max_triads + 1)

    def _state(self) -> dict[str, Any]:
        return super()._state() | {
            "unsmoothed": self._unsmoothed,
            "log_decay": self._log_decay,
            "type_scores": self._scores,
            "time_scale": self._time_scale,
        }

    def _restore(self, saved: Saved) -> None:
        super()._restore(saved)
        n = self.events_.n_nodes
        self._unsmoothed = saved.array("unsmoothed", np.float32, (n, self.n_components))
        self._log_decay = saved.array("log_decay", np.float32, (n,))
        self._scores = saved.array("type_scores", np.float64, (len(TYPE_NAMES),))
        self._time_scale = saved.value("time_scale", float)
        saved.require(np.abs(self._log_decay).max() <= LOG_DECAY_LIMIT, "log_decay")
        saved.require(self._scores.max() <= SCORE_LIMIT + 1e-9, "type_scores")
        saved.require(self._time_scale > 0, "time_scale")
