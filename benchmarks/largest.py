"""Fifty million events on two million nodes, from a CSV file to saved results."""

from __future__ import annotations

import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import tne_numba as tne
from benchmarks.tools import duration, in_child, table
from tne_numba.cli import main
from tne_numba.cli.interrupt import GRACE_SECONDS
from tne_numba.evaluation.nodes import node_classification

N_NODES, N_EVENTS, N_COMMUNITIES = 2_000_000, 50_000_000, 20
HEADER = ["Job", "Minutes", "Peak GB", "Slowest Ctrl-C", f"Macro-F1 on {N_COMMUNITIES} communities"]


def write_network(folder: str, n_nodes: int, n_events: int) -> None:
    from pyarrow import csv, table

    data = tne.datasets.make_network(n_nodes, n_events, N_COMMUNITIES)
    events = data.events
    ends = {"source": events.nodes[events.source], "target": events.nodes[events.target]}
    csv.write_csv(table({**ends, "time": events.time}), f"{folder}/events.csv")
    data.labels.sample(20_000, random_state=0).to_pickle(f"{folder}/labels.pickle")


def command(*words: str) -> tuple[float, float]:
    """Seconds of a `tne` command, which must succeed, and the longest that Ctrl-C could take.

    That is the longest time for which no thread got the GIL, and then the watchdog's own wait.
    """
    ticks, done = [time.perf_counter()], threading.Event()

    def tick() -> None:
        while not done.wait(0.05):
            ticks.append(time.perf_counter())

    threading.Thread(target=tick, daemon=True).start()
    assert main([*words, "--quiet"]) == 0
    done.set()
    return time.perf_counter() - ticks[0], np.diff(ticks).max() + GRACE_SECONDS


def score(path: str) -> float:
    labels, model = pd.read_pickle(Path(path).with_name("labels.pickle")), tne.load(path)
    return node_classification(model.transform(labels.index), labels.index, labels)["f1"]


def jobs(folder: str) -> Iterator[tuple[str, ...]]:
    """A row of the table for each job on the network in `folder`."""
    events, saved = f"{folder}/events.csv", f"{folder}/model.npz"
    for name in ("mtne", "bidne", "forecaster"):
        verb = "recommend" if name == "forecaster" else "embed"
        words = verb, events, "--model", name, "-o", f"{folder}/out.parquet", "--save", saved
        (taken, wait), peak = in_child(command, *words)
        f1 = f"{in_child(score, saved)[0]:.3f}" if verb == "embed" else ""
        Path(saved).unlink()
        cells = f"{taken / 60:.1f}", f"{peak / 1000:.1f}", duration(wait), f1
        print(name, *cells, flush=True)
        yield f"`tne {verb} --model {name}`", *cells


def run(n_nodes: int = N_NODES, n_events: int = N_EVENTS) -> str:
    with tempfile.TemporaryDirectory() as folder:
        in_child(write_network, folder, n_nodes, n_events)
        return table(HEADER, jobs(folder))
