"""Communities against real groups, and changes planted into real networks."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks import planted
from benchmarks.tools import duration, seconds, table
from tne_numba import BiDNE, as_events, datasets
from tne_numba.changes.communities import track_communities
from tne_numba.changes.detection import ChangeDetection
from tne_numba.engine.adjacency import adjacency
from tne_numba.graph.leiden import leiden
from tne_numba.graph.snapshots import cut

SNAPSHOTS = {
    "highschool-2012": "day",
    "workplace-2013": "day",
    "enron": "30D",
    "hospital": "day",
    "uci": "7D",
    "reality-call": "7D",
}
SEEDS = range(10)


def agreement(name: str) -> tuple[float, float]:
    """The mean ARI with the true groups: of the tracked communities, and of each day's alone."""
    data = datasets.load(name)
    graphs, truth = cut(data.events, SNAPSHOTS[name]), data.labels[data.events.nodes].to_numpy()
    scores = []
    for a, tracked in enumerate(track_communities(graphs)):
        if len(tracked):
            alone = leiden(adjacency(graphs.local(a).sign()))
            scores.append(
                [adjusted_rand_score(truth[graphs.active(a)], x) for x in (tracked, alone)]
            )
    return tuple(np.mean(scores, axis=0))


def detect(frame: pd.DataFrame) -> ChangeDetection:
    """What a model's `moves` and `change_points` are computed by. They do not read its vectors."""
    graphs = cut(as_events(frame), "1 units")
    return ChangeDetection(graphs, list(track_communities(graphs)))


def by_overlap(frame: pd.DataFrame) -> pd.Index:
    """The simplest rule: the ten nodes with most partners that are all on one side of some cut."""
    ends = pd.concat([frame, frame.rename(columns={"source": "target", "target": "source"})])
    span = ends.groupby(["source", "target"])["time"].agg(["min", "max"])
    scores = []
    for at in range(1, frame["time"].max() + 1):
        before, after = span["min"] < at, span["max"] >= at
        counts = (
            pd.concat([before, after, before & after], axis=1).groupby("source").sum().to_numpy()
        )
        scores.append(1 - (counts[:, 2] + 1) / (counts[:, :2].min(axis=1) + 1))
    return pd.Series(np.max(scores, axis=0), span.index.unique("source")).nlargest(10).index


def trials(name: str, seeds: Iterable[int] = SEEDS) -> pd.DataFrame:
    """A row for each seed, with the scores of the three planted cases."""
    frame = planted.by_snapshot(datasets.load(name).events, SNAPSHOTS[name])
    at, rows = (frame["time"].max() + 1) // 2, []
    for seed in seeds:
        swapped, nodes = planted.swap(frame, at, seed)
        right = detect(swapped).moves(10).query("node in @nodes")
        reorganised = detect(planted.reorganise(frame, at, seed)).change_points()
        unchanged = detect(planted.shuffle(frame, seed))
        rows.append(
            {
                "right": len(right) / 10,
                "simplest": by_overlap(swapped).isin(nodes).mean(),
                "dated": (abs(right["snapshot"] - at) <= 1).sum() / 10,
                "first": reorganised["snapshot"].tolist()[:1] == [at],
                "false moves": len(unchanged.moves()) / unchanged.graphs.events.n_nodes,
                "false change points": len(unchanged.change_points()),
            }
        )
    return pd.DataFrame(rows)


def changes_row(name: str) -> list[str]:
    found = trials(name)
    mean = found.mean()
    return [
        name,
        f"{mean['right']:.0%} ({mean['simplest']:.0%})",
        f"{mean['dated'] / mean['right']:.0%}",
        f"{found['first'].sum()} of {len(found)}",
        f"{mean['false moves']:.2%}",
        f"{found['false change points'].sum()}",
    ]


def cost() -> str:
    events, model = datasets.load("ia-facebook").events, BiDNE(24)
    fit = seconds(lambda: model.fit(events), 2)
    moves, points = seconds(model.moves), seconds(model.change_points)
    return (
        f"On ia-facebook, the fit takes {duration(fit)}, "
        f"`moves()`, which also finds the communities, {duration(moves)}, and "
        f"`change_points()` {duration(points)}."
    )


def run() -> str:
    labelled = ("highschool-2012", "workplace-2013", "hospital")
    communities = table(
        ["Network", "ARI of `communities_`", "ARI of Leiden on each day alone"],
        [[name, *(f"{score:.2f}" for score in agreement(name))] for name in labelled],
    )
    header = [
        "Network",
        "Swaps: top ten right (simplest rule)",
        "Of those, dated within one snapshot",
        "Reorganisation is the first change point",
        "No change: nodes reported",
        "No change: change points in all runs",
    ]
    return "\n\n".join([communities, table(header, map(changes_row, SNAPSHOTS)), cost()])
