"""The link forecaster."""

from __future__ import annotations

import copy
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tne_numba.base.link import LinkModel
from tne_numba.base.params import FLAG, POSITIVE, Rule, number, whole
from tne_numba.base.recommender import Ids
from tne_numba.engine.trainer import Trainer, ensure_finite
from tne_numba.engine.workers import Workers
from tne_numba.errors import InputError
from tne_numba.forecast.explain import PARTS, Explanation, running_scores, shared_contacts
from tne_numba.forecast.features import N_SCALES, time_scales
from tne_numba.forecast.hazard import bin_ends, probability_within
from tne_numba.forecast.heads import Heads, HeadTraining, recalibration
from tne_numba.forecast.inputs import ANYONE, N_INPUTS, Inputs
from tne_numba.forecast.loss import link_score
from tne_numba.forecast.mlp import MLP, N_OUTPUTS, count_params, layer_sizes
from tne_numba.graph.events import Events
from tne_numba.io.model_file import Saved
from tne_numba.store.candidates import CandidateGenerator, Pairs, top_candidates
from tne_numba.store.event_store import EventStore
from tne_numba.store.feature_table import link_features
from tne_numba.store.timelines import ranges

_CHUNK = 4096  # pairs whose features stay in cache until they are scored
_N_POPULAR = 2048  # nodes that `recommend` scores for a newcomer, to order them as candidates
_SHARES = (1 / 3, 0.75, 0.6)  # of the candidates, for walks of one, two and three steps
_POPULARITY_POWER = 0.3  # the ranking head prefers the popular among a walk's ends
_NAMED_SPANS = {"hour": "1h", "day": "1D", "week": "7D", "month": "30D", "year": "365D"}
Predict = Callable[[np.ndarray], np.ndarray]  # from rows of inputs to a result for each


class Forecaster(LinkModel):
    """Predicts who will interact, from decayed counts of pairs, nodes, triads and paths.

    Three small MLPs read the same features. One scores a pair at a given time, for `score_links`;
    one ranks partners over the time to come, for `recommend`; and one gives the chance of an
    event within a span, for `predict_proba`.

    Args:
        n_components: The width of the MLPs' second layer, which is a pair's learned
            representation. It is rounded up to a multiple of 16.
        n_hidden: The width of the MLPs' first layer, rounded likewise.
        n_epochs: Passes over the training samples, or "auto".
        n_negatives: A training sample's negatives of each kind, from hard to random.
        historical_share: What `score_links` tells events from: 0 is random pairs only, which
            ranks a source's targets best, and 1 is pairs that have met before only. It may be
            changed after `fit`.
        max_samples: At most so many events are training samples. All events are history.
        n_candidates: `recommend` scores so many for each node, if there are over twice as many.
        learning_rate: Adam's initial learning rate; it decays linearly to zero.
        batch_size: Pairs in one minibatch, at most.
        random_state: The seed.
        n_jobs: Threads; -1 is one a core. The result does not depend on it.
        verbose: Whether to show progress.

    Attributes:
        time_scales_: The time scales of the decayed counts, in the unit of the times.
        patience_: The gap between two distinct times that one in a thousand exceeded in `fit`.
            The length of a longer silence of the whole network is an input of its own.
        n_trained_: How many events the model held when it was last trained.
        loss_curve_: The next-event MLP's mean loss in each epoch.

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
        n_components: int = 32,
        *,
        n_hidden: int = 64,
        n_epochs: int | str = "auto",
        n_negatives: int = 3,
        historical_share: float = 0.0,
        max_samples: int = 100_000,
        n_candidates: int = 200,
        learning_rate: float = 0.005,
        batch_size: int = 768,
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

    def partial_fit(self, events: Any, y: None = None, *, overlap: str = "auto") -> Forecaster:
        """Add events, and train again on all, as `fit` would.

        It trains even if it holds these events already, provided that some came by `observe`.
        """
        super().partial_fit(events, overlap=overlap)
        if self.n_trained_ < len(held := self.events_):
            draft = copy.copy(self)
            self._adopt(draft, partial(draft._update, held, held[:0]))
        return self

    def predict_proba(
        self, sources: Ids, targets: Ids, within: Any, *, given_active: bool = False
    ) -> np.ndarray:
        """The chance that each source has an event to its target, soon after the last known event.

        Args:
            within: How soon: a span such as "7D", or a number in the unit of the times.
            given_active: Take it as known that the source has some event within that span.
        """
        check_is_fitted(self)
        FLAG.check("given_active", given_active)
        with self._reading():
            x, y, _ = self.store_.queries(sources, targets, None)
            return self._probabilities(x, y, within, given_active)

    def explain(self, source: Any, target: Any, time: Any = None) -> Explanation:
        """The parts of a pair's score at `time`, and the shared contacts behind it.

        Lists of ids or times explain many pairs at once. Without a time, it explains the score
        that `recommend` ranks by.
        """
        check_is_fitted(self)
        with self._reading() as workers:
            x, y, t = self.store_.queries(source, target, time)
            predict = partial(running_scores, score=self._head(t is not None))
            totals = self._predict(predict, x, y, t, workers)
            contacts = shared_contacts(self.store_, x, y, self._now(len(x)) if t is None else t)
        parts = pd.DataFrame(np.diff(totals.astype(float), prepend=0), columns=list(PARTS))
        found = Explanation(totals[:, -1], parts, contacts)
        return (
            found if any(map(pd.api.types.is_list_like, (source, target, time))) else found.first()
        )

    def features(
        self,
        sources: Ids,
        targets: Ids,
        times: Any,
        half_lives: Any = None,
        scheduler: str | None = None,
    ) -> pd.DataFrame:
        """Named features of each (source, target, time), for a model of your own.

        They come from strictly earlier events, and nothing learned enters them.
        """
        check_is_fitted(self)
        queries = sources, targets, times
        return link_features(self.store_, *queries, half_lives, self.n_jobs, scheduler)

    def describe(self) -> dict[str, str]:
        """What was learned, as the lines that `tne info` prints."""
        check_is_fitted(self)
        scales = [f"{scale:.3g}" for scale in self.time_scales_]
        if self.store_.clock.unit:
            spans = pd.to_timedelta(self.time_scales_, self.store_.clock.unit)
            scales = [str(span.round("s") if span.seconds or span.days else span) for span in spans]
        return {
            "time scales": ", ".join(scales),
            "features": f"{N_INPUTS}, into layers of {self.heads_.ranking.sizes[1:-1]} units",
            "loss": f"{self.loss_curve_[-1]:.4f} after {len(self.loss_curve_)} epochs",
        }

    def _fit(self, events: Events, trainer: Trainer) -> None:
        super()._fit(events, trainer)
        self.n_trained_ = len(events)
        gaps = np.diff(events.time[-(10**6) :])
        self.patience_ = float(
            np.quantile(np.r_[gaps[gaps > 0], self.step_], 0.999, method="lower")
        )
        self.time_scales_ = time_scales(events.time, self.step_)
        self.store_ = EventStore(events, 1 / self.time_scales_, float(np.median(events.weights())))
        self.bipartite_ = self.store_.targets() is not None
        self.bin_ends_ = bin_ends(self.step_, self.time_scales_[-1])
        training = HeadTraining(
            self.store_, self._inputs(), self.bin_ends_, self.get_params(), trainer
        )
        self.heads_, self.loss_curve_ = training.run()

    def _inputs(self) -> Inputs:
        store, period = self.store_, max(3 * self.time_scales_[-1], self.patience_)
        is_target = None if store.directed else store.targets()
        return Inputs(store.index, is_target, self.bipartite_, self.step_, self.patience_, period)

    def _head(self, timed: bool) -> Predict:
        """The score of the next event, or else of the time to come."""
        if not timed:
            return lambda inputs: self.heads_.ranking(inputs)[:, 0]
        self._rules["historical_share"].check("historical_share", self.historical_share)
        return lambda inputs: link_score(self.heads_.next_event(inputs), self.historical_share)

    def _predict(
        self,
        predict: Predict,
        source: np.ndarray,
        target: np.ndarray,
        time: np.ndarray | None,
        workers: Workers,
    ) -> np.ndarray:
        """`predict` of the pairs' inputs at their times, or from now on, a chunk at a time."""
        if time is not None and (time[1:] < time[:-1]).any():  # in order, searches hit the cache
            order = _by_time(time)
            in_order = self._predict(predict, source[order], target[order], time[order], workers)
            results = np.empty_like(in_order)
            results[order] = in_order
            return results
        inputs = self._inputs()

        def of_chunk(start: int, stop: int) -> np.ndarray:
            x, y = source[start:stop], target[start:stop]
            if time is None:
                return predict(inputs.ahead(x, y, self._now(len(x))))
            return predict(inputs.next_event(x, y, time[start:stop]))

        return np.concatenate(workers.ranges(of_chunk, len(source), grain=_CHUNK))

    def _score(
        self, source: np.ndarray, target: np.ndarray, time: np.ndarray | None, workers: Workers
    ) -> np.ndarray:
        return self._predict(self._head(time is not None), source, target, time, workers)

    def _score_candidates(
        self, node: np.ndarray, candidate: np.ndarray, reverse: bool
    ) -> np.ndarray:
        """The ranking MLP takes the node that asks first, whichever side it is of."""
        return self._score(node, candidate, None, Workers())

    def _probabilities(
        self, source: np.ndarray, target: np.ndarray, within: Any, given_active: bool = False
    ) -> np.ndarray:
        span, store = self._span(within), self.store_
        hazard, ends = self.heads_.hazard, self.bin_ends_
        with self._reading() as workers:
            if "hazard offset" not in store.derived:
                store.derived["hazard offset"] = recalibration(hazard, store, self._inputs(), ends)
            offset = store.derived["hazard offset"]

            def predict(inputs: np.ndarray) -> np.ndarray:
                return probability_within(hazard(inputs) + offset, span, ends)

            chance = self._predict(predict, source, target, None, workers)
            if not given_active:
                return chance
            nodes, which = np.unique(source, return_inverse=True)
            active = self._predict(predict, nodes, np.full_like(nodes, ANYONE), None, workers)
            return chance / np.maximum(active[which], chance).clip(1e-300)

    def _span(self, within: Any) -> float:
        """A span, or a number, in the unit of the times."""
        clock, span = self.store_.clock, within
        if isinstance(span, timedelta | np.timedelta64):
            span = str(pd.Timedelta(span))
        if isinstance(span, str) and np.isnan(pd.to_numeric(span, errors="coerce")):
            span = clock.span(_NAMED_SPANS.get(span, span))
        elif clock.dated:
            raise InputError("the times are dates, so give within a unit, such as '7D'")
        elif isinstance(span, str):
            span = float(span)
        if not POSITIVE.holds(span):
            raise InputError(f"within must be a positive span of time, not {within!r:.80}")
        return float(span)

    def _candidates(self, allowed: np.ndarray, k: int, new_only: bool) -> Callable[..., Pairs]:
        self._rules["n_candidates"].check("n_candidates", self.n_candidates)
        pool, count = np.flatnonzero(allowed), max(self.n_candidates, 4 * k)
        if len(pool) <= 2 * count:
            return lambda rows: top_candidates(len(rows), pool, len(pool))
        mix = _SHARES, _POPULARITY_POWER
        generator = CandidateGenerator(self.store_, pool, count // 4, k, bool(new_only), *mix)
        popular = generator.popular[:_N_POPULAR]  # reordered in place, as a newcomer ranks them
        scores = self._score(np.full_like(popular, -1), popular, None, Workers())
        popular[:] = popular[np.argsort(-scores, kind="stable")]
        return generator

    def _check_result(self) -> None:
        ensure_finite(self.loss_curve_)
        with np.errstate(all="ignore"):  # the largest features must not overflow either
            for mlp in self.heads_:
                bound = MLP(mlp.sizes, np.abs(mlp.params))
                ensure_finite(mlp.params, 4 * bound(np.full((1, N_INPUTS), 100, np.float32)))

    def _state(self) -> dict[str, Any]:
        return {
            "step": self.step_,
            "n_trained": self.n_trained_,
            "patience": self.patience_,
            "usual_weight": self.store_.usual_weight,
            "time_scales": self.time_scales_,
            "bipartite": self.bipartite_,
            "bin_ends": self.bin_ends_,
            "n_hidden": self.heads_.ranking.sizes[1],
            "loss_curve": self.loss_curve_,
            **{name: mlp.params for name, mlp in self.heads_._asdict().items()},
        }

    def _restore(self, saved: Saved) -> None:
        if saved.version == 1:  # its MLPs read other features, so they are trained anew
            self._adopt(self, partial(self._fit, self.events_))
            return
        self.n_trained_ = saved.value("n_trained", int)
        self.step_ = saved.value("step", int | float)
        saved.require(0 < self.step_ < 2**63 or isinstance(self.step_, float), "step")
        self.patience_, usual_weight = (saved.value(n, float) for n in ("patience", "usual_weight"))
        self.time_scales_ = saved.array("time_scales", np.float64, (N_SCALES,))
        lowest = min(self.step_, self.patience_, usual_weight, *self.time_scales_)
        saved.require(lowest > 0, "time_scales")
        self.store_ = EventStore(self.events_, 1 / self.time_scales_, usual_weight)
        self.bipartite_ = saved.value("bipartite", bool)
        self.bin_ends_ = ends = saved.array("bin_ends", np.float64, (None,))
        saved.require(
            0 < len(ends) <= N_OUTPUTS and (np.diff(ends, prepend=0) > 0).all(), "bin_ends"
        )
        n_hidden = saved.value("n_hidden", int)
        saved.require(n_hidden >= 2, "n_hidden")
        sizes = layer_sizes(N_INPUTS, n_hidden, self.n_components)
        params = (saved.array(name, np.float32, (count_params(sizes),)) for name in Heads._fields)
        self.heads_ = Heads(*(MLP(sizes, array) for array in params))
        self.loss_curve_ = saved.array("loss_curve", np.float64, (None,))
        saved.require(len(self.loss_curve_), "loss_curve")
        self._check_result()


def _by_time(time: np.ndarray) -> np.ndarray:
    """An order by time that keeps each run of equal times whole. A stable sort is far slower."""
    starts = np.flatnonzero(np.r_[True, time[1:] != time[:-1]])
    if len(starts) > len(time) // 2:  # hardly any runs to keep
        return np.argsort(time)
    order = np.argsort(time[starts])
    return ranges(starts[order], np.r_[starts[1:], len(time)][order])[1]
