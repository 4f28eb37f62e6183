"""One model with one seed on one network. Tasks that can share a fit do."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from tne_numba.base.snapshot import SnapshotModel
from tne_numba.evaluation import next_snapshot, pairs, snapshots
from tne_numba.evaluation.backtest import Backtest, backtest
from tne_numba.evaluation.classifier import Scores, TooFewSamplesError
from tne_numba.evaluation.interfaces import Estimator, ListsPartners
from tne_numba.evaluation.links import later_links, links_as_published
from tne_numba.evaluation.nodes import node_classification
from tne_numba.evaluation.ranking import evaluate_ranking
from tne_numba.evaluation.recommendation import MAX_NODES, recommendation
from tne_numba.evaluation.references import ALL_SNAPSHOTS, BestOf
from tne_numba.evaluation.split import Split, split_in_time
from tne_numba.evaluation.steps import ADJACENCY, PairFeatures, Steps
from tne_numba.evaluation.streaming import evaluate_streaming
from tne_numba.evaluation.vectors import GivenVectors
from tne_numba.graph.events import Events

# Only under HELD_OUT does every model score at chance on pure noise.
PUBLISHED, HELD_OUT, IN_SAMPLE = "as published", "held out", "in sample"


class Result(NamedTuple):
    """One figure.

    Attributes:
        saw_scored: Whether the model saw what it is scored on.
        negatives: For a metric of ranks, how many false targets a true one was ranked among.
    """

    task: str
    protocol: str
    saw_scored: str
    metric: str
    value: float
    negatives: int | None = None


@dataclass(frozen=True)
class Options:
    """How the tasks run. `evaluate` explains each."""

    n_jobs: int | None = 1
    max_events: int | None = None
    max_nodes: int | None = None
    period: str | float | None = None
    batch_memory: bool = False
    scheduler: str | None = None


class Network:
    """Events, labels and a cut into snapshots, with what trials on them have in common."""

    def __init__(
        self, events: Events, labels: Any = None, snapshots: Any = None, stride: Any = None
    ) -> None:
        self.events, self.labels, self.snapshots, self.stride = events, labels, snapshots, stride
        self.chosen_variants: dict[BestOf, Any] = {}  # for `recommendation`, which has no seed

    @cached_property
    def loopless(self) -> Events:
        return self.events.without_loops()

    @cached_property
    def split(self) -> Split:
        return split_in_time(self.loopless)

    @cached_property
    def validation_split(self) -> Split:
        """The same cut once more, within the past."""
        return split_in_time(self.split.past)

    @cached_property
    def snapshot_tasks(self) -> snapshots.SnapshotTasks:
        return snapshots.SnapshotTasks(self.loopless, self.snapshots, self.stride)


class Trial:
    """Runs tasks by name. `model` is an estimator, `GivenVectors`, or one of `references`.

    Attributes:
        seconds: The CPU time that the calling thread spent on fitting the whole network.
    """

    def __init__(
        self, network: Network, model: Any, seed: int, options: Options | None = None
    ) -> None:
        self.network, self.seed, self.options = network, seed, options or Options()
        self.model, self.seconds = model, 0.0
        if isinstance(model, Estimator):
            self.model = clone(model)
            if "random_state" in model.get_params():
                self.model.set_params(random_state=seed)
        if isinstance(model, SnapshotModel):
            self.model.set_params(snapshots=network.snapshots, stride=network.stride)
        self._given = isinstance(model, GivenVectors)
        self._saw, self._unseen = ("unknown", "unknown") if self._given else ("yes", "no")
        self._fit_head = cache(lambda count: self._steps.fit_head(self.model, count))

    def run(self, task: str) -> list[Result]:
        """The figures of one of `TASKS`."""
        return list(TASKS[task](self))

    def _classification(self) -> Iterator[Result]:
        events, labels = self.network.loopless, self.network.labels
        scores = node_classification(self._whole, events.nodes, labels, self.seed)
        return _results("classification", PUBLISHED, "no", scores)

    def _links(self) -> Iterator[Result]:
        scores = links_as_published(self._whole, self.network.loopless, self.seed)
        return _results("links", PUBLISHED, self._saw, scores)

    def _later_links(self) -> Iterator[Result]:
        split = self.network.split
        scores = later_links(self._vectors(self._early, split.past), split, self.seed)
        return _results("links", HELD_OUT, self._unseen, scores)

    def _recommendation(self) -> Iterator[Result]:
        def score(fitted: Any, split: Split) -> Scores:
            ranker = (
                fitted if isinstance(fitted, ListsPartners) else self._vectors(fitted, split.past)
            )
            most, scheduler = self.options.max_nodes or MAX_NODES, self.options.scheduler
            n_jobs = self.options.n_jobs
            return recommendation(ranker, split, n_jobs, max_nodes=most, scheduler=scheduler)

        def validate(rule: Any) -> float:
            split = self.network.validation_split
            return score(clone(rule).fit(split.past), split)["recall@10"]

        split = self.network.split
        if isinstance(self.model, BestOf):
            chosen = self.network.chosen_variants
            if self.model not in chosen:
                chosen[self.model] = _best(self.model, validate)
            fitted = clone(chosen[self.model]).fit(split.past)
        else:
            fitted = self._early
        return _results("recommendation", HELD_OUT, self._unseen, score(fitted, split))

    def _snapshots(self) -> Iterator[Result]:
        found = self.network.snapshot_tasks.as_published(self._features_of_all, self.seed)
        # What is fitted to one snapshot alone has seen nothing of the next.
        saw_next = self._saw if isinstance(self.model, SnapshotModel) else self._unseen
        return self._by_task(found, (PUBLISHED, self._saw), (PUBLISHED, saw_next))

    def snapshot_forecast(self, tasks: Iterable[str] = snapshots.TASKS) -> Iterator[Result]:
        """The figures of some of the four snapshot tasks, with the last snapshot held out."""
        if isinstance(self.model, SnapshotModel):
            model = self._steps.features(self._fit_head(len(self._steps) - 1))
        else:
            model = self.model if self._given or self.model == ADJACENCY else self._features_of_all
        found = self.network.snapshot_tasks.held_out(model, self.seed, tasks)
        return self._by_task(found, (IN_SAMPLE, self._saw), (HELD_OUT, self._unseen))

    def _closure(self) -> Iterator[Result]:
        def score(a: int, keys: np.ndarray, raw: bool) -> np.ndarray:
            if isinstance(self.model, str):
                return next_snapshot.adamic_adar(self._steps, a, keys, self.model == ALL_SNAPSHOTS)
            ids = (self._steps.events.nodes[end] for end in pairs.ends(keys))
            return self._fit_head(a + 1).closure_proba(*ids, raw=raw)

        return self._raw_too(
            "closure",
            lambda raw: next_snapshot.closure(partial(score, raw=raw), self._steps, self.seed),
        )

    def _growth(self) -> Iterator[Result]:
        def forecast(a: int, raw: bool) -> float:
            if isinstance(self.model, str):
                return self._steps.new_pairs[a]
            return self._fit_head(a + 1).forecast_growth(raw=raw)

        return self._raw_too(
            "growth", lambda raw: next_snapshot.growth(partial(forecast, raw=raw), self._steps)
        )

    def _raw_too(self, task: str, score: Callable[[bool], Scores]) -> Iterator[Result]:
        """The figures of Bi-DNE's answer, and as `raw_…` those of the published term alone."""
        scores = score(False)
        if not isinstance(self.model, str):
            scores |= {f"raw_{metric}": value for metric, value in score(True).items()}
        return _results(task, HELD_OUT, "no", scores)

    def _streaming(self) -> Iterator[Result]:
        found = self._replay(evaluate_streaming)
        yield Result("streaming", HELD_OUT, "no", "ap_random", found["ap_random"])
        yield from _ranks("streaming", found, "mrr")
        # These negatives differ from the events by construction, so noise is not at chance.
        chosen = [
            name for name in ("ap_historical", "ap_inductive", "ap_new_node") if name in found
        ]
        yield from _results("streaming", PUBLISHED, "no", {name: found[name] for name in chosen})

    def _ranking(self) -> Iterator[Result]:
        return _ranks("ranking", self._replay(evaluate_ranking), "mrr", "hits@10")

    def _replay(self, protocol: Callable[..., Scores]) -> Scores:
        names = ("max_events", "batch_memory", "scheduler")
        options = {name: getattr(self.options, name) for name in names}
        return protocol(self.model, self.network.events, seed=self.seed, **options)

    def _backtest(self) -> Iterator[Result]:
        if not isinstance(self.model, BestOf):
            return _results("backtest", HELD_OUT, "no", self.backtested.scores)
        run = cache(self._run_backtest)

        def validate(metric: str, rule: Any) -> float:
            return run(rule, "validation").scores.get(metric, 0)

        scores: Scores = {}
        for prefix in ("", "new_"):  # each kind of list has its own best window
            metrics = [f"{prefix}precision@10", f"{prefix}recall@10"]
            rule = _best(self.model, partial(validate, metrics[1]))
            scores |= {m: value for m, value in run(rule, "test").scores.items() if m in metrics}
        return _results("backtest", HELD_OUT, "no", scores)

    @cached_property
    def backtested(self) -> Backtest:
        """The model's whole back-test."""
        return self._run_backtest(self.model, "test")

    def _run_backtest(self, model: Any, part: str) -> Backtest:
        options: dict[str, Any] = {"period": self.options.period, "seed": self.seed}
        if self.options.max_nodes:
            options["max_nodes"] = self.options.max_nodes
        events, scheduler = self.network.events, self.options.scheduler
        return backtest(model, events, part=part, scheduler=scheduler, **options)

    def _by_task(
        self, found: dict[str, Scores], present: tuple[str, str], ahead: tuple[str, str]
    ) -> Iterator[Result]:
        """`present` and `ahead` are the protocol and `saw_scored` of the two kinds of task."""
        if not found:
            raise TooFewSamplesError("the snapshots have too few edges")
        for task, scores in found.items():
            yield from _results(task, *(ahead if task.endswith("prediction") else present), scores)

    @property
    def _steps(self) -> Steps:
        return self.network.snapshot_tasks.steps

    @cached_property
    def fitted(self) -> Any:
        """The model after seeing the whole network."""
        return self._timed(self._fit, self.network.loopless)

    @cached_property
    def fitted_on_snapshots(self) -> Any:
        """The model after seeing all snapshots; if it has none of its own, one for each."""
        fit = (
            self._steps.fit_head if isinstance(self.model, SnapshotModel) else self._steps.fit_each
        )
        return self._timed(fit, self.model, len(self._steps))

    @cached_property
    def _features_of_all(self) -> PairFeatures:
        if isinstance(self.model, Estimator):
            return self._steps.features(self.fitted_on_snapshots)
        return self._steps.fit(self.model, len(self._steps))

    def _timed(self, function: Callable[..., Any], *args: Any) -> Any:
        start = time.thread_time()
        result = function(*args)
        self.seconds = time.thread_time() - start
        return result

    @cached_property
    def _whole(self) -> np.ndarray:
        return self._vectors(self.fitted, self.network.loopless)

    @cached_property
    def _early(self) -> Any:
        return self._fit(self.network.split.past)

    def _fit(self, events: Events) -> Any:
        if self._given:
            return self.model
        model = clone(self.model)
        model.fit(events)
        return model

    def _vectors(self, fitted: Any, events: Events) -> np.ndarray:
        look_up = fitted.of if self._given else fitted.transform
        return np.asarray(look_up(events.nodes), dtype=np.float32)


def _best(rule: BestOf, validate: Callable[[Any], float]) -> Any:
    """The variant with the best validation score; the first, if there is too little to tell."""
    with suppress(TooFewSamplesError):
        return max(rule.variants, key=validate)
    return rule.variants[0]


def _results(task: str, protocol: str, saw: str, scores: Scores) -> Iterator[Result]:
    return (Result(task, protocol, saw, metric, value) for metric, value in scores.items())


def _ranks(task: str, found: Scores, *metrics: str) -> Iterator[Result]:
    return (Result(task, HELD_OUT, "no", m, found[m], int(found["n_negatives"])) for m in metrics)


TASKS: dict[str, Callable[[Trial], Iterator[Result]]] = {
    "classification": Trial._classification,
    "links": Trial._links,
    "later-links": Trial._later_links,
    "recommendation": Trial._recommendation,
    "snapshots": Trial._snapshots,
    "snapshot-forecast": Trial.snapshot_forecast,
    "closure": Trial._closure,
    "growth": Trial._growth,
    "streaming": Trial._streaming,
    "ranking": Trial._ranking,
    "backtest": Trial._backtest,
}
