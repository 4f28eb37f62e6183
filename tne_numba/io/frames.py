"""Python objects to `Events`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.graph.clock import Clock
from tne_numba.graph.events import Events
from tne_numba.graph.ids import id_array


def as_events(data: Any, *, directed: bool | None = None, time_unit: str | None = None) -> Events:
    """`Events` from a DataFrame with columns source, target, time and perhaps weight."""
    if isinstance(data, Events):
        return data if directed is None else replace(data, directed=directed).canonical()
    codes, nodes = pd.factorize(pd.concat([data["source"], data["target"]]))
    dated = data["time"].dtype.kind == "M"
    clock = Clock("ns", True) if dated else Clock(time_unit)
    source, target = np.split(codes.astype(np.int32), 2)
    weight = data["weight"].to_numpy(np.float32) if "weight" in data else None
    time = clock.read(data["time"])
    return Events(
        id_array(nodes), source, target, time, weight, directed is not False, clock
    ).canonical()
