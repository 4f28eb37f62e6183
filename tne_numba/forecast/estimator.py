"""The link forecaster."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tne_numba.base.link import LinkModel
from tne_numba.base.params import Rule, number, whole
from tne_numba.engine.random import derive
from tne_numba.engine.trainer import Trainer, ensure_finite
from tne_numba.engine.workers import Workers
from tne_numba.forecast.explain import Explanation, score_parts, shared_contacts
from tne_numba.forecast.features import N_FEATURES, N_SCALES, features, time_scales
from tne_numba.forecast.loss import link_score
from tne_numba.forecast.mlp import MLP, count_params
from tne_numba.forecast.sampling import Sampler
from tne_numba.forecast.training import TrainingSettings, heuristic_mlp, layer_sizes, train
from tne_numba.forecast.vectors import STAGES, learn_vectors, restore_vectors
from tne_numba.graph.events import Events
from tne_numba.io.model_file import Saved
from tne_numba.store.candidates import CandidateGenerator, Pairs, top_candidates
from tne_numba.store.event_store import EventStore
from tne_numba.store.timelines import after

_CHUNK = 2048  # pairs whose features stay in cache until they are scored


class Forecaster(LinkModel):
    """Says who will interact next, from Hawkes sums of pairs, nodes and triads, and node vectors.

    Two MLPs read the same features. The next-event head scores a pair at a given time, for
    `score_links`; the ranking head ranks future partners, for `recommend`.

    Args:
        n_components: The embedding dimension of the node vectors.
        n_hidden: The width of each MLP's first layer, rounded up to a multiple of 16.
        n_epochs: Passes over the training samples, or "auto".
        n_negatives: Random negatives for each training event.
        historical_share: What `score_links` tells real events from: 0 is random pairs only, 1 is
            pairs that have met before only. It may be changed after `fit`.
        max_samples: At most so many events are training samples. All events are history.
        n_candidates: In a network with more nodes, `recommend` generates and scores at most
            about so many candidates for each node.
        learning_rate: Adam's initial learning rate, with linear decay to zero.
        batch_size: Pairs in one step.
        random_state: The seed.
        n_jobs: Threads; -1 is one a core. The result does not depend on it.
        verbose: Whether to show progress.

    Attributes:
        time_scales_: The time scales of the Hawkes sums, in the unit of the times.
        patience_: The longest gap between two events in `fit`. A query that comes later than this
            after the network's last event is scored as if it came this long after.
        loss_curve_: The next-event head's mean loss in each epoch.

    Examples:
        >>> from tne_numba import Forecaster, datasets
        >>> events = datasets.make_network(n_nodes=50, n_events=1000).events
        >>> Forecaster().fit(events).recommend(events.nodes[:2], k=3).shape
        (6, 4)
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "n_hidden": whole(2, 1024),
        "historical_share": number(0, 1),
        "max_samples": whole(100),
        "n_candidates": whole(10),
    }

    def __init__(
        self,
        n_components: int = 16,
        *,
        n_hidden: int = 64,
        n_epochs: int | str = "auto",
        n_negatives: int = 3,
        historical_share: float = 0.15,
        max_samples: int = 40_000,
        n_candidates: int = 1000,
        learning_rate: float = 0.005,
        batch_size: int = 512,
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.n_hidden = n_hidden
        self.n_epochs = n_epochs
        self.n_negatives = n_negatives
        self.historical_share = historical_share
        self.max_samples = max_samples
        self.n_candidates = n_candidates
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def explain(self, source: Any, target: Any, time: Any = None) -> Explanation:
        """The parts of a pair's score at `time`, and the shared contacts behind it.

        Without a time, it explains the score that `recommend` ranks by.
        """
        check_is_fitted(self)
        with self.store_.lock:
            x, y, t = self._queries([source], [target], None if time is None else [time])
            when = self._now(1) if t is None else t
            inputs = np.concatenate([self._features(*way, when) for way in self._ways(x, y, t)])
            parts = score_parts(inputs, lambda shown: self._predict(shown, t is None))
            contacts = shared_contacts(self.store_, x[0], y[0], when[0])
            return Explanation(float(self._score(x, y, t, Workers())[0]), parts, contacts)

    def describe(self) -> dict[str, str]:
        """What was learned, as the lines that `tne info` prints."""
        check_is_fitted(self)
        scales = [f"{scale:.3g}" for scale in self.time_scales_]
        if self.store_.clock.unit:
            spans = pd.to_timedelta(self.time_scales_, self.store_.clock.unit)
            scales = [str(span.round("s") if span.seconds or span.days else span) for span in spans]
        return {
            "time scales": ", ".join(scales),
            "features": f"{N_FEATURES}, into layers of {self.next_event_head_.sizes[1:-1]} units",
            "vectors": f"{len(self.vectors_.until)} stages of {self.n_components} components",
            "loss": f"{self.loss_curve_[-1]:.4f} after {len(self.loss_curve_)} epochs",
        }

    def _fit(self, events: Events, trainer: Trainer) -> None:
        super()._fit(events, trainer)
        self.time_scales_ = time_scales(events.time, self.step_)
        self.patience_ = float(np.diff(events.time).max(initial=self.step_))
        self.store_ = EventStore(events, 1 / self.time_scales_, float(np.median(events.weights())))
        indexed = trainer.submit(self.store_.targets)  # builds the index, beside the vectors
        self.vectors_ = learn_vectors(events, self.n_components, trainer)
        allowed = indexed.result()
        both = self._settings(6, weight_decay=0.6), self._settings(2, weight_decay=2.0)
        with trainer.progress(sum(settings.n_epochs for settings in both), "epochs") as bar:
            ranking = trainer.submit(self._learn_ranking, allowed, both[1], trainer, bar)
            self.next_event_head_, self.loss_curve_ = self._learn_next_event(both[0], trainer, bar)
            self.ranking_head_ = ranking.result() or heuristic_mlp(self.n_hidden)
        if events.time[0] == events.time[-1]:  # no sample had a history
            self.next_event_head_ = self.ranking_head_

    def _settings(self, n_epochs: int, weight_decay: float) -> TrainingSettings:
        n_epochs = n_epochs if self.n_epochs == "auto" else int(self.n_epochs)
        return TrainingSettings(
            self.n_hidden, n_epochs, self.learning_rate, self.batch_size, weight_decay
        )

    def _sampler(self, seed: int) -> Sampler:
        return Sampler(self.events_, self.store_.index, self._features, seed)

    def _learn_next_event(
        self, settings: TrainingSettings, trainer: Trainer, bar: Any
    ) -> tuple[MLP, np.ndarray]:
        sampler = self._sampler(derive(trainer.seed, 2))
        training_set = sampler.next_event(self.max_samples, self.n_negatives)
        return train(training_set, settings, sampler.rng, trainer, bar)

    def _learn_ranking(
        self, allowed: np.ndarray | None, settings: TrainingSettings, trainer: Trainer, bar: Any
    ) -> MLP | None:
        sampler = self._sampler(derive(trainer.seed, 3))
        training_set = sampler.ranking(self.max_samples // 2, allowed, self.step_)
        return (
            None
            if training_set is None
            else train(training_set, settings, sampler.rng, trainer, bar)[0]
        )

    def _features(self, source: np.ndarray, target: np.ndarray, time: np.ndarray) -> np.ndarray:
        """The features, with a silence of the whole network cut to the longest that fit saw."""
        index = self.store_.index
        last = index.times.take(np.searchsorted(index.times, time) - 1, mode="clip")
        time = np.minimum(time, after(last, self.patience_))
        return features(index, source, target, time, 8)

    def _ways(self, source: np.ndarray, target: np.ndarray, time: Any) -> list[Pairs]:
        """The directions whose scores are averaged: an undirected event has both."""
        both = time is not None and not self.store_.directed
        return [(source, target), (target, source)][: 1 + both]

    def _predict(self, inputs: np.ndarray, ranking: bool) -> np.ndarray:
        """The score of each row of features, by the ranking head or the next-event head."""
        if ranking:
            return self.ranking_head_.forward(inputs)[-1][:, 0]
        return link_score(self.next_event_head_.forward(inputs)[-1], self.historical_share)

    def _score(
        self, source: np.ndarray, target: np.ndarray, time: np.ndarray | None, workers: Workers
    ) -> np.ndarray:
        self._rules["historical_share"].check("historical_share", self.historical_share)
        when = self._now(len(source)) if time is None else time
        scores = np.zeros(len(source), dtype=np.float32)

        def score(start: int, stop: int) -> None:
            ways = self._ways(source[start:stop], target[start:stop], time)
            for x, y in ways:
                inputs = self._features(x, y, when[start:stop])
                scores[start:stop] += self._predict(inputs, time is None) / len(ways)

        workers.ranges(score, len(source), grain=_CHUNK)
        return scores

    def _candidates(self, allowed: np.ndarray, k: int, new_only: bool) -> Callable[..., Pairs]:
        whole(10).check("n_candidates", self.n_candidates)
        pool, count = np.flatnonzero(allowed), max(self.n_candidates, 4 * k)
        if len(pool) <= count:
            return lambda rows: top_candidates(len(rows), pool, len(pool))
        return CandidateGenerator(self.store_, pool, count // 4, k, bool(new_only))

    def _memory(self, events: Events) -> int:
        n_pairs = min(len(events), self.max_samples) * (2 + self.n_negatives)
        vectors = 12 * len(STAGES) * events.n_nodes * self.n_components
        return super()._memory(events) + vectors + 8 * N_FEATURES * n_pairs

    def _check_result(self) -> None:
        ensure_finite(self.next_event_head_.params, self.ranking_head_.params, self.loss_curve_)
        with np.errstate(all="ignore"):  # the largest features must not overflow either
            for mlp in (self.next_event_head_, self.ranking_head_):
                bound = MLP(mlp.sizes, np.abs(mlp.params))
                ensure_finite(4 * bound.forward(np.full((1, N_FEATURES), 100, np.float32))[-1])

    def _state(self) -> dict[str, Any]:
        return {
            "step": self.step_,
            "patience": self.patience_,
            "usual_weight": self.store_.usual_weight,
            "time_scales": self.time_scales_,
            "n_hidden": self.next_event_head_.sizes[1],
            "next_event": self.next_event_head_.params,
            "outlook": self.ranking_head_.params,
            "loss_curve": self.loss_curve_,
            **{f"vectors.{name}": array for name, array in self.vectors_._asdict().items()},
        }

    def _restore(self, saved: Saved) -> None:
        self.step_, usual_weight = (
            saved.value("step", int | float),
            saved.value("usual_weight", float),
        )
        self.patience_ = saved.value("patience", float)
        self.time_scales_ = saved.array("time_scales", np.float64, (N_SCALES,))
        saved.require(0 < self.step_ < 2**63 or isinstance(self.step_, float), "step")
        saved.require(
            min(self.step_, self.patience_, usual_weight, *self.time_scales_) > 0, "time_scales"
        )
        self.store_ = EventStore(self.events_, 1 / self.time_scales_, usual_weight)
        n_hidden = saved.value("n_hidden", int)
        saved.require(n_hidden >= 2, "n_hidden")
        sizes = layer_sizes(n_hidden)
        self.next_event_head_, self.ranking_head_ = (
            MLP(sizes, saved.array(name, np.float32, (count_params(sizes),)))
            for name in ("next_event", "outlook")
        )
        self.loss_curve_ = saved.array("loss_curve", np.float64, (None,))
        saved.require(len(self.loss_curve_), "loss_curve")
        self.vectors_ = restore_vectors(saved)
        self._check_result()
