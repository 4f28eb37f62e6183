"""Why a pair got its score."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tne_numba.engine.jit import kernel
from tne_numba.forecast import features
from tne_numba.store.event_store import EventStore
from tne_numba.store.index import IndexArrays, degree, leg

# Each part's last column. Parts are shown to the MLP in this order.
PARTS = {
    "baseline": features.SOURCE,
    "source activity": features.TARGET,
    "target activity": features.CONTACTS,
    "shared contacts": features.PAIR,
    "pair history": features.N_FEATURES,
}
_LEGS = np.array(["sent", "received", "both"], dtype=object)


class Explanation(NamedTuple):
    """A score taken apart.

    Attributes:
        score: As `score_links` gives it.
        parts: What each kind of evidence adds to those above it. They sum to the score.
        contacts: The nodes that both ends have met, those with the fewest partners first: what
            each end has done with the contact, how long ago, and the contact's partners.
    """

    score: float
    parts: pd.Series
    contacts: pd.DataFrame

    def __str__(self) -> str:
        parts = self.parts.to_string(float_format="{:+.3f}".format)
        contacts = self.contacts.head(10).to_string(index=False) if len(self.contacts) else ""
        return f"score {self.score:.3f}\n{parts}\n{len(self.contacts)} shared contacts\n{contacts}"


def score_parts(inputs: np.ndarray, score: Callable[[np.ndarray], np.ndarray]) -> pd.Series:
    """Start from two nodes with no history, and add a group of features at a time.

    `inputs` has a row for each direction of the pair that counts toward its score.
    """
    columns = np.arange(features.N_FEATURES)
    totals = [float(score(inputs * (columns < stop)).mean()) for stop in PARTS.values()]
    return pd.Series(np.diff(totals, prepend=0), index=list(PARTS), name="part")


def shared_contacts(store: EventStore, x: int, y: int, time: Any) -> pd.DataFrame:
    """All who have met both x and y before `time`."""
    index = store.index
    both = np.empty(0, dtype=np.int32)
    if x != y and min(x, y) >= 0:
        owner, partner = index.partners(np.array([x, y]))
        both = np.intersect1d(partner[owner == 0], partner[owner == 1])
    found = np.empty((len(both), 5))
    _look_up(index.arrays, int(x), int(y), both.astype(np.int64), time, found)
    known = np.flatnonzero((found[:, 0] >= 0) & (found[:, 2] >= 0))
    known = known[np.argsort(found[known, 4], kind="stable")]
    table = {"contact": store.nodes[both[known]]}
    for end, column in (("source", 0), ("target", 2)):
        age = found[known, column + 1]
        table[f"{end}_link"] = _LEGS[found[known, column].astype(int)]
        table[f"{end}_age"] = pd.to_timedelta(age) if store.clock.dated else age
    return pd.DataFrame({**table, "partners": found[known, 4].astype(np.int64)})


@kernel
def _look_up(
    index: IndexArrays, x: int, y: int, middles: np.ndarray, time: float, found: np.ndarray
) -> None:
    for i, middle in enumerate(middles):
        found[i, 0], found[i, 1] = leg(index, x, middle, time)[:2]
        found[i, 2], found[i, 3] = leg(index, y, middle, time)[:2]
        found[i, 4] = degree(index, middle, time)
