"""A cell of the grid: one method with one seed on one network. This is all that a worker runs."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from tne_numba import datasets
from tne_numba.baselines.untrained import MEMORIES, EdgeBank
from tne_numba.evaluation.classifier import TooFewSamplesError
from tne_numba.evaluation.streaming import evaluate_streaming
from tne_numba.evaluation.trial import HELD_OUT, Network, Result, Trial
from tne_numba.reproduce.fingerprint import digest, fingerprint

STREAMING_METRICS = ("ap_random", "ap_historical", "mrr")
GENERATED = "generated"  # a small network that needs no download
DYGLIB_SETS = ("uci", "enron")
STREAMED_EVENTS = 6000  # scored on the other sets; DyGLib's own are scored whole
_compiled: set[str] = set()


@dataclass(frozen=True)
class Cell:
    """What to run, and where its figures belong in the report.

    Attributes:
        experiment: The part of the report.
        dataset: A name that `datasets.load` takes, or "generated".
        method: The row's name.
        variant: A change to the method's settings, such as "alpha=0.5"; else empty.
        seed: Seeds the model, the samples and the folds.
        tasks: Names from `evaluation.TASKS`, or from `EXTRAS`.
        model: The unfitted estimator, with the variant applied; or "adjacency".
        cost: Roughly its CPU seconds.
    """

    experiment: str
    dataset: str
    method: str
    variant: str
    seed: int
    tasks: tuple[str, ...]
    model: Any = field(compare=False)
    cost: float = field(default=0.0, compare=False)

    def __str__(self) -> str:
        return f"{self.method} {self.variant}".strip() + f" on {self.dataset}, seed {self.seed}"

    @property
    def key(self) -> str:
        """A hash of all that the figures depend on: code, libraries, data and settings."""
        kind = type(self.model)
        settings = sorted(self.model.get_params().items()) if kind is not str else self.model
        identity = (kind.__name__, settings, self.dataset, self.seed, self.tasks)
        return digest(fingerprint(kind.__module__), repr(identity))


@dataclass(frozen=True)
class Outcome:
    """A cell's figures, or the error that stopped it."""

    key: str
    results: list[Result]
    error: str | None = None


def run_cell(cell: Cell, key: str) -> Outcome:
    """Run a cell on one thread. `key` is what the sender's copy of the package makes of it."""
    if cell.key != key:
        return Outcome(key, [], "the worker has other code or library versions than the sender")
    try:
        with threadpool_limits(1):
            return Outcome(key, list(_results(cell)))
    except Exception:
        return Outcome(key, [], traceback.format_exc())


@cache
def network(name: str) -> Network:
    """A data set, read once in each process."""
    data = datasets.make_network(150, 4000) if name == GENERATED else datasets.load(name)
    return Network(data.events, data.labels, data.snapshots, data.stride)


def _results(cell: Cell) -> Iterator[Result]:
    _compile(cell.model)
    trial = Trial(network(cell.dataset), cell.model, cell.seed)
    for task in cell.tasks:
        try:
            yield from EXTRAS[task](trial, cell) if task in EXTRAS else trial.run(task)
        except TooFewSamplesError:
            continue  # the table shows a dash
    if trial.seconds:
        yield _fact("time", "seconds", trial.seconds)


def _compile(model: Any) -> None:
    """Fit a toy network once, so that no measured time includes compilation."""
    if hasattr(model, "transform"):
        toy = clone(model).set_params(**({"n_epochs": 1} if hasattr(model, "n_epochs") else {}))
        if repr(toy) not in _compiled:
            toy.fit(network(GENERATED).events[:400])
            _compiled.add(repr(toy))


def _streaming(trial: Trial, cell: Cell) -> Iterator[Result]:
    """EdgeBank gets its best memory for each figure, and on DyGLib's sets is run as there."""
    edge_bank, whole = isinstance(trial.model, EdgeBank), cell.dataset in DYGLIB_SETS
    runs = [
        evaluate_streaming(
            model,
            trial.network.events,
            seed=cell.seed,
            max_events=None if whole else STREAMED_EVENTS,
            batch_memory=edge_bank and whole,
        )
        for model in (map(EdgeBank, MEMORIES) if edge_bank else [trial.model])
    ]
    for metric in STREAMING_METRICS:
        yield Result("streaming", HELD_OUT, "no", metric, max(run[metric] for run in runs))


def _sizes(trial: Trial, cell: Cell) -> Iterator[Result]:
    events, labels = trial.network.loopless, trial.network.labels
    counts = {
        "nodes": events.n_nodes,
        "pairs": events.adjacency().nnz // 2,
        "events": events.weights().sum(dtype=np.float64),
        "times": len(np.unique(events.time)),
        "classes": 0 if labels is None else labels.nunique(),
    }
    return (_fact("sizes", name, count) for name, count in counts.items())


def _changes(trial: Trial, cell: Cell) -> Iterator[Result]:
    for task, side in zip(
        ("gained", "lost"), trial.network.snapshot_tasks.steps.changes, strict=True
    ):
        yield from (_fact(task, str(a), len(edges)) for a, edges in enumerate(side, 1))


def _attention(trial: Trial, cell: Cell) -> Iterator[Result]:
    """MTNE's weight of each triad type, and how far its nodes' decays have moved apart."""
    yield from (_fact("attention", *weight) for weight in trial.fitted.type_weights_.items())
    slow, fast = np.quantile(trial.fitted.decay_, [0.1, 0.9])
    yield _fact("decay", "ratio", fast / slow)


def _fact(task: str, metric: str, value: Any) -> Result:
    return Result(task, "", "", metric, float(value))


EXTRAS: dict[str, Callable[[Trial, Cell], Iterator[Result]]] = {
    "streaming": _streaming,
    "sizes": _sizes,
    "changes": _changes,
    "attention": _attention,
}
