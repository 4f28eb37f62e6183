"""What each difference between `BiDNE()` and `BiDNE.paper()` is worth: the tables of docs/bidne.md.

python benchmarks/bidne_choices.py changed|choices [DATA SET ...]
"""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np

from tne_numba import BiDNE, datasets
from tne_numba.evaluation.snapshots import SnapshotTasks

CHOICES: dict[str, dict[str, Any]] = {
    "default": {},
    "`causal=False`": {"causal": False},
    "`slow_share=0`": {"slow_share": 0},
    "`fade=0`": {"fade": 0},
    "`smoothness=0`": {"smoothness": 0},
    "`alpha=0.5`": {"alpha": 0.5},
    "`alpha=0.6`": {"alpha": 0.6},
    '`growth_loss="squared"`': {"growth_loss": "squared"},
    "`beta_triad=0`": {"beta_triad": 0},
    "`beta_growth=0`": {"beta_growth": 0},
    "`paper()`": BiDNE.paper().get_params(),
}


def tasks(name: str) -> SnapshotTasks:
    data = datasets.load(name)
    return SnapshotTasks(data.events, data.snapshots, data.stride)


def held_out(task: SnapshotTasks, model: BiDNE) -> str:
    """Reconstruction / forecast F1, fitted on all snapshots but the last."""
    scores = task.held_out(model, tasks=("reconstruction", "prediction"))
    return " / ".join(f"{score['f1']:.3f}" for score in scores.values())


def planted(params: dict[str, Any]) -> list[str]:
    """The share of the top movers that switched community, and the drift before they did."""
    data = datasets.make_network(600, 40_000, n_switching=20)
    model = BiDNE(**{**params, "snapshots": 6}).fit(data.events)
    found = np.isin(model.movers(2, 3, k=20)["node"], data.switched.index).mean()
    return [f"{found:.2f}", f"{model.drift()['relative'][2]:.2f}"]


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def header(*cells: str) -> None:
    row(*cells)
    print("|---" * len(cells) + "|")


def changed(names: list[str]) -> None:
    header("Data set", "Changed-link reconstruction", "Changed-link prediction")
    wanted = ("changed-reconstruction", "changed-prediction")
    for name in names or ["academic"]:
        found = tasks(name).as_published(BiDNE.paper(), tasks=wanted)
        row(name, *(f"{score['f1']:.3f}" for score in found.values()))


def choices(names: list[str]) -> None:
    networks = {name: tasks(name) for name in names or ["ia-retweet-pol", "fb-messages"]}
    header("Setting", *networks, "Movers found", "Drift")
    for label, params in CHOICES.items():
        cells = [held_out(task, BiDNE(**params)) for task in networks.values()]
        row(label, *cells, *planted(params))


if __name__ == "__main__":
    tables = {table.__name__: table for table in (changed, choices)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("names", nargs="*", metavar="DATA SET")
    arguments = parser.parse_args()
    tables[arguments.table](arguments.names)
