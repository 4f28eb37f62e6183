"""How many distinct partners a node has had lately."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tne_numba.engine.jit import kernel
from tne_numba.graph.order import chunks
from tne_numba.store.index import RECEIVED, SENT, EventIndex

MAX_EVENTS = 4096  # of a node's latest events in each direction, so many are read


def recent_partners(
    index: EventIndex, nodes: np.ndarray, time: Any, since: Any = None, rate: float = 0.0
) -> np.ndarray:
    """Each node's distinct partners, in either direction, from `since` to strictly before `time`.

    A partner counts exp(−rate · age of its last event). `time` and `since` are one or one a node.
    """
    time = np.full(len(nodes), time)
    since = None if since is None else np.full(len(nodes), since)
    back: Any = slice(None)
    if len(nodes) and (time == time[0]).all() and (since is None or (since == since[0]).all()):
        nodes, back = np.unique(nodes, return_inverse=True)
        time, since = time[: len(nodes)], None if since is None else since[0]
    timelines, bounds = index.timelines, np.empty((len(nodes), 1 + index.directed, 2), np.int64)
    for role in (SENT, RECEIVED)[: 1 + index.directed]:
        start, stop = index.node_entries(nodes, role, time)
        start = start if since is None else index.node_entries(nodes, role, since)[1]
        bounds[:, role, 0], bounds[:, role, 1] = np.maximum(start, stop - MAX_EVENTS), stop
    counts, nodes = np.zeros(len(nodes)), nodes.astype(np.int32)
    with index.scratch() as marks:
        for part in chunks(len(nodes), 4096):
            queries = nodes[part], time[part], bounds[part]
            _count(timelines.time, timelines.label, *queries, float(rate), marks, counts[part])
    return counts[back]


@kernel
def _count(
    times: np.ndarray,
    label: np.ndarray,
    nodes: np.ndarray,
    time: np.ndarray,
    bounds: np.ndarray,
    rate: float,
    marks: np.ndarray,
    counts: np.ndarray,
) -> None:
    """`marks[partner, role]` is what the partner's last event in that role counts."""
    for i in range(len(nodes)):
        for role in range(bounds.shape[1]):
            for entry in range(bounds[i, role, 1] - 1, bounds[i, role, 0] - 1, -1):
                partner = label[entry]
                if marks[partner, role] == 0 and partner != nodes[i]:
                    marks[partner, role] = math.exp(-min(rate * (time[i] - times[entry]), 60.0))
                    counts[i] += max(marks[partner, role] - marks[partner, 1 - role], 0)
        for role in range(bounds.shape[1]):
            for entry in range(bounds[i, role, 0], bounds[i, role, 1]):
                marks[label[entry], role] = 0
