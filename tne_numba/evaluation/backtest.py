"""A rolling back-test: recommend for the next period, score the lists, observe that period."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.base.params import POSITIVE, whole
from tne_numba.errors import InputError
from tne_numba.evaluation import pairs
from tne_numba.evaluation.classifier import Scores, TooFewSamplesError
from tne_numba.evaluation.interfaces import Incremental, LinkScorer, Probabilistic
from tne_numba.evaluation.metrics import calibration_curve
from tne_numba.evaluation.recommendation import top_candidates
from tne_numba.evaluation.replay import without_steps
from tne_numba.evaluation.split import part_positions
from tne_numba.forecast.estimator import Forecaster
from tne_numba.graph.events import Events
from tne_numba.io.frames import as_events

DEFAULT_PERIODS = 10


@dataclass(frozen=True)
class Backtest:
    """What `backtest` found.

    Attributes:
        scores: `precision@k` and `recall@k` of all partners, and `new_precision@k` and
            `new_recall@k` of new ones, each the mean over all lists. For a model with
            `predict_proba` also the mean gap between predicted and observed, by decile:
            `calibration_error` over the lists of the nodes that were active in the period before,
            and `calibration_error_active` over those of the nodes that turn out to be active,
            for which a `Forecaster` is asked with `given_active=True`.
        periods: A row for each period: its `start`, and the precisions and recalls.
        calibration: `predicted` and `observed` by `lists` ("previous" or "active") and `decile`.
    """

    scores: Scores
    periods: pd.DataFrame
    calibration: pd.DataFrame


def backtest(
    model: Any,
    events: Any,
    *,
    period: str | float | None = None,
    part: str = "test",
    k: int = 10,
    max_periods: int = 30,
    max_nodes: int = 1000,
    seed: int = 0,
    scheduler: str | None = None,
) -> Backtest:
    """Fit a copy of `model` on all events before `part`, and run it through that part.

    In each period, the known nodes that link to a known node get a list of k partners, and those
    that gain a new partner get a list of k new ones. In a directed network a node's partners are
    its targets. The model then takes the period by `observe`, or else `partial_fit`, or else `fit`.

    Args:
        model: Anything with `fit` and `recommend`.
        events: The whole network.
        period: A span such as "7D", or a number in the unit of the times. By default a tenth of
            the part, or the smallest gap between two times if that is longer.
        part: "test" for the last 15% of the events, or "validation" for the 15% before it.
        k: The length of a list.
        max_periods: Score at most so many periods, evenly spaced. The others are only observed.
        max_nodes: Ask for at most so many nodes a period, at random.
        seed: Chooses those nodes.
        scheduler: The address of a Dask scheduler, whose workers then make the lists.
    """
    for name, count in (("k", k), ("max_periods", max_periods), ("max_nodes", max_nodes)):
        whole(1).check(name, count)
    events = without_steps(as_events(events))
    scored = part_positions(events, part)
    span, starts = _periods(events, scored, period, max_periods)
    run = _Run(model, events, scored.start, k, max_nodes, seed, scheduler)
    lists, predictions = [], []
    for start in starts:
        before, first, stop = _after(events, start + span * np.array([-1, 0, 1]))
        run.observe(first)
        active = run.partners(first, stop)
        for prefix, true in (("", active), ("new_", run.new_among(active))):
            lists.append(run.score_lists(true, prefix).assign(start=start))
        if isinstance(run.model, Probabilistic):
            within = f"{span}ns" if events.clock.dated else span
            # `predict_proba` counts its span from the last known event.
            happened = run.partners(first, _after(events, events.time[first - 1] + span))
            for name, asked in (("previous", run.partners(before, first)), ("active", active)):
                found = run.predict(asked, happened, within, given_active=name == "active")
                predictions.append(found.assign(lists=name))
    return _summary(events, pd.concat(lists), predictions)


def _periods(events: Events, scored: range, period: Any, most: int) -> tuple[Any, np.ndarray]:
    """The periods' length, and their exclusive starts. Only whole periods are scored."""
    time = events.time[scored.start - 1 : scored.stop]
    length = (time[-1] - time[0]).item()
    if period is None:
        tenth = length // DEFAULT_PERIODS if isinstance(length, int) else length / DEFAULT_PERIODS
        span = max(tenth, np.diff(np.unique(time)).min().item())
    elif isinstance(period, str) and not period.replace(".", "", 1).isdecimal():
        span = events.clock.span(period)
    elif events.clock.dated:
        raise InputError("the times are dates, so give period a unit, such as '7D'")
    else:
        span = pd.to_numeric(period) if isinstance(period, str) else period
    POSITIVE.check("period", span)
    count = int(length / span + 1e-9)
    if not count:
        raise TooFewSamplesError(f"the period {period} is longer than the part that is scored")
    chosen = np.arange(0, count, -(-count // most))
    return span, time[0] + span * chosen


def _after(events: Events, time: Any) -> Any:
    """The position of the first event after a time."""
    return np.searchsorted(events.time, time, side="right")


class _Run:
    """A model and what it has seen. A pair is the key: asking node's row × 2³² + partner's row."""

    def __init__(
        self,
        model: Any,
        events: Events,
        seen: int,
        k: int,
        max_nodes: int,
        seed: int,
        scheduler: str | None,
    ) -> None:
        self.events, self.seen, self.k, self.max_nodes = events, seen, k, max_nodes
        self.rng, self.scheduler = np.random.default_rng(seed), scheduler
        self.model = copy.deepcopy(model)
        self.model.fit(events[:seen])
        linked = np.flatnonzero(events.source != events.target)
        keys = pairs.keys(events.source[linked], events.target[linked])
        self.pairs, first = np.unique(keys, return_index=True)
        self.pair_since = linked[first]  # the position of each pair's first event
        self.node_since = np.full(events.n_nodes, len(events))
        for end in pairs.ends(self.pairs):
            np.minimum.at(self.node_since, end, self.pair_since)

    def observe(self, stop: int) -> None:
        later, self.seen = self.events[self.seen : stop], stop
        if isinstance(self.model, LinkScorer):
            if len(later):
                self.model.observe(later)
        elif (later.source == later.target).all():
            return  # vectors ignore self-loops, and refuse a batch of nothing else
        elif isinstance(self.model, Incremental):
            self.model.partial_fit(later)
        else:
            self.model.fit(self.events[:stop])

    def partners(self, start: int, stop: int) -> np.ndarray:
        """The sorted pairs of two known nodes that have an event at these positions."""
        events = self.events
        ends = np.stack([events.source[start:stop], events.target[start:stop]]).astype(np.int64)
        if not events.directed:
            ends = np.hstack([ends, ends[::-1]])
        kept = (self.node_since[ends] < self.seen).all(axis=0) & (ends[0] != ends[1])
        if events.is_target is not None:
            kept &= ~events.is_target[ends[0]]
        return np.unique(ends[0, kept] << 32 | ends[1, kept])

    def new_among(self, true: np.ndarray) -> np.ndarray:
        """The pairs that were never linked before, in either direction."""
        place = np.searchsorted(self.pairs, pairs.keys(*pairs.ends(true)))
        return true[self.pair_since[place] >= self.seen]

    def score_lists(self, true: np.ndarray, prefix: str) -> pd.DataFrame:
        """A row for each asked node: the precision and recall of its list."""
        asked, best = self._lists(true, new_only=bool(prefix))
        hits = (pairs.among(asked[:, None] << 32 | best, true) & (best >= 0)).sum(axis=1)
        n_true = np.bincount(true >> 32, minlength=1)[asked]
        scores = {"precision": hits / self.k, "recall": hits / n_true}
        return pd.DataFrame({f"{prefix}{name}@{self.k}": value for name, value in scores.items()})

    def predict(
        self, askers: np.ndarray, happened: np.ndarray, within: Any, given_active: bool
    ) -> pd.DataFrame:
        """A row for each listed pair: its predicted probability, and whether it had an event."""
        asked, best = self._lists(askers, new_only=False)
        source, target = np.repeat(asked, self.k)[best.ravel() >= 0], best[best >= 0]
        ids = self.events.nodes[source], self.events.nodes[target]
        options = {"within": within}
        if isinstance(self.model, Forecaster):  # the choice of the nodes has told it so much
            options["given_active"] = given_active
        predicted = self.model.predict_proba(*ids, **options) if len(source) else np.empty(0)
        observed = pairs.among(source << 32 | target, happened)
        return pd.DataFrame({"predicted": predicted, "observed": observed})

    def _lists(self, true: np.ndarray, new_only: bool) -> tuple[np.ndarray, np.ndarray]:
        asked = pairs.at_most(self.max_nodes, np.unique(true >> 32), self.rng)
        if not len(asked):
            return asked, np.empty((0, self.k), dtype=np.int64)
        best = top_candidates(self.model, self.events, asked, self.k, new_only, self.scheduler)
        return asked, best


def _summary(events: Events, lists: pd.DataFrame, predictions: list[pd.DataFrame]) -> Backtest:
    if lists.empty:
        raise TooFewSamplesError("no period has an event between two known nodes")
    scores = lists.drop(columns="start").mean().dropna().to_dict()
    periods = lists.groupby("start").mean().reset_index()
    periods["start"] = events.clock.show(periods["start"].to_numpy())
    rows = []
    for name, found in pd.concat(predictions).groupby("lists", sort=False) if predictions else ():
        if len(found) >= 10:
            curve = calibration_curve(found["predicted"].to_numpy(), found["observed"].to_numpy())
            metric = "calibration_error_active" if name == "active" else "calibration_error"
            scores[metric] = float(np.abs(curve[:, 0] - curve[:, 1]).mean())
            rows += [(name, decile, *point) for decile, point in enumerate(curve, 1)]
    calibration = pd.DataFrame(rows, columns=["lists", "decile", "predicted", "observed"])
    return Backtest(scores, periods, calibration)
