"""Quality against time on labelled networks: MTNE beside other tools, in one run."""

from __future__ import annotations

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.tools import ROOT, duration, run_quietly, table
from tne_numba import datasets
from tne_numba.evaluation.nodes import node_classification

PACKAGES = {
    "grape": ["ensmallen==0.8.100", "numpy", "pandas"],
    "pecanpy": ["pecanpy==2.0.9", "numpy<2"],
    "pycleora": ["pycleora==3.2.1", "numpy", "scipy"],
    "sknetwork": ["scikit-network==0.33.5"],
}
NETWORKS = ("dblp", "highschool-2012", "workplace-2013", "hospital")
OURS, START, LINE = "MTNE", "MTNE's start alone", "GRAPE LINE"


class Entry(NamedTuple):
    label: str
    tool: str
    settings: dict[str, Any]


def line(epochs: int, rate: float, decay: float) -> Entry:
    settings = {"epochs": epochs, "learning_rate": rate, "learning_rate_decay": decay}
    return Entry(LINE, "grape", settings)


def sknetwork(method: str, **settings: Any) -> Entry:
    return Entry(f"scikit-network {method}", "sknetwork", {"method": method, **settings})


ENTRIES = [
    Entry(START, "start", {}),
    *(Entry(OURS, "tne", {"model": "mtne", "n_epochs": n}) for n in (1, 3, "auto")),
    *(line(25, 1.0, 0.9), line(50, 0.5, 0.95), line(150, 0.5, 0.98)),
    *(Entry("pycleora", "pycleora", {"num_iterations": n}) for n in (20, 40, 80)),
    *(
        sknetwork("RandomProjection", n_iter=n, alpha=alpha, random_walk=True, regularization=0)
        for n, alpha in ((10, 1.0), (20, 1.5), (40, 1.2))
    ),
    sknetwork("Spectral"),
    Entry("PecanPy DeepWalk", "pecanpy", {"num_walks": 5, "walk_length": 40, "window_size": 10}),
]


def python_of(tool: str) -> Path | str:
    """The tool's interpreter, installed on first use."""
    if tool not in PACKAGES:
        return sys.executable
    home = ROOT / ".venv-peers" / tool
    if not (home / "installed").exists():
        run_quietly([sys.executable, "-m", "venv", home])
        run_quietly([home / "bin" / "pip", "install", *PACKAGES[tool]])
        (home / "installed").touch()
    return home / "bin" / "python"


def measure(entry: Entry, folder: Path, labels: dict[str, pd.Series]) -> Iterator[dict[str, Any]]:
    """A row for each network. On the small ones, the F1 is the mean of ten draws of the folds."""
    script = Path(__file__).with_name("peer.py")
    command = [python_of(entry.tool), script, entry.tool, json.dumps(entry.settings), folder]
    shown = ", ".join(f"{k}={v}" for k, v in entry.settings.items() if k not in ("model", "method"))
    for name, seconds in json.loads(run_quietly(command).splitlines()[-1]).items():
        with np.load(folder / name / "vectors.npz") as found:
            given = found["vectors"], found["nodes"], labels[name]
        seeds = range(1 if len(labels[name]) > 1000 else 10)
        f1 = np.mean([node_classification(*given, seed)["f1"] for seed in seeds])
        print(entry.label, shown, name, seconds, f1, flush=True)
        yield {"tool": entry.label, "settings": shown, "network": name, "f1": f1, "time": seconds}


def draw(results: pd.DataFrame) -> None:
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for label, runs in results.sort_values("time").groupby("tool"):
        width, marker = (3, "o") if OURS in label else (1.2, "^")
        axes.plot(runs["time"], runs["f1"], marker=marker, linewidth=width, label=label)
    axes.set(xscale="log", xlabel="seconds", ylabel="macro-F1", title="dblp: quality against time")
    axes.set_ylim(bottom=max(0.58, results["f1"].min() - 0.005), top=results["f1"].max() + 0.005)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.legend(frameon=False, loc="outside lower center", ncols=3, fontsize=9)
    figure.savefig(ROOT / "docs" / "images" / "peers.png", dpi=110)


def write_network(name: str, folder: Path) -> pd.Series:
    """Write the events with rows for ids, and return the labels by row."""
    data = datasets.load(name)
    events, time = data.events, np.unique(data.events.time, return_inverse=True)[1]
    (folder / name).mkdir()
    np.save(folder / name / "events.npy", np.column_stack([events.source, events.target, time]))
    return data.labels.reindex(events.nodes).reset_index(drop=True)


def run() -> str:
    with tempfile.TemporaryDirectory() as where:
        labels = {name: write_network(name, Path(where)) for name in NETWORKS}
        results = pd.DataFrame(row for e in ENTRIES for row in measure(e, Path(where), labels))
    draw(results[results["network"] == "dblp"])
    rows = []
    for (tool, settings), runs in results.groupby(["tool", "settings"], sort=False):
        runs = runs.set_index("network").loc[list(NETWORKS)]
        cells = [f"{run.f1:.3f} in {duration(run.time)}" for run in runs.itertuples()]
        rows.append((tool, settings, *cells))
    return f"{table(['Tool', 'Settings', *NETWORKS], rows)}\n\n{compare(results)}"


def compare(results: pd.DataFrame) -> str:
    """Each peer's best run on each network, against our quickest that is at least as good."""
    is_ours, rows = results["tool"].str.contains(OURS), []
    for tool, runs in results[~is_ours].groupby("tool", sort=False):
        cells = []
        for name in NETWORKS:
            best = runs[runs["network"] == name].sort_values(
                ["f1", "time"], ascending=[False, True]
            )
            ours = results[(results["tool"] == OURS) & (results["network"] == name)]
            time = ours.loc[ours["f1"] >= best["f1"].iloc[0], "time"].min()
            cells.append("not reached" if np.isnan(time) else f"{best['time'].iloc[0] / time:.1f}×")
        rows.append((tool, *cells))
    return table(["MTNE's speed-up to the best F1 of", *NETWORKS], rows)
