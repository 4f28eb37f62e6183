"""A network together with what is known about it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tne_numba.graph.events import Events


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """What `load` and `make_network` return.

    Attributes:
        name: The name that `load` takes, or "generated".
        events: The network, ready for `fit`.
        labels: Each node's class by id, or None. In a generated network, its first community.
        snapshots: The `snapshots` parameter that gives the published cut, or None.
        stride: The `stride` parameter that goes with it.
        citation: Whom to credit.
        licence: The terms under which the data were published.
        stands_in_for: The paper's data set that this one replaces, or None.
        switched: In a generated network, the new community of each node that switches, by id.
        switch_time: When those nodes switch, in the time of `events`.
        event_labels: Each event's class, in the order of `events`, or None.
    """

    name: str
    events: Events
    labels: pd.Series | None = None
    snapshots: int | str | None = None
    stride: int | str | None = None
    citation: str = ""
    licence: str = ""
    stands_in_for: str | None = None
    switched: pd.Series | None = None
    switch_time: int | pd.Timestamp | None = None
    event_labels: np.ndarray | None = None

    def __repr__(self) -> str:
        classes = "" if self.labels is None else f", {self.labels.nunique()} classes"
        size = f"{len(self.events):,} events among {self.events.n_nodes:,} nodes{classes}"
        lines = [
            f"{self.name}: {size}",
            self.stands_in_for and f"Stands in for {self.stands_in_for}",
            self.citation and f"Cite: {self.citation}",
            self.licence and f"Licence: {self.licence}",
        ]
        return "\n  ".join(filter(None, lines))
