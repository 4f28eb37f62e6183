"""What a fitted Bi-DNE expects of the next snapshot: which triads close, and how many new edges."""

from __future__ import annotations

import logging
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.base.embedding import Ids
from tne_numba.base.params import whole
from tne_numba.base.snapshot import SnapshotModel
from tne_numba.bidne.closure_forecast import ClosureForecast
from tne_numba.bidne.growth import Growth
from tne_numba.bidne.growth_forecast import blended_forecast, is_unfinished, law_forecast
from tne_numba.bidne.settings import Settings
from tne_numba.bidne.training import Trained
from tne_numba.errors import InputError

_LOG = logging.getLogger("tne_numba")


class Outlook(SnapshotModel):
    """The methods of `BiDNE` that look one snapshot ahead.

    Each asks about the snapshot after `snapshot`, by default the one still to come. A causal model
    reads nothing later, so one fit answers for every step. With `raw`, the answer is the published
    formula's alone.
    """

    _trained: list[Trained]
    _growth: Growth

    def closure_proba(
        self, sources: Ids, targets: Ids, snapshot: Any = -1, raw: bool = False
    ) -> np.ndarray:
        """The probability that each open pair is linked in the next snapshot.

        A pair is open if it is unlinked in `snapshot` and has a common neighbour there. Any other
        pair gets NaN.
        """
        forecast = self._closure_forecast(snapshot)
        i, j = (self.graphs_.local_rows(forecast.a, self._rows(ids)) for ids in (sources, targets))
        if len(i) != len(j):
            raise InputError(f"there are {len(i):,} sources and {len(j):,} targets")
        asked = np.flatnonzero((i >= 0) & (j >= 0) & (i != j) & (forecast.pairs.entry(i, j) < 0))
        count, chance = (forecast.raw if raw else forecast.calibrated())(i[asked], j[asked])
        result = np.full(len(i), np.nan)
        result[asked[count > 0]] = chance[count > 0]
        return result

    def closing_triads(
        self, nodes: Ids | None = None, k: int = 10, snapshot: Any = -1, raw: bool = False
    ) -> pd.DataFrame:
        """The k open pairs most likely to close: source, target, common_neighbours, probability.

        With `nodes`, only pairs whose source is one of those are listed. A bipartite network has
        none, as its open pairs lie within one side.
        """
        whole(1).check("k", k)
        forecast, rows = self._closure_forecast(snapshot), None
        if nodes is not None:
            rows = np.setdiff1d(self.graphs_.local_rows(forecast.a, self._rows(nodes)), [-1])
        best: list[Any] = [np.empty(0, kind) for kind in (int, int, int, float)]
        if self.events_.is_target is not None:
            _LOG.warning("a bipartite network has no triads to close: recommend partners instead")
        else:
            score = forecast.raw if raw else forecast.calibrated()
            for i, j in forecast.pairs.listed(rows):
                both = list(map(np.append, best, (i, j, *score(i, j))))
                top = np.argsort(-both[3], kind="stable")[:k]
                best = [column[top] for column in both]
        source, target = (self.nodes_[forecast.nodes[end]] for end in best[:2])
        columns = {"common_neighbours": best[2].astype(int), "probability": best[3]}
        return pd.DataFrame({"source": source, "target": target, **columns})

    def forecast_growth(self, snapshot: Any = -1, raw: bool = False) -> float:
        """How many pairs that were never linked before are expected in the next snapshot."""
        a, forecast = self.snapshot_number(snapshot), law_forecast if raw else blended_forecast
        return forecast(self.graphs_, self._trained, self._growth, Settings.of(self), a)

    def _closure_forecast(self, snapshot: Any) -> ClosureForecast:
        a = self.snapshot_number(snapshot)
        if is_unfinished(self.graphs_, a):
            _LOG.warning(
                "the last snapshot is unfinished, so many of its open pairs are missing; "
                "--after -2 (snapshot=-2 in Python) looks ahead from the one before"
            )
        return ClosureForecast(self.graphs_, self._trained, Settings.of(self), a)
