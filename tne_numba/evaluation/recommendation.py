"""Recommendation of new partners (MTNE's Tables 5 and 6)."""

from __future__ import annotations

from typing import Any

import numpy as np

from tne_numba.base.ranking import nearest
from tne_numba.base.recommender import Recommender
from tne_numba.evaluation import pairs
from tne_numba.evaluation.classifier import Scores, TooFewSamplesError
from tne_numba.evaluation.split import Split
from tne_numba.graph.events import Events

TOPS = (5, 10, 15, 20)
MAX_NODES = 20_000  # each is compared with every node, so a larger network is sampled


def recommendation(
    ranker: Any,
    split: Split,
    n_jobs: int | None = 1,
    *,
    max_nodes: int = MAX_NODES,
    scheduler: str | None = None,
) -> Scores:
    """Precision and recall at 5, 10, 15 and 20, averaged over the nodes that gain a partner.

    `ranker` was fitted on `split.past`. It is anything with `recommend`, or vectors with a row
    for each of `split.past.nodes`, which rank by distance. Where a network has two sides, the
    sources are asked. If more than `max_nodes` gain a partner, a fixed sample of them is.
    """
    past = split.past
    gains = np.bincount(np.concatenate(pairs.ends(split.new)), minlength=past.n_nodes)
    asked = np.flatnonzero(gains if past.is_target is None else gains * ~past.is_target)
    if not len(asked):
        raise TooFewSamplesError("no two known nodes are first linked after the cut")
    asked = pairs.at_most(max_nodes, asked, np.random.default_rng(0))
    best = _best_candidates(ranker, split, asked, n_jobs, scheduler)
    offered = pairs.keys(asked[:, None], best).ravel()
    hits = (pairs.among(offered, split.new).reshape(best.shape) & (best >= 0)).astype(np.int64)
    scores = {}
    for k in TOPS:
        found = hits[:, :k].sum(axis=1)
        scores[f"precision@{k}"] = float(found.mean() / k)
        scores[f"recall@{k}"] = float((found / gains[asked]).mean())
    return scores


def _best_candidates(
    ranker: Any, split: Split, asked: np.ndarray, n_jobs: int | None, scheduler: str | None
) -> np.ndarray:
    """A row of candidates for each asked node, best first; -1 where there is none."""
    past, k = split.past, max(TOPS)
    if isinstance(ranker, np.ndarray):
        linked = past.adjacency()
        return nearest(ranker, asked, k, exclude=linked, allowed=past.is_target, n_jobs=n_jobs)[0]
    return top_candidates(ranker, past, asked, k, new_only=True, scheduler=scheduler)


def top_candidates(
    model: Any, events: Events, asked: np.ndarray, k: int, new_only: bool, scheduler: str | None
) -> np.ndarray:
    """What `model.recommend` lists for each asked row of `events.nodes`, as such rows, or -1."""
    options = {"scheduler": scheduler} if isinstance(model, Recommender) else {}
    table = model.recommend(events.nodes[asked], k=k, new_only=new_only, **options)
    best = np.full((len(asked), k), -1)
    row = np.searchsorted(asked, events.index.rows(table["node"]))
    best[row, table["rank"].to_numpy() - 1] = events.index.rows(table["candidate"])
    return best
