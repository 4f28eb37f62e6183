"""The baselines' losses in plain NumPy, beside the steps that train them. GraRep has none."""

from __future__ import annotations

from collections.abc import Callable

from tne_numba.gradcheck.baselines import hawkes, skipgram, snapshots
from tne_numba.gradcheck.case import Case

CASES: dict[str, Callable[[], list[Case]]] = {
    "deepwalk": skipgram.walk_cases,
    "node2vec": skipgram.walk_cases,
    "line": skipgram.line_cases,
    "tne": snapshots.tne_cases,
    "dynamictriad": snapshots.dynamictriad_cases,
    "htne": hawkes.htne_cases,
    "m2dne": hawkes.m2dne_cases,
}
