"""Rough CPU seconds of each cell. They decide the order of cells and how many seeds each gets.

They are constants rather than measurements, so that every machine runs the same cells.
"""

from __future__ import annotations

from tne_numba.reproduce.cell import LONGER, Cell
from tne_numba.reproduce.methods import BIDNE_STATIC, NO_TRIADS, variant

# A fit takes the first figure on any network, and the second for each unit of its size.
_FIT = {
    "DeepWalk": (0.1, 5.5),
    "node2vec": (0.1, 6.0),
    "LINE": (0.1, 4.0),
    "GraRep": (0.1, 2.5),
    "TNE": (0.05, 0.5),
    "DynamicTriad": (0.2, 0.8),
    "HTNE": (0.2, 7.0),
    "M2DNE": (0.2, 7.5),
    "MTNE.paper()": (1.0, 65.0),
    "MTNE()": (0.2, 2.5),
    "BiDNE.paper()": (0.3, 1.5),
    "BiDNE()": (0.1, 0.6),
    "Forecaster()": (6.0, 3.0),
    "EdgeBank": (1.2, 1.5),
    "Recency": (0.5, 0.1),
    "Best paths": (3.0, 1.0),
}
_SIZE = {
    "dblp": 1.0,
    "dblp-early": 0.18,
    "digg": 0.8,
    "reality-call": 0.25,
    "fb-messages": 0.25,
    "uci": 0.2,
    "enron": 0.3,
    "wikipedia": 0.6,
    "bitcoin-alpha": 0.1,
    "highschool-2012": 0.1,
    "hospital": 0.1,
    "ia-retweet-pol": 0.8,
    "ia-contacts-dublin": 0.8,
    "ia-facebook": 5.0,
    "academic": 6.0,
}
# The published model searches all of a node's history, which is long where few nodes call much.
_SIZE_FOR = {("MTNE.paper()", "reality-call"): 0.5}
# Tasks that share their work, and that work as a multiple of one fit to the whole network.
_WORK = (
    ({"classification", "links"}, 1.0),
    ({"later-links", "recommendation"}, 0.7),
    ({"longer", "snapshot-longer"}, LONGER),
    ({"snapshots"}, 1.0),
    ({"snapshot-forecast", "snapshot-prediction"}, 1.0),
    ({"closure"}, 2.0),
    ({"streaming"}, 1.0),
    ({"ranking"}, 3.5),
    ({"backtest"}, 1.8),
)
_CLASSIFIED = {
    "classification",
    "longer",
    "links",
    "later-links",
    "snapshots",
    "snapshot-prediction",
}


def expected(cell: Cell) -> float:
    """The cell's fits, and the classifiers that score them."""
    floor, slope = _FIT.get(cell.method, (0.05, 0.05))
    size = _SIZE_FOR.get((cell.method, cell.dataset), _SIZE.get(cell.dataset, 0.01))
    n_fits = sum(work for shared, work in _WORK if not shared.isdisjoint(cell.tasks))
    if cell.experiment == "bidne" and cell.method in BIDNE_STATIC:
        n_fits -= 1  # each snapshot is embedded alone, so both protocols share the fit
    if cell.variant == variant(*NO_TRIADS):
        n_fits *= 0.35
    n_classified = len(_CLASSIFIED.intersection(cell.tasks))
    return n_fits * (floor + slope * size) + n_classified * (0.1 + min(size, 1))
