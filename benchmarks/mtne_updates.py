"""How near 50 small updates of MTNE come to one fit on the same events.

python -m benchmarks.mtne_updates
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks.tools import table
from tne_numba import MTNE, datasets
from tne_numba.evaluation.nodes import node_classification
from tne_numba.evaluation.recommendation import recommendation
from tne_numba.evaluation.split import Split, split_in_time

N_UPDATES, N_SEEDS = 50, 3


def scores(model: MTNE, split: Split, labels: pd.Series | None) -> list[float]:
    """Recall at 10 of new partners by intensity and by distance, class F1, and the half-life."""
    vectors = model.transform(split.past.nodes)
    recalls = [recommendation(ranker, split)["recall@10"] for ranker in (model, vectors)]
    f1 = np.nan if labels is None else node_classification(vectors, split.past.nodes, labels)["f1"]
    return [*recalls, f1, model.half_lives().to_numpy().astype(float).mean()]


def compare(split: Split, labels: pd.Series | None, seed: int) -> list[list[float]]:
    """The scores of one fit, and of a fit on half of the events followed by the updates."""
    frame = split.past.to_frame()
    cuts = np.linspace(len(frame) // 2, len(frame), N_UPDATES + 1).astype(int)
    model = MTNE(random_state=seed).fit(split.past[: cuts[0]])
    first, old = model.embedding_, model.nodes_
    for start, stop in pairwise(cuts):
        model.partial_fit(frame[start:stop], overlap="keep")
    whole = MTNE(random_state=seed).fit(split.past)
    found = [scores(fit, split, labels) for fit in (whole, model)]
    if labels is None:
        return [[*row, np.nan] for row in found]
    classes = labels[old].to_numpy()
    classifier = LogisticRegression(max_iter=1000).fit(first[::2], classes[::2])
    accuracies = (classifier.score(u[1::2], classes[1::2]) for u in (first, model.transform(old)))
    return [[*row, accuracy] for row, accuracy in zip(found, accuracies, strict=True)]


def run() -> str:
    networks = {
        "uci": datasets.load("uci"),
        "school": datasets.load("school"),
        "generated, dense": datasets.make_network(500, 25_000, 8, mixing=0.3),
        "generated, sparse": datasets.make_network(3000, 30_000, 8, mixing=0.3),
    }
    rows = []
    for name, data in networks.items():
        split = split_in_time(data.events)
        found = np.mean([compare(split, data.labels, seed) for seed in range(N_SEEDS)], axis=0)
        found[:, 3] /= found[0, 3]
        rows.append((name, *("" if np.isnan(a) else f"{a:.3f} → {b:.3f}" for a, b in found.T)))
    header = ["Recall at 10", "By distance alone", "Class F1", "Half-life", "An old classifier"]
    return table(["Network", *header], rows)


if __name__ == "__main__":
    print(run())
