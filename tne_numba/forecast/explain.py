"""Why pairs got their scores."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tne_numba.forecast.features import GROUPS, N_FEATURES
from tne_numba.store.event_store import EventStore
from tne_numba.store.index import MET, EventIndex
from tne_numba.store.timelines import ranges

PARTS = ("baseline", *GROUPS)
_LINKS = np.array(["", "sent", "received", "both"], dtype=object)


class Explanation(NamedTuple):
    """The scores of one pair or of many, taken apart.

    Attributes:
        score: As `score_links` gives it: a number, or an array for many pairs.
        parts: What each kind of evidence adds to those before it; they sum to the score. A
            Series, or for many pairs a DataFrame with a row for each.
        contacts: The nodes that both ends have met, those with the fewest partners first: what
            each end has done with the contact, how long ago, and the contact's partners. For many
            pairs, the column `pair` holds the pair's position.
    """

    score: Any
    parts: pd.Series | pd.DataFrame
    contacts: pd.DataFrame

    def __str__(self) -> str:
        contacts = self.contacts.head(10).to_string(index=False) if len(self.contacts) else ""
        contacts = f"{len(self.contacts)} shared contacts\n{contacts}"
        signed = "{:+.3f}".format
        if isinstance(self.parts, pd.Series):
            return (
                f"score {self.score:.3f}\n{self.parts.to_string(float_format=signed)}\n{contacts}"
            )
        parts = self.parts.assign(score=self.score).to_string(float_format=signed, max_rows=20)
        return f"{parts}\n{contacts}"

    def first(self) -> Explanation:
        """The explanation of many pairs, of which there is one, as that of a single pair."""
        parts = self.parts.iloc[0].rename("part")
        return Explanation(float(self.score[0]), parts, self.contacts.drop(columns="pair"))


def running_scores(inputs: np.ndarray, score: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """A column for each of `PARTS`: the score with the features of it and the earlier parts."""
    shown = inputs.copy()
    shown[:, :N_FEATURES] = 0
    totals = [score(shown)]
    for columns in GROUPS.values():
        shown[:, columns] = inputs[:, columns]
        totals.append(score(shown))
    return np.column_stack(totals)


def shared_contacts(
    store: EventStore, x: np.ndarray, y: np.ndarray, time: np.ndarray
) -> pd.DataFrame:
    """For each pair of rows, all who have met both ends before its time."""
    index = store.index
    of_x, of_y = (np.array(index.node_entries(end, MET, time)) for end in (x, y))
    start, stop = np.where(of_x[1] - of_x[0] <= of_y[1] - of_y[0], of_x, of_y)
    pair, entry = ranges(start, np.where(x == y, start, stop))
    middle, time = index.timelines.label[entry], time[pair]
    table = {"pair": pair, "contact": store.nodes[middle]}
    shared = np.ones(len(pair), bool)
    for name, end in (("source", x[pair]), ("target", y[pair])):
        link, age = _link(index, end, middle, time)
        shared &= (link > 0) & (middle != end)
        table[f"{name}_link"] = _LINKS[link]
        table[f"{name}_age"] = pd.to_timedelta(age) if store.clock.dated else age.astype(float)
    start, stop = index.node_entries(middle, MET, time)
    contacts = pd.DataFrame({**table, "partners": stop - start})[shared]
    return contacts.sort_values(["pair", "partners"], ignore_index=True)


def _link(
    index: EventIndex, x: np.ndarray, y: np.ndarray, time: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What x has done with y, as a position in `_LINKS`, and the age of their last event."""
    link, last = np.zeros(len(x), int), index.times[0]
    for bit, ends in ((1, (x, y)), (2, (y, x))):
        start, stop = index.pair_entries(*ends, time)
        link += bit * (stop > start)
        latest = index.timelines.time.take(stop - 1, mode="clip")
        last = np.where(stop > start, np.maximum(last, latest), last)
    return link, time - last
