"""Every estimator in a quick setting, and one network to try them on."""

import hashlib
from functools import cache

import numpy as np

from tne_numba.base.embedding import EmbeddingModel
from tne_numba.datasets import make_network
from tne_numba.registry import MODELS, model_class

NAMES = [*MODELS, "mtne-paper", "bidne-paper"]
EMBEDDERS = [n for n in NAMES if issubclass(model_class(n.partition("-")[0]), EmbeddingModel)]
UPDATABLE = ["mtne", "bidne", "forecaster"]


def make(name, **params):
    name, _, preset = name.partition("-")
    model = model_class(name).paper() if preset else model_class(name)()
    quick = {"n_components": 12, "n_epochs": 2, "n_jobs": 1, "snapshots": 3}
    return model.set_params(**{k: v for k, v in quick.items() if k in model.get_params()} | params)


@cache
def _network():
    frame = make_network(n_nodes=150, n_events=8000, n_communities=3).events.to_frame()
    frame[["source", "target"]] = "n" + frame[["source", "target"]].astype(str)
    frame["time"] = (frame["time"].rank(method="dense") // 2).astype(np.int64)
    return frame


def network():
    """Large enough to be cut into blocks."""
    return _network().copy()


def answers(model):
    """A digest of what a fitted model tells its user."""
    table = model.to_frame() if isinstance(model, EmbeddingModel) else model.recommend(k=3)
    return hashlib.sha256(table.select_dtypes("floating").to_numpy().tobytes()).hexdigest()
