"""How well MTNE's intensity recommends new partners, beside simple rules.

python -m benchmarks.mtne_links
"""

from __future__ import annotations

from typing import Any

import numpy as np

from benchmarks.tools import table
from tne_numba import MTNE, datasets
from tne_numba.baselines.untrained import Activity, AdamicAdar, ThreeStepPaths
from tne_numba.evaluation.recommendation import recommendation
from tne_numba.evaluation.split import Split, split_in_time

NETWORKS = ("school", "dblp", "digg", "fb-messages", "reality-call", "wikipedia")


def recall(ranker: Any, split: Split) -> float:
    return 100 * recommendation(ranker, split, n_jobs=-1)["recall@10"]


def recalls(split: Split, **params: Any) -> list[float]:
    """The table's columns. In a bipartite network, three-step paths stand for Adamic-Adar."""
    shared = AdamicAdar() if split.past.is_target is None else ThreeStepPaths()
    rules = [rule.fit(split.past) for rule in (shared, Activity())]
    model, plain = (MTNE(**params, **more).fit(split.past) for more in ({}, {"max_triads": 0}))
    return [recall(ranker, split) for ranker in (*rules, model.embedding_, plain, model)]


def run() -> str:
    rows, ratios = [], []
    for name in NETWORKS:
        split = split_in_time(datasets.load(name).events)
        seeds = range(5 if split.past.n_nodes < 1000 else 1)
        found = np.mean([recalls(split, random_state=seed) for seed in seeds], axis=0)
        ratios.append(found[-1] / found[:2].max())
        rows.append((name, *(f"{value:.2f}" for value in found), f"{ratios[-1]:.2f}"))
    rows.append(("Geometric mean", *[""] * 5, f"{np.exp(np.log(ratios).mean()):.2f}"))
    header = ["Network", "Adamic-Adar", "Activity", "Distance", "`max_triads=0`", "`MTNE()`"]
    return table([*header, "Over the better rule"], rows)


if __name__ == "__main__":
    print(run())
