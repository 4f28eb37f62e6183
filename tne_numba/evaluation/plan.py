"""Which tasks `evaluate` gives to which model."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from tne_numba.base.snapshot import SnapshotModel
from tne_numba.bidne.estimator import BiDNE
from tne_numba.errors import InputError
from tne_numba.evaluation.interfaces import Embedder, LinkScorer, ListsPartners
from tne_numba.evaluation.nodes import labelled_rows
from tne_numba.evaluation.references import reference_rules
from tne_numba.evaluation.trial import TASKS, Network
from tne_numba.evaluation.vectors import GivenVectors

SNAPSHOT_TASKS = ("snapshots", "snapshot-forecast")
_HELD_OUT_TASKS = ("later-links", "recommendation", "snapshot-forecast")
_VECTOR_TASKS = ("classification", "links", "later-links", "recommendation")
# The tasks that each kind of model can do.
_TASKS_OF = {
    Embedder: (*_VECTOR_TASKS, *SNAPSHOT_TASKS, "streaming", "ranking"),
    ListsPartners: ("recommendation", "backtest"),
    LinkScorer: ("streaming", "ranking"),
    BiDNE: ("closure", "growth"),
}
_ON_REQUEST = ("closure", "growth", "ranking", "backtest")  # they take far longer than a fit


class Entry(NamedTuple):
    """A model and its tasks."""

    name: str
    model: Any
    tasks: list[str]


def common_cut(models: Iterable[Any], snapshots: Any, stride: Any) -> tuple[Any, Any]:
    """The one cut into snapshots on which all models are compared."""
    own = {(m.snapshots, m.stride) for m in models if isinstance(m, SnapshotModel)} - {(None, None)}
    if snapshots is not None or not own:
        return snapshots, stride
    if len(own) > 1:
        raise InputError("the models cut the network differently: give one `snapshots` for all")
    snapshots, own_stride = own.pop()
    return snapshots, own_stride if stride is None else stride


def choose_tasks(named: dict[str, Any], network: Network, tasks: Any) -> list[Entry]:
    """The tasks of each model: those asked for that it can do, or else those that suit it."""
    asked = (
        None if tasks is None else list(dict.fromkeys([tasks] if isinstance(tasks, str) else tasks))
    )
    for task in asked or ():
        if task not in TASKS:
            raise InputError(f"unknown task {task!r}; choose from {', '.join(TASKS)}")
        if task == "classification" and network.labels is None:
            raise InputError("classification needs labels")
        if not any(task in _possible(model) for model in named.values()):
            raise InputError(f"{task} does not apply to {' or '.join(map(str, named))}")
    if network.labels is not None:
        labelled_rows(network.loopless.nodes, network.labels)  # fail before any fit
    stepped = network.snapshots is not None or any(map(_has_snapshots, named.values()))
    plan = []
    for name, model in named.items():
        if isinstance(model, GivenVectors):
            model.check_nodes(network.loopless.nodes)
        wanted = _usual(model, network, stepped) if asked is None else asked
        plan.append(Entry(name, model, [task for task in wanted if task in _possible(model)]))
    return plan


def reference_rows(plan: list[Entry], network: Network) -> list[Entry]:
    """The untrained rules that belong beside the tasks of `plan`."""
    planned = {task for entry in plan for task in entry.tasks}
    return [
        Entry(name, rule, [task for task in suited if task in planned])
        for name, (rule, suited) in reference_rules(network.events.is_target is not None).items()
        if all(entry.name != name for entry in plan)
    ]


def _possible(model: Any) -> set[str]:
    if isinstance(model, GivenVectors):
        return {*_VECTOR_TASKS, *(SNAPSHOT_TASKS if model.by_snapshot else ())}
    return {task for kind, tasks in _TASKS_OF.items() if isinstance(model, kind) for task in tasks}


def _usual(model: Any, network: Network, stepped: bool) -> list[str]:
    unwanted = [
        *(["classification"] if network.labels is None else []),
        *(_HELD_OUT_TASKS if isinstance(model, GivenVectors) else []),
        *([] if stepped else SNAPSHOT_TASKS),
        *([] if isinstance(model, LinkScorer) else ["streaming"]),
        *_ON_REQUEST,
    ]
    return [task for task in TASKS if task not in unwanted]


def _has_snapshots(model: Any) -> bool:
    return isinstance(model, SnapshotModel) or (
        isinstance(model, GivenVectors) and model.by_snapshot
    )
