"""The tables of docs/bidne.md: what each choice is worth, convergence, and the look ahead.

python benchmarks/bidne_choices.py choices|convergence|outlook [DATA SET ...]
"""

from __future__ import annotations

import argparse
from functools import partial
from typing import Any

import numpy as np

from tne_numba import BiDNE, datasets
from tne_numba.evaluation import next_snapshot, pairs
from tne_numba.evaluation.snapshots import SnapshotTasks
from tne_numba.evaluation.steps import Steps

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
    """Of the 20 vectors that move furthest, the share that switch community; the drift before."""
    data = datasets.make_network(600, 40_000, n_switching=20)
    model = BiDNE(**{**params, "snapshots": 6}).fit(data.events)
    furthest = model.movers(2, 3, k=600).nlargest(20, "distance")["node"]
    found = furthest.isin(data.switched.index).mean()
    return [f"{found:.2f}", f"{model.drift()['relative'][2]:.2f}"]


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def header(*cells: str) -> None:
    row(*cells)
    print("|---" * len(cells) + "|")


def convergence(names: list[str]) -> None:
    """`paper()` as its rule on the loss stops it, beside four times as many epochs."""
    header("Data set", "Epochs", "Last loss", "Reconstruction F1", "Changed-link prediction F1")
    for name in names or ["fb-messages", "ia-retweet-pol"]:
        task, model, runs = tasks(name), BiDNE.paper(), []
        for _ in range(2):
            fitted = task.steps.fit_head(model, len(task.steps))
            wanted = ("reconstruction", "changed-prediction")
            scores = task.as_published(task.steps.features(fitted), tasks=wanted).values()
            figures = fitted.loss_curve_[-1], *(score["f1"] for score in scores)
            runs.append([str(len(fitted.loss_curve_)), *(f"{x:.3f}" for x in figures)])
            model.set_params(n_epochs=4 * len(fitted.loss_curve_))
        row(name, *map(" → ".join, zip(*runs, strict=True)))


def outlook_scores(steps: Steps) -> list[float]:
    """One fit serves every step, since a causal model's answer reads nothing after it."""
    model = steps.fit_head(BiDNE(), len(steps) - 1)

    def proba(a: int, keys: np.ndarray, raw: bool) -> np.ndarray:
        return model.closure_proba(*(steps.events.nodes[end] for end in pairs.ends(keys)), a, raw)

    closure = [partial(proba, raw=raw) for raw in (False, True)]
    closure += [partial(next_snapshot.adamic_adar, steps, cumulative=c) for c in (False, True)]
    growth = [partial(model.forecast_growth, raw=raw) for raw in (False, True)]
    return [
        *(next_snapshot.closure(score, steps)["auc"] for score in closure),
        *(
            next_snapshot.growth(f, steps)["relative_error"]
            for f in [*growth, steps.new_pairs.item]
        ),
    ]


def outlook(names: list[str]) -> None:
    closure = "Closure AUC", "raw", "Adamic-Adar", "Adamic-Adar, all snapshots"
    header("Data set", *closure, "Growth error", "raw", "Same as last time")
    for name in names or ["academic", "ia-facebook", "ia-retweet-pol", "dblp", "enron"]:
        row(name, *(f"{score:.2f}" for score in outlook_scores(tasks(name).steps)))


def choices(names: list[str]) -> None:
    networks = {name: tasks(name) for name in names or ["ia-retweet-pol", "fb-messages"]}
    header("Setting", *networks, "Movers found", "Drift")
    for label, params in CHOICES.items():
        cells = [held_out(task, BiDNE(**params)) for task in networks.values()]
        row(label, *cells, *planted(params))


if __name__ == "__main__":
    tables = {table.__name__: table for table in (choices, convergence, outlook)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("names", nargs="*", metavar="DATA SET")
    arguments = parser.parse_args()
    tables[arguments.table](arguments.names)
