"""How far the nodes' vectors moved, weighted so that thinly observed nodes cannot lead.

`vectors` holds, for each snapshot, the rows of its active nodes.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tne_numba.graph.snapshots import Snapshots

HALF_WEIGHT = 4  # a node with so many partners in a snapshot counts half
THIN_SHARE = 0.5  # of the weight of a full snapshot, below which drift is shrunk
ENOUGH = 100  # a snapshot of this weight is never thin


def movers(
    graphs: Snapshots, vectors: Sequence[np.ndarray], a: int, b: int, evidence: np.ndarray
) -> pd.DataFrame:
    """Every node seen before snapshot b or by a: node, distance, score; by falling score."""
    known = graphs.n_seen[max(a, b - 1)]
    start, end = np.zeros((2, graphs.n_seen[b], vectors[0].shape[1]), dtype=np.float32)
    placed = np.zeros(len(start), dtype=bool)
    for t in range(b + 1):
        rows = graphs.active(t)
        end[rows] = vectors[t]
        first = rows if t <= a else rows[~placed[rows]]
        start[first], placed[first] = end[first], True
    distance = np.linalg.norm(end[:known] - start[:known], axis=1)
    score = distance * evidence[:known]
    top = np.lexsort((-distance, -score))
    columns = {"node": graphs.events.nodes[top], "distance": distance[top], "score": score[top]}
    return pd.DataFrame(columns)


def drift(graphs: Snapshots, vectors: Sequence[np.ndarray]) -> pd.DataFrame:
    """For each snapshot from 1 on: nodes, distance, relative. See `SnapshotModel.drift`."""
    latest = np.zeros((graphs.events.n_nodes, vectors[0].shape[1]), dtype=np.float32)
    observed = np.zeros(len(latest))  # each node's partners so far, summed over snapshots
    nodes, weight, moved, spread = np.zeros((4, len(graphs)))
    for a, now in enumerate(map(np.asarray, vectors)):
        rows, partners = graphs.active(a), np.diff(graphs.local(a).indptr)
        if not len(rows):
            continue
        support = np.minimum(partners, observed[rows])
        weights = support / (support + HALF_WEIGHT)
        nodes[a], weight[a] = np.count_nonzero(support), weights.sum()
        settled = observed[rows] / (observed[rows] + HALF_WEIGHT)  # the rest is finding its place
        moved[a] = (weights * settled * np.square(now - latest[rows]).sum(axis=1)).sum()
        spread[a] = 2 * now.var(axis=0).sum()
        latest[rows] = now
        observed[rows] += partners
    if weight.any():  # a thin snapshot is filled up with nodes that stand still, as usually spread
        full = np.average(weight, weights=weight)
        missing = np.maximum(min(THIN_SHARE * full, ENOUGH) - weight, 0)
        spread = (weight * spread + missing * np.average(spread, weights=weight)) / (
            weight + missing
        )
        moved /= weight + missing
    relative = np.divide(moved, spread, out=np.zeros_like(moved), where=spread > 0)
    columns = {"nodes": nodes.astype(int), "distance": moved**0.5, "relative": relative**0.5}
    return pd.DataFrame(columns).rename_axis("snapshot").iloc[1:]
