"""Runs one tool in that tool's own environment: python peer.py TOOL SETTINGS_JSON FOLDER.

Each tool takes the events of a FOLDER/*/events.npy and returns its training call. A peer builds its
graph off the clock; ours is timed from the DataFrame.
"""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Fit = Callable[[], tuple[Any, np.ndarray]]  # gives the ids and their vectors
DIMENSIONS = 64


def distinct_pairs(events: np.ndarray) -> np.ndarray:
    return np.unique(np.sort(events[:, :2], axis=1), axis=0)


def grape(events: np.ndarray, folder: Path, **settings: Any) -> Fit:
    import pandas as pd
    from ensmallen import Graph, models

    edges = pd.DataFrame(distinct_pairs(events).astype(str), columns=["subject", "object"])
    graph = Graph.from_pd(edges_df=edges, directed=False)
    model = models.FirstOrderLINE(embedding_size=DIMENSIONS, verbose=False, **settings)
    names = graph.get_node_names()
    return lambda: (names, model.fit_transform(graph))


def pecanpy(events: np.ndarray, folder: Path, **settings: Any) -> Fit:
    from pecanpy.pecanpy import FirstOrderUnweighted

    np.savetxt(folder / "pairs.edg", distinct_pairs(events), "%d", delimiter="\t")
    graph = FirstOrderUnweighted(p=1, q=1, workers=len(os.sched_getaffinity(0)))
    graph.read_edg(str(folder / "pairs.edg"), weighted=False, directed=False)
    return lambda: (graph.nodes, graph.embed(dim=DIMENSIONS, **settings))


def pycleora(events: np.ndarray, folder: Path, **settings: Any) -> Fit:
    from pycleora import SparseMatrix, embed

    lines = (f"{a} {b}" for a, b in events[:, :2].tolist())
    graph = SparseMatrix.from_iterator(lines, "complex::reflexive::node")
    return lambda: (graph.entity_ids, embed(graph, DIMENSIONS, **settings))


def sknetwork(events: np.ndarray, folder: Path, method: str, **settings: Any) -> Fit:
    from scipy import sparse
    from sknetwork import embedding

    nodes, ends = np.unique(events[:, :2], return_inverse=True)
    graph = sparse.csr_matrix((np.ones(len(events)), ends.reshape(-1, 2).T), (len(nodes),) * 2)
    graph = (graph + graph.T).sqrt()
    model = getattr(embedding, method)(n_components=DIMENSIONS, **settings)
    return lambda: (nodes, model.fit_transform(graph))


def start(events: np.ndarray, folder: Path) -> Fit:
    """MTNE without any SGD: its start by neighbour averaging, and its smoothing."""
    import pandas as pd

    from tne_numba import MTNE, as_events
    from tne_numba.engine import random_rows
    from tne_numba.engine.averaging import averaging_weights, smooth, spread_out
    from tne_numba.engine.workers import Workers

    frame, defaults = pd.DataFrame(events, columns=["source", "target", "time"]), MTNE()

    def fit() -> tuple[Any, np.ndarray]:
        events = as_events(frame).without_loops()
        graph, vectors = averaging_weights(events.adjacency()), random_rows(events.n_nodes, 64, 0)
        with Workers(-1) as workers:
            vectors = spread_out(vectors, graph, defaults.init_passes, workers)
            return events.nodes, smooth(vectors, graph, defaults.smoothing, workers)

    return fit


def tne(events: np.ndarray, folder: Path, model: str, **settings: Any) -> Fit:
    import pandas as pd

    from tne_numba.registry import model_class

    frame = pd.DataFrame(events, columns=["source", "target", "time"])
    estimator = model_class(model)(n_components=DIMENSIONS, **settings)
    estimator.fit(frame[:300])  # loads the compiled kernels
    return lambda: (estimator.fit(frame).nodes_, estimator.embedding_)


def peak_mb() -> float:
    """The most memory that this process has held."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def main(tool: str, settings: str, where: str) -> None:
    prepare = {f.__name__: f for f in (grape, pecanpy, pycleora, sknetwork, start, tne)}[tool]
    seconds = {}
    for folder in Path(where).iterdir():
        fit = prepare(np.load(folder / "events.npy"), folder, **json.loads(settings))
        times: list[float] = []
        while len(times) < 3 and sum(times) < 3:
            began = time.perf_counter()
            nodes, vectors = fit()
            times.append(time.perf_counter() - began)
        np.savez(folder / "vectors.npz", nodes=np.array(nodes).astype(np.int64), vectors=vectors)
        seconds[folder.name] = min(times)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
