"""The user's ids and labels, checked and turned into rows and class numbers."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tne_numba.errors import InputError
from tne_numba.graph.ids import NodeIndex, id_array


def id_column(X: Any) -> np.ndarray:
    """The ids in a list, or in a table of one column."""
    if isinstance(X, list) and X and isinstance(X[0], list):
        X = np.array(X, dtype=object)
    if isinstance(X, pd.DataFrame | np.ndarray) and X.ndim > 1:
        if X.shape[1:] != (1,):
            raise InputError(f"X must be one column of node ids, not of shape {X.shape}")
        X = np.asarray(X)
    return id_array(X)


class KnownLabels(NamedTuple):
    """The labels that belong to nodes of the network."""

    rows: np.ndarray  # sorted
    classes: np.ndarray  # 0, 1, 2, …
    names: np.ndarray  # the label of each class
    n_absent: int  # how many labels had an id that is not a node


def known_labels(index: NodeIndex, X: Any, y: Any) -> KnownLabels:
    """Check the labels `y` of the ids `X`, and leave out missing ones."""
    ids, given = id_column(X), y if isinstance(y, np.ndarray) else np.asarray(y, dtype=object)
    if given.shape not in ((len(ids),), (len(ids), 1)):
        raise InputError(f"y must hold one label for each of {len(ids):,} ids, not {given.shape}")
    labels, rows = pd.Series(given.ravel()), index.find(ids)
    if len(rows) and (rows < 0).all():
        raise InputError("no label belongs to a node of the network; do both use the same ids?")
    given_label = labels.notna().to_numpy()
    kept = given_label & (rows >= 0)
    labels = labels[kept].infer_objects()
    if labels.dtype.kind == "f" and (labels % 1 != 0).any():
        raise InputError("the labels are fractions, not classes: group them first")
    classes, names = pd.factorize(labels.to_numpy(), sort=True)
    if len(names) < 2:
        raise InputError(f"the labels of the network's nodes need two classes, not {len(names)}")
    if len(names) > max(len(classes) / 2, 100):
        raise InputError(f"{len(names):,} labels on {len(classes):,} nodes are not classes")
    known, classes = np.unique([rows[kept], classes], axis=1)
    if len(twice := known[1:][np.diff(known) == 0]):
        raise InputError(f"the node {str(index.nodes[twice[0]])!r} has more than one label")
    return KnownLabels(known, classes, names, int(np.sum(given_label & ~kept)))
