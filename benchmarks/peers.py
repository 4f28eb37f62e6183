"""Quality against time on dblp: our models beside GRAPE, PecanPy and pycleora, in one run."""

from __future__ import annotations

import json
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks.tools import ROOT, plain_frame, run_quietly, table
from tne_numba import datasets
from tne_numba.evaluation.nodes import node_classification

PACKAGES = {
    "grape": ["ensmallen==0.8.100", "numpy", "pandas"],
    "pecanpy": ["pecanpy==2.0.9", "numpy<2"],
    "pycleora": ["pycleora==3.2.1", "numpy", "scipy"],
}
OURS, LINE = "MTNE", "GRAPE LINE"


class Entry(NamedTuple):
    label: str
    tool: str
    settings: dict[str, Any]


def line(epochs: int, rate: float, decay: float) -> Entry:
    settings = {"epochs": epochs, "learning_rate": rate, "learning_rate_decay": decay}
    return Entry(LINE, "grape", settings)


ENTRIES = [
    *(Entry(OURS, "tne", {"model": "mtne", "n_epochs": n}) for n in (1, 2, 3, 6, "auto")),
    Entry("our DeepWalk", "tne", {"model": "deepwalk"}),
    Entry("our LINE", "tne", {"model": "line"}),
    *(line(12, 1.0, 0.85), line(25, 1.0, 0.9), line(50, 0.5, 0.95), line(150, 0.5, 0.98)),
    *(Entry("pycleora", "pycleora", {"num_iterations": n}) for n in (10, 20, 40, 80)),
    Entry("PecanPy DeepWalk", "pecanpy", {"num_walks": 10, "walk_length": 80, "window_size": 10}),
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


def measure(entry: Entry, folder: Path, labels: pd.Series) -> dict[str, Any]:
    script = Path(__file__).with_name("peer.py")
    command = [python_of(entry.tool), script, entry.tool, json.dumps(entry.settings), folder]
    row = json.loads(run_quietly(command).splitlines()[-1])
    with np.load(folder / "vectors.npz") as found:
        f1 = node_classification(found["vectors"], found["nodes"], labels)["f1"]
    shown = ", ".join(f"{k}={v}" for k, v in entry.settings.items() if k != "model")
    print(entry.label, shown, row, f1, flush=True)
    return {"label": entry.label, "settings": shown or "defaults", "f1": f1, **row}


def draw(results: pd.DataFrame) -> None:
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for label, runs in results.sort_values("seconds").groupby("label"):
        width, marker = (3, "o") if label == OURS else (1.2, "s" if "our" in label else "^")
        axes.plot(runs["seconds"], runs["f1"], marker=marker, linewidth=width, label=label)
    axes.set(xscale="log", xlabel="seconds", ylabel="macro-F1", title="dblp: quality against time")
    axes.set_ylim(bottom=max(0.6, results["f1"].min() - 0.005), top=results["f1"].max() + 0.005)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(ROOT / "docs" / "images" / "peers.png", dpi=110)


def run() -> str:
    labels = datasets.load("dblp").labels
    frame = plain_frame("dblp")
    frame["time"] = frame["time"].rank(method="dense")
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder) / "events.npy", frame.to_numpy(np.int64))
        results = pd.DataFrame([measure(entry, Path(folder), labels) for entry in ENTRIES])
    draw(results)
    rows = [
        (row.label, row.settings, f"{row.f1:.3f}", f"{row.seconds:.2f}", f"{row.peak:,.0f}")
        for row in results.itertuples()
    ]
    header = ["Tool", "Settings", "Macro-F1", "Seconds", "Peak MB"]
    return f"{table(header, rows)}\n\n{compare(results)}"


def compare(results: pd.DataFrame) -> str:
    """For each peer run, our quickest run that is at least as good."""
    ours = results[results["label"] == OURS]
    rows = []
    for peer in results[~results["label"].str.contains(f"{OURS}|our ")].itertuples():
        best = ours.loc[ours["f1"] >= peer.f1, "seconds"].min()
        verdict = "not reached" if np.isnan(best) else f"{peer.seconds / best:.1f}×"
        rows.append((peer.label, peer.settings, verdict))
    return table(["To match", "Settings", "MTNE's speed-up"], rows)
