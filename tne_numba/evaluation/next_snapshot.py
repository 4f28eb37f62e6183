"""What Bi-DNE's two extra terms model, on held-out snapshots: triadic closure, and growth."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import sparse
from sklearn.metrics import roc_auc_score

from tne_numba.evaluation import pairs
from tne_numba.evaluation.classifier import Scores, TooFewSamplesError
from tne_numba.evaluation.metrics import average_precision
from tne_numba.evaluation.steps import Steps

HELD_OUT_STEPS = 3
SAMPLES = 5000  # pairs of each class, at each step
# From the number of a snapshot and pairs' keys, a score for each pair.
PairScores = Callable[[int, np.ndarray], np.ndarray]


def closure(score: PairScores, steps: Steps, seed: int = 0) -> Scores:
    """ROC AUC and average precision of telling open pairs that close from as many that do not.

    A pair is open at snapshot a if it is unlinked there and has a common neighbour. It closes if
    it is linked in a+1. Each figure is the mean over the last three steps that have enough pairs.
    """
    rng, found = np.random.default_rng(seed), []
    for a in _forecast_from(steps):
        graph = _binary(steps.graphs[a])
        gained = steps.changes[0][a]
        closing = pairs.at_most(SAMPLES, gained[_common(graph, gained).sum(axis=1) > 0], rng)
        if len(closing) < pairs.MIN_SAMPLES:
            continue
        staying = _open_pairs(len(closing), graph, np.union1d(*steps.edges[a : a + 2]), rng)
        if len(staying) >= pairs.MIN_SAMPLES:
            closing = pairs.at_most(len(staying), closing, rng)
            scores = score(a, np.concatenate([staying, closing]))
            auc = roc_auc_score(pairs.two_classes(len(closing)), scores)
            found.append((auc, average_precision(*np.split(scores, 2)[::-1])))
    if not found:
        raise TooFewSamplesError(f"fewer than {pairs.MIN_SAMPLES} open pairs close at each step")
    return dict(zip(("auc", "ap"), np.mean(found, axis=0).tolist(), strict=True))


def growth(forecast: Callable[[int], float], steps: Steps) -> Scores:
    """The absolute error of `forecast(a)`, the number of never-seen pairs in snapshot a+1.

    It is summed over the last three steps, and divided by their true total.
    """
    chosen = _forecast_from(steps)
    true = steps.new_pairs[np.add(chosen, 1)] if chosen else np.zeros(1)
    if not true.any():
        raise TooFewSamplesError("it needs three snapshots, and new pairs in the last ones")
    error = np.abs(np.array([forecast(a) for a in chosen]) - true)
    return {"relative_error": float(error.sum() / true.sum())}


def adamic_adar(steps: Steps, a: int, keys: np.ndarray, cumulative: bool = False) -> np.ndarray:
    """The pairs' Adamic-Adar index in snapshot a, or in the union of all snapshots up to a."""
    earlier = range(a) if cumulative else ()
    graph = _binary(sum((steps.graphs[b] for b in earlier), steps.graphs[a]))
    return _common(graph, keys) @ (1 / np.log(np.maximum(np.diff(graph.indptr), 2)))


def _forecast_from(steps: Steps) -> range:
    """A model needs two snapshots to have seen any change."""
    return range(max(1, len(steps) - 1 - HELD_OUT_STEPS), len(steps) - 1)


def _binary(graph: sparse.csr_array) -> sparse.csr_array:
    return (graph > 0).astype(np.float32)


def _common(graph: sparse.csr_array, keys: np.ndarray) -> sparse.csr_array:
    """A row for each pair, which marks its common neighbours."""
    low, high = pairs.ends(keys)
    return graph[low] * graph[high]


def _open_pairs(
    count: int, graph: sparse.csr_array, linked: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A uniform sample of the pairs that have a common neighbour and are not `linked`.

    Two-step paths are drawn uniformly, and one is kept with probability 1 / (paths of its pair).
    """
    degree = np.diff(graph.indptr).astype(np.int64)
    found = np.empty(0, dtype=np.int64)
    for _ in range(pairs.ATTEMPTS):
        if len(found) >= count:
            break
        middle = rng.choice(len(degree), 2 * count, p=degree**2 / (degree**2).sum())
        entries = graph.indptr[middle] + rng.integers(degree[middle], size=(2, len(middle)))
        first, second = graph.indices[entries]
        drawn = pairs.keys(first, second)[first != second]
        drawn = drawn[~pairs.among(drawn, linked)]
        found = np.union1d(found, drawn[rng.random(len(drawn)) * _common(graph, drawn).sum(1) < 1])
    return pairs.at_most(count, found, rng)
