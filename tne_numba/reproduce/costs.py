"""Rough CPU seconds of each cell. They decide the order of cells and how many seeds each gets.

They are constants rather than measurements, so that every machine runs the same cells.
"""

from __future__ import annotations

from tne_numba.reproduce.cell import Cell
from tne_numba.reproduce.methods import BIDNE_STATIC

# A fit takes the first figure on any network, and the second for each unit of its size.
_FIT = {
    "DeepWalk": (0.1, 5.0),
    "node2vec": (0.1, 5.5),
    "LINE": (0.1, 3.5),
    "GraRep": (0.1, 2.5),
    "TNE": (0.05, 0.5),
    "DynamicTriad": (0.1, 0.6),
    "HTNE": (0.2, 6.5),
    "M2DNE": (0.2, 7.0),
    "MTNE.paper()": (3.0, 14.0),
    "MTNE()": (1.5, 4.5),
    "BiDNE.paper()": (0.5, 1.0),
    "BiDNE()": (0.5, 1.3),
    "Forecaster()": (2.5, 10.0),
    "EdgeBank": (0.6, 1.5),
}
_SIZE = {
    "dblp": 1.0,
    "digg": 0.8,
    "reality-call": 0.25,
    "fb-messages": 0.25,
    "uci": 0.2,
    "enron": 0.3,
    "bitcoin-alpha": 0.1,
    "highschool-2012": 0.1,
    "hospital": 0.1,
    "ia-retweet-pol": 1.0,
    "ia-contacts-dublin": 1.2,
    "ia-facebook": 5.0,
    "academic": 6.0,
}
# The published model searches all of a node's history, which is long where few nodes call much.
_SIZE_FOR = {("MTNE.paper()", "reality-call"): 1.4}
_SHARED_FITS = (
    {"classification", "links", "attention"},
    {"later-links", "recommendation"},
    {"snapshots"},
    {"snapshot-forecast"},
    {"streaming"},
)


def expected(cell: Cell) -> float:
    """The cell's fits, and a little for each task."""
    floor, slope = _FIT.get(cell.method, (0.0, 0.05))
    size = _SIZE_FOR.get((cell.method, cell.dataset), _SIZE.get(cell.dataset, 0.01))
    n_fits = sum(not shared.isdisjoint(cell.tasks) for shared in _SHARED_FITS)
    if cell.experiment == "bidne" and cell.method in BIDNE_STATIC:
        n_fits = 1  # each snapshot is embedded alone, so both protocols share the fit
    if cell.experiment == "streaming":
        slope *= 0.4  # it fits less, and ranks no whole network
    return n_fits * (floor + slope * size) + len(cell.tasks) * (0.05 + 0.3 * min(size, 1))
