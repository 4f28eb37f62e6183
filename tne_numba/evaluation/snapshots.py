"""Bi-DNE's four tasks on snapshots, as published and with the last snapshot held out.

Each task tells two kinds of pairs apart by |u_i − u_j| at snapshot a:

    reconstruction           edges of a from non-edges
    prediction               edges of a+1 from non-edges
    changed-reconstruction   edges that appear at a from edges that vanish at a
    changed-prediction       edges that appear at a+1 from edges that vanish at a+1

An edge that vanishes at a+1 is an edge of a, and one that appears is not, so memory alone solves
the last task. Held out, each class therefore also gets pairs of the other kind that do not change.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from tne_numba.evaluation import pairs
from tne_numba.evaluation.classifier import Scores, TooFewSamplesError, class_scores, cross_validate
from tne_numba.evaluation.steps import ADJACENCY, PairFeatures, Steps
from tne_numba.graph.events import Events

SAMPLES = 20_000
TASKS = ("reconstruction", "prediction", "changed-reconstruction", "changed-prediction")


class _Samples(NamedTuple):
    """Pairs, and for each the snapshot whose vectors describe it."""

    step: np.ndarray
    pair: np.ndarray

    def take(self, which: np.ndarray) -> _Samples:
        return _Samples(self.step[which], self.pair[which])

    def at_most(self, count: int, rng: np.random.Generator) -> _Samples:
        return self.take(pairs.at_most(count, np.arange(len(self.step)), rng))


class SnapshotTasks:
    """The four tasks on one network, cut as `BiDNE(snapshots=, stride=)` cuts it.

    A `model` is an unfitted snapshot model; any other unfitted estimator of vectors, which then
    embeds each snapshot alone; "adjacency", which looks the pair up in snapshot a; or features
    from `steps.fit`. A result maps each task to its precision, recall and F1. A task with too few
    samples is left out.
    """

    def __init__(self, events: Events, snapshots: Any, stride: Any = None) -> None:
        self.steps = Steps(events, snapshots, stride)

    def as_published(
        self, model: Any, seed: int = 0, tasks: Iterable[str] = TASKS
    ) -> dict[str, Scores]:
        """Fit on all snapshots, those to be "predicted" too, and pool the samples of all."""
        return self._score(model, tasks, len(self.steps), False, seed)

    def held_out(
        self, model: Any, seed: int = 0, tasks: Iterable[str] = TASKS
    ) -> dict[str, Scores]:
        """Fit on all snapshots but the last. Reconstruction pools those.

        Prediction is a true forecast: of the last snapshot alone, among the nodes seen before it.
        """
        return self._score(model, tasks, len(self.steps) - 1, True, seed)

    def _score(
        self, model: Any, tasks: Iterable[str], count: int, forecast: bool, seed: int
    ) -> dict[str, Scores]:
        describe, results = self.steps.fit(model, count), {}
        for task in tasks:
            rng = np.random.default_rng([seed, TASKS.index(task)])
            ahead, changed = int(task.endswith("prediction")), task.startswith("changed")
            if forecast and ahead:
                steps = range(count - 1, count)
            else:
                steps = range(int(changed and not ahead), count - ahead)
            draw = self._changes if changed else self._links
            if changed and forecast and ahead:
                draw = self._matched_changes
            with suppress(TooFewSamplesError):
                samples = _pooled(draw(steps, ahead, forecast, rng))
                classes = pairs.two_classes(len(samples.step) // 2)
                features = _features(describe, samples)
                if forecast and ahead and model == ADJACENCY:  # it predicts that nothing changes
                    results[task] = class_scores(classes, features[:, 0].astype(int), macro=False)
                else:
                    results[task] = cross_validate(features, classes, seed, macro=False)
        return results

    def _links(
        self, steps: range, ahead: int, known_only: bool, rng: np.random.Generator
    ) -> tuple[_Samples, _Samples]:
        """Non-edges, and the edges that they were made from."""
        edges = _pooled(self._at(a, self.steps.edges[a + ahead], known_only) for a in steps)
        edges = edges.at_most(SAMPLES, rng)
        absent = np.empty_like(edges.pair)
        for a in steps:
            here = edges.step == a
            absent[here] = self._corrupt(edges.pair[here], a, self.steps.edges[a + ahead], rng)
        return _Samples(edges.step, absent).take(absent >= 0), edges.take(absent >= 0)

    def _changes(
        self, steps: range, ahead: int, known_only: bool, rng: np.random.Generator
    ) -> tuple[_Samples, _Samples]:
        """As many edges that vanish as edges that appear."""
        gained, lost = (
            _pooled(self._at(a, side[a + ahead - 1], known_only) for a in steps)
            for side in self.steps.changes
        )
        count = min(SAMPLES, len(gained.step), len(lost.step))
        return lost.at_most(count, rng), gained.at_most(count, rng)

    def _matched_changes(
        self, steps: range, ahead: int, known_only: bool, rng: np.random.Generator
    ) -> tuple[_Samples, _Samples]:
        """Edges that vanish with pairs that stay unlinked; edges that stay with those that appear.

        Both classes have equally many edges of snapshot a, so remembering it is worth nothing.
        """
        (a,) = steps
        gained, lost = (self._at(a, side[a], known_only).pair for side in self.steps.changes)
        kept = np.intersect1d(self.steps.edges[a], self.steps.edges[a + 1], assume_unique=True)
        n_linked = min(SAMPLES // 2, len(lost), len(kept))
        lost, kept = (pairs.at_most(n_linked, edges, rng) for edges in (lost, kept))
        gained = pairs.at_most(SAMPLES // 2, gained, rng)
        absent = self._corrupt(gained, a, np.union1d(*self.steps.edges[a : a + 2]), rng)
        negative, positive = np.r_[lost, absent[absent >= 0]], np.r_[kept, gained[absent >= 0]]
        return self._at(a, negative, False), self._at(a, positive, False)

    def _at(self, a: int, edges: np.ndarray, known_only: bool) -> _Samples:
        if known_only:
            edges = edges[pairs.ends(edges)[1] < self.steps.graphs.n_seen[a]]
        return _Samples(np.full(len(edges), a), edges)

    def _corrupt(
        self, edges: np.ndarray, a: int, linked: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Each edge with one end replaced by a node seen by `a`; -1 where no non-edge is found."""
        seen, side = self.steps.graphs.n_seen[a], self.steps.events.is_target
        absent, waiting = np.full_like(edges, -1), np.arange(len(edges))
        for _ in range(pairs.ATTEMPTS):
            if not len(waiting) or not seen:
                break
            kept = np.where(rng.random(len(waiting)) < 0.5, *pairs.ends(edges[waiting]))
            other = rng.integers(seen, size=len(waiting))
            drawn = pairs.keys(kept, other)
            good = kept != other if side is None else side[kept] != side[other]
            good &= ~pairs.among(drawn, linked)
            absent[waiting[good]] = drawn[good]
            waiting = waiting[~good]
        return absent


def _pooled(parts: Iterable[_Samples]) -> _Samples:
    columns = list(zip(*parts, strict=True))
    if not columns:
        raise TooFewSamplesError("the task needs more snapshots")
    return _Samples(*map(np.concatenate, columns))


def _features(describe: PairFeatures, samples: _Samples) -> np.ndarray:
    parts = [describe(a, samples.pair[samples.step == a]) for a in np.unique(samples.step).tolist()]
    return np.concatenate(parts)[np.argsort(np.argsort(samples.step, kind="stable"))]
