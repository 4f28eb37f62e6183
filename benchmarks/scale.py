"""What ten times the events cost, on the shapes of network that break naive code."""

from __future__ import annotations

import numpy as np
import pandas as pd

import tne_numba as tne
from benchmarks.peer import peak_mb
from benchmarks.tools import duration, in_child, seconds, table
from tne_numba.registry import model_class

SHAPES = {"skewed": 100_000, "star": 10_000, "dense contacts": 100_000, "one pair": 100_000}


def network(shape: str, n_events: int) -> pd.DataFrame:
    time = np.arange(n_events)
    if shape == "star":
        return pd.DataFrame({"source": 0, "target": time + 1, "time": time})
    if shape == "one pair":
        return pd.DataFrame({"source": time % 2, "target": 1 - time % 2, "time": time})
    n_nodes, skew = (n_events // 10, 0.9) if shape == "skewed" else (150, 0.2)
    return tne.datasets.make_network(n_nodes, n_events, skew=skew).events.to_frame()


def fit(name: str, shape: str, n_events: int) -> tuple[float, float]:
    """Seconds to fit, and the memory held before the events were made."""
    model = model_class(name)().fit(network("skewed", 500))
    before = peak_mb()
    events = network(shape, n_events)
    return seconds(lambda: model.fit(events)), before


def run() -> str:
    rows = []
    for name in ("mtne", "bidne", "forecaster"):
        for shape, n_events in SHAPES.items():
            ((time, _), peak), ((time10, _), peak10) = runs = [
                in_child(fit, name, shape, size) for size in (n_events, 10 * n_events)
            ]
            added = " → ".join(f"{peak - before:,.0f}" for (_, before), peak in runs)
            times = f"{duration(time)} → {duration(time10)}", f"{time10 / time:.1f}"
            rows.append((name, shape, f"{n_events:,}", *times, added, f"{peak10 / peak:.1f}"))
    header = ["Model", "Network", "Events", "Time", "Time ×", "MB added", "Peak memory ×"]
    return table(header, rows)
