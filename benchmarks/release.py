"""This tree beside version 0.1.0, in one run. Each measurement is code that both versions run."""

from __future__ import annotations

import os
import tempfile
from itertools import product
from typing import Any

import numpy as np

import tne_numba as tne
from benchmarks.tools import duration, in_child, plain_frame, seconds, table
from tne_numba.cli import main
from tne_numba.registry import model_class

NETWORKS = ("dblp", "academic", "ia-facebook", "enron")


def default_fit(name: str, dataset: str) -> tuple[Any, Any]:
    """A model with its kernels loaded, and the events: a plain frame, or a list of snapshots."""
    data = tne.datasets.load(dataset)
    events = data.events if data.events.clock.steps else plain_frame(dataset)
    cut = {"snapshots": data.snapshots, "stride": data.stride} if name == "bidne" else {}
    model_class(name)().fit(tne.datasets.make_network(50, 500).events)
    return model_class(name)(**cut), events


def fit(name: str, dataset: str) -> tuple[float, float]:
    """Seconds of a default fit, and the `score` of a fit without the last tenth of the events."""
    model, events = default_fit(name, dataset)
    time = np.sort(events.time)
    cut = int(np.searchsorted(time, time[int(0.9 * len(time))]))
    quality = model.fit(events[:cut]).score(events[cut:])
    return seconds(lambda: model.fit(events)), quality


def forecasts() -> dict[str, float]:
    uci, large = plain_frame("uci"), tne.datasets.make_network(20_000, 500_000, 8).events
    model, pairs = tne.Forecaster().fit(uci), uci.sample(500_000, replace=True, random_state=0)
    pairs["target"] = np.random.default_rng(0).permutation(pairs["target"])
    times = {"Forecaster: fit uci": seconds(lambda: model.fit(uci))}
    scoring = seconds(lambda: model.score_links(*(pairs[column] for column in pairs)), 3)
    times["Forecaster: score 500,000 pairs of uci"] = scoring
    model.fit(large).recommend([1], new_only=True)
    times["Forecaster: one node's top ten"] = seconds(lambda: model.recommend([7], 10, True), 20)
    times["Forecaster: recommend for 20,000 nodes"] = seconds(
        lambda: model.recommend(new_only=True)
    )
    times["`most_similar` for 20,000 nodes"] = seconds(
        tne.MTNE(n_epochs=1).fit(large).most_similar, 2
    )
    return times


def recommend(path: str) -> int:
    return main(["recommend", path, "-o", os.devnull, "--quiet"])


def both(function: Any, *args: Any) -> list[Any]:
    """`in_child` with version 0.1.0, and then with this tree."""
    return [in_child(function, *args, release=release) for release in (True, False)]


def speeds(before: float, now: float) -> tuple[str, str, str]:
    return duration(before), duration(now), f"{before / now:.1f}×"


def run() -> str:
    fits = []
    for name, dataset in product(("mtne", "bidne"), NETWORKS):
        ((before, old_score), _), ((now, score), _) = both(fit, name, dataset)
        fits.append((name, dataset, *speeds(before, now), f"{old_score:.3f} → {score:.3f}"))
        print(fits[-1], flush=True)
    (old, _), (new, _) = both(forecasts)
    others = [(job, *speeds(old[job], new[job])) for job in new]
    with tempfile.TemporaryDirectory() as folder:
        plain_frame("uci").to_csv(path := f"{folder}/uci.csv", index=False)
        both(recommend, path)  # compiles what is left
        others.append(
            (
                "`tne recommend` on uci: peak",
                *(f"{mb:.0f} MB" for _, mb in both(recommend, path)),
                "",
            )
        )
    header = ["0.1.0", "Now", "Speed-up"]
    tables = (
        table(["Fit", "Network", *header, "Held-out score"], fits),
        table(["", *header], others),
    )
    return "\n\n".join(tables)
