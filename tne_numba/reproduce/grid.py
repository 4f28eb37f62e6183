"""Which cells a run has: both papers' experiments, their sweeps, and our own additions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from tne_numba.evaluation.steps import ADJACENCY
from tne_numba.evaluation.trial import Options
from tne_numba.reproduce import costs, methods
from tne_numba.reproduce.cell import EARLY, Cell
from tne_numba.reproduce.methods import BIDNE_VERSIONS, FORECASTER, MTNE_VERSIONS, NO_TRIADS

MTNE_SWEEPS = {"max_triads": (0, 1, 5, 10), "n_negatives": (1, 5, 10)}
BIDNE_SWEEPS: dict[str, tuple[float, ...]] = {
    "alpha": (0.3, 0.5, 0.6, 0.8),
    "gamma": (0, 1, 2, 4),
    "n_components": (24, 48, 96),
    "beta_triad": (0.01, 0.1, 0.5),
    "beta_growth": (0.01, 0.1, 0.5),
}
ABLATIONS = {
    "closure": ("beta_triad", 0),
    "growth": ("beta_growth", 0),
    "communities": ("alpha", 0.5),
}
HISTORICAL_TRAINING = ("historical_share", 1.0)
MAX_NODES = 5000  # that are asked for recommendations
STREAMED_EVENTS = 6000  # scored on the other sets; the benchmarks' own are scored whole
MIN_SEEDS = 2  # one seed gives no verdict


@dataclass(frozen=True)
class Scope:
    """The data sets of each part of the report, and how much a run may spend on seeds.

    Attributes:
        name: "full" or "quick".
        labelled: Those for MTNE's node classification.
        linked: Those for MTNE's link prediction and recommendation.
        mtne_swept: Those for MTNE's sweeps, and for the baselines at more epochs.
        stepped: Those for Bi-DNE's tasks and ablations.
        bidne_swept: Those for Bi-DNE's sweeps. On the first, methods also get more epochs.
        benchmarks: Those for DyGLib's and TGB's protocols, which have published figures.
        streamed: Further ones for DyGLib's protocol.
        backtested: The data set and period of each back-test beside the rules.
        calibrated: Those of each back-test of the forecaster's probabilities.
        more_labelled: Further ones for MTNE's defaults beside DeepWalk.
        more_linked: Further ones for MTNE's and the forecaster's recommendations.
        more_stepped: Further ones for Bi-DNE's defaults.
        seeds: The seeds of a cheap cell.
        allowance: The expected CPU seconds beyond which a cell gets no third seed.
        judged: Whether the networks are a test of the papers, so that the report gives verdicts.
        repeats: If given, the seeds of every cell.
    """

    name: str
    labelled: tuple[str, ...]
    linked: tuple[str, ...]
    mtne_swept: tuple[str, ...]
    stepped: tuple[str, ...]
    bidne_swept: tuple[str, ...]
    benchmarks: tuple[str, ...]
    streamed: tuple[str, ...] = ()
    backtested: tuple[tuple[str, str], ...] = ()
    calibrated: tuple[tuple[str, str], ...] = ()
    more_labelled: tuple[str, ...] = ()
    more_linked: tuple[str, ...] = ()
    more_stepped: tuple[str, ...] = ()
    seeds: int = 3
    allowance: float = 5.0
    judged: bool = True
    repeats: int | None = None


FULL = Scope(
    "full",
    labelled=("school", "dblp"),
    linked=("school", "digg", "reality-call", "dblp"),
    mtne_swept=(f"dblp{EARLY}",),
    stepped=("fb-messages", "ia-facebook", "ia-contacts-dublin", "ia-retweet-pol"),
    bidne_swept=("fb-messages", "ia-retweet-pol"),
    benchmarks=("wikipedia", "uci", "enron"),
    streamed=("school", "hospital", "reality-call", "digg", "bitcoin-alpha", "dblp"),
    backtested=(("wikipedia", "1D"), ("uci", "7D"), ("enron", "7D"), ("bitcoin-alpha", "7D")),
    calibrated=(
        ("wikipedia", "1D"),
        *product(("uci", "enron"), ("1D", "7D", "30D")),
        ("bitcoin-alpha", "7D"),
    ),
    more_labelled=("highschool-2012", "hospital", "workplace-2013"),
    more_linked=(
        *("fb-messages", "enron", "wikipedia", "bitcoin-alpha", "ia-retweet-pol", "ia-facebook"),
        *("academic", "highschool-2012", "hospital", "workplace-2013"),
    ),
    more_stepped=("academic",),
)
QUICK = Scope(
    "quick",
    labelled=("school",),
    linked=("school",),
    mtne_swept=("school",),
    stepped=("fb-messages",),
    bidne_swept=("fb-messages",),
    benchmarks=("uci",),
    backtested=(("uci", "30D"),),
    calibrated=(("uci", "30D"),),
    judged=False,
    repeats=1,
)


def cells(scope: Scope) -> list[Cell]:
    """Every cell of a run. All the tasks of a model on a network are one cell, and share fits."""
    merged: dict[tuple[str, ...], Cell] = {}
    for part in (_facts, _mtne, _bidne, _recommendations, _forecasts):
        for cell in part(scope):
            place = (cell.experiment, cell.dataset, cell.method, cell.variant)
            earlier = merged.get(place, cell).tasks
            merged[place] = replace(cell, tasks=tuple(dict.fromkeys(earlier + cell.tasks)))
    priced = [replace(cell, cost=costs.expected(cell)) for cell in merged.values()]
    return [replace(cell, seed=seed) for cell in priced for seed in range(_seeds(cell, scope))]


def setting(experiment: str, method: str, parameter: str, value: float) -> str:
    """The variant under which a parameter's value is filed: none, if it is the method's own."""
    own = methods.build(experiment, method).get_params()[parameter]
    return "" if own == value else methods.variant(parameter, value)


def _seeds(cell: Cell, scope: Scope) -> int:
    if cell.experiment == "facts" or (cell.method in methods.RULES and _is_exact(cell)):
        return 1
    if cell.experiment == "labels":
        return scope.repeats or 10  # on some 100 nodes, a seed moves macro-F1 by 0.05
    return scope.repeats or max(MIN_SEEDS, min(scope.seeds, int(scope.allowance / cell.cost)))


def _is_exact(cell: Cell) -> bool:
    """Whether the cell's tasks draw no samples, so that a rule's figures are those of any seed."""
    return set(cell.tasks) <= {"recommendation", "ranking", "backtest", "growth"}


def _cell(
    experiment: str, dataset: str, method: str, *tasks: str, change: Any = None, **options: Any
) -> Cell:
    variant = setting(experiment, method, *change) if change else ""
    model = methods.build(experiment, method, dataset, **dict([change] if variant else []))
    limits = Options(max_nodes=MAX_NODES, **options)
    return Cell(experiment, dataset, method, variant, 0, tasks, model, limits)


def _points(sweeps: dict[str, Any]) -> list[tuple[str, float]]:
    return [(parameter, value) for parameter, values in sweeps.items() for value in values]


def _facts(scope: Scope) -> Iterator[Cell]:
    for dataset in dict.fromkeys((*scope.labelled, *scope.linked, *scope.stepped)):
        yield Cell("facts", dataset, "network", "", 0, ("sizes",), ADJACENCY)
    for dataset in scope.stepped:
        yield Cell("facts", dataset, "network", "", 0, ("changes",), ADJACENCY)


def _mtne(scope: Scope) -> Iterator[Cell]:
    for method in (*methods.MTNE_BASELINES, *MTNE_VERSIONS):
        for dataset in scope.labelled:
            yield _cell("mtne", dataset, method, "classification")
        for dataset in scope.linked:
            yield _cell("mtne", dataset, method, "links", "loss", "later-links", "recommendation")
    for version in MTNE_VERSIONS:
        for dataset in scope.labelled:
            yield _cell("mtne", dataset, version, "classification", change=NO_TRIADS)
        for dataset in scope.linked:
            yield _cell("mtne", dataset, version, "attention")
            yield _cell("mtne", dataset, version, "later-links", "recommendation", change=NO_TRIADS)
        for dataset, change in product(scope.mtne_swept, _points(MTNE_SWEEPS)):
            yield _cell("mtne", dataset, version, "classification", change=change)
    for dataset, method in product(scope.mtne_swept, methods.ITERATIVE):
        yield _cell("mtne", dataset, method, "classification", "longer")
    for dataset, method in product(scope.more_labelled, ("DeepWalk", MTNE_VERSIONS[1])):
        yield replace(_cell("mtne", dataset, method, "classification"), experiment="labels")


def _bidne(scope: Scope) -> Iterator[Cell]:
    both = ("snapshots", "snapshot-prediction")
    for dataset in scope.stepped:
        for method in (*methods.BIDNE_BASELINES, *BIDNE_VERSIONS):
            yield _cell("bidne", dataset, method, *both, "snapshot-loss")
        yield _cell("bidne", dataset, methods.LOOK_UP, *both)
        for version, change in product(BIDNE_VERSIONS, ABLATIONS.values()):
            tasks = both if dataset in scope.bidne_swept else both[:1]
            yield _cell("bidne", dataset, version, *tasks, change=change)
        for method in (*BIDNE_VERSIONS, *methods.CLOSURE_RULES):
            yield _cell("bidne", dataset, method, "closure")
        for method in (*BIDNE_VERSIONS, methods.GROWTH_RULE):
            yield _cell("bidne", dataset, method, "growth")
    for dataset, change in product(scope.bidne_swept, _points(BIDNE_SWEEPS)):
        yield _cell("bidne", dataset, BIDNE_VERSIONS[0], "snapshots", change=change)
    for dataset, method in product(scope.bidne_swept[:1], methods.BIDNE_CHECKED):
        yield _cell("bidne", dataset, method, "snapshots", "snapshot-longer")
    for dataset in scope.more_stepped:
        yield _cell("bidne", dataset, BIDNE_VERSIONS[1], "snapshot-forecast")


def _recommendations(scope: Scope) -> Iterator[Cell]:
    rules = (*methods.RECOMMENDING_RULES, *methods.TUNED_RULES[1:])
    for dataset in (*scope.linked, *scope.more_linked):
        for method in (MTNE_VERSIONS[1], FORECASTER, *rules):
            yield _cell("mtne", dataset, method, "recommendation")
        if dataset in methods.BIPARTITE:
            yield _cell("mtne", dataset, MTNE_VERSIONS[1], "recommendation", change=NO_TRIADS)


def _forecasts(scope: Scope) -> Iterator[Cell]:
    for dataset, method in product(scope.benchmarks, (FORECASTER, *methods.STREAMING_RULES)):
        batches = method == "EdgeBank"  # as both benchmarks run it
        yield _cell("streaming", dataset, method, "streaming", batch_memory=batches)
        yield _cell("ranking", dataset, method, "ranking", batch_memory=batches)
    for dataset in scope.benchmarks:
        yield _cell("streaming", dataset, FORECASTER, "streaming", change=HISTORICAL_TRAINING)
    for dataset, method in product(scope.streamed, (FORECASTER, *methods.STREAMING_RULES)):
        yield _cell("streaming", dataset, method, "streaming", max_events=STREAMED_EVENTS)
    for place, method in product(scope.backtested, (FORECASTER, *methods.TUNED_RULES)):
        yield _backtest(*place, method, "backtest")
    for place in scope.calibrated:
        yield _backtest(*place, FORECASTER, "backtest", "calibration")


def _backtest(dataset: str, period: str, method: str, *tasks: str) -> Cell:
    return _cell(backtest_experiment(period), dataset, method, *tasks, period=period)


def backtest_experiment(period: str) -> str:
    """Where the figures of the back-tests with this period are filed."""
    return f"backtest {period}"
