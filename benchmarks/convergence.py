"""Whether the baselines are under-trained: their default epochs beside four times as many."""

from __future__ import annotations

import tne_numba as tne
from benchmarks.tools import table
from tne_numba.evaluation import links_as_published, node_classification
from tne_numba.registry import model_class

BASELINES = ("deepwalk", "node2vec", "line", "htne", "m2dne", "tne")
NETWORKS = ("reality-call", "dblp")


def quality(model: object, data: tne.datasets.Dataset) -> float:
    """Macro-F1 on the labels if there are any, and else link F1."""
    if data.labels is None:
        return links_as_published(model.embedding_, model.events_)["f1"]
    return node_classification(model.embedding_, model.nodes_, data.labels)["f1"]


def run() -> str:
    rows = []
    for data in map(tne.datasets.load, NETWORKS):
        for name in BASELINES:
            usual = model_class(name)().fit(data.events)
            epochs = len(usual.loss_curve_)
            longer = model_class(name)(n_epochs=4 * epochs).fit(data.events)
            losses = " → ".join(f"{model.loss_curve_[-1]:.3f}" for model in (usual, longer))
            scores = " → ".join(f"{quality(model, data):.3f}" for model in (usual, longer))
            rows.append((data.name, name, f"{epochs} → {4 * epochs}", losses, scores))
            print(rows[-1], flush=True)
    return table(["Network", "Baseline", "Epochs", "Last loss", "F1"], rows)
