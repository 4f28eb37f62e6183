"""A cell of the grid: one method with one seed on one network. This is all that a worker runs."""

from __future__ import annotations

import re
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from tne_numba import datasets
from tne_numba.base.embedding import EmbeddingModel
from tne_numba.baselines.dynamictriad import DynamicTriad
from tne_numba.baselines.untrained import MEMORIES, EdgeBank
from tne_numba.bidne.estimator import BiDNE
from tne_numba.evaluation.classifier import TooFewSamplesError
from tne_numba.evaluation.interfaces import Estimator
from tne_numba.evaluation.snapshots import TASKS as SNAPSHOT_TASKS
from tne_numba.evaluation.trial import Network, Options, Result, Trial
from tne_numba.reproduce.fingerprint import digest, fingerprint

GENERATED = "generated"  # a small network that needs no download
EARLY = "-early"  # after a data set's name: the first eighth of its events
LONGER = 4  # times a baseline's own epochs, to see whether it was stopped early
LONGER_PROTOCOL = "more epochs"
_compiled: set[str] = set()


@dataclass(frozen=True)
class Cell:
    """What to run, and where its figures belong in the report.

    Attributes:
        experiment: The part of the report.
        dataset: A name that `datasets.load` takes, perhaps with `EARLY` after it; or "generated".
        method: The row's name.
        variant: A change to the method's settings, such as "alpha=0.5"; else empty.
        seed: Seeds the model, the samples and the folds.
        tasks: Names from `evaluation.TASKS`, or from `EXTRAS`.
        model: The unfitted estimator, with the variant applied; or a reference rule.
        options: How the tasks run.
        cost: Roughly its CPU seconds.
    """

    experiment: str
    dataset: str
    method: str
    variant: str
    seed: int
    tasks: tuple[str, ...]
    model: Any = field(compare=False)
    options: Options = field(default_factory=Options)
    cost: float = field(default=0.0, compare=False)

    def __str__(self) -> str:
        return f"{self.method} {self.variant}".strip() + f" on {self.dataset}, seed {self.seed}"

    @property
    def key(self) -> str:
        """A hash of all that the figures depend on: code, libraries, data and settings."""
        return digest(fingerprint(type(self.model).__module__), self._settings)

    @property
    def file_name(self) -> str:
        """Where its figures are kept. The name depends on the settings, and not on the code."""
        place = f"{self.dataset} {self.method} {self.variant} {self.tasks[0]} seed {self.seed}"
        return "_".join([*re.findall(r"[\w.=-]+", place), digest(self._settings)[:10]]) + ".json"

    @property
    def _settings(self) -> str:
        with config_context(print_changed_only=False):
            model = self.model.get_params() if isinstance(self.model, Estimator) else self.model
            kind = type(self.model).__name__
            return repr((kind, model, self.dataset, self.seed, self.tasks, self.options))


@dataclass(frozen=True)
class Outcome:
    """A cell's figures, or the error that stopped it. `key` is that of the code that ran."""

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
    whole = name.removesuffix(EARLY)
    data = datasets.make_network(150, 4000) if name == GENERATED else datasets.load(whole)
    events = data.events
    if name != whole:
        events = events[events.time <= events.time[len(events) // 8]]
    return Network(events, data.labels, data.snapshots, data.stride)


def _results(cell: Cell) -> Iterator[Result]:
    _compile(cell.model)
    trial = Trial(network(cell.dataset), cell.model, cell.seed, cell.options)
    start = time.thread_time()
    for task in cell.tasks:
        try:
            yield from EXTRAS[task](trial) if task in EXTRAS else trial.run(task)
        except TooFewSamplesError:
            continue  # the table shows a dash
    if trial.seconds:
        yield _fact("time", "seconds", trial.seconds)
    yield _fact("time", "cell_seconds", time.thread_time() - start)


def _compile(model: Any) -> None:
    """Fit a toy network once, so that no measured time includes compilation."""
    if isinstance(model, EmbeddingModel):
        toy = clone(model).set_params(
            **({"n_epochs": 1} if "n_epochs" in model.get_params() else {})
        )
        if repr(toy) not in _compiled:
            toy.fit(network(GENERATED).events[:400])
            _compiled.add(repr(toy))


def _streaming(trial: Trial) -> Iterable[Result]:
    """As in DyGLib's tables, EdgeBank gets its best memory for each figure."""
    if not isinstance(trial.model, EdgeBank):
        return trial.run("streaming")
    trials = (Trial(trial.network, EdgeBank(m), trial.seed, trial.options) for m in MEMORIES)
    runs = zip(*(one.run("streaming") for one in trials), strict=True)
    return [max(rows, key=lambda row: row.value) for rows in runs]


def _calibration(trial: Trial) -> Iterator[Result]:
    for row in trial.backtested.calibration.itertuples():
        yield _fact(f"predicted {row.lists}", str(row.decile), row.predicted)
        yield _fact(f"observed {row.lists}", str(row.decile), row.observed)


def _loss(trial: Trial, fitted: Any) -> Iterator[Result]:
    """The first seed's loss curve, and whether a rule on the loss ended training."""
    if trial.seed == 0:
        model = _largest(fitted)
        yield from (_fact("loss", str(i), loss) for i, loss in enumerate(model.loss_curve_, 1))
        if isinstance(model, BiDNE | DynamicTriad) and model.converged_ is not None:
            yield _fact("training", "converged", model.converged_)


def _longer(trial: Trial, fitted: Any, task: str) -> Iterator[Result]:
    """The figures of a task after `LONGER` times the epochs that `fitted` had."""
    model = clone(trial.model).set_params(n_epochs=LONGER * len(_largest(fitted).loss_curve_))
    for result in Trial(trial.network, model, trial.seed, trial.options).run(task):
        yield result._replace(protocol=LONGER_PROTOCOL)


def _largest(fitted: Any) -> Any:
    """A model itself, or of one for each snapshot, that of the largest snapshot."""
    if isinstance(fitted, dict):
        return max(fitted.values(), key=lambda model: len(model.events_))
    return fitted


def _sizes(trial: Trial) -> Iterator[Result]:
    events, labels = trial.network.loopless, trial.network.labels
    counts = {
        "nodes": events.n_nodes,
        "pairs": events.adjacency().nnz // 2,
        "events": events.weights().sum(dtype=np.float64),
        "times": len(np.unique(events.time)),
        "classes": 0 if labels is None else labels.nunique(),
    }
    return (_fact("sizes", name, count) for name, count in counts.items())


def _changes(trial: Trial) -> Iterator[Result]:
    for task, side in zip(
        ("gained", "lost"), trial.network.snapshot_tasks.steps.changes, strict=True
    ):
        yield from (_fact(task, str(a), len(edges)) for a, edges in enumerate(side, 1))


def _attention(trial: Trial) -> Iterator[Result]:
    """MTNE's weight of each triad type, and how far its nodes' decays have moved apart."""
    yield from (_fact("attention", *weight) for weight in trial.fitted.type_weights_.items())
    slow, fast = np.quantile(trial.fitted.decay_, [0.1, 0.9])
    yield _fact("decay", "ratio", fast / slow)


def _fact(task: str, metric: str, value: Any) -> Result:
    return Result(task, "", "", metric, float(value))


EXTRAS: dict[str, Callable[[Trial], Iterable[Result]]] = {
    "streaming": _streaming,
    "calibration": _calibration,
    "snapshot-prediction": lambda trial: trial.snapshot_forecast(SNAPSHOT_TASKS[1::2]),
    "loss": lambda trial: _loss(trial, trial.fitted),
    "snapshot-loss": lambda trial: _loss(trial, trial.fitted_on_snapshots),
    "longer": lambda trial: _longer(trial, trial.fitted, "classification"),
    "snapshot-longer": lambda trial: _longer(trial, trial.fitted_on_snapshots, "snapshots"),
    "sizes": _sizes,
    "changes": _changes,
    "attention": _attention,
}
