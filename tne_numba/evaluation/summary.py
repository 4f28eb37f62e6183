"""`evaluate`: any models, on the tasks that suit them, with the mean and spread over seeds."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from tne_numba.base.model import Model
from tne_numba.base.params import whole
from tne_numba.errors import InputError
from tne_numba.evaluation.classifier import TooFewSamplesError
from tne_numba.evaluation.interfaces import Estimator
from tne_numba.evaluation.plan import choose_tasks, common_cut, reference_rows
from tne_numba.evaluation.split import OPTIONAL_COUNT
from tne_numba.evaluation.trial import Network, Options, Result, Trial
from tne_numba.evaluation.vectors import GivenVectors
from tne_numba.io.frames import as_events
from tne_numba.io.labels import read_labels

log = logging.getLogger("tne_numba")


def evaluate(
    models: Any,
    events: Any,
    labels: Any = None,
    *,
    tasks: str | Iterable[str] | None = None,
    repeats: int = 3,
    snapshots: int | str | None = None,
    stride: float | str | None = None,
    max_events: int | None = None,
    max_nodes: int | None = None,
    period: str | float | None = None,
    batch_memory: bool = False,
    references: bool = True,
    random_state: int | None = None,
    n_jobs: int | None = -1,
    scheduler: str | None = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """Score models on a network. Estimators are cloned, and fitted on what each task allows.

    Args:
        models: An estimator; finished vectors, as a frame or the path of a file; or a list of
            such, or a dict of them by name.
        events: `Events`, or anything that `as_events` takes.
        labels: Each node's class, as a Series or dict by id, or the path of a file.
        tasks: Names from `TASKS`; by default, those that suit each model, except the slow
            `ranking` and `backtest`. Finished vectors may have seen anything, so they get the
            held-out tasks only on request.
        repeats: The number of seeds. Each refits the estimators and redraws samples and folds.
        snapshots: How to cut the network for the snapshot tasks; by default, as the models do.
        stride: From one snapshot's start to the next one's.
        max_events: In `streaming` and `ranking`, score only a sample of so many events.
        max_nodes: Ask only a sample of so many nodes: by default 20,000 in `recommendation`, and
            1,000 a period in `backtest`.
        period: The period of `backtest`, such as "7D"; by default a tenth of the time scored.
        batch_memory: In `streaming` and `ranking`, let history grow only after each 200 events.
        references: Add the rows of rules that need no training, which show what a task is worth.
        random_state: The first seed; by default each estimator's own, else 0.
        n_jobs: Threads for ranking finished vectors. Estimators use their own `n_jobs`.
        scheduler: The address of a Dask scheduler. Models are fitted here, and its workers do
            the scoring of `recommendation`, `streaming`, `ranking` and `backtest`.
        verbose: Show a progress bar.

    Returns:
        A row for each figure: model, task, protocol, saw_scored, metric, mean, std, seeds, and
        for a metric of ranks its number of negatives.

    >>> from tne_numba import MTNE, datasets
    >>> network = datasets.make_network(100, 3000)
    >>> table = evaluate(MTNE(), network.events, network.labels, tasks="classification")
    >>> table["metric"].tolist()
    ['precision', 'recall', 'f1']
    """
    whole(1, 1000).check("repeats", repeats)
    whole(0, 2**62).check("random_state", random_state or 0)
    OPTIONAL_COUNT.check("max_events", max_events)
    OPTIONAL_COUNT.check("max_nodes", max_nodes)
    options = Options(n_jobs, max_events, max_nodes, period, batch_memory, scheduler)
    named = _named(models)
    if isinstance(labels, str | os.PathLike):
        labels = read_labels(labels)
    network = Network(as_events(events), labels, *common_cut(named.values(), snapshots, stride))
    plan = choose_tasks(named, network, tasks)
    if references:
        plan += reference_rows(plan, network)
    rows: list[tuple[Any, ...]] = []
    total = repeats * sum(len(entry.tasks) for entry in plan)
    hidden = None if verbose else True  # None: shown on a terminal
    with tqdm(desc="evaluating", total=total, leave=False, disable=hidden) as bar:
        for name, model, chosen in plan:
            for seed in _seeds(model, random_state, repeats):
                trial = Trial(network, model, seed, options)
                for task in list(chosen):
                    try:
                        rows += [(name, *result) for result in trial.run(task)]
                    except TooFewSamplesError as error:
                        if tasks is not None:
                            raise InputError(f"cannot score {task}: {error}") from error
                        log.warning("left out %s for %s: %s", task, name, error)
                        chosen.remove(task)
                    bar.update()
    if not rows:
        raise InputError("the network is too small for any task")
    return over_seeds(pd.DataFrame(rows, columns=["model", *Result._fields]))


def over_seeds(figures: pd.DataFrame) -> pd.DataFrame:
    """The mean, sample standard deviation and count of `value` in rows that are otherwise equal."""
    groups = figures.groupby(list(figures.columns.drop("value")), sort=False, dropna=False)
    table = groups["value"].agg(mean="mean", std="std", seeds="size").reset_index()
    return table.assign(negatives=table.pop("negatives").astype("Int64"))


def _named(models: Any) -> dict[str, Any]:
    if isinstance(models, Mapping):
        pairs = list(models.items())
    else:
        listed = models if isinstance(models, list | tuple) else [models]
        pairs = [(_name(model), model) for model in listed]
    named: dict[str, Any] = {}
    for place, (name, model) in enumerate(pairs, 1):
        if isinstance(model, pd.DataFrame | str | os.PathLike):
            model = GivenVectors(model)
        elif isinstance(model, type) or not isinstance(model, Estimator):
            raise InputError(
                f"cannot evaluate {model!r:.60}: give an estimator such as MTNE(), "
                "a frame of vectors indexed by id, or the path of a file of vectors"
            )
        elif isinstance(model, Model):
            model.check_params()
        named[f"{name} ({place})" if name in named else name] = model
    if not named:
        raise InputError("there is no model to evaluate")
    return named


def _name(model: Any) -> str:
    if isinstance(model, str | os.PathLike):
        return Path(model).name
    return "vectors" if isinstance(model, pd.DataFrame) else type(model).__name__


def _seeds(model: Any, first: int | None, repeats: int) -> range:
    settings = model.get_params() if isinstance(model, Estimator) else {}
    own = settings.get("random_state") if first is None else first
    start = int(own) if isinstance(own, Integral) else 0
    return range(start, start + repeats)
