"""Every feature through Python and through `tne`, on a small and a large generated network."""

from __future__ import annotations

import copy
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import tne_numba as tne
from benchmarks.tools import TNE, duration, run_quietly, seconds, table
from tne_numba.graph.snapshots import cut
from tne_numba.io.export import write_table
from tne_numba.registry import MODELS, model_class

SIZES = {"small": (200, 5_000), "large": (20_000, 500_000)}
FORMATS = ("numbers.txt", "names-dates.csv", "names-dates.csv.gz", "names-dates.parquet", "folder")
LATER = "later.txt --overlap keep --save new.npz"
Feature = tuple[str, Callable[[], object], str | None]  # its name, Python call and command


def write_inputs(n_nodes: int, n_events: int) -> None:
    data = tne.datasets.make_network(n_nodes, n_events, 8, random_state=77)
    frame, last = data.events.to_frame(), int(0.9 * n_events)
    frame[:last].to_csv("numbers.txt", sep=" ", header=False, index=False)
    frame[last:].to_csv("later.txt", sep=" ", header=False, index=False)
    data.labels.rename_axis("node").rename("label").to_csv("labels.csv")
    named = tne.datasets.make_network(n_nodes, last, readable=True).events.to_frame()
    named.to_csv("names-dates.csv", index=False)
    named.to_csv(
        "names-dates.csv.gz", index=False, compression={"method": "gzip", "compresslevel": 1}
    )
    named.to_parquet("names-dates.parquet")
    Path("folder").mkdir()
    for step, part in frame[:last].groupby(frame.index[:last] * 10 // last):
        part.to_csv(
            f"folder/{step}.txt", sep=" ", columns=["source", "target"], header=False, index=False
        )


def features() -> Iterator[Feature]:
    for name in FORMATS:
        yield f"read {name}", partial(tne.read_events, name), f"info {name}"
    events, later = tne.read_events("numbers.txt"), tne.read_events("later.txt")
    yield "cut 10 snapshots", lambda: [cut(events, 10).local(a) for a in range(10)], None
    models = {name: model_class(name)() for name in MODELS}
    for name, model in models.items():
        command = "recommend --node 1" if name == "forecaster" else f"embed --model {name}"
        yield f"fit {name}", partial(model.fit, events), f"{command} -o out.csv -- numbers.txt"
    for name in ("mtne", "bidne", "forecaster"):
        model, path = models[name], f"{name}.npz"
        yield f"save {name}", partial(model.save, path), None
        yield f"load {name}", partial(tne.load, path), f"info {path}"
        everyone = partial(model.recommend, new_only=True)
        yield f"recommend for all, {name}", everyone, f"recommend {path} --new-only -o out.csv"
        if name != "forecaster":
            for suffix in ("csv", "emb", "parquet") if name == "mtne" else ("csv",):
                write = partial(write_table, model.to_frame(), f"out.{suffix}", n_jobs=-1)
                yield f"write {name} .{suffix}", write, None
        update = partial(copy.deepcopy(model).partial_fit, later, overlap="keep")
        yield f"update {name} by a tenth", update, f"update {path} {LATER}"
    yield from questions(events, later, *(models[name] for name in ("mtne", "bidne", "forecaster")))


def questions(
    events: tne.Events,
    later: tne.Events,
    mtne: tne.MTNE,
    bidne: tne.BiDNE,
    forecaster: tne.Forecaster,
) -> Iterator[Feature]:
    pairs, labels = (
        [column for _, column in later.to_frame().items()],
        tne.read_labels("labels.csv"),
    )
    known, asked = labels[labels.index.isin(mtne.nodes_)][::2], [column[:1000] for column in pairs]
    known.to_csv("known.csv")
    yield "most similar for all", mtne.most_similar, None
    yield "score a tenth, mtne", partial(mtne.score_links, *pairs), None
    yield "score a tenth, forecaster", partial(forecaster.score_links, *pairs), None
    yield "probabilities of a tenth", partial(forecaster.predict_proba, *pairs[:2], 86_400), None
    yield "explain 1,000 pairs", partial(forecaster.explain, *asked), None
    observe = partial(tne.load("forecaster.npz").observe, later, overlap="keep")
    yield "observe a tenth", observe, f"update forecaster.npz {LATER} --no-train"
    every = [column for _, column in events.to_frame().items()]
    export = "features forecaster.npz -o out.parquet"
    yield "features of every event", partial(forecaster.features, *every), export
    classify = partial(tne.NodeClassifier(mtne).fit, known.index, known)
    yield "classify", classify, "classify mtne.npz --labels known.csv -o out.csv"
    yield "moves and change points", lambda: (bidne.moves(), bidne.change_points()), None
    page = "changes bidne.npz -o out.html"
    yield "the page of changes", lambda: tne.ChangeReport(bidne).save("out.html"), page
    yield "closing triads", bidne.closing_triads, "outlook bidne.npz -o out.csv"
    evaluate = partial(tne.evaluation.evaluate, tne.MTNE(), events, "labels.csv", repeats=1)
    yield "evaluate mtne", evaluate, "evaluate numbers.txt --labels labels.csv --repeats 1"


@contextmanager
def scratch_folder() -> Iterator[None]:
    home = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(home)


def measure(size: tuple[int, int], commands: bool = True) -> dict[str, list[str]]:
    cells = {}
    with scratch_folder():
        write_inputs(*size)
        for name, call, command in features():
            cells[name] = [duration(seconds(call)), ""]
            if command and commands:
                cells[name][1] = duration(seconds(partial(run_quietly, [*TNE, *command.split()])))
            print(name, cells[name], flush=True)
    return cells


def run() -> str:
    measure((60, 1000), commands=False)  # compiles and loads every kernel
    small, large = map(measure, SIZES.values())
    header = ["", *(f"{size}, {way}" for size in SIZES for way in ("Python", "`tne`"))]
    return table(header, [(name, *small[name], *large[name]) for name in small])
