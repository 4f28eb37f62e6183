"""One model with one seed on one network. Tasks that can share a fit do."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from tne_numba.base.snapshot import SnapshotModel
from tne_numba.evaluation.classifier import Scores, TooFewSamplesError
from tne_numba.evaluation.links import later_links, links_as_published
from tne_numba.evaluation.nodes import node_classification
from tne_numba.evaluation.recommendation import recommendation
from tne_numba.evaluation.snapshots import SnapshotTasks
from tne_numba.evaluation.split import Split, split_in_time
from tne_numba.evaluation.steps import PairFeatures
from tne_numba.evaluation.streaming import evaluate_streaming
from tne_numba.evaluation.vectors import GivenVectors
from tne_numba.graph.events import Events

PUBLISHED, HELD_OUT = "as published", "held out"
STREAMING_METRICS = ("ap_random", "ap_historical", "mrr")


class Result(NamedTuple):
    """One figure. `saw_scored` says whether the model saw what it is scored on."""

    task: str
    protocol: str
    saw_scored: str
    metric: str
    value: float


class Network:
    """Events, labels and a cut into snapshots, with what trials on them have in common."""

    def __init__(
        self, events: Events, labels: Any = None, snapshots: Any = None, stride: Any = None
    ) -> None:
        self.events, self.labels, self.snapshots, self.stride = events, labels, snapshots, stride

    @cached_property
    def loopless(self) -> Events:
        return self.events.without_loops()

    @cached_property
    def split(self) -> Split:
        return split_in_time(self.loopless)

    @cached_property
    def snapshot_tasks(self) -> SnapshotTasks:
        return SnapshotTasks(self.loopless, self.snapshots, self.stride)


class Trial:
    """Runs tasks by name. `model` is an estimator, `GivenVectors` or "adjacency".

    Attributes:
        seconds: The CPU time that the calling thread spent on fitting the whole network.
    """

    def __init__(self, network: Network, model: Any, seed: int, n_jobs: int | None = 1) -> None:
        self.network, self.seed, self.n_jobs, self.seconds = network, seed, n_jobs, 0.0
        self._given = isinstance(model, GivenVectors)
        self.model = clone(model) if hasattr(model, "fit") else model
        if hasattr(model, "fit") and "random_state" in model.get_params():
            self.model.set_params(random_state=seed)
        if isinstance(model, SnapshotModel):
            self.model.set_params(snapshots=network.snapshots, stride=network.stride)
        self._saw, self._unseen = ("unknown", "unknown") if self._given else ("yes", "no")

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
        split, ranker = self.network.split, self._early
        if not hasattr(ranker, "recommend"):
            ranker = self._vectors(ranker, split.past)
        scores = recommendation(ranker, split, self.n_jobs)
        return _results("recommendation", HELD_OUT, self._unseen, scores)

    def _snapshots(self) -> Iterator[Result]:
        found = self.network.snapshot_tasks.as_published(self._stepped, self.seed)
        # What is fitted to one snapshot alone has seen nothing of the next.
        return self._by_task(found, PUBLISHED, self._unseen if self._stepwise else self._saw)

    def _snapshot_forecast(self) -> Iterator[Result]:
        model = self._stepped if self._stepwise and not self._given else self.model
        found = self.network.snapshot_tasks.held_out(model, self.seed)
        return self._by_task(found, HELD_OUT, self._unseen)

    def _streaming(self) -> Iterator[Result]:
        found = evaluate_streaming(self.model, self.network.events, seed=self.seed)
        scores = {metric: found[metric] for metric in STREAMING_METRICS}
        return _results("streaming", HELD_OUT, "no", scores)

    def _by_task(self, found: dict[str, Scores], protocol: str, saw_next: str) -> Iterator[Result]:
        if not found:
            raise TooFewSamplesError("the snapshots have too few edges")
        for task, scores in found.items():
            saw = saw_next if task.endswith("prediction") else self._saw
            yield from _results(task, protocol, saw, scores)

    @property
    def _stepwise(self) -> bool:
        return not isinstance(self.model, SnapshotModel)

    @cached_property
    def _stepped(self) -> PairFeatures:
        steps = self.network.snapshot_tasks.steps
        start = time.thread_time()
        features = steps.fit(self.model, len(steps))
        self.seconds = time.thread_time() - start
        return features

    @cached_property
    def fitted(self) -> Any:
        """The model after seeing the whole network."""
        events, start = self.network.loopless, time.thread_time()
        fitted = self._fit(events)
        self.seconds = time.thread_time() - start
        return fitted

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


def _results(task: str, protocol: str, saw: str, scores: Scores) -> Iterator[Result]:
    return (Result(task, protocol, saw, metric, value) for metric, value in scores.items())


TASKS: dict[str, Callable[[Trial], Iterator[Result]]] = {
    "classification": Trial._classification,
    "links": Trial._links,
    "later-links": Trial._later_links,
    "recommendation": Trial._recommendation,
    "snapshots": Trial._snapshots,
    "snapshot-forecast": Trial._snapshot_forecast,
    "streaming": Trial._streaming,
}
