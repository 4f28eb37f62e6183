"""What ten times the events or the nodes cost, on the shapes of network that break naive code."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

import tne_numba as tne
from benchmarks.tools import duration, in_child, seconds, table
from tne_numba.registry import model_class

SHAPES = {"skewed": 300_000, "star": 50_000, "dense contacts": 100_000, "one pair": 100_000}


def network(shape: str, n_events: int) -> pd.DataFrame:
    time = np.arange(n_events)
    if shape == "star":
        return pd.DataFrame({"source": 0, "target": time + 1, "time": time})
    if shape == "one pair":
        return pd.DataFrame({"source": time % 2, "target": 1 - time % 2, "time": time})
    n_nodes, skew = (n_events // 10, 0.9) if shape == "skewed" else (150, 0.2)
    return tne.datasets.make_network(n_nodes, n_events, skew=skew).events.to_frame()


def fits(name: str, shape: str) -> list[float]:
    """Seconds to fit for three epochs, to the shape's events and to ten times as many."""
    few = {"max_samples": 10_000} if name == "forecaster" else {}
    model = model_class(name)(n_epochs=3, **few).fit(network("skewed", 500))
    small, large = (network(shape, times * SHAPES[shape]) for times in (1, 10))
    return [seconds(lambda: model.fit(small), 2), seconds(lambda: model.fit(large))]


def training() -> str:
    rows = []
    for name, shape in product(("mtne", "bidne", "forecaster"), SHAPES):
        times, peak = in_child(fits, name, shape)
        rows.append((name, shape, f"{SHAPES[shape]:,}", *growth(times), f"{peak:,.0f}"))
        print(rows[-1], flush=True)
    return table(["Model", "Network", "Events", "Time", "Time ×", "Peak MB"], rows)


def growth(times: list[float]) -> tuple[str, str]:
    return " → ".join(map(duration, times)), f"{times[1] / times[0]:.1f}"


def ask_all(ask: Callable[..., pd.DataFrame], nodes: np.ndarray) -> tuple[float, float]:
    """Seconds to ask about every node, and the share of the exact top ten that a sample got."""
    sample, found = np.random.default_rng(0).choice(nodes, 100, replace=False), []
    exact = ask(sample, exact=True)[["node", "candidate"]]
    taken = seconds(lambda: found.append(ask()))
    return taken, len(exact.merge(found[0])) / len(exact)


def asking() -> str:
    results: dict[str, list[tuple[float, float]]] = {}
    for n_nodes in (20_000, 200_000):
        events = tne.datasets.make_network(n_nodes, 15 * n_nodes, 20, random_state=5).events
        mtne, bidne, forecaster = (m().fit(events) for m in (tne.MTNE, tne.BiDNE, tne.Forecaster))
        for name, ask in {
            "MTNE's `most_similar`": mtne.most_similar,
            "MTNE's `recommend`": partial(mtne.recommend, new_only=True),
            "Bi-DNE's `recommend`": partial(bidne.recommend, new_only=True),
            "The forecaster's `recommend`": partial(forecaster.recommend, new_only=True),
        }.items():
            results.setdefault(name, []).append(ask_all(ask, events.nodes))
            print(name, results[name], flush=True)
    rows = [
        (name, *growth([time for time, _ in runs]), " → ".join(f"{r:.0%}" for _, r in runs))
        for name, runs in results.items()
    ]
    return table(["All of 20,000 → 200,000 nodes", "Time", "Time ×", "Of the exact top ten"], rows)


def small_snapshots() -> str:
    events = tne.datasets.make_network(300, 40_000).events.to_frame()
    events["time"] = np.arange(len(events))
    taken = seconds(lambda: tne.BiDNE(snapshots=2000).fit(events))
    return f"Bi-DNE fits 2,000 snapshots of 20 events each in {duration(taken)}."


def run() -> str:
    return "\n\n".join(part() for part in (training, asking, small_snapshots))
