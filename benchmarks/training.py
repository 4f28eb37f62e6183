"""Whole fits on real networks at one and two threads, and the kernels beside a bare loop."""

from __future__ import annotations

import numpy as np

import tne_numba as tne
from benchmarks.release import default_fit
from benchmarks.tools import duration, plain_frame, seconds, table
from tne_numba.engine import Batch, Objective, Schedule, Trainer, kernel, pull, random_rows
from tne_numba.engine.rows import prefetch_row_write
from tne_numba.evaluation.nodes import node_classification

FITS = [("mtne", "school"), ("mtne", "dblp"), ("bidne", "ia-facebook"), ("forecaster", "uci")]


def fits() -> str:
    rows = []
    for name, dataset in FITS:
        model, events = default_fit(name, dataset)
        one, two = (
            seconds(lambda n=n, m=model, e=events: m.set_params(n_jobs=n).fit(e), 2) for n in (1, 2)
        )
        rows.append((name, dataset, duration(one), duration(two), f"{one / two:.2f}"))
    return table(["Model", "Network", "1 thread", "2 threads", "Ratio"], rows)


@kernel
def touch_rows(batch: Batch, vectors: np.ndarray) -> float:
    """Read and write each sample's rows as a step does, and work nothing out."""
    for i in range(len(batch.source)):
        ahead = min(i + 1, len(batch.source) - 1)
        prefetch_row_write(vectors, batch.source[ahead])
        prefetch_row_write(vectors, batch.target[ahead])
        pull(vectors, batch.source[i], batch.target[i], 1e-6)
        for k in range(batch.negatives.shape[1]):
            prefetch_row_write(vectors, batch.negatives[ahead, k])
            if batch.negatives[i, k] >= 0:
                pull(vectors, batch.source[i], batch.negatives[i, k], 1e-6)
    return 0.0


class BareLoop(Objective):
    def __init__(self, n_nodes: int) -> None:
        self.vectors = random_rows(n_nodes, 64, 0)

    def step(self, batch: Batch, learning_rate: float, shared: np.ndarray) -> float:
        return touch_rows(batch, self.vectors)


def ceiling() -> str:
    events = tne.datasets.load("dblp").events
    schedule = Schedule(events.source, events.target, events.n_nodes, 5)
    samples, lean = 10 * schedule.n_samples, {"n_epochs": 10, "init_passes": 0, "n_jobs": 1}
    loops = {
        "Bare loop": lambda: Trainer().train(BareLoop(events.n_nodes), schedule, 10, 0.1),
        "MTNE's base rate": lambda: tne.MTNE(max_triads=0, **lean).fit(events),
        "MTNE with triads": lambda: tne.MTNE(**lean).fit(events),
    }
    times = {name: seconds(loop, 2) for name, loop in loops.items()}
    rows = [
        (name, f"{time / samples * 1e9:.0f}", f"{times['Bare loop'] / time:.0%}")
        for name, time in times.items()
    ]
    return table(["dblp, one thread", "ns a sample", "Share of the bare loop's speed"], rows)


def update() -> str:
    data = tne.datasets.load("dblp")
    frame = plain_frame("dblp")
    cut = int(0.9 * len(frame))
    whole, updated = tne.MTNE(), tne.MTNE().fit(frame[:cut])
    tne.MTNE().fit(frame[:100]).partial_fit(frame[100:200], overlap="keep")
    times = (
        seconds(lambda: whole.fit(frame)),
        seconds(lambda: updated.partial_fit(frame[cut:], overlap="keep")),
    )
    scores = (node_classification(m.embedding_, m.nodes_, data.labels) for m in (whole, updated))
    names = "`fit` on everything", "`partial_fit` on the last tenth"
    rows = zip(names, map(duration, times), (f"{s['f1']:.3f}" for s in scores), strict=True)
    return table(["MTNE on dblp", "Time", "Macro-F1"], rows)


def run() -> str:
    return "\n\n".join(part() for part in (fits, ceiling, update))
