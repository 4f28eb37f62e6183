"""Rough CPU seconds of each cell. They decide the order of cells and how many seeds each gets.

They are constants rather than measurements, so that every machine runs the same cells.
"""

from __future__ import annotations

from tne_numba.reproduce.cell import Cell

# A fit takes the first figure on any network, and the second for each unit of its size.
_FIT = {
    "DeepWalk": (0.1, 5.0),
    "node2vec": (0.1, 6.0),
    "LINE": (0.1, 3.0),
    "GraRep": (0.1, 8.0),
    "TNE": (0.1, 3.0),
    "DynamicTriad": (0.1, 5.0),
    "HTNE": (0.3, 8.0),
    "M2DNE": (0.3, 10.0),
    "MTNE.paper()": (1.2, 7.0),
    "MTNE()": (2.0, 7.0),
    "BiDNE.paper()": (0.3, 2.0),
    "BiDNE()": (0.3, 2.0),
    "Forecaster()": (2.5, 10.0),
    "EdgeBank": (0.5, 1.0),
}
_SIZE = {
    "dblp": 1.0,
    "digg": 0.7,
    "reality-call": 0.2,
    "fb-messages": 0.15,
    "uci": 0.2,
    "enron": 0.2,
    "bitcoin-alpha": 0.1,
    "ia-retweet-pol": 0.5,
    "ia-contacts-dublin": 0.5,
    "ia-facebook": 4.0,
    "academic": 5.0,
}
_FITS = (
    {"classification", "links", "attention"},
    {"later-links", "recommendation"},
    {"snapshots"},
    {"snapshot-forecast"},
    {"streaming"},
)


def expected(cell: Cell) -> float:
    """The cell's fits, and a little for each task."""
    floor, slope = _FIT.get(cell.method, (0.0, 0.5))
    size = _SIZE.get(cell.dataset, 0.01)
    n_fits = sum(not shared.isdisjoint(cell.tasks) for shared in _FITS)
    return n_fits * (floor + slope * size) + len(cell.tasks) * (0.1 + 0.2 * size)
