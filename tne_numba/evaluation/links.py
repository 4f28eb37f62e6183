"""Link prediction (MTNE's Table 4): as published, and on edges that the model has not seen."""

from __future__ import annotations

import numpy as np
import pandas as pd

from tne_numba.evaluation import pairs
from tne_numba.evaluation.classifier import Scores, cross_validate
from tne_numba.evaluation.split import Split
from tne_numba.graph.events import Events

SAMPLES = 10_000


def links_as_published(vectors: np.ndarray, events: Events, seed: int = 0) -> Scores:
    """Tell 10,000 edges from as many non-edges. `vectors` has a row for each of `events.nodes`.

    The vectors were fitted on these very edges, so this measures reconstruction.
    """
    edges = pairs.edges(events.adjacency())
    return _classify_pairs(vectors, edges, edges, events, seed)


def later_links(vectors: np.ndarray, split: Split, seed: int = 0) -> Scores:
    """Tell pairs first linked after the cut from pairs that are never linked.

    `vectors` were fitted on `split.past`, and have a row for each of its nodes.
    """
    linked = np.union1d(pairs.edges(split.past.adjacency()), split.new)
    return _classify_pairs(vectors, split.new, linked, split.past, seed)


def _classify_pairs(
    vectors: np.ndarray, edges: np.ndarray, linked: np.ndarray, events: Events, seed: int
) -> Scores:
    rng = np.random.default_rng(seed)
    absent = _non_edges(min(SAMPLES, len(edges)), linked, events, rng)
    present = pairs.at_most(len(absent), edges, rng)
    features = pairs.abs_differences(vectors, np.concatenate([absent, present]))
    return cross_validate(features, pairs.two_classes(len(absent)), seed)


def _non_edges(
    count: int, linked: np.ndarray, events: Events, rng: np.random.Generator
) -> np.ndarray:
    """Distinct unlinked pairs, across the sides if there are two; fewer in a very dense network."""
    sources = targets = np.arange(events.n_nodes)
    if events.is_target is not None:
        sources, targets = np.flatnonzero(~events.is_target), np.flatnonzero(events.is_target)
    found = np.empty(0, dtype=np.int64)
    for _ in range(pairs.ATTEMPTS):
        if len(found) >= count:
            break
        first, second = rng.choice(sources, 2 * count), rng.choice(targets, 2 * count)
        drawn = pairs.keys(first, second)[first != second]
        found = pd.unique(np.concatenate([found, drawn[~pairs.among(drawn, linked)]]))
    return found[:count]
