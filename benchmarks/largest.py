"""Fifty million events on two million nodes, from a CSV file to saved vectors."""

from __future__ import annotations

import tempfile
from pathlib import Path

import pandas as pd

import tne_numba as tne
from benchmarks.tools import in_child, seconds, table
from tne_numba.cli import main
from tne_numba.evaluation.nodes import node_classification

N_NODES, N_EVENTS, N_COMMUNITIES = 2_000_000, 50_000_000, 20


def write_network(folder: str, n_nodes: int, n_events: int) -> None:
    from pyarrow import csv, table

    data = tne.datasets.make_network(n_nodes, n_events, N_COMMUNITIES)
    events = data.events
    ends = {"source": events.nodes[events.source], "target": events.nodes[events.target]}
    csv.write_csv(table({**ends, "time": events.time}), f"{folder}/events.csv")
    data.labels.sample(20_000, random_state=0).to_pickle(f"{folder}/labels.pickle")


def embed(folder: str, name: str) -> float:
    words = ["embed", f"{folder}/events.csv", "--model", name, "--quiet"]
    words += ["-o", f"{folder}/vectors.parquet", "--save", f"{folder}/model.npz"]
    return seconds(lambda: main(words))


def score(folder: str) -> float:
    labels, model = pd.read_pickle(f"{folder}/labels.pickle"), tne.load(f"{folder}/model.npz")
    return node_classification(model.transform(labels.index), labels.index, labels)["f1"]


def run(n_nodes: int = N_NODES, n_events: int = N_EVENTS) -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        in_child(write_network, folder, n_nodes, n_events)
        for name in ("mtne", "bidne"):
            time, peak = in_child(embed, folder, name)
            f1, _ = in_child(score, folder)
            Path(folder, "model.npz").unlink()
            rows.append((name, f"{time / 60:.1f}", f"{peak / 1000:.1f}", f"{f1:.3f}"))
            print(rows[-1], flush=True)
    return table(["Model", "Minutes", "Peak GB", f"Macro-F1 on {N_COMMUNITIES} communities"], rows)
