"""Which cells a run has: both papers' experiments, their sweeps, and our own additions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from tne_numba.evaluation.steps import ADJACENCY
from tne_numba.reproduce import costs, methods
from tne_numba.reproduce.cell import DYGLIB_SETS, Cell
from tne_numba.reproduce.methods import BIDNE_FACES, FORECASTER, MTNE_FACES

MTNE_SWEEPS = {"max_triads": (0, 1, 3, 5, 7, 10), "n_negatives": (1, 3, 5, 7, 10)}
BIDNE_SWEEPS: dict[str, tuple[float, ...]] = {
    "alpha": (0.3, 0.4, 0.5, 0.6, 0.7, 0.8),
    "gamma": (0, 1, 2, 3, 4),
    "n_components": (24, 48, 72, 96, 120),
    "beta_triad": (0.01, 0.1, 0.2, 0.3, 0.4, 0.5),
    "beta_growth": (0.01, 0.1, 0.2, 0.3, 0.4, 0.5),
}
ABLATIONS = {
    "closure": ("beta_triad", 0),
    "growth": ("beta_growth", 0),
    "communities": ("alpha", 0.5),
}
_SNAPSHOT_TASKS = ("snapshots", "snapshot-forecast")


@dataclass(frozen=True)
class Scope:
    """The data sets of each part of the report, and how much a run may spend on seeds.

    Attributes:
        name: "full" or "quick".
        labelled: Those for MTNE's node classification.
        linked: Those for MTNE's link prediction and recommendation.
        mtne_swept: Those for MTNE's sweeps.
        stepped: Those for Bi-DNE's tasks and ablations.
        bidne_swept: Those for Bi-DNE's sweeps.
        streamed: Those for streaming forecasts.
        more_labelled: Further ones for MTNE's defaults beside DeepWalk.
        more_linked: Further ones for the forecaster's recommendations.
        more_stepped: Further ones for Bi-DNE's defaults.
        seeds: The seeds of a cheap cell.
        allowance: The expected CPU seconds beyond which a baseline gets no further seed.
        own_allowance: The same for the models that the claims are about.
        repeats: If given, the seeds of every cell.
    """

    name: str
    labelled: tuple[str, ...]
    linked: tuple[str, ...]
    mtne_swept: tuple[str, ...]
    stepped: tuple[str, ...]
    bidne_swept: tuple[str, ...]
    streamed: tuple[str, ...]
    more_labelled: tuple[str, ...] = ()
    more_linked: tuple[str, ...] = ()
    more_stepped: tuple[str, ...] = ()
    seeds: int = 2
    allowance: float = 3.5
    own_allowance: float = 1.0
    repeats: int | None = None


FULL = Scope(
    "full",
    labelled=("school", "dblp"),
    linked=("school", "digg", "reality-call", "dblp"),
    mtne_swept=("dblp",),
    stepped=("fb-messages", "ia-facebook", "ia-contacts-dublin", "ia-retweet-pol"),
    bidne_swept=("fb-messages", "ia-retweet-pol"),
    streamed=(
        *DYGLIB_SETS,
        *("school", "highschool-2012", "hospital", "workplace-2013", "ia-contacts-dublin"),
        *("reality-call", "digg", "ia-retweet-pol", "bitcoin-alpha", "dblp"),
    ),
    more_labelled=("highschool-2012", "hospital", "workplace-2013"),
    more_linked=("fb-messages",),
    more_stepped=("academic",),
    seeds=3,
    allowance=13.0,
    own_allowance=25.0,
)
QUICK = Scope(
    "quick",
    labelled=("school",),
    linked=("school",),
    mtne_swept=("school",),
    stepped=("fb-messages",),
    bidne_swept=("fb-messages",),
    streamed=("uci",),
)


def cells(scope: Scope) -> list[Cell]:
    """Every cell of a run. All the tasks of a model on a network are one cell, and share fits."""
    merged: dict[tuple[str, ...], Cell] = {}
    for part in (_facts, _mtne, _bidne, _forecasts):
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
    if cell.experiment == "facts":
        return 1
    if cell.experiment == "mtne" and cell.dataset in scope.more_labelled:
        return scope.repeats or 10  # on some 100 nodes, a seed moves macro-F1 by 0.05
    allowance = scope.own_allowance if cell.method in methods.OURS else scope.allowance
    return scope.repeats or max(1, min(scope.seeds, int(allowance / cell.cost)))


def _cell(experiment: str, dataset: str, method: str, *tasks: str, change: Any = None) -> Cell:
    variant = setting(experiment, method, *change) if change else ""
    model = methods.build(experiment, method, **dict([change] if variant else []))
    return Cell(experiment, dataset, method, variant, 0, tasks, model)


def _points(sweeps: dict[str, Any]) -> list[tuple[str, float]]:
    return [(parameter, value) for parameter, values in sweeps.items() for value in values]


def _facts(scope: Scope) -> Iterator[Cell]:
    for dataset in dict.fromkeys((*scope.labelled, *scope.linked, *scope.stepped)):
        yield Cell("facts", dataset, "network", "", 0, ("sizes",), ADJACENCY)
    for dataset in scope.stepped:
        yield Cell("facts", dataset, "network", "", 0, ("changes",), ADJACENCY)


def _mtne(scope: Scope) -> Iterator[Cell]:
    rows: list[tuple[str, Any]] = [(name, None) for name in (*methods.MTNE_RIVALS, *MTNE_FACES)]
    for method, change in rows + [(face, ("max_triads", 0)) for face in MTNE_FACES]:
        for dataset in scope.labelled:
            yield _cell("mtne", dataset, method, "classification", change=change)
        for dataset in scope.linked:
            tasks = ("links", "later-links", "recommendation")
            yield _cell("mtne", dataset, method, *tasks, change=change)
    for dataset, face in product(scope.linked, MTNE_FACES):
        yield _cell("mtne", dataset, face, "attention")
    for dataset, face, change in product(scope.mtne_swept, MTNE_FACES, _points(MTNE_SWEEPS)):
        yield _cell("mtne", dataset, face, "classification", change=change)
    for dataset, method in product(scope.more_labelled, ("DeepWalk", MTNE_FACES[1])):
        yield _cell("mtne", dataset, method, "classification")


def _bidne(scope: Scope) -> Iterator[Cell]:
    for dataset in scope.stepped:
        for method in (*methods.BIDNE_RIVALS, *BIDNE_FACES, methods.LOOK_UP):
            yield _cell("bidne", dataset, method, *_SNAPSHOT_TASKS)
        for face, change in product(BIDNE_FACES, ABLATIONS.values()):
            yield _cell("bidne", dataset, face, *_SNAPSHOT_TASKS, change=change)
    for dataset, change in product(scope.bidne_swept, _points(BIDNE_SWEEPS)):
        yield _cell("bidne", dataset, BIDNE_FACES[0], "snapshots", change=change)
    for dataset in scope.more_stepped:
        yield _cell("bidne", dataset, BIDNE_FACES[1], "snapshot-forecast")


def _forecasts(scope: Scope) -> Iterator[Cell]:
    recommenders = (FORECASTER, *methods.RECOMMENDING_RULES)
    for dataset, method in product((*scope.linked, *scope.more_linked), recommenders):
        yield _cell("mtne", dataset, method, "recommendation")
    for dataset, method in product(scope.streamed, (FORECASTER, *methods.STREAMING_RULES)):
        yield _cell("streaming", dataset, method, "streaming")
