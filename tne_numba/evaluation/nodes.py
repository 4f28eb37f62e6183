"""Node classification (MTNE's Table 3)."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.evaluation.classifier import Scores, cross_validate
from tne_numba.graph.ids import NodeIndex, id_array


def node_classification(vectors: np.ndarray, nodes: Any, labels: Any, seed: int = 0) -> Scores:
    """Macro precision, recall and F1 of telling each node's label from its vector.

    `vectors` has a row for each of `nodes`. `labels` is a Series or dict by id; nodes without a
    label, and labels without a node, are left out.
    """
    rows, classes = labelled_rows(nodes, labels)
    return cross_validate(vectors[rows], classes, seed)


def labelled_rows(nodes: Any, labels: Any) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the nodes that have a label, and their classes as 0, 1, 2, …"""
    if not isinstance(labels, pd.Series | dict):
        raise InputError(f"labels must be a Series or dict by id, not a {type(labels).__name__}")
    labels = pd.Series(labels).dropna()
    found = NodeIndex(id_array(nodes)).find(labels.index)
    rows, first = np.unique(found[found >= 0], return_index=True)
    if not len(rows):
        raise InputError("no label belongs to a node of the network; do both use the same ids?")
    if len(rows) < (found >= 0).sum():
        raise InputError("some node has more than one label")
    classes, names = pd.factorize(labels.to_numpy()[found >= 0][first])
    if len(names) > max(len(rows) / 2, 2):
        raise InputError(f"{len(names):,} different labels on {len(rows):,} nodes are not classes")
    return rows, classes
