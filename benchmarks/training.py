"""Whole fits on real networks at one and two threads, and the kernels beside a bare loop."""

from __future__ import annotations

import re
from typing import Any

import numba
import numpy as np

import tne_numba as tne
from benchmarks.tools import duration, in_child, plain_frame, seconds, table
from tne_numba.engine import Batch, Objective, Schedule, Trainer, kernel, pull, random_rows
from tne_numba.engine.rows import prefetch_row_write
from tne_numba.evaluation.nodes import node_classification
from tne_numba.mtne import objective
from tne_numba.registry import model_class

FITS = [
    ("mtne", "school"),
    ("mtne", "dblp"),
    ("bidne", "dblp"),
    ("bidne", "academic"),
    ("bidne", "ia-facebook"),
    ("forecaster", "uci"),
    ("forecaster", "enron"),
]


def fit_times(name: str, dataset: str) -> dict[str, Any]:
    data = tne.datasets.load(dataset)
    events = data.events if data.events.clock.steps else plain_frame(dataset)
    cut = {"snapshots": data.snapshots, "stride": data.stride} if name == "bidne" else {}
    model = model_class(name)(**cut)
    model_class(name)().fit(tne.datasets.make_network(50, 500).events)
    times = [seconds(lambda n=n: model.set_params(n_jobs=n).fit(events), 2) for n in (1, 2)]
    samples = 2 * len(model.events_) * len(model.loss_curve_) if name == "mtne" else 0
    return {"times": times, "samples": samples}


def fits() -> str:
    rows = []
    for name, dataset in FITS:
        result, peak = in_child(fit_times, name, dataset)
        one, two = result["times"]
        rate = f"{result['samples'] / two / 1e6:.2f}" if result["samples"] else ""
        times = duration(one), duration(two), f"{one / two:.2f}"
        rows.append((name, dataset, *times, rate, f"{peak:,.0f}"))
    header = ["Model", "Network", "1 thread", "2 threads", "Ratio", "M samples/s", "Peak MB"]
    return table(header, rows)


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

    def step(self, batch: Batch, rate: float, shared: np.ndarray) -> float:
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
    fresh = numba.jit(**objective.sgd_step.targetoptions)(objective.sgd_step.py_func)
    fresh.compile(objective.sgd_step.signatures[0])
    (code,) = fresh.inspect_asm().values()
    packed = len(re.findall(r"\bv?(?:add|sub|mul|fn?madd\d+)ps\b", code))
    allocations = len(re.findall(r"NRT_MemInfo_(?:alloc|new)", code))
    return (
        table(["dblp, one thread", "ns a sample", "Share of the bare loop's speed"], rows)
        + f"\n\nMTNE's step compiles to {packed} packed arithmetic instructions and "
        f"{allocations} calls that allocate."
    )


def update() -> str:
    data = tne.datasets.load("dblp")
    frame = plain_frame("dblp")
    cut = int(0.9 * len(frame))
    whole, updated = tne.MTNE(), tne.MTNE().fit(frame[:cut])
    tne.MTNE().fit(frame[:100]).partial_fit(frame[100:200])
    times = seconds(lambda: whole.fit(frame)), seconds(lambda: updated.partial_fit(frame[cut:]))
    scores = (node_classification(m.embedding_, m.nodes_, data.labels) for m in (whole, updated))
    names = "`fit` on everything", "`partial_fit` on the last tenth"
    rows = zip(names, map(duration, times), (f"{s['f1']:.3f}" for s in scores), strict=True)
    return table(["MTNE on dblp", "Time", "Macro-F1"], rows)


def forecasts() -> str:
    uci = plain_frame("uci")
    model, pairs = tne.Forecaster().fit(uci), uci.sample(500_000, replace=True, random_state=0)
    pairs["target"] = np.random.default_rng(0).permutation(pairs["target"])
    scoring = seconds(lambda: model.score_links(*(pairs[column] for column in pairs)), 3)
    model = tne.Forecaster().fit(plain_frame("dblp"))
    asked = np.random.default_rng(0).choice(model.nodes_, 100)
    tens = [seconds(lambda node=node: model.recommend([node], new_only=True), 2) for node in asked]
    rows = [
        ("Pairs scored a second on uci", f"{len(pairs) / scoring:,.0f}"),
        ("One node's top ten on dblp, median of 100", duration(float(np.median(tens)))),
        ("The slowest of those", duration(max(tens))),
    ]
    return table(["Forecaster", ""], rows)


def run() -> str:
    return "\n\n".join(part() for part in (fits, ceiling, update, forecasts))
