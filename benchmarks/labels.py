"""Predicting missing labels: `NodeClassifier` beside each of its ingredients alone.

python -m benchmarks.labels
"""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.preprocessing import scale

from benchmarks.tools import duration, seconds, table
from tne_numba import MTNE, datasets
from tne_numba.classify.estimator import NodeClassifier

SPLITS = {"dblp": 3, "school": 10, "highschool-2012": 10, "hospital": 10, "workplace-2013": 10}


def diffusion(model: MTNE, known: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Every node's class by label diffusion: ten steps of averaging, with known labels held."""
    links, one_hot = model.events_.adjacency(), np.eye(classes.max() + 1)[classes]
    heat = np.zeros((len(model.nodes_), one_hot.shape[1]))
    for _ in range(10):
        heat[known] = one_hot
        heat = links @ heat / links.sum(axis=1)[:, None]
    return (heat - heat.mean(axis=0)).argmax(axis=1)


def scores(model: MTNE, classes: np.ndarray, share: float, seed: int) -> list[float]:
    """Macro-F1 on the other nodes by vectors, diffusion and the classifier; then its estimate."""
    order = np.random.default_rng(seed).permutation(len(classes))
    known, rest = np.split(order, [round(share * len(classes))])
    vectors, ids = scale(model.embedding_.astype(np.float64)), model.nodes_
    classifier = NodeClassifier(model).fit(ids[known], classes[known])
    guesses = (
        LogisticRegression(max_iter=1000)
        .fit(vectors[known], classes[known])
        .predict(vectors[rest]),
        diffusion(model, known, classes[known])[rest],
        classifier.predict(ids[rest]),
    )
    found = [f1_score(classes[rest], guess, average="macro") for guess in guesses]
    return [*found, classifier.cv_score_]


def run() -> str:
    rows = []
    for name, n_splits in SPLITS.items():
        data, model = datasets.load(name), MTNE()
        fitting = seconds(partial(model.fit, data.events), repeats=2)
        classes = pd.factorize(data.labels.reindex(model.nodes_))[0]
        for share in (0.8, 0.1):
            found = np.array([scores(model, classes, share, seed) for seed in range(n_splits)])
            error = found[:, 2].std(ddof=1) / np.sqrt(n_splits)
            cells = [f"{mean:.3f}" for mean in np.nanmean(found, axis=0)]
            cells[2] += f" ±{error:.3f}"
            known = np.random.default_rng(0).random(len(classes)) < share
            taken = seconds(partial(NodeClassifier(model).fit, model.nodes_[known], classes[known]))
            rows.append((name, f"{share:.0%}", *cells, duration(taken), duration(fitting)))
    header = ["Network", "Known", "Vectors", "Diffusion", "`NodeClassifier`", "Its `cv_score_`"]
    return table([*header, "Its fit", "MTNE's fit"], rows)


if __name__ == "__main__":
    print(run())
